"""Frames of RMS, after Gutkin (2020), with the window's power divided out."""

import numpy as np
from numpy.typing import ArrayLike, NDArray


def frames(
    signal: ArrayLike, fs: float, length: float = 0.025, hop: float = 0.01, window: str = "hann"
) -> NDArray[np.float64]:
    x = np.asarray(signal, float)
    size, step = round(length * fs), round(hop * fs)
    w = {"hann": np.hanning, "hamming": np.hamming}.get(window, np.ones)(size)
    starts = range(0, x.shape[-1] - size + 1, step)
    power = np.empty((*x.shape[:-1], len(starts)))
    for m, start in enumerate(starts):
        power[..., m] = np.sum((w * x[..., start : start + size]) ** 2, axis=-1) / np.sum(w**2)
    return np.sqrt(power)
