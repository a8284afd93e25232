from dataclasses import replace
from pathlib import Path
from typing import Annotated, Literal

import typer

from basilar.apps.training.examples import at_speeds, hold_out, read_examples, usual_rate
from basilar.apps.training.recipe import PUBLISHED, RECIPES
from basilar.cli.common.corpus_run import Inputs, show_left_out
from basilar.cli.common.display import name_skipped
from basilar.cli.common.options import Overwrite, Threads, given, output_option
from basilar.cli.common.training_run import (
    Epochs,
    Minutes,
    claim_dictionary,
    show_training,
    use_threads,
)
from basilar.cli.encode import AtomChannels, AtomLength, AtomStride, Device, choose_dictionary
from basilar.corpus.existing_output import meta_of_kind
from basilar.corpus.inputs import find_recordings
from basilar.io.atomic import require_suffix
from basilar.io.overwrite import check_output
from basilar.sparse import gpu


def train(
    inputs: Inputs,
    output: Annotated[Path, output_option("The dictionary to write, an .npz file.")],
    solver: Annotated[
        Literal["lca", "paper", "matching_pursuit"] | None,
        typer.Option(help="The solver that the dictionary is for. [default: lca]"),
    ] = None,
    paper_recipe: Annotated[
        bool,
        typer.Option(
            "--paper-recipe",
            help="Learn as Bahadi et al. (2021) do: b, c and order from gammatones, with a step "
            "of rate 0.0002 after every 8 iterations of their solver.",
        ),
    ] = False,
    learn: Annotated[
        str | None, typer.Option(metavar="NAMES", help="[default: b,c,order,cf]")
    ] = None,
    epochs: Epochs = None,
    batch: Annotated[int | None, typer.Option(help="Clips a step. [default: 8]")] = None,
    rate: Annotated[float | None, typer.Option(help="Adam's rate at the start.")] = None,
    threshold: Annotated[
        float | None,
        typer.Option(help="For clips of unit energy. [default: 0.007; for paper, 0.003]"),
    ] = None,
    dictionary: Annotated[
        str | None,
        typer.Option(metavar="NAME|FILE", help="To start from, as for encode. [default: wide]"),
    ] = None,
    channels: AtomChannels = None,
    length: AtomLength = None,
    stride: AtomStride = None,
    fs: Annotated[
        float | None, typer.Option(metavar="HZ", help="[default: the files' median rate]")
    ] = None,
    held_out: Annotated[
        Path | None,
        typer.Option(metavar="IN", help="Judge each epoch on these. [default: a tenth of IN]"),
    ] = None,
    speeds: Annotated[
        str,
        typer.Option(
            metavar="X,X,...", help="Play each clip at these speeds, to stand for more talkers."
        ),
    ] = "1",
    minutes: Minutes = 60,
    seed: Annotated[int | None, typer.Option(min=0, help="Of the batches. [default: 0]")] = None,
    resume: Annotated[
        bool, typer.Option("--resume", help="Go on from the checkpoint beside the output.")
    ] = False,
    overwrite: Overwrite = False,
    device: Device = "cpu",
    threads: Threads = None,
) -> None:
    """Learn a dictionary for sparse codes from recordings."""
    require_suffix(output, ".npz")
    if paper_recipe and solver not in (None, "paper"):
        raise ValueError(f"--paper-recipe learns for --solver paper, not {solver}")
    recipe = PUBLISHED if paper_recipe else RECIPES[solver or "lca"]
    recipe = replace(
        recipe,
        solver=replace(recipe.solver, **given(threshold=threshold)),
        learn=recipe.learn if learn is None else tuple(learn.replace(",", " ").split()),
        **given(epochs=epochs, batch=batch, rate=rate, seed=seed),
    )
    factors = _numbers(speeds)
    checkpoint = output.with_suffix(".checkpoint.npz")
    _check_checkpoint(checkpoint, resume, overwrite)
    left_out: list[str] = []
    recordings = find_recordings(inputs, left_out)
    stamps = claim_dictionary(output, recordings, overwrite, [dictionary])
    use_threads(threads)
    _check_device(device)
    from basilar.apps.training.trainer import Trainer

    name = dictionary or ("gammatone" if paper_recipe else "wide")
    sizes = {"channels": channels, "length": length, "stride": stride}
    start = choose_dictionary(name, usual_rate(recordings) if fs is None else fs, **sizes)
    assert start is not None
    if fs not in (None, start.fs):
        raise ValueError(f"the dictionary {name} is at {start.fs} Hz, not at --fs {fs}")
    if held_out is None:
        examples, judged = hold_out(read_examples(recordings, start.fs, minutes, name_skipped))
    else:
        others = find_recordings(held_out, left_out)
        paths = {recording.path for recording in others}
        recordings = [recording for recording in recordings if recording.path not in paths]
        if not recordings:
            raise ValueError("every file is held out, so none is left to learn from")
        examples = read_examples(recordings, start.fs, minutes, name_skipped)
        judged = read_examples(others, start.fs, minutes, name_skipped)
    examples, judged = (at_speeds(clips, start.fs, factors) for clips in (examples, judged))
    files = len({example.key for example in examples})
    show_left_out(set(left_out))
    print(f"Learning from {len(examples)} clips of {files} files at {start.fs} Hz.")

    trainer = Trainer(start, recipe, examples, judged, device)

    def save() -> None:
        trainer.save_best(output, stamps=stamps)
        trainer.save_checkpoint(checkpoint)

    if resume:
        trainer.resume(checkpoint)
        trainer.save_best(output, stamps=stamps)
    show_training(trainer, save)
    best = f"epoch {trainer.best_epoch.number}, {str(trainer.best).strip('<>')}"
    print(f"{typer.format_filename(output)}: {best}")


def _numbers(speeds: str) -> list[float]:
    try:
        return [float(speed) for speed in speeds.split(",")]
    except ValueError:
        raise ValueError(f"--speeds takes numbers such as 0.9,1,1.1, not {speeds!r}") from None


def _check_device(device: str) -> None:
    import torch

    if gpu.is_cpu(device):
        return
    gpu.parse_device(device)
    if not torch.cuda.is_available():
        raise RuntimeError(f"--device {device} needs a GPU and a PyTorch that was built with CUDA")


def _check_checkpoint(checkpoint: Path, resume: bool, overwrite: bool) -> None:
    if resume and not checkpoint.exists():
        raise ValueError(f"cannot resume: there is no {checkpoint}")

    def objection(path: Path) -> str | None:
        try:
            finished = meta_of_kind(path, "checkpoint").get("finished")
        except ValueError as error:
            return str(error)
        return None if finished else "holds an unfinished run, which --resume goes on with"

    check_output(checkpoint, overwrite or resume, objection)
