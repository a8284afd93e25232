"""The two places where the CUDA code can run: a GPU, and the emulator in cuda_emulator/."""

import importlib
import os
import re

import numpy as np
import pytest

import basilar as bs
from basilar.sparse import gpu
from support import golden


def missing(reason):
    """Skip, or fail where BASILAR_REQUIRE_CUDA says that this must not go untested."""
    if reason.split(":")[0] in os.environ.get("BASILAR_REQUIRE_CUDA", "").split(","):
        pytest.fail(reason)
    pytest.skip(reason)


def select_backend(name, monkeypatch):
    """Make device="cuda" mean "gpu" or "emulator" for one test."""
    gpu._on_device.cache_clear()
    if name == "gpu":
        if why := gpu.describe().get("GPU"):
            missing(f"gpu: {why}")
        return
    try:
        monkeypatch.setattr(gpu, "_cuda", importlib.import_module("basilar._cuda_emulator"))
    except ModuleNotFoundError:
        missing("emulator: built only with BASILAR_CUDA_EMULATOR=ON")


def let_torch_hold_the_card(monkeypatch):
    """The emulated GPU is full until PyTorch empties its cache."""
    monkeypatch.setenv("EMULATED_GPU_MEGABYTES", "0.001")
    monkeypatch.setattr(
        "torch.cuda.empty_cache", lambda: monkeypatch.delenv("EMULATED_GPU_MEGABYTES")
    )


def spoken():
    """A quarter of a second of speech at 16 kHz, which needs no audio library to read."""
    return golden("lca", "small_16k")["input"].astype(np.float32)


def slow_dictionary():
    """A segment is a second, so the solvers' windows span few. The first atom rings through one."""
    return bs.Dictionary(96, [8, 20, 35], b=[0.001, 0.1, 0.2], order=1, length=96, stride=4)


def bursts(count, seed=0):
    """Noise whose level wanders over 60 dB, with gaps of silence."""
    random = np.random.default_rng(seed)
    gains = 10 ** random.uniform(-3, 0, count // 300 + 1)
    gains[0], gains[2::5] = 0.5, 0
    return (random.standard_normal(count) * np.repeat(gains, 300)[:count]).astype(np.float32)


def limit_memory(monkeypatch, sound, fs, **options):
    """Allow the least memory that will do, and check that `sound` must then be split."""

    def needed(samples):
        with pytest.raises(MemoryError) as caught:
            bs.encode(samples, fs, **options | {"device": "cuda"})
        return re.search(r"needs (\S+) MB", str(caught.value))[1]

    monkeypatch.setenv("BASILAR_CUDA_MEGABYTES", "0.001")
    least = needed(sound)
    assert least == needed(sound[: len(sound) * 3 // 4])
    monkeypatch.setenv("BASILAR_CUDA_MEGABYTES", least)
