"""The time of a backward pass over that of its own forward pass, and its memory."""

import subprocess
import sys
from collections.abc import Iterator
from functools import partial

import numpy as np

import basilar as bs
from harness import Row, seconds, speech

FS = 16000
BANK, QUIET = "gammatone_slaney", "zilany2014_synapse:noise=false"
FRAMES = {"frames": bs.Frames()}
WORKS = {
    "gammatone, frames": (BANK, FRAMES),
    "gammatone, level=65, frames": (BANK, FRAMES | {"level": 65}),
    "gammatone at 100 kHz, frames": (BANK, FRAMES | {"fs": 100_000}),
    "gammatone, output_fs=4000": (BANK, {"output_fs": 4000}),
    "gammatone + Meddis1986, frames": (f"{BANK},meddis1986", FRAMES),
    "gammatone + Meddis1986, output_fs=1000": (f"{BANK},meddis1986", {"output_fs": 1000}),
    "gammatone + Sai": (f"{BANK},sai", {}),
    "CARFAC + Sai": ("carfac,sai", {}),
    "gammatone + Zilany2014Synapse, frames": (f"{BANK},{QUIET}", FRAMES | {"keep": "mean_rate"}),
    "Zilany2014 + its synapse, frames": (f"zilany2014,{QUIET}", FRAMES | {"keep": "rate"}),
    "Zilany2014 + its synapse, exact law, 3 types, frames": (
        f"zilany2014,{QUIET}:power_law=exact:spont=0.1/4/100",
        FRAMES | {"keep": "rate"},
    ),
}


def passes(work: str, duration: float) -> tuple[partial, partial]:
    spelling, options = WORKS[work]
    pipeline = bs.Pipeline.parse(spelling, threads=1, **options)
    sound = np.resize(speech(2, FS).samples, round(duration * FS))
    (output,) = pipeline(sound, FS).values()
    backward = partial(pipeline._backward, [sound], FS, [output.values], 1)
    return partial(pipeline, sound, FS), backward


def minute_mb(work: str) -> float:
    """How far a minute's forward and backward passes raise the peak memory of a new process."""
    command = [sys.executable, __file__, work]
    # A child inherits its parent's peak, so a small process in between starts it.
    script = "import subprocess, sys; subprocess.run(sys.argv[1:], check=True)"
    return float(subprocess.check_output([sys.executable, "-c", script, *command]))


def run() -> Iterator[Row]:
    for work in WORKS:
        forward, backward = passes(work, 2)
        assert np.isfinite(backward()[0]).all() and backward()[0].any()
        there, back = seconds(forward, 5), seconds(backward, 5)
        detail = f"{back * 500:.3g} against {there * 500:.3g} ms/s"
        yield Row(f"{work}: backward / forward", back / there, "×", 5, True, detail)
    for work in "gammatone + Meddis1986, frames", "Zilany2014 + its synapse, frames":
        yield Row(f"{work}: a minute", minute_mb(work), "MB", 100, True)


if __name__ == "__main__":
    import resource

    passes(sys.argv[1], 0.1)
    before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    passes(sys.argv[1], 60)[1]()
    rise = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before
    print(rise / (1e6 if sys.platform == "darwin" else 1e6 / 1024))
