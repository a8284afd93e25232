"""Power-law adaptation and its noise (Zilany, Bruce, Nelson and Carney 2009).

The synapses of 2014 and 2018 both end in this stage. It runs at 10 kHz, after a lead-in.
Equations and symbols: docs/equations/power_law.md.
"""

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]

STEP_RATE = 10_000
NOISE_RATE = 10
REACH = 10  # of the resampling filter, in samples of the lower rate

# Each row is (b1, b2, a1, a2) of (1 + b1/z + b2/z^2) / (1 + a1/z + a2/z^2).
FAST_SECTIONS = (
    (-0.173492003319319, 0.000000172983796, -0.491115852967412, 0.055050209956838),
    (-0.803462163297112, 0.154962026341513, -1.084520302502860, 0.288760329320566),
    (-1.416084732997016, 0.496615555008723, -1.588427084535629, 0.628138993662508),
    (-1.830362725074550, 0.836399964176882, -1.886287488516458, 0.888972875389923),
    (-1.983165053215032, 0.983193027347456, -1.989549282714008, 0.989558985673023),
)
SLOW_SECTIONS = (
    (-0.994466986569624, 0.000000000002347, -1.992127932802320, 0.992140616993846),
    (-1.997855276593802, 0.997855827934345, -1.999195329360981, 0.999195402928777),
    (0.798261718184977, 0.199131619874064, 0.798261718183851, 0.199131619873480),
)


def lead_in(cf: float) -> int:
    """In samples, whatever their rate."""
    return int(7500 / (cf / 1000))


def steps(samples: int, fs: float, cf: float) -> int:
    """How many steps `adapt` takes, and so how much noise it needs."""
    return (samples - 1 + lead_in(cf)) // round(fs / STEP_RATE) + 2


def adapt(
    u: Floats,
    fs: float,
    cf: float,
    *,
    fast_gain: float,
    tail_slope: float = 0.0,
    power_law: str = "approximate",
    noise: ArrayLike | None = None,
) -> Floats:
    """The release rate for the drive `u`. `noise` is at 10 kHz, from the start of the lead-in."""
    ratio, lead, count = round(fs / STEP_RATE), lead_in(cf), steps(len(u), fs, cf)
    tail = u[-1] + tail_slope * np.arange(1, 2 * lead + 1)
    reach = np.zeros(REACH * ratio)
    extended = np.concatenate([reach, np.full(lead, u[0]), u, tail, reach, reach])
    taps = resampling_filter(ratio)
    x = np.lib.stride_tricks.sliding_window_view(extended, len(taps))[::ratio][:count] @ taps
    noisy = x if noise is None else x + np.asarray(noise)[:count]
    if power_law == "exact":
        y = _exact(noisy, fast_gain, 5) + _exact(x, 1000, 1000)
    else:
        y = _approximate(noisy, fast_gain / 5, FAST_SECTIONS) + _approximate(x, 1, SLOW_SECTIONS)
    return np.asarray(np.interp((np.arange(len(u)) + lead) / ratio, np.arange(count), y))


def resampling_filter(ratio: int) -> Floats:
    offsets = np.arange(-REACH * ratio, REACH * ratio + 1)
    taps = np.sinc(offsets / ratio) * np.kaiser(len(offsets), 5)
    return np.asarray(taps / taps.sum())


def noise_autocovariance(lags: ArrayLike) -> Floats:
    """Of fractional Gaussian noise with unit variance and a Hurst index of 0.9."""
    m = np.asarray(lags, float)
    return np.asarray((abs(m + 1) ** 1.8 - 2 * abs(m) ** 1.8 + abs(m - 1) ** 1.8) / 2)


def coarse_noise(count: int, rng: np.random.Generator) -> Floats:
    """That noise, by circulant embedding (Davies and Harte 1987)."""
    lags = np.concatenate([np.arange(count), np.arange(count, 0, -1)])
    spectrum = np.fft.fft(noise_autocovariance(lags)).real
    white = rng.standard_normal(2 * count) + 1j * rng.standard_normal(2 * count)
    return np.asarray(np.fft.fft(white * np.sqrt(spectrum / (2 * count))).real[:count])


def fine_noise(coarse: ArrayLike, count: int) -> Floats:
    """`count` steps at 10 kHz of noise that was drawn at 10 Hz."""
    ratio = STEP_RATE // NOISE_RATE
    taps = ratio * resampling_filter(ratio)
    values = np.asarray(coarse, float)
    fine = np.zeros(ratio * len(values) + len(taps) + count)
    for index, value in enumerate(values):
        fine[index * ratio : index * ratio + len(taps)] += value * taps
    return fine[REACH * ratio :][:count]


def _exact(x: Floats, gain: float, offset: int) -> Floats:
    """Each output is lowered by all earlier ones, weighted by 1 / (age + offset)."""
    kernel = gain / (np.arange(len(x))[::-1] + offset)
    out = np.zeros(len(x))
    for k, value in enumerate(x):
        out[k] = max(0.0, value - out[:k] @ kernel[len(x) - k :])
    return out


def _approximate(x: Floats, gain: float, sections: tuple[tuple[float, ...], ...]) -> Floats:
    """The same, with a cascade of second-order sections in place of the sum."""
    states = [[0.0, 0.0] for _ in sections]
    out, inhibition = [], 0.0
    for value in x.tolist():
        out.append(max(0.0, value - inhibition))
        inhibition = gain * out[-1]
        for (b1, b2, a1, a2), state in zip(sections, states, strict=True):
            inner = inhibition - a1 * state[0] - a2 * state[1]
            inhibition = inner + b1 * state[0] + b2 * state[1]
            state[:] = inner, state[0]
    return np.array(out)
