"""The figures that a live run shows."""

import math
from dataclasses import dataclass

_INTERVAL_SECONDS = 0.25


@dataclass
class _Statistics:
    samples: int = 0
    energy: float = 0
    spikes: int = 0
    busy: float = 0
    """Seconds of CPU time."""
    latency: float = 0
    """The longest, in seconds."""


class Meter:
    """Level, spike rate, load and latency, over the last quarter second and over the whole run."""

    def __init__(self, fs: float) -> None:
        self._fs = fs
        self._total = _Statistics()
        self._shown = self._gathering = _Statistics()
        self._dropped = self._gaps = 0

    def add(self, samples: int, energy: float, spikes: int, busy: float, latency: float) -> None:
        for stats in self._total, self._gathering:
            stats.samples += samples
            stats.energy += energy
            stats.spikes += spikes
            stats.busy += busy
            stats.latency = max(stats.latency, latency)
        if self._gathering.samples >= _INTERVAL_SECONDS * self._fs:
            self._shown, self._gathering = self._gathering, _Statistics()

    def add_gap(self, samples: int) -> None:
        self._dropped, self._gaps = self._dropped + samples, self._gaps + 1

    def status(self) -> str:
        return self._line(self._shown)

    def summary(self) -> str:
        return f"{self._total.spikes} spikes in {self._line(self._total).lstrip()}"

    def _line(self, stats: _Statistics) -> str:
        samples = max(1, stats.samples)
        level = 10 * math.log10(stats.energy / samples) if stats.energy else -math.inf
        gaps = f" samples in {self._gaps} gap{'s' * (self._gaps > 1)}" if self._gaps else ""
        return (
            f"{self._total.samples / self._fs:6.1f} s  {level:4.0f} dBFS  "
            f"{stats.spikes * self._fs / samples:5.0f} spikes/s  "
            f"load {stats.busy * self._fs / samples:4.1%}  "
            f"latency {1e3 * stats.latency:.0f} ms  dropped {self._dropped}{gaps}"
        )
