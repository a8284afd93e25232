"""Overlap of one block's reading or writing with the next one's computing."""

from collections.abc import Iterator

from basilar.checks.arguments import thread_count
from basilar.checks.samples import Samples


def made_ahead(blocks: Iterator[Samples], threads: int | None) -> Iterator[Samples]:
    """The same blocks. If `threads` allows, another thread makes each while the last is used."""
    if thread_count(threads) == 1:
        yield from blocks
        return
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(1) as thread:
        coming = thread.submit(next, blocks, None)
        while (block := coming.result()) is not None:
            coming = thread.submit(next, blocks, None)
            yield block
