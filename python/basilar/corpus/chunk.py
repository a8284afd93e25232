"""The part of a corpus run that worker processes do."""

import errno
from collections.abc import Sequence
from pathlib import Path
from typing import Literal, NamedTuple

from basilar.corpus.existing_output import Existing, examine, level_in
from basilar.corpus.inputs import Recording
from basilar.corpus.job import Job
from basilar.corpus.source import Source
from basilar.corpus.stamp import clip_number, make_stamp
from basilar.io.archive import write_archive

# Every other file would meet these too, so they end the run.
_FATAL = {errno.ENOSPC, errno.EDQUOT, errno.EROFS}

DIED = "the process that worked on it died, perhaps for lack of memory"


class Outcome(NamedTuple):
    recording: Recording
    status: Literal["made", "kept", "failed", "pending"]
    error: str | None = None
    level: dict[str, float | None] | None = None


class Header(NamedTuple):
    fs: int
    seconds: float


def survey(
    folder: Path, kind: str, recordings: Sequence[Recording]
) -> list[tuple[Header | Outcome, Existing | None]]:
    """Each recording's header, and what lies in the place of its output."""

    def read(recording: Recording) -> Header | Outcome:
        try:
            source = Source(recording.path)
            return Header(source.fs, source.duration)
        except (OSError, ValueError, MemoryError) as error:
            return failure(recording, error)

    return [(read(each), examine(folder / each.output, each.path, kind)) for each in recordings]


def make_outputs(
    job: Job, settings: str, folder: Path, threads: int | None, recordings: Sequence[Recording]
) -> list[Outcome]:
    def make(group: Sequence[Recording]) -> list[Outcome]:
        made = []
        try:
            stamps = [
                {"key": key, "kind": job.kind, "settings": settings} | make_stamp(path)
                for key, path, _ in group
            ]
            archives = job.run([each.path for each in group], clip_number(group[0].key), threads)
            for recording, stamp, (kind, meta, arrays) in zip(group, stamps, archives, strict=True):
                write_archive(folder / recording.output, kind, meta | {"stamp": stamp}, arrays)
                made.append(Outcome(recording, "made", level=level_in(meta)))
            return made
        except (OSError, ValueError, MemoryError) as error:
            if getattr(error, "errno", None) in _FATAL:
                raise
            if len(group) == 1:
                return [failure(group[0], error)]
        half = len(group) // 2  # so that the good files still go in batches
        return make(group[:half]) + make(group[half:])

    starts = range(0, len(recordings), job.together)
    return [each for first in starts for each in make(recordings[first : first + job.together])]


def failure(recording: Recording, error: Exception) -> Outcome:
    message = str(error) or type(error).__name__
    if isinstance(error, OSError) and error.strerror:
        message = f"{error.filename or recording.path}: {error.strerror}"
    named = message if recording.path in message else f"{recording.path}: {message}"
    return Outcome(recording, "failed", named)
