"""What device="cuda" refuses, and what it says where there is no GPU."""

import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import basilar as bs
from basilar.sparse import gpu
from cuda_support import bursts, missing, slow_dictionary

QUICK = {"dictionary": slow_dictionary(), "solver": bs.PaperLCA(0.01, 0.1, 2), "device": "cuda"}


def test_a_build_without_cuda_says_so(monkeypatch):
    monkeypatch.setitem(sys.modules, "basilar._cuda", None)
    with pytest.raises(RuntimeError, match="built without CUDA"):
        bs.encode(bursts(100), 8000, device="cuda")
    assert "built without CUDA" in gpu.describe()["GPU"]


def test_the_real_extension_names_a_missing_gpu(monkeypatch):
    facts = gpu.describe()
    if "GPU kernels" not in facts:
        missing("kernels: built only where nvcc is found")
    assert facts["GPU kernels"].startswith("CUDA 1")
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "-1")  # which CUDA reads once, so in a new process
    script = """if True:
        import pytest, basilar as bs
        code = bs.encode([0.1] * 100, 8000)
        for device in "cuda", "cuda:0":
            with pytest.raises(RuntimeError, match="could not find a GPU"):
                bs.encode([0.1] * 100, 8000, device=device)
            with pytest.raises(RuntimeError, match="could not find a GPU"):
                code.decode(device=device)
    """
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize(
    ("error", "advice"),
    [(36, "update it"), (222, "update it"), (209, "CUDAARCHS"), (221, "CUDAARCHS")],
)
def test_a_driver_that_cannot_load_the_kernels_gets_advice(error, advice, emulator, monkeypatch):
    monkeypatch.setenv("EMULATED_GPU_REFUSES", str(error))
    with pytest.raises(RuntimeError, match=rf"\(error {error}\);.*{advice}"):
        bs.encode(bursts(500), 96, **QUICK)


@pytest.mark.parametrize("device", ["gpu", "cuda:", "cuda:-1", None, 0])
def test_an_unknown_device(device):
    with pytest.raises(ValueError, match="device must be"):
        bs.encode(bursts(100), 8000, device=device)


def test_a_gpu_that_is_not_there(cuda):
    with pytest.raises(RuntimeError, match="there is no GPU cuda:99"):
        bs.encode(bursts(100), 8000, device="cuda:99")


def test_a_call_on_one_gpu_opens_no_other(emulator, monkeypatch):
    def use_the_second():
        for _ in range(2):
            code = bs.encode(bursts(500), 96, **QUICK | {"device": "cuda:1"})
            gpu._on_device.cache_clear()  # frees the tables outside any call
            assert code.decode(device="cuda:1").samples.any()
        return gpu.HostArrays("cuda").device

    monkeypatch.setenv("EMULATED_GPU_DEVICE", "1")
    with ThreadPoolExecutor(1) as fresh_thread:
        assert fresh_thread.submit(use_the_second).result() == 0


def test_matching_pursuit_is_for_the_cpu(cuda):
    with pytest.raises(ValueError, match="CPU only"):
        bs.encode(bursts(100), 8000, solver=bs.MatchingPursuit(), device="cuda")


def test_a_diverging_step(cuda):
    with pytest.raises(ValueError, match="largest stable step"):
        bs.encode(bursts(100), 96, **QUICK | {"solver": bs.PaperLCA(step=50)})


@pytest.mark.parametrize(
    ("value", "words"), [(np.nan, "is NaN"), (-np.inf, "is infinite"), (1e20, "is 1e.20")]
)
def test_a_bad_sample_is_named(value, words, cuda, monkeypatch):
    monkeypatch.setenv("BASILAR_CUDA_MEGABYTES", "0.4")
    sound = bursts(9000)
    sound[8123] = value
    with pytest.raises(ValueError, match=f"^sample 8123 {words}"):
        bs.encode(sound, 96, **QUICK)
    with pytest.raises(ValueError, match=f"^clip 1: sample 8123 {words}"):
        bs.encode([bursts(100), sound], 96, **QUICK)
    with pytest.raises(ValueError, match=f"^sample 8123 {words}"):
        bs.encode_blocks(np.split(sound, 3), 96, **QUICK)


@pytest.mark.parametrize(
    ("field", "value", "words"),
    [
        ("channel", 3, "channels must be from 0 to 2"),
        ("channel", -1, "channels must be from 0 to 2"),
        ("sample", 1 << 60, "in order of sample"),
        ("amplitude", np.nan, "must be finite"),
    ],
)
def test_spikes_that_were_spoiled_are_not_decoded(field, value, words, cuda):
    code = bs.encode(bursts(2000), 96, **QUICK)
    getattr(code, field)[40] = value
    with pytest.raises(ValueError, match=words):
        code.decode(device="cuda")


def test_a_bad_memory_limit(cuda, monkeypatch):
    monkeypatch.setenv("BASILAR_CUDA_MEGABYTES", "2GB")
    with pytest.raises(ValueError, match="BASILAR_CUDA_MEGABYTES"):
        bs.encode(bursts(100), 96, **QUICK)


def test_a_failing_kernel_is_an_exception(emulator, monkeypatch):
    code = bs.encode(bursts(500), 96, **QUICK)
    monkeypatch.setenv("EMULATED_GPU_BROKEN", "1")
    with pytest.raises(RuntimeError, match="CUDA could not finish its work: index 0 is outside"):
        bs.encode(bursts(500), 96, **QUICK)
    with pytest.raises(RuntimeError, match="CUDA could not finish its work"):
        code.decode(device="cuda")


def test_a_full_card_is_a_memory_error(emulator, monkeypatch):
    monkeypatch.setenv("EMULATED_GPU_MEGABYTES", "0.001")
    with pytest.raises(MemoryError, match="could not allocate GPU memory"):
        bs.encode(bursts(500), 96, **QUICK)


@pytest.mark.timeout(method="thread")  # the usual method needs SIGALRM for itself
def test_a_signal_stops_a_long_call(cuda):
    def interrupt(*_):
        raise KeyboardInterrupt

    before = signal.signal(signal.SIGALRM, interrupt)
    signal.setitimer(signal.ITIMER_REAL, 0.1)
    try:
        with pytest.raises(KeyboardInterrupt):
            bs.encode(bursts(3000), 96, **QUICK | {"solver": bs.PaperLCA(iterations=100_000)})
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, before)
    assert len(bs.encode(bursts(500), 96, **QUICK)) > 0
