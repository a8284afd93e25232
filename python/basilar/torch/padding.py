"""Batches of clips of uneven length."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import torch
from torch import Tensor

from basilar.data.signal import Signal

Lengths = Tensor | Sequence[int]


def without_channel_axis(sound: Tensor) -> Tensor:
    """Audio networks hold a batch of mono sound as (batch, 1, time)."""
    return sound.squeeze(1) if sound.ndim == 3 and sound.shape[1] == 1 else sound


def as_lengths(lengths: Lengths, sound: Tensor) -> Tensor:
    """Check that there is one for each clip of `sound`. Only an operator may read their values."""
    ends = lengths if isinstance(lengths, Tensor) else torch.tensor(lengths)
    if sound.ndim < 2 or sound.shape[0] == 0 or ends.shape != sound.shape[:1]:
        raise ValueError(
            f"lengths needs a batch of clips and one number for each, but it has the shape "
            f"{tuple(ends.shape)} and the sound {tuple(sound.shape)}"
        )
    return ends


def checked_lengths(ends: Tensor, sound: Tensor) -> list[int]:
    if ends.is_floating_point() or ends.min() < 0 or ends.max() > sound.shape[-1]:
        raise ValueError(f"lengths must be whole numbers of samples, from 0 to {sound.shape[-1]}")
    return ends.tolist()


def is_log(output: object) -> bool:
    """Whether it is log frames, in which 0 is not silence but an RMS of 1."""
    return isinstance(output, Signal) and output.unit.partition(" ")[0] == "ln"


def log_floor(config: Mapping[str, Any]) -> float:
    """What silence gives in the log frames of a result with this configuration."""
    return math.log(config["frames"]["floor"])


def stack_padded(clips: Sequence[Tensor], pads: Sequence[float]) -> tuple[Tensor, Tensor]:
    """Clips of uneven length, time last, as (batch, ..., longest), and their lengths."""
    lengths = [clip.shape[-1] for clip in clips]
    padded = [
        torch.nn.functional.pad(clip, (0, max(lengths) - clip.shape[-1]), value=pad)
        for clip, pad in zip(clips, pads, strict=True)
    ]
    return torch.stack(padded), torch.tensor(lengths)
