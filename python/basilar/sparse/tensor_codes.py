"""Sparse codes that stay on the GPU."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np

from basilar.sparse import gpu
from basilar.sparse.dictionary import Dictionary
from basilar.sparse.encoding import choose_settings, make_spikegram, snr_db_of
from basilar.sparse.solvers import Solver
from basilar.sparse.spikegram import Baseline, Spikegram
from basilar.sparse.tensors import DeviceArrays, as_tensor_clips

if TYPE_CHECKING:
    from torch import Tensor

    from basilar import _core


@dataclass(frozen=True, eq=False)
class TensorCodes:
    """The spikes of a batch, end to end, as CUDA tensors with the meanings of `Spikegram`'s.

    Clip i has the spikes from `offsets[i]` to `offsets[i + 1]`. `len` counts the clips.
    """

    channel: "Tensor"
    sample: "Tensor"
    amplitude: "Tensor"
    offsets: list[int]
    dictionary: Dictionary
    solver: Solver
    pad: bool
    _summaries: list["_core.CodeSummary"] = field(repr=False)

    @property
    def num_samples(self) -> list[int]:
        return [summary.samples for summary in self._summaries]

    @property
    def snr_db(self) -> list[float]:
        return [snr_db_of(summary.energy, summary.error) for summary in self._summaries]

    def decode(self) -> "Tensor":
        """(batch, time) on the same GPU. Clips shorter than the longest end in zeros."""
        spikes = [self.channel, self.sample, self.amplitude]
        counts = (end - start for start, end in pairwise(self.offsets))
        clips = list(zip(counts, self.num_samples, strict=True))
        sounds: Tensor = gpu.decode(DeviceArrays(spikes), self.dictionary, spikes, clips)
        for sound, summary in zip(sounds, self._summaries, strict=True):
            if baseline := Baseline._of(summary):
                samples = baseline.added_to(np.zeros(summary.samples, np.float32))
                sound[: len(samples)] += sound.new_tensor(samples)
        return sounds

    def spikegrams(self) -> list[Spikegram]:
        """Copy the codes to the host."""
        spikes = [self.channel, self.sample, self.amplitude]
        clips = gpu.Encoded(spikes, self.offsets, self._summaries).by_clip(DeviceArrays(spikes))
        return [make_spikegram(*clip, self.dictionary, self.solver, self.pad) for clip in clips]

    def __len__(self) -> int:
        return len(self._summaries)


def encode_tensors(
    sound: "Tensor | Sequence[Tensor]",
    fs: float,
    *,
    dictionary: Dictionary | None = None,
    solver: Solver | None = None,
    pad: bool = True,
) -> TensorCodes:
    """As `encode`, from CUDA tensors to CUDA tensors, on PyTorch's current stream.

    `sound` is (time,), (batch, time) or a list of clips of uneven length. No gradient flows.
    """
    arrays, clips = as_tensor_clips(sound, fs, "cuda")
    dictionary, solver = choose_settings(clips.fs, dictionary, solver, on_gpu=True)
    spikes, offsets, summaries = gpu.encode(arrays, list(clips.samples), dictionary, solver, pad)
    channel, sample, amplitude = spikes
    return TensorCodes(channel, sample, amplitude, offsets, dictionary, solver, pad, summaries)
