"""Zilany, Bruce and Carney (2014), on Zilany and Bruce (2006, 2007) and Ibrahim and Bruce (2010).

    pressure -> middle ear -+-> control path -> tau
                            +-> C1 filter (tuned by tau) -+-> hair cell -> delay -> ihc
                            +-> C2 filter (fixed) --------+

Between these steps, signals are (time, channels).
Equations and symbols: docs/equations/zilany2014.md.
"""

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]

# Analog sections, as coefficients of p², p and 1 above and below the line, and then the peak gain.
CAT_EAR = (
    [
        ([0, 1, 0], [0, 1, 693.48]),
        ([1, 1356.3, 7.4417e8], [1, 11053, 1.163e8]),
        ([0, 5.7585e5, 7.1665e7], [1, 4620, 909059944]),
    ],
    41.1405,
)
HUMAN_EAR = (
    [
        ([1, 5666.5, 0], [1, 5976.1, 2.5255e7]),
        ([1, 5893.4, 1.7926e8], [1, 6425.5, 1.3975e8]),
        ([0, 3113.7, 6.9768e8], [1, 24891, 1.27e9]),
    ],
    2.0,
)


def zilany2014(
    x: ArrayLike,
    fs: float,
    cf: ArrayLike,
    species: str = "human_shera",
    cohc: ArrayLike = 1.0,
    cihc: ArrayLike = 1.0,
) -> dict[str, Floats]:
    """`ihc`, `bm`, `c2` and `tau` as (channels, time), and the middle ear's output `me`."""
    hz = np.atleast_1d(np.asarray(cf, float))
    gain_db = np.maximum(15, 26 * (1 + np.tanh(2.2 * np.log10(hz / 600) + 0.15)))
    tau_max = _sharpness(hz, species) / (np.pi * hz) / 0.7
    tau_min = tau_max * 10 ** (-gain_db / 50)

    me = middle_ear(x, fs, species)
    tau = _control_path(me, fs, hz, species, np.asarray(cohc, float), tau_min, tau_max)
    c1 = _chirp_filter(me, fs, hz, tau, tau_max)
    c2 = _chirp_filter(me, fs, hz, np.broadcast_to(tau_min, tau.shape), tau_max)
    from_c2 = -0.2 * np.sign(c2) * np.log1p(hz**2 * c2**2 / 10)
    potential = membrane(transduce(np.asarray(cihc, float) * c1) + from_c2, fs)
    delay = np.ceil(fs * 0.003 * np.exp(-11.9 / 12.5 * np.log10(0.8 + hz / 456))).astype(int)
    ihc = [np.pad(row, (lag, 0))[: len(me)] for row, lag in zip(potential.T, delay, strict=True)]
    return {"ihc": np.array(ihc), "bm": c1.T, "c2": c2.T, "tau": tau.T, "me": me}


def middle_ear(x: ArrayLike, fs: float, species: str) -> Floats:
    sections, peak = CAT_EAR if species == "cat" else HUMAN_EAR
    warp = 2000 * np.pi / np.tan(1000 * np.pi / fs)
    bilinear = np.array([[warp * warp, -2 * warp * warp, warp * warp], [warp, 0, -warp], [1, 2, 1]])
    signal: Floats = np.asarray(x, float) / peak
    for above, below in sections:
        signal = _recurse(signal, above @ bilinear, below @ bilinear)
    return signal


def transduce(motion: Floats) -> Floats:
    """The inner hair cell's response to C1, in volts."""
    asymmetry = 3 - 2 / (1 + (abs(motion) / 2e-5) ** (4 / np.log(10)))
    volts = 0.1 * np.log1p(2000 * abs(motion))
    return np.where(motion < 0, -volts / asymmetry, volts)


def membrane(volts: Floats, fs: float) -> Floats:
    """The inner hair cell's seven low-pass stages, along the first axis."""
    corner = np.pi * 3000
    for _ in range(7):
        volts = _recurse(volts, [corner, corner, 0], [corner + fs, corner - fs, 0])
    return volts


def _sharpness(cf: Floats, species: str) -> Floats:
    khz = cf / 1000
    q10: dict[str, Floats] = {
        "cat": 10**0.4664 * khz**0.4708,
        "human_shera": 0.505 * 12.7 * khz**0.3 + 0.2085,
        "human_glasberg": 0.505 * cf / (24.7 * (4.37 * khz + 1)) + 0.2085,
    }
    return q10[species]


