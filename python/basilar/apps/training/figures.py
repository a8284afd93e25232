"""The five figures of Bahadi, Rouat and Plourde (2021)."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from basilar.apps.training.comparison import LONG_RUN, Comparison
from basilar.data.sound import Sound

_PAIR = {"GT": "C0", "aGC": "C3"}


def draw_figures(comparison: Comparison) -> Iterator[tuple[str, Figure]]:
    """Each figure with a name for its file."""
    for name, draw in figure_drawers().items():
        yield name, draw(comparison)


def figure_drawers() -> dict[str, Callable[[Comparison], Figure]]:
    drawers = _boxes, _spikegrams, _convergence, _filters, _inhibition
    return {f"figure{number}{draw.__name__}": draw for number, draw in enumerate(drawers, 1)}


def _panels(rows: int, columns: int, height: float, **shared: Any) -> tuple[Figure, Any]:
    figure = Figure(figsize=(9, height), dpi=100, layout="constrained")
    return figure, figure.subplots(rows, columns, **shared)


def _boxes(comparison: Comparison) -> Figure:
    figure, (errors, counts) = _panels(1, 2, 3.2)
    samples = np.array([len(clip.samples) for clip in comparison.test])
    scores = comparison.scores.values()
    for ax, values, label in (
        (errors, [own.error / samples for own in scores], "mean squared error"),
        (counts, [own.spikes for own in scores], "spikes a clip"),
    ):
        ax.boxplot(values, whis=(0, 100))
        ax.set(ylabel=label, xticklabels=list(comparison.scores))
    errors.set_yscale("log")
    return figure


def _spikegrams(comparison: Comparison) -> Figure:
    figure, (top, *others) = _panels(3, 1, 6, sharex=True)
    for ax, (label, code) in zip(others, comparison.codes.items(), strict=True):
        code.plot(ax)
        ax.set_title(f"{label}: {len(code)} spikes, {code.snr_db:.1f} dB")
    Sound(comparison.example.samples, comparison.codes["GT"].fs).plot(top)
    top.set_title(comparison.example.key.encode(errors="replace").decode(), parse_math=False)
    top.set_ylabel("amplitude")
    for ax in top, *others:
        ax.label_outer()
    return figure


def _convergence(comparison: Comparison) -> Figure:
    figure, (errors, counts) = _panels(1, 2, 3.2, sharex=True)
    iterations, samples = np.arange(1, LONG_RUN + 1), len(comparison.example.samples)
    for label, color in _PAIR.items():
        trace = comparison.traces[label]
        errors.loglog(iterations, trace.error / samples, color, label=label)
        counts.semilogx(iterations, trace.spikes, color)
    if needed := comparison.catching_up():
        errors.axvline(needed, color="0.4", linestyle="--", label="aGC reaches GT's best")
        counts.axvline(needed, color="0.4", linestyle="--")
    errors.set(xlabel="iteration", ylabel="mean squared error")
    counts.set(xlabel="iteration", ylabel="spikes")
    errors.legend()
    return figure


def _filters(comparison: Comparison) -> Figure:
    figure, axes = _panels(1, 2, 3.2, sharey=True)
    for ax, label in zip(axes, _PAIR, strict=True):
        dictionary = comparison.dictionaries[label]
        size = 16 * dictionary.length
        gains = np.abs(np.fft.rfft(dictionary.atoms, size))[:, 1:]
        hertz = np.fft.rfftfreq(size, 1 / dictionary.fs)[1:]
        ax.semilogx(hertz, 20 * np.log10(gains.T + 1e-9), linewidth=0.8)
        ax.set(title=label, xlabel="frequency (Hz)", xlim=(30, dictionary.fs / 2), ylim=(-30, 30))
    axes[0].set_ylabel("magnitude (dB)")
    return figure


def _inhibition(comparison: Comparison) -> Figure:
    figure, axes = _panels(1, 2, 3.8, sharey=True)
    for ax, label in zip(axes, _PAIR, strict=True):
        atoms = comparison.dictionaries[label].atoms
        weights = atoms @ atoms.T - np.eye(len(atoms))
        image = ax.imshow(weights, "RdBu_r", vmin=-1, vmax=1, origin="lower")
        ax.set(title=label, xlabel="channel")
        ax.locator_params(integer=True)
    axes[0].set_ylabel("channel")
    figure.colorbar(image, ax=axes, label="inhibition within a frame")
    return figure
