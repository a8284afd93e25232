"""The filter between a cochlea's motion and a synapse. It is basilar's own design."""

import numpy as np
from numpy.typing import ArrayLike, NDArray


def adapter(motion: ArrayLike, fs: float, cf: ArrayLike) -> NDArray[np.float64]:
    """Two first-order high-passes half an octave below CF, with a gain of 1 at CF.

    `motion` is (..., channels, time).
    """
    angle = 2 * np.pi * np.asarray(cf, float) / fs
    pole, at_cf = np.exp(-angle / np.sqrt(2)), np.exp(1j * angle)
    y = np.asarray(motion, float)
    for _ in range(2):
        y = np.diff(y, prepend=0) * abs((at_cf - pole) / (at_cf - 1))[:, None]
        for n in range(1, y.shape[-1]):
            y[..., n] += pole * y[..., n - 1]
    return y
