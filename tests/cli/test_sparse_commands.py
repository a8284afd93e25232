from pathlib import Path

import numpy as np
import pytest

import basilar as bs
from lca_support import assert_same_code
from support import ROOT, noise

SPEECH = ROOT / "examples/speech.flac"


def test_a_sound_goes_to_spikes_and_back(cli):
    status, out, _ = cli("encode", SPEECH, "-o", "dé jà/a b.npz")
    expected = bs.encode(bs.load(SPEECH))
    assert (status, f"{len(expected)} spikes" in out) == (0, True)
    assert_same_code(bs.Spikegram.load("dé jà/a b.npz"), expected)
    assert cli("decode", "dé jà/a b.npz", "-o", "a.wav")[0] == 0
    assert bs.load("a.wav").fs == expected.fs
    np.testing.assert_array_equal(bs.load("a.wav"), expected.decode())


@pytest.mark.parametrize(
    ("options", "solver"),
    [
        ("--spike-rate 300 --iterations 50", bs.LCA(spike_rate=300, iterations=50)),
        ("--solver matching_pursuit --snr-db 9", bs.MatchingPursuit(snr_db=9)),
        (
            "--solver paper --threshold 0.01 --step 0.02 --nonlinearity soft --trace",
            bs.PaperLCA(0.01, 0.02, nonlinearity="soft", trace=True),
        ),
    ],
)
def test_options_reach_the_solver_and_dictionary(options, solver, cli):
    sound = bs.load(SPEECH).at_level(70)
    dictionary = bs.Dictionary.compressive(sound.fs, 9, 200, 7)
    dictionary.save("d.npz")
    expected = bs.encode(sound, dictionary=dictionary, solver=solver, pad=False)
    for atoms in "compressive --channels 9 --length 200 --stride 7", "d.npz":
        arguments = f"-o a.npz --level 70 --no-pad {options} --dictionary {atoms}"
        assert cli("encode", SPEECH, *arguments.split())[0] == 0
        assert_same_code(bs.Spikegram.load("a.npz"), expected)
        assert bs.Spikegram.load("a.npz").solver == solver


@pytest.mark.parametrize("samples", [0, 1, 100])
def test_the_shortest_sounds_go_through(samples, cli):
    bs.Sound(noise(samples), 16000).save("a.wav")
    assert cli("encode", "a.wav", "-o", "a.npz")[0] == 0
    assert cli("decode", "a.npz", "-o", "b.wav")[0] == 0
    assert len(bs.load("b.wav")) == samples


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("encode missing.wav -o out.npz", "missing.wav"),
        ("encode a.wav -o out.wav", "must end in .npz"),
        ("encode a.wav -o out.npz --solver papre", "papre"),
        ("encode a.wav -o out.npz --solver lca --step 0.1", "--step does not apply"),
        ("encode a.wav -o out.npz --solver paper --step 0.5", "largest stable step"),
        ("encode a.wav -o out.npz --snr-db 9 --threshold 1", "one goal"),
        ("encode a.wav -o out.npz --dictionary gamatone", "gammatone, compressive"),
        ("encode a.wav -o out.npz --dictionary d.npz --stride 2", "--stride cannot"),
        ("encode a.wav -o out.npz --channels 100000", "channels"),
        ("decode a.wav -o out.wav", "no .npz"),
        ("decode d.npz -o out.wav", "holds a dictionary"),
        ("decode loud.npz -o out.flac", "would clip"),
        ("decode loud.npz -o out.wav --subtype PCM_7", "PCM_7"),
    ],
)
def test_a_fault_is_one_line_and_writes_nothing(arguments, message, cli):
    bs.Sound(noise(1000), 16000).save("a.wav")
    bs.Dictionary.gammatone(8000).save("d.npz")
    bs.encode(noise(1000, rms=5), 16000).save("loud.npz")
    status, _, error = cli(*arguments.split())
    assert status != 0
    assert message in error
    assert error.count("\n") == 1
    assert not list(Path().glob("*out*"))


def test_a_file_is_resampled_to_a_saved_dictionary(cli):
    sound, atoms = bs.Sound(noise(4000), 16000), bs.Dictionary.gammatone(8000)
    sound.save("a.wav")
    atoms.save("d.npz")
    assert cli("encode", "a.wav", "-o", "a.npz", "--dictionary", "d.npz")[0] == 0
    expected = bs.encode(sound.resample(8000), dictionary=atoms)
    np.testing.assert_array_equal(bs.Spikegram.load("a.npz").dense(), expected.dense())
