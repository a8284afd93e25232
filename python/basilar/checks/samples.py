"""Whatever array a caller has, as float32 samples."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from basilar import _core
from basilar.checks.arguments import as_number

Samples = NDArray[np.float32]

_FLOAT32 = np.dtype(np.float32)


class PcmCheck:
    """Finds 16- or 24-bit values held in 32-bit integers, which read 96 or 48 dB too quiet.

    Any block may be quiet, so only the whole sound is judged.
    """

    def __init__(self) -> None:
        self._fits_24_bits, self._uses_low_byte = True, False

    def add(self, block: Any) -> None:
        """Take an array or tensor of 32-bit integers."""
        if self._fits_24_bits and 0 not in block.shape:
            lowest = 0 if block.dtype == np.uint32 else -(2**23)
            self._fits_24_bits = lowest <= int(block.min()) and int(block.max()) <= lowest + 2**24
            # Shorter samples that were shifted up to full scale leave it empty, however quiet.
            self._uses_low_byte = self._uses_low_byte or bool((block & 255).any())

    def judge(self) -> None:
        if self._fits_24_bits and self._uses_low_byte:
            raise ValueError(
                "these samples look like 16- or 24-bit values held in int32, since all fit in 24 "
                "bits, and would be 96 or 48 dB too quiet; divide them by their full scale: 2**15, "
                "2**23, or 2**31 if they are truly so quiet"
            )


def check_pcm(sound: Any) -> None:
    """`PcmCheck` for a whole sound."""
    check = PcmCheck()
    check.add(sound)
    check.judge()


def as_samples(values: Any, *, pcm: bool = True, stream: PcmCheck | None = None) -> Samples:
    """Return C-ordered float32, without a copy if it is that already.

    Integers are scaled from PCM to ±1, or taken as they are if `pcm` is false. The values are
    a whole sound, unless they are a block of a `stream`, whose owner judges it at the end.
    """
    array = np.asarray(values)
    kind, size = array.dtype.kind, array.dtype.itemsize
    if array.ndim == 0 or kind not in "fiu":
        what = f"an array of {array.dtype}" if array.ndim else f"a {type(values).__name__}"
        hint = "; read a file with basilar.load" if kind == "U" or array.ndim == 0 else ""
        raise TypeError(f"samples must be an array of real numbers, not {what}{hint}")
    if array.dtype is _FLOAT32:
        return np.ascontiguousarray(array)
    if kind == "f" or not pcm:
        with np.errstate(over="ignore"):  # the core reports the infinity
            return np.ascontiguousarray(array, dtype=np.float32)
    if size == 8:
        raise TypeError(
            f"{array.dtype} is no PCM format, so its full scale is unknown; "
            "convert the samples to float, int16 or int32"
        )
    if size == 4:
        (stream.add if stream else check_pcm)(array)
    samples: Samples = np.multiply(array, 2.0 ** (1 - 8 * size), dtype=np.float32, order="C")
    if kind == "u":
        samples -= 1
    return samples


def join_blocks(blocks: Iterable[Samples]) -> Samples:
    """End to end in time, without a copy if there is one."""
    pieces = list(blocks)
    return np.concatenate(pieces, axis=-1) if pieces[1:] else pieces[0]


def as_rate(fs: float) -> float:
    """Check a sample rate, and return it as an int if it is whole."""
    rate = as_number("the sample rate", fs)
    if not 1 <= rate <= 1e7:
        raise ValueError(f"the sample rate must be from 1 Hz to 10 MHz, not {fs}")
    return int(rate) if rate.is_integer() else rate


def as_sound_rate(fs: float) -> float:
    """As `as_rate`, and refuse a rate that is plainly in kHz."""
    rate = as_rate(fs)
    _core.check_sound_rate(rate)
    return rate


def refuse_time_first(shape: tuple[int, ...]) -> None:
    """Refuse the (time, channels) layout that audio libraries return."""
    if len(shape) == 2 and 1 <= shape[1] <= 8 and shape[0] > 8 * shape[1]:
        raise ValueError(
            f"the shape {shape} looks like (time, channels), but time must be the last axis; "
            "mix to mono with x.mean(axis=1), or pass x.T"
        )


def energy(samples: NDArray[np.floating]) -> float:
    """The sum of squares, in float64."""
    flat = samples.reshape(-1)
    return float(np.einsum("i,i->", flat, flat, dtype=np.float64))
