"""The recordings of an output folder, with their classes and speakers numbered."""

import re
import warnings
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from basilar.corpus.datasets.labels import Tags, tags_from_names, tags_from_table
from basilar.corpus.datasets.outputs import place_of
from basilar.corpus.folder import MANIFEST, Entry, read_manifest
from basilar.corpus.shards.parquet import ShardRow
from basilar.io.atomic import StrPath


class Example(NamedTuple):
    key: str
    path: Path | ShardRow
    seconds: float
    tags: Tags


class Examples(NamedTuple):
    examples: list[Example]
    classes: list[str]
    speakers: list[str]
    """Like `classes`, those of all splits."""

    def numbers(self) -> tuple[list[int], list[int]]:
        """Each example's class and speaker; -1 for none."""
        classes, speakers = (
            {name: i for i, name in enumerate(names)} for names in (self.classes, self.speakers)
        )
        return (
            [classes.get(example.tags.label, -1) for example in self.examples],
            [speakers.get(example.tags.speaker, -1) for example in self.examples],
        )


def read_examples(
    folder: StrPath,
    labels: StrPath | None,
    pattern: str | None,
    split: str | None,
    classes: Sequence[str] | None,
    speakers: Sequence[str] | None = None,
    exclude_speakers: Sequence[str] | None = None,
) -> Examples:
    if labels is not None and pattern is not None:
        raise ValueError("take the labels from a table or from a pattern, not both")
    root = Path(folder).absolute()
    entries = _finished(root)
    inputs = {entry["key"]: entry["input"] for entry in entries}
    if labels is not None:
        tags = tags_from_table(labels, inputs, () if classes is None else set(map(str, classes)))
    elif pattern is not None:
        tags = tags_from_names(pattern, inputs)
    else:
        tags = {entry["key"]: Tags(entry.get("label", "")) for entry in entries}
    if not any(tag.speaker for tag in tags.values()):
        for entry in entries:  # from a Kaldi folder or a tar file
            tags[entry["key"]] = tags[entry["key"]]._replace(speaker=entry.get("speaker", ""))
    examples = [
        Example(entry["key"], place_of(root, entry), float(entry["seconds"]), tags[entry["key"]])
        for entry in entries
    ]
    if split is not None:
        examples = [each for each in examples if each.tags.split.casefold() == split.casefold()]
        if not examples:
            known = ", ".join(_in_order(tag.split for tag in tags.values()))
            hint = (
                f"there are {known}" if known else "give a split column, or {split} in the pattern"
            )
            raise ValueError(f"no recording is in the split {split!r}; {hint}")
    all_speakers = _in_order(tag.speaker for tag in tags.values())
    for chosen, wanted in ((speakers, True), (exclude_speakers, False)):
        if chosen is not None:
            examples = _by_speaker(examples, chosen, wanted, all_speakers)
    if classes is None:
        names = _in_order(tag.label for tag in tags.values())
    else:
        names = _given_classes(classes, examples)
    return Examples(examples, names, all_speakers)


def _by_speaker(
    examples: list[Example], chosen: Sequence[str], wanted: bool, known: list[str]
) -> list[Example]:
    """A misspelt name is refused, since it would leave a test speaker in the training set."""
    if not known:
        raise ValueError("to choose speakers, give a speaker column, or {speaker} in the pattern")
    names = {chosen} if isinstance(chosen, str) else set(map(str, chosen))
    for name in sorted(names - set(known)):
        some = ", ".join(known[:20]) + ", ..." * (len(known) > 20)
        raise ValueError(f"there is no speaker {name!r}; there are {some}")
    kept = [each for each in examples if (each.tags.speaker in names) == wanted]
    if not kept:
        raise ValueError("no recording is left by the choice of speakers")
    return kept


def _finished(folder: Path) -> list[Entry]:
    if not (folder / MANIFEST).is_file():
        raise ValueError(f"{folder} has no {MANIFEST}: give a folder that extract or encode made")
    entries = read_manifest(folder)
    if pending := sum(entry["status"] == "pending" for entry in entries):
        raise ValueError(
            f"the run into {folder} has not reached {pending} of its {len(entries)} recordings; "
            "run it again to finish it"
        )
    failed = [entry for entry in entries if entry["status"] == "failed"]
    if len(failed) == len(entries):
        raise ValueError(f"no recording of {folder} was made; see its {MANIFEST}")
    if failed:
        warnings.warn(
            f"left out {len(failed)} recording(s) that failed in {folder}, the first "
            f"{failed[0]['key']} ({failed[0]['error']})",
            stacklevel=4,
        )
    return [entry for entry in entries if entry["status"] == "done"]


def _given_classes(classes: Sequence[str], examples: list[Example]) -> list[str]:
    names = list(map(str, classes))
    known = set(names)
    if isinstance(classes, str) or len(known) < len(names):
        raise ValueError(f"classes must be a list of different names, not {classes!r}")
    for example in examples:
        if example.tags.label not in known:
            raise ValueError(
                f"the label of {example.key}, {example.tags.label!r}, is not among the classes"
            )
    return names


def _in_order(names: Iterable[str]) -> list[str]:
    """Sorted, with 2 before 10."""

    def order(name: str) -> tuple[list[str | int], str]:
        parts = re.split(r"(\d+)", name)
        return [int(part) if i % 2 else part for i, part in enumerate(parts)], name

    return sorted(set(names) - {""}, key=order)
