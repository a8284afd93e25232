import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import basilar as bs
from basilar import _core
from basilar.reference import kates, scores
from basilar.scores.pairs import ear_pairs
from scores_support import BUNDLED_CASE, IGNORE_SHORT, TOLERANCES, entries, golden_pair
from support import golden, shared, worst_rms_error

pytestmark = pytest.mark.filterwarnings(IGNORE_SHORT)

CASES = [
    BUNDLED_CASE,
    "aided_clipped_48k",
    "identical_24k",
    "jazz_quantized_44k",
    "loud_compressed_24k",
    "lowpass_early_44k",
    "quiet_dropouts_24k",
    "severe_underaided_16k",
    "speech_noise_16k",
    "strings_room_48k",
]


def is_amplified(case):
    return case["params"]["equalization"] == 2


@pytest.mark.parametrize("name", CASES)
def test_scores_and_features(name, simd):
    case, x, y, audiogram = golden_pair(name)
    found = bs.score(x, y, audiogram, amplified=is_amplified(case), noise=False)
    for index, tolerance in TOLERANCES.items():
        assert_allclose(entries(getattr(found, index)), case[index], rtol=0, atol=tolerance)


@pytest.mark.parametrize("name", CASES)
def test_noisy_scores(name, simd):
    case, x, y, audiogram = golden_pair(name)
    found = bs.score(x, y, audiogram, amplified=is_amplified(case))
    for index, tolerance in TOLERANCES.items():
        error = np.abs(entries(getattr(found, index)) - case[f"{index}_mean"])
        assert np.all(error <= tolerance + 5 * case[f"{index}_sd"]), (index, error)


@pytest.mark.parametrize("name", CASES)
def test_inner_values(name, simd):
    case, x, y, audiogram = golden_pair(name)
    pairs = ear_pairs(x, y, audiogram, None, 0, "")
    report = _core.score(pairs, True, True, False, is_amplified(case), False, 0, 1)[0]["report"]
    assert report["delay"] == case["bulk_delay"]
    assert_array_equal(report["crop"], case["crop"])
    assert_allclose(report["bandwidth"], case["bandwidth"], rtol=0, atol=1e-4)
    assert_allclose(report["spectrum"], case["spectrum"], rtol=0, atol=5e-3)
    assert_array_equal(report["band_delays"], case["band_delay"])
    assert_array_equal(report["lags"][1], case["lags"][1])
    assert_allclose(report["lags"][0], case["lags"][0], rtol=0, atol=2)
    assert_allclose(report["haspi_lags"], case["haspi_lags"], rtol=0, atol=2)


def test_haspi_scatters_as_published():
    case, x, y, audiogram = golden_pair()
    runs = np.array([entries(each) for each in bs.haspi([x] * 40, y, audiogram)])
    assert np.mean(runs.std(axis=0, ddof=1) / case["haspi_sd"]) == pytest.approx(1, abs=0.2)


@pytest.mark.parametrize("name", CASES)
def test_nalr_filter(name):
    case, _, _, audiogram = golden_pair(name)
    impulse = bs.Sound(np.eye(141)[70], 24000)
    assert_allclose(bs.nalr(impulse, audiogram).samples, case["nalr"], rtol=1e-6, atol=1e-7)
    assert_allclose(kates.nalr_taps(case["audiogram"]), case["nalr"], rtol=1e-6, atol=1e-7)


def test_reference_scores():
    case = golden("kates", BUNDLED_CASE)
    x, y = case["reference"] / 32768, case["processed"] / 32768
    found = scores.indices(x, y, case["fs"], case["audiogram"], level=case["level"])
    for ours, theirs in zip(found, [case["haspi"][1:], case["hasqi"], case["haaqi"]], strict=True):
        assert_allclose(ours, theirs, rtol=0, atol=1e-5)


def test_reference_network():
    with np.load(shared("golden/kates/haspi_network.npz")) as networks:
        for name in CASES:
            score, *correlations = golden("kates", name)["haspi"]
            assert scores.haspi(np.array(correlations), networks) == pytest.approx(score, abs=1e-9)


def test_reference_signals():
    case = golden("kates", "aided_clipped_48k")
    level, loss, step = case["level"], case["audiogram"], case["step"]
    x, y = (kates.resample(case[key] / 32768, case["fs"]) for key in ("reference", "processed"))
    x, y = kates.align(x, y)
    x = np.convolve(x, kates.nalr_taps(loss))[140:]
    assert worst_rms_error([x[::step], y[::step]], case["aligned"]) < 1e-6
    envelopes, motions = kates.outputs(*(kates.cochlea(s, loss, level) for s in (x, y)), level)
    for name, signals in {"out_envelope": envelopes, "out_motion": motions}.items():
        assert worst_rms_error(signals[:, ::step, case["rows"]].swapaxes(1, 2), case[name]) < 1e-6
