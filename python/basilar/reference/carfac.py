"""CARFAC: Lyon (2017), chapters 15 to 19, and Lyon et al. (2024).

Arrays are (ears, channels), and channels run from base to apex until the outputs are returned.
Equations and symbols: docs/equations/carfac.md.
"""

from collections import defaultdict
from itertools import accumulate

import numpy as np
from numpy.typing import ArrayLike, NDArray

from basilar.models.carfac import Carfac

Floats = NDArray[np.float64]

PASCALS_PER_UNIT = 3.17


def carfac(pascals: ArrayLike, fs: float, p: Carfac) -> dict[str, Floats]:
    """Every output of the model with the parameters `p`, as (..., channels, time), ascending."""
    cascade = Cascade(p, fs)
    hair_cells = HairCells(p, fs)
    agc = GainControl(p, fs, len(cascade.hz))
    outputs = defaultdict(list)
    for n, x in enumerate(np.atleast_2d(np.asarray(pascals, float)).T / PASCALS_PER_UNIT):
        open_loop = p.open_loop_from is not None and n >= p.open_loop_from
        y, bm = cascade.step(x, open_loop)
        now = hair_cells.step(bm)
        due = agc.step(now["ihc"])
        now["bm"] = y if p.legacy_cpp else bm
        now |= {"ohc": cascade.last_q, "undamping": cascade.b, "agc": agc.levels[0]}
        for name, value in now.items():
            outputs[name].append(value[..., ::-1])
        agc.mix_ears(due)
        if due and not open_loop:
            cascade.steer(agc.levels[0], agc.decimation[0])
    stacked = {name: np.stack(values, axis=-1) for name, values in outputs.items()}
    return {name: values[0] if p.ears == 1 else values for name, values in stacked.items()}


def pole_frequencies(p: Carfac, fs: float) -> Floats:
    """Descending."""
    poles = [p.first_pole_angle * fs / (2 * np.pi)]
    while poles[-1] > p.min_pole_hz:
        poles.append(poles[-1] - p.erb_step * (p.erb_break_hz + poles[-1]) / p.erb_q)
    return np.array(poles[:-1])


class Cascade:
    def __init__(self, p: Carfac, fs: float) -> None:
        self.parameters = p
        self.hz = pole_frequencies(p, fs)
        theta = 2 * np.pi * self.hz / fs
        self.a, self.c = np.cos(theta), np.sin(theta)
        self.h = (p.zero_ratio**2 - 1) * self.c
        psi = theta * (1 - p.damping_compression * (theta / np.pi) ** 2)
        width = (p.erb_break_hz + self.hz) / p.erb_q / self.hz
        if p.min_damping > 0:
            self.r0 = 1 - p.max_damping * psi
            self.range = psi * (p.max_damping - 0.75 * p.min_damping - 0.25 * width)
        else:
            least = np.minimum(width / (2 * np.sqrt(p.erb_step)), 0.75 * p.max_damping)
            self.r0 = np.exp(-p.max_damping * psi)
            self.range = np.exp(-psi * least) - self.r0
        self.highpass = 2 * np.pi * p.highpass_hz / fs
        health = np.asarray(p.ohc_health, float)
        shared = health.size in (1, len(self.hz))
        self.health = health.reshape(1 if shared else p.ears, -1)[:, ::-1]

        rest = np.zeros((p.ears, len(self.hz)))
        self.p = self.q = self.last_q = self.y = self.offset = self.b_step = self.g_step = rest
        self.b, self.g = rest + self.range, rest + self.gain(1)

    def gain(self, undamping: Floats | float) -> Floats:
        """What gives each stage unit gain at DC."""
        r = self.r0 + self.range * undamping
        poles = 1 - 2 * r * self.a + r**2
        return np.asarray(poles / (poles + self.h * self.c * r))

    def step(self, x: Floats, open_loop: bool) -> tuple[Floats, Floats]:
        """The stages' outputs, before and after the high-pass."""
        p = self.parameters
        if not open_loop:
            self.g, self.b = self.g + self.g_step, self.b + self.b_step
        velocity = p.velocity_scale * (self.q - self.last_q) + p.velocity_offset
        r = self.r0 + self.b / (1 if p.linear else 1 + velocity**2)
        self.last_q = self.q
        self.p, self.q = (
            r * (self.a * self.p - self.c * self.q),
            r * (self.c * self.p + self.a * self.q),
        )
        if p.stage_delay:
            inputs = np.column_stack([x, self.y[:, :-1]])
        else:
            ears = zip(x.tolist(), self.g.tolist(), (self.h * self.q).tolist(), strict=True)
            inputs = np.array([_ripple(*ear) for ear in ears])
        self.y = self.g * (inputs + self.h * self.q)
        self.p = self.p + inputs
        bm = self.y - self.offset
        self.offset = self.offset + self.highpass * bm
        return self.y, bm

    def gain_parabola(self, u: Floats) -> Floats:
        """What the model uses in place of `gain`."""
        none, half, full = self.gain(0), self.gain(0.5), self.gain(1)
        return 2 * (none + full - 2 * half) * u**2 + (4 * half - 3 * none - full) * u + none

    def steer(self, level: Floats, samples: int) -> None:
        u = self.health * (1 - level)
        gain = self.gain(u) if self.parameters.legacy_cpp else self.gain_parabola(u)
        self.b_step, self.g_step = (self.range * u - self.b) / samples, (gain - self.g) / samples


