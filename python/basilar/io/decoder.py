"""A stream of sound, and its decoding by libsndfile: PCM, FLAC, Vorbis and Opus."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, NamedTuple, TypeVar

import numpy as np
import soundfile
from numpy.typing import NDArray

from basilar.io.file_bytes import Excerpt, FileBytes, Unreadable

Blocks = Iterator[NDArray[Any]]
"""Each is (time, channels), in int16 or float32."""

T = TypeVar("T")

UNKNOWN_FORMAT = "it is not audio in a known format, or its header is damaged"


class Audio(NamedTuple):
    fs: int
    channels: int
    length: int
    decode: Callable[[int], Blocks]
    """To be called once, with about the number of samples that a block should have."""
    exact: bool = True
    """Whether the length is known, or only estimated."""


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
    )


def off_main_thread(work: Callable[[], T]) -> T:
    """Run a decoder that calls back into Python to read.

    Ctrl-C inside the callback would pass for the end of the file. It reaches no other thread.
    """
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(1) as thread:
        return thread.submit(work).result()


class SoundFile(soundfile.SoundFile):  # type: ignore[misc]
    """Reads a whole file straight from the disk, or an excerpt through Python."""

    def __init__(self, source: FileBytes | Excerpt, **raw_format: Any) -> None:
        self._calls_back = isinstance(source, Excerpt)
        if isinstance(source, FileBytes):
            source.file.seek(0)
        # libsndfile closes a descriptor that it fails on.
        file = source if isinstance(source, Excerpt) else os.dup(source.file.fileno())
        with _refusing(UNKNOWN_FORMAT):
            self._run(partial(super().__init__, file, **raw_format))

    def seekable(self) -> bool:
        return False  # or soundfile would seek after every read

    def audio(self, length: int | None = None) -> Audio:
        length = self.frames if length is None else length
        return Audio(self.samplerate, self.channels, length, partial(self._blocks, length))

    def _blocks(self, length: int, size: int) -> Blocks:
        # NumPy scales 16 bits several times faster than libsndfile, to the same values.
        dtype = np.int16 if self.subtype == "PCM_16" else np.float32
        for start in range(0, length, size):
            block = np.empty((min(size, length - start), self.channels), dtype)
            with _refusing("it is damaged or cut short"):
                count = self._run(partial(self.buffer_read_into, block, dtype.__name__))
            if count < len(block):
                raise Unreadable(
                    f"it is damaged or cut short, with {start + count} of its {length} samples"
                )
            yield block

    def _run(self, work: Callable[[], T]) -> T:
        return off_main_thread(work) if self._calls_back else work()


@contextmanager
def _refusing(cause: str) -> Iterator[None]:
    try:
        yield
    except soundfile.LibsndfileError as error:
        raise Unreadable(f"{cause} ({error.error_string.rstrip('.')})") from None
