"""A stream of sound, and its decoding by libsndfile: PCM, FLAC, Vorbis and Opus."""

import os
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple, TypeVar

import numpy as np
import soundfile
from numpy.typing import NDArray

from basilar.io.file_bytes import CUT, Excerpt, FileBytes, Unreadable

Blocks = Iterator[NDArray[Any]]
"""Each is (time, channels), in int16 or float32."""

T = TypeVar("T")

UNKNOWN_FORMAT = "it is not audio in a known format, or its header is damaged"
_DAMAGED = "it is damaged or cut short"

SAMPLE_BYTES = {"PCM_S8": 1, "PCM_U8": 1, "ULAW": 1, "ALAW": 1, "PCM_16": 2, "PCM_24": 3,
                "PCM_32": 4, "FLOAT": 4, "DOUBLE": 8}  # fmt: skip
"""Of libsndfile's subtypes in which each sample stands alone."""


class Audio(NamedTuple):
    fs: int
    channels: int
    length: int
    decode: Callable[[int], Blocks]
    """To be called once, with about the number of samples that a block should have."""
    exact: bool = True
    """Whether the length is known, or only estimated."""
    seek: Callable[[int], None] | None = None
    """Makes `decode` begin at this sample. Lossy codecs have none: they would give other values."""


def joined(parts: list[Audio]) -> Audio:
    """Streams that follow each other in one file."""
    first = parts[0]
    for part in parts:
        if (part.fs, part.channels) != (first.fs, first.channels):
            raise Unreadable(
                f"its sample rate or channels change part-way, from {first.channels} channel(s) "
                f"at {first.fs} Hz to {part.channels} at {part.fs} Hz"
            )
    return first._replace(
        length=sum(part.length for part in parts),
        decode=lambda size: (block for part in parts for block in part.decode(size)),
        exact=all(part.exact for part in parts),
        seek=None,
    )


def off_main_thread(work: Callable[[], T]) -> T:
    """Run a decoder that calls back into Python to read.

    Ctrl-C inside the callback would pass for the end of the file. It reaches no other thread.
    """
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(1) as thread:
        return thread.submit(work).result()


def uncoded(data: FileBytes, start: int, end: int, fs: int, channels: int, dtype: str) -> Audio:
    """Samples that lie in the file as NumPy holds them, and so need no decoder."""
    frame_bytes = channels * np.dtype(dtype).itemsize
    length, first = (end - start) // frame_bytes, 0

    def seek(sample: int) -> None:
        nonlocal first
        first = sample

    def decode(size: int) -> Blocks:
        for sample in range(first, length, size):
            wanted = min(size, length - sample) * frame_bytes
            if len(content := data.read(start + sample * frame_bytes, wanted)) < wanted:
                raise Unreadable(CUT)
            yield np.frombuffer(content, dtype).reshape(-1, channels)

    return Audio(fs, channels, length, decode, True, seek)


class SoundFile(soundfile.SoundFile):  # type: ignore[misc]
    """Reads a whole file straight from the disk, or any other bytes through Python."""

    _calls_back, _first = False, 0
    __setattr__ = object.__setattr__  # soundfile's looks for a tag of each name, which is slow

    def __init__(self, source: FileBytes | Excerpt, **raw_format: Any) -> None:
        file: Excerpt | int
        if isinstance(source, FileBytes) and source.on_disk:
            source.file.seek(0)
            file = os.dup(source.file.fileno())  # libsndfile closes one that it fails on
        else:
            file = source if isinstance(source, Excerpt) else Excerpt(source, 0, source.size)
            self._calls_back = True
        self._run(partial(super().__init__, file, **raw_format), UNKNOWN_FORMAT)

    def seekable(self) -> bool:
        return False  # or soundfile would seek after every read

    def flush(self) -> None:
        """soundfile would sync the disk on closing, though nothing was written."""

    def audio(self, length: int | None = None) -> Audio:
        length, subtype = self.frames if length is None else length, self.subtype
        # NumPy scales 16 bits several times faster than libsndfile, to the same values.
        blocks = partial(self._blocks, length, "int16" if subtype == "PCM_16" else "float32")
        seeks = subtype in SAMPLE_BYTES and length == self.frames
        return Audio(
            self.samplerate, self.channels, length, blocks, True, self._seek if seeks else None
        )

    def _seek(self, sample: int) -> None:
        self._first = sample

    def _blocks(self, length: int, dtype: str, size: int) -> Blocks:
        if 0 < self._first < length:
            self._run(partial(self.seek, self._first), _DAMAGED)
        for start in range(self._first, length, size):
            block = np.empty((min(size, length - start), self.channels), dtype)
            count = self._run(partial(self.buffer_read_into, block, dtype), _DAMAGED)
            if count < len(block):
                raise Unreadable(f"{_DAMAGED}, with {start + count} of its {length} samples")
            yield block

    def _run(self, work: Callable[[], T], cause: str) -> T:
        try:
            return off_main_thread(work) if self._calls_back else work()
        except soundfile.LibsndfileError as error:
            raise Unreadable(f"{cause} ({error.error_string.rstrip('.')})") from None
