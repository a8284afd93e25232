"""The options of a call, checked and made hashable so that prepared pipelines can be reused."""

import os
from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple, TypedDict

import numpy as np
from numpy.typing import ArrayLike

from basilar.checks.arguments import as_flag, as_number, as_numbers, as_text, whole
from basilar.checks.samples import as_rate
from basilar.pipeline.frames import Frames

Channels = int | slice | Sequence[int]


class Options(TypedDict, total=False):
    """What a call or a stream takes beside its input."""

    level: float | None
    source_fs: float | None
    keep: str | Sequence[str] | None
    frames: Frames | None
    output_fs: float | None
    allow_negative: bool
    channels: Channels | None
    cf: ArrayLike | None
    seed: int | None
    clip: int
    trials: int | None
    threads: int | None


class Request(NamedTuple):
    """All that the design of a pipeline depends on, beside its models."""

    input_fs: float
    source_fs: float
    level: float | None
    keep: tuple[str, ...]
    frames: Frames | None
    output_fs: float | None
    allow_negative: bool
    channels: int | tuple[int, ...] | range | None
    trials: int
    input_channels: int
    cf: tuple[float, ...]


def make_request(options: Options, input_fs: float, input_channels: int = 0) -> Request:
    for name in options.keys() - Options.__optional_keys__:
        known = ", ".join(Options.__annotations__)
        raise TypeError(f"there is no option {name!r}; choose from: {known}")
    keep, frames, cf = options.get("keep"), options.get("frames"), options.get("cf")
    if not isinstance(frames, Frames | None):
        raise TypeError(f"frames must be a basilar.Frames(...), not {frames!r}")
    several = isinstance(keep, Iterable) and not isinstance(keep, str)
    kept = () if keep is None else tuple(keep) if several else (keep,)
    if keep is not None and not (kept and all(isinstance(name, str) for name in kept)):
        raise ValueError(f"keep must name at least one output, not be {keep!r}")
    trials, source_fs = options.get("trials"), _number(options, "source_fs")
    return Request(
        input_fs,
        input_fs if source_fs is None else as_rate(source_fs),
        _number(options, "level"),
        tuple(as_text("keep", name) for name in kept),
        frames,
        _number(options, "output_fs"),
        as_flag("allow_negative", options.get("allow_negative", False)),
        _hashable_channels(options.get("channels")),
        1 if trials is None else whole("trials", trials, 1, 2**31),
        input_channels,
        () if cf is None else tuple(as_numbers("cf", cf).ravel().tolist()),
    )


def channel_indices(channels: int | tuple[int, ...] | range, count: int) -> list[int]:
    """The indices that `channels=` picks out of `count`."""
    if isinstance(channels, int):
        if not 1 <= channels <= count:
            raise ValueError(f"channels={channels} asks for that many, but there are {count}")
        return [round(index) for index in np.linspace(0, count - 1, channels).tolist()]
    if isinstance(channels, range):
        indices = list(range(count)[channels.start : channels.stop : channels.step])
    else:
        for index in channels:
            if not -count <= index < count:
                raise ValueError(f"a channel index must be from 0 to {count - 1}, not {index}")
        indices = [index + count if index < 0 else index for index in channels]
    if not indices:
        raise ValueError(f"channels= picks none of the {count} channels")
    return indices


def choose_seed(seed: int | None) -> int:
    # A drawn seed has 53 bits, which every reader of JSON holds exactly.
    return int.from_bytes(os.urandom(8)) >> 11 if seed is None else whole("seed", seed, 0, 2**64)


def _number(options: Options, name: Literal["level", "source_fs", "output_fs"]) -> float | None:
    value = options.get(name)
    return None if value is None else as_number(name, value)


def _hashable_channels(channels: Channels | None) -> int | tuple[int, ...] | range | None:
    if channels is None:
        return None
    if isinstance(channels, slice):  # slices cannot be hashed before Python 3.12
        stop = 2**31 if channels.stop is None else channels.stop
        if channels.step is not None and channels.step < 1:
            raise ValueError("channel indices must ascend, so a slice needs a positive step")
        return range(channels.start or 0, stop, channels.step or 1)
    if type(channels) is int:  # of any size
        return channels
    indices = np.asarray(channels)
    if (indices.size and indices.dtype.kind not in "iu") or indices.ndim > 1:
        raise TypeError(f"channels must be a count, a slice or a list of indices, not {channels!r}")
    return tuple(indices.tolist()) if indices.ndim else int(indices)
