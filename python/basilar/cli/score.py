import warnings
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from basilar.cli.common.corpus_run import Scheduler, show_left_out, show_levels, with_progress
from basilar.cli.common.options import Ear, Overwrite, Threads, output_option
from basilar.corpus.scoring.run import score_corpus
from basilar.scores.indices import INDICES, SHORT_FOR_HASPI


def score(
    references: Annotated[
        Path,
        typer.Argument(
            metavar="REFERENCES",
            help="The clean sound: a file or a folder. Or, alone, a CSV table with the columns "
            "reference, processed and audiogram, which name files.",
        ),
    ],
    output: Annotated[Path, output_option("The CSV file for the scores.")],
    processed: Annotated[
        Path | None,
        typer.Argument(
            metavar="[PROCESSED]", help="What the listener gets. Folders are paired by name."
        ),
    ] = None,
    audiogram: Annotated[
        Path | None,
        typer.Option(
            metavar="CSV",
            help="The listener's: columns frequency,db or frequency,left,right, in Hz and dB HL. "
            "With two ears, the better one's score counts. [default: normal hearing]",
        ),
    ] = None,
    ear: Ear = None,
    index: Annotated[
        list[str] | None,
        typer.Option(metavar="haspi|hasqi|haaqi", help="Repeat it for several. [default: all]"),
    ] = None,
    level: Annotated[
        float | None,
        typer.Option(
            metavar="DB",
            help="Scale each reference to this RMS level in dB SPL, and its processed sound by the "
            "same gain; speech is at about 65. [default: full scale is 1 Pa]",
        ),
    ] = None,
    amplified: Annotated[
        bool,
        typer.Option(
            "--amplified", help="The references have their gain, so HASQI and HAAQI add no NAL-R."
        ),
    ] = False,
    noise: Annotated[bool, typer.Option(help="The ear's internal noise.")] = True,
    seed: Annotated[int, typer.Option(help="Selects that noise.")] = 0,
    threads: Threads = None,
    scheduler: Scheduler = None,
    overwrite: Overwrite = False,
) -> None:
    """Predict intelligibility (HASPI) and quality (HASQI, HAAQI) for a listener."""
    report = with_progress(
        partial(
            score_corpus,
            references,
            processed,
            output,
            audiogram=audiogram,
            ear=ear,
            indices=[name for names in index or INDICES for name in names.lower().split(",")],
            level=level,
            amplified=amplified,
            noise=noise,
            seed=seed,
            threads=threads,
            scheduler=scheduler,
            overwrite=overwrite,
        ),
        "pairs",
    )
    if report.short:
        warnings.warn(f"{SHORT_FOR_HASPI}; {len(report.short)} row(s) say so", stacklevel=1)
    show_left_out(report.left_out)
    if report.unused_columns:
        print(f"Left out the column(s) {', '.join(report.unused_columns)}.")
    show_levels(report.levels.values(), level is not None, "The ear took the references")
    if not report.means:
        raise ValueError(f"no pair could be scored, so {output} was not written")
    means = ", ".join(f"{name.upper()} {mean:.3f}" for name, mean in report.means.items())
    print(f"Mean of {report.made + report.kept} pair(s): {means}")
    counts = f"{report.made} scored, {report.kept} up to date, {len(report.failed)} failed"
    print(f"{typer.format_filename(output)}: {counts}")
    if report.failed:
        raise typer.Exit(1)
