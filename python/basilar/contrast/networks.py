"""The paper's DNN and CNN, and their training."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import islice

import numpy as np
import torch
from numpy.typing import NDArray
from sklearn.preprocessing import StandardScaler
from torch import nn

from basilar.checks.samples import Samples
from basilar.contrast.classifiers import Classifier

_UNITS = 200
_EXAMPLES_AT_ONCE = 64
_OPTIMIZERS = {"adam": (torch.optim.Adam, {"fused": True}), "adadelta": (torch.optim.Adadelta, {})}


class Scaling:
    """Gives each channel of the chosen examples zero mean and unit variance. Padding becomes 0."""

    def __init__(self, examples: Samples, chosen: NDArray[np.intp]) -> None:
        scaler = StandardScaler()
        for rows in np.array_split(chosen, math.ceil(len(chosen) / 1024)):
            scaler.partial_fit(examples[rows].reshape(-1, examples.shape[-1]))
        self._mean, self._scale = (
            torch.tensor(values, dtype=torch.float32) for values in (scaler.mean_, scaler.scale_)
        )

    def __call__(self, examples: Samples) -> torch.Tensor:
        return torch.tensor(examples).sub_(self._mean).div_(self._scale).nan_to_num_()[:, None]


def build_network(classifier: Classifier, frames: int, channels: int) -> nn.Sequential:
    """From (examples, 1, frames, channels) to a logit each."""
    layers: list[nn.Module] = []
    if classifier.network == "dnn":
        layers.append(nn.Flatten())
        for inputs in (frames * channels, _UNITS):
            layers += [nn.Linear(inputs, _UNITS), nn.Softplus(), nn.Dropout(classifier.dropout)]
    else:
        filters = classifier.filters
        for inputs in (1, filters):
            # Padding across the channels lets there be any number of them.
            layers += [nn.Conv2d(inputs, filters, 3, padding=(0, 1), bias=False)]
            layers += [nn.MaxPool2d(2, ceil_mode=True), nn.BatchNorm2d(filters), nn.ReLU()]
            frames, channels = math.ceil((frames - 2) / 2), math.ceil(channels / 2)
        layers += [nn.Flatten(), nn.Linear(filters * frames * channels, _UNITS, bias=False)]
        layers += [nn.BatchNorm1d(_UNITS), nn.ReLU(), nn.Dropout(classifier.dropout)]
    network = nn.Sequential(*layers, nn.Linear(_UNITS, 1), nn.Flatten(0))
    network.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
    return network


def train_and_score(
    classifier: Classifier,
    examples: Samples,
    chosen: NDArray[np.intp],
    labels: NDArray[np.bool_],
    tests: Sequence[Samples],
    seed: int,
) -> list[Samples]:
    """Train on `examples[chosen]`, which have `labels`, and give the logits of each test set."""
    scaling = Scaling(examples, chosen)
    targets = torch.tensor(labels, dtype=torch.float32)
    per_epoch = math.ceil(len(chosen) / classifier.batch_size)
    steps = max(classifier.epochs * per_epoch, classifier.min_steps)
    with _repeatable(seed):
        network = build_network(classifier, *examples.shape[1:])
        kind, options = _OPTIMIZERS[classifier.optimizer]
        optimizer = kind(network.parameters(), classifier.learning_rate, **options)
        schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1.0, 0.0, steps)
        for batch in islice(_batches(len(chosen), per_epoch), steps):
            logits = network(scaling(examples[chosen[batch.numpy()]]))
            optimizer.zero_grad()
            nn.functional.binary_cross_entropy_with_logits(logits, targets[batch]).backward()  # type: ignore[no-untyped-call]
            optimizer.step()
            schedule.step()
        network.eval()
        return [_score(network, scaling, test) for test in tests]


def _batches(count: int, per_epoch: int) -> Iterator[torch.Tensor]:
    while True:  # of even sizes, since batch normalisation fails on a remainder of one
        yield from torch.randperm(count).tensor_split(per_epoch)


def _score(network: nn.Module, scaling: Scaling, examples: Samples) -> Samples:
    blocks = np.array_split(examples, math.ceil(len(examples) / _EXAMPLES_AT_ONCE))
    with torch.no_grad():
        logits: Samples = torch.cat([network(scaling(block)) for block in blocks]).numpy()
    if not np.isfinite(logits).all():
        raise ValueError("training diverged; lower the classifier's learning rate")
    return logits


@contextmanager
def _repeatable(seed: int) -> Iterator[None]:
    """One thread and random numbers of its own, whatever the caller has set."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        with torch.random.fork_rng(devices=[]), torch.enable_grad():
            torch.default_generator.manual_seed(seed)
            yield
    finally:
        torch.set_num_threads(threads)
