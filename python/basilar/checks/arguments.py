"""Checks of an argument's type or range, so that a wrong one is named before the core sees it.

NumPy's scalars pass, and so do the arrays without axes that `np.load` makes of them.
"""

import operator
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from basilar import _core


def unwrapped(value: Any) -> Any:
    is_scalar = isinstance(value, np.generic | np.ndarray) and value.ndim == 0
    return value.item() if is_scalar else value


def as_number(name: str, given: object) -> float:
    value = given if type(given) in (int, float) else unwrapped(given)
    if isinstance(value, bool) or not isinstance(value, float | int | Real):
        raise TypeError(f"{name} must be a number, not {given!r}")
    try:
        return float(value)
    except OverflowError:
        raise ValueError(f"{name} is too large") from None


def as_numbers(name: str, given: object) -> NDArray[np.float64]:
    array = np.asarray(given)
    if array.dtype.kind not in "fiu":
        raise TypeError(f"{name} must be numbers, not {given!r}")
    return array.astype(np.float64)


def as_flag(name: str, given: object) -> bool:
    value = unwrapped(given)
    if not isinstance(value, int) or value not in (0, 1):
        raise TypeError(f"{name} must be true or false, not {given!r}")
    return bool(value)


def as_text(name: str, given: object) -> str:
    """Bytes of a command line that are no UTF-8 become question marks, which match no name."""
    if not isinstance(given, str):
        raise TypeError(f"{name} must be a string, not {given!r}")
    return given.encode(errors="replace").decode()


def whole(name: str, value: int, least: int, bound: int) -> int:
    if isinstance(value, bool) or not hasattr(value, "__index__") or not least <= value < bound:
        raise ValueError(
            f"{name} must be a whole number from {least} to {bound - 1}, not {value!r}"
        )
    return operator.index(value)


def check_count(name: str, value: int) -> int:
    """Refuse what is no positive whole number, or too large for the core even to judge."""
    if isinstance(value, bool) or not hasattr(value, "__index__"):
        raise TypeError(f"{name} must be a whole number, not {value!r}")
    if value < 1:
        raise ValueError(f"{name} must be at least 1, not {value}")
    if value > 10**6:
        raise ValueError(f"{name} is too large: {value}")
    return operator.index(value)


def as_threads(threads: int | None) -> int | None:
    return None if threads is None else whole("threads", threads, 1, 4096)


def thread_count(threads: int | None) -> int:
    """None stands for all the CPUs that the process may use."""
    return threads or _core.available_threads()
