"""A small labelled corpus."""

import basilar as bs
from support import noise

FS = 16000
NAMES = ["train/2_ann_0", "train/10_bob_0", "train/7_ann_1", "test/10_zoë_0", "test/7_ann_2"]
PATTERN = "{split}/{label}_{speaker}_*"


def write_corpus(folder, names=NAMES):
    for i, name in enumerate(names):
        bs.Sound(noise(1600 + 320 * i, seed=i), FS).save(folder / f"{name}.wav")
    return folder


def nerve(**options):
    models = [bs.GammatoneSlaney(num_channels=6), bs.Meddis1986(), bs.Jackson(fibers=3)]
    return bs.Pipeline(models, seed=1, **options)
