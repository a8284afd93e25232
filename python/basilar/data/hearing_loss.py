"""What a model made of an audiogram."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from basilar import _core


class HearingLossWarning(UserWarning):
    """The model cannot give some of an audiogram's losses."""


@dataclass(frozen=True, eq=False)
class HearingLoss:
    """The fit at each `cf`. The other arrays are (channels,), or with two ears (2, channels).

    `wanted_db` is the audiogram, and `reached_db` the rise of the model's threshold. `ohc` and
    `ihc` are the health of the hair cells, from 0 to 1. `missed` marks what a warning is about.
    """

    cf: NDArray[np.float64]
    wanted_db: NDArray[np.float64]
    reached_db: NDArray[np.float64]
    ohc: NDArray[np.float64]
    ihc: NDArray[np.float64]
    missed: NDArray[np.bool_]

    @classmethod
    def _of(cls, pipeline: _core.Pipeline) -> Self | None:
        rows = pipeline.hearing_loss
        if len(rows) == 0:
            return None
        rows = rows.reshape(2, -1) if pipeline.outputs[0].ears == 2 else rows
        columns = [
            rows[name].copy() for name in ("wanted_db", "reached_db", "ohc", "ihc", "missed")
        ]
        return cls(np.atleast_2d(rows)["cf"][0].copy(), *columns)

    def misses(self) -> list[str]:
        """A phrase for each run of channels that missed, with the worst of them."""
        wanted, reached, missed = np.atleast_2d(self.wanted_db, self.reached_db, self.missed)
        phrases = []
        for ear, name in enumerate(["left ear, ", "right ear, "] if len(missed) == 2 else [""]):
            error = reached[ear] - wanted[ear]
            side = np.sign(error) * missed[ear]
            for run in np.split(np.arange(len(side)), np.flatnonzero(np.diff(side)) + 1):
                if not side[run[0]]:
                    continue
                k = run[abs(error[run]).argmax()]
                low, high = self.cf[run[[0, -1]]]
                span = f"{low:.0f} to {high:.0f} Hz, at worst " if high > low else ""
                phrases.append(
                    f"{name}{span}{reached[ear, k]:.0f} dB in place of {wanted[ear, k]:.0f} dB "
                    f"at {self.cf[k]:.0f} Hz"
                )
        return phrases
