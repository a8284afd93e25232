"""Spikes as lists of times and of units, which count down from the highest CF."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from basilar.data.spikes.trains import SpikeTrains
from basilar.sparse.spikegram import Spikegram


class Units(NamedTuple):
    """What the units stand for: `banks` (ears, fibres or polarities) of the same channels."""

    banks: int
    cf: tuple[float, ...]

    @property
    def size(self) -> int:
        return self.banks * len(self.cf)

    def unit_cf(self) -> NDArray[np.float64]:
        return np.tile(self.cf[::-1], self.banks)


def units_of(spikes: SpikeTrains | Spikegram, by: str | None) -> Units:
    apart = "polarity" if isinstance(spikes, Spikegram) else "fiber"
    if by not in (None, apart):
        raise ValueError(f"these spikes can be kept apart by {apart}, not by {by}")
    assert spikes.cf is not None  # a corpus starts from sound, so from a cochlea
    if isinstance(spikes, Spikegram):
        return Units(2 if by else 1, tuple(spikes.cf.tolist()))
    return Units(spikes.ears * (spikes.fibers if by else 1), tuple(spikes.cf.tolist()))


def trials_of(
    spikes: SpikeTrains | Spikegram, by: str | None
) -> Iterator[tuple[NDArray[np.float64], NDArray[Any]]]:
    """The times and units of each trial, sorted by time and then by unit."""
    bank: NDArray[Any]
    if isinstance(spikes, Spikegram):
        channels, bank = spikes.dictionary.channels, (spikes.amplitude > 0) & bool(by)
    else:
        channels = spikes.channels
        bank = spikes.ear * spikes.fibers + spikes.fiber if by else spikes.ear
    # One key for both. An atom that starts in the padding before the sound is put at time 0.
    keys = np.maximum(spikes.sample, 0) << 16 | ((bank + 1) * channels - 1 - spikes.channel)
    trials = [keys]
    if isinstance(spikes, SpikeTrains) and spikes.trials > 1:
        # In 16 bits, NumPy sorts by radix.
        trial = spikes.trial.astype(np.min_scalar_type(spikes.trials))
        ends = np.bincount(trial, minlength=spikes.trials).cumsum()
        trials = np.split(keys[np.argsort(trial, kind="stable")], ends[:-1])
    for ordered in map(np.sort, trials):
        yield (ordered >> 16) / spikes.fs, (ordered & 0xFFFF).astype(np.uint16)
