"""NumPy's files, read without trusting what they claim of their own size."""

import io
import math
import os
from collections.abc import Container, Iterator
from contextlib import contextmanager, nullcontext
from functools import lru_cache
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from basilar import _core
from basilar.io.open_files import PathOrFile, is_path, name_of, seekable

# basilar compresses nothing, but a user may have. Spikes shrink 10 times; a zip bomb 1000 or more.
_MAX_UNPACKED, _MAX_RATIO = 100_000_000, 100
_PIECE = 1 << 18


class Npz:
    """The arrays of an .npz file, each read when it is asked for."""

    def __init__(self, file: IO[bytes]) -> None:
        import zipfile

        self._zip = zipfile.ZipFile(file)
        self.names = [name.removesuffix(".npy") for name in self._zip.namelist()]
        file.seek(-22, os.SEEK_END)
        size = file.tell() + 22
        end = file.read()  # zipfile never compares this record's count with what it found
        if end.startswith(b"PK\5\6") and int.from_bytes(end[10:12], "little") > len(self.names):
            raise zipfile.BadZipFile("its table of contents has lost entries")
        self.bytes = sum(entry.file_size for entry in self._zip.infolist())
        if self.bytes > max(_MAX_UNPACKED, _MAX_RATIO * size):
            raise ValueError(
                f"it would unpack to {self.bytes / 1e9:.3g} GB, over {_MAX_RATIO} times its size; "
                "if that is right, store it without compression"
            )

    def __getitem__(self, name: str) -> NDArray[Any]:
        entry = self._zip.getinfo(f"{name}.npy")
        with self._zip.open(entry) as member:
            return read_npy(member, entry.file_size, f"its entry {name}")

    def arrays(self, without: Container[str] = ()) -> dict[str, NDArray[Any]]:
        _core.require_memory(self.bytes)
        return {name: self[name] for name in self.names if name not in without}


@contextmanager
def opened(given: PathOrFile) -> Iterator[IO[bytes]]:
    """Whatever the block finds wrong with the file becomes an error that names it."""
    import lzma
    import tokenize
    import zipfile
    import zlib

    damage = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, RuntimeError, OSError)
    path = name_of(given)
    with open(path, "rb") if is_path(given) else nullcontext(seekable(given)) as file:  # noqa: PTH123
        try:
            yield file
        except KeyError as error:
            raise ValueError(f"cannot open {path}: an entry is missing ({error})") from None
        except damage as error:
            raise ValueError(f"cannot open {path}: damaged, or no .npz file ({error})") from None
        except (SyntaxError, tokenize.TokenError):  # from NumPy's reading of a header
            raise ValueError(f"cannot open {path}: an entry's header is damaged") from None
        except (ValueError, TypeError, IndexError, OverflowError) as error:
            raise ValueError(f"cannot open {path}: {error}") from None
        except MemoryError as error:
            raise MemoryError(f"cannot open {path}: {error}") from None


def read_npy(file: Any, size: int, name: str) -> NDArray[Any]:
    """An array that takes up `size` bytes with its header. `name` is for messages."""
    start = file.read(10)
    header = start + file.read(int.from_bytes(start[8:], "little"))
    shape, fortran_order, dtype = _layout(header)
    if dtype.hasobject:
        raise ValueError(f"{name} is a pickle")
    # Were there more, the reading would stop before the end, where the checksum is tested.
    if spare := size - len(header) - math.prod(shape) * max(dtype.itemsize, 1):
        amount = "more" if spare > 0 else "less"
        raise ValueError(f"{name} claims the shape {shape} but holds {amount}")
    _core.require_memory(size)
    array = np.empty(shape, dtype, "F" if fortran_order else "C")
    raw = array.ravel("K").view(np.uint8)
    for first in range(0, len(raw), _PIECE):
        piece = raw[first : first + _PIECE]
        if file.readinto(piece.data) < len(piece):
            raise EOFError(f"{name} is cut short")
    return array


@lru_cache(maxsize=256)  # NumPy compiles each header, which is most of a small file's cost
def _layout(header: bytes) -> tuple[tuple[int, ...], bool, np.dtype[Any]]:
    text = io.BytesIO(header)
    np.lib.format.read_magic(text)
    return np.lib.format.read_array_header_1_0(text)
