"""Options that several commands take."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer

from basilar.data.audiogram import Audiogram
from basilar.data.levels import refuse_dbfs
from basilar.models.impairable import Impairable
from basilar.pipeline.pipeline import Pipeline


def _in_db_spl(level: float | None) -> float | None:
    refuse_dbfs(level)
    return level


def output_option(help: str) -> Any:
    return typer.Option("--output", "-o", help=help)


Level = Annotated[
    float | None,
    typer.Option(
        metavar="DB",
        callback=_in_db_spl,
        help="Scale the sound to this RMS level in dB SPL (not dBFS); speech is at about 65. "
        "[default: full scale is 1 Pa]",
    ),
]
FileChannel = Annotated[
    int | None,
    typer.Option("--channel", help="Read this channel of the file, from 0. [default: their mean]"),
]
Threads = Annotated[int | None, typer.Option(min=1, max=4095, help="[default: all available CPUs]")]
Overwrite = Annotated[
    bool,
    typer.Option(
        "--overwrite", help="Replace files that are not this command's own earlier output."
    ),
]
AudiogramFile = Annotated[
    Path | None,
    typer.Option(
        metavar="CSV",
        help="Give carfac or zilany2014 this hearing loss: columns frequency,db or "
        "frequency,left,right, in Hz and dB HL.",
    ),
]
Ear = Annotated[
    str | None, typer.Option(metavar="left|right", help="The ear of the audiogram to take.")
]


def with_audiogram(pipeline: Pipeline, path: Path | None, ear: str | None) -> Pipeline:
    if path is None:
        if ear is not None:
            raise ValueError("--ear chooses from an audiogram, so it needs --audiogram")
        return pipeline
    cochlea = pipeline.models[0]
    if not isinstance(cochlea, Impairable):
        raise ValueError(f"--audiogram needs carfac or zilany2014, not {cochlea.name}")
    audiogram = Audiogram.load(path, ear)
    impaired = replace(cochlea, audiogram=audiogram)
    return Pipeline([impaired, *pipeline.models[1:]], pipeline.fs, **pipeline.options)


def given(**options: Any) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}
