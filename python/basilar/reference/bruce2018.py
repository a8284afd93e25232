# Equations and symbols: docs/equations/bruce2018.md.
"""The synapse and spike generator of Bruce, Erfani and Zilany (2018), for one fibre."""

import math
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from basilar.reference import power_law as law
from basilar.reference.power_law import Floats

SITES = 4


def gain(cf: float, spont: float) -> float:
    khz, level = cf / 1000, math.log10(spont)
    slope = 10**-0.87 * spont**0.19
    cf_factor = 2 * 10 ** (slope * min(khz, 8.9655) + 0.1 * level**2 + 0.56 * level - 0.84)
    return float(cf_factor**0.9 * 10 ** max(2.95 * max(1, 1.5 - spont / 100), 4.3 - 0.2 * khz))


def mapped(volts: Floats, mapping: str) -> Floats:
    """All but the identity are from Bruce, Buller and Zilany (2023)."""
    if mapping == "softplus":
        return np.asarray(0.00172 * (np.logaddexp(0, 1165 * volts) - math.log(2)))
    if mapping == "exponential":
        return np.asarray(np.minimum(30, 0.001268 * np.expm1(747.9 * volts)))
    if mapping == "boltzmann":
        return np.asarray(1 / (1 + 787.77 * np.exp(-749.69 * volts)) - 1 / 788.77)
    return volts


def noise_deviation(spont: float) -> float:
    return 1 if spont < 0.2 else 10 if spont < 20 else spont / 2


def synapse(
    ihc: ArrayLike,
    fs: float,
    cf: float,
    spont: float = 100,
    mapping: str = "identity",
    power_law: str = "approximate",
    noise: ArrayLike | None = None,
) -> Floats:
    """The release rate in 1/s, for a hair cell potential in volts."""
    volts = np.asarray(ihc, float)
    u = gain(cf, spont) * np.sign(volts) * abs(mapped(volts, mapping)) ** 0.9 + 3 * spont
    return law.adapt(
        u, fs, cf, fast_gain=0.15, tail_slope=3 * spont, power_law=power_law, noise=noise
    )


def first_redocking_time(spont: float) -> float:
    return 0.0136 + 0.00002 * spont


def last_releases(
    first_rate: float, fs: float, spont: float, uniforms: Iterator[float]
) -> list[int]:
    """The sample, at most 0, at which each site released before the input began."""
    mean = fs * (SITES / max(first_rate, 0.1) + first_redocking_time(spont))
    earliest = -round(0.25 * fs)
    return sorted(max(earliest, math.ceil(mean * math.log(next(uniforms)))) for _ in range(SITES))


def spikes(
    rate: ArrayLike,
    fs: float,
    uniforms: Iterator[float],
    spont: float = 100,
    t_abs: float = 0.0007,
    t_rel: float = 0.0006,
    start: Sequence[int] | None = None,
) -> tuple[NDArray[np.int64], Floats]:
    """The samples of the spikes, and the mean redocking time at each sample."""
    rates = np.maximum(np.asarray(rate, float), 0).tolist()
    if start is None:
        start = last_releases(rates[0], fs, spont, uniforms)
    docks_at, sums, thresholds = list(start), [0.0] * SITES, [0.0] * SITES
    mean_redocking, adapting, recovers_at = first_redocking_time(spont), False, float(start[0])
    fired, redock = [], np.empty(len(rates))
    for k in range(start[0], len(rates)):
        now, redocked = rates[max(k, 0)], False
        for site in range(SITES):
            if k < docks_at[site]:
                continue
            if k == docks_at[site] and k > start[site]:
                mean_redocking += 0.0004
                redocked = adapting = True
            sums[site] += now / SITES
            if sums[site] < thresholds[site]:
                continue
            docks_at[site] = k + math.floor(-mean_redocking * fs * math.log(next(uniforms))) + 1
            if k >= recovers_at:
                fired.append(k)
                relative = t_rel * 100 / max(now, 100)
                recovers_at = k + max(1, fs * (t_abs - relative * math.log(next(uniforms))))
            sums[site], thresholds[site] = 0.0, math.floor(-fs * math.log(next(uniforms)))
        if adapting and not redocked:
            mean_redocking -= (mean_redocking - 0.014) / (0.06 * fs)
        redock[max(k, 0)] = mean_redocking
    return np.array([k for k in fired if k >= 0], np.int64), redock


def analytic_rates(
    rate: ArrayLike, redock: ArrayLike, t_abs: float = 0.0007, t_rel: float = 0.0006
) -> tuple[Floats, Floats]:
    """The mean and the variance of the firing rate, in 1/s."""
    s = np.maximum(np.asarray(rate, float), 0)
    relative = t_rel * 100 / np.maximum(s, 100)
    chi = s * np.asarray(redock, float)
    slowing = 1 + s * (t_abs + relative) + chi / SITES
    numerator = np.polyval([3 / 16, 5.5, 82, 664, 3392, 10624, 20992, 22528, 12288], chi)
    release_variance = numerator / ((chi + 4) ** 4 * (3 * chi**2 + 40 * chi + 48))
    return s / slowing, s / slowing**3 * ((s * relative) ** 2 + release_variance)
