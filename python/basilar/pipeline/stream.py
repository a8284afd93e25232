"""A pipeline run on one sound, block by block."""

from collections.abc import Callable
from functools import partial
from typing import Any

from numpy.typing import ArrayLike

from basilar import _core
from basilar.checks.samples import PcmCheck, Samples
from basilar.data.clips import as_clip
from basilar.data.resample import Resampler
from basilar.data.sound import Sound
from basilar.pipeline.model import ModelParameters
from basilar.pipeline.prepared import Prepared
from basilar.pipeline.result import Result
from basilar.pipeline.signal_input import check_kind, common_cf


class Stream:
    """Made by `Pipeline.stream`. Its results, joined, equal one call bit for bit.

    `latency` is the longest wait, in seconds, from an instant of the input to its outputs.
    """

    def __init__(
        self,
        prepared: Prepared,
        first: ModelParameters,
        ears: int,
        seed: int,
        clip: int,
        threads: int | None,
    ) -> None:
        self.fs = prepared.input_fs
        self.latency = prepared.native.latency
        self._labels = prepared.labels
        self._config = prepared.config(seed, clip)
        self._native = _core.Stream(prepared.native, seed, clip, threads)
        self._prepared, self._first, self._ears = prepared, first, ears
        self._given = [0] * len(prepared.labels)
        self._pcm = PcmCheck()
        self._resampler = None
        if prepared.fs != prepared.input_fs:
            self._resampler = Resampler(self.fs, prepared.fs, () if ears == 1 else (ears,))
            self.latency += self._resampler.latency

    def process(self, block: Sound | ArrayLike) -> Result:
        """Take any number of samples. After a block with NaN or infinity, the stream can go on."""
        if getattr(block, "fs", self.fs) != self.fs:
            raise ValueError(f"the stream is at {self.fs} Hz, and so must be its blocks")
        samples = as_clip(
            block, ndim=1 if self._ears == 1 else 2, pcm=self._ears > 0, stream=self._pcm
        )
        if self._ears == 0:
            check_kind(self._first, block)
            common_cf([block], self._prepared.input_cf)
        if self._resampler is None:
            return self._label(*self._native.process(samples))
        self._resampler.check(samples)
        self._prepared.require_room([samples.shape[-1]])
        return self._feed(partial(self._resampler.take, samples))

    def flush(self) -> Result:
        """Give what was held back, and end the stream."""
        self._pcm.judge()
        pieces = [] if self._resampler is None else [self._feed(self._resampler.flush)]
        self._resampler = None
        return Result.concatenate([*pieces, self._label(*self._native.flush())])

    def _feed(self, resampled: Callable[[], Samples]) -> Result:
        try:
            return self._label(*self._native.process(resampled()))
        except BaseException:
            self._native.abandon()  # a resampler cannot give a block back, so there would be a gap
            raise

    def _label(self, outputs: list[Any], lengths: list[int]) -> Result:
        labelled = {}
        for i, label in enumerate(self._labels):
            labelled[label.name] = label.apply(outputs[i], self._given[i], lengths[i])
            self._given[i] += lengths[i]
        return Result(labelled, self._config)
