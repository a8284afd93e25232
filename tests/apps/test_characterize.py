"""The characterisation finds what is known of the models by other means."""

import csv
from pathlib import Path

import numpy as np
import pytest

import basilar as bs
from basilar.apps.characterize import characterize, every_pair
from basilar.apps.characterize.recording import thresholds
from basilar.pipeline.model import MODELS

BANK = bs.GammatoneSlaney(cf=[500, 1000, 2000, 4000, 8000])


def erb(hz):
    return 24.7 * (4.37 * hz / 1000 + 1)


def test_a_gammatone_is_linear_and_has_its_own_bandwidth():
    found = characterize(BANK)
    hz, level = found["audiogram"][""]
    np.testing.assert_allclose(hz, BANK.cf, rtol=0.003)
    np.testing.assert_allclose(level, 10, atol=0.1)
    for hz, q in found["q_erb"].values():
        np.testing.assert_allclose(q, hz / erb(hz), rtol=0.03)
    for level, motion in found["compression"].values():
        np.testing.assert_allclose(motion, level, atol=0.1)
    hz, level = found["tuning"]["2000 Hz"]
    skirts = 10 + 40 * np.log10(1 + ((hz - 2000) / (1.019 * erb(2000))) ** 2)
    near = abs(hz - 2000) < 700
    np.testing.assert_allclose(level[near], skirts[near], atol=0.5)


def test_carfac_compresses_and_its_tuning_widens_with_level():
    found = characterize(bs.Carfac())
    quiet, _, loud = (curve.y for curve in found["q_erb"].values())
    assert (quiet > loud).all()
    assert (abs(np.diff(quiet)) < 1).all()  # distortion would make it ragged
    for level, motion in found["compression"].values():
        assert 0.3 < np.polyfit(level[8:17], motion[8:17], 1)[0] < 0.6  # dB/dB


def test_a_hearing_loss_shows():
    healthy, impaired = (
        characterize(bs.Zilany2014(cf=2000, cohc=cohc))["audiogram"][""].y for cohc in (1, 0)
    )
    assert impaired > healthy + 30


def test_meddis_has_its_published_rates():
    found = characterize(bs.Pipeline([BANK, bs.Meddis1986()]))
    np.testing.assert_allclose(found["audiogram"][""].y, 10.6, atol=0.7)
    level, rate = found["rate_level"][""]
    np.testing.assert_allclose(np.interp([-10, 80], level, rate), [64.8, 173], rtol=0.01)
    time, rate = found["adaptation"][""]
    np.testing.assert_allclose(rate[time < 0], 64.77, rtol=1e-3)
    assert 0 < time[rate.argmax()] < 0.005
    assert rate[(time > 0.105) & (time < 0.12)].max() < 50


def test_phase_locking_is_that_of_the_spikes():
    chain = bs.Pipeline([bs.GammatoneSlaney(cf=[500, 2000]), bs.Bruce2018(noise=False)])
    hz, strength = characterize(chain)["phase_locking"][""]
    for channel, each in enumerate(hz):
        spikes = chain(bs.tone(each, 60, 0.16), trials=500, seed=1)["spikes"]
        expected = bs.vector_strength(spikes.select(start=0.05, end=0.15), each)[channel]
        assert strength[channel] == pytest.approx(expected, abs=0.03)


def test_the_lowest_crossing_is_the_threshold_and_none_is_nan():
    def excess(crossing, level):
        return np.where(level < 100, level - crossing, -1)

    found = thresholds(excess, np.array([-50, 3.7, 71, 200]))
    np.testing.assert_allclose(found, [np.nan, 3.7, 71, np.nan])


def test_every_pair_leaves_no_synapse_out():
    synapses = {name for name, model in MODELS.items() if hasattr(model, "anchor_db")}
    assert {chain.models[1].name for chain in every_pair()} == synapses
    assert len({chain.models for chain in every_pair()}) == 5 * len(synapses)


def test_the_command_draws_named_chains(cli):
    chains = "carfac:ears=2", "gammatone_cooke:cf=1000,meddis1986,jackson:fibers=3"
    status, out, _ = cli("characterize", "-m", chains[0], "-m", chains[1], "--fs", 8000, "-o", "o")
    assert (status, out.splitlines()[-1]) == (0, "o: 7 figures and curves.csv")
    assert len(list(Path("o").glob("*.png"))) == 7
    with Path("o/curves.csv").open() as file:
        rows = [row for row in csv.DictReader(file) if row["measure"] == "rate_level"]
    assert rows[0]["nerve"] == "Meddis1986, Jackson(fibers=3)"
    assert float(rows[0]["y"]) == pytest.approx(48, abs=4)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["-m", "carfac,sai"], "neither a rate nor spikes"),
        (["-m", "meddis1986"], "takes another model's output"),
        (["-m", "carfac", "--fs", "0"], "sample rate"),
        (["-m", "gammatone_slaney", "--fs", "1000"], "at least 4000 Hz"),
    ],
)
def test_what_cannot_be_measured_is_refused(cli, arguments, cause):
    status, _, error = cli("characterize", "-o", "o", *arguments)
    assert status == 1
    assert cause in error
