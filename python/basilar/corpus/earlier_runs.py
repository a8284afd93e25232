"""What earlier runs left in an output folder, and what a new run does about it."""

import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from basilar.corpus.chunk import DIED
from basilar.corpus.existing_output import Existing
from basilar.corpus.folder import MANIFEST, Entry, rate_in, read_manifest, read_settings
from basilar.corpus.inputs import Recording
from basilar.corpus.stamp import digest
from basilar.io.archive import read_meta
from basilar.io.overwrite import refusal


class Others(NamedTuple):
    """The manifest's entries for recordings that the new run does not have."""

    entries: list[Entry]
    """These stay."""
    dropped: list[str]
    outdated: list[str]


class Earlier:
    def __init__(self, folder: Path, overwrite: bool) -> None:
        self._folder, self._overwrite = folder, overwrite
        self.settings: dict[str, Any] = {}
        self._entries: list[Entry] = []
        try:
            self.settings = read_settings(folder)
            if (folder / MANIFEST).exists():
                self._entries = read_manifest(folder)
        except ValueError as error:
            if not overwrite:
                raise refusal(str(error)) from None
        self._own: list[str] = []
        self._others: list[Entry] = []
        self._dropped: list[str] = []

    @property
    def may_have_crashed(self) -> bool:
        """The last run ended before its time, or one of its files ended a process."""
        return any(
            "output" not in entry and entry.get("error", DIED).endswith(DIED)
            for entry in self._entries
        )

    def admit(self, found: Mapping[Recording, Existing | None]) -> None:
        """Refuse a run that would replace anything but the outputs of its own recordings."""
        existing = {recording: each for recording, each in found.items() if each}
        # Where the corpus lay before, as its unchanged recordings tell.
        sources = {
            _root(recording.key, each.source)
            for recording, each in existing.items()
            if each.source and each.source != recording.path and not each.objection
        }
        listed = {entry["key"]: entry["input"] for entry in self._entries}

        def was_moved_and_edited(recording: Recording, each: Existing) -> bool:
            if each.key != recording.key or each.source in (None, recording.path):
                return False
            assert each.source
            # An output that is kept goes on naming the old place, but the manifest has the new.
            return listed.get(recording.key) == recording.path or (
                _root(recording.key, each.source) in sources and not os.path.lexists(each.source)
            )

        foreign = []
        for recording, each in existing.items():
            if not each.objection or was_moved_and_edited(recording, each):
                self._own.append(recording.output)
            else:
                foreign.append(f"{self._folder / recording.output} {each.objection}")
        if foreign and not self._overwrite:
            more = f", and {len(foreign) - 1} more would be lost" if foreign[1:] else ""
            raise refusal(foreign[0] + more)
        self._find_others(found, sources)

    def _find_others(self, recordings: Mapping[Recording, object], sources: set[str]) -> None:
        outputs, keys = {each.output for each in recordings}, {each.key for each in recordings}
        rest = [
            entry
            for entry in self._entries
            if (entry["output"] not in outputs if "output" in entry else entry["key"] not in keys)
        ]
        if not rest:
            return
        paths = {each.path for each in recordings}
        roots = sources | {_root(key, path) for key, path, _ in recordings}
        for entry in rest:
            key, path = entry["key"], entry["input"]
            of_this_corpus, renamed = _root(key, path) in roots, key in keys or path in paths
            if "output" not in entry:
                if not (of_this_corpus or renamed or self._overwrite):
                    self._others.append(entry)
            elif (self._folder / entry["output"]).exists():
                if renamed or (of_this_corpus and not os.path.lexists(path)):
                    self._dropped.append(entry["output"])
                else:
                    self._others.append(entry)

    def rate(self) -> float | None:
        """That of the outputs which the run goes on from; None if it starts afresh."""
        others = [entry["output"] for entry in self._others if "output" in entry]
        for output in self._own + ([] if self._overwrite else others):
            with suppress(OSError, ValueError, LookupError, TypeError):
                return rate_in(self.settings) or self._rate_of(output)
        return None

    def _rate_of(self, output: str) -> float:
        """For settings that do not state it, as those of version 0.2.0 do not."""
        meta = read_meta(self._folder / output)
        config = meta.get("config")
        rate: float = meta["fs"] if config is None else config["source_fs"] or config["input_fs"]
        if "source_fs" in self.settings:
            self.settings["source_fs"] = rate
        return rate

    def others(self, settings: Mapping[str, Any]) -> Others:
        """Outputs of unlike settings are never both "done", or a data set would mix them."""
        outputs = [entry["output"] for entry in self._others if "output" in entry]
        if not outputs or digest(settings) == digest(self.settings):
            return Others(self._others, self._dropped, [])
        if self._overwrite:
            return Others([], self._dropped + outputs, [])
        if not self._own:
            raise refusal(
                f"{self._folder} holds {len(outputs)} output(s) of other recordings, such as "
                f"{outputs[0]}, which were made with other settings"
            )
        entries = [
            each | {"status": "pending"} if "output" in each else each for each in self._others
        ]
        return Others(entries, self._dropped, outputs)


def _root(key: str, path: str) -> str:
    """The folder that a recording's key starts from. For a name in a wav.scp, the file's own."""
    return path.removesuffix(key) if path.endswith(key) else path.rpartition(os.sep)[0]
