"""What a spike buys: intelligibility and time on read sentences, and spikes on single words."""

import time
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
from pystoi import stoi

import basilar as bs
from harness import SHARED, Row, adapted_dictionary, seconds, unit_words


def run() -> Iterator[Row]:
    yield from sentences()
    yield from words()


def sentences() -> Iterator[Row]:
    folder = SHARED / "audio/aligned"
    paths = sorted(folder.glob("english/test/*.flac"))[:10]
    sounds = list(map(bs.load, paths + sorted(folder.glob("russian/test/*.flac"))[:3]))
    if not sounds:
        return
    duration = sum(sound.duration for sound in sounds)

    def estoi(encode: Callable[[bs.Sound], bs.Spikegram]) -> float:
        return np.mean([stoi(x.samples, encode(x).decode().samples, x.fs, True) for x in sounds])

    start = time.perf_counter()
    bs.encode(np.zeros(16000), 16000)
    yield Row("encode, the first call", time.perf_counter() - start, "s", 0.3, at_most=True)
    yield Row("encode, ESTOI", 100 * estoi(bs.encode), "%", 90)
    call = partial(bs.encode, sounds, threads=1)
    yield Row("encode, spikes", sum(map(len, call())) / duration, "/s", 700, at_most=True)
    yield Row("encode, time", 1e3 * seconds(call) / duration, "ms/s", 10, at_most=True)

    def live(sound: bs.Sound, latency: float) -> bs.Spikegram:
        encoder = bs.Encoder(sound.fs, latency, spike_rate=1000)
        return bs.Spikegram.concatenate([encoder.process(sound), encoder.flush()])

    for latency, target in (0.04, 90), (0.01, 82):
        work = f"Encoder, 1000 spikes/s, {1e3 * latency:.0f} ms, ESTOI"
        yield Row(work, 100 * estoi(partial(live, latency=latency)), "%", target)


def words() -> Iterator[Row]:
    """Each solver with its default dictionary, at each word's SNR under the paper's setting."""
    dictionary, clips = adapted_dictionary(), unit_words()
    if not (dictionary and clips):
        return
    clips = [np.pad(clip, (0, dictionary.length)) for clip in clips]
    paper = bs.encode(clips, 48000, dictionary=dictionary, solver=bs.PaperLCA(3e-3, 0.01, 64))
    for kind, target in (bs.MatchingPursuit, 15), (bs.LCA, 11):
        pairs = zip(clips, paper, strict=True)
        ours = [bs.encode(x, 48000, solver=kind(snr_db=code.snr_db)) for x, code in pairs]
        reached, goal = (np.mean([code.snr_db for code in codes]) for codes in (ours, paper))
        fewer = sum(map(len, paper)) / sum(map(len, ours))
        detail = f"{reached:.2f} against {goal:.2f} dB"
        yield Row(
            f"{kind.__name__}: fewer spikes than the paper", fewer, "×", target, detail=detail
        )
