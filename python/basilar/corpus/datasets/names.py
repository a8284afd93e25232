"""Which of a table's file names means which recording."""

import filecmp
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping

from basilar.corpus.inputs import AUDIO_SUFFIXES
from basilar.io.table import SPREADSHEET_ERROR

_ABSOLUTE = re.compile(r"[/~]|\w+:/")  # on any system


def match_names(lines: Mapping[str, int], inputs: Mapping[str, str]) -> dict[str, str]:
    """The name of each key of `inputs`, among those that `lines` gives with their line numbers."""
    names = {
        key: next((name for name in _spellings(key, path) if name in lines), "")
        for key, path in inputs.items()
    }
    if not all(names.values()):
        names |= _names_under_another_root(lines, inputs, names)
    taken: dict[str, str] = {}
    for key, name in names.items():
        if not name:
            lost = next(filter(SPREADSHEET_ERROR.fullmatch, lines), None)
            hint = f"; line {lines[lost]} has {lost!r} for a name" if lost else ""
            raise ValueError(f"no row names {key}{hint}")
        if taken.setdefault(name, key) != key:
            raise ValueError(
                f"line {lines[name]} could mean {taken[name]} or {key}; give each a row, "
                "with its folder"
            )
    return names


def _names_under_another_root(
    lines: Mapping[str, int], inputs: Mapping[str, str], names: Mapping[str, str]
) -> dict[str, str]:
    """For the recordings that have no name yet, the one that has most of its end in common."""

    def root_length(key: str, shared: str) -> int:
        return plain_path(inputs[key]).count("/") - shared.count("/")

    unnamed = {key: inputs[key] for key, name in names.items() if not name}
    used = set(names.values())
    endings = _shared_endings((name for name in lines if name not in used), unnamed)
    # If other rows agree with their recordings further up, a row is that of a namesake:
    # train/b.wav does not stand in for test/b.wav in a table that has test/a.wav.
    shortest_root = min(
        [root_length(key, name) for key, name in names.items() if name]
        + [root_length(key, shared) for key in endings for shared in endings[key].values()],
        default=0,
    )
    found = {}
    for key, shared in endings.items():
        length = min(root_length(key, ending) for ending in shared.values())
        name, *rivals = (each for each in shared if root_length(key, shared[each]) == length)
        if rivals:
            raise ValueError(
                f"lines {lines[name]} and {lines[rivals[0]]} could both mean {key}; delete one, or "
                "give the paths as they are now"
            )
        anchored = "/" in shared[name] or _ABSOLUTE.match(name)
        if length > shortest_root or not anchored or _is_another_file(name, inputs[key]):
            raise ValueError(
                f"no row names {key}: line {lines[name]} has {name}, which may be another "
                f"recording than {inputs[key]}"
            )
        found[key] = name
    return found


def _shared_endings(names: Iterable[str], inputs: Mapping[str, str]) -> dict[str, dict[str, str]]:
    """By key and then by name. A name goes to the recording with which it shares most."""
    keys: dict[str, list[str]] = defaultdict(list)
    for key, path in inputs.items():
        for spelling in set(_spellings(key, path)):
            # An ending holds all of the key's folders. Two owners show that it is ambiguous.
            if spelling.count("/") >= plain_path(key).count("/") and len(keys[spelling]) < 2:
                keys[spelling].append(key)
    shared: dict[str, dict[str, str]] = defaultdict(dict)
    for name in names:
        if ending := next((ending for ending in _endings(name) if ending in keys), None):
            for key in keys[ending]:
                shared[key][name] = ending
    return shared


def _is_another_file(name: str, path: str) -> bool:
    try:
        return not filecmp.cmp(name, path, shallow=False)
    except OSError:
        return False


def _spellings(key: str, path: str) -> Iterator[str]:
    """The ways in which a table may name a recording, the most exact first."""
    key, endings = plain_path(key), list(_endings(plain_path(path)))
    for name in endings if key in endings else [key, *endings]:
        stem = without_suffix(name)
        yield from (name, stem, f"{stem}.npz")


def _endings(path: str) -> Iterator[str]:
    """The longest first."""
    while path:
        yield path
        path = path.partition("/")[2]


def plain_path(text: str) -> str:
    # macOS keeps accents apart from their letters in file names, and editors join them.
    path = re.sub(r"[\\/]+", "/", unicodedata.normalize("NFC", text))
    return re.sub(r"^(\.\.?/)+", "", path)


def without_suffix(name: str) -> str:
    stem, dot, suffix = name.rpartition(".")
    return stem if dot + suffix.lower() in AUDIO_SUFFIXES else name
