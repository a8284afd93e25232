"""The transpose of `resample`, which carries a gradient back to the sound's own rate.

Resampling the gradient the other way would not do, since soxr then uses other filters. So the
forward filter is measured, and applied in the frequency domain.
"""

import math
from fractions import Fraction
from functools import lru_cache
from typing import Any

import numpy as np

from basilar.checks.samples import Samples
from basilar.data.resample import resample

_REACH = 128  # of soxr's filter to either side, in samples of the lower rate
_MIN_TRANSFORM = 2048  # likewise
_MAX_DENOMINATOR = 1 << 18
_SAMPLES_AT_ONCE = 1 << 17


class _Transpose:
    def __init__(self, fs: float, target_fs: float) -> None:
        self.ratio = target_fs / fs
        per_lower = max(1, fs / target_fs)
        self.reach = math.ceil(_REACH * per_lower)
        # Transforms of the same duration at both rates, whose bins thus have the same frequencies.
        up, down = Fraction(self.ratio).limit_denominator(_MAX_DENOMINATOR).as_integer_ratio()
        periods = 1 << max(0, math.ceil(math.log2(_MIN_TRANSFORM * per_lower / down)))
        self.size, self.target_size = down * periods, up * periods
        self.bins = min(self.size, self.target_size) // 2 + 1

        impulse = np.zeros(self.size, np.float32)
        impulse[2 * self.reach] = 1
        response = np.fft.rfft(resample(impulse, fs, target_fs).astype(float), self.target_size)
        centred = response[: self.bins] * self._advance(2 * self.reach * self.ratio)
        self.filter = centred.conj() * (self.size / self.target_size)

        # soxr works in stages, and each drops what rings before time 0. That changes its first
        # outputs, so the whole response to each of the first samples is measured.
        impulses = (np.eye(1, 2 * self.reach, n, np.float32)[0] for n in range(self.reach))
        self.first_responses = np.stack([resample(each, fs, target_fs) for each in impulses])

    def _advance(self, target_samples: Any) -> Any:
        return np.exp(2j * np.pi * target_samples / self.target_size * np.arange(self.bins))

    def __call__(self, gradient: Samples, out: Samples) -> None:
        """For one row, by overlap and save."""
        hop = self.size - 2 * self.reach
        at_once = hop * max(1, _SAMPLES_AT_ONCE // max(self.size, self.target_size))
        for first in range(0, len(out), at_once):
            part = out[first : first + at_once]
            starts = (np.arange(first, first + len(part), hop) - self.reach) * self.ratio
            windows = np.zeros((len(starts), self.target_size), np.float32)
            for window, start in zip(windows, np.floor(starts).astype(int), strict=True):
                inside = gradient[max(0, start) : start + self.target_size]
                window[max(0, -start) :][: len(inside)] = inside
            spectra = np.fft.rfft(windows)[:, : self.bins]
            spectra *= self.filter * self._advance(starts[:, None] % 1)
            blocks = np.fft.irfft(spectra, self.size)[:, self.reach : -self.reach]
            part[:] = blocks.ravel()[: len(part)]
        responses = self.first_responses[: len(out), : len(gradient)]
        out[: self.reach] = np.einsum("ij,j->i", responses, gradient[: responses.shape[1]])


_transpose = lru_cache(maxsize=4)(_Transpose)


def resample_backward(gradient: Samples, fs: float, target_fs: float, samples: int) -> Samples:
    """From the gradient with respect to so many `samples`, resampled, to that at `fs`."""
    if fs == target_fs:
        return gradient
    result = np.empty((*gradient.shape[:-1], samples), np.float32)
    for row in np.ndindex(gradient.shape[:-1]):
        _transpose(fs, target_fs)(gradient[row], result[row])
    return result
