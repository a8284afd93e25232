from collections.abc import Iterator
from functools import partial

import numpy as np

import basilar as bs
from basilar.reference import kates
from basilar.reference.scores import indices as reference
from harness import Row, ratio, seconds, speech, two_threads

DURATION = 3
LOSS = np.array([25.0, 30, 40, 50, 60, 65])
LISTENER = bs.Audiogram(kates.AUDIOMETRIC_HZ, LOSS)
TARGETS = {"haspi": 100, "hasqi": 70, "haaqi": 70}


def pair(fs: int, duration: float = DURATION) -> tuple[bs.Sound, bs.Sound]:
    """Speech, and the same in noise through a linear hearing aid."""
    clean = speech(duration, fs)
    noise = 0.01 * np.random.default_rng(0).standard_normal(len(clean))
    return clean, bs.nalr(bs.Sound(clean.samples + noise, fs), LISTENER)


def against_pyclarity(fs: int) -> Iterator[Row]:
    from clarity.evaluator.haaqi import haaqi_v1
    from clarity.evaluator.haspi import haspi_v2
    from clarity.evaluator.hasqi import hasqi_v2
    from clarity.utils.audiogram import Audiogram

    x, y = pair(fs)
    audiogram = Audiogram(LOSS, np.array(kates.AUDIOMETRIC_HZ))
    sounds = x.samples.astype(float), fs, y.samples.astype(float), fs, audiogram
    peers = {"haspi": haspi_v2, "hasqi": hasqi_v2, "haaqi": partial(haaqi_v1, equalisation=1)}
    for name, peer in peers.items():
        theirs = partial(peer, *sounds, level1=kates.ONE_PASCAL_DB)
        ours = partial(getattr(bs, name), x, y, LISTENER, threads=1)
        answers = []
        their_time = seconds(lambda: answers.append(theirs()[0]), 3)  # noqa: B023 (called at once)
        assert abs(ours() - np.mean(answers)) < 5e-3
        times = seconds(ours, 21) / DURATION, their_time / DURATION
        yield ratio(f"{name.upper()}, 3 s at {fs} Hz", "pyclarity", *times, TARGETS[name])


def run() -> Iterator[Row]:
    try:
        for fs in (16000, 44100):
            yield from against_pyclarity(fs)
    except ModuleNotFoundError:
        print("to time pyclarity: pip install --no-deps pyclarity && pip install numba")

    x, y = pair(48000, 1.5)
    plain = seconds(lambda: reference(x.samples, y.samples, x.fs, LOSS), 1) / x.duration
    ours = seconds(lambda: bs.score(x, y, LISTENER, threads=1), 21) / x.duration
    yield ratio("all three indices, 48 kHz", "NumPy reference", ours, plain)

    for label, (x, y) in {"3 s": pair(48000), "30 s": pair(48000, 30)}.items():
        for what, processed in {"speech": y, "silence": bs.Sound(0 * y.samples, y.fs)}.items():
            call = partial(bs.score, x, processed, LISTENER, threads=1)
            yield Row(
                f"all three indices, {label} of {what}", x.duration / seconds(call, 3), "× real"
            )
    x, y = pair(48000)
    yield two_threads("all three indices, 16 pairs", partial(bs.score, [x] * 16, y, LISTENER), 5)
