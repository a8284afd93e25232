"""Reading audio files: all of the sound that was asked for, or an error that names the cause."""

import math
import sys
from collections.abc import Iterator
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from basilar.checks.arguments import as_number
from basilar.checks.samples import Samples
from basilar.io.audio_file import AudioFile, open_bytes, reopenable
from basilar.io.containers import open_audio
from basilar.io.decoder import Audio
from basilar.io.file_bytes import Reading, Unreadable
from basilar.io.mono_mix import MonoMix

Channel = int | Literal["all"] | None

_BLOCK_SAMPLES = 1 << 20  # enough to repay the threads that are started for each
_MIN_BLOCK_SAMPLES = 1 << 15  # of those that are decoded only to reach the start
_END = sys.maxsize


class AudioReader:
    """A file's sound from `start` to `end` seconds, to be read in blocks any number of times.

    The file's channels are mixed to mono, unless `channel` is an index or "all". A sound of up to
    `hold` samples is decoded at once and kept. `duration`, in seconds, is known without decoding;
    for MP4, Matroska and Ogg FLAC it is an estimate. `seeks` says whether the start is reached
    without decoding what lies before it.
    """

    def __init__(
        self,
        file: AudioFile,
        channel: Channel = None,
        hold: float = 0,
        start: float | None = None,
        end: float | None = None,
    ) -> None:
        (self._file, self.name), self.channel = reopenable(file), channel
        self._mix_is_checked = False
        self._first, self._stop = 0, _END
        with Reading(self.name) as reading:
            audio = open_audio(open_bytes(self._file, reading), reading)
            self.fs, self.channels, self.seeks = audio.fs, audio.channels, bool(audio.seek)
            if channel is not None and channel not in ("all", *range(self.channels)):
                raise ValueError(
                    f"{self.name} has {self.channels} channel(s), so channel must be 'all' or "
                    f"from 0 to {self.channels - 1}, not {channel!r}"
                )
            length = audio.length
            if start is not None or end is not None:
                self._first, self._stop = _samples_between(start, end, audio.fs)
                if audio.exact:
                    self._require_start_within(length)
                length = max(0, min(length, self._stop) - self._first)
            self.duration = length / audio.fs
            self._length = length if audio.exact else None
            self._held = None
            if length < hold:
                self._held = list(self._decode(audio, self._first, self._stop))

    def blocks(self) -> Iterator[Samples]:
        """Yield at least one block, each (time,) or for "all" (channels, time)."""
        if self._held:
            yield from self._held
        else:
            yield from self._read(self._first, self._stop, look_ahead=True)

    def max_samples(self) -> int:
        """The length. If the container does not give it exactly, the sound is decoded."""
        if self._length is None:
            self._length = sum(block.shape[-1] for block in self.blocks())
        return self._length

    def _read(self, first: int, stop: int, look_ahead: bool = False) -> Iterator[Samples]:
        with Reading(self.name) as reading:
            audio = open_audio(open_bytes(self._file, reading), reading)
            yield from self._decode(audio, first, stop, look_ahead)

    def _decode(
        self, audio: Audio, first: int, stop: int, look_ahead: bool = False
    ) -> Iterator[Samples]:
        is_part, is_empty = first > 0 or stop < _END, True
        mix = MonoMix() if self.channel is None and self.channels > 1 else None
        size, position = max(1, _BLOCK_SAMPLES // max(1, self.channels // 2)), 0
        if is_part:
            size = min(size, max(stop - first, 1 if audio.seek else _MIN_BLOCK_SAMPLES))
            if audio.seek:
                audio.seek(position := first)
        for block in audio.decode(size):
            at, position = position, position + len(block)
            if is_part:
                block, at = block[max(0, first - at) : stop - at], max(at, first)
            if len(block):
                if block.dtype.kind == "f" and not np.isfinite(block).all():
                    at += np.argwhere(~np.isfinite(block))[0, 0]
                    raise Unreadable(f"sample {at} is NaN or infinite")
                samples, is_empty = self._select(block, mix), False
                if mix and (look_ahead or is_part) and not self._mix_is_checked and mix.cancels():
                    # The whole sound decides, and a caller may use blocks without reaching its end.
                    for _ in self._read(0, _END):
                        pass
                yield samples
            if position >= stop:
                break
        if is_part:
            self._require_start_within(position)
        elif mix:
            mix.check()
            self._mix_is_checked = True
        if is_empty:
            yield np.zeros((self.channels, 0) if self.channel == "all" else 0, np.float32)

    def _select(self, block: NDArray[Any], mix: MonoMix | None) -> Samples:
        scale = 2**15 if block.dtype.kind == "i" else 1
        if mix:
            samples, scale = mix.sum(block), scale * self.channels
        else:
            chosen = block.T if self.channel == "all" else block[:, self.channel or 0]
            samples = chosen.astype(np.float32, "C", copy=not block.flags.owndata)
        if scale & (scale - 1):
            samples /= scale
        elif scale > 1:  # the same values, and faster
            samples *= 1 / scale
        return samples

    def _require_start_within(self, length: int) -> None:
        if self._first > length:
            raise Unreadable(
                f"it is {length / self.fs:g} s long, so nothing starts at "
                f"{self._first / self.fs:g} s"
            )


def _samples_between(start: float | None, end: float | None, fs: int) -> tuple[int, int]:
    low = 0 if start is None else as_number("start", start)
    high = math.inf if end is None else as_number("end", end)
    if not 0 <= low <= high:
        raise ValueError(
            f"start and end are seconds from the sound's beginning, with 0 <= start <= end, "
            f"not {start} and {end}"
        )
    return round(min(low * fs, _END)), round(min(high * fs, _END))
