"""From files, folders, lists and Kaldi tables to the recordings of a corpus and their names."""

import os
from collections import Counter
from collections.abc import Container, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from basilar.io.atomic import StrPath
from basilar.io.text import read_text

AUDIO_SUFFIXES = {".wav", ".wave", ".bwf", ".rf64", ".w64", ".flac", ".ogg", ".oga", ".opus",
                  ".mp3", ".aif", ".aiff", ".aifc", ".au", ".caf", ".sph", ".nist",
                  ".bw64", ".mp2", ".aac", ".m4a", ".m4b", ".mp4", ".webm", ".mka"}  # fmt: skip
LIST_SUFFIXES = {".txt", ".lst", ".list"}
_SUFFIXES_SHOWN = 8

Inputs = StrPath | Iterable[StrPath]


class Recording(NamedTuple):
    key: str
    """Its path below the inputs' common folder, or its name in a wav.scp. It selects the seed."""
    path: str
    """Absolute."""
    output: str
    """Below the output folder."""


def names_many(path: StrPath) -> bool:
    return Path(path).is_dir() or Path(path).suffix.lower() in {*LIST_SUFFIXES, ".scp"}


def find_recordings(inputs: Inputs, left_out: list[str] | None = None) -> list[Recording]:
    """The recordings that the inputs name, once each, sorted by key.

    `left_out` gets the other files of the folders among the inputs.
    """
    given = [inputs] if isinstance(inputs, str | os.PathLike) else list(inputs)
    named: list[tuple[str, str]] = []
    files: list[str] = []
    others: list[str] = []
    folders: set[str] = set()
    for path in map(Path, given):
        if path.is_dir():
            folders.add(_absolute(path))
            files += files_below(_absolute(path), AUDIO_SUFFIXES, others)
        elif path.suffix.lower() == ".scp":
            named += _read_table(path)
        else:
            listed = read_list(path) if names_many(path) else [_absolute(path)]
            folders.update(file.rpartition(os.sep)[0] or os.sep for file in listed)
            files += listed
    if not files and not named:
        where = ", ".join(map(str, given)) or "nothing"
        only = f", only {count_by_suffix(others)}" if others else ""
        raise ValueError(f"found no audio files in {where}{only}")
    if left_out is not None and others:
        left_out += sorted(set(others).difference(files, (file for _, file in named)))

    root = os.path.commonpath(folders).rstrip(os.sep) + os.sep if folders else ""
    mirrored = {file.removeprefix(root): file for file in files}
    # a.wav becomes a.npz, but beside a.flac it becomes a.wav.npz.
    stems = {key: os.path.splitext(key)[0] for key in mirrored}  # noqa: PTH122 (far faster)
    uses = Counter(name.casefold() for key, stem in stems.items() for name in {key, stem})
    recordings = {Recording(key, file, f"{key}.npz") for key, file in named}
    for key, file in mirrored.items():
        recordings.add(
            Recording(key, file, f"{stems[key] if uses[stems[key].casefold()] == 1 else key}.npz")
        )
    _refuse_collisions(recordings)
    return sorted(recordings)


def count_by_suffix(files: Iterable[str]) -> str:
    """Such as "12 .txt, 1 .mkv", with the commonest first."""
    counts = Counter(Path(file).suffix.lower() or "without a suffix" for file in files)
    shown = [f"{count} {suffix}" for suffix, count in counts.most_common(_SUFFIXES_SHOWN)]
    return ", ".join(shown + ["..."] * (len(counts) > _SUFFIXES_SHOWN))


def _absolute(path: StrPath) -> str:
    return os.path.abspath(path)  # noqa: PTH100 (links keep their own names and places)


def files_below(
    folder: str,
    suffixes: Container[str],
    others: list[str] | None = None,
    above: tuple[str, ...] = (),
) -> Iterator[str]:
    """Those with one of the suffixes. `others` gets the rest, but for hidden ones."""
    real = os.path.realpath(folder)
    if real in above:  # a link back up the tree
        return
    with os.scandir(folder) as entries:
        visible = [entry for entry in entries if not entry.name.startswith(".")]
    for entry in visible:
        if entry.is_dir():
            yield from files_below(entry.path, suffixes, others, (*above, real))
        elif entry.name[entry.name.rfind(".") :].lower() in suffixes:
            yield entry.path
        elif others is not None:
            others.append(entry.path)


def _lines(path: Path) -> Iterator[tuple[int, str]]:
    for number, line in enumerate(read_text(path).split("\n"), 1):
        if line.strip() and line.split()[0] != "#":
            yield number, line.strip()


def _locate(entry: str, listing: Path, line: int) -> str:
    """A relative entry starts from the working folder, as in Kaldi, or from the list's own."""
    if len(entry) > 2 and entry[0] == entry[-1] == '"':
        entry = entry[1:-1]
    here, beside = _absolute(entry), _absolute(listing.parent / entry)
    if here == beside or not os.path.lexists(here):
        return beside
    if os.path.lexists(beside) and os.path.realpath(here) != os.path.realpath(beside):
        raise ValueError(
            f"{listing}, line {line}: {entry} could be {here} or {beside}; give its full path"
        )
    return here


def read_list(path: Path) -> list[str]:
    return [_locate(entry, path, line) for line, entry in _lines(path)]


def _read_table(path: Path) -> Iterator[tuple[str, str]]:
    for line, text in _lines(path):
        key, *rest = text.split(maxsplit=1)
        if not rest:
            raise ValueError(f"{path}, line {line}: expected a name and a path, not {text!r}")
        if rest[0].endswith("|"):
            raise ValueError(
                f"{path}, line {line}: {rest[0]!r} is a command; only plain paths are read"
            )
        if {"", ".", ".."} & set(key.split("/")):
            raise ValueError(
                f"{path}, line {line}: {key!r} cannot name a file in the output folder"
            )
        yield key, _locate(rest[0], path, line)


def _refuse_collisions(recordings: Iterable[Recording]) -> None:
    taken: dict[str, Recording] = {}
    for recording in recordings:
        first = taken.setdefault(recording.output, recording)
        if first is not recording:
            raise ValueError(f"{first.path} and {recording.path} would both become {first.output}")