def _control_path(
    me: Floats, fs: float, cf: Floats, species: str, cohc: Floats, tau_min: Floats, tau_max: Floats
) -> Floats:
    """A wide gammatone filter and an outer hair cell, which set their own and C1's bandwidth."""
    rho = tau_min / tau_max
    wide_rho = rho ** (50 / 60)
    theta_max = 0.7 * tau_max * (0.2 + 0.8 * wide_rho)
    theta_min = wide_rho * theta_max
    corner, decades = (364.8, 1.2 / 11.9) if species == "cat" else (165.4, 0.072)
    center = (cf + corner) * 10**decades - corner  # 1.2 mm toward the base
    slant, turn = np.tan(np.pi * (center - cf) / fs), np.exp(2j * np.pi * center / fs)
    s = 0.325 / np.log(0.95 / (rho - 0.05))
    beta = np.pi * 600 / (np.pi * 600 + fs)

    theta = theta_min + cohc * (theta_max - theta_min)
    gain = np.hypot(1, 2 * fs * theta * slant)
    # A new gain acts only after the filter's group delay. Zero marks a time that has none.
    calendar = np.zeros((len(me) + int(np.max((1 + slant**2) / (4 * slant))) + 1, len(cf)))
    w, y = np.zeros((4, len(cf)), complex), np.zeros((3, len(cf)))
    tau, channels = np.empty((len(me), len(cf))), np.arange(len(cf))
    for n, sample in enumerate(me):
        b, turned = 1 / (2 * fs * theta + 1), turn * w
        w[0] = sample
        for j in (1, 2, 3):
            w[j] = b * gain * (w[j - 1] + turned[j - 1]) + (1 - 2 * b) * turned[j]
        x = np.maximum(1e4 * np.maximum(1, cf / 5000) * (theta / theta_max) ** 3 * w[3].real, -200)
        before = y.copy()
        y[0] = (8 / (1 + 7 / (1 + np.e) * np.exp(-x / 12) * (1 + np.exp(1 - x / 5))) - 1) / 7
        for j in (1, 2):
            y[j] += beta * (y[j - 1] + before[j - 1] - 2 * y[j])
        opening = cohc * np.clip((0.05 + 0.95 * np.exp(-abs(y[2]) / s) - rho) / (1 - rho), 0, 1)
        tau[n] = tau_min + opening * (tau_max - tau_min)
        theta = theta_min + opening * (theta_max - theta_min)
        d = 2 * fs * theta
        squared = 1 + (d * slant) ** 2
        calendar[n + (d * (1 + slant**2) / (2 * squared)).astype(int), channels] = np.sqrt(squared)
        gain = np.where(calendar[n] > 0, calendar[n], gain)
    return tau


def _chirp_filter(me: Floats, fs: float, cf: Floats, tau: Floats, tau_max: Floats) -> Floats:
    """Five sections whose poles move with tau, and whose zero holds the phase at CF fixed."""
    omega = 2 * np.pi * cf
    offset = np.array([0, 0.5, 1, 0, 1])[:, None, None]
    delta = offset * (10**0.55 * cf**0.9 + 2000)
    omega_k = 1.01 * omega - 50 - offset * (0.2343 * omega - 1104)
    sigma, resting = 1 / tau + delta, 1 / tau_max + delta
    resting_zero = 10**1.6 * cf**0.7 + 500

    def at_cf(damping: Floats) -> NDArray[np.complex128]:
        return (damping + 1j * omega) ** 2 + omega_k**2  # type: ignore[no-any-return]

    turn = np.mean(np.angle(at_cf(sigma)) - np.angle(at_cf(resting)), axis=0)
    z = omega / np.tan(np.arctan(omega / resting_zero) + turn)
    gamma = abs(at_cf(resting)) / np.hypot(omega, resting_zero)
    k = omega / np.tan(omega / (2 * fs))
    signal = np.broadcast_to(me[:, None], tau.shape)
    for g, s, w in zip(gamma, sigma, omega_k, strict=True):
        poles = [(k + s) ** 2 + w**2, 2 * (s**2 + w**2 - k**2), (k - s) ** 2 + w**2]
        signal = _recurse(signal, g * np.array([k + z, 2 * z, z - k]), poles)
    return signal / 4


def _recurse(x: Floats, b: ArrayLike, a: ArrayLike) -> Floats:
    """A biquad in direct form I along the first axis. Its coefficients may change with time."""
    b0, b1, b2, a0, a1, a2 = (np.broadcast_to(c, x.shape) for c in (*np.array(b), *np.array(a)))
    padded = np.concatenate([np.zeros((2, *x.shape[1:])), x])
    drive = b0 * x + b1 * padded[1:-1] + b2 * padded[:-2]
    y = np.zeros_like(padded)
    for n in range(len(x)):
        y[n + 2] = (drive[n] - a1[n] * y[n + 1] - a2[n] * y[n]) / a0[n]
    return y[2:]
