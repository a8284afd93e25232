"""The files that describe an output folder: its settings, its manifest and its lock."""

import json
import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from basilar.checks.samples import as_rate
from basilar.corpus.chunk import Header, Outcome
from basilar.io.atomic import StrPath, atomic_path
from basilar.io.text import faults_of, read_text
from basilar.pipeline.request import choose_seed

SETTINGS, MANIFEST = "settings.json", "manifest.jsonl"
_LOCK = ".basilar.lock"

Entry = dict[str, Any]

_FIELDS: dict[str, dict[str, Any]] = {
    "done": {"output": str, "seconds": int | float},
    "failed": {"error": str},
    "pending": {},
}


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Keep other runs out. The system frees the lock of a run that is killed."""
    from filelock import FileLock, Timeout

    missing = [each for each in (folder, *folder.parents) if not each.exists()]
    folder.mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder / _LOCK)
    try:
        lock.acquire(timeout=0)
    except Timeout:
        raise ValueError(
            f"another run is writing into {folder}; wait for it, or choose another output folder"
        ) from None
    try:
        yield
    finally:
        with suppress(OSError):  # on Windows an open file stays, and `release` deletes it
            (folder / _LOCK).unlink()
        lock.release()
        with suppress(OSError):  # a run that was refused leaves no empty folder
            for each in missing:
                each.rmdir()


def not_ours(files: list[str], folder: Path) -> list[str]:
    """Without those that runs write into `folder`, which may lie among its own inputs."""
    below = os.path.realpath(folder) + os.sep
    return [
        file
        for file in files
        if not (
            file.endswith((".npz", SETTINGS, MANIFEST)) and os.path.realpath(file).startswith(below)
        )
    ]


def read_settings(folder: Path) -> dict[str, Any]:
    """Those of the last run into this folder; none if there was none."""
    path = folder / SETTINGS
    if not path.exists():
        if (folder / MANIFEST).exists():
            raise ValueError(f"{folder / MANIFEST} is not basilar's")
        return {}
    try:
        settings = dict(json.loads(read_text(path))["basilar"])
        choose_seed(settings.get("seed"))
        rate_in(settings)
        return settings
    except (ValueError, KeyError, TypeError, RecursionError):
        raise ValueError(f"{path} is not basilar's") from None


def rate_in(settings: Mapping[str, Any]) -> float | None:
    """The sample rate that the models or the dictionary were made for."""
    rate = settings["dictionary"]["fs"] if "dictionary" in settings else settings.get("source_fs")
    return None if rate is None else as_rate(rate)


def write_settings(folder: Path, settings: Mapping[str, Any]) -> None:
    with atomic_path(folder / SETTINGS) as temporary:
        temporary.write_text(
            json.dumps({"basilar": settings}, indent=1, default=lambda array: array.tolist()) + "\n"
        )


def entry_of(outcome: Outcome, header: Header | None) -> Entry:
    (key, path, output), status, error, level = outcome
    if header and status in ("made", "kept"):
        done = {"status": "done", "output": output, "seconds": header.seconds, "fs": header.fs}
        return {"key": key, "input": path, **done, **(level or {})}
    return {"key": key, "input": path, "status": status} | ({"error": error} if error else {})


def write_manifest(folder: Path, entries: Iterable[Entry]) -> None:
    with atomic_path(folder / MANIFEST) as temporary, temporary.open("w") as file:
        for entry in sorted(entries, key=lambda entry: entry["key"]):
            print(json.dumps(entry), file=file)


def read_manifest(folder: StrPath) -> list[Entry]:
    """An entry for each recording that was run into `folder`, sorted by key.

    Each has `key`, `input` and `status`. A "done" one has `output`, below the folder, `seconds`,
    the input's `fs` and, with a nonlinear model, the `level` in dB SPL at which it was taken.
    A "failed" one has `error`. A "pending" one is yet to be made with the folder's settings.
    """
    path, entries = Path(folder) / MANIFEST, []
    for number, line in enumerate(read_text(path).split("\n"), 1):
        try:
            entries += [_entry(json.loads(line))] if line.strip() else []
        except (ValueError, RecursionError):
            with faults_of(f"{path}, line {number}"):
                raise
    return entries


def _entry(entry: Any) -> dict[str, Any]:
    if not isinstance(entry, dict) or str(entry.get("status")) not in _FIELDS:
        raise ValueError(f"it needs a status, one of {', '.join(_FIELDS)}")
    fields = _FIELDS[entry["status"]] | (_FIELDS["done"] if "output" in entry else {})
    for name, kind in {"key": str, "input": str, **fields}.items():
        value = entry.get(name)
        if not isinstance(value, kind) or (name == "seconds" and not 0 <= entry[name] < 1e12):
            raise ValueError(f"its {name} cannot be {value!r}")
    return entry
