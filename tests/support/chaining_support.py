"""The rate-level curve of a fibre, by which a chain is judged physiological."""

from functools import cache
from typing import NamedTuple

import numpy as np

import basilar as bs

LEVELS = np.array([*range(-2, 51, 4), 60, 70, 80])
THRESHOLD_RISE = 20  # spikes/s
SILENCE, ONSET = 0.1, 0.05  # s


class RateLevel(NamedTuple):
    """Mean rates over a tone's first 50 ms: in silence, and at each level."""

    silent: float
    driven: np.ndarray
    levels: np.ndarray

    def level_at(self, rise):
        """Where the curve first lies `rise` above silence."""
        above = np.argmax(self.driven >= self.silent + rise)
        assert above > 0, "the curve does not cross that rise"
        around = slice(above - 1, above + 1)
        return np.interp(self.silent + rise, self.driven[around], self.levels[around])

    @property
    def threshold(self):
        return self.level_at(THRESHOLD_RISE)

    @property
    def dynamic_range(self):
        """From 10% to 90% of the rise at 80 dB SPL, in dB."""
        rise = self.driven[-1] - self.silent
        return self.level_at(0.9 * rise) - self.level_at(0.1 * rise)


@cache
def best_channel(cochlea, hz, fs):
    """The one that a faint tone moves most, at the rate that the cochlea has before a synapse."""
    port = "ihc" if cochlea.name == "baumgarte" else "bm"
    faint = bs.Pipeline([cochlea, bs.Meddis1986()])(bs.tone(hz, 10, 0.1, fs), keep=port)[port]
    return int(faint.values[:, round(0.06 * faint.fs) :].std(axis=1).argmax())


def onset_rates(models, tones, fs, channels, output="rate", **options):
    """(tones, channels), for tones that are given as (frequencies, levels)."""
    sound = bs.tone(*tones, 1.2 * ONSET, fs, before=SILENCE)
    responses = bs.Pipeline(models)(sound, keep=output, channels=channels, seed=0, **options)[
        output
    ]
    if isinstance(responses, list):
        onsets = [spikes.select(start=SILENCE, end=SILENCE + ONSET) for spikes in responses]
        return np.array([bs.mean_rate(spikes) for spikes in onsets])
    first, end = (round(time * responses.fs) for time in (SILENCE, SILENCE + ONSET))
    return responses[..., first:end].mean(axis=-1, dtype=float)


def rate_level(models, fs, output="rate", hz=1000, levels=LEVELS, **options):
    """Of `output`, in the tone's best channel."""
    channels = [best_channel(models[0], hz, fs)]
    rates = onset_rates(models, (hz, [-np.inf, *levels]), fs, channels, output, **options).ravel()
    return RateLevel(rates[0], rates[1:], levels)
