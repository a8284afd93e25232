"""The bytes of a seekable file: by position for our own checks, and as a file for a decoder."""

import io
import os
import re
from collections.abc import Iterator
from typing import BinaryIO, Literal

_BUFFER = 1 << 13
_PIECE = 1 << 20

ByteOrder = Literal["little", "big"]


class Unreadable(Exception):
    """The cause for which a file is refused. The reader adds the file's name."""


CUT = "it is cut short"
JOINED = "it holds several files joined end to end; join their sounds instead, as sox does"


class FileBytes:
    def __init__(self, file: BinaryIO) -> None:
        self.file, self.size = file, file.seek(0, os.SEEK_END)
        self._start, self._buffer = 0, b""

    def read(self, at: int, count: int) -> bytes:
        """Fewer than `count` bytes only at the end of the file."""
        end = min(at + count, self.size)
        if at >= end:
            return b""
        if at < self._start or end > self._start + len(self._buffer):
            position = self.file.tell()  # which libsndfile shares
            self.file.seek(at)
            self._start, self._buffer = at, self.file.read(max(end - at, _BUFFER))
            self.file.seek(position)
        return self._buffer[at - self._start : end - self._start]

    def number(self, at: int, width: int, order: ByteOrder = "big") -> int:
        return int.from_bytes(self.read(at, width), order)

    def pieces(self, start: int, end: int, overlap: int = 0) -> Iterator[bytes]:
        for at in range(start, end, _PIECE):
            yield self.read(at, min(_PIECE + overlap, end - at))

    def refuse_second_header(self, pattern: bytes, start: int, end: int) -> None:
        if any(re.search(pattern, piece, re.DOTALL) for piece in self.pieces(start, end, 16)):
            raise Unreadable(JOINED)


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
