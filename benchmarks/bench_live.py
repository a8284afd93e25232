"""The real-time encoder: its quality against the paper's solver, and the time of its blocks."""

import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import basilar as bs
from basilar import _core
from basilar.reference.live import causal_pursuit
from harness import SHARED, Row, adapted_dictionary, ratio, seconds, speech, unit_words

FS = 48000
BLOCK = 128
DURATION = 20


def run() -> Iterator[Row]:
    yield from against_the_paper()
    yield from blocks()
    yield from small_calls()
    yield from command()


def encode(sound: np.ndarray, dictionary: bs.Dictionary | float, latency: float) -> bs.Spikegram:
    encoder = bs.Encoder(dictionary, latency)
    return bs.Spikegram.concatenate([encoder.process(sound), encoder.flush()])


def against_the_paper() -> Iterator[Row]:
    dictionary, clips = adapted_dictionary(), unit_words()
    if not (dictionary and clips):
        return
    paper = bs.encode(clips, FS, dictionary=dictionary, solver=bs.PaperLCA(3e-3, 0.01, 64))
    theirs = np.mean([code.snr_db for code in paper])
    for latency, within_db in (0.04, 0.5), (0.03, 1):
        for gain_db in 0, -40:
            codes = [encode(clip * 10 ** (gain_db / 20), dictionary, latency) for clip in clips]
            ours = np.mean([code.snr_db for code in codes])
            name = f"Encoder, {latency * 1e3:.0f} ms, {len(clips)} words at {gain_db} dB"
            detail = f"{ours:.2f} against {theirs:.2f} dB"
            yield Row(
                f"{name}: SNR over PaperLCA's", ours - theirs, "dB", -within_db, detail=detail
            )
            fewer = sum(map(len, paper)) / sum(map(len, codes))
            yield Row(f"{name}: fewer spikes than PaperLCA", fewer, "×", 2)


def block_loads(sound: np.ndarray, dictionary: bs.Dictionary | float) -> np.ndarray:
    """Each block's CPU time, in percent of its duration."""
    encoder, times, count = bs.Encoder(dictionary), [], 0
    for block in sound.reshape(-1, BLOCK):
        start = time.thread_time()
        piece = encoder.process(block)
        times.append(time.thread_time() - start)
        count += len(piece)
    assert count + len(encoder.flush()) == len(encode(sound, dictionary, 0.04))
    return np.array(times) * 100 * FS / BLOCK


def blocks() -> Iterator[Row]:
    sounds = {"speech": speech(DURATION, FS).samples}
    pieces = [
        SHARED / f"audio/other/{name}.flac" for name in ("jazz", "strings", "celesta", "song")
    ]
    if pieces[0].exists():
        parts = [bs.load(piece).resample(FS).samples[: DURATION * FS // 4] for piece in pieces]
        sounds["music"] = np.concatenate(parts)
    sounds["white noise"] = np.random.default_rng(0).standard_normal(DURATION * FS, np.float32)

    def rows(name: str, dictionary: bs.Dictionary | float, targets: bool) -> Iterator[Row]:
        for kind, sound in sounds.items():
            loads, work = block_loads(sound, dictionary), f"{BLOCK}-sample blocks, {name}, {kind}"
            mean_target = 3 if targets and kind == "speech" else None
            yield Row(f"{work}: mean", loads.mean(), "% core", mean_target, at_most=True)
            slow, slow_target = np.percentile(loads, 99.9), 25 if targets else None
            yield Row(f"{work}: 99.9th percentile", slow, "% core", slow_target, at_most=True)

    if adapted := adapted_dictionary():
        yield from rows("adapted atoms", adapted, True)
    yield from rows("default atoms", FS, True)
    best = _core.active_simd()
    for simd in _core.available_simd()[: _core.available_simd().index(best)]:
        _core.use_simd(simd)
        yield from rows(f"on {simd}", FS, False)
        _core.use_simd(best)

    pause = np.concatenate([sounds["speech"][:BLOCK], np.zeros(DURATION * FS, np.float32)])
    quiet, spoken = (block_loads(sound, FS).mean() for sound in (pause, sounds["speech"]))
    yield Row("Encoder, silence / speech", spoken / quiet, "×", 1)


def small_calls() -> Iterator[Row]:
    sound = speech(4, FS).samples
    small = list(sound.reshape(-1, 64))

    def in_blocks() -> None:
        encoder = bs.Encoder(FS)
        for block in small:
            encoder.process(block)

    whole = seconds(lambda: bs.Encoder(FS).process(sound), 15)
    extra = (seconds(in_blocks, 15) - whole) / len(small)
    yield Row("Encoder.process, 64 samples, beyond the kernel", extra * 1e6, "µs", 10, at_most=True)

    encoder = bs.Encoder(FS)
    pieces = [*map(encoder.process, small), encoder.flush()]

    def decode() -> list[np.ndarray]:
        return list(map(bs.Decoder(FS).process, pieces))

    late = np.concatenate(decode())[encoder.latency_samples :]
    assert np.array_equal(late, bs.Spikegram.concatenate(pieces).decode().samples)
    each = seconds(decode) / len(pieces)
    yield Row("Decoder.process, 64 samples, with the kernel", each * 1e6, "µs", 10, at_most=True)

    short, atoms = sound[: FS // 4], encoder.dictionary.atoms.astype(float)
    plain = seconds(lambda: causal_pursuit(short, FS, atoms, 10, 0.04, encoder.max_active), 1)
    yield ratio(
        "Encoder", "NumPy reference", 4 * seconds(lambda: encode(short, FS, 0.04)), 4 * plain
    )


def command() -> Iterator[Row]:
    sound = speech(60, FS).samples
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    lines = subprocess.run(
        [sys.executable, "-m", "basilar", "live", "-", "--fs", str(FS), "--format", "f32le"],
        input=sound.tobytes(),
        capture_output=True,
        check=True,
    ).stdout
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    assert lines.count(b"\n") == 1 + len(encode(sound, FS, 0.04))
    spent = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    yield Row("basilar live, a minute of PCM to text, with its start", 60 / spent, "× real")

    with tempfile.TemporaryDirectory() as folder:
        speech(5, FS).save(path := Path(folder, "speech.wav"))
        shown = subprocess.run(
            [sys.executable, "-m", "basilar", "live", path], capture_output=True, check=True
        ).stderr.split()
    load = float(shown[shown.index(b"load") + 1].rstrip(b"%"))
    yield Row("basilar live, a file at its own pace to text", load, "% core")
