"""One output of a file that `extract` or `encode` saved."""

from typing import Any

from basilar.data.saved_outputs import RESULT_KIND
from basilar.data.signal import Signal
from basilar.data.spikes.trains import SpikeTrains
from basilar.io.archive import read_archive
from basilar.io.atomic import StrPath
from basilar.pipeline.result import Result
from basilar.sparse.spikegram import Spikegram

Saved = Signal | SpikeTrains | Spikegram


def load_saved(path: StrPath) -> Result | Spikegram:
    builders: Any = {RESULT_KIND: Result._from_archive, "spikegram": Spikegram._from_archive}
    saved: Result | Spikegram = read_archive(path, builders)
    return saved


def load_output(path: StrPath, name: str | None, *, prefer_spikes: bool = False) -> Saved:
    """The output of that name, or else the only one."""
    saved = load_saved(path)
    if isinstance(saved, Spikegram):
        if name not in (None, "spikes"):
            raise ValueError(f"{path} is a sparse code, and has no output {name!r}")
        return saved
    if name is None:
        spiking = [key for key in saved if prefer_spikes and isinstance(saved[key], SpikeTrains)]
        name, *others = spiking or saved
        if others:
            raise ValueError(f"{path} has several outputs; choose one of {', '.join(saved)}")
    try:
        output: Saved = saved[name]
    except KeyError as error:
        raise ValueError(f"{path}: {error.args[0]}") from None
    return output
