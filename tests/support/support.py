"""Golden vectors, recordings and error measures for the tests."""

import json
import os
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest

import basilar as bs
from basilar import _core

ROOT = Path(__file__).resolve().parents[2]
SHARED = Path(os.environ.get("BASILAR_SHARED", ROOT.parent / "shared"))
BUNDLED = ROOT / "tests" / "golden"

BLOCK_SIZES = [1, 320, "random"]


def shared(relative):
    """A path under the shared data. Without any, the test skips; without this part, it fails."""
    path = SHARED / relative
    if not SHARED.exists():
        pytest.skip(f"needs ../shared/{relative}, which is not part of the repository")
    if not path.exists():
        pytest.fail(f"{SHARED} is there, but lacks {relative}")
    return path


def golden(model, case):
    """The arrays of a golden case, with `params` decoded. One case a model is bundled."""
    path = BUNDLED / model / f"{case}.npz"
    with np.load(path if path.exists() else shared(f"golden/{model}/{case}.npz")) as file:
        data = {key: file[key] if file[key].ndim else file[key].item() for key in file}
    return data | {"params": json.loads(data["params"])}


def worst_rms_error(actual, expected):
    """RMS of the difference over RMS of the reference, in the worst row."""
    actual, expected = np.asarray(actual, float), np.asarray(expected, float)
    assert actual.shape == expected.shape
    return np.max(np.linalg.norm(actual - expected, axis=-1) / np.linalg.norm(expected, axis=-1))


def noise(shape, seed=0, rms=0.05):
    return (rms * np.random.default_rng(seed).standard_normal(shape)).astype(np.float32)


def cut(x, size):
    """Blocks of `size` samples, or of random sizes; empty ones come first, between and last."""
    length = x.shape[-1]
    if size == "random":
        edges = np.cumsum(np.random.default_rng(length).integers(0, 700, length + 1))
        edges = edges[edges < length]
    else:
        edges = np.arange(size, length, size)
    edges = sorted([0, 0, *edges, *edges[:1], length, length])
    return [x[..., start:end] for start, end in pairwise(edges)]


def assert_same(actual, expected):
    """Two results hold the same outputs, bit for bit."""
    assert list(actual) == list(expected)
    for name, output in expected.items():
        if isinstance(output, bs.SpikeTrains):
            np.testing.assert_array_equal(actual[name].events, output.events)
            assert actual[name].samples == output.samples
        else:
            np.testing.assert_array_equal(actual[name].values, output.values, strict=True)


def assert_streams_exactly(pipeline, x, fs, sizes=BLOCK_SIZES, **options):
    """Blocks of each size give what one call gives."""
    whole = pipeline(x, fs, **options)
    for size in sizes:
        assert_same(streamed(pipeline, x, fs, size, **options), whole)


def streamed(pipeline, x, fs, size, **options):
    stream = pipeline.stream(fs, **options)
    pieces = [stream.process(block) for block in cut(x, size)]
    return bs.Result.concatenate([*pieces, stream.flush()])


def take_max_threads_used():
    """The most that ran at once in this process since it was last asked."""
    return _core._take_max_threads_used()


@contextmanager
def on_threads(count):
    """Makes any work worth a thread, and checks that `count` ran: a number, or a range."""
    usual = _core._exchange_seconds_worth_a_thread(1e-15)
    take_max_threads_used()
    try:
        yield
    finally:
        _core._exchange_seconds_worth_a_thread(usual)
    used = take_max_threads_used()
    assert used in (count if isinstance(count, range) else [count]), f"{used} ran, not {count}"
