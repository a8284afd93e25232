"""An audio file as the commands take it: in blocks, and at a chosen level."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from basilar.io.atomic import StrPath
from basilar.levels import Level, refuse_dbfs
from basilar.samples import Samples

if TYPE_CHECKING:
    from basilar.io.audio_reader import Channel

# A longer sound is decoded twice: for its level, and then for its samples.
_HELD_FOR_LEVEL = 1 << 23


class Source:
    """The samples of `load(path, channel).at_level(level)`, held only if fewer than `hold`."""

    def __init__(
        self, path: StrPath, level: float | None = None, channel: "Channel" = None, hold: int = 0
    ) -> None:
        from basilar.io.audio_reader import AudioReader

        refuse_dbfs(level)
        self._reader = AudioReader(path, channel, hold if level is None else _HELD_FOR_LEVEL)
        self.fs, self.channels = self._reader.fs, self._reader.channels
        self.duration = self._reader.duration
        self._scaling = None if level is None else Level(self._reader.blocks()).scaling(level)
        self._measured: Level | None = None

    def most_samples(self) -> int:
        return self._reader.most_samples()

    def measure(self) -> None:
        """Take the level of the blocks as they pass, for `db_spl`."""
        self._measured = Level()

    def db_spl(self) -> float | None:
        """To 0.01 dB; None for silence, since JSON has no infinity."""
        assert self._measured
        return round(self._measured.db, 2) if self._measured.power else None

    def blocks(self) -> Iterator[Samples]:
        for block in self._reader.blocks():
            block = block if self._scaling is None else self._scaling(block)
            if self._measured:
                self._measured.add(block)
            yield block
