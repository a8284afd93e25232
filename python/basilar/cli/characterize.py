import csv
from pathlib import Path
from typing import Annotated

import typer

from basilar.cli.common.options import AudiogramFile, Ear, Threads, output_option, with_audiogram
from basilar.io.atomic import atomic_path
from basilar.pipeline.pipeline import Pipeline


def characterize(
    output: Annotated[Path, output_option("The folder for the figures and their numbers.")],
    models: Annotated[
        list[str] | None,
        typer.Option(
            "--models",
            "-m",
            help="A cochlea or a chain, as for 'basilar extract'. Repeat it to compare several. "
            "[default: every cochlea before every synapse]",
        ),
    ] = None,
    fs: Annotated[
        float, typer.Option(metavar="HZ", help="The sample rate of the sound that they hear.")
    ] = 48000,
    audiogram: AudiogramFile = None,
    ear: Ear = None,
    threads: Threads = None,
) -> None:
    """Draw the thresholds, tuning, compression, rates and phase locking of models."""
    from basilar.apps.characterize import draw, every_pair, survey

    named = [Pipeline.parse(spelling) for spelling in models or []]
    chains = [with_audiogram(chain, audiogram, ear) for chain in named or every_pair()]
    output.mkdir(parents=True, exist_ok=True)
    entries = []
    for entry in survey(chains, fs, threads=threads):
        print(f"measured {entry.cochlea}", entry.nerve or "alone", sep=", ", flush=True)
        entries.append(entry)
    written = []
    for name, figure in draw(entries):
        with atomic_path(output / f"{name}.png") as temporary:
            figure.savefig(temporary, format="png")
        written.append(name)
    with (
        atomic_path(output / "curves.csv") as temporary,
        temporary.open("w", encoding="utf-8", newline="") as file,
    ):
        table = csv.writer(file)
        table.writerow(["cochlea", "nerve", "measure", "curve", "x", "y"])
        table.writerows(
            [cochlea, nerve, name, label, f"{x:.6g}", f"{y:.6g}"]
            for cochlea, nerve, measures in entries
            for name, curves in measures.items()
            for label, curve in curves.items()
            for x, y in zip(*curve, strict=True)
        )
    print(f"{typer.format_filename(output)}: {len(written)} figures and curves.csv")
