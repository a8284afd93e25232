import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
from scipy.signal import lfilter

import basilar as bs
from basilar.io.audio_writer import write_audio
from basilar.reference import carney2015 as reference
from harness import Row, command_peak_mb, ratio, seconds, speech, two_threads

FS, DURATION = 100_000, 2


def run() -> Iterator[Row]:
    sound = speech(DURATION, FS)
    for work, spelling in [
        ("gammatones and Meddis1986, 512 channels", "gammatone_slaney:num_channels=512,meddis1986"),
        ("Zilany 2014, 64 channels", "zilany2014,zilany2014_synapse:noise=false"),
    ]:
        summed = partial(bs.Pipeline.parse(f"{spelling},population", output_fs=10_000), sound)
        nerve = bs.Pipeline.parse(spelling, keep="mean_rate" if "zilany" in spelling else "rate")
        ours = seconds(partial(summed, threads=1), 3) / DURATION
        theirs = seconds(partial(_stored_and_summed, nerve, sound), 3) / DURATION
        yield ratio(f"Population behind {work}", "storing them, and NumPy's sum", ours, theirs)
        yield two_threads(f"Population behind {work}", summed, 5)

    rates = nerve(sound)["mean_rate"]
    ours = seconds(partial(bs.Carney2015(), rates, keep="suppressed", threads=1), 3) / DURATION
    theirs = seconds(partial(_cells_by_scipy, rates.values), 1) / DURATION
    yield ratio("Carney2015, 64 channels, 100 kHz", "SciPy's lfilter", ours, theirs)

    minute = speech(60, 44100)
    took = seconds(partial(bs.eeg_predictor, minute[: 10 * 44100], 10_000, threads=1), 1)
    yield Row("the nerve's EEG predictor, both polarities, 10 s", 10 / took, "× real time")
    with tempfile.TemporaryDirectory() as folder:
        story, output = Path(folder, "story.wav"), Path(folder, "story.npz")
        write_audio(story, [minute.samples] * 4, minute.fs, 1, None)
        peak = command_peak_mb("eeg", str(story), "--output-fs", "1000", "-o", str(output))
    rest_of_the_hour = 56 * 60 * 1000 * 2 * 4 / 1e6
    work = "EEG predictor at 1 kHz: the peak for four minutes, plus the rest of an hour's output"
    yield Row(work, peak + rest_of_the_hour, "MB", 300, at_most=True)


def _stored_and_summed(nerve: bs.Pipeline, sound: bs.Sound) -> np.ndarray:
    (rates,) = nerve(sound, threads=1).values()
    return rates.values.sum(axis=0)


def _cells_by_scipy(nerve: np.ndarray) -> np.ndarray:
    def alpha(x: np.ndarray, tau: float) -> np.ndarray:
        a = np.exp(-1 / (tau * FS))
        return lfilter([0, (1 - a) ** 2], [1, -2 * a, a * a], x)

    def respond(cell: reference.Cell, e: np.ndarray, i: np.ndarray) -> np.ndarray:
        out, delay = cell.gain_e * alpha(e, cell.tau_e), round(cell.delay * FS)
        out[:, delay:] -= cell.gain_i * alpha(i, cell.tau_i)[:, :-delay]
        return np.maximum(out, 0)

    nucleus = respond(reference.NUCLEUS, nerve, nerve)
    enhanced = respond(reference.ENHANCED[125], nucleus, nucleus)
    return respond(reference.SUPPRESSED[125], nucleus, enhanced)
