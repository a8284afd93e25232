"""Kaldi's data folders: `wav.scp`, and beside it perhaps `segments`, `text` and `utt2spk`."""

import math
import sys
from collections.abc import Iterator
from pathlib import Path

from basilar.corpus.lists import absolute, locate, numbered_lines
from basilar.corpus.recording import Recording, Span, check_key

WAV_SCP = "wav.scp"


def read_kaldi(table: Path, left_out: list[str]) -> list[Recording]:
    """The utterances of a .scp file. `left_out` gets its files that have no segment.

    As in Kaldi, the other tables belong only to a file that is named wav.scp.
    """
    files = list(_read_scp(table))
    if table.name != WAV_SCP:
        return [Recording(key, path, "") for key, path in files]
    utterances: list[tuple[str, str, Span | None]] = [(key, path, None) for key, path in files]
    if (segments := table.with_name("segments")).exists():
        paths: dict[str, str] = {}
        for key, path in files:
            if paths.setdefault(key, path) != path:
                raise ValueError(f"{table} gives {key} two files, {paths[key]} and {path}")
        if not (utterances := list(_read_segments(segments, paths))):
            raise ValueError(f"{segments} is empty; delete it to take whole recordings")
        left_out += set(paths.values()).difference(path for _, path, _ in utterances)
    keys = [key for key, _, _ in utterances]
    labels, speakers = (_read_values(table.with_name(name), keys) for name in ("text", "utt2spk"))
    return [
        Recording(key, path, "", span, label, speaker)
        for (key, path, span), label, speaker in zip(utterances, labels, speakers, strict=True)
    ]


def _read_scp(path: Path) -> Iterator[tuple[str, str]]:
    for line, text in numbered_lines(path):
        key, *rest = text.split(maxsplit=1)
        if not rest:
            raise ValueError(f"{path}, line {line}: expected a name and a path, not {text!r}")
        if rest[0].endswith("|"):
            raise ValueError(
                f"{path}, line {line}: {rest[0]!r} is a command; only plain paths are read"
            )
        check_key(key, f"{path}, line {line}")
        yield key, locate(rest[0], path, line)


def _read_segments(path: Path, files: dict[str, str]) -> Iterator[tuple[str, str, Span]]:
    table, name = absolute(path), str(path)
    for line, text in numbered_lines(path):
        place = f"{name}, line {line}"
        try:
            key, recording, first, last = text.split()
            start, end = float(first), float(last)
        except ValueError:
            raise ValueError(
                f"{place}: expected an utterance, its recording, and its start and end in "
                f"seconds, such as 'a_1 a 0.5 1.25', not {text!r:.200}"
            ) from None
        if not (0 <= start < end < math.inf or (0 <= start < math.inf and end == -1)):
            raise ValueError(f"{place}: a segment cannot run from {first} to {last} s")
        if recording not in files:
            raise ValueError(f"{place}: {WAV_SCP} has no recording {recording!r}")
        check_key(key, place)
        yield key, files[recording], Span(start, None if end == -1 else end, table)


def _read_values(path: Path, keys: list[str]) -> list[str]:
    """What `text` or `utt2spk` gives each key. A transcript may be empty, or of many words."""
    if not path.is_file():
        return [""] * len(keys)
    values: dict[str, str] = {}
    for line, text in numbered_lines(path):
        key, *words = text.split()
        if path.name == "utt2spk" and len(words) != 1:
            raise ValueError(
                f"{path}, line {line}: expected an utterance and its speaker, not {text!r:.200}"
            )
        value = sys.intern(" ".join(words))
        if values.setdefault(key, value) != value:
            raise ValueError(f"{path}, line {line}: an earlier line gives {key} {values[key]!r}")
    try:
        return [values[key] for key in keys]
    except KeyError as error:
        raise ValueError(f"{path} has no line for {error.args[0]}") from None
