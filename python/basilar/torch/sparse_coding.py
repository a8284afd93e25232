"""Sparse coding as an autograd function (Bahadi, Rouat and Plourde 2021, equation 14)."""

from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.autograd.function import Function

from basilar.checks.arguments import check_count
from basilar.checks.samples import as_sound_rate, refuse_time_first
from basilar.sparse.solvers import PaperLCA, Solver
from basilar.torch.devices import Coder, make_coder
from basilar.torch.guards import first_order, untraceable
from basilar.torch.padded_coder import UnevenCoder
from basilar.torch.padding import Lengths, as_lengths


class LcaOutput(NamedTuple):
    coefficients: Tensor
    """(channels, frames) or (batch, channels, frames), as `Spikegram.dense` gives them."""
    loss: Tensor
    """The energy, averaged over the batch; under PaperLCA, summed over the iterations."""
    state: Tensor | None
    """PaperLCA's potentials, to go on from. No gradient passes through them."""


@untraceable
def lca(
    x: Tensor,
    atoms: Tensor,
    stride: int,
    solver: Solver,
    pad: bool = False,
    truncate: int | None = 8,
    state: Tensor | None = None,
    *,
    fs: float | None = None,
    lengths: Lengths | None = None,
) -> LcaOutput:
    """Code `x`, (time,) or (batch, time), with `atoms` of unit energy, (channels, length).

    Gradients flow from the loss and the coefficients to `x` and `atoms`. Under PaperLCA they pass
    straight through the threshold, and are cut after every `truncate` iterations, or never if that
    is None. Under the other solvers the loss is differentiated at fixed coefficients a, and the
    coefficients as a + Dᵀ(x - Da). Solvers without a `threshold` need the sample rate, `fs`.

    With the `lengths` of a padded batch, each clip is coded without its padding, and the
    coefficients after its last frame are zero.
    """
    _check_tensors(x, atoms)
    if not isinstance(solver, Solver):
        raise TypeError(f"solver must be PaperLCA(), LCA() or MatchingPursuit(), not {solver!r}")
    if fs is None and solver.threshold is None:
        raise ValueError("a solver without a threshold follows the sound over time, so pass fs=")
    rate = 48000 if fs is None else as_sound_rate(fs)  # with a threshold, it only sizes the tiles
    ends = None if lengths is None else as_lengths(lengths, x)
    threads, stride = torch.get_num_threads(), check_count("stride", stride)
    # Clips of different lengths are coded side by side, but a CUDA stream is one thread's own.
    workers = 1 if ends is None or x.is_cuda else min(threads, len(set(ends)))
    coder = make_coder(rate, _plain(atoms), stride, solver, pad, threads // workers)
    if ends is not None:
        coder = UnevenCoder(coder, ends, workers, has_state=isinstance(solver, PaperLCA))
    sounds = x if x.ndim == 2 else x[None]
    if state is not None:
        if not isinstance(solver, PaperLCA):
            raise ValueError("only PaperLCA can go on from a state")
        shape = (len(sounds), coder.frames(x.shape[-1]), len(atoms))
        if not isinstance(state, Tensor) or state.shape != shape or state.device != x.device:
            raise ValueError("state must come from a call with the same sizes, device and pad")
        state = _plain(state)
    # No solver takes more iterations than this.
    stretch = 10**6 if truncate is None else check_count("truncate", truncate)
    arguments = sounds, atoms, coder, stretch, state
    coefficients, losses, state = _Coding.apply(*arguments)  # type: ignore[no-untyped-call]
    return LcaOutput(coefficients if x.ndim == 2 else coefficients[0], losses.mean(), state)


class _Coding(Function):
    @staticmethod
    def forward(
        ctx: Any, sounds: Tensor, atoms: Tensor, coder: Coder, truncate: int, state: Tensor | None
    ) -> tuple[Tensor, Tensor, Tensor | None]:
        coefficients, losses, potentials = coder.forward(_plain(sounds), state)
        ctx.coder, ctx.truncate = coder, truncate
        ctx.save_for_backward(sounds, atoms, coefficients if potentials is None else state)
        ctx.set_materialize_grads(False)
        if potentials is not None:
            ctx.mark_non_differentiable(potentials)
        return coefficients, losses, potentials

    @staticmethod
    @first_order
    def backward(
        ctx: Any, at_coefficients: Tensor | None, at_losses: Tensor | None, _: None
    ) -> tuple[Tensor | None, ...]:
        sounds, _atoms, start = ctx.saved_tensors
        at_atoms, at_sounds = ctx.coder.backward(
            _plain(sounds),
            None if start is None else _plain(start),
            ctx.truncate,
            _plain(sounds.new_zeros(len(sounds)) if at_losses is None else at_losses),
            None if at_coefficients is None else _plain(at_coefficients),
            ctx.needs_input_grad[0],
        )
        return at_sounds, at_atoms, None, None, None


def _plain(tensor: Tensor) -> Tensor:
    return tensor.detach().resolve_neg().float().contiguous()


def _check_tensors(x: Tensor, atoms: Tensor) -> None:
    for name, tensor in ("x", x), ("atoms", atoms):
        if not isinstance(tensor, Tensor) or not tensor.is_floating_point():
            kind = tensor.dtype if isinstance(tensor, Tensor) else type(tensor).__name__
            raise TypeError(f"{name} must be a floating-point tensor, not {kind}")
    refuse_time_first(tuple(x.shape))
    if x.ndim not in (1, 2) or x.numel() == 0:
        raise ValueError(f"x must be (time,) or (batch, time), and not empty: {tuple(x.shape)}")
    if atoms.ndim != 2:
        raise ValueError(f"atoms must be (channels, length), not {tuple(atoms.shape)}")
    if atoms.device != x.device:
        raise ValueError(f"x is on {x.device} but the atoms are on {atoms.device}")
