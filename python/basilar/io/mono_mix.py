"""Mixing channels, and noticing when they cancel."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from basilar.checks.samples import Samples
from basilar.io.file_bytes import Unreadable

_MAX_LOSS_DB = 10
_MIN_SAMPLES = 100  # fewer may cancel by chance


class MonoMix:
    """The sum of the channels of one sound, block by block.

    The energies of unrelated channels add, however many there are and however they differ in level.
    Only channels in opposite phase give a sum with much less.
    """

    def __init__(self) -> None:
        self._samples, self._sum_energy, self._channel_energy = 0, 0.0, 0.0

    def sum(self, block: NDArray[Any]) -> Samples:
        """From (time, channels) to (time,)."""
        rows = np.array(block.T, np.float32, order="C")
        total: Samples = rows[0] + rows[1]
        for row in rows[2:]:
            total += row
        count, sums = len(block), np.einsum("ij->i", rows).tolist()
        energy, offsets = float(np.vdot(rows, rows)), math.hypot(*sums) ** 2 / count
        if offsets < energy / 2:  # an offset is no sound
            self._channel_energy += energy - offsets
            self._sum_energy += float(np.vdot(total, total)) - sum(sums) ** 2 / count
        else:  # those differences would be lost in rounding
            rows -= rows.mean(1, keepdims=True)
            mixed = rows.sum(0)
            self._channel_energy += float(np.vdot(rows, rows))
            self._sum_energy += float(np.vdot(mixed, mixed))
        self._samples += len(block)
        return total

    def cancels(self) -> bool:
        least = self._channel_energy * 10 ** (-_MAX_LOSS_DB / 10)
        return self._samples >= _MIN_SAMPLES and self._sum_energy < least

    def check(self) -> None:
        if self.cancels():
            raise Unreadable(
                "its channels cancel when mixed to mono, as they do if one has inverted polarity; "
                "pick one with channel=0, or --channel 0"
            )
