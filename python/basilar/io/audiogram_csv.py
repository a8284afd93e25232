"""Audiograms as spreadsheets save them, with the frequencies down a column or along a row."""

import re
import unicodedata
from collections.abc import Callable
from itertools import chain, zip_longest
from typing import Any, TypeVar

from basilar import _core
from basilar.io.atomic import StrPath
from basilar.io.table import SPREADSHEET_ERROR, Cell, Table, split_table
from basilar.io.text import faults_of, read_text

T = TypeVar("T")

_MAX_BYTES, _MAX_CELLS = 100_000, 200_000
_NUMBER = re.compile(r"([-+]?(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:e[-+]?\d+)?) ?(k|k?hz|db ?(?:hl)?)?")
_THOUSANDS = re.compile(r"^([1-9]\d?)[.,' ](\d{3})(?= ?hz$|$)")
_UNIT = re.compile(r"\W*+(k?hz|db ?(hl|spl)?)?\W*")
_UNTESTED = {"", "-", "na", "n/a", "#n/a", "<na>", "nan", "null", "none", "nt", "dnt"}
_BONE = r"bone|(?<![a-z])bc(?![a-z])"
_LABELS = {
    "frequency": r"fre[qk]|hz|^f$",
    "left": r"left|(?<![a-z])l(?![a-z])|^le$",
    "right": r"right|(?<![a-z])r(?![a-z])|^re$",
    "": rf"{_BONE}|masker|masking",  # in dB too, but not the loss that is meant
    "loss": r"db|(?<![a-z])hl|loss|threshold|level",
    "ear": r"^(ear|side)",
}
_EARS = re.compile(r"(le?|left|re?|right)([ _]?ear)?\.?")
# The names of other columns: those that never tell audiograms apart, and those that always do.
_REMARKS = re.compile(r"note|comment|remark|reliab|^(sd|std|se)(?![a-z])")
_KEYS = re.compile(
    r"subj|patient|particip|listener|person|name|date|year|visit|session|cond|mask|bone|aided"
)
_EXAMPLE = "name the columns frequency,left,right or frequency,db"


Losses = dict[str, dict[float, float]]  # by "left", "right" or "loss", and then by Hz


def read_audiogram(path: StrPath, ear: str | None, make: Callable[[Any, Any], T]) -> T:
    """Gives `make(hz, db)`. Every fault of the file is a ValueError that names the file."""
    if ear and ear.lower() not in ("left", "right"):
        raise ValueError(f"the ear must be left or right, not {ear!r}")
    text = read_text(path, _MAX_BYTES)
    with faults_of(path):
        return _either_way(
            _cells(unicodedata.normalize("NFKC", text)),
            lambda ears: make(*_chosen(ears, ear and ear.lower())),
        )


def _cells(text: str) -> Table:
    """In lower case, and split at the separator that gives the most numbers."""
    plain = re.sub(r"[^\S\t\n]+", " ", text.casefold().replace("\N{MINUS SIGN}", "-"))
    rows = split_table(plain, lambda rows: sum(map(_numbers, rows)))
    for cell in chain.from_iterable(rows):
        if SPREADSHEET_ERROR.fullmatch(cell.text) and cell.text not in _UNTESTED:
            raise ValueError(f"{cell} is a spreadsheet's error value")
        if re.search(r"\d ?[,;\t]|[,;\t] ?\d", cell.text.partition("\n")[2]):
            raise ValueError(f"a quotation mark on line {cell.line} takes in the rows below it")
    return rows


def _either_way(rows: Table, make: Callable[[Losses], T]) -> T:
    starts = (i for i, row in enumerate(rows) if _numbers(row) > 1 or _numbers(row[:1]))
    start = next(starts, None)
    if start is None:
        raise ValueError(f"no frequencies and losses were found; {_EXAMPLE}")
    body = rows[start:]
    if len(body) * max(map(len, rows)) > _MAX_CELLS:
        raise ValueError("it has too many rows and columns for an audiogram")
    while _is_footnote(body[-1]):
        body.pop()
    header, between = _header(rows[:start])
    across = [list(column) for column in zip_longest(*body, fillvalue=Cell("", 0))]
    across = [column for column in across if _filled(column)]
    labelled = not _numbers(across[0])
    layouts = [(header, between + body), (across[0] if labelled else None, across[labelled:])]
    # Labels settle it. Without them, the fault to report is that of the longer layout.
    known = [len({_role(name) for name in labels or []} - {""}) for labels, _ in layouts]
    layouts = [layout for layout, count in zip(layouts, known, strict=True) if count == max(known)]
    layouts.sort(key=lambda layout: -sum(_numbers(row) > 0 for row in layout[1]))
    found, faults = [], []
    for labels, table in layouts:
        try:
            found.append(make(_columns(labels, table)))
        except ValueError as fault:
            faults.append(fault)
    if len(found) == 2:
        raise ValueError(f"the frequencies could be the first row or the first column; {_EXAMPLE}")
    if not found:
        raise faults[0]
    return found[0]


