"""How a corpus is divided into chunks, and what a worker process does with one."""

import errno
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import groupby, islice
from pathlib import Path
from typing import Literal, NamedTuple, Protocol

from basilar.corpus.existing_output import Existing, examine, level_in
from basilar.corpus.job import Job
from basilar.corpus.recording import Recording
from basilar.corpus.segments import Cutter, Segment, seconds_of
from basilar.corpus.source import SoundInput, Source
from basilar.corpus.stamp import clip_number, make_stamp, real_paths
from basilar.io.archive import Archive

# Every other file would meet these too, so they end the run.
_FATAL = {errno.ENOSPC, errno.EDQUOT, errno.EROFS}
_FAULTS = (OSError, ValueError, MemoryError)

DIED = "the process that worked on it died, perhaps for lack of memory"


class Outcome(NamedTuple):
    status: Literal["made", "kept", "failed", "pending"]
    error: str | None = None
    level: dict[str, float | None] | None = None


class Header(NamedTuple):
    fs: int
    seconds: float
    seeks: bool


class Writer(Protocol):
    """Saves the outputs of one chunk."""

    def add(self, recording: Recording, archive: Archive) -> None:
        """An error here is that recording's alone."""

    def flush(self, last: bool) -> None:
        """Write what was only gathered, if it is time to. An error here ends the run."""


def by_file(recordings: Iterable[Recording]) -> list[list[Recording]]:
    """The segments of each file together, in order of time, and every other recording alone."""
    groups: list[list[Recording]] = []
    segmented: dict[str, list[Recording]] = {}
    for recording in recordings:
        if recording.span:
            segmented.setdefault(recording.path, []).append(recording)
        else:
            groups.append([recording])
    return groups + [sorted(group, key=_start) for group in segmented.values()]


def divide(
    recordings: Iterable[Recording],
    headers: Mapping[Recording, Header],
    max_count: int,
    max_seconds: float,
    max_pieces: int,
) -> Iterator[list[Recording]]:
    """Longest files first, in chunks that end at the first file to reach either limit.

    A file's segments may be spread over `max_pieces` chunks if each can seek to its own stretch.
    Otherwise they stay together, so that the file is decoded once.
    """
    timed = [(sum(headers[each].seconds for each in file), file) for file in by_file(recordings)]
    chunk: list[Recording] = []
    seconds = 0.0
    for length, file in sorted(timed, key=lambda pair: -pair[0]):
        pieces = 1
        if file[1:] and headers[file[0]].seeks:
            pieces = min(max_pieces, len(file), 1 + int(length / max(max_seconds, 1e-3)))
        for i in range(pieces):
            chunk += file[len(file) * i // pieces : len(file) * (i + 1) // pieces]
            seconds += length / pieces
            if len(chunk) >= max_count or seconds >= max_seconds or pieces > 1:
                yield chunk
                chunk, seconds = [], 0.0
    if chunk:
        yield chunk


def survey(
    folder: Path | None, kind: str, recordings: Sequence[Recording]
) -> list[tuple[Header | Outcome, Existing | None]]:
    """Each recording's header, and what lies in the place of its output file in `folder`."""
    headers: list[Header | Outcome] = []
    for file, group in groupby(recordings, lambda each: each.file):
        try:
            source = Source(file)
        except _FAULTS as error:
            headers += [failure(each, error) for each in group]
            continue
        for each in group:
            try:
                seconds = seconds_of(each.span, source.duration) if each.span else source.duration
                headers.append(Header(source.fs, seconds, source.seeks))
            except ValueError as error:
                headers.append(failure(each, error))
    return [
        (header, examine(folder / each.output, each, kind) if folder else None)
        for each, header in zip(recordings, headers, strict=True)
    ]


def make_outputs(
    job: Job,
    settings: str,
    open_writer: Callable[[], Writer],
    threads: int | None,
    recordings: Sequence[Recording],
) -> list[Outcome]:
    writer, real_path = open_writer(), real_paths()

    def make(group: Sequence[tuple[Recording, SoundInput]]) -> list[Outcome]:
        own, sounds = zip(*group, strict=True)
        try:
            stamps = [make_stamp(each.file, False, real_path) for each in own]
            archives = job.run(sounds, clip_number(own[0].key), threads)
        except _FAULTS as error:
            if len(group) == 1:
                return [_failure_unless_fatal(own[0], error)]
        else:
            return [save(*each) for each in zip(own, stamps, archives, strict=True)]
        half = len(group) // 2  # so that the good files still go in batches
        return make(group[:half]) + make(group[half:])

    def save(recording: Recording, stamp: dict[str, object], archive: Archive) -> Outcome:
        stamp = {"key": recording.key, "kind": job.kind, "settings": settings} | stamp
        kind, meta, arrays = archive
        try:
            writer.add(recording, Archive(kind, meta | {"stamp": stamp}, arrays))
        except _FAULTS as error:
            return _failure_unless_fatal(recording, error)
        return Outcome("made", None, level_in(meta))

    outcomes: list[Outcome] = []
    waiting = _with_sounds(recordings)
    while group := list(islice(waiting, job.together)):
        outcomes += make(group)
        writer.flush(last=False)
    writer.flush(last=True)
    return outcomes


def failure(recording: Recording, error: Exception) -> Outcome:
    message = str(error) or type(error).__name__
    if isinstance(error, OSError) and error.strerror:
        message = f"{error.filename or recording.path}: {error.strerror}"
    return Outcome(
        "failed", message if recording.name in message else f"{recording.name}: {message}"
    )


def _failure_unless_fatal(recording: Recording, error: Exception) -> Outcome:
    if getattr(error, "errno", None) in _FATAL:
        raise error
    return failure(recording, error)


def _with_sounds(recordings: Sequence[Recording]) -> Iterator[tuple[Recording, SoundInput]]:
    """A cutter closes its file once its last segment is let go."""
    for path, file in groupby(recordings, lambda each: each.span and each.path):
        group = list(file)
        cutter = Cutter(path, [each.span for each in group if each.span]) if path else None
        for each in group:
            yield each, Segment(each.path, each.span, cutter) if each.span else each.file


def _start(recording: Recording) -> float:
    return recording.span.start if recording.span else 0
