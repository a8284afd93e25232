"""An index as a number that also carries the features from which it was made."""

from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray


class Index(float):
    """A float with attributes. With two ears, it is the better one's."""

    ears: tuple[Self, ...]
    """Each ear's own index, with the left first. Empty if one ear was scored."""
    delay: float
    """By how many seconds the processed sound lagged the reference."""

    def __new__(cls, score: float, **features: Any) -> Self:
        index = super().__new__(cls, score)
        vars(index).update({"ears": (), **features})
        return index

    @classmethod
    def better_of(cls, left: Self, right: Self) -> Self:
        """The larger, which remembers both."""
        better = max(left, right)
        return cls(better, **vars(better) | {"ears": (left, right)})


class Haspi(Index):
    """The hearing-aid speech perception index: how much is understood, from 0 to about 1."""

    correlations: NDArray[np.float64]
    """How alike the envelopes are in ten bands of modulation, from 0 to 256 Hz."""


class Quality(Index):
    """What HASQI and HAAQI share. Each term runs from 0 to 1, where 1 is no change."""

    nonlinear: float
    """Falls with noise and distortion. It is made from the next two."""
    cepstral_correlation: float
    """How alike the short-time spectra move."""
    synchrony: float
    """How alike the fine structure is."""
    linear: float
    """Falls with changes of the long-term spectrum."""
    loudness: float
    """How alike the long-term spectra are."""


class Hasqi(Quality):
    """The hearing-aid speech quality index, from 0 to 1."""

    slope: float
    """How alike the slopes of the long-term spectra are."""


class Haaqi(Quality):
    """The hearing-aid audio quality index, for music, from 0 to 1."""

    normalized: float
    """How alike the long-term spectra are, relative to each band's level."""


class Scores(NamedTuple):
    """The indices of one pair. Those that were not asked for are None."""

    haspi: Haspi | None = None
    hasqi: Hasqi | None = None
    haaqi: Haaqi | None = None
