"""What Eidos does after its models: a change of rate, and then frames."""

import math
from functools import cached_property
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from basilar import _core
from basilar.apps.eidos.messages import enum_name
from basilar.checks.extras import require
from basilar.checks.samples import Samples
from basilar.pipeline.frames import Frames

_WINDOWS: dict[str, Any] = {"none": np.ones, "hann": np.hanning, "hamming": np.hamming}
_MAX_FACTOR = 100_000


class Reduction:
    """For outputs at `fs`, by a StimulusConfig."""

    def __init__(self, stimulus: Any, fs: int) -> None:
        self._step = max(1, stimulus.downsample_step)
        up, down = stimulus.output_resample_up_factor, stimulus.output_resample_down_factor
        if self._step > 1 or min(up, down) <= 0:
            up = down = 1
        self._up, self._down = up // math.gcd(up, down), down // math.gcd(up, down)
        if max(self._up, self._down) > _MAX_FACTOR:
            raise ValueError(f"the resampling factors must be at most {_MAX_FACTOR}")
        self._reach = 0 if up == down else 10 * max(self._up, self._down)  # of the filter
        self._rate = fs * up // (down * self._step)
        self._window_name = enum_name(stimulus, "window_function").lower()
        self._length = self._hop = 0
        if stimulus.apply_window_to_outputs:
            # The seconds are float32, which decides cases such as 10 ms at 22,050 Hz.
            self._length = math.floor(stimulus.window_duration_sec * self._rate + 0.5)
            self._hop = math.floor(stimulus.frame_shift_sec * self._rate + 0.5)
            if self._length < (3 if self._window_name == "hann" else 1) or self._hop < 1:
                raise ValueError(
                    f"frames of {self._length} samples every {self._hop}, at {self._rate} Hz, are "
                    "too short; raise window_duration_sec or frame_shift_sec"
                )

    def columns(self, samples: int) -> int:
        count = -(samples // self._step * -self._up // self._down)
        return max(0, (count - self._length) // self._hop + 1) if self._length else count

    def columns_settled_by(self, samples: int) -> int:
        """How many columns depend on none but the first so many samples."""
        return self.columns(max(0, samples - self._reach // self._up - 1))

    def first_sample_for(self, column: int) -> int:
        """Where `apply` must start, to give this column and those after it."""
        earliest = (column * max(1, self._hop) * self._down - self._reach) // self._up
        return int(max(0, earliest) // self._down * self._down * self._step)

    @property
    def changes_rate(self) -> bool:
        return self._step > 1 or self._up != self._down

    def engine_frames(self) -> Frames | None:
        """Frames that spare the full-rate signals, if the pipeline can do all the work."""
        if not self._length or self.changes_rate:
            return None
        window: Any = self._window_name
        try:
            return Frames(self._length / self._rate, self._hop / self._rate, window)
        except ValueError:  # longer than the pipeline takes, but Eidos has no limit
            return None

    def from_engine_frames(self, frames: Samples) -> Samples:
        """Eidos does not divide the window's power out."""
        return frames * math.sqrt(self._weights().sum())

    def apply(self, values: Samples, columns: range) -> Samples:
        """These columns, from the values that follow `first_sample_for` the first of them."""
        values = values[:, :: self._step]
        if self._up != self._down:
            _core.require_memory(values.nbytes * self._up / self._down)
            resample = require("scipy.signal", "eidos").resample_poly
            values = resample(values, self._up, self._down, axis=1, window=self._taps)
        first = self.first_sample_for(columns.start) // self._step * self._up // self._down
        values = values[:, columns.start * max(1, self._hop) - first :]
        if not self._length:
            return values[:, : len(columns)]
        frames = sliding_window_view(np.square(values, dtype=float), self._length, axis=1)
        power = np.einsum("cfk,k->cf", frames[:, :: self._hop][:, : len(columns)], self._weights())
        rms: Samples = np.sqrt(power, dtype=np.float32)
        return rms

    def _weights(self) -> Any:
        return _WINDOWS[self._window_name](self._length) ** 2 / self._length

    @cached_property
    def _taps(self) -> Any:
        most, offsets = max(self._up, self._down), np.arange(-self._reach, self._reach + 1)
        return (np.sinc(offsets / most) * np.kaiser(len(offsets), 5) / most).astype(np.float32)


class Reducer:
    """Fills `values` from the blocks of one output, and keeps no more of them than it must."""

    def __init__(self, reduction: Reduction, channels: int, samples: int) -> None:
        self.values: Samples = _core.empty_floats([channels, reduction.columns(samples)])
        self._reduction, self._samples = reduction, samples
        self._blocks: list[Samples] = []
        self._first = self._end = self._done = 0

    def add(self, block: Samples) -> None:
        """Samples past the end of the sound are dropped."""
        reduction, block = self._reduction, block[:, : self._samples - self._end]
        self._blocks.append(block)
        self._end += block.shape[1]
        last = self._end == self._samples
        ready = self.values.shape[1] if last else reduction.columns_settled_by(self._end)
        if ready > self._done:
            held = np.concatenate(self._blocks, axis=1)
            needed = held[:, reduction.first_sample_for(self._done) - self._first :]
            self.values[:, self._done : ready] = reduction.apply(needed, range(self._done, ready))
            first = min(reduction.first_sample_for(ready), self._end)
            self._blocks, self._first, self._done = [held[:, first - self._first :]], first, ready
