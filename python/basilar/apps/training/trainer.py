"""A run of learning, which can stop after any epoch and go on as if it had not."""

import dataclasses
import hashlib
import json
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from basilar.apps.training.examples import Example, stack
from basilar.apps.training.recipe import Recipe
from basilar.apps.training.scores import score
from basilar.checks.arguments import as_number, as_numbers, whole
from basilar.io.archive import Archive, read_archive, write_archive
from basilar.io.atomic import StrPath
from basilar.sparse.dictionary import Dictionary
from basilar.sparse.gpu import is_cpu
from basilar.sparse.solvers import PaperLCA, Solver, solver_to_json
from basilar.torch import AdaptiveLCA

import torch  # isort: skip (after basilar.torch, which says how to install it)

_ADAM_STATE = ("step", "exp_avg", "exp_avg_sq")


class Epoch(NamedTuple):
    """Means over the held-out clips. Epoch 0 is the dictionary that learning starts from."""

    number: int
    energy: float
    snr_db: float
    spikes: float


class Trainer:
    """`best` is the dictionary of the epoch with the lowest held-out energy so far."""

    def __init__(
        self,
        start: Dictionary,
        recipe: Recipe,
        examples: Sequence[Example],
        held_out: Sequence[Example],
        device: str = "cpu",
    ) -> None:
        self._device = device
        self.recipe, self._examples, self._held_out = recipe, examples, held_out
        self._model = AdaptiveLCA(start, recipe.solver, learn=recipe.learn, pad=recipe.pad)
        self._learned = {n: p for n, p in self._model.named_parameters() if p.requires_grad}
        self._optimizer = torch.optim.Adam(self._learned.values(), recipe.rate)
        self._steps = 0
        self._settings = _settings(start, recipe, [*examples, *held_out])
        self.best = start
        self.history = [self._judge(0, start)]

    @property
    def batches_an_epoch(self) -> int:
        return -(-len(self._examples) // self.recipe.batch)

    @property
    def best_epoch(self) -> Epoch:
        return min(self.history, key=lambda epoch: epoch.energy)

    @property
    def finished(self) -> bool:
        return len(self.history) > self.recipe.epochs

    def run_epoch(self) -> Iterator[None]:
        """Yields after each batch."""
        number, size = len(self.history), self.recipe.batch
        order = np.random.default_rng([self.recipe.seed, number]).permutation(len(self._examples))
        for first in range(0, len(order), size):
            batch = [self._examples[index] for index in order[first : first + size]]
            sounds = torch.from_numpy(stack(batch, self._model.length))
            self._learn_from(sounds if is_cpu(self._device) else sounds.cuda(self._device))
            yield
        dictionary = self._model.dictionary()
        self.history.append(self._judge(number, dictionary))
        if self.best_epoch.number == number:
            self.best = dictionary

    def save_best(self, path: StrPath, **more: Any) -> None:
        """As a dictionary, with the recipe and the held-out figures beside it."""
        meta, arrays = self.best._to_entries()
        write_archive(path, "dictionary", meta | self._record() | more, arrays)

    def save_checkpoint(self, path: StrPath) -> None:
        meta, arrays = self.best._to_entries()
        for name, parameter in self._learned.items():
            arrays[f"model.{name}"] = parameter.detach().numpy()
            for key in _ADAM_STATE:
                arrays[f"adam.{name}.{key}"] = self._optimizer.state[parameter][key].numpy()
        write_archive(path, "checkpoint", meta | self._record() | {"steps": self._steps}, arrays)

    def resume(self, path: StrPath) -> None:
        read_archive(path, {"checkpoint": self._restore})

    def _restore(self, archive: Archive) -> None:
        for name, value in self._settings.items():
            if archive.meta["settings"][name] != value:
                raise ValueError(f"its run differs from this one in its {name}")
        self.best = Dictionary._from_archive(archive)
        self.history = [
            Epoch(number, *(as_number(name, epoch[name]) for name in Epoch._fields[1:]))
            for number, epoch in enumerate(archive.meta["history"])
        ]
        self._steps = whole("steps", archive.meta["steps"], 0, 2**53)
        if not self.history:
            raise ValueError("it has no history")
        for name, parameter in self._learned.items():
            parameter.data = _tensor(archive, f"model.{name}", parameter, -np.inf)
            self._optimizer.state[parameter] = {
                "step": _tensor(archive, f"adam.{name}.step", torch.tensor(0.0), 0),
                "exp_avg": _tensor(archive, f"adam.{name}.exp_avg", parameter, -np.inf),
                "exp_avg_sq": _tensor(archive, f"adam.{name}.exp_avg_sq", parameter, 0),
            }

    def _record(self) -> dict[str, Any]:
        history = [epoch._asdict() for epoch in self.history]
        return {"settings": self._settings, "history": history, "finished": self.finished}

    def _learn_from(self, sounds: torch.Tensor) -> None:
        recipe, state = self.recipe, None
        for self._model.solver in _stretches(recipe):
            slowing = 1 + self._steps / recipe.halving if recipe.halving else 1
            self._optimizer.param_groups[0]["lr"] = recipe.rate / slowing
            self._optimizer.zero_grad()
            _, loss, state = self._model(sounds, state)
            loss.backward()
            self._optimizer.step()
            self._steps += 1

    def _judge(self, number: int, dictionary: Dictionary) -> Epoch:
        recipe = self.recipe
        own = score(
            self._held_out,
            dictionary,
            recipe.solver,
            recipe.pad,
            torch.get_num_threads(),
            self._device,
        )
        return Epoch(number, *(float(each.mean()) for each in (own.energy, own.snr_db, own.spikes)))


def _tensor(archive: Archive, name: str, like: torch.Tensor, least: float) -> torch.Tensor:
    values = as_numbers(name, archive.arrays[name])
    if values.shape != like.shape or not (np.isfinite(values) & (values >= least)).all():
        raise ValueError(f"its entry {name} is malformed")
    return torch.tensor(values, dtype=like.dtype)


def _stretches(recipe: Recipe) -> list[Solver]:
    """The solver, cut into the parts after each of which comes a step."""
    solver, most = recipe.solver, recipe.step_every
    if most is None or not isinstance(solver, PaperLCA):
        return [solver]
    lefts = range(solver.iterations, 0, -most)
    return [dataclasses.replace(solver, iterations=min(left, most)) for left in lefts]


def _settings(start: Dictionary, recipe: Recipe, examples: Sequence[Example]) -> dict[str, Any]:
    """All that decides a run's course, as it comes back from a file."""
    clips = hashlib.sha256()
    for example in examples:
        clips.update(example.samples.data)
    sizes, rows = start._to_entries()
    settings = dataclasses.asdict(recipe) | {
        "solver": solver_to_json(recipe.solver),
        "first dictionary": sizes | {name: row.tolist() for name, row in rows.items()},
        "clips": clips.hexdigest(),
    }
    del settings["epochs"]
    return dict(json.loads(json.dumps(settings)))
