import numpy as np
from matplotlib.axes import Axes

from basilar._core import REFERENCE_PASCALS
from basilar.data.signal import Signal
from basilar.plot.axes import COLUMNS, channel_axis, time_axes

_RANGE_DB = 70


def cochleagram(signal: Signal, ax: Axes | None = None) -> Axes:
    """A signal by CF and time. Leading axes (clips, ears, fibres) are averaged.

    Frames of pressure are drawn in dB SPL, and so is a waveform too long to show its cycles.
    """
    channels, length = signal.shape[-2:]
    start = signal.start - 0.5 / signal.fs
    end = start + length / signal.fs
    ax = time_axes(ax, start, end)
    channel_axis(ax, signal.cf, channels)
    ax.set_title(signal.name, loc="left", fontsize="medium")
    if signal.values.size == 0:
        return ax

    planes = signal.values.reshape(-1, channels, length)
    step = -(-length // COLUMNS)
    low, high = float(planes.min()), float(planes.max())
    # Motion swings both ways about zero, so its mean over a pixel would say nothing.
    swings = low < 0 < high and -low > 0.3 * high and not signal.unit.startswith("ln")
    as_rms = swings and (step > 1 or len(planes) > 1)
    starts = np.arange(0, length, step)
    image = np.array([
        np.add.reduceat((rows**2 if as_rms else rows).mean(axis=0), starts)
        for rows in planes.swapaxes(0, 1)
    ]) / np.diff(starts, append=length)  # fmt: skip

    label, colors = signal.unit, "magma"
    limits: tuple[float | None, float | None] = (None, None)
    if as_rms:
        image, label = np.sqrt(image), f"RMS {signal.unit}"
    if swings and not as_rms:
        colors, limits = "RdBu_r", (-max(high, -low), max(high, -low))
    elif signal.unit == "Pa":
        image, label = 20 * np.log10(np.maximum(image, 1e-12) / REFERENCE_PASCALS), "dB SPL"
        loudest = max(image.max(), 0)  # so that silence is dark
        limits = (loudest - _RANGE_DB, loudest)
    elif (brightest := np.percentile(image, 99.5)) > image.min():
        limits = (
            None,
            float(brightest),
        )  # an onset's peak would otherwise take most of the colours
    extent = (start, start + len(starts) * step / signal.fs, -0.5, channels - 0.5)
    drawn = ax.imshow(image, colors, aspect="auto", origin="lower", extent=extent)
    drawn.set_clim(*limits)
    ax.set_xlim(start, end)
    ax.figure.colorbar(drawn, ax=ax, label=label, pad=0.01)
    return ax
