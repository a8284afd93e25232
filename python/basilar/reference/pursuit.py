"""Matching pursuit with refitting, and the thresholds of `PerceptualPursuit`.

Arrays over atoms are (channels, frames). Equations and symbols: docs/equations/pursuit.md.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike

from basilar.reference.lca import Floats, padded, project


def overlaps(atoms: Floats, stride: int) -> Floats:
    """DᵀD as (source, target, lag), with lag 0 in the middle."""
    length = atoms.shape[1]
    return np.array([project(padded(atom, length, stride), atoms, stride) for atom in atoms])


class Pursuit:
    """A code, and the correlation of each atom with the residual."""

    def __init__(self, correlation: Floats, gram: Floats, negligible: float = 0) -> None:
        self.correlation, self.gram = correlation.copy(), gram
        self.code, self.negligible = np.zeros_like(correlation), negligible

    def add(self, channel: int, frame: int, amplitude: float) -> None:
        self.code[channel, frame] += amplitude
        start = frame - self.gram.shape[2] // 2
        row = self.correlation[:, max(start, 0) : start + self.gram.shape[2]]
        change = amplitude * self.gram[channel]
        if self.negligible:  # runs of 32 lags are left out whole
            peaks = np.maximum.reduceat(np.abs(change), np.arange(0, change.shape[1], 32), axis=1)
            change *= np.repeat(peaks > self.negligible, 32, axis=1)[:, : change.shape[1]]
        row -= change[:, max(-start, 0) :][:, : row.shape[1]]

    def pick(self, thresholds: Floats, max_picks: int) -> None:
        """List the atoms that score near the best, take the best of those in turn, and repeat."""
        scores = np.abs(self.correlation) / thresholds
        best = scores.max()
        while best > 1:
            floor = max(1, 0.8 * best)
            best, listed = min(scores.max(), floor), scores > floor
            while listed.any():
                if max_picks == 0:
                    return
                channel, frame = divmod(int((scores * listed).argmax()), scores.shape[1])
                self.add(channel, frame, self.correlation[channel, frame])
                max_picks -= 1
                scores = np.abs(self.correlation) / thresholds
                listed &= scores > floor

    def refit(self, thresholds: Floats) -> None:
        """Put each spike back, and pick it again among the nearby frames of its channel."""
        frames, channels = (each.tolist() for each in self.code.T.nonzero())
        reach = self.gram.shape[2] // 2
        for channel, frame, old in zip(channels, frames, self.code[channels, frames], strict=True):
            row, min_change = self.correlation[channel], thresholds[channel, frame] / 6
            near = np.arange(max(frame - 16, 0), min(frame + 16, len(row)))
            near = near[np.isfinite(thresholds[channel, near])]
            own = np.pad(self.gram[channel, channel], 16)[16 + reach + near - frame]
            matches = row[near] + old * own
            best = np.abs(matches).argmax()
            if abs(matches[best]) > np.hypot(old + row[frame], min_change):
                self.add(channel, frame, -old)
                self.add(channel, near[best], matches[best])
            elif abs(row[frame]) > min_change:
                self.add(channel, frame, row[frame])


def compressed(ratio: Floats | float, exponent: float) -> Floats:
    """Of a power relative to the local level's."""
    return np.power(np.add(ratio, 1e-3), exponent)


def perceptual_thresholds(sound: Floats, fs: float, atoms: Floats, stride: int) -> Floats:
    """For a sound under 30 s without a baseline, and the frames of `Spikegram.dense`."""
    length = atoms.shape[1]
    frames = 24 * int(np.ceil(max(length, 0.02 * fs) / stride / 24))  # of a segment
    size, unused = frames * stride, frames - (length - 1) // stride
    count = 1 + -(-len(sound) // size)  # the first segment is the padding

    def around(values: Floats, seconds: float, outside: float) -> Floats:
        """For each segment, a last axis of those within so many seconds."""
        radius = round(seconds * fs / size)
        widths = [(0, 0)] * (values.ndim - 1) + [(radius, radius)]
        values = np.pad(values, widths, constant_values=outside)
        return sliding_window_view(values, 2 * radius + 1, axis=-1)

    squares = np.pad(sound**2, (size, count * size - len(sound)))
    energy = squares.reshape(-1, size).sum(1)[:count]
    samples = np.diff(np.clip(np.arange(-1.0, count) * size, 0, len(sound)))
    power = around(energy, 0.1, 0).sum(1) / np.maximum(around(samples, 0.1, 0).sum(1), size)
    loudest = max(power.max(), 1e-20)
    level = np.maximum(around(power, 0.75, 0).max(1), 1e-4 * loudest)  # as a power

    drive = project(padded(sound, length, stride), atoms, stride)
    firing = slice(unused, unused + drive.shape[1])
    drive = np.pad(drive, ((0, 0), (unused, count * frames - firing.stop)))
    bands = np.mean(drive.reshape(len(atoms), count, frames) ** 2, axis=2)
    bands = np.nanmean(around(bands, 0.135, np.nan), axis=2)

    quietest = around(np.where(samples == size, energy / size, loudest), 1, loudest).min(1)
    limit = np.maximum(0.03 * loudest, 2 * np.sort(bands, axis=0)[len(atoms) // 10])
    background = np.clip(loudest - 2 * quietest, 0, np.minimum(quietest, limit))
    noise = 3 * np.sqrt(np.minimum(bands, background)) / compressed(background / level, 0.1)
    gained = level * fs / 16000
    by_band = np.maximum(0.65 * np.sqrt(gained) * compressed(bands / gained, 0.15), noise)
    by_band = np.maximum(by_band, np.sqrt(1e-4 * loudest * fs / 16000))

    span = min(int(0.025 * fs / stride), frames) * stride
    moments = sliding_window_view(squares, span)[: count * size : stride].mean(1)
    by_moment = compressed(moments / np.repeat(level, frames), 0.1)
    thresholds: Floats = (np.repeat(by_band, frames, axis=1) * by_moment)[:, firing]
    return thresholds


def perceptual_pursuit(sound: ArrayLike, fs: float, atoms: Floats, stride: int) -> Floats:
    """The default `encode`, in one stretch where the library lets its segments take turns."""
    sound = np.asarray(sound, float)
    thresholds = perceptual_thresholds(sound, fs, atoms, stride)
    drive = project(padded(sound, atoms.shape[1], stride), atoms, stride)
    pursuit = Pursuit(drive, overlaps(atoms, stride))
    first = max(1, np.max(np.abs(drive) / thresholds))
    for factor in *np.geomspace(first, 1, 15)[1:], 1, 1:
        pursuit.pick(factor * thresholds, drive.size)
        pursuit.refit(factor * thresholds)
    return pursuit.code
