"""The part of scoring that worker processes do."""

from collections.abc import Sequence
from dataclasses import astuple
from typing import NamedTuple

from basilar.checks.faults import describe
from basilar.corpus.scoring.pairing import FilePair
from basilar.corpus.source import Source
from basilar.corpus.stamp import content_digest, digest
from basilar.data.sound import load
from basilar.scores.indices import Scorer
from basilar.scores.pairs import as_lists, ear_pairs

Task = tuple[int, FilePair]
"""A pair and its row."""


class Survey(NamedTuple):
    fingerprint: str
    seconds: float


class Scored(NamedTuple):
    scores: dict[str, float]
    is_short: bool
    level: float
    """Of the reference, as the ear took it."""


def survey(scorer: Scorer, tasks: Sequence[Task]) -> list[Survey | str]:
    """A string says why its pair failed."""

    def one(pair: FilePair) -> Survey | str:
        try:
            files = pair.reference, pair.processed
            seconds = max(Source(file, channel="all").duration for file in files)
            scorer.pairs_that_fit(seconds)
            making = [*map(content_digest, files), as_lists(pair.listener.audiogram), pair.clip]
        except (OSError, ValueError, MemoryError) as error:
            return _named(pair, error)
        # The letter keeps a spreadsheet from taking it for a number.
        return Survey("v" + digest([astuple(scorer), making])[:20], seconds)

    return [one(pair) for _, pair in tasks]


def score_pairs(scorer: Scorer, threads: int, tasks: Sequence[Task]) -> list[Scored | str]:
    def one(pair: FilePair) -> Scored | str:
        try:
            x, y = load(pair.reference, "all"), load(pair.processed, "all")
            ears = ear_pairs(x, y, pair.listener.audiogram, scorer.level, pair.clip, "")
            ((scores, is_short),) = scorer([ears], threads)
        except (OSError, ValueError, MemoryError) as error:
            return _named(pair, error)
        values = {name: float(getattr(scores, name)) for name in scorer.indices}
        return Scored(values, is_short, x.level if scorer.level is None else scorer.level)

    return [one(pair) for _, pair in tasks]


def _named(pair: FilePair, error: Exception) -> str:
    message = describe(error)
    if pair.reference in message or pair.processed in message:
        return message
    return f"{pair.processed} against {pair.reference}: {message}"
