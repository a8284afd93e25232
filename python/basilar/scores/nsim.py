"""The neurogram similarity index (Hines and Harte 2010 and 2012)."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from basilar import _core
from basilar.checks.arguments import as_number
from basilar.data.signal import Signal


def nsim(
    reference: Signal | ArrayLike,
    degraded: Signal | ArrayLike,
    *,
    intensity_range: float | None = None,
    c1: float = 0.01**2,
    c2: float = 0.03**2 / 2,
    window: str = "gaussian",
) -> float:
    """How alike two neurograms are: 1 if they are the same, and about 0 if they are unrelated.

    Args:
        reference: A neurogram of (channels, time), such as `neurogram` gives.
        degraded: Another of that shape, aligned with it and on the same scale.
        intensity_range: L, in the neurograms' unit. Default: the reference's largest value.
        c1: Steadies the comparison of local means; in units of L².
        c2: Steadies the comparison of local structure; in units of L².
        window: The local 3 × 3 window: "gaussian", with an SD of 0.5, or "flat".
    """
    if window not in ("gaussian", "flat"):
        raise ValueError(f'the window must be "gaussian" or "flat", not {window!r}')
    r, d = _plane("reference", reference), _plane("degraded", degraded)
    if r.shape != d.shape:
        raise ValueError(f"the neurograms must have one shape, not {r.shape} and {d.shape}")
    if isinstance(reference, Signal) and isinstance(degraded, Signal):
        for name, what in {"fs": "bins", "cf": "channels", "unit": "units"}.items():
            if not np.array_equal(getattr(reference, name), getattr(degraded, name)):
                raise ValueError(f"the neurograms have different {what}: their {name} differs")
    span = None if intensity_range is None else as_number("intensity_range", intensity_range)
    return _core.nsim(r, d, span, as_number("c1", c1), as_number("c2", c2), window == "flat")


def _plane(name: str, neurogram: Signal | ArrayLike) -> NDArray[np.float64]:
    values = np.asarray(neurogram)
    if values.dtype.kind not in "fiub":
        raise TypeError(
            f"the {name} neurogram must be a Signal or an array of numbers, not "
            f"{type(neurogram).__name__}; basilar.neurogram makes one from spikes"
        )
    if values.ndim != 2:
        raise ValueError(f"the {name} neurogram must be (channels, time), not {values.shape}")
    return np.ascontiguousarray(values, np.float64)
