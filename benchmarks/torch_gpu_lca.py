"""The paper's iteration in PyTorch, as its authors have it and folded for the tensor cores."""

import functools
from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn.functional import conv1d, conv2d, conv_transpose1d, pad

import basilar as bs

Solve = Callable[[Tensor, Tensor, int, bs.PaperLCA, Callable], Tensor]

FOLD = 8  # frames
SYNTHESIS, FOLDED = "synthesis and projection", f"DᵀD, {FOLD} frames folded"


def update(
    potential: Tensor, drive: Tensor, overlap: Tensor, active: Tensor, step: float, limit: Tensor
) -> tuple[Tensor, Tensor]:
    potential = potential + step * (drive - potential - overlap + active)
    return potential, torch.where(potential.abs() > limit, potential, 0)


def iterate(
    drive: Tensor, overlap_of: Callable, limit: Tensor, solver: bs.PaperLCA, step: Callable
) -> Tensor:
    potential, active = torch.zeros_like(drive), torch.zeros_like(drive)
    for _ in range(solver.iterations):
        potential, active = step(potential, drive, overlap_of(active), active, solver.step, limit)
    return active


def by_synthesis(
    sounds: Tensor, atoms: Tensor, stride: int, solver: bs.PaperLCA, step: Callable
) -> Tensor:
    """Dᵀ(Da), as the authors compute it."""

    def overlap_of(active: Tensor) -> Tensor:
        return conv1d(conv_transpose1d(active, atoms, stride=stride), atoms, stride=stride)

    drive = conv1d(sounds[:, None], atoms, stride=stride)
    return iterate(drive, overlap_of, drive.new_full((), solver.threshold), solver, step)


def folded(
    sounds: Tensor, atoms: Tensor, stride: int, solver: bs.PaperLCA
) -> tuple[Tensor, Callable, Tensor]:
    """The drive, DᵀD and the thresholds. Folding frames into channels fills the tensor cores."""
    channels, _, length = atoms.shape
    reach = -(-((length - 1) // stride) // FOLD)  # in folded frames
    # The atoms of `FOLD` neighbouring frames are the channels of a dictionary with a longer stride.
    shifted = [pad(atoms, (i * stride, (FOLD - 1 - i) * stride)) for i in range(FOLD)]
    wide, hop = torch.cat(shifted), FOLD * stride
    table = conv1d(wide, wide, stride=hop, padding=reach * hop)

    frames = (sounds.shape[-1] - length) // stride + 1
    drive = conv1d(pad(sounds[:, None], (0, -frames % FOLD * stride)), wide, stride=hop)
    limit = torch.full_like(drive[:1], solver.threshold)
    limit[:, ((frames - 1) % FOLD + 1) * channels :, -1] = torch.inf  # frames past the end
    table, drive, limit = (
        values[:, :, None].contiguous(memory_format=torch.channels_last)
        for values in (table, drive, limit)
    )
    return drive, lambda active: conv2d(active, table, padding=(0, reach)), limit


def by_table(
    sounds: Tensor, atoms: Tensor, stride: int, solver: bs.PaperLCA, step: Callable
) -> Tensor:
    """One convolution with DᵀD."""
    active = iterate(*folded(sounds, atoms, stride, solver), solver, step)
    channels, frames = len(atoms), (sounds.shape[-1] - atoms.shape[-1]) // stride + 1
    unfolded = active[:, :, 0].unflatten(1, (FOLD, channels)).permute(0, 2, 3, 1)
    return unfolded.flatten(2)[..., :frames]


FORMS: dict[str, Solve] = {SYNTHESIS: by_synthesis, FOLDED: by_table}


@torch.no_grad()
def captured(
    solve: Solve, sounds: Tensor, dictionary: bs.Dictionary, solver: bs.PaperLCA
) -> tuple[Callable[[], None], Tensor]:
    """A CUDA graph of a whole solve, and where its result goes."""
    atoms = torch.from_numpy(dictionary.atoms).to(sounds.device)[:, None]
    torch.compiler.reset()
    step = torch.compile(update, dynamic=False)
    return graph_of(functools.partial(solve, sounds, atoms, dictionary.stride, solver, step))


def graph_of(call: Callable[[], Tensor]) -> tuple[Callable[[], None], Tensor]:
    """With cuDNN's best TF32 kernels."""
    torch.backends.cudnn.benchmark = torch.backends.cudnn.allow_tf32 = True
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):
        call()  # compiles and tunes, which a capture cannot
    torch.cuda.synchronize()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        result = call()

    def replay(_inputs: object = call) -> None:  # the graph reads their memory
        graph.replay()

    return replay, result
