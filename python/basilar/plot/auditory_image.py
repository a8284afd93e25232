"""The stabilized auditory image: the whole film at a glance, or one frame of it."""

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import NDArray

from basilar.checks.samples import Samples
from basilar.data.signal import Signal
from basilar.plot.axes import COLUMNS, channel_axis, time_axes


def pitchogram(image: Signal, ax: Axes | None = None) -> Axes:
    """An auditory image by lag and time, averaged over its channels and any leading axes.

    A periodic sound draws a ridge at each multiple of its period.
    """
    lags = _lag_extent(image)
    frames = image.shape[-1]
    start = image.start - 0.5 / image.fs
    ax = time_axes(ax, start, start + frames / image.fs)
    ax.set_ylabel("lag (ms)")
    ax.set_ylim(*lags)
    ax.set_title(image.name, loc="left", fontsize="medium")
    if image.values.size:
        starts = np.arange(0, frames, -(-frames // COLUMNS))
        summary = np.add.reduceat(_films(image).mean(axis=(0, 2)), starts, axis=-1)
        _draw(ax, summary / np.diff(starts, append=frames), (*ax.get_xlim(), *lags), image.unit)
    return ax


def auditory_image(image: Signal, time: float, ax: Axes | None = None) -> Axes:
    """The frame nearest to `time`, in seconds, by CF and lag. Leading axes are averaged."""
    lags = _lag_extent(image)
    channels, frames = image.shape[-2:]
    if frames == 0:
        raise ValueError("the image has no frames: its sound is shorter than one hop")
    frame = abs(image.times - time).argmin()
    ax = time_axes(ax, *lags)
    ax.set_xlabel("lag (ms)")
    channel_axis(ax, image.cf, channels)
    ax.set_title(f"{image.name} at {image.times[frame]:.3f} s", loc="left", fontsize="medium")
    _draw(ax, _films(image)[..., frame].mean(axis=0).T, (*lags, *ax.get_ylim()), image.unit)
    return ax


def _films(image: Signal) -> Samples:
    return image.values.reshape(-1, *image.shape[-3:])


def _lag_extent(image: Signal) -> tuple[float, float]:
    if image.lags is None:
        raise ValueError(f"{image!r} has no lags: it is not the output of Sai")
    ms = 1e3 * image.lags
    margin = (ms[1] - ms[0]) / 2 if len(ms) > 1 else 0.5
    return ms[0] - margin, ms[-1] + margin


def _draw(
    ax: Axes, values: NDArray[np.floating], extent: tuple[float, float, float, float], unit: str
) -> None:
    drawn = ax.imshow(values, "magma", aspect="auto", origin="lower", extent=extent)
    # The trigger's own ridge would otherwise take most of the colours.
    drawn.set_clim(*np.percentile(values, [1, 99.5]))
    ax.figure.colorbar(drawn, ax=ax, label=unit, pad=0.01)
