# Equations and symbols: docs/equations/carney2015.md.
"""The brainstem and midbrain cells of Carney, Li and McDonough (2015)."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]


class Cell(NamedTuple):
    tau_e: float
    tau_i: float
    delay: float
    gain_e: float
    gain_i: float


NUCLEUS = Cell(0.0005, 0.002, 0.001, 1.5, 0.9)
ENHANCED = {
    16: Cell(0.005, 0.010, 0.002, 6, 6.6),
    45: Cell(0.002, 0.006, 0.002, 2, 2.2),
    125: Cell(0.0007, 0.0007, 0.0014, 3, 4.2),
}
SUPPRESSED = {
    16: Cell(0.005, 0.005, 0.0007, 0.6, 2),
    45: Cell(0.002, 0.005, 0.0007, 0.6, 2),
    125: Cell(0.0007, 0.005, 0.0007, 1, 2),
}


def carney2015(rate: ArrayLike, fs: float, best_modulation_hz: int = 125) -> dict[str, Floats]:
    """The three cells' rates for a nerve's rate (..., time), all in spikes/s."""
    nerve = np.asarray(rate, float)
    nucleus = respond(NUCLEUS, nerve, nerve, fs)
    enhanced = respond(ENHANCED[best_modulation_hz], nucleus, nucleus, fs)
    suppressed = respond(SUPPRESSED[best_modulation_hz], nucleus, enhanced, fs)
    return {"nucleus": nucleus, "enhanced": enhanced, "suppressed": suppressed}


def respond(cell: Cell, e: Floats, i: Floats, fs: float) -> Floats:
    earlier = np.maximum(np.arange(i.shape[-1]) - int(cell.delay * fs + 0.5), 0)
    excitation = cell.gain_e * alpha(e, cell.tau_e, fs)
    inhibition = cell.gain_i * alpha(i, cell.tau_i, fs)[..., earlier]
    return np.maximum(excitation - inhibition, 0)


def alpha(x: Floats, tau: float, fs: float) -> Floats:
    a = np.exp(-1 / (tau * fs))
    first = second = x[..., 0]
    y = np.empty(x.shape)
    for n in range(x.shape[-1]):
        y[..., n] = second = a * second + (1 - a) * first
        first = a * first + (1 - a) * x[..., n]
    return y
