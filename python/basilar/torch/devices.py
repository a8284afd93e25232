"""The forward and backward passes of sparse coding on each device: all calls into the core."""

from functools import lru_cache
from typing import Protocol

import numpy as np
import torch
from torch import Tensor

from basilar import _core
from basilar.checks.samples import Samples
from basilar.sparse import gpu
from basilar.sparse.solvers import PaperLCA, Solver
from basilar.sparse.tensors import DeviceArrays


class Coder(Protocol):
    """One set of atoms and a solver. Tensors are detached, contiguous float32 on its device."""

    def frames(self, samples: int) -> int: ...

    def forward(self, sounds: Tensor, state: Tensor | None) -> tuple[Tensor, Tensor, Tensor | None]:
        """Coefficients (batch, channels, frames), losses (batch,) and the new state.

        A state is PaperLCA's potentials, (batch, frames, channels); other solvers have none.
        """

    def backward(
        self,
        sounds: Tensor,
        start: Tensor | None,
        truncate: int,
        grad_losses: Tensor,
        grad_coefficients: Tensor | None,
        to_sounds: bool,
    ) -> tuple[Tensor, Tensor | None]:
        """The gradients at the atoms and, if `to_sounds`, at the sounds.

        `start` is the state that `forward` took under PaperLCA, else the coefficients it gave.
        """


# A forward pass leaves its coder for the backward pass, since a GPU's tables take time to send.
_waiting: dict[tuple[object, ...], Coder] = {}
_MAX_WAITING = 4


def make_coder(
    fs: float, atoms: Tensor, stride: int, solver: Solver, pad: bool, threads: int, again: bool
) -> Coder:
    """For the device that holds the atoms. `again` takes the coder of the same call before."""
    if not (atoms.is_cpu or atoms.is_cuda):
        raise ValueError(f"sparse coding takes CPU or CUDA tensors, not {atoms.device.type} ones")
    of_dictionary = fs, atoms.cpu().numpy().tobytes(), tuple(atoms.shape), stride
    key = *of_dictionary, atoms.device, solver, pad, threads
    if again and (waiting := _waiting.pop(key, None)):
        return waiting
    settings = _dictionary(*of_dictionary), solver, pad, threads
    coder = CudaCoder(*settings, atoms) if atoms.is_cuda else CpuCoder(*settings)
    if not again:
        _waiting[key] = coder
        for old in list(_waiting)[:-_MAX_WAITING]:
            _waiting.pop(old, None)
    return coder


@lru_cache(maxsize=1)
def _dictionary(fs: float, atoms: bytes, shape: tuple[int, ...], stride: int) -> _core.Dictionary:
    """The last one is kept, since its tables take longer to make than a word does to code."""
    return _core.Dictionary(fs, np.frombuffer(atoms, np.float32).reshape(shape), stride)


class CpuCoder:
    def __init__(
        self, dictionary: _core.Dictionary, solver: Solver, pad: bool, threads: int
    ) -> None:
        self._native = _core.DifferentiableCoder(dictionary, solver._native(), pad, threads)

    def frames(self, samples: int) -> int:
        return self._native.frames(samples)

    def forward(self, sounds: Tensor, state: Tensor | None) -> tuple[Tensor, Tensor, Tensor | None]:
        coefficients, losses, potentials = self._native.forward(sounds.numpy(), _array(state))
        return torch.from_numpy(coefficients), torch.from_numpy(losses), _tensor(potentials)

    def backward(
        self,
        sounds: Tensor,
        start: Tensor | None,
        truncate: int,
        grad_losses: Tensor,
        grad_coefficients: Tensor | None,
        to_sounds: bool,
    ) -> tuple[Tensor, Tensor | None]:
        from_above = grad_losses.numpy(), _array(grad_coefficients)
        grad_atoms, grad_sounds = self._native.backward(
            sounds.numpy(), _array(start), truncate, *from_above, to_sounds
        )
        return torch.from_numpy(grad_atoms), _tensor(grad_sounds)


class CudaCoder:
    """Tensors are read and written in place, on the stream that is current at each call."""

    def __init__(
        self, dictionary: _core.Dictionary, solver: Solver, pad: bool, threads: int, atoms: Tensor
    ) -> None:
        device = DeviceArrays([atoms]).device
        self._native = gpu.differentiable_coder(device, dictionary, solver, pad, threads)
        self._shape, self._has_state = atoms.shape, isinstance(solver, PaperLCA)

    def frames(self, samples: int) -> int:
        return self._native.frames(samples)

    @gpu.making_room
    def forward(self, sounds: Tensor, state: Tensor | None) -> tuple[Tensor, Tensor, Tensor | None]:
        clips, channels, frames = len(sounds), self._shape[0], self.frames(sounds.shape[1])
        potentials = sounds.new_empty(clips, frames, channels) if self._has_state else None
        outputs = sounds.new_empty(clips, channels, frames), sounds.new_empty(clips), potentials
        addresses = [_address(tensor) for tensor in outputs]
        self._native.forward(_rows(sounds), _address(state), addresses, *_placement(sounds))
        return outputs

    @gpu.making_room
    def backward(
        self,
        sounds: Tensor,
        start: Tensor | None,
        truncate: int,
        grad_losses: Tensor,
        grad_coefficients: Tensor | None,
        to_sounds: bool,
    ) -> tuple[Tensor, Tensor | None]:
        outputs = sounds.new_empty(self._shape), torch.empty_like(sounds) if to_sounds else None
        addresses = [_address(tensor) for tensor in (grad_losses, grad_coefficients, *outputs)]
        self._native.backward(
            _rows(sounds), _address(start), truncate, addresses, *_placement(sounds)
        )
        return outputs


def _address(tensor: Tensor | None) -> int:
    return 0 if tensor is None else tensor.data_ptr()


def _rows(sounds: Tensor) -> tuple[int, int, int]:
    return sounds.data_ptr(), sounds.shape[0], sounds.shape[1]


def _placement(sounds: Tensor) -> tuple[int, int]:
    return DeviceArrays([sounds]).stream, gpu.most_bytes()


def _array(tensor: Tensor | None) -> Samples | None:
    return None if tensor is None else tensor.numpy()


def _tensor(array: Samples | None) -> Tensor | None:
    return None if array is None else torch.from_numpy(array)
