"""What `train` and `reproduce` share: options, and a run's display."""

import os
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from basilar.checks.arguments import thread_count
from basilar.checks.extras import require
from basilar.cli.common.display import progress_bar
from basilar.corpus.existing_output import meta_of_kind
from basilar.corpus.recording import Recording
from basilar.corpus.stamp import has_same_bytes, is_same_place, make_stamp
from basilar.io.atomic import StrPath
from basilar.io.overwrite import check_output

if TYPE_CHECKING:
    from basilar.apps.training.trainer import Epoch, Trainer

_STAMPED_RECORDINGS = 9

Minutes = Annotated[
    float, typer.Option(help="Use at most so much sound, from files picked at random.")
]
Epochs = Annotated[int | None, typer.Option(help="Passes over the clips. [default: 10]")]


def claim_dictionary(
    output: Path, recordings: Sequence[Recording], overwrite: bool, inputs: Iterable[StrPath | None]
) -> dict[str, Any]:
    """Refuse to replace anything but a dictionary that was learned from these recordings.

    Returns the stamps of some of them by their keys, for the new dictionary to hold.
    """
    paths = {recording.key: recording.path for recording in recordings}

    def is_here(key: str, stamp: dict[str, Any]) -> bool:
        if key in paths and has_same_bytes(stamp, paths[key]):
            return True
        return stamp["file"] in paths.values() or is_same_place(stamp["file"], paths.get(key, ""))

    def objection(path: Path) -> str | None:
        try:
            meta = meta_of_kind(path, "dictionary")
        except ValueError as error:
            return str(error)
        if "history" not in meta:
            return "holds a dictionary that was not learned by this command"
        stamps = meta.get("stamps", {})  # version 0.2.0 kept none
        found = sum(is_here(key, stamp) for key, stamp in stamps.items())
        return "was learned from other recordings" if 2 * found < len(stamps) else None

    check_output(output, overwrite, objection, inputs)
    readable = [each for each in recordings if os.access(each.path, os.R_OK)]
    some = readable[:: 1 + len(readable) // _STAMPED_RECORDINGS]
    return {each.key: make_stamp(each.path, quick=True) for each in some}


def use_threads(threads: int | None) -> None:
    require("torch", "torch").set_num_threads(thread_count(threads))


def show_training(trainer: "Trainer", save: Callable[[], None]) -> None:
    """Run the epochs that are left, with a progress bar, and after each `save` and a line."""
    print("held out:    energy   SNR, dB    spikes")
    for epoch in trainer.history:
        _show(epoch)
    while not trainer.finished:
        title = f"epoch {len(trainer.history)} of {trainer.recipe.epochs}"
        with progress_bar() as bar:
            for _ in bar.track(trainer.run_epoch(), trainer.batches_an_epoch, description=title):
                pass
        save()
        _show(trainer.history[-1])


def _show(epoch: "Epoch") -> None:
    figures = f"{epoch.energy:9.5f} {epoch.snr_db:9.2f} {epoch.spikes:9.0f}"
    print(f"epoch {epoch.number:<3} {figures}", flush=True)
