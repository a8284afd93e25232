"""Tables as spreadsheets save them."""

import csv
import io
import re
from collections.abc import Callable, Iterator
from itertools import islice
from typing import NamedTuple


class Cell(NamedTuple):
    text: str  # without spare spaces
    line: int

    def __str__(self) -> str:
        return f"{self.text!r:.80} on line {self.line}"


Table = list[list[Cell]]

_SCORED_ROWS = 200

# What a spreadsheet saves for a formula that failed, in any of its languages: #DIV/0!, #NAME?,
# #WERT!, #N/A, #NV, #N/D, Err:502, and #### for a column that is too narrow.
SPREADSHEET_ERROR = re.compile(r"(?i)#(?:\S+[!?]|\w/\w|nv|##+)|err:\d{3}")


def split_table(text: str, score: Callable[[Table], int]) -> Table:
    """Without blank lines and comments, and split at the separator that scores highest."""

    def rows(separator: str) -> Iterator[list[Cell]]:
        reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
        line = 1
        for row in reader:
            texts = [cell.strip() for cell in row]
            # Over several lines, it is a stray quotation mark that has swallowed rows.
            if any(texts) and not (_is_comment(texts) and reader.line_num == line):
                yield [Cell(text, line) for text in texts]
            line = reader.line_num + 1

    best = max(";\t,", key=lambda separator: score(list(islice(rows(separator), _SCORED_ROWS))))
    return list(rows(best))


def _is_comment(texts: list[str]) -> bool:
    """A # alone does not make one: a row may start with #1, or with an error value."""
    first = texts[0]
    if not first.startswith("#") or SPREADSHEET_ERROR.fullmatch(first):
        return False
    return first.startswith("# ") or not any(texts[1:])


def as_text_cell(text: str) -> str:
    """What a spreadsheet would take for a formula, such as +VOICE, gets an apostrophe before it."""
    line = " ".join(text.splitlines())
    return f"'{line}" if line.lstrip().startswith(tuple("=+-@")) else line
