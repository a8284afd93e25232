"""The paper's learning rule under PyTorch's autograd (Bahadi, Rouat and Plourde 2021).

The rule is no derivative of the loss, so only automatic differentiation can check it.
Equations and symbols: docs/equations/lca.md.
"""

from torch import Tensor, zeros_like
from torch.nn.functional import conv1d, conv_transpose1d, hardshrink, pad, relu, softshrink

from basilar.sparse.solvers import PaperLCA


def synthesize(coefficients: Tensor, atoms: Tensor, stride: int, samples: int) -> Tensor:
    """Da, (batch, samples)."""
    sound = conv_transpose1d(coefficients, atoms[:, None], stride=stride)[:, 0]
    return pad(sound, (0, samples - sound.shape[-1]))


def project(sounds: Tensor, atoms: Tensor, stride: int) -> Tensor:
    """Dᵀs, (batch, channels, frames)."""
    return conv1d(sounds[:, None], atoms[:, None], stride=stride)


def lca(
    sounds: Tensor,
    atoms: Tensor,
    stride: int,
    solver: PaperLCA,
    truncate: int | None = None,
    potential: Tensor | None = None,
) -> tuple[Tensor, Tensor, Tensor]:
    """The coefficients, the loss and the potentials, for a solver with a threshold and a step."""
    threshold, step, kind = solver.threshold, solver.step, solver.nonlinearity
    assert threshold is not None and step is not None

    def activation(u: Tensor) -> Tensor:
        if kind == "nonnegative":
            return relu(u - threshold)
        return hardshrink(u, threshold) if kind == "hard" else softshrink(u, threshold)

    def residual_of(a: Tensor) -> Tensor:
        return sounds - synthesize(a, atoms, stride, sounds.shape[-1])

    u = zeros_like(project(sounds, atoms.detach(), stride)) if potential is None else potential
    a, loss = activation(u), sounds.new_zeros(())
    for iteration in range(solver.iterations):
        if iteration % (truncate or solver.iterations) == 0:
            u, a = u.detach(), a.detach()
            residual = residual_of(a)
        u = u + step * (project(residual, atoms, stride) + a - u)
        fired = activation(u.detach())
        change = u - u.detach()  # zero, with the gradient of u
        a = fired + change
        residual = residual_of(a)
        cost = (
            fired.count_nonzero().to(u.dtype) * threshold**2 / 2
            if kind == "hard"
            else fired.abs().sum() * threshold
        )
        loss = loss + residual.square().sum() / 2 + cost + ((u.detach() - fired) * change).sum()
    return a, loss / len(sounds), u.detach()
