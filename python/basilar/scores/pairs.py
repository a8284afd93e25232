"""From a caller's sounds and audiograms to what the core scores: one pair for each ear."""

from typing import NamedTuple

import numpy as np

from basilar import _core
from basilar.checks.samples import Samples
from basilar.data.audiogram import Audiogram
from basilar.data.levels import Level, refuse_dbfs
from basilar.data.resample import resample
from basilar.data.sound import Sound


class EarPair(NamedTuple):
    reference: Samples
    processed: Samples
    reference_fs: float
    processed_fs: float
    audiogram_hz: list[float]
    audiogram_db: list[float]
    ear: int
    clip: int
    name: str


def channels_of(name: str, sound: object) -> Samples:
    """(1, time) or (2, time)."""
    if not isinstance(sound, Sound):
        raise TypeError(
            f"{name} must be a Sound, not {type(sound).__name__}; make one with basilar.load(path) "
            "or basilar.Sound(samples, fs)"
        )
    channels = np.atleast_2d(sound.samples)
    if len(channels) not in (1, 2):
        raise ValueError(f"{name} has {len(channels)} channels, but a listener has two ears")
    return channels


def as_lists(audiogram: object) -> tuple[list[float], list[float]]:
    if audiogram is None:
        return [], []
    if not isinstance(audiogram, Audiogram):
        raise TypeError(
            f"the audiogram must be a basilar.Audiogram, not {type(audiogram).__name__}; make one "
            "with Audiogram(hz, db) or Audiogram.load(path)"
        )
    return audiogram.hz.tolist(), audiogram.db.ravel().tolist()


def ears_differ(audiogram: Audiogram | None) -> bool:
    return audiogram is not None and audiogram.db.ndim == 2 and audiogram.left != audiogram.right


def ear_pairs(
    reference: Sound,
    processed: Sound,
    audiogram: Audiogram | None,
    level: float | None,
    clip: int,
    name: str,
) -> list[EarPair]:
    """One, or two if either sound or the audiogram tells the ears apart."""
    x, y = channels_of("the reference", reference), channels_of("the processed sound", processed)
    hz, db = as_lists(audiogram)
    if level is not None:
        refuse_dbfs(level)
        scaling = Level([x]).scaling(level)
        x, y = scaling(x), scaling._replace(offset=Level([y]).scaling(level).offset)(y)
    y_fs = processed.fs
    if not _core.rates_round_alike(reference.fs, y_fs):
        y, y_fs = resample(y, y_fs, reference.fs), reference.fs
    if len(x) == len(y) == 1 and not ears_differ(audiogram):
        return [EarPair(x[0], y[0], reference.fs, y_fs, hz, db, 0, clip, name)]
    names = [", ".join(filter(None, (name, f"{side} ear"))) for side in ("left", "right")]
    return [
        EarPair(x[ear % len(x)], y[ear % len(y)], reference.fs, y_fs, hz, db, ear, clip, names[ear])
        for ear in (0, 1)
    ]
