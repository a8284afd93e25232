"""The experiment's results, laid out as Table 5 of the paper."""

import csv
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from basilar.io.atomic import StrPath, atomic_path, require_suffix
from basilar.io.table import as_text_cell

if TYPE_CHECKING:
    from matplotlib.figure import Figure

AVERAGE = "avg"


class Row(NamedTuple):
    features: str
    channels: int
    model: str
    shuffled: bool

    @property
    def title(self) -> str:
        return f"{self.features}, shuffled" if self.shuffled else self.features


class Cell(NamedTuple):
    """An area over the ROC curve and its 95% interval, in percent.

    `train` and `test` are languages, or both "avg" for the mean of all pairs.
    """

    features: str
    channels: int
    model: str
    shuffled: bool
    contrast: str
    train: str
    test: str
    aoc: float
    low: float
    high: float

    @property
    def row(self) -> Row:
        return Row(self.features, self.channels, self.model, self.shuffled)

    @property
    def column(self) -> str:
        return AVERAGE if self.train == AVERAGE else f"{self.train}-{self.test}"


@dataclass(frozen=True, repr=False)
class Table:
    """`print` shows it. `notes` tell how each corpus was split, and how many tokens it gave."""

    cells: list[Cell]
    notes: list[str]

    def by_contrast(self) -> dict[str, dict[Row, list[Cell]]]:
        blocks: dict[str, dict[Row, list[Cell]]] = {}
        for cell in self.cells:
            blocks.setdefault(cell.contrast, {}).setdefault(cell.row, []).append(cell)
        return blocks

    def save(self, path: StrPath) -> None:
        """Write CSV, with a line for each cell."""
        require_suffix(path, ".csv")
        with atomic_path(path) as temporary, temporary.open("w", newline="", encoding="utf-8") as f:
            writer = csv.writer(f, lineterminator="\n")
            writer.writerow(Cell._fields)
            for cell in self.cells:
                writer.writerow(
                    f"{x:.2f}" if isinstance(x, float) else as_text_cell(str(x)) for x in cell
                )

    def plot(self) -> "Figure":
        from basilar.contrast.plot import draw_table

        return draw_table(self)

    def __str__(self) -> str:
        lines = [*self.notes]
        for contrast, rows in self.by_contrast().items():
            columns = [cell.column for cell in next(iter(rows.values()))]
            grid = [["features", "channels", "model", *columns]]
            for row, cells in rows.items():
                areas = [f"{cell.aoc:4.1f} [{cell.low:.1f}, {cell.high:.1f}]" for cell in cells]
                grid.append([row.title, str(row.channels), row.model, *areas])
            lines += ["", f"{contrast}: area over the ROC curve in % [95% interval], train-test"]
            lines += _aligned(grid)
        return "\n".join(lines)


def _aligned(grid: list[list[str]]) -> Iterable[str]:
    widths = [max(map(len, column)) for column in zip(*grid, strict=True)]
    return ("  ".join(map(str.ljust, line, widths)).rstrip() for line in grid)
