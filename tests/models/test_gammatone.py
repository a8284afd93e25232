import numpy as np
import pytest
from scipy.signal import sosfilt

import basilar as bs
from basilar.reference import gammatone as reference
from support import assert_streams_exactly, golden, noise, worst_rms_error

CASES = ["click_16k", "tones_16k", "speech_16k", "noise_44k1", "chirp_48k", "low_cf_100k"]
BANKS = [(bs.GammatoneSlaney, reference.slaney), (bs.GammatoneCooke, reference.cooke)]


@pytest.mark.parametrize("case", CASES)
def test_slaney_matches_golden(case, simd):
    data = golden("gammatone_slaney", case)
    bm = bs.GammatoneSlaney(**data["params"])(data["input"], data["fs"])["bm"]
    np.testing.assert_allclose(bm.cf, data["cf"], rtol=1e-9)
    assert worst_rms_error(bm, data["bm"]) < 3e-4


@pytest.mark.parametrize("case", CASES)
def test_cooke_matches_golden(case, simd):
    data = golden("gammatone_cooke", case)
    grid = data["params"]
    cf = bs.erb_space(grid["low_hz"], grid["high_hz"], grid["num_channels"])
    np.testing.assert_allclose(cf, data["cf"], rtol=1e-9)
    # One case has a channel at exactly Nyquist, which is refused: take the next float below.
    cf = np.minimum(cf, np.nextafter(data["fs"] / 2, 0))
    out = bs.GammatoneCooke(cf=cf)(data["input"], data["fs"], keep=("bm", "env"))
    assert worst_rms_error(out["bm"], data["bm"]) < 3e-4
    assert worst_rms_error(out["env"], data["env"]) < 3e-4


@pytest.mark.parametrize("case", CASES)
def test_references_match_golden(case):
    data = golden("gammatone_slaney", case)
    assert (
        worst_rms_error(reference.slaney(data["input"], data["fs"], data["cf"]).real, data["bm"])
        < 1e-6
    )
    sections = [
        sosfilt(reference.slaney_sections(cf, data["fs"]), data["input"]) for cf in data["cf"]
    ]
    assert worst_rms_error(sections, data["bm"]) < 1e-6
    data = golden("gammatone_cooke", case)
    y = reference.cooke(data["input"], data["fs"], data["cf"])
    assert worst_rms_error(y.real, data["bm"]) < 5e-5
    assert worst_rms_error(abs(y), data["env"]) < 5e-5


@pytest.mark.parametrize(("bank", "oracle"), BANKS)
@pytest.mark.parametrize(("fs", "channels"), [(8000, 1), (22050, 17), (96000, 100), (192000, 5)])
def test_any_cf_matches_reference(bank, oracle, fs, channels, simd):
    cf = bs.erb_space(20, 0.4999 * fs, channels)
    x = noise(fs // 10)
    out, y = bank(cf=cf)(x, fs, keep=("bm", "env")), oracle(x, fs, cf)
    assert worst_rms_error(out["bm"], y.real) < 3e-4
    assert worst_rms_error(out["env"], abs(y)) < 3e-4


@pytest.mark.parametrize(
    ("bank", "fs", "cf", "gain_db", "erb", "peak"),
    [
        (bs.GammatoneSlaney, 16000, 100, 0, 35.45, 209),
        (bs.GammatoneSlaney, 16000, 1000, 0, 132.72, 55),
        (bs.GammatoneSlaney, 48000, 10000, 0, 1106.09, 18),
        (bs.GammatoneCooke, 16000, 1000, 0.461, 132.69, 56),
        (bs.GammatoneCooke, 16000, 4000, 1.586, 456.66, 15),
    ],
)
def test_published_gain_bandwidth_and_delay(bank, fs, cf, gain_db, erb, peak):
    out = bank(cf=cf)(np.eye(1, fs)[0], fs, keep=("bm", "env"))
    power = abs(np.fft.rfft(out["bm"][0].astype(float))) ** 2
    assert 10 * np.log10(power[cf]) == pytest.approx(gain_db, abs=0.002)
    assert power.sum() / power[cf] == pytest.approx(erb, rel=1e-3)
    assert abs(out["env"][0].argmax() - peak) <= 1


@pytest.mark.parametrize("bank", [bs.GammatoneSlaney, bs.GammatoneCooke])
def test_blocks_equal_one_call(bank, simd):
    assert_streams_exactly(bank(num_channels=37), noise(3000), 16000, keep=("bm", "env"))


@pytest.mark.parametrize("bank", [bs.GammatoneSlaney, bs.GammatoneCooke])
def test_outputs_do_not_depend_on_each_other_and_are_odd(bank, simd):
    x = noise(500)
    both = bank()(x, 16000, keep=("bm", "env"))
    np.testing.assert_array_equal(bank()(-x, 16000)["bm"], -both["bm"])
    np.testing.assert_array_equal(bank()(x, 16000, keep="env")["env"], both["env"])


def test_cooke_rectifies(simd):
    x = noise(500)
    plain = bs.GammatoneCooke()(x, 16000)["bm"]
    np.testing.assert_array_equal(
        bs.GammatoneCooke(rectify=True)(x, 16000)["bm"], np.maximum(plain, 0)
    )


def test_does_not_drift():
    x, cf = noise(60 * 16000), [50, 1000, 7900]
    expected = [
        sosfilt(reference.slaney_sections(hz, 16000), x.astype(float))[-16000:] for hz in cf
    ]
    assert worst_rms_error(bs.GammatoneSlaney(cf=cf)(x, 16000)["bm"][:, -16000:], expected) < 3e-5


def test_default_channels_stay_in_the_band_of_the_input():
    raised = bs.Pipeline([bs.GammatoneSlaney()], fs=48000)(noise(100), 8000)["bm"]
    np.testing.assert_array_equal(raised.cf, bs.GammatoneSlaney()(noise(100), 8000)["bm"].cf)
    assert bs.GammatoneCooke()(noise(100), 16000)["bm"].cf[[0, -1]].tolist() == [50, 7200]
    assert bs.GammatoneCooke()(noise(100), 48000)["bm"].cf[[0, -1]].tolist() == [50, 10000]


@pytest.mark.parametrize("bank", [bs.GammatoneSlaney, bs.GammatoneCooke])
@pytest.mark.parametrize(
    ("parameters", "cause"),
    [
        ({"cf": [100, 8000]}, "Nyquist"),
        ({"cf": [9000]}, "Nyquist"),
        ({"high_hz": 8001}, "Nyquist"),
        ({"cf": [200, 100]}, "ascend"),
        ({"cf": [0, 100]}, "positive"),
        ({"cf": [np.nan]}, "finite"),
        ({"cf": []}, "empty"),
        ({"cf": [100], "num_channels": 4}, "not both"),
        ({"num_channels": 0}, "num_channels"),
        ({"num_channels": 10**9}, "16384"),
        ({"num_channels": 2.5}, "whole"),
        ({"low_hz": 500, "high_hz": 400}, "above low_hz"),
        ({"low_hz": 9000}, "low_hz"),
    ],
)
def test_bad_channels_are_refused(bank, parameters, cause):
    with pytest.raises(ValueError, match=cause):
        bank(**parameters)(noise(10), 16000)
