import numpy as np
from matplotlib.axes import Axes

from basilar.data.sound import Sound
from basilar.plot.axes import COLUMNS, time_axes


def waveform(sound: Sound, ax: Axes | None = None) -> Axes:
    """Pressure against time."""
    ax = time_axes(ax, 0, sound.duration)
    ax.set_ylabel("pressure (Pa)")
    step = len(sound) // (4 * COLUMNS)
    for row in np.atleast_2d(sound.samples):
        if step < 2:
            ax.plot(np.arange(len(row)) / sound.fs, row, linewidth=0.6)
            continue
        starts = np.arange(0, len(row), step)
        extremes = [np.minimum.reduceat(row, starts), np.maximum.reduceat(row, starts)]
        ax.plot(np.repeat(starts / sound.fs, 2), np.ravel(extremes, order="F"), linewidth=0.6)
    return ax
