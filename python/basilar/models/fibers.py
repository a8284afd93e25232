"""The nerve fibres at each CF, for the synapses with power-law adaptation."""

from dataclasses import astuple, dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from basilar.checks.arguments import whole
from basilar.models.model import Model


@dataclass(frozen=True)
class Fibers:
    """How many fibres of low, medium and high spontaneous rate each CF has, in that order."""

    low: int = 0
    medium: int = 0
    high: int = 0

    def __post_init__(self) -> None:
        for name in ("low", "medium", "high"):
            if np.ndim(getattr(self, name)):
                raise ValueError(
                    f"{name} must be one number, since a synapse models the same fibers at every "
                    f"CF. For numbers that vary with CF, follow it with Population({name}=[...])"
                )
            whole(name, getattr(self, name), 0, 2**31)

    def __len__(self) -> int:
        return self.low + self.medium + self.high


@dataclass(frozen=True, eq=False, repr=False)
class WithFibers(Model):
    """Has a population of `Fibers`, or `fibers` fibres of each of the `spont` rates."""

    fibers: Fibers | int = 1
    spont: ArrayLike | None = None

    def _settings(self) -> dict[str, Any]:
        counts = astuple(self.fibers) if isinstance(self.fibers, Fibers) else self.fibers
        return super()._settings() | {"fibers": counts}

    @classmethod
    def _from_settings(cls, settings: dict[str, Any]) -> Self:
        counts = [int(count) for count in settings["fibers"]]
        single: dict[str, Any] = {
            name: value[0]
            for name, value in settings.items()
            if isinstance(value, list) and len(value) == 1
        }
        single["fibers"] = Fibers(*counts) if counts[1:] else counts[0]
        return cls(**settings | single)
