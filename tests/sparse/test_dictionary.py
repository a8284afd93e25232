import pickle

import numpy as np
import pytest

import basilar as bs
from basilar.reference import lca as reference
from support import golden


def test_atoms_match_the_authors():
    case = golden("lca", "small_16k")
    atoms = bs.Dictionary(case["fs"], case["cf"], case["b"], case["c"], case["order"], 256, 4).atoms
    np.testing.assert_allclose(atoms, case["atoms"], atol=2e-5)
    exact = reference.gammachirps(case["fs"], case["cf"], case["b"], case["c"], case["order"], 256)
    np.testing.assert_allclose(atoms, exact, atol=1e-7)


@pytest.mark.parametrize("name", ["gammatone", "compressive"])
def test_presets_are_the_papers(name):
    case, dictionary = golden("lca", f"{name}_48k"), getattr(bs.Dictionary, name)(48000)
    assert (dictionary.length, dictionary.stride) == (1024, 10)
    for parameter in ("cf", "b", "c", "order"):
        np.testing.assert_allclose(getattr(dictionary, parameter), case[parameter], rtol=1e-5)


def test_other_rates_keep_the_durations():
    sizes = {fs: bs.Dictionary.gammatone(fs) for fs in (400, 16000, 96000)}
    assert [(d.length, d.stride) for d in sizes.values()] == [(9, 1), (341, 3), (2048, 20)]


def test_atoms_hold_no_denormals():
    atoms = np.abs(bs.Dictionary.gammatone(48000).atoms)
    assert atoms[atoms > 0].min() > np.finfo(np.float32).tiny


@pytest.mark.parametrize(("channels", "length", "stride"), [(5, 48, 1), (20, 64, 7), (3, 16, 40)])
def test_largest_stable_step_matches_the_gram_matrix(channels, length, stride):
    dictionary = bs.Dictionary.gammatone(4000, channels, length, stride)
    # On a circle the Gram matrix has the spectrum of an endless sound, sampled.
    rows = np.pad(dictionary.atoms.astype(float), ((0, 0), (0, 1120 - length)))
    matrix = np.concatenate([np.roll(rows, shift, axis=1) for shift in range(0, 1120, stride)])
    largest = np.linalg.eigvalsh(matrix.T @ matrix)[-1]
    assert dictionary.largest_stable_step == pytest.approx(2 / largest, rel=3e-3)


def test_saves_pickles_and_stays_the_same(tmp_path):
    dictionary = bs.Dictionary(8000, [200, 900], b=[1, 1.5], c=-1, order=3, length=99, stride=4)
    dictionary.save(tmp_path / "d.npz")
    for copy in bs.Dictionary.load(tmp_path / "d.npz"), pickle.loads(pickle.dumps(dictionary)):
        assert copy == dictionary
        assert hash(copy) == hash(dictionary)
        np.testing.assert_array_equal(copy.atoms, dictionary.atoms)
    assert dictionary != bs.Dictionary.gammatone(8000)
    with pytest.raises(AttributeError, match="immutable"):
        dictionary.stride = 5
    with pytest.raises(ValueError, match="read-only"):
        dictionary.cf[0] = 300


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"cf": [100, 8000]}, "Nyquist"),
        ({"cf": [0]}, "centre frequency"),
        ({"cf": [np.nan]}, "centre frequency"),
        ({"cf": []}, "channels"),
        ({"cf": [900, 200]}, "ascending"),
        ({"b": 0}, "b must"),
        ({"b": [1, 1, 1]}, "one for each of 2"),
        ({"c": np.inf}, "c must"),
        ({"order": 0.5}, "order must"),
        ({"length": 0}, "length"),
        ({"length": 10**12}, "length"),
        ({"stride": -1}, "stride"),
        ({"length": 200000, "stride": 1}, "too large"),
        ({"cf": np.linspace(100, 7000, 2000)}, "too large"),
    ],
)
def test_bad_parameters_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        bs.Dictionary(**{"fs": 16000, "cf": [200, 900]} | options)
