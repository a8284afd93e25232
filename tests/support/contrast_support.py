"""Tiny synthetic languages, with alignments in every format."""

import numpy as np
import soundfile

FS = 16000


def synthesize(label, seconds, rng, fs):
    t = np.arange(round(seconds * fs)) / fs
    noise = rng.standard_normal(len(t))
    voice = sum(np.sin(2 * np.pi * k * 120 * t) / k for k in range(1, 12))
    sounds = {
        "a": 0.1 * voice,
        "p": 0.1 * noise * (t > seconds - 0.015),
        "f": 0.02 * noise,
        "b": 0.04 * np.sin(2 * np.pi * 120 * t),
    }
    return sounds.get(label, 0) + 3e-4 * rng.standard_normal(len(t))


def festival(phones, fs=FS):
    return "#\n" + "".join(f"{end:.5f} 125 {label}\n" for label, _, end in phones)


def htk(phones, fs=FS):
    return timit(phones, 10**7)


def timit(phones, fs=FS):
    return "".join(f"{round(a * fs)} {round(b * fs)} {label}\n" for label, a, b in phones)


def textgrid(phones, fs=FS, tier="phones"):
    end = phones[-1][2]
    text = (
        f'File type = "ooTextFile"\nObject class = "TextGrid"\n\nxmin = 0 \nxmax = {end} \n'
        "tiers? <exists> \nsize = 2 \nitem []: \n"
    )
    for number, (name, entries) in enumerate([("words", [("p", 0, end)]), (tier, phones)], 1):
        text += (
            f'    item [{number}]:\n        class = "IntervalTier" \n        name = "{name}" \n'
            f"        xmin = 0 \n        xmax = {end} \n        intervals: size = {len(entries)} \n"
        )
        for i, (label, start, stop) in enumerate(entries, 1):
            text += (
                f"        intervals [{i}]:\n            xmin = {start} \n"
                f'            xmax = {stop} \n            text = "{label}" \n'
            )
    return text


SUFFIXES = {festival: ".lab", htk: ".lab", timit: ".PHN", textgrid: ".TextGrid"}


def write_language(folder, names, write=festival, *, seed=0, fs=FS, spelling=None, times=2):
    """A recording for each name, with /p/, /f/ and /b/ so many `times` each between vowels."""
    rng = np.random.default_rng(seed)
    for name in names:
        consonants = rng.permutation(list("pfb" * times))
        labels = ["pau", *(label for consonant in consonants for label in (consonant, "a"))]
        lengths = rng.integers(6, 11, len(labels)) / 100
        edges = np.round(np.cumsum([0, *lengths]), 2).tolist()
        pieces = [synthesize(*phone, rng, fs) for phone in zip(labels, lengths, strict=True)]
        path = folder / f"{name}.wav"
        path.parent.mkdir(parents=True, exist_ok=True)
        soundfile.write(path, np.concatenate(pieces), fs)
        spelt = [(spelling or {}).get(label, label) for label in labels]
        phones = list(zip(spelt, edges[:-1], edges[1:], strict=True))
        path.with_suffix(SUFFIXES[write]).write_text(write(phones, fs), encoding="utf-8")
    return folder
