"""The axes of signals and spike trains: their names, classes of fibres, and selections."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

FIBER_CLASSES = ("low", "medium", "high")
EARS = ("left", "right")

Selection = int | str | slice | ArrayLike | None
FiberRuns = tuple[tuple[str, int], ...]
"""Neighbouring fibres as pairs of a class and a count; empty if their classes are unknown."""


def generic_dims(ndim: int, has_lags: bool) -> tuple[str, ...]:
    known = ("lag", "channel", "time")[not has_lags :][-ndim:]
    return (*(f"dim_{axis}" for axis in range(ndim - len(known))), *known)


def classes_of(runs: FiberRuns) -> NDArray[np.str_] | None:
    return np.repeat([name for name, _ in runs], [count for _, count in runs]) if runs else None


def kept_runs(runs: FiberRuns, kept: NDArray[np.int64]) -> FiberRuns:
    """Of the fibres with these ascending indices."""
    counts = np.diff(np.searchsorted(kept, np.cumsum([0, *(count for _, count in runs)])))
    return tuple((name, int(count)) for (name, _), count in zip(runs, counts, strict=True) if count)


def saved_runs(meta: dict[str, Any], fibers: int) -> FiberRuns:
    runs = tuple((name, count) for name, count in meta.get("fiber_runs", ()))
    valid = all(name in FIBER_CLASSES and type(count) is int and count > 0 for name, count in runs)
    if runs and not (valid and sum(count for _, count in runs) == fibers):
        raise ValueError("its classes of fibers are malformed")
    return runs


def chosen_indices(axis: str, chosen: Any, count: int, runs: FiberRuns) -> NDArray[np.int64]:
    """What an index, a slice, ascending indices, a mask or names pick of `count`."""
    picked = list(chosen) if type(chosen) is tuple else chosen
    if not isinstance(picked, slice) and np.asarray(picked).dtype.kind == "U":
        picked = _named(axis, np.atleast_1d(picked).tolist(), count, runs)
    try:
        kept = np.atleast_1d(np.arange(count)[picked])
    except IndexError as error:
        raise IndexError(f"{axis}={chosen!r} does not fit {count} {axis}s: {error}") from None
    if kept.ndim != 1 or len(kept) == 0 or (np.diff(kept) <= 0).any():
        raise ValueError(f"{axis}={chosen!r} must pick at least one {axis}, in ascending order")
    return kept


def _named(axis: str, wanted: list[str], count: int, runs: FiberRuns) -> NDArray[np.bool_]:
    names = classes_of(runs) if axis == "fiber" else EARS if (axis, count) == ("ear", 2) else None
    if names is None:
        raise ValueError(f"these {axis}s have no known names, so pick them by index, not {wanted}")
    for name in wanted:
        if name not in names:
            raise ValueError(f"no {axis} is {name!r}; there are: {', '.join(dict.fromkeys(names))}")
    return np.isin(names, wanted)
