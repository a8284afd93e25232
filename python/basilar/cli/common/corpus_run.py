"""What the commands on corpora share: the choice of one file or a corpus, and a run's display."""

from collections.abc import Callable, Collection, Iterable
from itertools import islice
from pathlib import Path
from typing import Annotated, Any, TypeVar

import typer

from basilar.cli.common.display import name_skipped, progress_bar
from basilar.cli.common.options import output_option
from basilar.corpus.existing_output import examine, examine_export
from basilar.corpus.folder import MANIFEST
from basilar.corpus.inputs import count_by_suffix, names_many
from basilar.corpus.recording import Recording
from basilar.corpus.runner import Report
from basilar.corpus.stamp import make_stamp
from basilar.data.export import export_outputs, is_export, prepare_export
from basilar.io.archive import write_archive
from basilar.io.atomic import StrPath
from basilar.io.overwrite import check_output
from basilar.pipeline.result import Result
from basilar.sparse.spikegram import Spikegram

_NAMED = 10  # the manifest has the rest

AnyReport = TypeVar("AnyReport", bound=Report)

Inputs = Annotated[
    list[Path],
    typer.Argument(
        metavar="IN...",
        help="Audio files, folders, lists of paths (.txt), "
        "Kaldi data folders or wav.scp files, WebDataset tar files.",
    ),
]
Output = Annotated[
    Path,
    output_option(
        "An .npz, .mat or .csv file for one sound; else a folder, which will mirror the inputs."
    ),
]
SourceFs = Annotated[
    float | None,
    typer.Option(
        metavar="HZ",
        help="Treat every input as sound at this rate. [default: the output folder's rate, or "
        "else the inputs' commonest]",
    ),
]
Scheduler = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Run on the Dask cluster with this scheduler.")
]
Shards = Annotated[
    bool,
    typer.Option("--shards", help="Save a few large Parquet files, not a file for each recording."),
]


def is_one_file(
    inputs: list[Path], output: Path, scheduler: str | None, shards: bool = False
) -> bool:
    many = len(inputs) > 1 or names_many(inputs[0]) or scheduler is not None or shards
    if output.suffix.lower() == ".npz" or is_export(output):
        if many:
            raise ValueError(f"a corpus goes into a folder, not into the one file {output}")
        return True
    if not output.is_dir() and (output.exists() or (output.suffix and not many)):
        raise ValueError(f"the output {output} must end in .npz, .mat or .csv, or be a folder")
    return False


def claim_output(
    output: Path, recording: Path, kind: str, overwrite: bool, inputs: Iterable[StrPath | None]
) -> dict[str, Any]:
    """Refuse to replace anything but this kind of output of this recording. Returns its stamp."""

    def objection(path: Path) -> str | None:
        look = examine_export if is_export(path) else examine
        existing = look(path, Recording("", str(recording), ""), kind)
        return existing.objection if existing else None

    stamp = make_stamp(recording, quick=True)
    if is_export(output):
        prepare_export(output)
    check_output(output, overwrite, objection, [recording, *inputs])
    return stamp


def save_stamped(output: Path, made: Result | Spikegram, stamp: dict[str, Any]) -> None:
    archive = made._to_archive()
    if is_export(output):
        config = archive.meta.get("config") or {"source": archive.meta["source"]}
        outputs = made if isinstance(made, Result) else {"spikes": made}
        return export_outputs(output, outputs, config | {"stamp": stamp | {"kind": archive.kind}})
    write_archive(output, archive.kind, archive.meta | {"stamp": stamp}, archive.arrays)


def show_result(output: Path, result: Result) -> None:
    for saved in result.values():
        print(f"{typer.format_filename(output)}: {str(saved).strip('<>')}")
    if (heard := result.config["source"].get("db_spl")) is not None:
        show_levels([heard], result.config["level"] is not None)


def show_levels(
    levels: Collection[float], given: bool, what: str = "The models took the sound"
) -> None:
    """Of sounds that nonlinear models took. A silent one has none."""
    if not levels:
        return
    span = " to ".join(dict.fromkeys(f"{level:.1f}" for level in (min(levels), max(levels))))
    assumed = "" if given else ", assuming that full scale is 1 Pa; --level sets another"
    print(f"{what} at {span} dB SPL{assumed}.")


def show_left_out(files: Collection[str]) -> None:
    if files:
        kinds = typer.format_filename(count_by_suffix(files))
        print(f"Left out {len(files)} file(s) that are not audio, or in no table: {kinds}.")


def with_progress(run: Callable[..., AnyReport], items: str = "files") -> AnyReport:
    """Run with a progress bar, and name each bad file."""
    from rich.progress import BarColumn, TextColumn, TimeRemainingColumn

    columns = BarColumn(), TextColumn("{task.description}"), TimeRemainingColumn(), "left"
    with progress_bar(*columns) as bar:
        task = bar.add_task("reading headers", total=None)
        named = 0

        def show(report: Report) -> None:
            nonlocal named
            if named < len(report.failed):
                latest = islice(reversed(report.failed.values()), len(report.failed) - named)
                for error in reversed(list(latest)):
                    name_skipped(error)
                named = len(report.failed)
            if bar.disable:
                return
            files = f"{report.made + report.kept + named} of {report.files} {items}"
            bar.update(task, description=files, total=report.seconds, completed=report.seconds_done)

        return run(progress=show)


def show_run(output: Path, run: Callable[..., Report], level: float | None) -> None:
    """Run, and sum up. The exit status is 1 if a file failed."""
    report = with_progress(run)
    _show_notes(report)
    show_levels(report.levels.values(), level is not None)
    folder = typer.format_filename(output)
    counts = f"{report.made} made, {report.kept} up to date, {len(report.failed)} failed"
    counts += f", {len(report.left_out)} left out" if report.left_out else ""
    print(f"{folder}: {counts}; see {MANIFEST}")
    if report.failed:
        raise typer.Exit(1)


def _show_notes(report: Report) -> None:
    show_left_out(report.left_out)
    _show_some(
        f"input(s) are not at the folder's rate, {report.fs} Hz, which --source-fs sets",
        [f"{path} ({fs} Hz)" for path, fs in report.odd.items()],
    )
    _show_some(f"earlier output(s) stay in the folder, but have left {MANIFEST}", report.dropped)
    _show_some(
        "output(s) of other recordings have the old settings, and are pending until those are run",
        report.outdated,
    )


def _show_some(what: str, names: Collection[str]) -> None:
    if names:
        print(f"{len(names)} {what}:")
        for name in islice(names, _NAMED):
            print(f"  {typer.format_filename(name)}")
        if len(names) > _NAMED:
            print(f"  and {len(names) - _NAMED} more")
