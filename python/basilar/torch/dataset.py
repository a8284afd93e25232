"""An output folder as a torch data set."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from basilar.checks.samples import Samples
from basilar.corpus.datasets.examples import read_examples
from basilar.corpus.datasets.outputs import Saved, load_meta, load_output
from basilar.data.signal import Signal
from basilar.io.atomic import StrPath
from basilar.torch.guards import uncompiled, untraceable
from basilar.torch.padding import is_log, log_floor, stack_padded


class _Fields(NamedTuple):
    values: Tensor
    """(..., channels, time)."""
    label: int
    speaker: int
    key: str


class Item(_Fields):
    """One recording. It unpacks as (values, label, speaker, key)."""

    pad: float = 0
    """What silence is in `values`."""

    def _replace(self, /, **fields: Any) -> "Item":
        item = super()._replace(**fields)
        item.pad = self.pad
        return item


class Batch(NamedTuple):
    values: Tensor
    """(batch, ..., channels, longest)."""
    lengths: Tensor
    labels: Tensor
    speakers: Tensor
    keys: list[str]


class FolderDataset(torch.utils.data.Dataset[Item]):
    """The recordings in the manifest of a folder that `extract` or `encode` made, sorted by key.

    `labels`, `pattern`, `split`, `classes`, `speakers` and `exclude_speakers` are those of
    `write_shd`. An item's `label` indexes `self.classes` and its `speaker` `self.speakers`; each is
    -1 if there are none.

    `output` picks one of several kept outputs. Spikes come as counts in bins of `dt` seconds,
    unless `transform` makes the array, from the `Signal`, `SpikeTrains` or `Spikegram`.
    """

    def __init__(
        self,
        folder: StrPath,
        *,
        labels: StrPath | None = None,
        pattern: str | None = None,
        split: str | None = None,
        classes: Sequence[str] | None = None,
        speakers: Sequence[str] | None = None,
        exclude_speakers: Sequence[str] | None = None,
        output: str | None = None,
        dt: float = 0.001,
        transform: Callable[[Saved], Any] | None = None,
    ) -> None:
        found = read_examples(folder, labels, pattern, split, classes, speakers, exclude_speakers)
        self.classes, self.speakers = found.classes, found.speakers
        self.output, self.dt, self.transform = output, dt, transform
        self._examples = found.examples
        self._labels, self._speakers = found.numbers()
        load_output(self._examples[0].path, output)  # a wrong name fails here, not in a worker

    def __len__(self) -> int:
        return len(self._examples)

    @uncompiled
    def __getitem__(self, index: int) -> Item:
        example = self._examples[index]
        saved: Any = load_output(example.path, self.output)
        values = saved
        original = saved.values.copy() if self.transform and is_log(saved) else None
        if self.transform:
            values = self.transform(values)
        elif not isinstance(values, Signal):
            values = values.bin(self.dt)
        tensor = torch.as_tensor(values.values if isinstance(values, Signal) else values)
        item = Item(tensor, self._labels[index], self._speakers[index], example.key)
        # A transform that only picks or rearranges log frames leaves them log frames.
        if is_log(values) or (original is not None and _is_among(tensor, original)):
            item.pad = log_floor(load_meta(example.path)["config"])
        return item


def _is_among(values: Tensor, original: Samples) -> bool:
    return bool(np.isin(values.detach().float().cpu().numpy(), original).all())


@untraceable
def collate(items: Sequence[Item], pad: float | None = None) -> Batch:
    """A data loader's `collate_fn`: fills shorter items up with `pad` at the end.

    By default that is silence: the floor of log frames, and else zero.
    """
    values, labels, speakers, keys = zip(*items, strict=True)
    pads = [getattr(item, "pad", 0) if pad is None else pad for item in items]
    padded, lengths = stack_padded(values, pads)
    return Batch(padded, lengths, torch.tensor(labels), torch.tensor(speakers), list(keys))
