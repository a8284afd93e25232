"""A sound as the arrays of an Eidos output file."""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from itertools import chain
from typing import Any

import numpy as np

from basilar.apps.eidos.chain import Chain, Stage
from basilar.apps.eidos.reduction import Reducer, Reduction
from basilar.checks.samples import Samples, join_blocks
from basilar.data.sound import Sound
from basilar.data.spikes.trains import SpikeTrains
from basilar.models.baumgarte import Baumgarte
from basilar.models.carfac import Carfac
from basilar.models.model import Model
from basilar.pipeline.pipeline import Pipeline
from basilar.pipeline.request import Options
from basilar.pipeline.result import Result
from basilar.pipeline.stream import Stream

CENTER_FREQUENCIES = "CENTER_FREQUENCIES"

_RATE_STEP = 10_000  # Bruce2018 runs at multiples of this
_BAUMGARTE_MIN_RATE = 96_000  # it is stable at 48 kHz, but 23 dB too weak at 10 kHz
_SPARE_SAMPLES = 4  # so that resampling there and back loses none
_BLOCK_VALUES = 1 << 20
_EVENTS = ("spikes", "releases")


class Features:
    """Runs a configuration. Whatever rate the models need, the outputs start from the sound's."""

    def __init__(self, config: Any, every_stage: bool) -> None:
        self.chain, self._stimulus, self._every_stage = Chain(config), config.config, every_stage
        self._design = cache(self._designed)

    def __call__(self, sound: Sound, **options: Any) -> dict[str, Any]:
        """From pascals to an array for each stage that is kept, and then the CFs."""
        pipeline, stages, reduction = self._design(int(sound.fs))
        columns = reduction.columns(len(sound))
        if columns == 0:
            raise ValueError(f"its {len(sound)} samples are too few for one column of output")
        padded = sound.samples if pipeline.fs == sound.fs else np.pad(sound, (0, _SPARE_SAMPLES))
        # Blocks spare the memory of outputs at the sound's rate, where those are not the result.
        if reduction.changes_rate or any(stage.output in _EVENTS for stage in stages):
            results = _streamed(pipeline.stream(sound.fs, **options), padded)
        else:
            results = iter([pipeline(padded, sound.fs, **options)])
        first = next(results)
        outputs = [_Output(s, first[_name(s)], pipeline, reduction, sound) for s in stages]
        for result in chain([first], results):
            for stage, output in zip(stages, outputs, strict=True):
                output.add(result[_name(stage)])
        arrays = {stage.key: output.values() for stage, output in zip(stages, outputs, strict=True)}
        return arrays | {CENTER_FREQUENCIES: first[_name(stages[-1])].cf}

    def _designed(self, fs: int) -> tuple[Pipeline, list[Stage], Reduction]:
        stages, reduction = self.chain.stages(fs), Reduction(self._stimulus, fs)
        models = list(dict.fromkeys(stage.model for stage in stages))
        working = _working_rate(models, fs)
        if isinstance(cochlea := models[0], Carfac):  # keep the channels of the sound's own rate
            models[0] = replace(cochlea, first_pole_angle=cochlea.first_pole_angle * fs / working)
        kept = stages if self._every_stage else stages[-1:]
        options: Options = {"keep": [_name(stage) for stage in kept]}
        if any(stage.output not in _EVENTS for stage in kept):
            options |= {
                "output_fs": fs,
                "allow_negative": True,
                "frames": reduction.engine_frames(),
            }
        return Pipeline(models, working, **options), kept, reduction


class _Output:
    """One stage's array, from the pieces that the pipeline gives."""

    def __init__(
        self, stage: Stage, first: Any, pipeline: Pipeline, reduction: Reduction, sound: Sound
    ) -> None:
        self._fs, self._columns = int(sound.fs), reduction.columns(len(sound))
        self._reduction, self._counted = reduction, stage.output == "releases"
        self._framed = bool(pipeline.options.get("frames"))
        self._rings = stage.output == "rate" and pipeline.fs != sound.fs  # from the low-pass filter
        self._pieces: list[Samples] = []
        self._begun = np.zeros(len(first.cf), np.float32)
        # Frames, and the signal of a whole sound, need no more than trimming.
        is_final = stage.output not in _EVENTS and (self._framed or first.shape[1] >= len(sound))
        is_final &= not reduction.changes_rate
        self._reducer = None if is_final else Reducer(reduction, len(first.cf), len(sound))

    def add(self, piece: Any) -> None:
        values = self._dense(piece) if isinstance(piece, SpikeTrains) else piece.values
        if self._rings:
            np.maximum(values, 0, out=values)
        (self._reducer.add if self._reducer else self._pieces.append)(values)

    def values(self) -> Samples:
        if self._reducer:
            return self._reducer.values
        values = join_blocks(self._pieces)[:, : self._columns]
        if self._framed:
            values = self._reduction.from_engine_frames(values)
        return np.ascontiguousarray(values)

    def _dense(self, spikes: SpikeTrains) -> Samples:
        """1 at each sample of the sound in which a fibre fired, or the count of releases there."""
        span = np.array([spikes.first_sample, spikes.first_sample + spikes.samples])
        first, end = span * self._fs // int(spikes.fs)
        dense = np.zeros((spikes.channels, end - first + 1), np.float32)
        dense[:, 0] = self._begun
        cells = spikes.channel, spikes.sample * self._fs // int(spikes.fs) - first
        if self._counted:
            np.add.at(dense, cells, np.float32(1))
        else:
            dense[cells] = 1
        self._begun = dense[:, -1]  # a sample of the sound may straddle two pieces
        return dense[:, :-1]


def _streamed(stream: Stream, samples: Samples) -> Iterator[Result]:
    yield (nothing := stream.process(samples[:0]))
    size = max(64, _BLOCK_VALUES // max(256, *(len(output.cf) for output in nothing.values())))
    for first in range(0, len(samples), size):
        yield stream.process(samples[first : first + size])
    yield stream.flush()


def _name(stage: Stage) -> str:
    return f"{stage.model.name}.{stage.output}"


def _working_rate(models: list[Model], fs: int) -> float:
    """The sound's own, as in Eidos, if the models accept it; else the next that they do."""
    needed = Pipeline(models).working_rate(fs)
    if isinstance(models[0], Baumgarte) and fs < _BAUMGARTE_MIN_RATE:
        return needed
    try:
        Pipeline(models, fs)(np.zeros(0, np.float32), fs)
    except ValueError:  # a fault that is not the rate's will come again
        return needed if needed >= fs else _RATE_STEP * math.ceil(fs / _RATE_STEP)
    return fs
