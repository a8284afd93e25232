import pickle

import numpy as np
import pytest
from matplotlib.figure import Figure

import basilar as bs
from lca_support import assert_same_code, word
from support import on_threads

DICTIONARY = bs.Dictionary.gammatone(1000, 3, 20, 5)


def made(**changes):
    spikes = {"channel": [0, 2, 2, 1], "sample": [-5, 25, 30, 95], "amplitude": [1, -2, 3, 4]}
    return bs.Spikegram(DICTIONARY, **spikes | {"num_samples": 100} | changes)


def test_decoding_adds_the_atoms(simd):
    code, expected = made(), np.zeros(140)
    for channel, sample, amplitude in zip(code.channel, code.sample, code.amplitude, strict=True):
        expected[20 + sample :][:20] += amplitude * DICTIONARY.atoms[channel]
    assert code.decode().fs == 1000
    np.testing.assert_allclose(code.decode(), expected[20:120], atol=1e-6)


def test_blocks_and_threads_decode_to_the_same_bits():
    rng = np.random.default_rng(0)
    sample = np.arange(-15, 2_200_000, 5)
    channel, amplitude = rng.integers(0, 3, len(sample)), rng.standard_normal(len(sample))
    code = bs.Spikegram(DICTIONARY, channel, sample, amplitude, 2_200_000)
    with on_threads(3):
        blocks = list(code.decode_blocks(threads=3))
    assert len(blocks) > 1
    np.testing.assert_array_equal(np.concatenate(blocks), code.decode(threads=1))


def test_dense_has_a_column_a_frame():
    code = made()
    assert code.frames == range(-15, 100, 5)
    np.testing.assert_array_equal(np.argwhere(code.dense()), [[0, 2], [1, 22], [2, 8], [2, 9]])


def test_events_carry_time_channel_and_sign():
    assert made().events().tolist() == [(0, 0, 1), (25000, 2, 0), (30000, 2, 1), (95000, 1, 1)]


def test_bins_count_every_spike():
    code = made()
    np.testing.assert_array_equal(code.bin(0.05), [[1, 0], [0, 1], [2, 0]])
    np.testing.assert_array_equal(code.bin(0.03)[2], [1, 1, 0, 0])
    off, on = code.bin(0.05, polarity=True, weighted=True)
    np.testing.assert_array_equal(off, [[0, 0], [0, 0], [2, 0]])
    np.testing.assert_array_equal(on, [[1, 0], [0, 4], [3, 0]])
    assert code.bin(0.01).shape == (3, 10)
    with pytest.raises(ValueError, match="dt"):
        code.bin(0)


@pytest.mark.parametrize(
    "solver", [bs.PaperLCA(trace=True), bs.LCA(spike_rate=np.float32(500)), bs.MatchingPursuit()]
)
@pytest.mark.parametrize("length", [0, 4000])
def test_saves_and_pickles(tmp_path, solver, length):
    code = bs.encode(word(8000)[:length], 8000, solver=solver, pad=False)
    code.save(tmp_path / "code.npz")
    for copy in bs.Spikegram.load(tmp_path / "code.npz"), pickle.loads(pickle.dumps(code)):
        assert_same_code(copy, code)
        assert (copy.dictionary, copy.solver, copy.pad) == (code.dictionary, solver, False)
        np.testing.assert_equal(copy.trace, code.trace)
    assert bs.Dictionary.load(tmp_path / "code.npz") == code.dictionary


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"channel": [0, 2, 3, 1]}, "channels"),
        ({"channel": [0]}, "one length"),
        ({"sample": [-5, 30, 25, 95]}, "order"),
        ({"sample": [-5, 25, 31, 95]}, "must lie in"),
        ({"num_samples": 95}, "must lie in"),
        ({"num_samples": -1}, "samples"),
        ({"amplitude": [1, np.nan, 3, 4]}, "finite"),
    ],
)
def test_malformed_spikes_are_refused(changes, message):
    with pytest.raises(ValueError, match=message):
        made(**changes)


def test_plot_puts_spikes_at_their_times():
    ax = made().plot(Figure().subplots())
    assert ax.get_xlim() == (-0.005, 0.1)
    feet = sorted(tuple(foot) for line in ax.lines for foot in line.get_xydata()[::3])
    expected = np.c_[[-0.005, 0.025, 0.03, 0.095], made().cf[[0, 2, 2, 1]]]
    np.testing.assert_allclose(feet, expected, atol=1e-9)
    assert not bs.encode(np.zeros(0), 8000).plot(Figure().subplots()).lines
