"""The frames of a corpus, computed once by the corpus runner and kept on disk."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from basilar.contrast.front_ends import FrontEnd
from basilar.corpus.folder import read_manifest
from basilar.corpus.job import Job
from basilar.corpus.runner import Progress, run_corpus
from basilar.corpus.source import SoundInput, Source
from basilar.corpus.stamp import digest
from basilar.data.levels import at_level
from basilar.data.resample import resample_blocks
from basilar.data.signal import Signal
from basilar.io.archive import Archive
from basilar.pipeline.result import Result


@dataclass(frozen=True)
class _Framing(Job):
    front_end: FrontEnd

    def fixed(self, fs: float, earlier: dict[str, Any]) -> tuple[Job, dict[str, Any]]:
        return self, self.settings()

    def settings(self) -> dict[str, Any]:
        front_end = self.front_end
        return {"fs": front_end.fs, "level": front_end.level, "frames": front_end.settings()}

    def run(self, paths: Sequence[SoundInput], clip: int, threads: int | None) -> list[Archive]:
        return [self._frames(path, clip, threads) for path in paths]

    def _frames(self, path: SoundInput, clip: int, threads: int | None) -> Archive:
        # The level is set again after resampling, so that corpora of any rates have one bandwidth
        # and level. Setting it before takes out any offset, which would ring at the two ends.
        source = Source(path, self.front_end.level)
        blocks = resample_blocks(source.blocks(), source.fs, self.front_end.fs)
        samples = at_level(np.concatenate(list(blocks)), self.front_end.level, False)
        return Result({"frames": self.front_end.frames(samples, clip, threads)}, {})._to_archive()


def cache_frames(
    front_end: FrontEnd,
    language: str,
    recordings: Collection[str],
    cache: Path,
    threads: int | None,
    progress: Progress | None = None,
) -> dict[str, Path]:
    """Where each recording's frames lie, once those that were missing or stale have been made."""
    job = _Framing(front_end)
    folder = cache / digest([language, job.settings()])[:16]
    report = run_corpus(job, recordings, folder, threads, None, progress, overwrite=True)
    if report.failed:
        raise ValueError(min(report.failed.values()))
    done = [entry for entry in read_manifest(folder) if entry["status"] == "done"]
    return {entry["input"]: folder / entry["output"] for entry in done}


def load_frames(path: Path) -> Signal:
    frames: Signal = Result.load(path)["frames"]
    return frames
