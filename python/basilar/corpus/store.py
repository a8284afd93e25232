"""How a run keeps its outputs. The plain way is an .npz file for each recording."""

from collections.abc import Callable, Container, Iterable, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from basilar.corpus.chunk import Writer
from basilar.corpus.executors import Workers
from basilar.corpus.existing_output import Existing
from basilar.corpus.job import Job
from basilar.corpus.recording import Recording
from basilar.io.archive import Archive, write_archive
from basilar.io.atomic import remove_leftovers, require_writable


class Store:
    chunk_count = 96
    """How many recordings a worker takes at once."""

    has_moved = False
    """Whether any output has another `place` than at the start."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.settings: dict[str, Any] = {}
        """What it adds to the job's."""

    def named(self, recordings: list[Recording]) -> list[Recording]:
        """With the `output` by which the other methods know each."""
        return recordings

    def output_of(self, entry: Mapping[str, Any]) -> str:
        """The same for an entry of the manifest."""
        return str(entry["output"])

    def examine(
        self, recordings: list[Recording], kind: str, listed: Container[str], overwrite: bool
    ) -> Iterator[tuple[Recording, Existing]]:
        """The earlier outputs that the workers' survey does not find.

        `listed` are the files of the manifest that hold many outputs.
        """
        yield from ()

    def holds(self, output: str) -> bool:
        return (self.folder / output).exists()

    def place(self, output: str) -> dict[str, Any]:
        """For the manifest."""
        return {"output": output}

    def require_replaceable(self, outputs: Iterable[str]) -> None:
        for output in outputs:
            if (self.folder / output).is_file():
                require_writable(self.folder / output)

    def writer(self, job: Job, settings: str) -> Callable[[], Writer]:
        """It is pickled to the workers. `settings` is their digest."""
        return partial(_FileWriter, self.folder)

    def collect(self, recordings: list[Recording]) -> None:
        """Take note of what the workers wrote, and remove what they left unfinished."""
        for below in {"", *(each.output.rpartition("/")[0] for each in recordings)}:
            remove_leftovers(self.folder / below)

    def tidy(self, done: Iterable[str], workers: Workers) -> None:
        """The last step of a run that came to its end."""


class _FileWriter(NamedTuple):
    folder: Path

    def add(self, recording: Recording, archive: Archive) -> None:
        write_archive(self.folder / recording.output, *archive)

    def flush(self, last: bool) -> None:
        pass
