from collections.abc import Iterator

import basilar as bs
from harness import Row, ratio, scaled_peer, seconds, speech

CLIPS, SECONDS = 8, 0.5
JAX_SECONDS = 0.19  # google/carfac with jit and vmap, after compiling, for a second of sound


def forward_and_backward(
    model: bs.Carfac | bs.Zilany2014, fs: int, clips: int, frames: bs.Frames | None
) -> tuple[float, float]:
    """The time of each, for a second of sound."""
    import torch

    from basilar.torch import PipelineModule

    module = PipelineModule(model, fs, frames=frames, threads=1)
    sound = torch.tensor(speech(clips * SECONDS, fs).samples).reshape(clips, -1).requires_grad_()
    output = module(sound)

    def backward() -> torch.Tensor:
        return torch.autograd.grad(output, sound, output.detach(), retain_graph=True)[0]

    assert backward().isfinite().all() and backward().any()
    duration = clips * SECONDS
    return seconds(lambda: module(sound)) / duration, seconds(backward) / duration


def run() -> Iterator[Row]:
    yield ratio(
        f"CARFAC forward and backward, {CLIPS} clips at 22.05 kHz",
        "google/carfac in JAX (scaled)",
        sum(forward_and_backward(bs.Carfac(), 22050, CLIPS, None)),
        scaled_peer(JAX_SECONDS),
        30,
    )
    for work, frames in (("full rate", None), ("frames", bs.Frames())):
        forward, backward = forward_and_backward(bs.Zilany2014(), 100000, 2, frames)
        detail = f"{backward * 1e3:.3g} against {forward * 1e3:.3g} ms/s"
        name = f"Zilany2014, 64 channels, {work}, backward / forward"
        yield Row(name, backward / forward, "×", 5, at_most=True, detail=detail)
