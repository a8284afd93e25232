"""What a command may replace unasked: an earlier output of its own, and nothing else."""

import os
import re
import stat
from collections.abc import Callable, Iterable
from pathlib import Path

from basilar.io.atomic import StrPath, require_writable

Objection = Callable[[Path], str | None]
"""Says why a file must stay, as in "is an input"; None if it may be replaced."""

_MARKED_BYTES = 1 << 14


def check_output(
    path: Path, overwrite: bool, objection: Objection, inputs: Iterable[StrPath | None] = ()
) -> None:
    """Call it before any work. `inputs` are all the files that the command reads."""
    require_writable(path)
    if overwrite or holds_nothing(path):
        return
    is_input = any(each is not None and same_file(each, path) for each in inputs)
    if reason := "is an input, and would be overwritten" if is_input else objection(path):
        raise refusal(f"{path} {reason}")


def refusal(reason: str) -> ValueError:
    return ValueError(f"{reason}; choose another output, or pass --overwrite (overwrite=True)")


def holds_nothing(path: Path) -> bool:
    """An empty file, such as mktemp makes, is as good as none."""
    try:
        status = path.stat()
    except (FileNotFoundError, NotADirectoryError):
        return True
    return stat.S_ISREG(status.st_mode) and status.st_size == 0


def same_file(one: StrPath, other: StrPath) -> bool:
    """Through links of either kind."""
    try:
        return Path(one).samefile(other)
    except (OSError, ValueError):
        return False


def unless_marked(mark: str, maker: str) -> Objection:
    """Objects to a file without this text near one of its ends, where formats keep their tags."""

    def objection(path: Path) -> str | None:
        with path.open("rb") as file:
            ends = file.read(_MARKED_BYTES)
            file.seek(max(0, file.seek(0, os.SEEK_END) - _MARKED_BYTES))
            ends += file.read()
        return None if mark.encode() in ends else f"was not made by {maker}"

    return objection


def unless_starts(pattern: str, maker: str) -> Objection:
    """Objects to a file whose start does not match this regular expression."""

    def objection(path: Path) -> str | None:
        with path.open("rb") as file:
            matches = re.match(pattern.encode(), file.read(_MARKED_BYTES))
        return None if matches else f"was not made by {maker}"

    return objection


def check_report(
    text: Path, start: str, pictures: Iterable[Path], maker: str, overwrite: bool
) -> None:
    """For a text that is known by its `start`, and pictures that are written after it."""
    check_output(text, overwrite, unless_starts(start, maker))
    for picture in pictures:
        if holds_nothing(text):
            check_output(picture, overwrite, lambda _: f"was not made by {maker}")
        else:
            check_output(picture, overwrite, unless_marked("Matplotlib", maker))
