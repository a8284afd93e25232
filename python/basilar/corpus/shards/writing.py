"""What workers write: small parts as they go, and at the end the shards that those merge into.

A Parquet file is unreadable until it is closed. So a shard that grew for a whole run would be lost
with it, while a part is whole within seconds.
"""

import os
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from basilar.corpus.recording import Recording
from basilar.corpus.shards.parquet import GROUP_BYTES, Shard, arrow, to_table, write_shard
from basilar.corpus.shards.rows import Layout, Row
from basilar.io.archive import Archive

PART = "part"

_PART_BYTES, _PART_SECONDS = 1 << 24, 10


class PartWriter:
    def __init__(self, folder: Path, layout: Layout, run: int) -> None:
        self._folder, self._layout, self._run = folder, layout, run
        self._begin()

    def _begin(self) -> None:
        self._groups: list[list[Row]] = []
        self._bytes, self._group_end = 0, 0
        self._due = time.monotonic() + _PART_SECONDS

    def add(self, recording: Recording, archive: Archive) -> None:
        row = self._layout.to_row(recording.key, recording.label, recording.speaker, archive)
        if self._bytes >= self._group_end:
            self._groups.append([])
            self._group_end = self._bytes + GROUP_BYTES
        self._groups[-1].append(row)
        self._bytes += row.nbytes

    def flush(self, last: bool) -> None:
        if self._groups and (last or self._bytes >= _PART_BYTES or time.monotonic() >= self._due):
            tables = (to_table(self._layout, rows) for rows in self._groups)
            path = self._folder / f"{PART}-{os.urandom(8).hex()}.parquet"
            write_shard(path, self._layout, self._run, tables, compress=False)
            self._begin()


class Merge(NamedTuple):
    target: Path
    sources: list[tuple[Path, NDArray[np.bool_]]]
    """With the rows to take from each. All have one layout."""
    run: int


def merge_shards(merges: Sequence[Merge]) -> list[bool]:
    for target, sources, run in merges:
        # Rows of finished runs are about to lose their old file.
        sync = any(not path.name.startswith(PART) for path, _ in sources)
        layout = Shard(sources[0][0]).layout
        write_shard(target, layout, run, _regrouped(sources), compress=True, sync=sync)
    return [True] * len(merges)


def _regrouped(sources: list[tuple[Path, NDArray[np.bool_]]]) -> Iterator[Any]:
    """Their row groups, with the small ones joined."""
    pa, tables, size = arrow(), [], 0
    for path, wanted in sources:
        for table in Shard(path).groups():
            own, wanted = wanted[: len(table)], wanted[len(table) :]
            if own.any():
                tables.append(table if own.all() else table.filter(own))
                size += tables[-1].get_total_buffer_size()
            if size >= GROUP_BYTES // 2:
                yield pa.concat_tables(tables)
                tables, size = [], 0
    if tables:
        yield pa.concat_tables(tables)
