"""Users' text files."""

import csv
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from basilar.io.atomic import StrPath

_MAX_BYTES = 10**9


def read_text(path: StrPath, max_bytes: int = _MAX_BYTES, encoding: str = "utf-8-sig") -> str:
    """By default UTF-8, with or without a byte-order mark, and any line ends."""
    _check_size(path, max_bytes)
    try:
        if "\0" not in (text := Path(path).read_text(encoding)):
            return text
    except UnicodeError:
        pass
    raise _not_text(path)


def read_lines(path: StrPath) -> Iterator[str]:
    """The same a line at a time, for tables too long to hold."""
    _check_size(path, _MAX_BYTES)
    with Path(path).open(encoding="utf-8-sig") as file:
        try:
            for line in file:
                if "\0" in line:
                    raise UnicodeError
                yield line
        except UnicodeError:
            raise _not_text(path) from None


def storable(text: str) -> str:
    """For a file of UTF-8. A file's name may hold other bytes, and those are escaped."""
    return text if text.isascii() else text.encode(errors="backslashreplace").decode()


def _check_size(path: StrPath, max_bytes: int) -> None:
    if Path(path).stat().st_size > max_bytes:
        raise ValueError(f"cannot read {path}: over {max_bytes:,} bytes is too long for its kind")


def _not_text(path: StrPath) -> ValueError:
    return ValueError(f"cannot read {path}: it is not UTF-8 text; save it as UTF-8")


@contextmanager
def faults_of(path: StrPath) -> Iterator[None]:
    """Whatever is wrong with the contents becomes a ValueError that names the file."""
    try:
        yield
    except (ValueError, csv.Error) as error:
        raise ValueError(f"{os.fsdecode(path)}: {error}") from None
    except RecursionError:
        raise ValueError(f"{os.fsdecode(path)}: its brackets are nested too deeply") from None
