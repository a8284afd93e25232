import numpy as np
import pytest
import scipy.io

import basilar as bs
from support import ROOT

SPEECH = ROOT / "examples/speech.flac"


@pytest.fixture(scope="module")
def word():
    return bs.load(SPEECH).select(start=0.3, end=0.5).at_level(65)


@pytest.mark.parametrize(("stage", "output"), [("nerve", "mean_rate"), ("midbrain", "enhanced")])
def test_is_the_settled_sum_at_43_cfs_in_each_polarity(word, stage, output):
    sound = word.resample(100_000)
    predictor = bs.eeg_predictor(sound, 2000, stage)
    assert (predictor.dims, predictor.shape) == (("polarity", "time"), (2, 400))
    assert (predictor.fs, predictor.start, predictor.unit) == (2000, 0, "spikes/s")
    cochlea = bs.Zilany2014(cf=125 * 2 ** (np.arange(43) / 6))
    ear = bs.Pipeline([cochlea, bs.Zilany2014Synapse(noise=False), bs.Carney2015()], keep=output)
    for row, signed in zip(predictor.values, (sound, -sound), strict=True):
        rates = ear(signed.pad(before=2), output_fs=2000, allow_negative=True)[output]
        expected = rates.values.sum(0)[4000:]
        np.testing.assert_allclose(row, expected, atol=1e-5 * expected.max())


def test_silence_gives_no_response():
    nerve = bs.eeg_predictor(bs.Sound(np.zeros(8000), 16000), 512)
    assert nerve.shape == (2, 256)
    np.testing.assert_allclose(nerve.values / 43, 96.096, atol=0.005)


def test_files_folders_and_the_command_agree(word, cli, tmp_path):
    (0.1 * word).save(tmp_path / "in/a.wav")
    expected = bs.eeg_predictor(bs.load("in/a.wav"), 1000, level=70).values
    np.testing.assert_array_equal(bs.eeg_predictor("in/a.wav", 1000, level=70).values, expected)
    assert bs.eeg_corpus(["in"], "out", 1000, level=70).made == 1
    saved = bs.Result.load("out/a.npz")["nerve"]
    assert saved.dims == ("polarity", "time")
    np.testing.assert_array_equal(saved.values, expected)
    options = ["--output-fs", 1000, "--level", 70]
    assert "1 up to date" in cli("eeg", "in", "-o", "out", *options)[1]
    assert "1 made" in cli("eeg", "in", "-o", "out", *options, "--stage", "midbrain")[1]
    assert cli("eeg", "in/a.wav", "-o", "a.mat", *options)[0] == 0
    in_matlab = scipy.io.loadmat("a.mat", simplify_cells=True)["nerve"]["values"]
    np.testing.assert_array_equal(in_matlab, expected)


def test_bad_arguments_are_named(word):
    with pytest.raises(ValueError, match="stage must be"):
        bs.eeg_predictor(word, 1000, "cortex")
    with pytest.raises(ValueError, match="output_fs"):
        bs.eeg_predictor(word, 0.5e6)
    with pytest.raises(ValueError, match="pick one with channel"):
        bs.eeg_predictor(bs.Sound.stack([word, word]), 1000)
    with pytest.raises(TypeError, match="path or a Sound"):
        bs.eeg_predictor(word.samples, 1000)
