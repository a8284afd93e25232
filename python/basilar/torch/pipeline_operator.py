"""A pipeline and its backward pass as operators, which PyTorch can compile and export.

`call` is a `PipelineCall`'s spelling. `sound` is on the CPU: one clip or a batch, which is padded
if there are `lengths`. `parameters` are tensors that stand in for the models' own parameters of
`parameter_names`, which are sorted and separated by commas. They have values for every clip.
"""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from basilar.checks.samples import Samples, as_samples
from basilar.data.signal import Signal
from basilar.torch.guards import refuse_second_derivative
from basilar.torch.padding import checked_lengths, is_log, log_floor, stack_padded
from basilar.torch.pipeline_call import call_from


@torch.library.custom_op("basilar::pipeline", mutates_args=())
def run_pipeline(
    call: str,
    sound: Tensor,
    lengths: Tensor | None,
    seed: Tensor | None,
    parameter_names: str,
    parameters: list[Tensor],
) -> list[Tensor]:
    """Gives each output; with `lengths`, these are followed by the lengths of each."""
    own = call_from(call)
    options: Any = {"threads": own.threads()} | ({} if seed is None else {"seed": int(seed)})
    values = _by_name(parameter_names, parameters)
    if lengths is None:
        result: Any = own.pipeline._run(_array(sound), own.fs, options, values)
        return [_dense(output, own.dt) for output in result.values()]

    samples = as_samples(_array(sound), pcm=own.pipeline.ears > 0)  # PCM is judged as one batch
    clips = _unpadded(samples, checked_lengths(lengths, sound))
    # In one call, to share threads and lanes.
    results: Any = own.pipeline._run(clips, own.fs, options, values)
    padded, counts = [], []
    for name, first in results[0].items():
        pads = [log_floor(results[0].config) if is_log(first) else 0] * len(clips)
        stacked, count = stack_padded([_dense(output, own.dt) for output in results[name]], pads)
        padded.append(stacked)
        counts.append(count)
    return padded + counts


@run_pipeline.register_fake
def _(call: str, sound: Tensor, lengths: Tensor | None, *_: Any) -> list[Tensor]:
    own = call_from(call)
    ears = own.pipeline.ears
    batch = sound.shape[: -1 if ears == 1 else -2]
    shapes = own.shapes(0 if ears else int(sound.shape[-2]), sound.shape[-1])
    if lengths is None:
        return [sound.new_empty(*batch, *shape, dtype=torch.float32) for shape in shapes]
    longest = torch.library.get_ctx().new_dynamic_size
    return [
        *(sound.new_empty(*batch, *shape[:-1], longest(), dtype=torch.float32) for shape in shapes),
        *(sound.new_empty(batch, dtype=torch.int64) for _ in shapes),
    ]


@torch.library.custom_op("basilar::pipeline_backward", mutates_args=())
def pipeline_backward(
    call: str,
    sound: Tensor,
    lengths: Tensor | None,
    parameter_names: str,
    parameters: list[Tensor],
    grad_outputs: list[Tensor],
) -> list[Tensor]:
    """Gives the gradient of the sound, and then that of each parameter."""
    own, samples, gradients = call_from(call), _array(sound), list(map(_array, grad_outputs))
    values = _by_name(parameter_names, parameters)
    if lengths is None:
        each = own.pipeline._backward([samples], own.fs, gradients, own.threads(), values)
        return list(map(torch.from_numpy, each))

    ends = lengths.tolist()
    of_clips = [
        np.ascontiguousarray(gradient[clip, ..., : shape[-1]])
        for clip, end in enumerate(ends)
        for gradient, shape in zip(gradients, own.shapes(0, end), strict=True)
    ]
    each = own.pipeline._backward(_unpadded(samples, ends), own.fs, of_clips, own.threads(), values)
    grad_sound = np.zeros_like(samples)
    for padded, gradient in zip(grad_sound, each[: len(ends)], strict=True):
        padded[..., : gradient.shape[-1]] = gradient
    return list(map(torch.from_numpy, [grad_sound, *each[len(ends) :]]))


@pipeline_backward.register_fake
def _(
    call: str, sound: Tensor, lengths: Any, names: str, parameters: list[Tensor], _: Any
) -> list[Tensor]:
    return [tensor.new_empty(tensor.shape) for tensor in (sound, *parameters)]


def _save(ctx: Any, inputs: tuple[Any, ...], output: list[Tensor]) -> None:
    ctx.call, sound, lengths, _, ctx.parameter_names, parameters = inputs
    ctx.save_for_backward(sound, lengths, *parameters)


def _backward(ctx: Any, grad_outputs: list[Tensor]) -> tuple[Any, ...]:
    sound, lengths, *parameters = ctx.saved_tensors
    if lengths is not None:
        grad_outputs = grad_outputs[: len(grad_outputs) // 2]
    grad_sound, *grad_parameters = pipeline_backward(
        ctx.call, sound, lengths, ctx.parameter_names, parameters, grad_outputs
    )
    return None, grad_sound, None, None, None, grad_parameters


run_pipeline.register_autograd(_backward, setup_context=_save)
pipeline_backward.register_autograd(refuse_second_derivative)


def _array(tensor: Tensor) -> Samples:
    return tensor.contiguous().numpy(force=True)


def _by_name(names: str, parameters: list[Tensor]) -> dict[str, Samples]:
    return dict(zip(names.split(",") if names else [], map(_array, parameters), strict=True))


def _unpadded(batch: Samples, ends: list[int]) -> list[Samples]:
    return [np.ascontiguousarray(clip[..., :end]) for clip, end in zip(batch, ends, strict=True)]


def _dense(output: Any, dt: float) -> Tensor:
    if isinstance(output, list):
        return torch.stack([_dense(clip, dt) for clip in output])
    return torch.from_numpy((output if isinstance(output, Signal) else output.bin(dt)).values)
