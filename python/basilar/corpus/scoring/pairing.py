"""Which reference goes with which processed file."""

from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

from basilar.corpus.inputs import AUDIO_SUFFIXES, files_below
from basilar.corpus.lists import absolute
from basilar.corpus.stamp import clip_number
from basilar.data.audiogram import Audiogram
from basilar.io.atomic import StrPath


class Listener(NamedTuple):
    label: str = "normal"
    """What the table of scores calls the audiogram."""
    audiogram: Audiogram | None = None
    path: str | None = None

    @classmethod
    def load(cls, path: StrPath, ear: str | None) -> "Listener":
        file = absolute(path)
        return cls(f"{file} ({ear})" if ear else file, Audiogram.load(path, ear), file)


class FilePair(NamedTuple):
    name: str
    reference: str
    """Absolute, or empty if there is none."""
    processed: str
    listener: Listener
    clip: int = 0
    """Selects the noise."""
    fault: str | None = None
    """Why it cannot be scored, if that is known without opening it."""


def pair_by_name(
    references: StrPath, processed: StrPath, listener: Listener, left_out: list[str]
) -> list[FilePair]:
    """By the path below each folder, with or else without its suffix. One reference serves all."""
    clean, others = _files_by_name(references, left_out), _files_by_name(processed, left_out)
    many = Path(processed).is_dir()
    by_stem: dict[Path, list[str]] = defaultdict(list)
    for name, path in clean.items():
        by_stem[Path(name).with_suffix("")].append(path)

    def pair(name: str, path: str) -> FilePair:
        if not Path(references).is_dir():
            found = list(clean.values())
        else:
            found = [clean[name]] if name in clean else by_stem[Path(name).with_suffix("")]
        if len(found) == 1:
            return FilePair(name, found[0], path, listener, clip_number(name) if many else 0)
        fault = f"could go with {' or '.join(found)}" if found else "has no reference of its name"
        return FilePair(name, "", path, listener, fault=f"{path} {fault}")

    pairs = [pair(name, path) for name, path in others.items()]
    if not (used := {each.reference for each in pairs} - {""}):
        raise ValueError(
            f"no files could be paired: {pairs[0].fault}, and {references} has names such as "
            f"{min(clean)}; give them the same names, or list the pairs in a table"
        )
    return pairs + [
        FilePair(name, path, "", listener, fault=f"{path} has no processed file of its name")
        for name, path in clean.items()
        if many and path not in used
    ]


def _files_by_name(given: StrPath, left_out: list[str]) -> dict[str, str]:
    root = Path(absolute(given))
    if not root.is_dir():
        Path(given).stat()
        return {root.name: str(root)}
    files = sorted(files_below(str(root), AUDIO_SUFFIXES, left_out))
    if not files:
        raise ValueError(f"found no audio files in {given}")
    return {Path(file).relative_to(root).as_posix(): file for file in files}
