"""Sparse coding of a padded batch."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import reduce
from typing import TypeVar

import torch
from torch import Tensor

from basilar.torch.devices import Coder

Returned = TypeVar("Returned")


class UnevenCoder:
    """Gives `coder` the clips of each length as a batch of their own, without their padding.

    Every clip's frames start at the same sample, so only their number differs.
    """

    def __init__(self, coder: Coder, lengths: Sequence[int], workers: int, has_state: bool) -> None:
        self._coder, self._workers, self._has_state = coder, workers, has_state
        self._rows: dict[int, list[int]] = {}
        for row, length in enumerate(lengths):
            self._rows.setdefault(length, []).append(row)

    def frames(self, samples: int) -> int:
        return self._coder.frames(samples)

    def forward(self, sounds: Tensor, state: Tensor | None) -> tuple[Tensor, Tensor, Tensor | None]:
        def code(rows: list[int], length: int) -> tuple[Tensor, Tensor, Tensor | None]:
            own_state = _cut(state, rows, 1, self.frames(length))
            return self._coder.forward(sounds[rows, :length].contiguous(), own_state)

        coefficients, losses, states = zip(*self._each(code), strict=True)
        frames = self.frames(sounds.shape[1])
        return (
            self._joined(coefficients, 2, frames),
            self._joined(losses, 0, len(sounds)),
            None if states[0] is None else self._joined(states, 1, frames),
        )

    def backward(
        self,
        sounds: Tensor,
        start: Tensor | None,
        truncate: int,
        grad_losses: Tensor,
        grad_coefficients: Tensor | None,
        to_sounds: bool,
    ) -> tuple[Tensor, Tensor | None]:
        def back(rows: list[int], length: int) -> tuple[Tensor, Tensor | None]:
            frames = self.frames(length)
            return self._coder.backward(
                sounds[rows, :length].contiguous(),
                _cut(start, rows, 1 if self._has_state else 2, frames),
                truncate,
                grad_losses[rows],
                _cut(grad_coefficients, rows, 2, frames),
                to_sounds,
            )

        grad_atoms, grad_sounds = zip(*self._each(back), strict=True)
        joined = self._joined(grad_sounds, 1, sounds.shape[1]) if to_sounds else None
        return reduce(torch.add, grad_atoms), joined

    def _each(self, work: Callable[[list[int], int], Returned]) -> list[Returned]:
        def named(length: int) -> Returned:
            rows = self._rows[length]
            try:
                return work(rows, length)
            except ValueError as error:  # the core numbers only the clips that it was given
                raise ValueError(f"among the clips {rows} of the batch, {error}") from None

        if self._workers == 1:
            return list(map(named, self._rows))
        with ThreadPoolExecutor(self._workers) as pool:
            return list(pool.map(named, self._rows))

    def _joined(self, parts: Sequence[Tensor], dim: int, size: int) -> Tensor:
        """In the batch's order, and filled up with zeros to `size` along `dim`."""
        shape = [sum(map(len, parts)), *parts[0].shape[1:]]
        shape[dim] = size
        joined = parts[0].new_zeros(shape)
        for rows, part in zip(self._rows.values(), parts, strict=True):
            (joined.narrow(dim, 0, part.shape[dim]) if dim else joined)[rows] = part
        return joined


def _cut(tensor: Tensor | None, rows: list[int], dim: int, size: int) -> Tensor | None:
    return None if tensor is None else tensor.narrow(dim, 0, size)[rows].contiguous()
