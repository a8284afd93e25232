"""The output of a model: values by channel and time, with what is needed to read them."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin
from numpy.typing import DTypeLike, NDArray

from basilar.checks.arguments import as_number
from basilar.checks.samples import Samples

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def is_axis(values: NDArray[Any]) -> bool:
    """Whether a saved array can be CFs or lags."""
    return bool(
        values.dtype == np.float64 and np.isfinite(values).all() and (np.diff(values) >= 0).all()
    )


class Signal(NDArrayOperatorsMixin):
    """Float32 `values` of shape (..., channels, time). Indexing and arithmetic give plain arrays.

    Column n lies at `start + n / fs` seconds; for a frame that is its centre. `cf` ascends, in Hz,
    and is None if the input's channels had none. An auditory image is (..., lags, channels, time),
    and has `lags` in seconds.
    """

    __slots__ = ("cf", "fs", "lags", "name", "start", "unit", "values")

    def __init__(
        self,
        values: Samples,
        fs: float,
        cf: NDArray[np.float64] | None = None,
        unit: str = "",
        start: float = 0.0,
        name: str = "",
        lags: NDArray[np.float64] | None = None,
    ) -> None:
        self.values = values
        self.fs = fs
        self.cf = cf
        self.unit = unit
        self.start = start
        self.name = name
        self.lags = lags

    @property
    def shape(self) -> tuple[int, ...]:
        return self.values.shape

    @property
    def ndim(self) -> int:
        return self.values.ndim

    @property
    def dtype(self) -> np.dtype[np.float32]:
        return self.values.dtype

    @property
    def times(self) -> NDArray[np.float64]:
        """Of each column, in seconds."""
        return self.start + np.arange(self.shape[-1]) / self.fs

    def with_values(self, values: Samples) -> "Signal":
        return Signal(values, self.fs, self.cf, self.unit, self.start, self.name, self.lags)

    @staticmethod
    def concatenate(pieces: Sequence["Signal"]) -> "Signal":
        """Join the consecutive pieces that a stream gave."""
        if not pieces:
            raise ValueError("concatenate needs at least one piece")
        first = pieces[0]
        for piece in pieces:
            same_cf = piece.cf is first.cf or np.array_equal(piece.cf, first.cf)  # type: ignore[arg-type]
            if not (same_cf and (piece.fs, piece.unit) == (first.fs, first.unit)):
                raise ValueError(f"{piece!r} cannot be joined to {first!r}")
        return first.with_values(np.concatenate([piece.values for piece in pieces], axis=-1))

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        from basilar.plot import cochleagram, pitchogram

        return (cochleagram if self.lags is None else pitchogram)(self, ax)

    def _to_saved(self) -> tuple[dict[str, Any], dict[str, NDArray[Any]]]:
        meta = {"fs": self.fs, "unit": self.unit, "start": self.start}
        arrays = {"": self.values, "cf": self.cf, "lags": self.lags}
        return meta, {key: array for key, array in arrays.items() if array is not None}

    @staticmethod
    def _from_saved(name: str, meta: dict[str, Any], arrays: dict[str, NDArray[Any]]) -> "Signal":
        values, cf, lags = arrays[""], arrays.get("cf"), arrays.get("lags")
        fits = values.ndim >= 2 and (cf is None or cf.shape == values.shape[-2:-1])
        fits &= lags is None or lags.shape == values.shape[-3:-2]
        fits &= 0 not in values.shape[-2 if lags is None else -3 : -1]
        fits &= all(axis is None or is_axis(axis) for axis in (cf, lags))
        fits &= (
            0 < as_number("fs", meta["fs"]) <= 1e7 and abs(as_number("start", meta["start"])) < 1e15
        )
        if not (fits and values.dtype == np.float32 and isinstance(meta["unit"], str)):
            raise ValueError(f"its output {name} is malformed")
        return Signal(values, meta["fs"], cf, meta["unit"], meta["start"], name, lags)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        return np.array(self.values, dtype=dtype, copy=copy)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        def plain(items: Sequence[Any]) -> tuple[Any, ...]:
            return tuple(item.values if isinstance(item, Signal) else item for item in items)

        if "out" in options:
            options["out"] = plain(options["out"])
        return getattr(ufunc, method)(*plain(inputs), **options)

    def __getitem__(self, index: Any) -> Any:
        return self.values[index]

    def __len__(self) -> int:
        return len(self.values)

    def __repr__(self) -> str:
        unit = f" in {self.unit}" if self.unit else ""
        band = "" if self.cf is None else f", CF {self.cf[0]:.0f} to {self.cf[-1]:.0f} Hz"
        return f"<Signal {self.name}{unit}: {self.shape} at {self.fs:g} Hz{band}>"
