"""What workers write: small parts as they go, and at the end the shards that those merge into.

A Parquet file is unreadable until it is closed. So a shard that grew for a whole run would be lost
with it, while a part is whole within seconds.
"""

import math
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
# Merging needs several times a row's size in memory. Such a part is compressed, and only renamed.
_SHARD_BY_ITSELF_BYTES = 1 << 26


class PartWriter:
    def __init__(self, folder: Path, layout: Layout, run: int) -> None:
        self._folder, self._layout, self._run = folder, layout, run
        self._begin()

    def _begin(self) -> None:
        self._rows: list[Row] = []
        self._bytes = 0
        self._due = time.monotonic() + _PART_SECONDS

    def add(self, recording: Recording, archive: Archive) -> None:
        row = self._layout.to_row(recording.key, recording.label, recording.speaker, archive)
        self._rows.append(row)
        self._bytes += row.nbytes

    def flush(self, last: bool) -> None:
        if self._rows and (last or self._bytes >= _PART_BYTES or time.monotonic() >= self._due):
            is_final = self._bytes >= _SHARD_BY_ITSELF_BYTES
            tables = [to_table(self._layout, self._rows)]
            path = self._folder / f"{PART}-{os.urandom(8).hex()}.parquet"
            write_shard(path, self._layout, self._run, tables, compress=is_final)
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
    """Their rows, in groups of about `GROUP_BYTES`."""
    pa, pieces, size = arrow(), [], 0.0
    for path, wanted in sources:
        for table in Shard(path).groups():
            own, wanted = wanted[: len(table)], wanted[len(table) :]
            row_bytes = table.get_total_buffer_size() / len(table)
            table = table if own.all() else table.filter(own)
            while len(table):
                count = min(len(table), math.ceil((GROUP_BYTES - size) / row_bytes))
                pieces.append(table.slice(0, count))
                table, size = table.slice(count), size + count * row_bytes
                if size >= GROUP_BYTES:
                    yield pa.concat_tables(pieces)
                    pieces, size = [], 0
    if pieces:
        yield pa.concat_tables(pieces)
