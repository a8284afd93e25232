"""A pipeline as a torch module."""

from functools import partial
from typing import Any, Unpack

import torch
from torch import Tensor
from torch.autograd.forward_ad import unpack_dual

from basilar.checks.samples import as_rate, as_samples, as_sound_rate, refuse_time_first
from basilar.data.levels import Level
from basilar.data.signal import Signal
from basilar.models.model import Model
from basilar.pipeline.pipeline import Pipeline
from basilar.pipeline.request import Options
from basilar.pipeline.result import Result
from basilar.torch.guards import first_order, untraceable
from basilar.torch.padding import Lengths, as_lengths, is_log, log_floor, stack_padded


class PipelineModule(torch.nn.Module):
    """Runs a `Pipeline` or a model on tensors of sound at `fs`, with the options of a call.

    Spikes come as counts in bins of `dt` seconds. Without `seed=`, each call draws one from torch's
    generator; without `threads=`, it uses as many as torch does. The work is done on the CPU, and
    the results go to the input's device.
    """

    def __init__(
        self,
        pipeline: Pipeline | Model,
        fs: float,
        *,
        dt: float = 0.001,
        **options: Unpack[Options],
    ) -> None:
        super().__init__()
        base = Pipeline([pipeline]) if isinstance(pipeline, Model) else pipeline
        if not isinstance(base, Pipeline):
            raise TypeError(f"pipeline must be a Pipeline or a model, not {pipeline!r}")
        self.pipeline = Pipeline(base.models, base.fs, **base.options | options)
        self.fs, self.dt = as_sound_rate(fs) if self.pipeline.ears else as_rate(fs), dt

    @property
    def differentiable(self) -> bool:
        """Whether gradients reach the input. If not, an input that needs them is refused."""
        return not self.pipeline._why_not_differentiable(self.fs)

    @untraceable
    def forward(self, sound: Tensor, lengths: Lengths | None = None) -> Any:
        """From (time,) or (batch, time) to (..., channels, time), or a dict of several outputs.

        With the `lengths` of a padded batch, each clip is run without its padding. The result is
        then a pair: the outputs and their lengths. Log frames are padded with their floor, and
        all else with zeros.
        """
        if not isinstance(sound, Tensor):
            raise TypeError(f"the sound must be a tensor, not {type(sound).__name__}")
        if unpack_dual(sound).tangent is not None:  # type: ignore[no-untyped-call]
            raise RuntimeError("basilar has no forward-mode derivative; use backward()")
        tracked = sound.requires_grad and torch.is_grad_enabled()
        if tracked and (reason := self.pipeline._why_not_differentiable(self.fs)):
            raise RuntimeError(f"the input requires a gradient, but {reason}. Pass sound.detach()")
        samples = sound.to("cpu", torch.float32 if sound.is_floating_point() else sound.dtype)
        if lengths is None:
            return _unwrapped(self._run([samples], tracked)[0][0], sound.device)

        ends = as_lengths(lengths, sound)
        if self.pipeline.ears and not samples.is_floating_point():  # PCM is judged as one batch
            samples = torch.from_numpy(as_samples(samples.numpy()))
        clips, first = self._run(
            [clip[..., :end] for clip, end in zip(samples, ends, strict=True)], tracked
        )
        padded, counts = {}, {}
        for name, output in first.items():
            pads = [log_floor(first.config) if is_log(output) else 0] * len(clips)
            padded[name], counts[name] = stack_padded([clip[name] for clip in clips], pads)
        return _unwrapped(padded, sound.device), _unwrapped(counts, torch.as_tensor(lengths).device)

    def extra_repr(self) -> str:
        return f"{self.pipeline!r}, fs={self.fs}"

    def _run(self, sounds: list[Tensor], tracked: bool) -> tuple[list[dict[str, Tensor]], Result]:
        """One clip or batch, or several clips, in one call so that they share threads and lanes.

        Gives the tensors of each, and the first one's result, which describes them.
        """
        given = self.pipeline.options
        threads = given.get("threads") or torch.get_num_threads()
        options: Options = {"threads": threads}
        if given.get("seed") is None and self._is_random(sounds[0]):
            options["seed"] = int(torch.randint(2**53, (), device="cpu"))
        if tracked and (level := given.get("level")) is not None:
            refuse_time_first(tuple(sounds[0].shape))  # before its rows are taken for clips
            sounds = [_at_level(sound, level, self.pipeline.ears) for sound in sounds]
            options["level"] = None
        arrays = [sound.detach().numpy() for sound in sounds]
        results = (
            self.pipeline(arrays, self.fs, **options)
            if arrays[1:]
            else [self.pipeline(arrays[0], self.fs, **options)]
        )

        tensors = [self._dense(output) for result in results for output in result.values()]
        if tracked:
            backward = partial(self.pipeline._backward, fs=self.fs, threads=threads)
            tensors = _WithGradient.apply(backward, tensors, *sounds)  # type: ignore[no-untyped-call]
        each = iter(tensors)
        return [{name: next(each) for name in result} for result in results], results[0]

    def _is_random(self, sound: Tensor) -> bool:
        """Asked of an empty clip, so that other pipelines leave torch's generator as it is."""
        rows = () if self.pipeline.ears == 1 else sound.shape[-2:-1]
        nothing = torch.empty(*rows, 0, device="cpu").numpy()
        return self.pipeline(nothing, self.fs, seed=0).seed is not None

    def _dense(self, output: Any) -> Tensor:
        if isinstance(output, list):
            return torch.stack([self._dense(clip) for clip in output])
        signal = output if isinstance(output, Signal) else output.bin(self.dt)
        return torch.from_numpy(signal.values)


