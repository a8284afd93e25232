"""The experiments of Bahadi, Rouat and Plourde (2021), section 3."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from basilar.apps.training.examples import Example
from basilar.apps.training.recipe import PAPER_SOLVER
from basilar.apps.training.scores import encode_examples, score
from basilar.sparse.dictionary import Dictionary
from basilar.sparse.spikegram import Trace

LONG_RUN = 2048  # iterations
_EIGHT = "digit-8"  # in the Heidelberg Digits' names


class Comparison:
    """Gammatones (GT), compressive gammachirps (cGC) and `adapted` (aGC) under the paper's solver.

    The example is the first clip with `name` in its key; by default an eight, as in the paper, or
    else the clip whose error under GT is the median.
    """

    def __init__(
        self, adapted: Dictionary, test: Sequence[Example], name: str | None, threads: int | None
    ) -> None:
        sizes = adapted.fs, adapted.channels, adapted.length, adapted.stride
        self.dictionaries = {
            "GT": Dictionary.gammatone(*sizes),
            "cGC": Dictionary.compressive(*sizes),
            "aGC": adapted,
        }
        self.test = sorted(test, key=lambda clip: clip.key)
        self.scores = {
            label: score(self.test, dictionary, PAPER_SOLVER, False, threads)
            for label, dictionary in self.dictionaries.items()
        }
        median = self.test[np.argsort(self.scores["GT"].error)[len(test) // 2]]
        self.example = next((clip for clip in self.test if (name or _EIGHT) in clip.key), median)
        self.codes, self.traces = {}, dict[str, Trace]()
        long_solver = replace(PAPER_SOLVER, iterations=LONG_RUN, trace=True)
        for label in "GT", "aGC":
            self.codes[label], long_run = (
                encode_examples([self.example], self.dictionaries[label], solver, False, threads)[0]
                for solver in (PAPER_SOLVER, long_solver)
            )
            assert long_run.trace is not None
            self.traces[label] = long_run.trace

    def catching_up(self) -> int | None:
        """After how many iterations aGC's error is as low as GT's ever gets, if it ever is."""
        (reached,) = np.nonzero(self.traces["aGC"].error <= self.traces["GT"].error.min())
        return int(reached[0]) + 1 if len(reached) else None

    def summary(self) -> str:
        lines = [f"{len(self.test)} test clips: mean SNR, dB; mean and median spikes; mean energy"]
        for label, own in self.scores.items():
            spikes = f"{own.spikes.mean():7.0f} {np.median(own.spikes):7.0f}"
            lines.append(f"{label:4} {own.snr_db.mean():7.2f} {spikes} {own.energy.mean():9.5f}")
        before, after = len(self.codes["GT"]), len(self.codes["aGC"])
        change = f"{after / max(before, 1) - 1:+.1%}"
        lines.append(f"{self.example.key}: {before} spikes with GT, {after} with aGC ({change}).")
        best = int(self.traces["GT"].error.argmin())
        lines.append(
            f"GT's least error in {LONG_RUN} iterations comes after {best + 1}, "
            f"with {self.traces['GT'].spikes[best]} spikes."
        )
        if (needed := self.catching_up()) is None:
            lines.append("aGC does not reach it.")
        else:
            lines.append(
                f"aGC reaches it after {needed}, {(best + 1) / needed:.1f} times as fast, "
                f"with {self.traces['aGC'].spikes[needed - 1]} spikes."
            )
        return "\n".join(lines) + "\n"
