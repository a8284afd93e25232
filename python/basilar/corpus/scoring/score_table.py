"""The CSV file of scores. Each row has a fingerprint of its making, by which a rerun keeps it."""

import csv
import io
import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from basilar.corpus.scoring.pairing import FilePair
from basilar.io.atomic import StrPath, atomic_path, require_suffix
from basilar.io.overwrite import check_output, holds_nothing
from basilar.io.table import as_text_cell
from basilar.io.text import read_text, storable
from basilar.scores.indices import INDICES

COLUMNS = ["name", *INDICES, "reference", "processed", "audiogram", "note", "fingerprint"]

Row = dict[str, str]


def as_cell(text: str) -> str:
    return as_text_cell(storable(text))


def row_of(pair: FilePair, note: str = "", **cells: str) -> Row:
    texts = {"name": pair.name, "reference": pair.reference, "processed": pair.processed}
    texts |= {"audiogram": pair.listener.label, "note": note}
    return dict.fromkeys(COLUMNS, "") | {key: as_cell(text) for key, text in texts.items()} | cells


def claim_table(
    path: Path, pairs: Sequence[FilePair], inputs: Iterable[StrPath | None], overwrite: bool
) -> list[Row]:
    """Refuse to replace anything but earlier scores of these sounds, and give their rows."""
    require_suffix(path, ".csv")
    rows = _scored_rows(path)

    def objection(_: Path) -> str | None:
        if rows is None:
            return "was not made by basilar score, or has been edited"
        names = {as_cell(pair.name) for pair in pairs}
        files = {as_cell(pair.processed) for pair in pairs}
        others = [row for row in rows if row["processed"] not in files]
        # A file that is gone has been moved or deleted, if the run still has some of the names.
        if any(row["name"] in names or row["processed"] in files for row in rows):
            others = [row for row in others if os.path.lexists(row["processed"])]
        if not others:
            return None
        return f"holds {len(others)} score(s) of other sounds, such as {others[0]['processed']}"

    check_output(path, overwrite, objection, inputs)
    return rows or []


def _scored_rows(path: Path) -> list[Row] | None:
    """None if the file is not such a table."""
    if holds_nothing(path) or not path.is_file():
        return []
    try:
        header, *rows = csv.reader(io.StringIO(read_text(path)))
        table = [dict(zip(COLUMNS, row, strict=True)) for row in rows if row]
        scored = [row for row in table if row["fingerprint"]]
        for row in scored:
            scores_in(row)
    except (ValueError, csv.Error):
        return None
    return scored if header == COLUMNS else None


def scores_in(row: Row) -> dict[str, float]:
    return {name: float(row[name]) for name in INDICES if row[name]}


def write_table(path: Path, rows: Iterable[Row]) -> None:
    with atomic_path(path) as temporary, temporary.open("w", encoding="utf-8", newline="") as file:
        table = csv.DictWriter(file, COLUMNS)
        table.writeheader()
        table.writerows(rows)