class _WithGradient(torch.autograd.Function):
    """Ties the `outputs` that a pipeline made of `sounds` to them, in autograd's graph."""

    @staticmethod
    def forward(ctx: Any, backward: Any, outputs: list[Tensor], *sounds: Tensor) -> Any:
        ctx.run_backward = backward
        ctx.save_for_backward(*sounds)
        return tuple(outputs)

    @staticmethod
    @first_order
    def backward(ctx: Any, *grad_outputs: Tensor) -> tuple[Tensor | None, ...]:
        sounds = [sound.detach().contiguous().numpy() for sound in ctx.saved_tensors]
        arrays = [gradient.detach().contiguous().numpy() for gradient in grad_outputs]
        return None, None, *map(torch.from_numpy, ctx.run_backward(sounds, grad_outputs=arrays))


def _at_level(sound: Tensor, db: float, clip_ndim: int) -> Tensor:
    """What `at_level` gives for each clip, with its derivative."""
    if sound.ndim > clip_ndim:
        clips = [_at_level(clip, db, clip_ndim) for clip in sound]
        return torch.stack(clips) if clips else sound
    level = Level([sound.detach().numpy()])
    offset, gain = level.scaling(db)
    if level.power == 0:
        return sound - torch.from_numpy(offset)
    wide = sound.double()
    mean = wide.mean(-1, keepdim=True)
    power = (wide - mean).square().mean()
    # These factors are exactly 1 and these terms exactly 0, but they carry the gradients.
    by_power = (power.detach() / power).sqrt()
    by_mean = (mean - mean.detach()) * torch.from_numpy(offset != 0)
    return (sound - torch.from_numpy(offset) - by_mean.float()) * (float(gain) * by_power).float()


def _unwrapped(outputs: dict[str, Tensor], device: torch.device) -> Any:
    """One output as itself; several by their bare names, or as "model.output" where those clash."""
    bare = [name.partition(".")[2] for name in outputs]
    named = {
        short if bare.count(short) == 1 else name: values.to(device)
        for short, (name, values) in zip(bare, outputs.items(), strict=True)
    }
    return named if len(named) > 1 else named[bare[0]]
