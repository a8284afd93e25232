"""Plays sounds to a chain and records one channel, as in an experiment on one fibre."""

import math
from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from basilar._core import REFERENCE_PASCALS
from basilar.data.spikes.statistics import psth
from basilar.data.spikes.trains import SpikeTrains
from basilar.data.stimuli import tone
from basilar.models.model import Model
from basilar.pipeline.pipeline import Pipeline

Floats = NDArray[np.float64]

SILENCE = 0.04  # s before each tone
QUIETEST, LOUDEST = -20, 110  # dB SPL

_SPIKE_TRAINS = 1000  # so that a rate over 50 ms has a standard error of about 1.5 spikes/s
_LEVEL_STEP, _HALVINGS = 26, 3
_NOISE_SECONDS, _NOISE_TOKENS = 0.2, 8
_PINK_FROM_HZ = 100
_FAINT_NOISE = 10  # dB SPL


class Recording:
    """Of the motion of a lone cochlea, or else of the firing rate of the chain's last model."""

    def __init__(self, pipeline: Pipeline, source_fs: float, threads: int | None) -> None:
        cochlea, last = pipeline.models[0], pipeline.models[-1]
        self.cochlea, self.source_fs, self.threads = cochlea, source_fs, threads
        self.fs = pipeline.working_rate(source_fs)
        self.highest_hz = 0.45 * min(source_fs, self.fs)
        self._pipeline = Pipeline(pipeline.models, self.fs, source_fs=source_fs, threads=threads)
        self._keep, self._trials = None, 1
        if last is cochlea:  # Baumgarte's `ihc` is the motion that drives a synapse
            self._keep = "ihc" if cochlea.name == "baumgarte" else "bm"
        (empty,) = self.play(np.zeros((1, 0)), [0])
        if isinstance(empty, SpikeTrains):
            self._trials = math.ceil(_SPIKE_TRAINS / empty.fibers)

    def play(self, sounds: ArrayLike, channels: list[int] | None) -> Any:
        """The chain's output for each row of `sounds`, which both ears get if there are two."""
        x = np.asarray(sounds)
        x = np.stack([x, x], axis=1) if self._pipeline.ears == 2 else x
        (output,) = self._pipeline(
            x, self.fs, keep=self._keep, channels=channels, trials=self._trials, seed=0
        ).values()
        return output if isinstance(output, list) else output.values

    def tones(
        self, channel: int, hz: ArrayLike, level: ArrayLike, duration: float, after: float = 0
    ) -> Floats:
        """(tones, time) from the start of the silence before them, with all fibres pooled."""
        sounds = tone(np.atleast_1d(hz), level, duration, self.fs, before=SILENCE, after=after)
        responses = self.play(sounds.samples, [channel])
        if isinstance(responses, list):
            responses = np.stack([psth(each, 1 / self.fs).values for each in responses])
        pooled = responses.reshape(len(responses), -1, responses.shape[-1])
        return np.asarray(pooled.mean(axis=1, dtype=float))

    def during(self, responses: Floats, start: float, end: float) -> Floats:
        """The part between two times after the tone's onset."""
        return responses[:, round((SILENCE + start) * self.fs) : round((SILENCE + end) * self.fs)]

    def spectra(self, level: float, channels: list[int] | None) -> tuple[Floats, Floats]:
        """Frequencies, and each channel's power gain at them, as found with pink noise."""
        gains = []
        length, random = round(_NOISE_SECONDS * self.fs), np.random.default_rng(0)
        hz = np.fft.rfftfreq(length, 1 / self.fs).astype(float)
        band = (hz > 0) & (hz < self.highest_hz)
        pink = band / np.sqrt(np.maximum(hz, _PINK_FROM_HZ))
        for _ in range(_NOISE_TOKENS):
            x = np.fft.irfft(pink * np.exp(2j * np.pi * random.random(len(hz))), length)
            x *= REFERENCE_PASCALS * 10 ** (level / 20) / x.std()
            # A token is one period of a periodic sound. Half a period lets the ear settle.
            sound = np.concatenate([x[length // 2 :], x])
            # Opposite polarities cancel quadratic distortion, which swamps CARFAC's low channels.
            y = np.subtract(*self.play([sound, -sound], channels)) / 2
            heard = np.fft.rfft(y.reshape(-1, *y.shape[-2:])[0, :, -length:])
            gains.append(heard[:, band] / np.fft.rfft(x)[band])
        return hz[band], abs(np.mean(gains, axis=0)) ** 2

    def places(self, wanted_hz: ArrayLike) -> dict[int, float]:
        """The channels whose best frequencies are nearest to these, and those best frequencies."""
        best = _best_frequencies(self.cochlea, self.fs, self.source_fs, self.threads)
        wanted = [hz for hz in np.atleast_1d(wanted_hz) if hz < self.highest_hz]
        nearest = [int(np.nanargmin(abs(np.log(best / hz)))) for hz in wanted]
        return {channel: float(best[channel]) for channel in nearest}


@lru_cache(maxsize=16)
def _best_frequencies(cochlea: Model, fs: float, source_fs: float, threads: int | None) -> Floats:
    """Where each channel's gain for faint sound peaks; NaN if that is not within the band."""
    hz, gain = Recording(Pipeline([cochlea], fs), source_fs, threads).spectra(_FAINT_NOISE, None)
    peak = gain.argmax(axis=1)
    inside = (peak > 0) & (peak < len(hz) - 1)
    if not inside.any():
        raise ValueError(f"no channel of {cochlea.name} is tuned under {hz[-1]:.0f} Hz")
    return np.where(inside, hz[peak], np.nan)


def thresholds(excess: Callable[[Floats, Floats], Floats], hz: Floats) -> Floats:
    """For each frequency, the lowest level at which `excess(hz, levels)` reaches 0, or NaN."""
    # (level, excess) on either side. The search ascends, since a loud response may fall again.
    below, above = np.full((2, 2, len(hz)), np.nan)

    def probe(which: NDArray[np.intp], levels: Floats) -> None:
        if len(which):
            point = np.stack([levels, excess(hz[which], levels)])
            reached = point[1] >= 0
            above[:, which[reached]] = point[:, reached]
            below[:, which[~reached]] = point[:, ~reached]

    for level in range(QUIETEST, LOUDEST + 1, _LEVEL_STEP):
        unreached = np.flatnonzero(np.isnan(above[0]))
        probe(unreached, np.full(len(unreached), level, float))
    between = np.flatnonzero(~np.isnan(below[0] + above[0]))
    for _ in range(_HALVINGS):
        probe(between, (below[0] + above[0])[between] / 2)
    return np.asarray(below[0] + (above[0] - below[0]) * below[1] / (below[1] - above[1]))
