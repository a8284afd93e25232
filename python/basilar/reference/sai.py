# Equations and symbols: docs/equations/sai.md.
"""The stabilized auditory image: Patterson et al. (1992); Lyon (2017), chapter 21."""

import numpy as np
from numpy.typing import ArrayLike, NDArray


def sai(
    activity: ArrayLike, lags: int, future_lags: int, window: int, triggers: int, hop: int
) -> NDArray[np.float64]:
    """From (channels, time) to (lags, channels, frames). All lengths are in samples."""
    signal = np.asarray(activity, float)
    channels, length = signal.shape
    silence = lags + triggers * window
    signal = np.pad(signal, ((0, 0), (silence, 0)))
    weights = np.sin(np.pi * np.arange(1, window + 1) / window)
    weights[:-1] = np.maximum(weights[:-1], weights[-2::-1])  # symmetric in spite of rounding
    image = np.zeros((channels, lags))
    frames = np.empty((lags, channels, length // hop))
    for frame in range(length // hop):
        end = silence + (frame + 1) * hop
        for later in reversed(range(triggers)):
            start = end - future_lags - window - later * (window // 2)
            weighted = weights * signal[:, start : start + window]
            weighted[weighted.max(axis=1) <= 0] = weights
            peak, trigger = weighted.max(axis=1, keepdims=True), start + weighted.argmax(axis=1)
            stretch = trigger[:, None] + future_lags - (lags - 1) + np.arange(lags)
            share = (peak + 0.025) / (peak + 0.5)
            image = (1 - share) * image + share * np.take_along_axis(signal, stretch, axis=1)
        frames[..., frame] = image.T
    return frames
