"""An audio file as the commands take it: in blocks, and at a chosen level."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from basilar.checks.arguments import whole
from basilar.checks.samples import Samples
from basilar.data.levels import Level, refuse_dbfs
from basilar.io.atomic import StrPath

if TYPE_CHECKING:
    from basilar.io.audio_reader import Channel

_SAMPLES_AT_ONCE = 1 << 20  # a longer file is read in blocks
# A longer sound is decoded twice: for its level, and then for its samples.
_HELD_FOR_LEVEL = 1 << 23


class Source:
    """The samples of `load(path, channel).at_level(level)`, held if short and `hold` is true."""

    def __init__(
        self,
        path: StrPath,
        level: float | None = None,
        channel: "Channel" = None,
        hold: bool = False,
    ) -> None:
        from basilar.io.audio_reader import AudioReader

        refuse_dbfs(level)
        self._reader = AudioReader(
            path, channel, hold * _SAMPLES_AT_ONCE if level is None else _HELD_FOR_LEVEL
        )
        self.fs, self.channels = self._reader.fs, self._reader.channels
        self.duration = self._reader.duration
        self._scaling = None if level is None else Level(self._reader.blocks()).scaling(level)
        self._measured: Level | None = None

    def is_long(self) -> bool:
        return self.max_samples() > _SAMPLES_AT_ONCE

    def max_samples(self) -> int:
        return self._reader.max_samples()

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


def check_channel(channel: int | None) -> None:
    if channel is not None:
        whole("channel", channel, 0, 2**16)
