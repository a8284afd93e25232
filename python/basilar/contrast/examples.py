"""From aligned phones to the labelled windows of frames that classifiers see."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from basilar.checks.samples import Samples
from basilar.contrast.cache import load_frames
from basilar.contrast.contrasts import Contrast
from basilar.contrast.corpus import PARTS
from basilar.contrast.front_ends import HOP
from basilar.contrast.split import Split
from basilar.data.signal import Signal
from basilar.pipeline.request import channel_indices

FRAMES = 40

_LONGEST = FRAMES * HOP + 1e-6  # seconds
_MAX_TOKENS = {"train": 50_000, "test": 10_000}
_MIN_TOKENS = 2  # of a class


class Tokens(NamedTuple):
    recordings: list[str]
    centres: list[float]
    """In seconds."""
    positive: NDArray[np.bool_]


def choose_tokens(
    contrast: Contrast, language: str, split: Split, rng: np.random.Generator
) -> dict[str, Tokens]:
    """The contrast's phones in "train" and "test", without those longer than an example."""
    phones = [phone for u in split.train + split.test for phone in u.phones]
    classes = contrast.classes(language, {phone.label for phone in phones})
    usable = {
        part: [
            (utterance.path, phone)
            for utterance in getattr(split, part)
            for phone in utterance.phones
            if phone.label in classes and 0 < phone.end - phone.start <= _LONGEST
        ]
        for part in PARTS
    }
    if lost := classes.keys() - {phone.label for found in usable.values() for _, phone in found}:
        raise ValueError(
            f"{contrast.name}: {language} has no tokens of the phone {min(lost)!r} that last "
            f"between 0 and {FRAMES} frames"
        )
    tokens = {}
    for part, found in usable.items():
        positive = np.array([classes[phone.label] for _, phone in found], bool)
        for side in (True, False):
            if (count := np.sum(positive == side)) < _MIN_TOKENS:
                labels = " or ".join(repr(label) for label in classes if classes[label] == side)
                raise ValueError(
                    f"{contrast.name}: the {part} part of {language} has {count} token(s) of "
                    f"{labels}, and needs at least {_MIN_TOKENS}"
                )
        kept = undersample(positive, rng, _MAX_TOKENS[part] // 2)
        chosen = [found[i] for i in kept]
        centres = [(phone.start + phone.end) / 2 for _, phone in chosen]
        tokens[part] = Tokens([path for path, _ in chosen], centres, positive[kept])
    return tokens


def undersample(
    positive: NDArray[np.bool_], rng: np.random.Generator, most: int | None = None
) -> NDArray[np.intp]:
    """The indices of up to `most` tokens of each class; by default as many as the rarer has."""
    classes = [np.flatnonzero(positive == side) for side in (True, False)]
    most = most or min(map(len, classes))
    return np.sort(np.concatenate([rng.permutation(indices)[:most] for indices in classes]))


def shuffled(positive: NDArray[np.bool_], rng: np.random.Generator) -> NDArray[np.bool_]:
    """Labels dealt at random, half of each true class to each side: none tells of the truth."""
    order = np.lexsort((rng.random(len(positive)), positive))
    labels = np.empty_like(positive)
    labels[order] = np.arange(len(positive)) % 2 == rng.integers(2)
    return labels


def cut_examples(
    sets: Sequence[Tokens], files: Mapping[str, Path], channels: int | None
) -> list[Samples]:
    """For each set, (tokens, frames, channels). Each file is read once."""
    wanted = defaultdict(list)
    for number, tokens in enumerate(sets):
        for row, recording in enumerate(tokens.recordings):
            wanted[recording].append((number, row))
    count = len(load_frames(files[sets[0].recordings[0]]))
    kept = channel_indices(count if channels is None else channels, count)
    examples = [np.empty((len(tokens.centres), FRAMES, len(kept)), np.float32) for tokens in sets]
    for recording, places in wanted.items():
        frames = load_frames(files[recording])
        for number, row in places:
            examples[number][row] = window(frames, sets[number].centres[row])[:, kept]
    return examples


def window(frames: Signal, centre: float) -> Samples:
    """The frames around an instant, as (frames, channels). NaN marks those beyond the recording."""
    first = round((centre - frames.start) * frames.fs - (FRAMES - 1) / 2)
    columns = first + np.arange(FRAMES)
    inside = (columns >= 0) & (columns < frames.shape[-1])
    example = np.full((FRAMES, len(frames)), np.nan, np.float32)
    example[inside] = frames.values[:, columns[inside]].T
    return example
