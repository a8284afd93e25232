"""A job run on a whole corpus, into a folder that mirrors it or holds its shards."""

import heapq
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from functools import partial
from operator import itemgetter
from pathlib import Path
from typing import Any

from basilar.checks.arguments import as_flag, as_threads, thread_count
from basilar.corpus import folder as described
from basilar.corpus.chunk import (
    DIED,
    Header,
    Outcome,
    by_file,
    divide,
    failure,
    make_outputs,
    survey,
)
from basilar.corpus.earlier_runs import Earlier
from basilar.corpus.executors import (
    FILES_WORTH_PROCESSES,
    SECONDS_WORTH_PROCESSES,
    Workers,
    start_workers,
)
from basilar.corpus.existing_output import Existing, examine
from basilar.corpus.inputs import Inputs, find_recordings
from basilar.corpus.job import Job
from basilar.corpus.recording import Recording
from basilar.corpus.shards.store import Shards
from basilar.corpus.stamp import digest
from basilar.corpus.store import Store
from basilar.io.atomic import StrPath, require_writable

_CHUNK_SECONDS, _CHUNKS_A_WORKER = 240, 8
_GPU_CHUNK_SECONDS = 2560  # a batch is held in memory: 0.5 GB at 48 kHz

_MADE, _KEPT, _PENDING = Outcome("made"), Outcome("kept"), Outcome("pending")


@dataclass
class Report:
    """How a corpus run stands. `failed` maps each bad input's path to the reason.

    Each segment and each member of a tar file counts as a file, and is named "KEY in PATH".
    """

    files: int
    made: int = 0
    kept: int = 0
    failed: dict[str, str] = field(default_factory=dict)
    seconds: float = 0
    """Of sound in all the files that could be opened."""
    seconds_done: float = 0
    rates: tuple[int, ...] = ()
    """The sample rates among the inputs."""
    fs: float = 0
    """The folder's rate."""
    odd: dict[str, int] = field(default_factory=dict)
    """The inputs that have another rate, and that rate."""
    left_out: list[str] = field(default_factory=list)
    """The files in the input folders that were not taken for audio."""
    levels: dict[str, float] = field(default_factory=dict)
    """For nonlinear models, the dB SPL at which they took each input that is not silent."""
    dropped: list[str] = field(default_factory=list)
    """Outputs of earlier runs that stay in the folder, but are no longer in its manifest."""
    outdated: list[str] = field(default_factory=list)
    """Outputs of other recordings that this run's new settings have made "pending"."""


Progress = Callable[[Report], None]


def run_corpus(
    job: Job,
    inputs: Inputs,
    output: StrPath,
    threads: int | None,
    scheduler: Any,
    progress: Progress | None,
    overwrite: bool,
    shards: Mapping[str, Any] | None = None,
) -> Report:
    threads, overwrite = as_threads(threads), as_flag("overwrite", overwrite)
    cpus = thread_count(threads)
    # A GPU in exclusive-process mode admits one process, so more must be asked for.
    max_processes = 1 if job.on_gpu and threads is None else cpus
    folder = Path(output).absolute()
    store = Store(folder) if shards is None else Shards(folder, shards)
    run = _Run(inputs, store, progress)
    with described.locked(run.folder), ExitStack() as stack:
        earlier = Earlier(store, overwrite)

        def start(files: int, worthwhile: bool) -> Workers:
            count = min(max_processes, files) if worthwhile else 1
            workers = start_workers(count, scheduler, may_crash=earlier.may_have_crashed)
            return stack.enter_context(workers)

        workers = start(run.report.files, run.report.files >= FILES_WORTH_PROCESSES)
        run.survey(workers, job.kind, earlier)
        job, settings = run.plan(job, earlier)
        seconds = run.report.seconds - run.report.seconds_done
        if scheduler is None and workers.count == 1 and seconds >= SECONDS_WORTH_PROCESSES:
            stack.close()
            workers = start(len(run.stale), True)
        if job.on_gpu:  # only a process that will use the GPU may open it
            list(workers.map(job.check_device, [[None]]))

        writer = store.writer(job, digest(settings))
        described.write_settings(run.folder, settings)
        run.write_manifest()  # so that, after a kill, no claim stands that is no longer true
        each = threads or 1 if scheduler is not None else cpus // workers.count
        try:
            run.make(workers, job, partial(make_outputs, job, digest(settings), writer, each))
            run.tidy(workers)
        except BaseException:
            stack.close()
            with suppress(OSError, ValueError):  # the disk may be full
                run.finish()
            raise
        stack.close()
        run.finish()
    return run.report


