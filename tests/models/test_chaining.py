"""Every cochlea before every synapse gives a physiological fibre, and other chains are refused."""

from dataclasses import replace

import numpy as np
import pytest

import basilar as bs
from chaining_support import rate_level
from support import assert_streams_exactly, noise

COCHLEAS = {
    "slaney": (bs.GammatoneSlaney(cf=1000), 100_000),
    "cooke": (bs.GammatoneCooke(cf=1000), 100_000),
    "carfac": (bs.Carfac(), 48_000),
    "baumgarte": (bs.Baumgarte(), 100_000),
    "zilany": (bs.Zilany2014(cf=1000, species="human_shera"), 100_000),
}


def assert_gain(cochlea, synapse, fs, gain):
    """The calibrated synapse behaves as if its gain were within 1 dB of `gain`."""
    synapses = [replace(synapse, input_gain=gain * 10 ** (db / 20)) for db in (-1, 1)]
    tone = bs.tone(1000, 14, fs=fs)
    low, high, calibrated = (
        bs.Pipeline([cochlea, each])(tone, keep="rate", seed=0)["rate"].values.mean(-1).max()
        for each in (*synapses, synapse)
    )
    assert low < calibrated < high


@pytest.mark.parametrize(
    ("name", "gain", "dynamic_range", "spike_rate"),
    [
        ("slaney", 0.0154, 19, 300),
        ("cooke", 0.0153, 19, 298),
        ("carfac", 4.79e-5, 22, 292),
        ("baumgarte", 8.38e-6, 29, 295),
        ("zilany", 0.783, 22, 285),
    ],
)
def test_sumner_behind(name, gain, dynamic_range, spike_rate):
    cochlea, fs = COCHLEAS[name]
    curve = rate_level([cochlea, bs.Sumner2002()], fs, "rate")
    assert 7 <= curve.threshold <= 13
    alone = bs.Sumner2002()(np.zeros((1, 100)), fs, cf=[1000])["rate"]
    assert curve.silent == pytest.approx(alone[0, -1], rel=1e-3)
    assert curve.dynamic_range == pytest.approx(dynamic_range, abs=5)
    assert_gain(cochlea, bs.Sumner2002(), fs, gain)
    # The count at a loud onset depends on the carrier's phase, which the filter moves.
    quantal = bs.Sumner2002(release="quantal", fibers=400)
    filtered, spikes = (
        rate_level([cochlea, replace(quantal, adapter=name)], 100_000, "spikes", levels=[80])
        for name in ("filter", "gain")
    )
    assert (spikes.silent, spikes.driven[-1]) == pytest.approx((46, spike_rate), abs=10)
    assert 150 <= filtered.driven[-1] <= 350


@pytest.mark.parametrize(
    ("name", "gain", "dynamic_range", "spike_rate"),
    [
        ("slaney", 1.88e5, 34, 97),
        ("cooke", 1.87e5, 34, 98),
        ("carfac", 585, 38, 97),
        ("baumgarte", 102.5, 46, 95),
        ("zilany", 1.28e4, 34, 96),
    ],
)
def test_meddis_behind(name, gain, dynamic_range, spike_rate):
    cochlea, fs = COCHLEAS[name]
    curve = rate_level([cochlea, bs.Meddis1986()], fs, "rate")
    assert 7 <= curve.threshold <= 13
    assert curve.silent == pytest.approx(64.7677, rel=1e-3)
    assert curve.dynamic_range == pytest.approx(dynamic_range, abs=5)
    assert 150 <= curve.driven[-1] <= 350
    assert_gain(cochlea, bs.Meddis1986(), fs, gain)
    spikes = rate_level([cochlea, bs.Meddis1986(), bs.Jackson(fibers=2000)], fs, "spikes")
    assert (spikes.silent, spikes.driven[-1]) == pytest.approx((48, spike_rate), abs=3)


@pytest.mark.parametrize(
    ("name", "gain", "dynamic_range", "spike_rate"),
    [
        ("slaney", 0.0981, 28, 225),
        ("cooke", 0.0973, 28, 226),
        ("carfac", 3.05e-4, 35, 226),
        ("baumgarte", 5.34e-5, 45, 220),
        ("zilany", 1, 30, 219),
    ],
)
def test_bruce_behind(name, gain, dynamic_range, spike_rate):
    cochlea, _ = COCHLEAS[name]
    curve = rate_level([cochlea, bs.Bruce2018(noise=False)], 100_000, "spikes", trials=10_000)
    assert 7 <= curve.threshold <= 13
    assert curve.dynamic_range == pytest.approx(dynamic_range, abs=5)
    assert (curve.silent, curve.driven[-1]) == pytest.approx((90, spike_rate), abs=8)
    assert_gain(cochlea, bs.Bruce2018(noise=False), 100_000, gain)


