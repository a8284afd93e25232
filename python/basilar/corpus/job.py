"""What a corpus run does to each file. A job is pickled to the processes that run it."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar

from basilar.corpus.source import SoundInput
from basilar.data.saved_outputs import RESULT_KIND
from basilar.io.archive import Archive


class Job(ABC):
    kind: ClassVar[str] = RESULT_KIND
    """Of the files that it saves."""

    @abstractmethod
    def fixed(self, fs: float, earlier: dict[str, Any]) -> "tuple[Job, dict[str, Any]]":
        """This job with nothing left open, and its settings. Bad settings fail here.

        `fs` is the folder's rate, unless the job has its own. `earlier` are the settings of the
        last run into the same folder.
        """

    @abstractmethod
    def run(self, paths: Sequence[SoundInput], clip: int, threads: int | None) -> list[Archive]: ...

    def blank(self) -> tuple[Archive, set[str]]:
        """For shards: the output of an empty sound, and which arrays all outputs share with it."""
        raise NotImplementedError

    @property
    def together(self) -> int:
        """How many files to give `run` at once. Only a job that is not random may take several."""
        return 1

    @property
    def on_gpu(self) -> bool:
        return False

    def check_device(self, chunk: Sequence[None]) -> list[None]:
        """Fail if this process cannot do the job. A worker is given it with a chunk of nothing."""
        return list(chunk)

    def check_length(self, seconds: float) -> None:  # noqa: B027 (most jobs take any)
        """Fail if even the longest recording, of this length, would give nothing."""
