"""Praat's TextGrids, after "TextGrid file formats" in its manual.

The long and the short form are the same sequence of numbers and quoted texts. All else, such as
`xmin =` and `item [1]:`, is comment.
"""

import codecs
import math
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from basilar.io.text import faults_of, read_text

_TOKEN = re.compile(r'"(?:[^"]|"")*+"|\n|!.*|\[[^][\n]*]|[^\s="![]+')


class Interval(NamedTuple):
    start: float
    end: float
    text: str
    line: int


class Tier(NamedTuple):
    name: str
    end: float
    intervals: list[Interval]
    line: int


def read_interval_tiers(path: Path) -> list[Tier]:
    with path.open("rb") as file:  # Praat saves any text beyond ASCII as UTF-16
        utf16 = file.read(2) in (codecs.BOM_UTF16_BE, codecs.BOM_UTF16_LE)
    values = _Values(read_text(path, encoding="utf-16" if utf16 else "utf-8-sig"))
    with faults_of(f"{path} is not a valid TextGrid"):
        if not values.text().startswith("ooTextFile") or values.text() != "TextGrid":
            raise ValueError("it does not start as one; in Praat, use Save as text file")
        values.number(), values.number()  # xmin and xmax
        tiers = [_read_tier(values) for _ in range(values.count())]
        values.require_end()
    return [tier for tier in tiers if tier]


def _read_tier(values: "_Values") -> Tier | None:
    """None for a tier of points."""
    kind, name, line = values.text(), values.text(), values.line
    if kind not in ("IntervalTier", "TextTier"):
        raise ValueError(f"the tier on line {line} is of the unknown class {kind!r:.80}")
    _, end, size = values.number(), values.number(), values.count()
    if kind == "TextTier":
        for _ in range(size):
            values.number(), values.text()
        return None
    intervals = [
        Interval(values.number(), values.number(), values.text(), values.line) for _ in range(size)
    ]
    return Tier(name, end, sorted(intervals), line)


class _Values:
    def __init__(self, contents: str) -> None:
        self.line = 1  # of the value that was read last
        self._tokens = self._scan(contents)

    def text(self) -> str:
        if not (token := self._next()).startswith('"'):
            raise ValueError(f"line {self.line} has {token:.80} in place of a quoted text")
        return token[1:-1].replace('""', '"').strip()

    def number(self) -> float:
        token = self._next()
        try:
            if math.isfinite(value := float(token)):
                return value
        except ValueError:
            pass
        raise ValueError(f"line {self.line} has {token!r:.80} in place of a number")

    def count(self) -> int:
        if (value := self.number()) < 0 or not value.is_integer():
            raise ValueError(f"line {self.line} has {value} in place of a size")
        return int(value)

    def require_end(self) -> None:
        if next(self._tokens, None):
            raise ValueError(f"line {self.line} lies beyond the sizes that it states")

    def _next(self) -> str:
        if token := next(self._tokens, None):
            return token
        raise ValueError(f"it is cut short at line {self.line}")

    def _scan(self, contents: str) -> Iterator[str]:
        for match in _TOKEN.finditer(contents):
            if (token := match[0])[0] in '"+-.0123456789':
                yield token
            self.line += token.count("\n")
