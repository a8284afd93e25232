"""Sparse coding and its backward pass as operators, which PyTorch can compile and export.

`solver` is a solver's spelling, and tensors are float32 batches on one device.
"""

import json
from functools import lru_cache
from typing import Any

import torch
from torch import Tensor

from basilar.checks.samples import as_sound_rate
from basilar.sparse.solvers import PaperLCA, Solver, solver_from_json, solver_to_json
from basilar.torch.devices import Coder, make_coder
from basilar.torch.guards import refuse_second_derivative
from basilar.torch.padded_coder import UnevenCoder
from basilar.torch.padding import checked_lengths


def spell(solver: Solver) -> str:
    return json.dumps(solver_to_json(solver))


@lru_cache(maxsize=16)
def _solver_from(spelling: str) -> Solver:
    solver = solver_from_json(json.loads(spelling))
    assert isinstance(solver, Solver)
    return solver


def count_frames(samples: Any, length: int, stride: int, pad: bool) -> Any:
    """For a number, symbol or tensor of samples. It is negative if no atom fits."""
    if pad:  # atoms may start before the sound, and at its last sample
        return (length - 1) // stride + (samples - 1) // stride + 1
    return (samples - length) // stride + 1


@torch.library.custom_op("basilar::lca", mutates_args=())
def run_lca(
    sounds: Tensor,
    atoms: Tensor,
    state: Tensor | None,
    lengths: Tensor | None,
    solver: str,
    fs: float,
    stride: int,
    pad: bool,
    truncate: int,
) -> tuple[Tensor, Tensor, Tensor]:
    """Coefficients, each clip's loss, and PaperLCA's potentials, which are else empty."""
    coder = _coder(sounds, atoms, lengths, solver, fs, stride, pad, again=False)
    coefficients, losses, potentials = coder.forward(_plain(sounds), _plain(state))
    return coefficients, losses, sounds.new_empty(0) if potentials is None else potentials


@run_lca.register_fake
def _(sounds: Tensor, atoms: Tensor, *rest: Any) -> tuple[Tensor, Tensor, Tensor]:
    _state, _lengths, solver, _fs, stride, pad, _truncate = rest
    (clips, samples), (channels, length) = sounds.shape, atoms.shape
    frames = torch.sym_max(0, count_frames(samples, length, stride, pad))  # type: ignore[no-untyped-call]
    state = (clips, frames, channels) if isinstance(_solver_from(solver), PaperLCA) else (0,)
    return (
        sounds.new_empty(clips, channels, frames),
        sounds.new_empty(clips),
        sounds.new_empty(state),
    )


@torch.library.custom_op("basilar::lca_backward", mutates_args=())
def lca_backward(
    sounds: Tensor,
    atoms: Tensor,
    start: Tensor | None,
    lengths: Tensor | None,
    grad_coefficients: Tensor | None,
    grad_losses: Tensor,
    to_sounds: bool,
    solver: str,
    fs: float,
    stride: int,
    pad: bool,
    truncate: int,
) -> tuple[Tensor, Tensor]:
    """The gradients of the sounds, which is empty unless `to_sounds`, and of the atoms."""
    coder = _coder(sounds, atoms, lengths, solver, fs, stride, pad, again=True)
    grad_outputs = _plain(grad_losses), _plain(grad_coefficients)
    grad_atoms, grad_sounds = coder.backward(
        _plain(sounds), _plain(start), truncate, *grad_outputs, to_sounds
    )
    return sounds.new_empty(0) if grad_sounds is None else grad_sounds, grad_atoms


@lca_backward.register_fake
def _(sounds: Tensor, atoms: Tensor, *rest: Any) -> tuple[Tensor, Tensor]:
    _start, _lengths, _grad_coefficients, _grad_losses, to_sounds, *_ = rest
    return sounds.new_empty(sounds.shape if to_sounds else (0,)), atoms.new_empty(atoms.shape)


def _save(ctx: Any, inputs: tuple[Any, ...], output: tuple[Tensor, Tensor, Tensor]) -> None:
    sounds, atoms, state, lengths, *ctx.settings = inputs
    coefficients, _, potentials = output
    has_state = isinstance(_solver_from(ctx.settings[0]), PaperLCA)
    ctx.save_for_backward(sounds, atoms, state if has_state else coefficients, lengths)
    ctx.set_materialize_grads(False)
    ctx.mark_non_differentiable(potentials)


def _backward(
    ctx: Any, grad_coefficients: Tensor | None, grad_losses: Tensor | None, _: None
) -> tuple[Tensor | None, ...]:
    sounds, *others = ctx.saved_tensors
    if grad_losses is None:
        grad_losses = sounds.new_zeros(sounds.shape[0])
    to_sounds = ctx.needs_input_grad[0]
    grad_sounds, grad_atoms = lca_backward(
        sounds, *others, grad_coefficients, grad_losses, to_sounds, *ctx.settings
    )
    return grad_sounds if to_sounds else None, grad_atoms, *[None] * 7


run_lca.register_autograd(_backward, setup_context=_save)
lca_backward.register_autograd(refuse_second_derivative)


def _coder(
    sounds: Tensor,
    atoms: Tensor,
    lengths: Tensor | None,
    spelling: str,
    fs: float,
    stride: int,
    pad: bool,
    again: bool,
) -> Coder:
    ends = None if lengths is None else checked_lengths(lengths, sounds)
    solver, threads = _solver_from(spelling), torch.get_num_threads()
    # Clips of different lengths are coded side by side, but a CUDA stream is one thread's own.
    workers = 1 if ends is None or sounds.is_cuda else min(threads, len(set(ends)))
    settings = stride, solver, pad, threads // workers
    coder = make_coder(as_sound_rate(fs), _plain(atoms), *settings, again)
    if ends is None:
        return coder
    return UnevenCoder(coder, ends, workers, has_state=isinstance(solver, PaperLCA))


def _plain(tensor: Tensor | None) -> Any:
    return None if tensor is None else tensor.detach().resolve_neg().contiguous()
