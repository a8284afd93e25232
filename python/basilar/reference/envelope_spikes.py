"""Integrate-and-fire neurons on a cochlea's normalised envelopes.

Equations and symbols: docs/equations/envelope_spikes.md.
"""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from basilar.reference.normalize import running_mean

Floats = NDArray[np.float64]


def potential(
    motion: ArrayLike, fs: float, cf: ArrayLike, spike_rate: float = 500, threshold_db: float = 0
) -> Floats:
    """Each neuron's potential after each sample of the whole hops, as if it were never reset.

    `motion` is (channels, time), in pascals. A neuron fires when this passes a whole number.
    """
    x, hz, hop = np.asarray(motion, float), np.asarray(cf, float)[:, None], max(1, round(fs / 400))
    hops, seconds = x.shape[-1] // hop, hop / fs

    def smooth(values: Floats, tau: float) -> Floats:
        return running_mean(values, -np.expm1(-seconds / tau))

    def minimum(values: Floats, tau: float, first: Floats) -> Floats:
        """Starts as `first`; then it falls at once, and rises with the time constant."""
        result = np.concatenate([first, values[:, first.shape[1] :]], 1)
        for m in range(first.shape[1], hops):
            risen = result[:, m - 1] - np.expm1(-seconds / tau) * (values[:, m] - result[:, m - 1])
            result[:, m] = np.minimum(values[:, m], risen)
        return result

    tilt = (hz / 1000) ** 0.25
    power = tilt**2 * np.mean(x[:, : hops * hop].reshape(len(x), hops, hop) ** 2, -1)
    envelope = np.sqrt(smooth(smooth(power, 0.009), 0.009))

    rms = np.sqrt(smooth(power, 0.025) / smooth(np.ones(hops), 0.025))
    first = np.minimum(rms, 0.6 * rms.mean(0))[:, : round(0.015 / seconds)]
    floor = minimum(rms, 1, first)
    margin = 1 + np.sqrt(400 / (24.7 + 0.108 * hz))
    steady_floor = minimum(margin * floor, 1, 0 * first)
    threshold = tilt * 20e-6 * 10 ** (threshold_db / 20)
    subtracted = np.maximum(np.maximum(0.8 * floor, steady_floor), threshold)

    long_term = smooth(power, 0.36)
    mean_long_term = long_term.mean(0) + 1e-30
    level = mean_long_term * (1 + 0.15) / (smooth(np.ones(hops), 0.36) + 0.15)
    gain = level**-0.5 * (long_term / mean_long_term + 0.0125) ** (-1 / 3)

    ahead = np.minimum(np.arange(hops) + round(0.025 / seconds), hops - 1)
    normalized = gain[:, ahead] * np.maximum(envelope - subtracted[:, ahead], 0)
    drive = np.maximum(normalized - 0.7 * smooth(normalized, 0.05), 0)

    weight = 1 / (1 + (230 / hz) ** 2)
    rate = spike_rate * weight / weight.sum() * drive / 0.2
    return 0.5 + np.cumsum(np.repeat(np.minimum(rate / fs, 1), hop, 1), 1)  # type: ignore[no-any-return]
