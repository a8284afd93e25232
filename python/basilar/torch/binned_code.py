"""A sparse code in bins, as a torch module."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from basilar.checks.samples import as_samples, as_sound_rate
from basilar.sparse.dictionary import Dictionary
from basilar.sparse.encoding import encode
from basilar.sparse.solvers import Solver
from basilar.torch.guards import untraceable
from basilar.torch.padding import (
    Lengths,
    as_lengths,
    checked_lengths,
    stack_padded,
    without_channel_axis,
)


class EncodeModule(torch.nn.Module):
    """Runs `encode` on tensors of sound at `fs`, and gives its spikes in bins of `dt` seconds.

    `dictionary`, `solver`, `pad`, `device` and `threads` are those of `encode`; without `threads=`,
    it uses as many as torch does. `polarity` and `weighted` are those of `Spikegram.bin`. The
    results go to the input's device. They have no gradient: `AdaptiveLCA` is the one to train.
    """

    def __init__(
        self,
        fs: float,
        *,
        dt: float = 0.001,
        polarity: bool = False,
        weighted: bool = False,
        dictionary: Dictionary | None = None,
        solver: Solver | None = None,
        pad: bool = True,
        device: str = "cpu",
        threads: int | None = None,
    ) -> None:
        super().__init__()
        self.fs, self.dt, self.polarity, self.weighted = as_sound_rate(fs), dt, polarity, weighted
        self.dictionary, self.solver, self.pad = dictionary, solver, pad
        self.device, self.threads = device, threads
        # Wrong settings fail here, and not in a data loader's worker.
        self._rows = self._binned([np.zeros(0, np.float32)], "cpu")[0].shape[:-1]

    @untraceable
    def forward(self, sound: Tensor, lengths: Lengths | None = None) -> Any:
        """From (time,), (batch, time) or (batch, 1, time) to (..., channels, bins).

        With the `lengths` of a padded batch, each clip is coded without its padding. The result is
        then a pair: the bins, padded with zeros, and their lengths.
        """
        if not isinstance(sound, Tensor):
            raise TypeError(f"the sound must be a tensor, not {type(sound).__name__}")
        if sound.requires_grad and torch.is_grad_enabled():
            raise RuntimeError(
                "the input requires a gradient, but binned spikes have none. Pass sound.detach(), "
                "or use AdaptiveLCA"
            )
        sound = without_channel_axis(sound)
        dtype = torch.float32 if sound.is_floating_point() else sound.dtype
        samples = as_samples(sound.detach().to("cpu", dtype).numpy())
        if lengths is not None:
            ends = checked_lengths(as_lengths(lengths, sound), sound)
            clips = [clip[..., :end] for clip, end in zip(samples, ends, strict=True)]
            bins, counts = stack_padded(self._binned(clips, self.device), [0] * len(clips))
            return bins.to(sound.device), counts.to(torch.as_tensor(lengths).device)
        each = self._binned(samples if sound.ndim > 1 else [samples], self.device)
        if not each:
            return torch.zeros(0, *self._rows, 0, device=sound.device)
        return (torch.stack(each) if sound.ndim > 1 else each[0]).to(sound.device)

    def extra_repr(self) -> str:
        return f"fs={self.fs}, dt={self.dt}, solver={self.solver!r}"

    def _binned(self, clips: Any, device: str) -> list[Tensor]:
        codes = encode(
            clips,
            self.fs,
            dictionary=self.dictionary,
            solver=self.solver,
            pad=self.pad,
            device=device,
            threads=torch.get_num_threads() if self.threads is None else self.threads,
        )
        return [
            torch.from_numpy(code.bin(self.dt, polarity=self.polarity, weighted=self.weighted))
            for code in codes
        ]
