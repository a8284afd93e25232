"""A waveform in pascals with its sample rate."""

import math
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from basilar.checks.samples import (
    Samples,
    as_samples,
    as_sound_rate,
    join_blocks,
    refuse_time_first,
)
from basilar.data.levels import Level, at_level
from basilar.data.resample import resample
from basilar.io.atomic import StrPath

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from basilar.io.audio_file import AudioFile
    from basilar.io.audio_reader import Channel


class Sound:
    """Samples in pascals, (time,) or (channels, time): an RMS of 1 is 94 dB SPL."""

    __slots__ = ("fs", "samples")

    def __init__(self, samples: ArrayLike, fs: float) -> None:
        self.samples = as_samples(samples)
        self.fs = as_sound_rate(fs)
        refuse_time_first(self.samples.shape)
        if self.samples.ndim > 2:
            raise ValueError(f"a sound is (time,) or (channels, time), not {self.samples.shape}")

    @classmethod
    def _of(cls, samples: Samples, fs: float) -> "Sound":
        """For a rate that is known to be in Hz, however low, as a file's or a dictionary's is."""
        sound = cls.__new__(cls)
        sound.samples, sound.fs = samples, fs
        return sound

    @property
    def duration(self) -> float:
        """In seconds."""
        return len(self) / self.fs

    @property
    def level(self) -> float:
        """The RMS level of the whole sound, in dB SPL. A DC offset does not count."""
        return Level([self.samples]).db

    def at_level(self, db: float) -> "Sound":
        """A copy scaled to `db` dB SPL, and rid of any DC offset.

        Channels keep their balance, and silence stays silent.
        """
        return Sound._of(at_level(self.samples, db), self.fs)

    def resample(self, fs: float) -> "Sound":
        return Sound(resample(self.samples, self.fs, as_sound_rate(fs)), fs)

    def save(self, path: StrPath, subtype: str | None = None) -> None:
        """Write the format that the suffix names: by default float for WAV, 24 bits for FLAC.

        `subtype` is another of soundfile's, such as "PCM_16". A sound that would clip is refused.
        """
        from basilar.io.audio_writer import write_audio

        write_audio(path, [self.samples], self.fs, len(np.atleast_2d(self.samples)), subtype)

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        from basilar.plot import waveform

        return waveform(self, ax)

    def __len__(self) -> int:
        return int(self.samples.shape[-1])

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        return np.array(self.samples, dtype=dtype, copy=copy)

    def __repr__(self) -> str:
        channels = f"{len(self.samples)} channels, " if self.samples.ndim == 2 else ""
        return f"<Sound: {channels}{self.duration:.3f} s at {self.fs} Hz, {self.level:.1f} dB SPL>"


def load(
    path: "AudioFile",
    channel: "Channel" = None,
    *,
    start: float | None = None,
    end: float | None = None,
) -> Sound:
    """Read WAV, FLAC, Ogg, MP3, M4A, WebM or another audio file, with full scale as 1 Pa.

    `path` may also be the file's bytes, or a file that is open for reading bytes.
    Channels are mixed to mono, unless `channel` is an index from 0, or "all".
    `start` and `end`, in seconds, give the samples `[round(start * fs) : round(end * fs)]`.
    A file that cannot be read whole is a ValueError, and so is a mix in which the channels cancel.
    """
    import basilar.io.audio_reader as audio

    reader = audio.AudioReader(path, channel, math.inf, start, end)
    return Sound._of(join_blocks(reader.blocks()), reader.fs)
