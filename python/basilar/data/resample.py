"""Changes of a waveform's sample rate, by soxr."""

import math
from collections.abc import Iterable, Iterator
from functools import lru_cache, partial

import numpy as np

from basilar import _core
from basilar.checks.arguments import thread_count
from basilar.checks.samples import Samples, join_blocks

_QUALITY = "HQ"  # 20 bits, flat to 91% of the lower Nyquist frequency
_MOST_RATIO = 1000
_SAMPLES_AT_ONCE = 1 << 21  # soxr does not answer Ctrl-C within a call
_SAMPLES_FOR_A_THREAD = 1 << 18
_SAMPLES_WITHOUT_GIL = 1 << 14  # with shorter clips, threads would mostly wait for Python


class Resampler:
    """Resamples (time,) or (rows, time) in blocks; how they are cut does not change the result."""

    def __init__(self, fs: float, target_fs: float, rows: tuple[int, ...] = ()) -> None:
        import soxr

        if not 1 / _MOST_RATIO <= fs / target_fs <= _MOST_RATIO:
            raise ValueError(f"{fs} Hz is too far from {target_fs} Hz to be resampled")
        self._rates, self._rows, self._position = (fs, target_fs), rows, 0
        self.step = int(_SAMPLES_AT_ONCE * min(1, fs / target_fs))
        self._stream = soxr.ResampleStream(fs, target_fs, math.prod(rows), "float32", _QUALITY)

    @property
    def latency(self) -> float:
        """The most that soxr holds back, in seconds."""
        return _held_back(*self._rates)

    def check(self, block: Samples) -> None:
        """Refuse what `process` would, without taking it."""
        if block.shape[:-1] != self._rows:
            raise ValueError(
                f"a block must have the shape {(*self._rows, 'time')}, not {block.shape}"
            )
        for row in np.atleast_2d(block):  # one NaN would spread, and spoil the filter's state
            _core.check_samples(row, self._position)
        _core.require_memory(2 * block.nbytes * self._rates[1] / self._rates[0])

    def process(self, block: Samples, *, last: bool = False) -> Samples:
        self.check(block)
        return self.take(block, last=last)

    def take(self, block: Samples, *, last: bool = False) -> Samples:
        """Like `process`, for a block that has passed `check`."""
        length, step = block.shape[-1], self.step
        self._position += length
        pieces = [
            self._stream.resample_chunk(
                np.ascontiguousarray(block[..., start : start + step].T),
                last=last and start + step >= length,
            ).T
            for start in range(0, max(length, 1), step)
        ]
        return np.ascontiguousarray(join_blocks(pieces))

    def flush(self) -> Samples:
        return self.process(np.empty((*self._rows, 0), np.float32), last=True)


def resample(samples: Samples, fs: float, target_fs: float, threads: int | None = 1) -> Samples:
    """Resample along the last axis."""
    if fs == target_fs:
        return samples
    if samples.ndim == 1:
        return Resampler(fs, target_fs).process(samples, last=True)
    if len(samples) == 0:
        return np.empty(
            (*samples.shape[:-1], round(samples.shape[-1] * target_fs / fs)), np.float32
        )
    return np.stack(resample_each(list(samples), fs, target_fs, threads))


def resample_each(
    clips: list[Samples], fs: float, target_fs: float, threads: int | None
) -> list[Samples]:
    if fs == target_fs:
        return clips
    if len(clips) == 1:
        return [resample(clips[0], fs, target_fs, threads)]
    one = partial(resample, fs=fs, target_fs=target_fs)
    samples = sum(clip.size for clip in clips) * max(1, target_fs / fs)
    threads = min(thread_count(threads), int(samples / _SAMPLES_FOR_A_THREAD))
    if threads < 2 or samples < _SAMPLES_WITHOUT_GIL * len(clips):
        return list(map(one, clips))
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(one, clips))


def resample_blocks(blocks: Iterable[Samples], fs: float, target_fs: float) -> Iterator[Samples]:
    if fs == target_fs:
        yield from blocks
        return
    resampler = None
    for block in blocks:
        resampler = resampler or Resampler(fs, target_fs, block.shape[:-1])
        for start in range(0, block.shape[-1], resampler.step):  # so that no block grows large
            yield resampler.process(block[..., start : start + resampler.step])
    if resampler:
        yield resampler.flush()


@lru_cache
def _held_back(fs: float, target_fs: float) -> float:
    """soxr works in bursts and states no bound, so watch it over many of them."""
    resampler, block = (
        Resampler(fs, target_fs),
        np.zeros(32 * math.ceil(fs / target_fs), np.float32),
    )
    given, longest = 0, 0.0
    for count in range(1, 1025):
        longest = max(longest, count * len(block) / fs - given / target_fs)
        given += len(resampler.process(block))
    return longest + len(block) / fs
