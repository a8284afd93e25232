"""The headline figures on a GPU: the LCA and its training step, on the paper's padded words."""

from collections.abc import Iterator

from basilar.sparse import gpu
from cuda_timing import BATCH, encoding, training_step, words
from harness import Row


def run() -> Iterator[Row]:
    if "GPU" in gpu.describe():
        return
    clips = words(BATCH, unbroken=False)
    yield training_step("padded words", clips)[0]
    yield from encoding("padded words", clips)
