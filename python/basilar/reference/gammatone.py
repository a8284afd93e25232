"""Gammatone filterbanks: Slaney (1993), and Cooke (1993) as in Ma et al. (2007).

Each returns a complex signal, (channels, time): `bm` is its real part and `env` its magnitude.
Equations and symbols: docs/equations/gammatone.md.
"""

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
Complexes = NDArray[np.complex128]


def slaney_cf(count: int, low_hz: float, high_hz: float) -> Floats:
    corner = 9.26449 * 24.7
    steps_below_top = (count - np.arange(count)) / count
    return (high_hz + corner) * ((low_hz + corner) / (high_hz + corner)) ** steps_below_top - corner


def slaney(x: ArrayLike, fs: float, cf: ArrayLike) -> Complexes:
    radius, angle, gain = _slaney_design(np.asarray(cf, float), fs)
    return _cascade(x, radius * np.exp(1j * angle), gain)[3]  # type: ignore[no-any-return]


def slaney_sections(cf: float, fs: float) -> Floats:
    """One channel's `bm` in the author's own form: four real sections, in SciPy's layout."""
    radius, angle, gain = (value.item() for value in _slaney_design(np.array([cf]), fs))
    skews = np.array([1, -1, 1, -1]) * (np.sqrt(2) + np.array([1, 1, -1, -1]))
    zeros = radius * (np.cos(angle) + skews * np.sin(angle))
    poles = [1, -2 * radius * np.cos(angle), radius**2]
    return np.array([[gain**0.25, -(gain**0.25) * zero, 0, *poles] for zero in zeros])


def cooke(x: ArrayLike, fs: float, cf: ArrayLike) -> Complexes:
    hz = np.asarray(cf, float)
    decay = 2 * np.pi * 1.019 * 24.7 * (1 + 0.00437 * hz) / fs
    w = _cascade(x, np.exp(-decay + 2j * np.pi * hz / fs), decay**4 / 3)
    return 6 * w[3] - 6 * w[2] + w[1]  # type: ignore[no-any-return]


def _slaney_design(cf: Floats, fs: float) -> tuple[Floats, Floats, Floats]:
    radius = np.exp(-2 * np.pi * 1.019 * (cf / 9.26449 + 24.7) / fs)
    angle = 2 * np.pi * cf / fs
    return radius, angle, 2 / abs((1 - radius) ** -4 + (1 - radius * np.exp(-2j * angle)) ** -4)


def _cascade(x: ArrayLike, pole: Complexes, gain: Floats) -> Complexes:
    """The outputs of four complex one-pole filters in series, (4, channels, time)."""
    samples = np.asarray(x, float)
    state = np.zeros((4, len(pole)), complex)
    outputs = np.empty((len(samples), *state.shape), complex)
    for n, sample in enumerate(samples):
        # Each filter adds the new output of the one before: a running sum down the cascade.
        outputs[n] = state = np.cumsum(pole * state, axis=0) + gain * sample
    return np.moveaxis(outputs, 0, -1)
