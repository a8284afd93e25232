"""Running the Eidos commands, and spelling their configurations."""

import numpy as np
import pytest
import soundfile

import basilar as bs
from basilar.apps.eidos import extractor, visualizer
from support import ROOT

MOTION = "OUTPUT_BASILAR_MEMBRANE_DISPLACEMENT"
POTENTIAL = "OUTPUT_IHC_TRANSMEMBRANE_POTENTIAL"
RATES = "OUTPUT_SYNAPSE_FIRING_RATES"
SPIKES = "OUTPUT_SYNAPSE_SPIKE_TIMES"
CF = "CENTER_FREQUENCIES"


class Eidos:
    """Runs the commands in this process, in an empty folder. `errors` is their standard error."""

    def __init__(self, monkeypatch, capfd):
        self._monkeypatch, self._capfd = monkeypatch, capfd

    def run(self, *flags, command=extractor):
        self._monkeypatch.setattr("sys.argv", ["command", *map(str, flags)])
        with pytest.raises(SystemExit) as ended:
            command.main()
        self.errors = self._capfd.readouterr().err
        return ended.value.code

    def draw(self, *flags):
        return self.run(*flags, command=visualizer)

    def extract(self, samples, fs, *flags, form="npz"):
        soundfile.write("in.wav", samples, fs, "PCM_16" if samples.dtype == np.int16 else "FLOAT")
        files = ["--waveform_file=in.wav", "--output_file", "out", "--output_file_format", form]
        assert self.run(*files, *flags) == 0, self.errors
        with open("out", "rb") as file:  # noqa: PTH123
            return dict(np.load(file)) if form == "npz" else np.load(file)


def model(name, config="", fields=""):
    own = f"config {{ [type.googleapis.com/eidos.audition.{config}] {{ {fields} }} }}"
    return f"models {{ model_type: MODEL_{name} {own if config else ''} }}"


def configured(*models, stimulus=""):
    text = f"config {{ {stimulus} }}  # a comment\npipeline {{ {' '.join(models)} }}"
    return f"--config_proto_contents={text}"


def speech(fs, seconds=0.3):
    """As 16-bit PCM that peaks at -3 dB."""
    samples = bs.load(ROOT / "examples/speech.flac").resample(fs).samples
    start = max(0, int(np.abs(samples).argmax() - seconds * fs / 2))
    samples = samples[start : start + round(seconds * fs)]
    return np.round(samples * (23200 / np.abs(samples).max())).astype(np.int16)
