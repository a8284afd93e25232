"""What an output records of its making, by which a later run knows its recording again."""

import hashlib
import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from basilar import _core
from basilar.io.atomic import StrPath
from basilar.io.overwrite import same_file

# Hashing a longer file would be a noticeable part of a command that has no work to resume.
_QUICKLY_HASHED_BYTES = 1 << 24


def digest(settings: object) -> str:
    """Equal for equal settings and versions, whether a number was given as 6 or as 6.0."""
    text = json.dumps([_core.version(), settings], default=lambda array: array.tolist())
    plain = json.loads(text, parse_float=lambda number: number.removesuffix(".0"), parse_int=str)
    return hashlib.sha256(json.dumps(plain, sort_keys=True).encode()).hexdigest()


def clip_number(key: str) -> int:
    """Selects a recording's random numbers. It has 53 bits, which any reader of JSON holds."""
    return int.from_bytes(hashlib.sha256(os.fsencode(key)).digest()[:8]) >> 11


def make_stamp(path: StrPath, quick: bool = False) -> dict[str, Any]:
    """Take it before reading the sound: a file that changes meanwhile then counts as changed."""
    state = _state(path)
    hashed = not quick or (state[0] <= _QUICKLY_HASHED_BYTES and Path(path).is_file())
    sha256 = content_digest(path) if hashed else None
    return {"file": os.path.realpath(path), "state": state, "sha256": sha256}


def has_same_bytes(stamp: Mapping[str, Any], path: StrPath) -> bool:
    """A file that was only touched, moved or copied has another state, but the same content."""
    try:
        then, now = stamp["state"], _state(path)
        if then == now:
            return True
        if stamp["sha256"] is None:  # renaming a file alters only its change time
            return all(then[field] == now[field] for field in (0, 1, 3))
        return bool(then[0] == now[0] and stamp["sha256"] == content_digest(path))
    except (OSError, LookupError, TypeError):
        return False


def is_same_place(file: object, path: StrPath) -> bool:
    """Whether `path` leads to a stamp's `file`, which may have been edited or deleted since."""
    return isinstance(file, str) and (file == os.path.realpath(path) or same_file(file, path))


def _state(path: StrPath) -> list[int]:
    # No program can set the change time back, as it can the modification time.
    status = os.stat(path)  # noqa: PTH116 (far faster)
    return [status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino]


def content_digest(path: StrPath) -> str:
    with Path(path).open("rb", buffering=0) as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
