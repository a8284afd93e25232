from pathlib import Path
from typing import Annotated, Any

import typer

from basilar.cli.common.options import Overwrite, given, output_option
from basilar.corpus.datasets.outputs import Place, find_places, holds_many, load_saved
from basilar.corpus.shards.parquet import ShardRow
from basilar.data.axes import EARS
from basilar.data.signal import Signal
from basilar.data.sound import load
from basilar.data.spikes.trains import SpikeTrains
from basilar.io.atomic import atomic_path, require_suffix
from basilar.io.overwrite import check_output, unless_marked
from basilar.sparse.spikegram import Spikegram

_MAX_PANELS = 32
_MARK = "made by basilar plot"


def plot(
    files: Annotated[
        list[Path],
        typer.Argument(
            metavar="IN...", help="Saved .npz results, output folders, and audio files."
        ),
    ],
    output: Annotated[Path, output_option("The .png, .svg or .pdf to write.")],
    key: Annotated[
        list[str] | None,
        typer.Option(help="Draw this recording of an output folder; repeat it for more."),
    ] = None,
    vmin: Annotated[float | None, typer.Option(help="The low end of the colours.")] = None,
    vmax: Annotated[float | None, typer.Option(help="Their high end.")] = None,
    cmap: Annotated[str | None, typer.Option(help="A colour map of Matplotlib.")] = None,
    overwrite: Overwrite = False,
) -> None:
    """Draw results and sounds, one above the other."""
    require_suffix(output, ".png", ".svg", ".pdf")
    check_output(output, overwrite, unless_marked(_MARK, "basilar plot"), files)
    if key and not any(map(holds_many, files)):
        raise ValueError("--key picks from an output folder, and no input is one")
    places: list[Place] = []
    for file in files:
        places += find_places(file, key or ()) if holds_many(file) else [file]
        if len(places) > _MAX_PANELS and holds_many(file):
            raise ValueError(f"a picture has up to {_MAX_PANELS} panels; pick from {file} by --key")
    panels = [panel for place in places for panel in _panels(place)]
    if not 1 <= len(panels) <= _MAX_PANELS:
        raise ValueError(f"a picture has 1 to {_MAX_PANELS} panels, and these need {len(panels)}")

    from matplotlib.figure import Figure

    figure = Figure(figsize=(9, 0.8 + 2.2 * len(panels)), dpi=120, layout="constrained")
    axes = figure.subplots(len(panels), squeeze=False).ravel()
    for (title, item), ax in zip(panels, axes, strict=True):
        colored = isinstance(item, SpikeTrains) or (
            isinstance(item, Signal) and not item._is_traces()
        )
        item.plot(ax, **given(vmin=vmin, vmax=vmax, cmap=cmap) if colored else {})
        ax.set_title(title, fontsize="medium", parse_math=False)
    spans = [ax.get_xlim() for ax in axes]
    for ax in axes:  # so that one instant lies on one vertical line
        ax.set_xlim(min(span[0] for span in spans), max(span[1] for span in spans))
    with atomic_path(output) as temporary:
        figure.savefig(temporary, format=output.name[-3:].lower(), metadata={"Creator": _MARK})


def _panels(file: Place) -> list[tuple[str, Any]]:
    name = typer.format_filename(file.key if isinstance(file, ShardRow) else Path(file).name)
    if isinstance(file, Path) and file.suffix.lower() != ".npz":
        return [(name, load(file))]
    saved = load_saved(file)
    if isinstance(saved, Spikegram):
        return [(f"{name}: {len(saved)} spikes", saved)]
    return [
        (f"{name}: {key}{ear}", part)
        for key, output in saved.items()
        for clip in (output if isinstance(output, list) else [output])
        for ear, part in _each_ear(clip)
    ]


def _each_ear(output: Signal | SpikeTrains) -> list[tuple[str, Any]]:
    if isinstance(output, Signal):
        ears = dict(zip(output.dims, output.shape, strict=True)).get("ear")
    else:
        ears = output.ears
    if ears != 2:
        return [("", output)]
    return [(f", {ear} ear", output.select(ear=ear)) for ear in EARS]
