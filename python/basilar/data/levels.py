"""A sound's level in dB SPL, measured and set. A DC offset is not heard, so it does not count."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from basilar._core import REFERENCE_PASCALS
from basilar.checks.arguments import as_number
from basilar.checks.samples import Samples, energy

FAINTEST_HEARD = -10.0  # dB SPL, by the best ears at their best frequency

_SAMPLES_AT_ONCE = 1 << 15  # their float64 copy stays in the cache
_ROUNDING = 2.0**-22  # a float32 constant may wander by this part of itself
# Any finite sound has a small mean. With under this part of the sound's power, it is no offset.
_LEAST_OFFSET = 0.01


class Scaling(NamedTuple):
    """What brings one sound to a level."""

    offset: Samples
    """(channels, 1), or (1,) for mono; zero where there is none. The gain would amplify it."""
    gain: np.float32

    def __call__(self, samples: Samples, out: Samples | None = None) -> Samples:
        scaled: Samples = np.subtract(samples, self.offset, out=out)
        scaled *= self.gain
        return scaled


class Level:
    """Of one sound, given as blocks of (time,) or (channels, time)."""

    def __init__(self, blocks: Iterable[Samples] = ()) -> None:
        # Sums are taken about the first sample, so that a large offset cannot swamp them.
        self._origin = self._sums = np.zeros(1)
        self._squares, self._count = 0.0, 0
        for block in blocks:
            self.add(block)

    def add(self, block: Samples) -> None:
        with np.errstate(invalid="ignore"):  # `scaling` reports infinite samples
            for start in range(0, block.shape[-1] if block.size else 0, _SAMPLES_AT_ONCE):
                part = block[..., start : start + _SAMPLES_AT_ONCE].astype(np.float64)
                if self._count == 0:
                    self._origin = part[..., :1].copy()
                part -= self._origin
                self._sums = self._sums + part.sum(-1, keepdims=True)
                self._squares += energy(part)
                self._count += part.shape[-1]

    @property
    def power(self) -> float:
        """The mean square in Pa² about each channel's own mean, over all the channels."""
        if self._count == 0:
            return 0.0
        variances = (self._squares - energy(self._sums) / self._count) / self._count
        is_constant = variances <= _ROUNDING**2 * energy(self._means())
        return 0.0 if is_constant else variances / self._sums.size

    @property
    def db(self) -> float:
        """In dB SPL; minus infinity for silence or a constant."""
        return _in_db(self.power)

    def scaling(self, db: float) -> Scaling:
        """To `db` dB SPL. Silence stays silent, and a constant becomes so."""
        if not -200 <= as_number("the level", db) <= 300:
            raise ValueError(f"the level must be from -200 to 300 dB SPL, not {db}")
        power, means = self.power, self._means()
        if not math.isfinite(power):
            raise ValueError("the sound has NaN or infinite samples, so it has no level")
        rise = db - _in_db(power) if power else 0
        if rise > 760:
            raise ValueError(f"a sound at {self.db:.0f} dB SPL is too faint to be scaled")
        offset = means * (means**2 > _LEAST_OFFSET * power)
        return Scaling(offset.astype(np.float32), np.float32(10 ** (rise / 20)))

    def _means(self) -> NDArray[np.float64]:
        return self._origin + self._sums / max(1, self._count)


def at_level(samples: Samples, db: float, batch: bool = False) -> Samples:
    """A copy scaled to `db` dB SPL: as a whole, or each clip of a batch."""
    scaled = np.empty_like(samples)
    for clip, out in zip(samples, scaled, strict=True) if batch else [(samples, scaled)]:
        Level([clip]).scaling(db)(clip, out)
    return scaled


def at_level_backward(samples: Samples, db: float, gradient: Samples, batch: bool = False) -> None:
    """Turn the `gradient` of `at_level`'s result into that of `samples`, in place."""
    for clip, grad in zip(samples, gradient, strict=True) if batch else [(samples, gradient)]:
        level = Level([clip])
        if level.power == 0:  # it was not scaled
            continue
        offset, gain = level.scaling(db)
        along = np.einsum("i,i->", grad.ravel(), (clip - offset).ravel(), dtype=np.float64)
        grad -= (grad.mean(-1, np.float64, keepdims=True) * (offset != 0)).astype(np.float32)
        deviation = np.float64(math.sqrt(level.power))  # which keeps the terms in float32's range
        standard = (clip - level._means().astype(np.float32)) * np.float32(1 / deviation)
        grad -= np.float32(along / (clip.size * deviation)) * standard
        grad *= gain


def refuse_dbfs(db: float | None, least: float = 0) -> None:
    """Refuse a level under `least` dB SPL. Only a stimulus is ever played under 0."""
    if db is not None and as_number("level", db) < least:
        raise ValueError(
            f"the level is in dB SPL, not dBFS, and at {db:g} dB SPL a sound is all but silent; "
            "speech is at about 65. To make a stimulus this faint, use Sound.at_level"
        )


def _in_db(power: float) -> float:
    return 10 * math.log10(power / REFERENCE_PASCALS**2) if power else -math.inf
