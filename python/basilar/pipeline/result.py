"""What a call of a pipeline returns."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, SupportsIndex, overload

from basilar.data.saved_outputs import (
    RESULT_KIND,
    outputs_from_archive,
    outputs_to_archive,
    save_outputs,
)
from basilar.data.spikes.trains import OUTPUT_TYPES
from basilar.io.archive import Archive, read_archive
from basilar.io.open_files import PathOrFile


class Result(Mapping[str, Any]):
    """The kept outputs, keyed "model.output"; the bare name works where it is unique.

    An output is a `Signal` or `SpikeTrains`, or for the spikes of a batch a list of one a clip.
    `config` holds the models and options that made it, as `Pipeline.from_config` takes them.
    """

    __slots__ = ("_outputs", "config")

    def __init__(self, outputs: dict[str, Any], config: Mapping[str, Any]) -> None:
        self._outputs = outputs
        self.config = config

    @property
    def seed(self) -> int | None:
        """The seed that was given or drawn; None if nothing was random."""
        return self.config.get("seed")

    def __getitem__(self, name: str) -> Any:
        return self._outputs[self._key(name)]

    def _key(self, name: str) -> str:
        if name in self._outputs:
            return name
        matches = [key for key in self._outputs if key.partition(".")[2] == name]
        if len(matches) == 1:
            return matches[0]
        problem = "is ambiguous" if matches else "was not kept (see keep=)"
        raise KeyError(f"the output {name!r} {problem}; this result has {', '.join(self)}")

    def __iter__(self) -> Iterator[str]:
        return iter(self._outputs)

    def __len__(self) -> int:
        return len(self._outputs)

    def __repr__(self) -> str:
        return f"<Result: {', '.join(map(repr, self.values()))}>"

    @staticmethod
    def concatenate(pieces: Sequence["Result"]) -> "Result":
        """Join what a stream's calls of `process` and `flush` gave, in order."""
        if not pieces:
            raise ValueError("concatenate needs at least one piece")
        outputs = {
            name: first.concatenate([piece[name] for piece in pieces])
            for name, first in pieces[0].items()
        }
        return Result(outputs, pieces[0].config)

    def save(self, path: PathOrFile) -> None:
        """Write an .npz file, in which NumPy finds each output under its key.

        Or write for other programs: .mat for MATLAB, or .csv if the one output is spikes.
        """
        save_outputs(path, self, self.config)

    def _to_archive(self) -> Archive:
        return outputs_to_archive(self, self.config)

    @staticmethod
    def load(path: PathOrFile) -> "Result":
        return read_archive(path, {RESULT_KIND: Result._from_archive})

    @staticmethod
    def _from_archive(archive: Archive) -> "Result":
        return Result(outputs_from_archive(archive, OUTPUT_TYPES), dict(archive.meta["config"]))


class Results(list[Result]):
    """One `Result` for each clip of a list. `results["bm"]` is that output of every clip."""

    @overload
    def __getitem__(self, index: SupportsIndex) -> Result: ...
    @overload
    def __getitem__(self, index: slice) -> list[Result]: ...
    @overload
    def __getitem__(self, index: str) -> list[Any]: ...
    def __getitem__(self, index: SupportsIndex | slice | str) -> Any:
        if isinstance(index, str):
            return [result[index] for result in self]
        return super().__getitem__(index)