def _is_footnote(row: list[Cell]) -> bool:
    text = row[0].text
    return not (_filled(row[1:]) or re.search(r"\d", text) or _EARS.fullmatch(text))


def _header(above: Table) -> tuple[list[Cell] | None, Table]:
    """The row that names the columns, joined to their units, and the rows that follow it."""
    alike = len(above) > 1 and len(above[-2]) == len(above[-1]) > 1 and not _numbers(above[-2])
    if alike and all(_UNIT.fullmatch(cell.text) for cell in above[-1]):
        pairs = zip(*above[-2:], strict=True)
        return [Cell(f"{a.text} {b.text}".strip(), a.line) for a, b in pairs], []
    named = [i for i, row in enumerate(above) if len(row) > 1 and "frequency" in map(_role, row)]
    at = max(named, default=len(above) - 1)
    return (above[at], above[at + 1 :]) if above and len(above[at]) > 1 else (None, [])


def _columns(header: list[Cell] | None, body: Table) -> Losses:
    if header and _numbers(header):
        raise ValueError(f"{header[0]} is not a frequency")
    if not body:
        raise ValueError(f"no frequencies and losses were found; {_EXAMPLE}")
    names = header or [Cell("", 0)] * max(map(len, body))
    roles = _roles(names, body)
    named = 1 + max(i for i, name in enumerate(names) if name.text or i in roles.values())
    for row in body:
        if _filled(row[len(names) :]) or (header and _numbers(row[named:])):
            raise ValueError(
                f"line {row[0].line} has more cells than the header; with decimal commas, separate "
                "cells by semicolons"
            )
    losses: Losses = {ear: {} for ear in roles.keys() & {"left", "right"}}
    in_khz = _in_khz(names[roles["frequency"]], [_at(row, roles["frequency"]) for row in body])
    frequencies = [_frequency(_at(row, roles["frequency"]), in_khz) for row in body]
    for i, name in enumerate(names):
        if i not in roles.values():
            _refuse_mixed_rows(name, [_at(row, i) for row in body])
    for hz, row in zip(frequencies, body, strict=True):
        for role in sorted(roles.keys() & {"left", "right", "loss"}):
            ear = _ear(_at(row, roles["ear"])) if "ear" in roles else role
            cell = _at(row, roles[role])
            if cell.text in _UNTESTED:
                continue
            db = _loss(cell)
            with faults_of(f"line {cell.line}"):
                _core.validate_audiogram([hz], [db])
            if losses.setdefault(ear, {}).setdefault(hz, db) != db:
                raise ValueError(f"{hz:g} Hz comes twice, with different losses: {cell}")
    if not any(losses.values()):
        raise ValueError("there are frequencies but no losses")
    return losses


def _refuse_mixed_rows(name: Cell, cells: list[Cell]) -> None:
    """A column that we do not read may sort the rows by person, date or kind of test."""
    first = cells[0]
    if _REMARKS.search(name.text):
        return
    if name.line == first.line and _numbers(cells):  # the frequencies run along a row
        raise ValueError(f"{name} is neither the left ear nor the right")
    # An empty cell continues the one above, as where cells were merged.
    other = next((cell for cell in cells if cell.text not in ("", first.text)), None)
    # A value of its own in each row, such as the row's number, makes no groups.
    unique = len({cell.text for cell in cells}) == len(cells)
    per_row = unique and (_numbers(cells) or (name.text and len(cells) > 2))
    if other and (not per_row or _KEYS.search(name.text)):
        raise ValueError(
            f"{first} and {other} may belong to different audiograms; keep the rows of one, and "
            f"delete {f'the column {name.text!r:.80}' if name.text else 'that column'}"
        )


