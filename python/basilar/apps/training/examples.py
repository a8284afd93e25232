"""From any recordings to short clips of unit energy at one rate, which one threshold suits."""

import math
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from basilar.checks.samples import Samples, energy
from basilar.corpus.recording import Recording
from basilar.corpus.source import SoundInput, Source, sound_of
from basilar.data.sound import Sound

LONGEST_CLIP = 55724 / 48000  # seconds; the length to which the paper pads its words
_PAUSE = 1e-3  # a clip with less than this part of its recording's greatest energy is left out

Skipped = Callable[[str], None]


class Example(NamedTuple):
    key: str
    """Of its recording."""
    samples: Samples


def read_examples(
    recordings: Sequence[Recording], fs: float, minutes: float, skipped: Skipped
) -> list[Example]:
    """At most `minutes` of clips, from recordings taken in a fixed random order.

    `skipped` gets the reason for each file that is damaged or silent.
    """
    if not minutes > 0:
        raise ValueError(f"minutes must be a positive number, not {minutes}")
    examples: list[Example] = []
    seconds_left = 60 * minutes
    for index in np.random.default_rng(0).permutation(len(recordings)):
        recording = recordings[index]
        try:
            clips = _cut(_read(sound_of(recording), seconds_left).resample(fs))
        except OSError as error:
            skipped(f"cannot read {recording.path}: {error.strerror or error}")
            continue
        except ValueError as error:
            skipped(str(error) if recording.path in str(error) else f"{recording.path}: {error}")
            continue
        examples += [Example(recording.key, clip) for clip in clips]
        seconds_left -= sum(map(len, clips)) / fs
        if seconds_left < LONGEST_CLIP:
            break
    if not examples:
        raise ValueError("none of the recordings could be used")
    return examples


def usual_rate(recordings: Iterable[Recording]) -> float:
    """The median sample rate of those that open, or 48 kHz if none does."""
    rates = []
    for recording in recordings:
        try:
            rates.append(Source(recording.file).fs)
        except (OSError, ValueError):
            continue  # named when its samples are read
    return sorted(rates)[len(rates) // 2] if rates else 48000


def hold_out(examples: Sequence[Example]) -> tuple[list[Example], list[Example]]:
    """Nine tenths to learn from, and the rest. Where it can, a recording goes whole to one side."""
    if len(examples) < 2:
        raise ValueError("learning needs at least two clips, one of them to hold out")
    cut = max(1, len(examples) // 10)
    edges = [i for i in range(1, len(examples)) if examples[i].key != examples[i - 1].key]
    cut = min((i for i in edges if i <= 3 * cut), key=lambda i: abs(i - cut), default=cut)
    return list(examples[cut:]), list(examples[:cut])


def at_speeds(examples: Sequence[Example], fs: float, speeds: Sequence[float]) -> list[Example]:
    """Each clip played at each speed, which moves its pitch and formants as other talkers would."""
    if not all(0.5 <= speed <= 2 for speed in speeds):
        raise ValueError(f"speeds must lie from 0.5 to 2, not {', '.join(map(str, speeds))}")
    played = (
        Example(key, Sound(samples, fs * speed).resample(fs).samples)
        for key, samples in examples
        for speed in speeds
    )
    return [Example(key, _unit(samples)) for key, samples in played if samples.any()]


def stack(examples: Sequence[Example], margin: int) -> Samples:
    """(batch, time), with zeros after each clip: at least `margin` of them."""
    longest = max(len(example.samples) for example in examples)
    batch = np.zeros((len(examples), longest + margin), np.float32)
    for row, example in zip(batch, examples, strict=True):
        row[: len(example.samples)] = example.samples
    return batch


def _read(path: SoundInput, seconds: float) -> Sound:
    source, blocks, samples = Source(path), [], 0
    for block in source.blocks():
        blocks.append(block)
        samples += len(block)
        if samples >= seconds * source.fs:
            break
    if not samples:
        raise ValueError("it has no samples")
    whole = np.concatenate(blocks)[: math.ceil(min(samples, seconds * source.fs))]
    # An offset would count as energy, and draw the lowest atoms to it.
    return Sound(whole - np.float32(whole.mean(dtype=float)), source.fs)


def _cut(sound: Sound) -> list[Samples]:
    pieces = np.array_split(sound.samples, max(1, math.ceil(sound.duration / LONGEST_CLIP - 1e-6)))
    energies = [energy(piece) for piece in pieces]
    least = _PAUSE * max(energies)
    if least < 1e-30:
        raise ValueError("it is silent")
    return [_unit(piece) for piece, own in zip(pieces, energies, strict=True) if own > least]


def _unit(samples: Samples) -> Samples:
    return samples / np.float32(math.sqrt(energy(samples)))
