"""The backward pass of the gammatone filterbanks."""

import math
from typing import Any

import numpy as np
import torch
from torch import Tensor

from basilar import _core
from basilar.frames import Frames
from basilar.models.gammatone import GammatoneCooke, GammatoneSlaney
from basilar.pipeline.pipeline import Pipeline
from basilar.signal import Signal
from basilar.torch.guards import first_order


def why_no_gradient(pipeline: Pipeline, fs: float) -> str | None:
    for model in pipeline.models:
        if not isinstance(model, GammatoneSlaney | GammatoneCooke):
            return f"{model.name} is not differentiable; only the gammatone filterbanks are"
    if pipeline.working_rate(fs) != fs or pipeline.options.get("output_fs") not in (None, fs):
        return "a change of sample rate (a pipeline's fs=, or output_fs=) is not differentiable"
    return None


class WithGradient(torch.autograd.Function):
    """Ties a `signal` that the pipeline made of `sound` to it, in autograd's graph."""

    @staticmethod
    def forward(
        ctx: Any, sound: Tensor, signal: Signal, pipeline: Pipeline, fs: float, threads: int
    ) -> Tensor:
        model, values = pipeline.models[0], torch.from_numpy(signal.values)
        ctx.frames = pipeline.options.get("frames")
        ctx.save_for_backward(sound, values if ctx.frames else None)
        ctx.form = isinstance(model, GammatoneCooke), getattr(model, "rectify", False)
        ctx.cf, ctx.envelope = signal.cf, signal.name.endswith(".env")
        ctx.fs, ctx.threads = fs, threads
        return values

    @staticmethod
    @first_order
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        sound, values = ctx.saved_tensors
        window, hop = np.empty(0, np.float32), 0
        if ctx.frames:
            gradient = _by_power(gradient, values, ctx.frames)
            window, hop = _squared_window(ctx.frames, ctx.fs), round(ctx.frames.hop * ctx.fs)
        clips = math.prod(sound.shape[:-1])
        by_sound = _core.gammatone_adjoint(
            ctx.form[0],
            ctx.form[1],
            ctx.cf,
            ctx.fs,
            sound.reshape(clips, sound.shape[-1]).contiguous().numpy(),
            ctx.envelope,
            gradient.reshape(clips, *gradient.shape[-2:]).contiguous().numpy(),
            window,
            hop,
            ctx.threads,
        )
        return torch.from_numpy(by_sound).reshape(sound.shape), None, None, None, None


def _by_power(gradient: Tensor, values: Tensor, frames: Frames) -> Tensor:
    """The gradient by half of each frame's mean square: 0 in silence, and on the log's floor."""
    if not frames.log:
        return torch.where(values > 0, gradient / values, 0)
    above_floor = values > math.log(frames.floor) + 1e-5  # the core's log is rounded
    return torch.where(above_floor, gradient * torch.exp(-2 * values), 0)


def _squared_window(frames: Frames, fs: float) -> Any:
    shapes: dict[str, Any] = {"hann": np.hanning, "hamming": np.hamming, "none": np.ones}
    power = shapes[str(frames.window).lower()](round(frames.length * fs)) ** 2
    return (power / power.sum()).astype(np.float32)
