import sys
import warnings
from pathlib import Path
from typing import Annotated, Literal

import typer

from basilar.cli.common.display import progress_bar
from basilar.cli.common.options import Overwrite, output_option
from basilar.corpus.datasets.shd import is_from_write_shd, write_shd
from basilar.io.overwrite import check_output


def shd(
    folder: Annotated[
        Path, typer.Argument(metavar="FOLDER", help="Spikes that 'extract' or 'encode' saved.")
    ],
    output: Annotated[Path, output_option("The .h5 file to write.")],
    labels: Annotated[
        Path | None,
        typer.Option(
            metavar="CSV", help="Has the columns file, label, and perhaps speaker, split."
        ),
    ] = None,
    pattern: Annotated[
        str | None,
        typer.Option(help="Or else how the files are named, such as '{label}_{speaker}_*'."),
    ] = None,
    split: Annotated[str | None, typer.Option(help="Write only this split, such as train.")] = None,
    speakers: Annotated[
        str | None, typer.Option(metavar="A,B,...", help="Write only these speakers.")
    ] = None,
    exclude_speakers: Annotated[
        str | None, typer.Option(metavar="A,B,...", help="Write all speakers but these.")
    ] = None,
    classes: Annotated[
        str | None,
        typer.Option(metavar="A,B,...", help="The classes, from number 0 up. [default: sorted]"),
    ] = None,
    keep: Annotated[
        str | None, typer.Option(help="The output to take, if several are spikes.")
    ] = None,
    by: Annotated[
        Literal["fiber", "polarity"] | None,
        typer.Option(help="Give each of these its own unit. [default: one unit a channel]"),
    ] = None,
    overwrite: Overwrite = False,
) -> None:
    """Write a data set in the layout of the Spiking Heidelberg Digits."""
    check_output(
        output,
        overwrite,
        lambda path: None if is_from_write_shd(path) else "was not made by basilar shd",
        [labels],
    )
    with (
        warnings.catch_warnings(record=True, action="always", category=UserWarning) as caught,
        progress_bar() as bar,
    ):
        task = bar.add_task("writing", total=None)
        report = write_shd(
            folder,
            output,
            labels=labels,
            pattern=pattern,
            split=split,
            classes=_names(classes),
            speakers=_names(speakers),
            exclude_speakers=_names(exclude_speakers),
            output=keep,
            by=by,
            progress=lambda done, total: bar.update(task, completed=done, total=total),
        )
    for warning in caught:
        print(f"basilar: {warning.message}", file=sys.stderr)
    for key in report.silent:
        print(f"basilar: no spikes in {typer.format_filename(key)}", file=sys.stderr)
    print(
        f"{typer.format_filename(output)}: {report.recordings} recordings, {report.spikes} spikes, "
        f"{report.units} units, {len(report.classes)} classes, {len(report.speakers)} speakers"
    )


def _names(listed: str | None) -> list[str] | None:
    return None if listed is None else [name.strip() for name in listed.split(",")]