def _ripple(x: float, gains: list[float], resonances: list[float]) -> list[float]:
    """The input of each stage, which is the output of the one before."""
    stages = zip(gains[:-1], resonances[:-1], strict=True)
    return list(accumulate(stages, lambda u, stage: stage[0] * (u + stage[1]), initial=x))


def conductance(bm: Floats | float) -> Floats:
    z = np.maximum(bm + 0.175, 0)
    return np.asarray(z**3 / (z**3 + z**2 + 0.1))


class Capacitor:
    def __init__(
        self, most: Floats, rest: Floats, deplete: float, recover: float, fs: float
    ) -> None:
        self.resistance = recover / (deplete * most)
        self.resting_current = 1 / (self.resistance + 1 / rest)
        self.voltage = self.resting_voltage = 1 - self.resistance * self.resting_current
        self.alpha, self.beta = 1 / (most * deplete * fs), 1 / (recover * fs)
        self.gain = 1 / (1 / (self.resistance + 2 / most) - self.resting_current)

    def drain(self, through: Floats) -> Floats:
        """The current, scaled to be 0 at rest and 1 on average in saturation."""
        current = through * self.voltage
        self.voltage = self.voltage - self.alpha * current + self.beta * (1 - self.voltage)
        return self.gain * (current - self.resting_current)


class HairCells:
    def __init__(self, p: Carfac, fs: float) -> None:
        self.style = p.ihc
        most = conductance(10)
        times = (
            (p.tau_deplete, p.tau_recover)
            if p.ihc == "one_cap"
            else (p.tau_deplete1, p.tau_recover1)
        )
        self.first = first = Capacitor(most, conductance(0), *times, fs)
        most = first.resistance / (first.resistance + 1 / most)
        self.second = Capacitor(most, 1 - first.resting_voltage, p.tau_deplete2, p.tau_recover2, fs)
        self.smooth = 1 - np.exp(-1 / (p.tau_smooth * fs))
        self.once = self.twice = np.zeros(1)
        self.synapse = Synapse(p, fs, self.smooth)

    def step(self, bm: Floats) -> dict[str, Floats]:
        if self.style == "hwr":
            return {"ihc": np.clip(bm, 0, 2)}
        current = self.first.drain(conductance(bm))
        if self.style == "one_cap":
            self.once = self.once + self.smooth * (current - self.once)
            self.twice = self.twice + self.smooth * (self.once - self.twice)
            return {"ihc": self.twice}
        receptor = self.first.resting_voltage - self.first.voltage
        if self.style == "synapse":
            return self.synapse.step(receptor) | {"receptor": receptor}
        current = self.second.drain(1 - self.first.voltage)
        self.once = self.once + self.smooth * (current - self.once)
        return {"ihc": self.once, "receptor": receptor}


