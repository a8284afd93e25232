"""The area over the ROC curve, in percent, and its bootstrap."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from basilar.checks.samples import Samples

_DRAWS = 1000


class Bootstrap:
    """Resamplings of one test set's tokens, within each class. Every classifier meets the same."""

    def __init__(self, positive: NDArray[np.bool_], rng: np.random.Generator) -> None:
        self._positive = positive
        self.counts = np.ones((1 + _DRAWS, len(positive)), np.int32)
        """How often each draw has each token. The first is the test set itself."""
        for side in (positive, ~positive):
            size = int(side.sum())
            self.counts[1:, side] = rng.multinomial(size, np.full(size, 1 / size), _DRAWS)

    def areas(self, scores: Samples) -> NDArray[np.float64]:
        """For each draw, the share of pairs in which the negative scores more. A tie is half."""
        positives, negatives = np.flatnonzero(self._positive), np.flatnonzero(~self._positive)
        positives = positives[np.argsort(scores[positives])]
        below = np.pad(self.counts[:, positives].cumsum(axis=1), [(0, 0), (1, 0)])
        beaten = sum(
            below[:, np.searchsorted(scores[positives], scores[negatives], side)]
            for side in ("left", "right")
        )
        pairs = len(positives) * len(negatives)
        areas: NDArray[np.float64] = (beaten * self.counts[:, negatives]).sum(axis=1) * 50 / pairs
        return areas


def over_repeats(
    areas: Sequence[NDArray[np.float64]], rng: np.random.Generator
) -> NDArray[np.float64]:
    """The mean of the repeats. Each draw resamples them too, so the luck of training counts."""
    picks = rng.integers(len(areas), size=(len(areas), 1 + _DRAWS))
    picks[:, 0] = np.arange(len(areas))
    means: NDArray[np.float64] = np.take_along_axis(np.array(areas), picks, 0).mean(axis=0)
    return means


def with_interval(areas: NDArray[np.float64]) -> tuple[float, float, float]:
    """The area on the test set itself, and the ends of its 95% percentile interval."""
    low, high = np.percentile(areas[1:], [2.5, 97.5])
    return float(areas[0]), float(low), float(high)
