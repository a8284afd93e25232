"""An audio file as the commands take it: in blocks, and at a chosen level."""

import os
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from basilar.checks.arguments import whole
from basilar.checks.samples import Samples
from basilar.corpus.recording import Recording
from basilar.corpus.segments import Segment
from basilar.data.levels import Level, refuse_dbfs
from basilar.io.atomic import StrPath
from basilar.io.audio_file import Member

if TYPE_CHECKING:
    from basilar.io.audio_reader import Channel

_SAMPLES_AT_ONCE = 1 << 20  # a longer file is read in blocks
# A longer sound is decoded twice: for its level, and then for its samples.
_HELD_FOR_LEVEL = 1 << 23

SoundInput = StrPath | Member | Segment


def sound_of(recording: Recording) -> SoundInput:
    return Segment(recording.path, span) if (span := recording.span) else recording.file


def origin_of(sound: SoundInput) -> dict[str, Any]:
    """What a result or a code records of where its sound lies."""
    if isinstance(sound, Segment):
        return {"path": sound.path, "start": sound.span.start, "end": sound.span.end}
    if isinstance(sound, Member):
        return {"path": sound.tar, "member": sound.name}
    return {"path": os.fspath(sound)}


class Source:
    """The samples of `load(path, channel).at_level(level)`, held if short and `hold` is true."""

    def __init__(
        self,
        path: SoundInput,
        level: float | None = None,
        channel: "Channel" = None,
        hold: bool = False,
    ) -> None:
        from basilar.io.audio_reader import AudioReader

        refuse_dbfs(level)
        held = hold * _SAMPLES_AT_ONCE if level is None else _HELD_FOR_LEVEL
        self._reader = (
            path.open(channel, held)
            if isinstance(path, Segment)
            else AudioReader(path, channel, held)
        )
        self.fs, self.channels = self._reader.fs, self._reader.channels
        self.duration, self.seeks = self._reader.duration, self._reader.seeks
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
