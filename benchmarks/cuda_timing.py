"""The work that the GPU benchmarks time, and their targets for an H100."""

from collections.abc import Callable, Iterator

import numpy as np
import torch
from torch import Tensor

import basilar as bs
import basilar.torch as bt
from harness import ROOT, SHARED, Row, ratio, seconds
from torch_gpu_lca import FOLDED, FORMS, SYNTHESIS, captured

FS = 48000
CLIP = 55724  # the paper pads its clips to this length
BATCH = 256
PAPER = bs.PaperLCA(threshold=3e-3, step=0.01, iterations=64)
DICTIONARY = bs.Dictionary.gammatone(FS)
TRUNCATE = 8

# For a batch of 256. Ten times the folded form would be past the card's float32 peak.
REAL_TIME_TARGET = 5000
SPEED_UP_TARGETS = {SYNTHESIS: 10, FOLDED: 2}


def words(count: int, *, unbroken: bool) -> np.ndarray:
    """Clips of unit energy, no two alike, from a golden case: that needs no audio library."""
    path = SHARED / "golden/lca/gammatone_48k.npz"
    with np.load(path if path.exists() else ROOT / "tests/golden/lca/small_16k.npz") as case:
        word, fs = case["input"], float(case["fs"])
    clips = np.zeros((count, CLIP), np.float32)
    for clip, stretch in zip(clips, np.geomspace(0.85, 1.15, count), strict=True):
        said = np.fft.irfft(np.fft.rfft(word), round(len(word) * stretch * FS / fs))
        said = np.resize(said, CLIP) if unbroken else said
        clip[: len(said)] = said / np.linalg.norm(said)
    return clips


def gpu_seconds(call: Callable[[], object], repeats: int = 9) -> float:
    return seconds(lambda: (call(), torch.cuda.synchronize()), repeats, wall=True)


def difference(found: Tensor, expected: Tensor) -> float:
    return float((found.cpu() - expected).norm() / expected.norm())


def encoding(name: str, clips: np.ndarray) -> Iterator[Row]:
    """Our own speed, and then that against each form in PyTorch."""
    options = {"dictionary": DICTIONARY, "solver": PAPER, "pad": False}
    batch, duration = torch.from_numpy(clips).cuda(), clips.size / FS

    def dense(codes: list[bs.Spikegram]) -> Tensor:
        return torch.from_numpy(np.stack([code.dense() for code in codes[:8]]))

    expected = dense(bs.encode(clips[:8], FS, **options))
    assert difference(dense(bs.encode_tensors(batch, FS, **options).spikegrams()), expected) < 5e-3
    ours = gpu_seconds(lambda: bs.encode_tensors(batch, FS, **options)) / duration
    from_host = gpu_seconds(lambda: bs.encode(clips, FS, device="cuda", **options)) / duration
    work = f"PaperLCA, {len(clips)} clips of {name}"
    yield Row(f"{work}, tensors", 1 / ours, "× real", REAL_TIME_TARGET)
    yield Row(f"{work}, NumPy in, spikegrams out", 1 / from_host, "× real", REAL_TIME_TARGET)

    for form, solve in FORMS.items():
        replay, active = captured(solve, batch, DICTIONARY, PAPER)
        theirs = gpu_seconds(replay, 3) / duration
        # TF32 rounds its operands to ten bits, which moves more spikes than float32 does.
        assert difference(active[:8], expected) < 0.1, form
        yield ratio(work, f"torch, {form}", ours, theirs, SPEED_UP_TARGETS[form])


def native(sounds: Tensor, atoms: Tensor) -> Tensor:
    return bt.lca(sounds, atoms, DICTIONARY.stride, PAPER, truncate=TRUNCATE).loss


def gradient(loss_of: Callable, sounds: Tensor, atoms: Tensor) -> Tensor:
    atoms = atoms.detach().requires_grad_()
    return torch.autograd.grad(loss_of(sounds, atoms), atoms)[0]


def training_step(name: str, clips: np.ndarray) -> tuple[Row, Tensor]:
    """Our own speed, and the gradient as the CPU finds it."""
    sounds, atoms = torch.from_numpy(clips), torch.from_numpy(DICTIONARY.atoms)
    expected, inputs = gradient(native, sounds, atoms), (sounds.cuda(), atoms.cuda())
    assert difference(gradient(native, *inputs), expected) < 2e-3
    speed = clips.size / FS / gpu_seconds(lambda: gradient(native, *inputs))
    target = REAL_TIME_TARGET if len(clips) == BATCH else None
    return Row(f"training step, {len(clips)} clips of {name}", speed, "× real", target), expected
