"""The forms in which a call takes its input: a sound, a batch, or a list of uneven length."""

from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

from numpy.typing import ArrayLike

from basilar.checks.samples import PcmCheck, Samples, as_rate, as_samples, refuse_time_first
from basilar.data.sound import Sound

Input = Sound | ArrayLike | Sequence[Sound | ArrayLike]


class Clips(NamedTuple):
    samples: Samples | list[Samples]
    """Indexed by clip: an array if the form is "single" or "batch", else a list."""
    fs: float
    form: Literal["single", "batch", "list"]


def as_clips(sound: Input, fs: float | None, *, ndim: int = 1, pcm: bool = True) -> Clips:
    """Sort out a call's input. One clip has `ndim` axes, of which time is the last."""
    if isinstance(sound, list | tuple) and (not sound or hasattr(sound[0], "__len__")):
        arrays = [as_clip(clip, ndim=ndim, pcm=pcm) for clip in sound]
        return Clips(arrays, _common_rate(sound, fs), "list")
    samples = as_samples(sound, pcm=pcm)
    rate = _common_rate([sound], fs)
    if pcm:
        refuse_time_first(samples.shape)
    if samples.ndim == ndim:
        return Clips(samples[None], rate, "single")
    if samples.ndim == ndim + 1:
        return Clips(samples, rate, "batch")
    axes = _axes(ndim, pcm)
    raise ValueError(f"the input must be ({axes}) or (batch, {axes}), not of shape {samples.shape}")


def as_clip(
    clip: Any, *, ndim: int = 1, pcm: bool = True, stream: PcmCheck | None = None
) -> Samples:
    """One clip of a list, or one block of a stream."""
    samples = as_samples(clip, pcm=pcm, stream=stream)
    if pcm and samples.ndim == 2:
        refuse_time_first(samples.shape)
    if samples.ndim != ndim:
        raise ValueError(f"a clip or block must be ({_axes(ndim, pcm)}), not {samples.shape}")
    return samples


def _axes(ndim: int, pcm: bool) -> str:
    return "time" if ndim == 1 else "ears, time" if pcm else "channels, time"


def _common_rate(clips: Sequence[Any], fs: float | None) -> float:
    fs = None if fs is None else as_rate(fs)
    rates = {getattr(clip, "fs", fs) for clip in clips}
    if fs is not None:
        rates.add(fs)
    known = sorted(as_rate(rate) for rate in rates if rate is not None)
    if not known or None in rates:
        raise TypeError("an array has no sample rate: pass fs as well, or pass a Sound")
    if len(known) > 1:
        raise ValueError(
            f"one call takes one sample rate, but got {' and '.join(map(str, known))} Hz; "
            "use Sound.resample"
        )
    return known[0]
