# Equations and symbols: docs/equations/kates.md.
"""Kates's model of the impaired ear (2013), on which HASPI, HASQI and HAAQI rest.

Sounds are pascals, `loss` is dB HL at AUDIOMETRIC_HZ, and the ear runs at 24 kHz.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

FS, TINY = 24000, 1e-30
ONE_PASCAL_DB = 20 * math.log10(1 / 20e-6)
AUDIOMETRIC_HZ = [250, 500, 1000, 2000, 4000, 6000]
_CORNER = 9.26449 * 24.7
CF = np.geomspace(80 + _CORNER, 8000 + _CORNER, 32) - _CORNER


def shifted(x: Array, lag: int) -> Array:
    """x[n + lag], with zeros from outside."""
    return np.pad(x, abs(lag))[abs(lag) + lag :][: len(x)]


def cross_correlation(x: Array, y: Array, reach: int) -> Array:
    """The sum of x[n] y[n + lag], for lags from -reach to reach."""
    size = 2 ** math.ceil(math.log2(x.shape[-1] + reach + 1))
    circular = np.fft.irfft(np.fft.rfft(x, size).conj() * np.fft.rfft(y, size), size)
    return circular[..., np.arange(-reach, reach + 1)]


def recursive_filter(x: Array, zeros: Array, poles: Array) -> Array:
    """The product of (1 - zero/z) / (1 - pole/z). Time is the first axis."""
    y: Array = x + 0j * poles[0]
    for zero in zeros:
        y[1:] = y[1:] - zero * y[:-1]
    for pole in poles:
        for n in range(1, len(y)):
            y[n] += pole * y[n - 1]
    return y


def bilinear_filter(x: Array, zeros: Array, poles: Array, cutoff: float, unity_at: int) -> Array:
    """An analogue prototype, with a gain of 1 at z = `unity_at`. Missing zeros are at infinity."""
    t = math.tan(math.pi * cutoff)
    poles, zeros = (1 + t * poles) / (1 - t * poles), (1 + t * zeros) / (1 - t * zeros)
    zeros = np.concatenate([zeros, -np.ones(len(poles) - len(zeros))])
    gain = np.prod((unity_at - poles) / (unity_at - zeros))
    filtered: Array = (gain * recursive_filter(x, zeros, poles)).real
    return filtered


def low_pass(x: Array, hz: float) -> Array:
    return bilinear_filter(x, np.array([]), np.array([-1.0]), hz / FS, 1)


def middle_ear(x: Array) -> Array:
    poles = np.exp(np.array([0.75j, -0.75j]) * np.pi)
    return bilinear_filter(low_pass(x, 5000), np.zeros(2), poles, 350 / FS, -1)


def rms(x: Array) -> Any:
    return np.sqrt(np.mean(x**2, axis=0))


def resample(x: Array, fs: float) -> Array:
    khz = round(fs / 1000)
    if khz == 24:
        return x
    up, down = 24 // math.gcd(24, khz), khz // math.gcd(24, khz)
    reach = 10 * max(up, down)
    stuffed = np.zeros(len(x) * up)
    stuffed[::up] = x
    taps = np.sinc(np.arange(-reach, reach + 1) * 10 / reach) * np.kaiser(2 * reach + 1, 5)
    y = np.convolve(stuffed, taps)[reach : reach + len(stuffed) : down]

    def size(sound: Array, rate: int) -> Any:
        if khz < 24:
            return rms(sound)
        angles, mu = np.arange(1, 14, 2) * np.pi / 14, math.asinh(math.sqrt(999)) / 7
        poles = 1 / (-math.sinh(mu) * np.sin(angles) + 1j * math.cosh(mu) * np.cos(angles))
        return rms(bilinear_filter(sound, 1j / np.cos(np.delete(angles, 3)), poles, 10.5 / rate, 1))

    return y * size(x, khz) / size(y, 24) if y.any() else y


def align(x: Array, y: Array) -> tuple[Array, Array]:
    """Leaves y 2 ms late, and crops both to where x sounds."""
    x, y = x[: len(y)], y[: len(x)]
    covariance = cross_correlation(x - x.mean(), y - y.mean(), len(x) - 1)
    delay = int(np.argmax(np.abs(covariance))) - (len(x) - 1)
    first, last = np.flatnonzero(np.abs(x) > 0.001 * np.abs(x).max())[[0, -1]]
    return x[first : last + 1], shifted(y, delay - 48)[first : last + 1]


def nalr_taps(loss: Array) -> Array:
    n = np.arange(141)
    if loss.max() <= 0:
        return np.where(n == 70, 1.0, 0.0)
    total = loss[1:4].sum()
    common = 0.05 * total if total <= 180 else 9 + 0.116 * (total - 180)
    db = np.maximum(0, common + 0.31 * loss + [-17, -8, 1, -1, -2, -2])
    gains = 10 ** (np.interp(12000 * n / 140, AUDIOMETRIC_HZ, db) / 20)
    counts = np.diff(513 * n // 140)
    response = np.concatenate([np.linspace(gains[i], gains[i + 1], counts[i]) for i in range(140)])
    taps: Array = np.hamming(141) * np.fft.irfft(response)[n - 70]
    return taps


def decibels(x: Array, level: float) -> Array:
    db: Array = level + 20 * np.log10(np.maximum(x, TINY))
    return db


def pole_radius(bandwidth: Array) -> Array:
    radius: Array = np.exp(-2 * np.pi * 1.019 * bandwidth * (24.7 + CF / 9.26449) / FS)
    return radius


def gammatone(x: Array, bandwidth: Array) -> Array:
    a = pole_radius(bandwidth)
    pole, gain = a * np.exp(2j * np.pi * CF / FS), 2 * (1 - a) ** 4 / (1 + 2 * a) ** 2
    return recursive_filter(gain * x[:, None], np.array([-2 * pole] * 2), np.array([pole] * 4))


class Cochlea(NamedTuple):
    """Signals are (time, bands), after compression."""

    envelope: Array
    motion: Array
    bandwidth: Array
    spectrum: Array
    inner_loss: Array


def cochlea(sound: Array, loss: Array, level: float = ONE_PASCAL_DB) -> Cochlea:
    total = np.maximum(0, np.interp(CF, AUDIOMETRIC_HZ, loss))
    ratio = np.linspace(1.25, 3.5, 32)
    max_outer = 70 * (1 - 1 / ratio)
    outer = np.minimum(0.8 * total, max_outer)
    inner, knee, slope = total - outer, 30 + outer, 1 - 1 / (ratio * (1 - outer / 70))
    narrow, wide = (1 + db / 50 + 2 * (db / 50) ** 6 for db in (outer, max_outer))

    def gain_db(control: Array) -> Any:
        return -outer - slope * (np.clip(decibels(control, level), knee, 100) - knee)

    x = middle_ear(sound)
    control = np.abs(gammatone(x, wide))
    bandwidth = narrow + (wide - narrow) * np.clip((decibels(rms(control), level) - 50) / 50, 0, 1)
    output = gammatone(x, bandwidth)
    long_term = np.maximum(0, decibels(rms(np.abs(output)), level))
    spectrum = np.maximum(0, long_term + gain_db(rms(control)) - inner)
    gain = low_pass(10 ** (gain_db(control) / 20), 800)
    return Cochlea(np.abs(output) * gain, output.real * gain, bandwidth, spectrum, inner)


def shift_bands(x: Array, lags: Array) -> Array:
    return np.stack([shifted(band, lag) for band, lag in zip(x.T, lags, strict=True)], axis=1)


def align_bands(x: Array, y: Array) -> Array:
    return shift_bands(y, 2399 - np.argmax(cross_correlation(x.T, y.T, 2400)[:, -2::-1], axis=1))


def hair_cells(ear: Cochlea, level: float) -> tuple[Array, Array]:
    """The adapted envelope in dB SL, and the motion with that envelope."""
    sensation = np.maximum(0, level - ear.inner_loss + 20 * np.log10(ear.envelope + TINY))
    adapted, fast, slow = np.empty_like(sensation), 0.0, 0.0
    for n, now in enumerate(sensation):
        u1, u2 = now / 4 - 3 * fast / 4 + slow / 2, fast / 4 - slow / 2
        fast = fast + (480.5 * u1 + 0.5 * u2) / 17658.25
        slow = slow + (0.25 * u1 + 36.75 * u2) / 17658.25
        adapted[n] = np.maximum(0, 2 * (now - fast))
    return adapted, ear.motion * (adapted + TINY) / (ear.envelope + TINY)


def outputs(x: Cochlea, y: Cochlea, level: float = ONE_PASCAL_DB) -> tuple[Array, Array]:
    """The envelopes and the motions without noise, each as (2, time, bands)."""
    y = y._replace(
        envelope=align_bands(x.envelope, y.envelope), motion=align_bands(x.motion, y.motion)
    )
    a = pole_radius(x.bandwidth)
    delays = np.round(4 * a / (1 - a) + 4 * a / (1 + 2 * a)).astype(int)
    envelopes, motions = (
        np.array([shift_bands(signal, delays - delays.max()) for signal in pair])
        for pair in zip(hair_cells(x, level), hair_cells(y, level), strict=True)
    )
    return envelopes, motions
