"""The bytes of a seekable file: by position for our own checks, and as a file for a decoder."""

import io
import os
import re
from collections.abc import Callable, Iterator
from typing import IO, Any, Literal, TypeVar

import numpy as np

_BUFFER = 1 << 16  # a short file is read in one call
_FEW = 256
_PIECE = 1 << 20

ByteOrder = Literal["little", "big"]
Opened = TypeVar("Opened", bound=Any)


class Unreadable(Exception):
    """The cause for which a file is refused. The reader adds the file's name."""


CUT = "it is cut short"
JOINED = "it holds several files joined end to end; join their sounds instead, as sox does"


class Reading:
    """Closes what was opened to read a file, and names that file in the cause of a refusal.

    An ExitStack would add a fifth to the time of a short file.
    """

    def __init__(self, name: str) -> None:
        self._name = name
        self.at_end: list[Callable[[], object]] = []

    def keep(self, opened: Opened) -> Opened:
        self.at_end.append(opened.close)
        return opened

    def __enter__(self) -> "Reading":
        return self

    def __exit__(self, kind: object, error: object, traceback: object) -> None:
        while self.at_end:
            self.at_end.pop()()
        if isinstance(error, Unreadable):
            raise ValueError(f"cannot read {self._name}: {error}") from None


class FileBytes:
    """The `size` bytes of `file` from `origin` on.

    `on_disk` says that they are all the bytes of the file's descriptor, which a decoder may read.
    """

    def __init__(self, file: IO[bytes], origin: int, size: int, on_disk: bool = False) -> None:
        self.file, self._origin, self.on_disk = file, origin, on_disk
        self.size = size
        self._start, self._end, self._buffer = 0, 0, b""

    def read(self, at: int, count: int) -> bytes:
        """Fewer than `count` bytes only at the end of the file."""
        end = at + count
        if end > self.size:
            end = self.size
        if at >= end:
            return b""
        if at < self._start or end > self._end:
            self._fill(at, min(max(end - at, _BUFFER), self.size - at))
        return self._buffer[at - self._start : end - self._start]

    def _fill(self, at: int, count: int) -> None:
        position = self.file.tell() if self._end else None  # which libsndfile may share by now
        self.file.seek(self._origin + at)
        content = self.file.read(count)
        while len(content) < count and (more := self.file.read(count - len(content))):
            content += more
        self._start, self._end, self._buffer = at, at + count, content
        if position is not None:
            self.file.seek(position)

    def number(self, at: int, width: int, order: ByteOrder = "big") -> int:
        return int.from_bytes(self.read(at, width), order)

    def pieces(self, start: int, end: int, overlap: int = 0) -> Iterator[bytes]:
        for at in range(start, end, _PIECE):
            yield self.read(at, min(_PIECE + overlap, end - at))

    def refuse_second_header(self, magic: bytes, rest: bytes, start: int, end: int) -> None:
        """A header is the four bytes of `magic`, and then a match for the expression `rest`."""
        for piece in self.pieces(start, end, 16):
            for at in find_words(piece, (magic,)):
                if re.match(rest, piece[at + 4 : at + 16], re.DOTALL):
                    raise Unreadable(JOINED)


def find_words(content: bytes, words: tuple[bytes, ...]) -> list[int]:
    """Where any of these begins. Each starts with three bytes from "." to "z".

    Sound seldom has three such bytes in a row, and NumPy finds those ten times faster than a
    search finds one word.
    """
    codes = np.frombuffer(content, np.uint8)
    if len(words) == 1:
        fits = (codes[:-1] == words[0][0]) & (codes[1:] == words[0][1])
    else:
        letters = codes - ord(".") <= ord("z") - ord(".")
        fits = letters[:-2] & letters[1:-1] & letters[2:]
    places = fits.nonzero()[0]
    if len(places) > _FEW:
        pairs = codes[places] * np.uint16(256) + codes[places + 1]
        places = places[np.isin(pairs, [int.from_bytes(word[:2]) for word in words])]
    return [at for at in places.tolist() if content.startswith(words, at)]


class Excerpt(io.RawIOBase):
    """A file made of `header` and then the bytes from `start` to `end`, and of nothing else."""

    def __init__(self, data: FileBytes, start: int, end: int, header: bytes = b"") -> None:
        self._data, self._header, self._shift = data, header, start - len(header)
        self._size, self._position = end - self._shift, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET, /) -> int:
        self._position = max(0, offset + (0, self._position, self._size)[whence])
        return self._position

    def read(self, count: int = -1, /) -> bytes:
        end = self._size if count < 0 else min(self._position + count, self._size)
        content = self._header[self._position : end]
        at = self._position + len(content)
        content += self._data.read(self._shift + at, end - at)
        self._position += len(content)
        return content

    def readinto(self, buffer: memoryview, /) -> int:  # type: ignore[override]
        content = self.read(len(buffer))
        buffer[: len(content)] = content
        return len(content)
