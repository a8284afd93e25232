"""Calls into the CUDA extension, which loads when it is first needed."""

import functools
import importlib
import math
import os
import re
import sys
from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate, pairwise
from typing import TYPE_CHECKING, Any, NamedTuple, ParamSpec, Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray

from basilar import _core
from basilar.sparse.dictionary import Dictionary
from basilar.sparse.solvers import Solver

SPIKE_TYPES = ("int32", "int64", "float32")
"""Of channel, sample and amplitude."""

_Arguments = ParamSpec("_Arguments")
_Answer = TypeVar("_Answer")


class _Extension:
    def __getattr__(self, name: str) -> Any:
        try:
            return getattr(importlib.import_module("basilar._cuda"), name)
        except ModuleNotFoundError:
            raise RuntimeError(
                "basilar was built without CUDA; reinstall it with nvcc 12 or newer on the PATH"
            ) from None


if TYPE_CHECKING:
    from basilar import _cuda
else:
    _cuda = _Extension()


class Arrays(Protocol):
    """Where a call's sounds and spikes are, and of which library."""

    device: int
    stream: int
    on_device: bool

    def empty(self, count: int, dtype: str) -> Any: ...
    def address(self, array: Any) -> int: ...
    def contiguous(self, array: Any) -> Any: ...
    def concatenate(self, parts: Sequence[Any]) -> Any: ...
    def to_numpy(self, array: Any) -> NDArray[Any]: ...


class HostArrays:
    """NumPy arrays, which are copied to a GPU and back."""

    stream = 0
    on_device = False

    def __init__(self, device: object) -> None:
        index = parse_device(device)
        self.device = _cuda.current_device() if index is None else index

    def empty(self, count: int, dtype: str) -> NDArray[Any]:
        return np.empty(count, dtype)

    def address(self, array: NDArray[Any]) -> int:
        return array.ctypes.data

    def contiguous(self, array: NDArray[Any]) -> NDArray[Any]:
        return np.ascontiguousarray(array)

    def concatenate(self, parts: Sequence[NDArray[Any]]) -> NDArray[Any]:
        return np.concatenate(parts)

    def to_numpy(self, array: NDArray[Any]) -> NDArray[Any]:
        return array


class Encoded(NamedTuple):
    spikes: list[Any]
    """Channel, sample and amplitude, of all clips end to end."""
    offsets: list[int]
    summaries: list[_core.CodeSummary]

    def by_clip(self, arrays: Arrays) -> Iterator[tuple[list[NDArray[Any]], _core.CodeSummary]]:
        spikes = [arrays.to_numpy(values) for values in self.spikes]
        for (start, end), summary in zip(pairwise(self.offsets), self.summaries, strict=True):
            yield [values[start:end] for values in spikes], summary


def is_cpu(device: object) -> bool:
    return str(device) == "cpu"


def parse_device(device: object) -> int | None:
    """The index in "cuda:1" or a `torch.device`; None for "cuda", which is the current GPU."""
    match = re.fullmatch(r"cuda(?::(\d{1,6}))?", str(device))
    if not match:
        raise ValueError(f"device must be 'cpu', 'cuda' or 'cuda:<index>', not {device!r}")
    return None if match[1] is None else int(match[1])


def describe() -> dict[str, str]:
    """What was built, and which GPUs it finds."""
    facts = {}
    try:
        facts["GPU kernels"] = _cuda.build_description()
        for index, (name, major, minor, size) in enumerate(_cuda.devices()):
            facts[f"cuda:{index}"] = f"{name}, sm_{major}{minor}, {size / 2**30:.0f} GB"
    except RuntimeError as error:
        facts["GPU"] = f"none ({error})"
    return facts


def making_room(call: Callable[_Arguments, _Answer]) -> Callable[_Arguments, _Answer]:
    """PyTorch keeps the memory that it frees, so a call that finds none asks for it and retries."""

    @functools.wraps(call)
    def retried(*arguments: _Arguments.args, **options: _Arguments.kwargs) -> _Answer:
        try:
            return call(*arguments, **options)
        except MemoryError:
            if "torch" not in sys.modules:
                raise
        sys.modules["torch"].cuda.empty_cache()
        return call(*arguments, **options)

    return retried


@making_room
def encode(
    arrays: Arrays,
    clips: Sequence[Any],
    dictionary: Dictionary,
    solver: Solver,
    pad: bool,
    threads: int | None = None,
) -> Encoded:
    """Each clip must be contiguous float32."""
    parts: list[list[Any]] = []

    def allocate(count: int) -> list[int]:
        parts.append([arrays.empty(count, dtype) for dtype in SPIKE_TYPES])
        return [arrays.address(values) for values in parts[-1]]

    results = _cuda.encode(
        _on_device(dictionary, arrays.device),
        [(arrays.address(clip), clip.shape[0]) for clip in clips],
        allocate,
        solver._native(),
        pad,
        arrays.on_device,
        arrays.stream,
        most_bytes(),
        threads,
    )
    joined = map(arrays.concatenate, zip(*parts, strict=True))
    return Encoded(
        parts[0] if len(parts) == 1 else list(joined),
        [0, *accumulate(count for count, _ in results)],
        [summary for _, summary in results],
    )


def long_encoder(
    device: object, dictionary: Dictionary, solver: Solver, pad: bool, threads: int | None
) -> _core.LongEncoder:
    tables = _on_device(dictionary, HostArrays(device).device)
    return _cuda.LongEncoder(tables, solver._native(), pad, most_bytes(), threads)


@making_room
def differentiable_coder(
    device: int, dictionary: _core.Dictionary, solver: Solver, pad: bool, threads: int
) -> "_cuda.DifferentiableCoder":
    return _cuda.DifferentiableCoder(dictionary, device, solver._native(), pad, threads)


@making_room
def decode(
    arrays: Arrays,
    dictionary: Dictionary,
    spikes: Sequence[Any],
    clips: Sequence[tuple[int, int]],
    first: int = 0,
) -> Any:
    """(clips, samples) from sample `first` on. A clip is its numbers of spikes and of samples."""
    total = sum(count for count, _ in clips)
    for values, dtype in zip(spikes, SPIKE_TYPES, strict=True):
        if str(values.dtype).removeprefix("torch.") != dtype or values.shape != (total,):
            raise ValueError(
                f"channel, sample and amplitude must be {', '.join(SPIKE_TYPES)}, "
                f"each of length {total}"
            )
    spikes = [arrays.contiguous(values) for values in spikes]
    longest = max((samples for _, samples in clips), default=0)
    sounds = arrays.empty(len(clips) * longest, "float32")
    _cuda.decode(
        dictionary._native,
        arrays.device,
        [arrays.address(values) for values in spikes],
        total,
        clips,
        (arrays.address(sounds), len(sounds)),
        first,
        arrays.on_device,
        arrays.stream,
    )
    return sounds.reshape(len(clips), longest)


@functools.lru_cache(maxsize=4)
def _on_device(dictionary: Dictionary, device: int) -> "_cuda.DeviceDictionary":
    return _cuda.DeviceDictionary(dictionary._native, device)


def most_bytes() -> int:
    text = os.environ.get("BASILAR_CUDA_MEGABYTES")
    if not text:
        return 0
    if not re.fullmatch(r"\d{1,9}(\.\d*)?", text) or float(text) == 0:
        raise ValueError(f"BASILAR_CUDA_MEGABYTES must be a positive number, not {text!r}")
    return math.ceil(float(text) * 2**20)
