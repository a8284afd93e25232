"""What the plots share: figures, axes of time and frequency, titles and colours."""

from functools import partial
from typing import TypedDict

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.colors import Colormap
from matplotlib.image import AxesImage
from matplotlib.scale import FuncTransform
from matplotlib.ticker import Locator, MaxNLocator
from matplotlib.transforms import IdentityTransform, blended_transform_factory
from numpy.typing import ArrayLike, NDArray

# More columns than any screen has pixels; longer signals are pooled down to this.
COLUMNS = 2400

_ROUND_HZ = np.outer(10.0 ** np.arange(6), [1, 2, 5]).ravel()
_FAR = 40  # beyond the last CF, in steps of the natural logarithm

Floats = NDArray[np.float64]
Extent = tuple[float, float, float, float]


class Colors(TypedDict, total=False):
    """The limits are in the unit of the colour bar."""

    vmin: float | None
    vmax: float | None
    cmap: str | Colormap | None
    colorbar: bool


def time_axes(ax: Axes | None, start: float, end: float) -> Axes:
    """`ax` or a new one, with seconds from `start` to `end` along the bottom."""
    if ax is None:
        import matplotlib.pyplot as plt

        ax = plt.subplots(figsize=(9, 3.5), layout="constrained")[1]
    ax.set_xlabel("time (s)")
    ax.set_xlim(start, end if end > start else start + 1e-3)
    return ax


def set_title(ax: Axes, title: str | None, name: str) -> None:
    """Where `ax.set_title` writes, so that it replaces this one. An earlier title stays."""
    if title is not None:
        ax.set_title(title)
    elif not (ax.get_title() or ax.get_title("left") or ax.get_title("right")):
        ax.set_title(name.replace("$", r"\$"), fontsize="medium")


class ChannelAxis:
    """A vertical axis in Hz, on a scale that gives each channel the same height.

    Without CFs, or with one that is repeated, it counts the channels instead.
    """

    def __init__(self, ax: Axes, cf: ArrayLike | None, channels: int) -> None:
        self._ax = ax
        self._to_data: FuncTransform | IdentityTransform = IdentityTransform()
        hz = np.asarray([0] if cf is None else cf, float)
        self._in_hz = bool(hz[0] > 0 and (np.diff(hz) > 0).all())
        if self._in_hz:
            log_hz = np.log(hz)
            steps = np.diff(log_hz)[[0, -1]] if channels > 1 else np.log([2, 2])
            rows = np.r_[-_FAR / steps[0], range(channels), channels - 1 + _FAR / steps[1]]
            log_hz = np.r_[log_hz[0] - _FAR, log_hz, log_hz[-1] + _FAR]
            self.heights = partial(_hz_at, rows, log_hz)
            self._to_data = FuncTransform(self.heights, partial(_row_at, rows, log_hz))
            ax.set_yscale("function", functions=(partial(_row_at, rows, log_hz), self.heights))
            ax.yaxis.set_major_locator(_RoundFrequencies(hz))
            ax.yaxis.set_major_formatter("{x:.0f}")
        else:
            self.heights = partial(np.asarray)
            ax.locator_params("y", integer=True)
        ax.set_ylim(*self.heights([-0.5, channels - 0.5]))
        ax.set_ylabel("centre frequency (Hz)" if self._in_hz else "channel")

    def place(self, image: AxesImage) -> AxesImage:
        """Put an image whose extent counts channels where those lie."""
        if self._in_hz:
            rows = blended_transform_factory(IdentityTransform(), self._to_data)
            image.set_transform(rows + self._ax.transData)
        return image


class _RoundFrequencies(Locator):
    def __init__(self, cf: Floats) -> None:
        self._cf = cf

    def __call__(self) -> list[float]:
        assert isinstance(self.axis, Axis)
        low, high = sorted(self.axis.get_view_interval())
        shown = self._cf[(low <= self._cf) & (self._cf <= high)]
        if 0 < len(shown) <= 6:
            return list(shown)
        ticks = _ROUND_HZ[(low <= _ROUND_HZ) & (high >= _ROUND_HZ)]
        bottom, *heights, top = self.axis.get_transform().transform(np.r_[low, ticks, high])
        kept: list[float] = []
        above = np.inf
        for tick, height in zip(ticks[::-1], heights[::-1], strict=True):
            if above - height > (top - bottom) / 14:
                kept, above = [tick, *kept], height
        return kept if len(kept) >= 3 else list(MaxNLocator(5).tick_values(low, high))


def draw_image(
    ax: Axes, values: ArrayLike, extent: Extent, unit: str, usual: Colors, colors: Colors
) -> AxesImage:
    """With the caller's `colors`, and the `usual` ones where those are not given."""
    for name in colors.keys() - Colors.__optional_keys__:
        raise TypeError(
            f"there is no option {name!r}; choose from: title, {', '.join(Colors.__annotations__)}"
        )
    given = {name: value for name, value in colors.items() if value is not None}
    style = {"cmap": "magma", "colorbar": True, **usual, **given}
    colorbar = style.pop("colorbar")
    view = ax.get_xlim(), ax.get_ylim()
    image = ax.imshow(values, style.pop("cmap"), aspect="auto", origin="lower", extent=extent)  # type: ignore[arg-type]
    image.set_clim(**style)  # type: ignore[arg-type]
    low, high = image.get_clim()
    if low > high and ("vmin" in given) != ("vmax" in given):  # all lies beyond the one limit
        image.set_clim(*((low, low + 1) if "vmin" in given else (high - 1, high)))
    ax.set(xlim=view[0], ylim=view[1])
    if colorbar:
        ax.figure.colorbar(image, ax=ax, label=unit, pad=0.01)
    return image


def _hz_at(rows: Floats, log_hz: Floats, row: ArrayLike) -> Floats:
    return np.asarray(np.exp(np.interp(np.asarray(row, float), rows, log_hz)))


def _row_at(rows: Floats, log_hz: Floats, hz: ArrayLike) -> Floats:
    return np.interp(np.log(np.maximum(hz, 1e-300)), log_hz, rows)
