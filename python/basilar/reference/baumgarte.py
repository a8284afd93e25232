"""Baumgarte's (2000) ear model: Zwicker's (1986) circuit as Peisl's (1990) wave digital filter.

Sections count from the apex. Units are ohms, siemens, farads and volts.
Equations and symbols: docs/equations/baumgarte.md.
"""

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]


def resonances(num_sections: int = 251) -> Floats:
    """Each section's CF in Hz: steps of a tenth of a critical band."""
    f = [5.0, 10.0]
    while len(f) < num_sections:
        f.append(f[-1] + 0.1 * (25 + 75 * (1 + 1.4e-6 * f[-1] ** 2) ** 0.69))
    return np.array(f)


class MiddleEar:
    """The outer and middle ear, which send a wave into the base and take one back."""

    def __init__(self, fs: float) -> None:
        scale, warp = 0.0635, 2000 * np.pi / np.tan(1000 * np.pi / fs)
        source, shunt_coil, resistor, bridge = 1 / (scale * np.array([1e5, 0.05 * warp, 200, 500]))
        capacitor, series_coil = scale / (1e-7 * warp), 0.02815 * warp * scale
        inlet, tuned = source + shunt_coil + resistor, capacitor + series_coil + 100 * scale
        branch = bridge + 1 / tuned
        self.resistance = 1 / inlet + 1 / branch
        self.source_share, self.shunt_coil_share = source / inlet, shunt_coil / inlet
        self.capacitor_share, self.series_coil_share = capacitor / tuned, series_coil / tuned
        self.bridge_share, self.branch_share = bridge / branch, 1 / (branch * self.resistance)
        self.shunt_coil = self.capacitor = self.series_coil = 0.0  # the waves that they hold

    def inward(self, source: float) -> float:
        self.fed = 600 * self.source_share * source - self.shunt_coil_share * self.shunt_coil
        self.tuned = self.series_coil - self.capacitor
        self.bridged = (1 - self.bridge_share) * self.tuned
        return float(-(self.fed + self.bridged))

    def outward(self, down: float, up: float) -> None:
        back = self.bridged - self.branch_share * (up - down)
        loop = back - self.bridge_share * self.tuned - self.tuned
        self.shunt_coil = self.shunt_coil + self.fed - back - up
        self.capacitor -= self.capacitor_share * loop
        self.series_coil = -self.series_coil - self.series_coil_share * loop


class Ear:
    """The circuit and its state. `step` takes one sample in pascals and gives `bm` and `ihc`."""

    def __init__(
        self,
        fs: float,
        num_sections: int = 251,
        feedback: bool = True,
        nonlinear: bool = True,
        coupling: bool = True,
        input_at: str = "outer_ear",
    ) -> None:
        self.saturates, self.sharpens = feedback and nonlinear, feedback and coupling
        self.middle_ear, self.at_oval_window = MiddleEar(fs), input_at == "oval_window"

        omega, bark = 2 * np.pi * resonances(num_sections), np.arange(1, num_sections + 1) / 10
        theta = omega / fs
        warp = omega / np.tan(theta / 2)
        capacity = 255e-9 + 335e-9 * bark / 24
        quality = np.minimum(np.min([1 + bark / 2, 2 + bark / 4, 3 + bark / 8], axis=0), 5)
        self.loss = omega * capacity / quality
        self.resistance = np.sin(theta) / (2 * omega * capacity)
        self.kappa = 2 * np.sin(theta / 2) ** 2
        ramps = np.maximum([4.5 - bark, bark - 10, bark - 17, bark - 20], 0)
        self.feedback = self.loss * 0.97 / (1.55 * 148.5) * (1 + [0.16, 0.023, 0.04, 0.06] @ ramps)

        apart = np.subtract.outer(np.arange(num_sections), np.arange(num_sections))
        self.weights = feedback * np.exp(-np.pi * apart**2 / 32) * (abs(apart) <= 8 * coupling)
        self.weight_sum = self.weights.sum(axis=1)

        stiffness = (0.9 * omega) ** 2 * capacity / warp
        total = 0.9 * self.loss + warp * capacity + stiffness
        self.second_damping, self.second_spring = 0.9 * self.loss / total, stiffness / total

        self.alpha, self.beta, self.gamma = np.empty((3, num_sections))
        port = self.middle_ear.resistance
        for i in reversed(range(num_sections)):
            admittance = 1 / port + 12.5e-9 * warp[i] + 1e-6
            self.alpha[i], self.beta[i] = 1 / (port * admittance), 12.5e-9 * warp[i] / admittance
            port = 1 / admittance + self.resistance[i]
            self.gamma[i] = self.resistance[i] / port
        admittance = 1 / port + 56.6e-9 * warp[0] + 1 / 281.1e3
        self.apex_port, self.apex_loss = 2 / (port * admittance), 2 / (281.1e3 * admittance)

        self.shunt, self.reflected, self.stored, self.voltage = np.zeros((4, num_sections))
        self.capacitor, self.coil, self.apex = np.zeros(num_sections), np.zeros(num_sections), 0.0

    def step(self, pascals: float) -> tuple[Floats, Floats]:
        source = 1e-4 * pascals / 20e-6
        amplified = 100 * self.voltage
        if self.saturates:
            source *= 0.99 if source < 0 else 1
            amplified /= np.sqrt(1 + 20 * abs(self.voltage) + 10 * self.voltage**2)
        drive = self.weights @ amplified

        leaving = self.reflected - self.kappa * (self.reflected + self.stored)
        self.stored = self.stored + self.reflected + leaving
        incident = self._ladder(source, leaving)

        load = self.resistance * (self.loss + self.feedback * self.weight_sum)
        self.voltage = (incident + self.resistance * self.feedback * drive) / (1 + load)
        self.reflected = 2 * self.voltage - incident

        current = self.sharpens * 20 * self.feedback * (drive - self.weight_sum * self.voltage)
        second = self.capacitor + self.second_damping * (current / self.loss - self.capacitor)
        second -= self.second_spring * (self.coil + self.capacitor)
        self.capacitor, self.coil = 2 * second - self.capacitor, 2 * second + self.coil
        return (leaving + incident) / 2, self.voltage + second

    def _ladder(self, source: float, leaving: Floats) -> Floats:
        """The wave into each resonator, from those that leave them: down to the apex and back."""
        base = source if self.at_oval_window else self.middle_ear.inward(source)
        down = _recurrence(self.alpha[::-1], (self.beta * self.shunt - leaving)[::-1], base)[::-1]
        node = -self.beta * self.shunt - self.alpha * down[1:]

        apex = self.apex - self.apex_loss * self.apex - self.apex_port * (self.apex - down[0])
        echo, self.apex = apex + self.apex - down[0], apex

        up = _recurrence(1 - self.gamma, self.gamma * down[:-1] + leaving - node - down[1:], echo)
        self.shunt = up[1:] + down[1:] - self.shunt
        if not self.at_oval_window:
            self.middle_ear.outward(down[-1], up[-1])
        return leaving - self.gamma * (up[:-1] - down[:-1])

    def __call__(self, pascals: ArrayLike) -> tuple[Floats, Floats]:
        """`bm` and `ihc`, each (sections, time)."""
        outputs = np.array([self.step(sample) for sample in np.asarray(pascals, float)])
        return outputs[:, 0].T, outputs[:, 1].T


def _recurrence(factors: Floats, terms: Floats, first: float) -> Floats:
    """w[0] = first and w[i + 1] = factors[i] w[i] + terms[i], in closed form."""
    products = np.cumprod(factors)
    return np.append(first, products * (first + np.cumsum(terms / products)))
