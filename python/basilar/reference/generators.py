"""Spike generators: Zhang et al. (2001), and Jackson and Carney (2005).

Each runs one fibre on a rate in spikes/s, takes its random numbers from `uniform`, and returns the
samples at which it fired.
Equations and symbols: docs/equations/generators.md.
"""

import math
from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike


def zhang2001(
    rate: ArrayLike,
    fs: float,
    uniform: Callable[[], float],
    dead_time: float = 0.00075,
    c0: float = 0.5,
    s0: float = 0.001,
    c1: float = 0.5,
    s1: float = 0.0125,
) -> list[int]:
    rates = np.asarray(rate, float).tolist()
    first = uniform()
    last_spike = -1 - (first / rates[0] * fs if rates[0] > 0 else 0)  # imagined, in samples
    dead_samples = round(dead_time * fs, 6)
    spikes = []
    for n, now in enumerate(rates):
        age = (n - last_spike - dead_samples) / fs
        recovery = 1 - c0 * math.exp(-age / s0) - c1 * math.exp(-age / s1) if age > 0 else 0
        if now / fs * recovery > uniform():
            spikes.append(n)
            last_spike = n
    return spikes


def jackson(
    rate: ArrayLike,
    fs: float,
    uniform: Callable[[], float],
    dead_time: float = 0.00075,
    c0: float = 0.5,
    s0: float = 0.001,
    c1: float = 0.5,
    s1: float = 0.0125,
) -> list[int]:
    rates = np.maximum(np.asarray(rate, float), 0).tolist()
    offset = 0.0  # when the dead time of an imagined earlier spike ends
    if -math.log(uniform()) <= dead_time * rates[0]:
        # The cap is ours: a dead time many times a time constant would silence the fibre for good.
        offset = min(dead_time + math.log(uniform()) / rates[0], 3 * min(s0, s1))
    fast, slow = c0 * math.exp(offset / s0), c1 * math.exp(offset / s1)
    integral = rates[0] / fs * (s0 * (fast - c0) + s1 * (slow - c1) - offset)
    threshold = -math.log(uniform())
    spikes, n = [], 0
    while n < len(rates):
        integral += rates[n] / fs * (1 - fast - slow)
        if rates[n] > 0 and integral >= threshold:
            spikes.append(n)
            integral, threshold, fast, slow = 0, -math.log(uniform()), c0, c1
            n += math.floor(round(dead_time * fs, 6))
        n += 1
        fast, slow = fast * (1 - 1 / (fs * s0)), slow * (1 - 1 / (fs * s1))
    return spikes