class _Run:
    def __init__(self, inputs: Inputs, store: Store, progress: Progress | None) -> None:
        left_out: list[str] = []
        self.recordings = store.named(find_recordings(inputs, left_out))
        self.folder, self._store, self._progress = store.folder, store, progress
        self.report = Report(
            len(self.recordings), left_out=described.not_ours(left_out, self.folder)
        )
        self.stale: list[Recording] = []
        self._headers: dict[Recording, Header] = {}
        self._outcomes: dict[Recording, Outcome] = {}
        self._existing: dict[Recording, Existing] = {}
        self._others: list[described.Entry] = []

    def survey(self, workers: Workers, kind: str, earlier: Earlier) -> None:
        self._existing.update(
            self._store.examine(self.recordings, kind, earlier.shards, earlier.overwrite)
        )
        chunks: list[list[Recording]] = [[]]
        for file in by_file(self.recordings):
            chunks += [[]] * (len(chunks[-1]) >= self._store.chunk_count)
            chunks[-1] += file
        files_in = None if isinstance(self._store, Shards) else self.folder
        for each, found in workers.map(partial(survey, files_in, kind), chunks):
            header, existing = found or (
                failure(each, RuntimeError(DIED)),
                examine(files_in / each.output, each, kind) if files_in else None,
            )
            if existing:
                self._existing[each] = existing
            if isinstance(header, Header):
                self._headers[each] = header
            else:
                self._record(each, header)
        if not self._headers:
            raise ValueError(f"no input could be read: {next(iter(self.report.failed.values()))}")
        self.report.seconds = sum(header.seconds for header in self._headers.values())

    def plan(self, job: Job, earlier: Earlier) -> tuple[Job, dict[str, Any]]:
        """Fix the settings and find what is left to make. All that can be refused is, here."""
        report = self.report
        earlier.admit(self.recordings, self._existing)
        job.check_length(max(header.seconds for header in self._headers.values()))
        rates = Counter(header.fs for header in self._headers.values())
        commonest = max(rates, key=lambda fs: (rates[fs], fs))
        job, settings = job.fixed(earlier.rate() or commonest, earlier.settings)
        settings |= self._store.settings
        self._others, report.dropped, report.outdated = earlier.others(settings)
        report.rates, report.fs = tuple(sorted(rates)), described.rate_in(settings) or commonest
        current = digest(settings)
        for recording in self.recordings:
            if not (header := self._headers.get(recording)):
                continue
            if header.fs != report.fs:
                report.odd[recording.path if recording.span else recording.name] = header.fs
            existing = self._existing.get(recording)
            if existing and (existing.key, existing.settings) == (recording.key, current):
                self._record(recording, Outcome("kept", level=existing.level))
            else:
                self.stale.append(recording)
        self._store.require_replaceable(it.output for it in self.stale if it in self._existing)
        self._existing = {}
        require_writable(self.folder / described.MANIFEST)
        return job, settings

    def make(
        self, workers: Workers, job: Job, work: Callable[[Sequence[Recording]], list[Outcome]]
    ) -> None:
        self._tell()
        for recording, outcome in workers.map(work, list(self._chunks(workers.count, job))):
            self._record(recording, outcome or failure(recording, RuntimeError(DIED)))
            self._tell()

    def write_manifest(self) -> None:
        place, output_of = self._store.place, self._store.output_of

        def own(recording: Recording) -> described.Entry:
            outcome = self._outcomes.get(recording, _PENDING)
            where = place(recording.output) if outcome.status in ("made", "kept") else None
            return described.entry_of(recording, outcome, self._headers.get(recording), where)

        others = (
            entry | place(output_of(entry)) if "output" in entry else entry
            for entry in self._others
        )
        entries = heapq.merge(map(own, self.recordings), others, key=itemgetter("key"))
        described.write_manifest(self.folder, entries)

    def tidy(self, workers: Workers) -> None:
        self._store.collect(self.recordings)
        done = [it.output for it, outcome in self._outcomes.items() if not outcome.error]
        done += (self._store.output_of(it) for it in self._others if it["status"] == "done")
        self._store.tidy(done, workers)

    def finish(self) -> None:
        self._store.collect(self.recordings)
        if self.stale or self._store.has_moved:
            self.write_manifest()

    def _chunks(self, workers: int, job: Job) -> Iterator[list[Recording]]:
        """Small enough to keep every worker busy to the end, or large enough to fill a GPU."""
        total, pieces = self.report.seconds - self.report.seconds_done, _CHUNKS_A_WORKER * workers
        limits = self._store.chunk_count, min(_CHUNK_SECONDS, total / pieces)
        if job.on_gpu:
            limits = job.together, _GPU_CHUNK_SECONDS
        return divide(self.stale, self._headers, *limits, pieces)

    def _record(self, recording: Recording, outcome: Outcome) -> None:
        status, error, level = outcome
        # Equal outcomes are held once, since a corpus may have millions.
        self._outcomes[recording] = (
            outcome if error or level else _MADE if status == "made" else _KEPT
        )
        self.report.made += status == "made"
        self.report.kept += status == "kept"
        if header := self._headers.get(recording):
            self.report.seconds_done += header.seconds
        if error:
            self.report.failed[recording.name] = error
        if level and level["level"] is not None:
            self.report.levels[recording.name] = level["level"]

    def _tell(self) -> None:
        if self._progress:
            self._progress(self.report)
