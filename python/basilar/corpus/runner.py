"""A job run on a whole corpus, into a folder that mirrors it."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from basilar.checks.arguments import as_flag, as_threads, thread_count
from basilar.corpus import folder as described
from basilar.corpus.chunk import DIED, Header, Outcome, failure, make_outputs, survey
from basilar.corpus.earlier_runs import Earlier
from basilar.corpus.executors import Cluster, Processes, ThisProcess, Workers
from basilar.corpus.existing_output import Existing, examine
from basilar.corpus.inputs import Inputs, Recording, find_recordings
from basilar.corpus.job import Job
from basilar.corpus.stamp import digest
from basilar.io.atomic import StrPath, remove_leftovers, require_writable

# Starting processes takes a few tenths of a second, which less work than this does not repay.
_FILES_WORTH_PROCESSES, _SECONDS_WORTH_PROCESSES = 400, 120
_CHUNK_FILES, _CHUNK_SECONDS = 96, 240
_GPU_CHUNK_SECONDS = 2560  # a batch is held in memory: 0.5 GB at 48 kHz


@dataclass
class Report:
    """How a corpus run stands. `failed` maps each bad input's path to the reason."""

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
) -> Report:
    threads, overwrite = as_threads(threads), as_flag("overwrite", overwrite)
    cpus = thread_count(threads)
    # A GPU in exclusive-process mode admits one process, so more must be asked for.
    max_processes = 1 if job.on_gpu and threads is None else cpus
    run = _Run(inputs, Path(output).absolute(), progress)
    with described.locked(run.folder), ExitStack() as stack:
        earlier = Earlier(run.folder, overwrite)

        def start(files: int, worthwhile: bool) -> Workers:
            if scheduler is not None:
                return stack.enter_context(closing(Cluster(scheduler)))
            count = min(max_processes, files) if worthwhile else 1
            if count > 1 or earlier.may_have_crashed:
                return stack.enter_context(closing(Processes(max(1, count))))
            return ThisProcess()

        workers = start(run.report.files, run.report.files >= _FILES_WORTH_PROCESSES)
        run.survey(workers, job.kind)
        job, settings = run.plan(job, earlier)
        seconds = run.report.seconds - run.report.seconds_done
        if scheduler is None and workers.count == 1 and seconds >= _SECONDS_WORTH_PROCESSES:
            stack.close()
            workers = start(len(run.stale), True)
        if job.on_gpu:  # only a process that will use the GPU may open it
            list(workers.map(job.check_device, [[None]]))

        described.write_settings(run.folder, settings)
        run.write_manifest()  # so that, after a kill, no claim stands that is no longer true
        each = threads or 1 if scheduler is not None else cpus // workers.count
        try:
            run.make(workers, job, partial(make_outputs, job, digest(settings), run.folder, each))
        except BaseException:
            stack.close()
            with suppress(OSError):  # the disk may be full
                run.finish()
            raise
        stack.close()
        run.finish()
    return run.report


class _Run:
    def __init__(self, inputs: Inputs, folder: Path, progress: Progress | None) -> None:
        left_out: list[str] = []
        self.recordings = find_recordings(inputs, left_out)
        self.folder, self._progress = folder, progress
        self.report = Report(len(self.recordings), left_out=described.not_ours(left_out, folder))
        self.stale: list[Recording] = []
        self._headers: dict[Recording, Header] = {}
        self._outcomes = {each: Outcome(each, "pending") for each in self.recordings}
        self._existing: dict[Recording, Existing | None] = dict.fromkeys(self.recordings)
        self._others: list[described.Entry] = []

    def survey(self, workers: Workers, kind: str) -> None:
        starts = range(0, len(self.recordings), _CHUNK_FILES)
        chunks = [self.recordings[first : first + _CHUNK_FILES] for first in starts]
        for each, found in workers.map(partial(survey, self.folder, kind), chunks):
            header, self._existing[each] = found or (
                failure(each, RuntimeError(DIED)),
                examine(self.folder / each.output, each.path, kind),
            )
            if isinstance(header, Header):
                self._headers[each] = header
            else:
                self._record(header)
        if not self._headers:
            raise ValueError(f"no input could be read: {next(iter(self.report.failed.values()))}")
        self.report.seconds = sum(header.seconds for header in self._headers.values())

    def plan(self, job: Job, earlier: Earlier) -> tuple[Job, dict[str, Any]]:
        """Fix the settings and find what is left to make. All that can be refused is, here."""
        report = self.report
        earlier.admit(self._existing)
        job.check_length(max(header.seconds for header in self._headers.values()))
        rates = Counter(header.fs for header in self._headers.values())
        commonest = max(rates, key=lambda fs: (rates[fs], fs))
        job, settings = job.fixed(earlier.rate() or commonest, earlier.settings)
        self._others, report.dropped, report.outdated = earlier.others(settings)
        report.rates, report.fs = tuple(sorted(rates)), described.rate_in(settings) or commonest
        current = digest(settings)
        for recording, existing in self._existing.items():
            if not (header := self._headers.get(recording)):
                continue
            if header.fs != report.fs:
                report.odd[recording.path] = header.fs
            if existing and (existing.key, existing.settings) == (recording.key, current):
                self._record(Outcome(recording, "kept", level=existing.level))
                continue
            if existing and (self.folder / recording.output).is_file():
                require_writable(self.folder / recording.output)
            self.stale.append(recording)
        require_writable(self.folder / described.MANIFEST)
        return job, settings

    def make(
        self, workers: Workers, job: Job, work: Callable[[Sequence[Recording]], list[Outcome]]
    ) -> None:
        self._tell()
        for recording, outcome in workers.map(work, list(self._chunks(workers.count, job))):
            self._record(outcome or failure(recording, RuntimeError(DIED)))
            self._tell()

    def write_manifest(self) -> None:
        own = [
            described.entry_of(outcome, self._headers.get(recording))
            for recording, outcome in self._outcomes.items()
        ]
        described.write_manifest(self.folder, own + self._others)

    def finish(self) -> None:
        for below in {"", *(recording.output.rpartition("/")[0] for recording in self.recordings)}:
            remove_leftovers(self.folder / below)
        if self.stale:
            self.write_manifest()

    def _chunks(self, workers: int, job: Job) -> Iterator[list[Recording]]:
        """Longest files first, in chunks small enough to keep every worker busy to the end.

        A GPU is kept busy by large batches instead.
        """
        total = self.report.seconds - self.report.seconds_done
        max_files, max_seconds = _CHUNK_FILES, min(_CHUNK_SECONDS, total / (8 * workers))
        if job.on_gpu:
            max_files, max_seconds = job.together, _GPU_CHUNK_SECONDS
        chunk: list[Recording] = []
        seconds = 0.0
        for recording in sorted(self.stale, key=lambda each: -self._headers[each].seconds):
            chunk.append(recording)
            seconds += self._headers[recording].seconds
            if len(chunk) == max_files or seconds >= max_seconds:
                yield chunk
                chunk, seconds = [], 0.0
        if chunk:
            yield chunk

    def _record(self, outcome: Outcome) -> None:
        recording, status, error, level = self._outcomes[outcome.recording] = outcome
        self.report.made += status == "made"
        self.report.kept += status == "kept"
        if header := self._headers.get(recording):
            self.report.seconds_done += header.seconds
        if error:
            self.report.failed[recording.path] = error
        if level and level["level"] is not None:
            self.report.levels[recording.path] = level["level"]

    def _tell(self) -> None:
        if self._progress:
            self._progress(self.report)
