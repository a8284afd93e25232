"""The figures that a live run shows."""

import math
from dataclasses import dataclass

_INTERVAL_SECONDS = 0.25


@dataclass
class _Tally:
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
        self._total = _Tally()
        self._shown = self._gathering = _Tally()
        self._dropped = self._gaps = 0

    def add(self, samples: int, energy: float, spikes: int, busy: float, latency: float) -> None:
        for tally in self._total, self._gathering:
            tally.samples += samples
            tally.energy += energy
            tally.spikes += spikes
            tally.busy += busy
            tally.latency = max(tally.latency, latency)
        if self._gathering.samples >= _INTERVAL_SECONDS * self._fs:
            self._shown, self._gathering = self._gathering, _Tally()

    def add_gap(self, samples: int) -> None:
        self._dropped, self._gaps = self._dropped + samples, self._gaps + 1

    def status(self) -> str:
        return self._line(self._shown)

    def summary(self) -> str:
        return f"{self._total.spikes} spikes in {self._line(self._total).lstrip()}"

    def _line(self, tally: _Tally) -> str:
        samples = max(1, tally.samples)
        level = 10 * math.log10(tally.energy / samples) if tally.energy else -math.inf
        gaps = f" samples in {self._gaps} gap{'s' * (self._gaps > 1)}" if self._gaps else ""
        return (
            f"{self._total.samples / self._fs:6.1f} s  {level:4.0f} dBFS  "
            f"{tally.spikes * self._fs / samples:5.0f} spikes/s  "
            f"load {tally.busy * self._fs / samples:4.1%}  "
            f"latency {1e3 * tally.latency:.0f} ms  dropped {self._dropped}{gaps}"
        )
