"""The LCA on a GPU, on unbroken speech: other solvers, lengths and numbers of channels."""

from collections.abc import Iterator

import numpy as np
import torch

import basilar as bs
from basilar.sparse import gpu
from cuda_timing import BATCH, FS, encoding, gpu_seconds, words
from harness import Row


def run() -> Iterator[Row]:
    if "GPU" in gpu.describe():
        return
    clips = words(BATCH, unbroken=True)
    yield from other_work(torch.from_numpy(clips).cuda())
    yield from encoding("unbroken speech", clips)  # last, since PyTorch's forms are slow to compile


def other_work(batch: torch.Tensor) -> Iterator[Row]:
    wide = {"dictionary": bs.Dictionary.gammatone(FS, 64)}
    for name, sound, options in [
        (f"LCA, defaults, {BATCH} clips", batch, {}),
        ("LCA, defaults, one clip", batch[0], {}),
        ("LCA, defaults, one sound of an hour", batch.flatten().repeat(12), {}),
        (f"LCA, 64 channels, {BATCH} clips", batch, wide),
    ]:

        def encode(sound: torch.Tensor = sound, options: dict = options) -> bs.TensorCodes:
            return bs.encode_tensors(sound, FS, **options)

        assert abs(np.mean(encode().snr_db) - 15) < 1
        yield Row(name, sound.numel() / FS / gpu_seconds(encode, 3), "× real")

    codes = bs.encode_tensors(batch, FS)
    error = float(torch.linalg.norm(codes.decode()[0] - batch[0]))
    assert abs(-20 * np.log10(error) - codes.snr_db[0]) < 0.01
    yield Row(f"decode, {BATCH} clips", batch.numel() / FS / gpu_seconds(codes.decode), "× real")
