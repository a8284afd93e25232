"""The recipe of the multiscale dictionary: `python learn.py SOUNDS RUN` rewrites parameters.inc.

SOUNDS is a folder of recordings, and RUN one for the checkpoint. docs/learning.md lists and credits
the recordings that the shipped parameters come from.
"""

import subprocess
import sys
from pathlib import Path

import numpy as np

import basilar as bs

# Channels, the lowest and highest centre frequency, and the bandwidth in ERB.
SCALES = [(70, 80, 4000, 0.3), (38, 60, 6500, 1.2), (16, 200, 7000, 4)]
RECIPE = "--solver matching_pursuit --speeds 0.8,0.9,1,1.12,1.25 --batch 16 --rate 0.02 --epochs 2"
# For each order. An atom that is cut off while it still rings overlaps all others, which is slow.
MIN_DECAY_HZ = 6
ERB_CORNER_HZ = 24.7 / 0.108


def untrained() -> bs.Dictionary:
    rows = (
        (place - ERB_CORNER_HZ, b)
        for count, low, high, b in SCALES
        for place in np.geomspace(low + ERB_CORNER_HZ, high + ERB_CORNER_HZ, count)
    )
    return bs.Dictionary(16000, *np.transpose(sorted(rows)), length=1024)


if __name__ == "__main__":
    sounds, run = sys.argv[1:]
    start, result = Path(run, "start.npz"), Path(run, "learned.npz")
    untrained().save(start)
    options = ["-o", str(result), "--dictionary", str(start), *RECIPE.split()]
    subprocess.run([sys.executable, "-m", "basilar", "train", sounds, *options], check=True)
    learned = bs.Dictionary.load(result)
    lines = ["// Written by learn.py: {cf, b, c, order} for each channel."]
    b = np.maximum(learned.b, MIN_DECAY_HZ * learned.order / (24.7 + 0.108 * learned.cf))
    for row in zip(learned.cf, b, learned.c, learned.order, strict=True):
        lines.append(f"{{{', '.join(f'{value:.6g}' for value in row)}}},")
    Path(__file__).with_name("parameters.inc").write_text("\n".join(lines) + "\n")