def _chosen(losses: Losses, wanted: str | None) -> tuple[list[float], Any]:
    if wanted and "loss" not in losses:
        losses = {wanted: losses.get(wanted, {})}
    for ear, tested_ear in losses.items():
        if not tested_ear:
            raise ValueError(f"it has no losses for the {ear} ear; choose the other one")
    tested = sorted(set().union(*losses.values()))
    ears = [[losses[ear].get(hz) for hz in tested] for ear in sorted(losses)]
    return tested, ears if len(ears) == 2 else ears[0]


def _roles(names: list[Cell], body: Table) -> dict[str, int]:
    """The column of each role. One that has no known name is found by its place."""
    roles: dict[str, list[int]] = {}
    for i, name in enumerate(names):
        if name.text or _filled([_at(row, i) for row in body]):
            roles.setdefault(_role(name), []).append(i)
    unnamed = [i for i in roles.pop("", []) if _numbers([_at(row, i) for row in body])]
    if "frequency" not in roles and "ear" in roles and _numbers([_at(body[0], roles["ear"][0])]):
        roles["frequency"] = roles.pop("ear")  # the corner cell names the other axis
    if "frequency" not in roles and unnamed:
        roles["frequency"] = [unnamed.pop(0)]
    if roles.keys() & {"left", "right"}:
        roles.pop("loss", None)
        roles.pop("ear", None)
    if len(roles.keys() & {"left", "right"}) < 2 and "loss" not in roles and unnamed:
        roles["loss"] = unnamed
    ears = roles.keys() & {"left", "right", "loss"}
    if "frequency" not in roles or not ears:
        raise ValueError(f"it needs both frequencies and losses; {_EXAMPLE}")
    if ears in ({"left", "loss"}, {"right", "loss"}):
        unknown = names[roles["loss"][0]]
        raise ValueError(f"only one of its ears is named, and {unknown} is not; {_EXAMPLE}")
    for role, columns in roles.items():
        labels = ", ".join(str(names[i]) for i in columns if names[i].text)
        if len(columns) > 1:
            raise ValueError(
                f"{len(columns)} columns or rows could be '{role}'{labels and f' ({labels})'}; "
                + _EXAMPLE
            )
        if re.search(r"spl(?![a-z])", labels):
            raise ValueError(f"{labels} is in dB SPL, and an audiogram is in dB HL")
    bone = [names[roles[ear][0]] for ear in ears if re.search(_BONE, names[roles[ear][0]].text)]
    if 0 < len(bone) < len(ears):
        raise ValueError(f"{bone[0]} is by bone conduction, and the other ear is not")
    return {role: columns[0] for role, columns in roles.items()}


def _role(name: Cell) -> str:
    return next((role for role, label in _LABELS.items() if re.search(label, name.text)), "")


def _ear(cell: Cell) -> str:
    if not _EARS.fullmatch(cell.text):
        raise ValueError(f"the ear must be left or right, not {cell}")
    return "left" if cell.text.startswith("l") else "right"


def _in_khz(label: Cell, cells: list[Cell]) -> bool:
    if "hz" in label.text:
        return "khz" in label.text
    return all(_frequency(cell, in_khz=False) < 50 or _THOUSANDS.match(cell.text) for cell in cells)


def _frequency(cell: Cell, in_khz: bool) -> float:
    number = _NUMBER.fullmatch(cell.text if in_khz else _THOUSANDS.sub(r"\1\2", cell.text))
    if not number or (number[2] or "").startswith("db"):
        raise ValueError(f"{cell} is not a frequency")
    kilo = number[2].startswith("k") if number[2] else in_khz
    return round(float(number[1].replace(",", ".")) * (1000 if kilo else 1), 6)


def _loss(cell: Cell) -> float:
    number = _NUMBER.fullmatch(cell.text)
    if not number or not (number[2] or "db").startswith("db"):
        raise ValueError(
            f"{cell} is not a loss in dB HL; leave an untested frequency empty, and for no "
            "response give a number such as 120"
        )
    return float(number[1].replace(",", "."))


def _at(row: list[Cell], column: int) -> Cell:
    return row[column] if column < len(row) else Cell("", row[0].line)


def _filled(cells: list[Cell]) -> int:
    return sum(bool(cell.text) for cell in cells)


def _numbers(cells: list[Cell]) -> int:
    return sum(bool(_NUMBER.fullmatch(_THOUSANDS.sub(r"\1\2", cell.text))) for cell in cells)
