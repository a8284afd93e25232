import numpy as np
import pytest

import basilar as bs
from basilar.reference.meddis1986 import meddis1986
from support import assert_streams_exactly, golden, noise

CASES = ["click_small", "tones_hsr", "tones_msr", "speech_hsr", "chirp_dsam86", "noise_custom"]


def worst_error(actual, expected):
    """The largest difference in a channel over its peak, or over 100/s."""
    difference = abs(np.asarray(actual, float) - expected).max(axis=-1)
    return (difference / np.maximum(expected.max(axis=-1), 100)).max()


def constants(data):
    return {name: data["params"][name] for name in "ABgylrxMh"}


@pytest.mark.parametrize("case", CASES)
def test_matches_golden(case, simd):
    data = golden("meddis1986", case)
    models = [bs.Meddis1986(**constants(data))]
    if case != "noise_custom":
        models.append(bs.Meddis1986(data["params"]["preset"]))
    for model in models:
        assert worst_error(model(data["input"], data["fs"])["rate"], data["rate"]) < 1e-4


@pytest.mark.parametrize("case", CASES)
def test_reference_matches_golden(case):
    data = golden("meddis1986", case)
    rate = meddis1986(data["input"], data["fs"], **constants(data))
    assert worst_error(rate, data["rate"]) < 2e-7


@pytest.mark.parametrize(("fs", "channels"), [(10000, 1), (44100, 37), (192000, 100)])
def test_any_bank_matches_reference(fs, channels, simd):
    s = noise((channels, 2000), rms=200)
    rate = bs.Meddis1986(M=3, h=9000)(s, fs)["rate"]
    assert worst_error(rate, meddis1986(s, fs, M=3, h=9000)) < 1e-4


@pytest.mark.parametrize(
    ("preset", "onset", "adapted"),
    [
        ("hsr1990", [64.8, 64.4, 80.1, 147.8, 174.1], [64.77, 64.63, 72.34, 93.56, 99.02]),
        ("msr1990", [15.5, 15.5, 16.4, 62.7, 258.3], [15.49, 15.48, 16.34, 47.18, 95.90]),
    ],
)
def test_onset_and_adapted_rates(preset, onset, adapted):
    t = np.arange(100000) / 100000
    tone = (
        np.sqrt(2) * np.sin(2000 * np.pi * t) * np.sin(np.pi / 2 * np.minimum(t / 0.0025, 1)) ** 2
    )
    rate = bs.Meddis1986(preset)(np.outer([0, 3, 10, 100, 10000], tone), 100000)["rate"].values
    np.testing.assert_allclose(rate[:, :5000].mean(axis=1, dtype=float), onset, atol=0.1)
    np.testing.assert_allclose(rate[:, 90000:].mean(axis=1, dtype=float), adapted, atol=0.02)


@pytest.mark.parametrize("fs", [10000, 100000, 384000])
def test_silence_stays_at_the_spontaneous_rate(fs):
    rate = bs.Meddis1986()(np.zeros((1, 2 * fs)), fs)["rate"]
    np.testing.assert_allclose(rate, 64.7677, rtol=1e-5)


def test_stays_finite_and_positive_for_any_input(simd):
    rate = bs.Meddis1986(input_gain=1e15, l=3420)(noise((3, 5000), rms=1e9), 10000)["rate"].values
    assert np.isfinite(rate).all()
    assert rate.min() >= 0


def test_blocks_equal_one_call(simd):
    chain = bs.Pipeline([bs.GammatoneSlaney(num_channels=37), bs.Meddis1986()])
    assert_streams_exactly(chain, noise(3000), 16000)


def test_without_the_filter_the_working_rate_is_raised_only_where_needed():
    chain = bs.Pipeline.parse("gammatone_slaney,meddis1986:adapter=gain")
    assert [chain.working_rate(fs) for fs in (8000, 11025, 16000)] == [16000, 11025, 16000]
    assert bs.Pipeline.parse("gammatone_slaney,meddis1986:r=150000").working_rate(16000) == 200000
    assert chain(noise(800), 8000)["rate"].values.shape == (64, 1600)
    with pytest.raises(ValueError, match="at least 10000 Hz"):
        bs.Meddis1986()(noise((1, 10)), 8000)


@pytest.mark.parametrize(
    ("parameters", "cause"),
    [
        ({"preset": "hsr"}, "hsr1990"),
        ({"A": 0}, "A must be"),
        ({"h": -1}, "h must be"),
        ({"y": np.nan}, "finite"),
        ({"g": 20000}, "at least 20000 Hz"),
    ],
)
def test_bad_parameters_are_refused(parameters, cause):
    with pytest.raises(ValueError, match=cause):
        bs.Meddis1986(**parameters)(noise((1, 10)), 16000)
