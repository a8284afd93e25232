"""The stages of a speech front end. Time is the last axis, and `fs` counts samples or frames."""

import math

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]


def running_mean(x: Floats, step: float, plain_at_first: bool = False) -> Floats:
    """A one-pole low-pass from 0, or at first the mean of all so far."""
    means, mean = np.empty_like(x), np.zeros(x.shape[:-1])
    for n in range(x.shape[-1]):
        own_step = max(step, 1 / (n + 1)) if plain_at_first else step
        means[..., n] = mean = mean + own_step * (x[..., n] - mean)
    return means


def pre_emphasis(sound: ArrayLike, coefficient: float = 0.97) -> Floats:
    x = np.asarray(sound, float)
    return np.concatenate([x[..., :1], x[..., 1:] - coefficient * x[..., :-1]], -1)


def automatic_gain(
    sound: ArrayLike,
    fs: float,
    level: float = 65,
    time_constant: float = 1,
    max_gain_db: float = 40,
) -> Floats:
    """`sound` is (time,) or (ears, time)."""
    offset_step, short, long = 1 - np.exp(-1 / (np.array([0.1, 0.01, time_constant]) * fs))
    x = np.asarray(sound, float)
    x = x - running_mean(x, offset_step, plain_at_first=True)
    power = running_mean(np.mean(np.atleast_2d(x) ** 2, axis=0), short)
    measured = running_mean(power, long) / running_mean(np.sqrt(power + 1e-24), long)
    target = 20e-6 * 10 ** (level / 20)
    return x * target / np.maximum(measured, target / 10 ** (max_gain_db / 20))  # type: ignore[no-any-return]


def pcen(
    frames: ArrayLike,
    fs: float,
    time_constant: float = 0.4,
    gain: float = 0.98,
    bias: float = 2,
    power: float = 0.5,
    floor: float = 1e-6,
) -> Floats:
    """Wang et al. (2017), with the step of Lostanlen et al. (2019)."""
    x, span = np.abs(np.asarray(frames, float)), time_constant * fs
    step = (math.sqrt(1 + 4 * span**2) - 1) / (2 * span**2)
    mean = x[..., :1] + running_mean(x - x[..., :1], step)
    return (x / (floor + mean) ** gain + bias) ** power - bias**power  # type: ignore[no-any-return]


def mean_variance_norm(
    frames: ArrayLike,
    fs: float,
    min_window: float = 1,
    time_constant: float = 6,
    variance: bool = True,
) -> Floats:
    x, held = np.asarray(frames, float), max(1, round(min_window * fs))
    x = x - x[..., :1]  # so that the difference of squares below loses no digits
    step = 1 / max(held, time_constant * fs)
    known_at = np.minimum(np.maximum(np.arange(x.shape[-1]), held - 1), x.shape[-1] - 1)
    mean, square = (running_mean(x**k, step, plain_at_first=True)[..., known_at] for k in (1, 2))
    return (x - mean) / (np.sqrt(square - mean**2 + 1e-20) if variance else 1)  # type: ignore[no-any-return]


def deltas(frames: ArrayLike, order: int = 2, width: int = 9) -> Floats:
    """Savitzky and Golay (1964): (..., order + 1, channels, time)."""
    x, offsets = np.asarray(frames, float), np.arange(width) - width // 2
    around = x[..., np.clip(np.arange(x.shape[-1])[:, None] + offsets, 0, x.shape[-1] - 1)]
    fits = [np.linalg.pinv(np.vander(offsets, k + 1))[0] for k in range(1, order + 1)]
    return np.stack([x, *(around @ fit * math.factorial(k + 1) for k, fit in enumerate(fits))], -3)
