from typing import Unpack

import numpy as np
from matplotlib.axes import Axes

from basilar._core import REFERENCE_PASCALS
from basilar.data.signal import Signal
from basilar.plot.axes import COLUMNS, ChannelAxis, Colors, draw_image, set_title, time_axes

_RANGE_DB = 70


def cochleagram(
    signal: Signal, ax: Axes | None = None, *, title: str | None = None, **colors: Unpack[Colors]
) -> Axes:
    """A signal by CF and time. Leading axes (clips, ears, fibres) are averaged.

    `Signal.select` picks one instead. `colors` are `vmin`, `vmax`, `cmap` and `colorbar`.
    Frames of pressure are drawn in dB SPL, and so is a waveform too long to show its cycles.
    """
    channels, length = signal.shape[-2:]
    start = signal.start - 0.5 / signal.fs
    end = start + length / signal.fs
    ax = time_axes(ax, start, end)
    rows = ChannelAxis(ax, signal.cf, channels)
    two_ears = dict(zip(signal.dims, signal.shape, strict=True)).get("ear") == 2
    set_title(ax, title, signal.name + ", mean of both ears" * two_ears)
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
        np.add.reduceat((row**2 if as_rms else row).mean(axis=0), starts)
        for row in planes.swapaxes(0, 1)
    ]) / np.diff(starts, append=length)  # fmt: skip

    label, usual = signal.unit, Colors()
    if as_rms:
        image, label = np.sqrt(image), f"RMS {signal.unit}"
    if swings and not as_rms:
        usual = Colors(cmap="RdBu_r", vmin=-max(high, -low), vmax=max(high, -low))
    elif signal.unit == "Pa":
        image, label = 20 * np.log10(np.maximum(image, 1e-12) / REFERENCE_PASCALS), "dB SPL"
        loudest = max(image.max(), 0)  # so that silence is dark
        usual = Colors(vmin=loudest - _RANGE_DB, vmax=loudest)
    elif (brightest := float(np.percentile(image, 99.5))) > image.min():
        usual = Colors(vmax=brightest)  # an onset's peak would otherwise take most of the colours
    extent = (start, start + len(starts) * step / signal.fs, -0.5, channels - 0.5)
    rows.place(draw_image(ax, image, extent, label, usual, colors))
    return ax
