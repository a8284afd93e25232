# Equations and symbols: docs/equations/kates.md.
"""HASPI, HASQI and HAAQI (Kates and Arehart 2021, 2014 and 2016) without noise, and NSIM."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from basilar.reference import kates
from basilar.reference.kates import CF, TINY, Array

HASPI_FILTERS = {
    0: 307, 6: 307, 10: 307, 16: 192, 25: 122, 40: 76, 64: 48, 100: 30, 160: 19, 256: 12
}  # fmt: skip


def audible(levels: Array) -> Array:
    passes: Array = 20 * np.log10(np.mean(10 ** (levels / 20), axis=-1)) > 2.5
    return passes


def cepstral_correlations(levels: Array, filters: list[Array]) -> Array:
    """For each filter, from levels of (2, frames, bands)."""
    basis = np.cos(np.outer(np.arange(32), np.arange(1, 6)) * np.pi / 31)
    cepstra = levels[:, audible(levels[0])] @ (basis / np.linalg.norm(basis, axis=0))
    cepstra -= cepstra.mean(axis=1, keepdims=True)

    def correlation(pair: Array, taps: Array) -> Any:
        x, y = (np.convolve(each, taps)[len(taps) // 2 :][: len(each)] for each in pair)
        x, y = x - x.mean(), y - y.mean()
        return 0 if min(x @ x, y @ y) < TINY else abs(x @ y) / np.sqrt((x @ x) * (y @ y))

    return np.array(
        [np.mean([correlation(cepstra[..., j], taps) for j in range(5)]) for taps in filters]
    )


def segments(signals: Array, length: int) -> Iterator[tuple[Array, Array]]:
    """Each window, and the (2, time, bands) under it."""
    window, hop = np.hanning(length), length // 2
    count = signals.shape[1] // hop
    for m in range(count):
        w = window[hop:] if m == 0 else window[:hop] if m == count - 1 else window
        yield w, signals[:, m * hop : m * hop + len(w)] * w[:, None]


def smoothed(envelopes: Array, length: int) -> Array:
    return np.stack([part.sum(axis=1) / w.sum() for w, part in segments(envelopes, length)], axis=1)


def tiles(motions: Array) -> tuple[Array, Array]:
    """The reference's level and the correlation, each as (segments, bands)."""
    levels, correlations = [], []
    for w, part in segments(motions, 384):
        x, y = (part - part.mean(axis=1, keepdims=True)).transpose(0, 2, 1)
        overlap = kates.cross_correlation(w, w, 24)
        x_power, y_power = (np.sum(each**2, axis=1) / overlap[24] for each in (x, y))
        peak = np.abs(kates.cross_correlation(x, y, 24) / overlap).max(axis=1)
        heard = np.minimum(x_power, y_power) > TINY
        ratio = np.divide(peak, np.sqrt(x_power * y_power), out=np.zeros(32), where=heard)
        levels.append(np.sqrt(2 * x_power))
        correlations.append(np.minimum(1, ratio))
    return np.array(levels), np.array(correlations)


def haspi_correlations(envelopes: Array) -> Array:
    window = np.hanning(54)[1:-1]
    padded = np.pad(envelopes, [(0, 0), (25, 26), (0, 0)])
    under = np.lib.stride_tricks.sliding_window_view(padded, 52, axis=1)[:, ::9]
    filters = []
    for hz, reach in HASPI_FILTERS.items():
        n = np.arange(-reach, reach + 1)
        filters.append((1 + np.cos(np.pi * n / reach)) * np.cos(2 * np.pi * hz * n / 2560))
    return cepstral_correlations(under @ window / window.sum(), filters)


def haspi(correlations: Array, networks: Mapping[str, Array]) -> float:
    """`networks` has the published weights, with the network as their first axis."""

    def logistic(x: Array) -> Any:
        return 1 / (1 + np.exp(-x))

    hidden = logistic(networks["hidden_bias"] + correlations @ networks["hidden_weights"])
    each = logistic(networks["output_bias"] + np.sum(hidden * networks["output_weights"], axis=1))
    return float(each.mean() / 0.9508)


def quality(envelopes: Array, motions: Array, spectra: Array) -> tuple[list[float], list[float]]:
    """HASQI and HAAQI, each followed by its nonlinear and linear terms and their four parts."""
    levels, correlations = tiles(motions)
    weights = (audible(levels)[:, None] & (levels > 2.5)) / np.sqrt(1 + (CF / 3500) ** 10)
    synchrony = np.average(correlations, weights=weights)
    x, y = 10 ** (spectra / 20) / np.sum(10 ** (spectra / 20), axis=1, keepdims=True)
    loudness, normalized, slope = (
        np.clip(1 - 32 * np.std(differences) / scale, 0, 1)
        for differences, scale in [(x - y, 2.5), ((x - y) / (x + y), 25), (np.diff(x - y), 1)]
    )

    cepstral = cepstral_correlations(smoothed(envelopes, 384), [np.ones(1)])[0]
    nonlinear, linear = cepstral**2 * synchrony, 0.579 * loudness + 0.421 * slope
    hasqi = [nonlinear * linear, nonlinear, linear, cepstral, synchrony, loudness, slope]

    n = np.arange(-64, 65)
    low_passes = [hz * np.sinc(hz * n / 125) for hz in (20, 32, 50, 80, 125)]
    filters = (1 + np.cos(np.pi * n / 64)) * np.diff(low_passes, axis=0)
    cepstral = cepstral_correlations(smoothed(envelopes, 192), list(filters)).mean()
    nonlinear = 0.754 * cepstral**3 + 0.246 * synchrony
    linear = 0.329 * loudness + 0.671 * normalized
    score = 0.336 * nonlinear + 0.501 * nonlinear**2 + 0.001 * linear + 0.161 * linear**2
    return hasqi, [score, nonlinear, linear, cepstral, synchrony, loudness, normalized]


def indices(
    reference: Array,
    processed: Array,
    fs: float,
    loss: Array,
    amplified: bool = False,
    level: float = kates.ONE_PASCAL_DB,
) -> tuple[Array, list[float], list[float]]:
    """HASPI's correlations, and what `quality` gives. An RMS of 1 is `level` dB SPL."""
    x, y = kates.align(*(kates.resample(np.asarray(s, float), fs) for s in (reference, processed)))
    heard = kates.cochlea(y, loss, level)
    envelopes, _ = kates.outputs(kates.cochlea(x, np.zeros(6), level), heard, level)
    ideal = kates.cochlea(
        x if amplified else np.convolve(x, kates.nalr_taps(loss))[140:], loss, level
    )
    spectra = np.array([ideal.spectrum, heard.spectrum])
    return haspi_correlations(envelopes), *quality(*kates.outputs(ideal, heard, level), spectra)


def nsim(r: Array, d: Array, c1: float, c2: float, taps: Array) -> float:
    """The constants are in the neurograms' unit squared, and the window is taps ⊗ taps."""

    def local(x: Array) -> Any:
        return np.lib.stride_tricks.sliding_window_view(x, (3, 3)) @ taps @ taps

    mean_r, mean_d = local(r), local(d)
    sd_r, sd_d = (np.sqrt(np.maximum(0, local(x * x) - local(x) ** 2)) for x in (r, d))
    intensity = (2 * mean_r * mean_d + c1) / (mean_r**2 + mean_d**2 + c1)
    return float(np.mean(intensity * (local(r * d) - mean_r * mean_d + c2) / (sd_r * sd_d + c2)))
