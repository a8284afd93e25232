"""An audio file as the commands take it: in blocks, and at a chosen level."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from basilar.io.atomic import StrPath
from basilar.samples import Samples, energy, gain_to_level, level_db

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

        self._reader = AudioReader(path, channel, hold if level is None else _HELD_FOR_LEVEL)
        self.fs, self.channels = self._reader.fs, self._reader.channels
        self._gain = None
        self._measured: list[float] | None = None
        if level is not None:
            total, count = 0.0, 0
            for block in self._reader.blocks():
                total, count = total + energy(block), count + block.size
            self._gain = gain_to_level(level_db(total / max(1, count)), level)

    def most_samples(self) -> int:
        return self._reader.most_samples()

    def measure(self) -> None:
        """Take the level of the blocks as they pass, for `db_spl`."""
        self._measured = [0.0, 0]

    def db_spl(self) -> float | None:
        """To 0.01 dB; None for silence, since JSON has no infinity."""
        assert self._measured
        total, count = self._measured
        return round(level_db(total / count), 2) if total else None

    def blocks(self) -> Iterator[Samples]:
        for block in self._reader.blocks():
            block = block if self._gain is None else block * self._gain
            if self._measured:
                self._measured = [self._measured[0] + energy(block), self._measured[1] + block.size]
            yield block
