"""Corpora into shards through the command line, reading them back, and loading short files."""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import soundfile

import basilar as bs
from harness import Row, seconds, speech

FILES, FS = 10_000, 16000
SEGMENTS, SEGMENTS_A_FILE = 300_000, 1000


def run() -> Iterator[Row]:
    clips = speech(50, FS).samples.reshape(100, -1)
    with tempfile.TemporaryDirectory() as temporary:
        yield from _files(Path(temporary), clips)
        yield from _segments(Path(temporary), clips.ravel())


def _extract(corpus: Path, output: Path, *options: str) -> subprocess.Popen[bytes]:
    command = ["extract", corpus, "--frames", "--shards", "--threads=1", "-o", output, *options]
    return subprocess.Popen([sys.executable, "-m", "basilar", *command], stdout=subprocess.DEVNULL)


def _cost(process: subprocess.Popen[bytes]) -> tuple[float, float]:
    """CPU seconds, and megabytes at the peak."""
    usage = os.wait4(process.pid, 0)[2]
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1000


def _files(folder: Path, clips: np.ndarray) -> Iterator[Row]:
    corpus, output = folder / "files", folder / "frames"
    for i, clip in enumerate(clips):
        bs.Sound(clip, FS).save(corpus / f"0/{i}.wav", "PCM_16")
    for copy in range(1, FILES // 100):
        shutil.copytree(corpus / "0", corpus / str(copy))
    times = []
    for _ in range(3):
        shutil.rmtree(output, ignore_errors=True)
        start = time.perf_counter()
        cpu, _ = _cost(_extract(corpus, output))
        times.append((time.perf_counter() - start, cpu))
    wall, cpu = np.median(times, 0)
    saved = bs.OutputFolder(output)
    expected = bs.GammatoneSlaney()(bs.load(corpus / "7/7.wav"), frames=bs.Frames())["bm"]
    assert len(saved) == FILES and np.array_equal(saved["7/7.wav"]["bm"], expected)
    work, detail = "half-second WAV files into shards of frames", f"{FILES / cpu:,.0f} by CPU time"
    yield Row(f"{work}, one core", FILES / wall, "files/s", 3000, detail=detail)
    keys = np.random.default_rng(0).choice(list(saved), 200)
    yield Row("  a row at random", seconds(lambda: [saved[key] for key in keys], 3) * 5, "ms")

    for name, clip in {"mono": clips[1], "stereo": clips[1:3].T}.items():
        for suffix in ("wav", "flac"):
            soundfile.write(path := folder / f"a.{suffix}", clip, FS)
            ours, peer = (
                seconds(lambda read=read, path=path: [read(path) for _ in range(200)]) * 5000
                for read in (bs.load, lambda path: soundfile.read(path, dtype="float32"))
            )
            yield Row(
                f"load, 0.5 s of {name} {suffix}", ours, "µs", detail=f"soundfile: {peer:.0f}"
            )


def _segments(folder: Path, sound: np.ndarray) -> Iterator[Row]:
    """Each run is killed about halfway, and resumed."""
    bs.Sound(sound, FS).save(folder / "long.flac", "PCM_16")
    costs = []
    for count in (SEGMENTS // 10, SEGMENTS):
        corpus, output = folder / f"data{count}", folder / f"out{count}"
        corpus.mkdir()
        files = range(count // SEGMENTS_A_FILE)
        for file in files:
            os.link(folder / "long.flac", corpus / f"{file}.flac")
        (corpus / "wav.scp").write_text("".join(f"r{file} {file}.flac\n" for file in files))
        with (corpus / "segments").open("w") as table:
            for file, i in np.ndindex(len(files), SEGMENTS_A_FILE):
                print(f"r{file}_{i:04} r{file} {i / 20} {(i + 1) / 20}", file=table)
        killed = _extract(corpus, output)
        while len(list(output.glob("part-*"))) < len(files) // 2:
            time.sleep(0.05)
        killed.kill()
        costs.append((_cost(killed), _cost(_extract(corpus, output))))
        assert len(bs.OutputFolder(output)) == count
    small, large = (first[0] + second[0] for first, second in costs)
    work = f"{SEGMENTS:,} segments, killed and resumed: time / that of a tenth"
    yield Row(work, large / small, "×", 11, at_most=True, detail=f"{large:.1f} s")
    peak = max(memory for _, memory in costs[1])
    yield Row("  peak memory", peak, "MB", 300 + SEGMENTS / 1000, at_most=True)
