"""The file that already lies where a recording's output is to go, and whose it is."""

import json
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from basilar.corpus.recording import Recording
from basilar.corpus.stamp import has_same_bytes, is_same_place
from basilar.data.export import prepare_export
from basilar.io.archive import is_cut_short, read_kind_and_meta
from basilar.io.atomic import StrPath
from basilar.io.matlab import read_text
from basilar.io.overwrite import holds_nothing


class Existing(NamedTuple):
    objection: str | None
    """Why it must stay; None if it is this kind of output, of this recording."""
    source: str | None = None
    """The path, as it was given, of the recording that it was made from."""
    key: str | None = None
    """That recording's key, if a corpus run made it."""
    settings: str | None = None
    """Their digest, if a corpus run made it from the bytes that the recording still has."""
    level: dict[str, float | None] | None = None


def examine(output: Path, recording: Recording, kind: str) -> Existing | None:
    """None if there is nothing to lose."""
    try:
        meta = meta_of_kind(output, kind)
    except (OSError, ValueError) as error:
        return None if holds_nothing(output) or is_cut_short(output) else Existing(_cause(error))
    return examine_meta(meta, recording)


def examine_meta(meta: Mapping[str, Any], recording: Recording) -> Existing:
    stamp, source = _table(meta, "stamp"), source_in(meta)
    key, path = stamp.get("key"), source.get("path")
    path = path if isinstance(path, str) else None
    # Equal texts are held once, since a corpus may have millions.
    key = recording.key if key == recording.key else key
    path = recording.path if path == recording.path else path
    if has_same_bytes(stamp, recording.file):
        times = recording.span[:2] if recording.span else (None, None)
        if (source.get("start"), source.get("end")) != times:
            return Existing(None, path, key)
        return Existing(None, path, key, sys.intern(str(stamp.get("settings"))), level_in(meta))
    file = stamp.get("file", path)
    if is_same_place(file, recording.path):
        return Existing(None, path, key)
    return Existing(
        f"was made from {file or 'another sound'}, not from {recording.path}", path, key
    )


def examine_export(output: Path, recording: Recording, kind: str) -> Existing:
    """A .mat file has its stamp in its configuration. A .csv file has no room for one."""
    if (foreign := prepare_export(output)(output)) or output.suffix.lower() != ".mat":
        return Existing(foreign)
    try:
        config = dict(json.loads(read_text(output, "config")))
    except (OSError, TypeError, ValueError):
        return Existing("is damaged")
    stamp = _table(config, "stamp")
    if stamp.get("kind") != kind:
        return Existing("was not made by this command")
    return examine_meta({"config": config, "stamp": stamp}, recording)


def is_recording_of(meta: Mapping[str, Any], path: StrPath) -> bool:
    """Whether this is the very file that a saved result or code was made from."""
    stamp = _table(meta, "stamp")
    return is_same_place(stamp.get("file", source_in(meta).get("path")), path)


def meta_of_kind(output: Path, kind: str) -> dict[str, Any]:
    """Raises a ValueError with an objection, if the file is something else."""
    if not output.is_file():
        raise ValueError("is not a file")
    try:
        found, meta = read_kind_and_meta(output, kind)
    except ValueError as error:
        cause = str(error).removeprefix(f"cannot open {output}: ")
        raise ValueError(f"is not basilar's output ({cause})") from None
    if found != kind:
        raise ValueError(f"holds a {found}, not a {kind}")
    return meta


def source_in(meta: Mapping[str, Any]) -> Mapping[str, Any]:
    """What a saved result or code says of the file that it was made from."""
    return _table(_table(meta, "config") or meta, "source")


def level_in(meta: Mapping[str, Any]) -> dict[str, float | None] | None:
    """The manifest's `level`, if the models were nonlinear."""
    source = source_in(meta)
    return {"level": source["db_spl"]} if "db_spl" in source else None


def _table(meta: Mapping[str, Any], name: str) -> Mapping[str, Any]:
    table = meta.get(name)
    return table if isinstance(table, dict) else {}


def _cause(error: Exception) -> str:
    return f"cannot be read ({error.strerror})" if isinstance(error, OSError) else str(error)
