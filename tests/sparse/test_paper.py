import re

import numpy as np
import pytest

import basilar as bs
from basilar.reference import lca as reference
from lca_support import GOLDEN_CASES, assert_close_coefficients, golden_setting, snr_db, word
from support import noise


@pytest.mark.parametrize("name", GOLDEN_CASES)
def test_matches_the_authors(name, simd):
    case, dictionary, solver = golden_setting(name)
    code = bs.encode(case["input"], case["fs"], dictionary=dictionary, solver=solver, pad=False)
    assert_close_coefficients(code.dense(), case["coefficients"])
    assert code.snr_db == pytest.approx(case["snr_db"], abs=0.02)
    assert snr_db(case["input"], code.decode()) == pytest.approx(code.snr_db, abs=1e-3)


def test_reference_matches_the_authors():
    case, d, solver = golden_setting("small_16k")
    atoms = reference.gammachirps(d.fs, d.cf, d.b, d.c, d.order, d.length)
    thresholds = [solver.threshold] * solver.iterations
    actual = reference.lca(case["input"], atoms, d.stride, thresholds, solver.step)
    assert_close_coefficients(actual, case["coefficients"])


@pytest.mark.parametrize("nonlinearity", ["hard", "soft", "nonnegative"])
@pytest.mark.parametrize(
    ("channels", "length", "stride"),
    [(1, 50, 1), (16, 170, 2), (35, 97, 5), (70, 33, 64), (9, 400, 13)],
)
def test_matches_the_reference_with_padding(channels, length, stride, nonlinearity, simd):
    sound = np.concatenate([word(8000)[:700], np.zeros(900, np.float32), noise(333)])
    dictionary = bs.Dictionary.compressive(8000, channels, length, stride)
    step = min(0.1, 0.4 * dictionary.largest_stable_step)
    solver = bs.PaperLCA(0.01, step, 12, nonlinearity=nonlinearity)
    code = bs.encode(sound, 8000, dictionary=dictionary, solver=solver)
    padded, atoms = reference.padded(sound, length, stride), dictionary.atoms.astype(float)
    expected = reference.lca(padded, atoms, stride, [0.01] * 12, step, nonlinearity)
    assert_close_coefficients(code.dense(), expected)
    decoded = reference.synthesize(code.dense(), atoms, stride, len(padded))
    np.testing.assert_allclose(
        code.decode(), decoded[-code.frames.start :][: len(sound)], atol=1e-6
    )


def test_long_sound_has_no_seams():
    # Long enough for many tiles and several advances of the window.
    sound, dictionary = noise(200_000), bs.Dictionary.gammatone(1000, 130, 20, 5)
    solver = bs.PaperLCA(0.007, 0.005, 18)
    code = bs.encode(sound, 1000, dictionary=dictionary, solver=solver, pad=False)
    expected = reference.lca(sound, dictionary.atoms.astype(float), 5, [0.007] * 18, 0.005)
    assert_close_coefficients(code.dense(), expected)
    assert np.abs(code.dense() - expected)[expected * code.dense() != 0].max() < 2e-4


def test_trace_holds_each_iteration():
    sound = word(16000)
    traced = bs.encode(sound, 16000, solver=bs.PaperLCA(iterations=30, trace=True))
    assert len(traced.trace.error) == len(traced.trace.spikes) == 30
    for iterations in (1, 15, 30):
        code = bs.encode(sound, 16000, solver=bs.PaperLCA(iterations=iterations))
        assert code.trace is None
        assert traced.trace.spikes[iterations - 1] == len(code)
        error = np.sum((sound - code.decode().samples) ** 2)
        assert traced.trace.error[iterations - 1] == pytest.approx(error, rel=1e-4)


def test_a_diverging_step_names_the_largest_stable_one():
    paper = bs.Dictionary.gammatone(48000)
    with pytest.raises(ValueError, match=r"diverge.*largest stable step is 0\.047") as caught:
        bs.encode(noise(4800), 48000, dictionary=paper, solver=bs.PaperLCA(step=0.1))
    step = float(re.findall(r"[\d.]+", str(caught.value))[-1])
    code = bs.encode(noise(4800), 48000, dictionary=paper, solver=bs.PaperLCA(1e-6, step, 500))
    assert code.snr_db > 3


def test_the_default_step_is_stable_where_the_papers_is_not():
    dictionary = bs.Dictionary.gammatone(16000, 64, stride=1)
    assert dictionary.largest_stable_step < 0.01
    assert (
        bs.encode(word(16000)[:2000], 16000, dictionary=dictionary, solver=bs.PaperLCA()).snr_db > 5
    )


@pytest.mark.parametrize(("channels", "stride"), [(16, 3), (16, 2), (96, 10), (128, 10), (256, 10)])
def test_the_default_step_does_not_flicker_when_atoms_overlap_more(channels, stride):
    dictionary = bs.Dictionary.gammatone(48000, channels, stride=stride)
    sound = word(48000)[10000:25000]
    assert bs.encode(sound, 48000, dictionary=dictionary, solver=bs.PaperLCA()).snr_db > 12


def test_the_default_step_is_the_papers_where_that_is_calm():
    dictionary = bs.Dictionary.gammatone(48000, 64)
    codes = [
        bs.encode(word(48000)[10000:15000], 48000, dictionary=dictionary, solver=solver)
        for solver in (bs.PaperLCA(), bs.PaperLCA(step=0.01))
    ]
    assert np.array_equal(codes[0].amplitude, codes[1].amplitude)


def test_a_given_threshold_is_absolute():
    solver = bs.PaperLCA(threshold=0.03)
    assert len(bs.encode(word(16000), 16000, solver=solver)) > 100
    assert len(bs.encode(word(16000) / 1000, 16000, solver=solver)) == 0
