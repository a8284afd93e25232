"""The bundled golden cases through C++, at the tolerances of each model's own tests.

BASILAR_DRIVER names a command that runs tests/cpp_driver, built for another compiler or processor.
"""

import numpy as np
import pytest

import basilar as bs
from basilar._core import REFERENCE_PASCALS
from basilar.reference.carfac import PASCALS_PER_UNIT
from cpp_support import CHAINS
from lca_support import assert_close_coefficients, golden_setting
from power_law_support import peak_error
from spike_support import assert_matches_statistics
from support import golden, noise, worst_rms_error

GRID = "num_channels=6:low_hz=100:high_hz=7000"


def outputs(driver, spelling, data, keep, scale=1):
    x = data["input"].astype(float) * scale
    channels = {"cf": data["cf"]} if x.ndim == 2 else {}
    return driver.pipeline(spelling, x, data["fs"], keep, **channels)


def snr_db(decoded, sound):
    return -20 * np.log10(worst_rms_error(decoded, sound))


def worst_peak_error(actual, expected):
    return max(map(peak_error, actual, expected))


@pytest.mark.parametrize(
    ("spelling", "case", "keep", "error", "tolerance"),
    [
        (f"gammatone_slaney:{GRID}", "click_16k", ["bm"], worst_rms_error, 3e-4),
        (f"gammatone_cooke:{GRID}", "click_16k", ["bm", "env"], worst_rms_error, 3e-4),
        ("meddis1986", "click_small", ["rate"], worst_peak_error, 1e-4),
        ("carney2015", "modulated_small", ["nucleus", "enhanced"], worst_peak_error, 1e-5),
        ("sumner2002", "click_small", ["rate"], worst_peak_error, 5e-4),
        ("bruce2018:spont=70:noise=false", "burst", ["rate"], worst_peak_error, 1e-4),
        ("zilany2014_synapse:noise=false", "burst", ["rate"], worst_peak_error, 1e-4),
        ("zilany2014:cf={cf}", "click_human", ["bm", "ihc"], worst_peak_error, 1e-4),
    ],
)
def test_signals(driver, spelling, case, keep, error, tolerance):
    data = golden(spelling.split(":")[0], case)
    spelling = spelling.format(cf="/".join(map(str, data["cf"])))
    for name, values in outputs(driver, spelling, data, keep).items():
        assert error(values.reshape(data[name].shape), data[name]) < tolerance


def test_carfac(driver):
    data = golden("carfac", "click_small_22k")
    for name, values in outputs(driver, "carfac", data, ["bm", "ihc"], PASCALS_PER_UNIT).items():
        rows = values.reshape(len(data["cf_all"]), -1)[data["rows"]]
        assert worst_rms_error(rows, data[name]) < 1e-3


def test_baumgarte(driver):
    data = golden("baumgarte", "click_small")
    for name, values in outputs(
        driver, "baumgarte", data, ["bm", "ihc"], REFERENCE_PASCALS
    ).items():
        rows = values.reshape(251, -1)[np.array(data["params"]["sections"]) - 1]
        assert worst_rms_error(rows.ravel(), data[name].ravel()) < 1e-3


def test_sai(driver):
    data = golden("sai", "pulse_train_16k")
    spelling = ":".join(["sai", *(f"{name}={value}" for name, value in data["params"].items())])
    image = outputs(driver, spelling, data, ["sai"])["sai"]
    assert peak_error(image, data["sai"].T.ravel()) < 1e-6


@pytest.mark.parametrize("generator", ["zhang2001", "jackson"])
def test_spike_statistics(driver, generator):
    data = golden(generator, "constant_small")
    x, fs, cf, fibers = data["input"], data["fs"], data["cf"], 500
    events = outputs(driver, f"{generator}:fibers={fibers}", data, ["spikes"])["spikes"]
    spikes = bs.SpikeTrains(events, fs, cf, len(cf), fibers, 1, 1, 0, x.shape[-1])
    assert_matches_statistics(spikes, data)


@pytest.mark.parametrize("chain", CHAINS)
def test_whole_chains_are_close_to_pythons(driver, chain):
    """Calibration, noise and framing are in no golden case. Rounding can move single spikes."""
    x, keep = noise((2, 8000) if "ears=2" in chain else 8000), CHAINS[chain].split(",")
    frames = {} if "sai" in keep else {"frames": bs.Frames(), "output_fs": 20000}
    expected = bs.Pipeline.parse(chain)(x, 100000, keep=keep, seed=0, **frames)
    for name, values in driver.pipeline(chain, x, 100000, keep, **frames).items():
        if name == "spikes":
            assert len(values) == pytest.approx(len(expected[name]), rel=0.05, abs=2)
        else:
            assert worst_rms_error(values, expected[name].values.ravel()) < 1e-3


def test_the_papers_lca(driver):
    case, dictionary, _ = golden_setting("small_16k")
    options = case["params"] | {"solver": "PaperLCA", "dictionary": dictionary.spelling}
    channel, sample, amplitude, _ = driver.solve(case["input"], pad=False, **options)
    coefficients = np.zeros_like(case["coefficients"])
    coefficients[channel, sample // dictionary.stride] = amplitude
    assert_close_coefficients(coefficients, case["coefficients"])


def test_the_goal_seeking_solvers_reach_their_goal(driver):
    case = golden("lca", "small_16k")
    for solver in ("LCA", "MatchingPursuit"):
        decoded = driver.solve(case["input"], solver=solver, fs=case["fs"])[-1]
        here = bs.encode(case["input"], case["fs"], solver=getattr(bs, solver)())
        assert snr_db(decoded, case["input"]) == pytest.approx(15, abs=1)
        assert snr_db(decoded, case["input"]) == pytest.approx(here.snr_db, abs=0.2)


def test_the_real_time_encoder_is_as_good_as_here(driver):
    case = golden("lca", "small_16k")
    x, fs = case["input"], case["fs"]
    arrays = driver.arrays("c_encoder", x, ["i4", "i8", "f4"] * 2, fs=fs)
    live = bs.Encoder(fs)
    pieces = [live.process(x), live.flush()]
    assert len(arrays[0]) == pytest.approx(len(pieces[0]), rel=0.05)
    atoms, decoded = live.dictionary.atoms, np.zeros(2 * len(x))
    for spikes in (arrays[:3], arrays[3:]):
        for channel, sample, amplitude in zip(*spikes, strict=True):
            decoded[np.arange(atoms.shape[1]) + sample] += amplitude * atoms[channel]
    here = snr_db(bs.Spikegram.concatenate(pieces).decode().samples, x)
    assert here > 10
    assert snr_db(decoded[: len(x)], x) == pytest.approx(here, abs=0.2)