class Synapse:
    """Its arrays are (ears, fibre classes, channels)."""

    def __init__(self, p: Carfac, fs: float, smooth: float) -> None:
        self.smooth, self.width = smooth, p.sigmoid_width
        self.drain = 2 * (1 - p.sat_reservoir) / p.sat_reservoir
        self.scale = 2 * p.sat_rate / p.sat_reservoir
        self.refill = 1 - np.exp(-1 / (p.tau_reservoir * fs))
        self.rate = self.spont = np.asarray(p.spont_rates, float)[:, None]
        self.spent = self.drain * self.spont / self.scale
        resting = self.spont / self.scale / (1 - self.spent)
        self.half = self.width * np.log((1 - resting) / resting)
        self.weights = np.array([500, 350, 250]) * 1.2 / 220500
        self.survival = np.asarray(p.fiber_survival, float).reshape(-1, 1)

    def step(self, receptor: Floats) -> dict[str, Floats]:
        release = (1 - self.spent) / (1 + np.exp((self.half - receptor[:, None]) / self.width))
        self.rate = self.rate + self.smooth * (self.scale * release - self.rate)
        self.spent = self.spent + self.refill * (self.drain * release - self.spent)
        return {"ihc": self.weights @ (self.survival * self.rate - self.spont), "rate": self.rate}


class GainControl:
    def __init__(self, p: Carfac, fs: float, channels: int) -> None:
        tau = np.atleast_1d(np.asarray(p.agc_tau, float))
        stages = np.arange(len(tau))

        def given(values: ArrayLike | None, default: ArrayLike) -> Floats:
            return np.atleast_1d(np.asarray(default if values is None else values, float))

        self.decimation = given(p.agc_decimation, np.where(stages == 0, 8, 2)).astype(int).tolist()
        apex = given(p.agc_spread_apex, 2 ** (stages / 2))
        base = given(p.agc_spread_base, 1.65 * 2 ** (stages / 2))
        updates = tau * fs / np.cumprod(self.decimation)
        self.epsilon = 1 - np.exp(-1 / updates)
        self.mix = np.where(stages == 0, 0, p.agc_mix / updates)
        self.stage_gain, self.input_gain = p.agc_stage_gain, 1 / np.sum(p.agc_stage_gain**stages)
        self.smoothers = [
            smoother(shift, spread, channels, p.legacy_cpp)
            for shift, spread in zip(
                (base - apex) / updates, (apex**2 + base**2) / updates, strict=True
            )
        ]
        self.at_once = set(self.decimation[1:]) == {1} and not p.legacy_cpp
        self.levels = [np.zeros((p.ears, channels))] * (len(tau) + 1)  # the last stays 0
        self.received: list[list[Floats]] = [[] for _ in tau]

    def step(self, nap: Floats) -> int:
        """Returns how many stages were due."""
        means = [self.input_gain * nap]
        for received, decimation in zip(self.received, self.decimation, strict=True):
            received.append(means[-1])
            if len(received) < decimation:
                break
            means.append(np.mean(received, axis=0))
            received.clear()
        due = range(len(means) - 1)
        for j in due if self.at_once else reversed(due):
            target = means[j + 1] + self.stage_gain * self.levels[j + 1]
            level = self.levels[j] + self.epsilon[j] * (target - self.levels[j])
            self.levels[j] = level @ self.smoothers[j].T
        return len(due)

    def mix_ears(self, due: int) -> None:
        for j, level in enumerate(self.levels[:due]):
            self.levels[j] = level + self.mix[j] * (level.mean(axis=0) - level)


def smoother(shift: float, spread: float, channels: int, legacy: bool = False) -> Floats:
    """The matrix that smooths across channels by this mean and variance."""
    same = np.eye(channels)
    k = np.arange(channels)
    before, after = same[np.maximum(k - 1, 0)], same[np.minimum(k + 1, channels - 1)]
    if (moment := spread + shift**2) <= 0.75:
        return (moment - shift) / 2 * before + (1 - moment) * same + (moment + shift) / 2 * after
    before, after = before + before @ before, after + after @ after
    if legacy:
        before[0] = same[0] + same[1]
    else:
        before[1], after[-1] = same[0] + same[1], same[-1] + same[-2]
    passes = next(z for z in range(1, 17) if 1 - 0.4 * (spread / z + (shift / z) ** 2) >= 0.15)
    step = shift / passes
    moment = spread / passes + step**2
    once = (
        (moment / 10 - step / 6) * before
        + (1 - 0.4 * moment) * same
        + (moment / 10 + step / 6) * after
    )
    return np.linalg.matrix_power(once, passes)
