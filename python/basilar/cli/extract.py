from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from basilar.cli.common.corpus_run import (
    Inputs,
    Output,
    Scheduler,
    Shards,
    SourceFs,
    claim_output,
    is_one_file,
    save_stamped,
    show_result,
    show_run,
)
from basilar.cli.common.options import (
    AudiogramFile,
    Ear,
    FileChannel,
    Level,
    Overwrite,
    Threads,
    given,
    with_audiogram,
)
from basilar.corpus.extraction import extract_corpus, extract_file, require_a_frame
from basilar.corpus.source import Source
from basilar.data.saved_outputs import RESULT_KIND
from basilar.pipeline.config import file_channel, read_config
from basilar.pipeline.frames import Frames
from basilar.pipeline.pipeline import Pipeline


def extract(
    inputs: Inputs,
    output: Output,
    models: Annotated[
        str | None,
        typer.Option(
            "--models",
            "-m",
            help="Models in order, with commas between them, each as name:parameter=value:..., "
            "and lists as 1/2/3. See 'basilar models'. [default: gammatone_slaney]",
        ),
    ] = None,
    config: Annotated[
        Path | None,
        typer.Option(
            "--config",
            "-c",
            help="The pipeline of a TOML file or a saved result. Other options override it.",
        ),
    ] = None,
    keep: Annotated[
        list[str] | None,
        typer.Option(help="Outputs to save, such as bm,env. [default: the last model's main one]"),
    ] = None,
    frames: Annotated[
        bool, typer.Option("--frames", help="Save frames of RMS, not the full rate.")
    ] = False,
    frame_length: Annotated[
        float | None, typer.Option(metavar="S", help="Implies --frames. [default: 0.025]")
    ] = None,
    frame_hop: Annotated[
        float | None, typer.Option(metavar="S", help="Implies --frames. [default: 0.01]")
    ] = None,
    window: Annotated[
        str | None, typer.Option(help="hann, hamming or none. Implies --frames. [default: hann]")
    ] = None,
    log: Annotated[
        bool, typer.Option("--log", help="Take the natural log. Implies --frames.")
    ] = False,
    level: Level = None,
    channel: FileChannel = None,
    audiogram: AudiogramFile = None,
    ear: Ear = None,
    fs: Annotated[
        float | None,
        typer.Option(metavar="HZ", help="The working rate. [default: what the models need]"),
    ] = None,
    source_fs: SourceFs = None,
    output_fs: Annotated[
        float | None,
        typer.Option(metavar="HZ", help="Low-pass the outputs and save them at this rate."),
    ] = None,
    channels: Annotated[
        int | None, typer.Option(metavar="N", help="Save only so many evenly spread CFs.")
    ] = None,
    seed: Annotated[
        int | None, typer.Option(help="For random models. [default: drawn, and saved]")
    ] = None,
    trials: Annotated[
        int | None, typer.Option(help="Independent repeats of the random models.")
    ] = None,
    shards: Shards = False,
    float16: Annotated[
        bool, typer.Option("--float16", help="In shards, save signals and frames in 16 bits.")
    ] = False,
    overwrite: Overwrite = False,
    threads: Threads = None,
    scheduler: Scheduler = None,
) -> None:
    """Run auditory models on a sound or a corpus, and save their outputs."""
    one_file = is_one_file(inputs, output, scheduler, shards or float16)
    if config is not None and models is not None:
        raise ValueError("give the models by --models or by --config, not both")
    base = (
        Pipeline.load(config)
        if config
        else Pipeline.parse("gammatone_slaney" if models is None else models)
    )
    if config is not None and channel is None:
        channel = file_channel(read_config(config))
    options = given(
        level=level,
        source_fs=source_fs,
        keep=[name.strip() for names in keep for name in names.split(",")] if keep else None,
        output_fs=output_fs,
        channels=channels,
        seed=seed,
        trials=trials,
        threads=threads,
    )
    framing = given(length=frame_length, hop=frame_hop, window=window, log=log or None)
    if frames or framing:
        options["frames"] = replace(base.options.get("frames") or Frames(), **framing)
    pipeline = Pipeline(base.models, base.fs if fs is None else fs, **{**base.options, **options})
    pipeline = with_audiogram(pipeline, audiogram, ear)
    level = pipeline.options.get("level")
    if not one_file:
        run = partial(
            extract_corpus, inputs, output, pipeline, channel=channel, overwrite=overwrite
        )
        return show_run(
            output, partial(run, scheduler=scheduler, shards=shards, float16=float16), level
        )
    stamp = claim_output(output, inputs[0], RESULT_KIND, overwrite, [config, audiogram])
    result = extract_file(inputs[0], pipeline, channel=channel)
    if any(getattr(saved, "shape", ())[-1:] == (0,) for saved in result.values()):
        source = Source(inputs[0])
        require_a_frame(pipeline.options.get("frames"), source.duration)
    save_stamped(output, result, stamp)
    show_result(output, result)
