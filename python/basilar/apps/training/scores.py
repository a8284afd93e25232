"""How well a dictionary codes some clips."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from basilar.apps.training.examples import Example
from basilar.sparse.dictionary import Dictionary
from basilar.sparse.encoding import encode
from basilar.sparse.solvers import Solver
from basilar.sparse.spikegram import Spikegram


class Scores(NamedTuple):
    """One value a clip."""

    error: NDArray[np.float64]
    """The residual's energy, of which the clip had 1."""
    spikes: NDArray[np.int64]
    energy: NDArray[np.float64]
    """Half of the error, and half the threshold's square for each spike."""

    @property
    def snr_db(self) -> NDArray[np.float64]:
        return -10 * np.log10(self.error)


def encode_examples(
    examples: Sequence[Example],
    dictionary: Dictionary,
    solver: Solver,
    pad: bool,
    threads: int | None = None,
    device: str = "cpu",
) -> list[Spikegram]:
    """Each clip gets room after its end for a whole atom."""
    clips = [np.pad(example.samples, (0, dictionary.length)) for example in examples]
    codes: list[Spikegram] = encode(
        clips,
        dictionary.fs,
        dictionary=dictionary,
        solver=solver,
        pad=pad,
        threads=threads,
        device=device,
    )
    return codes


def score(
    examples: Sequence[Example],
    dictionary: Dictionary,
    solver: Solver,
    pad: bool,
    threads: int | None = None,
    device: str = "cpu",
) -> Scores:
    codes = encode_examples(examples, dictionary, solver, pad, threads, device)
    error = 10 ** (-np.array([code.snr_db for code in codes], float) / 10)
    spikes = np.array([len(code) for code in codes])
    return Scores(error, spikes, (error + (solver.threshold or 0) ** 2 * spikes) / 2)
