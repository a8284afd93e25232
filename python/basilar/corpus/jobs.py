"""What a corpus run does to each file. A job is pickled to the processes that run it."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np

from basilar.corpus.one_file import DictionaryChoice, encode_files, extract_files, require_a_frame
from basilar.io.archive import Archive
from basilar.lca.dictionary import Dictionary
from basilar.lca.encoding import encode
from basilar.lca.gpu import is_cpu
from basilar.lca.solvers import Solver, solver_to_json
from basilar.levels import at_level, refuse_dbfs
from basilar.pipeline.pipeline import Pipeline
from basilar.pipeline.request import choose_seed
from basilar.pipeline.result import Result

_LANES = 16
_FILES_FOR_A_GPU = 256


class Job(ABC):
    kind: ClassVar[str] = Result.KIND
    """Of the files that it saves."""

    @abstractmethod
    def fixed(self, fs: float, earlier: dict[str, Any]) -> "tuple[Job, dict[str, Any]]":
        """This job with nothing left open, and its settings. Bad settings fail here.

        `fs` is the folder's rate, unless the job has its own. `earlier` are the settings of the
        last run into the same folder.
        """

    @abstractmethod
    def run(self, paths: Sequence[str], clip: int, threads: int | None) -> list[Archive]: ...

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


@dataclass(frozen=True)
class Extraction(Job):
    pipeline: Pipeline
    channel: int | None
    lanes: int = 1

    @property
    def together(self) -> int:
        return self.lanes

    def check_length(self, seconds: float) -> None:
        require_a_frame(self.pipeline.options.get("frames"), seconds)

    def fixed(self, fs: float, earlier: dict[str, Any]) -> "tuple[Job, dict[str, Any]]":
        options = self.pipeline.options
        refuse_dbfs(options.get("level"))
        source_fs = options.get("source_fs") or fs
        seed = options.get("seed")
        pipeline = Pipeline(
            self.pipeline.models,
            self.pipeline.working_rate(source_fs),
            # A drawn seed is kept for the folder, or no rerun could go on where the last one ended.
            **options
            | {
                "source_fs": source_fs,
                "seed": choose_seed(earlier.get("seed") if seed is None else seed),
            },
        )
        pipeline.require_sound()
        nothing = np.zeros((2, 0) if pipeline.ears == 2 else 0)
        settings = dict(
            pipeline(nothing, source_fs).config, channel=self.channel, source_fs=source_fs
        )
        for per_file in ("input_fs", "clip"):
            settings.pop(per_file, None)
        # Only frames are small enough to hold a vector's worth of clips.
        lanes = _LANES if settings["frames"] and "seed" not in settings else 1
        return replace(self, pipeline=pipeline, lanes=lanes), settings

    def run(self, paths: Sequence[str], clip: int, threads: int | None) -> list[Archive]:
        results = extract_files(
            paths, self.pipeline, self.channel, {"clip": clip, "threads": threads}
        )
        return [result.to_archive() for result in results]


@dataclass(frozen=True)
class Encoding(Job):
    kind: ClassVar[str] = "spikegram"

    dictionary: DictionaryChoice
    solver: Solver | None
    pad: bool
    level: float | None
    channel: int | None
    device: str

    @property
    def together(self) -> int:
        return _FILES_FOR_A_GPU if self.on_gpu else 1

    @property
    def on_gpu(self) -> bool:
        return not is_cpu(self.device)

    def check_device(self, chunk: Sequence[None]) -> list[None]:
        assert isinstance(self.dictionary, Dictionary)
        options: Any = {"solver": self.solver, "pad": self.pad, "device": self.device}
        encode(np.zeros(0), self.dictionary.fs, dictionary=self.dictionary, **options)
        return list(chunk)

    def fixed(self, fs: float, earlier: dict[str, Any]) -> "tuple[Job, dict[str, Any]]":
        refuse_dbfs(self.level)
        chosen = self.dictionary(fs) if callable(self.dictionary) else self.dictionary
        code = encode(
            np.zeros(0) if self.level is None else at_level(np.zeros(0, np.float32), self.level),
            chosen.fs if isinstance(chosen, Dictionary) else fs,
            dictionary=chosen,
            solver=self.solver,
            pad=self.pad,
        )
        assert code.solver is not None
        meta, arrays = code.dictionary.to_entries()
        settings = {
            "dictionary": meta | {name: array.tolist() for name, array in arrays.items()},
            "solver": solver_to_json(code.solver),
            "pad": self.pad,
            "level": self.level,
            "channel": self.channel,
        }
        return replace(self, dictionary=code.dictionary), settings

    def run(self, paths: Sequence[str], clip: int, threads: int | None) -> list[Archive]:
        return [code.to_archive() for code in encode_files(paths, **vars(self), threads=threads)]
