"""The segments of a long file, cut from one decoding of it."""

import math
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np

from basilar.checks.samples import Samples
from basilar.corpus.recording import Span

if TYPE_CHECKING:
    from basilar.io.audio_reader import AudioReader, Channel

_MAX_HELD_SAMPLES = 1 << 23  # a longer segment is read by itself, in blocks
_MAX_OVERSHOOT = 0.5  # s, as in Kaldi


def seconds_of(span: Span, duration: float) -> float:
    """Times are rounded in tables, so an end just past that of the file means the file's."""
    if span.start >= duration or (span.end or 0) > duration + _MAX_OVERSHOOT:
        end = "its end" if span.end is None else f"{span.end:g} s"
        raise ValueError(f"it is {duration:g} s long, with no segment from {span.start:g} to {end}")
    return round(min(span.end or duration, duration) - span.start, 9)


class HeldSound:
    """Samples in memory, which read as an `AudioReader` does."""

    def __init__(self, samples: Samples, file: "AudioReader") -> None:
        self._samples, self.fs, self.channels, self.seeks = samples, file.fs, file.channels, True
        self.duration = self.max_samples() / self.fs

    def blocks(self) -> Iterator[Samples]:
        yield self._samples

    def max_samples(self) -> int:
        return int(self._samples.shape[-1])


class Cutter:
    """Decodes the stretch of a file that holds `spans`, which are asked for in order of start."""

    def __init__(self, path: str, spans: Sequence[Span]) -> None:
        self.path, self._start = path, min(span.start for span in spans)
        self._end = max(span.end or math.inf for span in spans)
        self._reader: AudioReader | None = None
        self._blocks: Iterator[Samples] | None = None
        self._fault: ValueError | None = None

    def cut(self, span: Span, channel: "Channel") -> HeldSound | None:
        """None if the segment is better read by itself."""
        from basilar.io.audio_reader import AudioReader

        if self._reader is None:
            self._reader = AudioReader(self.path, channel, 0, self._start, self._end)
            self._blocks = self._reader.blocks()
            self._first = round(self._start * self._reader.fs)  # the first of those that are held
            self._held = np.zeros(0, np.float32)
        reader = self._reader
        end = self._start + reader.duration if span.end is None else span.end
        first = round(span.start * reader.fs)
        stop = 2**62 if span.end is None else round(end * reader.fs)
        if (end - span.start) * reader.fs > _MAX_HELD_SAMPLES or first < self._first:
            return None
        if not self._reach(first, stop) and self._fault:
            if reader.seeks:  # the damage may lie outside this segment
                return None
            raise self._fault.with_traceback(None)
        return HeldSound(self._held[..., first - self._first : stop - self._first], reader)

    def _reach(self, first: int, stop: int) -> bool:
        """Hold the samples up to `stop`, and let go of those before `first`."""
        assert self._blocks
        while self._first + self._held.shape[-1] < stop:
            try:
                block = next(self._blocks)
            except StopIteration:
                return False
            except ValueError as fault:
                self._fault = fault
                return False
            passed = min(first - self._first, self._held.shape[-1])
            self._first, rest = self._first + passed, self._held[..., passed:]
            self._held = np.concatenate([rest, block], -1) if rest.size else block
        return True


class Segment:
    """Part of a file, as a job is given it. It keeps its samples, in case it is tried again."""

    def __init__(self, path: str, span: Span, cutter: Cutter | None = None) -> None:
        self.path, self.span, self._cutter = path, span, cutter
        self._held: HeldSound | None = None

    def open(self, channel: "Channel", hold: float) -> "AudioReader | HeldSound":
        from basilar.io.audio_reader import AudioReader

        if self._cutter and not self._held:
            self._held = self._cutter.cut(self.span, channel)
        return self._held or AudioReader(self.path, channel, hold, self.span.start, self.span.end)

    def __str__(self) -> str:
        return self.path