@pytest.mark.parametrize("name", ["slaney", "zilany"])
@pytest.mark.parametrize(
    "synapse",
    [
        *(
            bs.Bruce2018(mapping=name)
            for name in ("identity", "softplus", "exponential", "boltzmann")
        ),
        bs.Zilany2014Synapse(),
    ],
    ids=repr,
)
def test_a_power_law_synapse_reaches_threshold_at_its_anchor(name, synapse):
    cochlea, fs = COCHLEAS[name]
    anchored = replace(synapse, anchor_db=12, noise=False)
    curve = rate_level([cochlea, anchored], fs, "spikes", trials=2000)
    assert curve.threshold == pytest.approx(12, abs=1.5)


@pytest.mark.parametrize("synapse", [bs.Bruce2018(), bs.Zilany2014Synapse()], ids=repr)
def test_the_native_cochlea_is_not_rescaled(synapse):
    cochlea, sound = bs.Zilany2014(cf=[500, 2000]), noise(3000)
    chained = bs.Pipeline([cochlea, synapse])(sound, 100_000, keep=("ihc", "rate"), seed=0)
    alone = synapse(chained["ihc"].values, 100_000, cf=cochlea.cf, keep="rate", seed=0)
    np.testing.assert_array_equal(chained["rate"], alone["rate"])


def test_calibration_does_not_undo_a_hearing_loss():
    healthy, fs = COCHLEAS["zilany"]
    impaired = rate_level([replace(healthy, cohc=0), bs.Meddis1986()], fs, "rate")
    assert impaired.threshold > 30


@pytest.mark.parametrize("generator", [bs.Zhang2001, bs.Jackson])
def test_each_ear_drives_its_own_fibers(generator):
    chain = bs.Pipeline(
        [bs.Carfac(ears=2), bs.Meddis1986(), generator(fibers=40)], channels=5, trials=2, seed=0
    )
    sound = np.stack([np.zeros(4000), noise(4000)])
    left, right = bs.mean_rate(chain(sound, 22050)["spikes"])
    assert left == pytest.approx(47, abs=6)
    assert (right[1:-1] > 65).all()  # the outer channels hardly hear this noise
    assert_streams_exactly(chain, sound, 22050, ["random"], keep=("rate", "spikes"))


@pytest.mark.parametrize("generator", [bs.Zhang2001, bs.Jackson])
def test_each_fiber_of_a_synapse_drives_its_own_fibers(generator):
    synapse = bs.Bruce2018(spont=[0.1, 100, 10], noise=False)
    chain = [bs.GammatoneSlaney(cf=[500, 2000]), synapse, generator(200, 0, c0=0, c1=0)]
    out = bs.Pipeline(chain)(
        np.zeros(20000), 100_000, keep=("rate", f"{generator.name}.spikes"), seed=0
    )
    counts = out["spikes"].bin(1, by="fiber").values.reshape(3, 200, 2).sum(axis=1)
    expected = 200 * 0.2 * out["rate"].values.mean(axis=-1)
    assert (abs(counts - expected) < 4 * np.sqrt(expected)).all()


@pytest.mark.parametrize(
    ("spelling", "advice"),
    [
        ("gammatone_slaney,jackson", "Put one of these between them: .*meddis1986"),
        ("carfac,zhang2001", "takes a synapse's rate"),
        ("carfac,gammatone_cooke", "must come first. These can follow carfac: .*meddis1986"),
        ("carfac,meddis1986,meddis1986", "These can follow meddis1986: .*jackson"),
        ("meddis1986,carfac", "must come first"),
        ("jackson,zhang2001", "between them: population"),
    ],
)
def test_a_senseless_chain_fails_when_built_and_says_what_fits(spelling, advice):
    with pytest.raises(ValueError, match=advice):
        bs.Pipeline.parse(spelling)


def test_a_synapse_given_sound_says_what_it_takes():
    with pytest.raises(ValueError, match="channels, time"):
        bs.Meddis1986()(bs.tone(1000, 60))
