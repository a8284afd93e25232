"""The training step on a GPU, against PyTorch's autograd on the same card."""

import functools
from collections.abc import Callable, Iterator

import numpy as np
import torch
from torch import Tensor

from basilar.reference import learning as reference
from basilar.sparse import gpu
from cuda_timing import (
    BATCH,
    DICTIONARY,
    FS,
    PAPER,
    SPEED_UP_TARGETS,
    TRUNCATE,
    difference,
    gpu_seconds,
    gradient,
    training_step,
    words,
)
from harness import Row, ratio
from torch_gpu_lca import FOLDED, SYNTHESIS, folded, graph_of


def run() -> Iterator[Row]:
    if "GPU" in gpu.describe():
        return
    for batch in BATCH, 8:
        for name, unbroken in ("padded words", False), ("unbroken speech", True):
            yield from against_autograd(name, words(batch, unbroken=unbroken))


def by_synthesis(sounds: Tensor, atoms: Tensor) -> Tensor:
    return reference.lca(sounds, atoms, DICTIONARY.stride, PAPER, TRUNCATE)[1]


def fire(
    u: Tensor, a: Tensor, overlap: Tensor, drive: Tensor, limit: Tensor
) -> tuple[Tensor, Tensor, Tensor]:
    """One iteration, and the term that gives its sparsity cost the paper's gradient."""
    u = u + PAPER.step * (drive - u - overlap + a)
    fired = torch.where(u.abs() > limit, u, 0).detach()
    change = (u - u.detach()) * limit.isfinite()
    return u, fired + change, ((u.detach() - fired) * change).sum()


def error(a: Tensor, overlap: Tensor, drive: Tensor) -> Tensor:
    return (a * (overlap / 2 - drive)).sum()


def by_table(sounds: Tensor, atoms: Tensor, fuse: Callable) -> Tensor:
    """The loss but for terms that have no gradient."""
    drive, overlap_of, limit = folded(sounds, atoms[:, None], DICTIONARY.stride, PAPER)
    step, error_of = fuse(fire), fuse(error)
    u, a, loss = torch.zeros_like(drive), torch.zeros_like(drive), 0
    for iteration in range(PAPER.iterations):
        if iteration % TRUNCATE == 0:
            u, a = u.detach(), a.detach()
            overlap = overlap_of(a)
        u, a, cost = step(u, a, overlap, drive, limit)
        overlap = overlap_of(a)
        loss = loss + cost + error_of(a, overlap, drive)
    return loss / len(sounds)


def against_autograd(name: str, clips: np.ndarray) -> Iterator[Row]:
    ours, expected = training_step(name, clips)
    yield ours
    inputs = torch.from_numpy(clips).cuda(), torch.from_numpy(DICTIONARY.atoms).cuda()
    fuse = functools.cache(functools.partial(torch.compile, dynamic=False))
    forms = {SYNTHESIS: by_synthesis, FOLDED: functools.partial(by_table, fuse=fuse)}
    for form, loss_of in forms.items():
        torch.compiler.reset()
        replay, found = graph_of(functools.partial(gradient, loss_of, *inputs))
        theirs = gpu_seconds(replay, 3) / (clips.size / FS)
        assert difference(found, expected) < 0.1, form  # TF32 rounds its operands to ten bits
        target = SPEED_UP_TARGETS[form] if len(clips) == BATCH else None
        yield ratio(ours.work, f"autograd, {form}", 1 / ours.value, theirs, target)
        del replay, found  # a graph holds every iteration's activations
