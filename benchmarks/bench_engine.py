"""Threads, small calls, start-up and memory, on the cheapest model, where they show most."""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

import basilar as bs
from basilar.io.audio_writer import write_audio
from harness import Row, command_peak_mb, seconds, speech, two_threads

FS = 48000
BANK = bs.Pipeline([bs.GammatoneSlaney()], frames=bs.Frames(), threads=1)


def threads() -> Iterator[Row]:
    long = speech(120, FS).samples
    for work, x in [("one long sound", long), ("a batch", long.reshape(120, -1))]:
        yield two_threads(work, partial(BANK, x, FS))


def small_calls() -> Iterator[Row]:
    x = speech(20, FS).samples
    kernel = seconds(lambda: BANK(x, FS)) / len(x)
    silence = np.zeros_like(x)
    silence[:100] = x[20000:20100]
    yield Row(
        "time for silence after a click / for speech",
        seconds(lambda: BANK(silence, FS)) / len(x) / kernel,
        "×",
    )

    stream, blocks = BANK.stream(FS, frames=None), list(x.reshape(-1, 64))
    each = seconds(lambda: [stream.process(block) and None for block in blocks]) / len(blocks)
    yield Row(
        "a 64-sample process(), beyond its kernel", 1e6 * (each - 64 * kernel), "µs", 10, True
    )

    clips = list(x.reshape(-1, FS // 2)) * 250
    rate = kernel * FS / 2 * len(clips) / seconds(lambda: [BANK(clip, FS) for clip in clips], 1)
    yield Row("10,000 half-second clips, one call each / the kernel's rate", rate, "×", 0.5)


def commands(folder: Path) -> Iterator[Row]:
    def run(*arguments: str, repeats: int = 7) -> float:
        return seconds(
            lambda: subprocess.run([sys.executable, *arguments], check=True, capture_output=True),
            repeats,
            wall=True,
        )

    word, hour, output = (str(folder / name) for name in ("word.flac", "hour.wav", "out.npz"))
    speech(0.6, FS).save(word)
    yield Row("import basilar, with Python's start", run("-c", "import basilar"), "s", 0.15, True)
    yield Row(
        "basilar extract on one word",
        run("-m", "basilar", "extract", word, "-o", output),
        "s",
        0.5,
        True,
    )
    write_audio(hour, [speech(60, FS).samples] * 60, FS, 1, "PCM_16")
    for command in (["extract", "--frames"], ["encode"]):
        Path(output).unlink()  # the last command's
        beyond = command_peak_mb(*command, hour, "-o", output) - Path(output).stat().st_size / 1e6
        yield Row(
            f"basilar {' '.join(command)} on an hour, memory beyond its output",
            beyond,
            "MB",
            300,
            True,
        )
        one, two = (
            run("-m", "basilar", *command, hour, "-o", output, f"--threads={n}", repeats=1)
            for n in (1, 2)
        )
        yield Row(
            "  two threads / one", one / two, "×", 1.8, detail=f"{two:.2f} against {one:.2f} s"
        )


def run() -> Iterator[Row]:
    yield from threads()
    yield from small_calls()
    with tempfile.TemporaryDirectory() as folder:
        yield from commands(Path(folder))
