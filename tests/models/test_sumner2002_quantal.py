import numpy as np
import pytest

import basilar as bs
from basilar.reference import sumner2002 as reference
from spike_support import assert_matches_statistics
from support import assert_same, assert_streams_exactly, golden, noise, on_threads

EVENTS = ("releases", "spikes")


def quantal(**parameters):
    return bs.Sumner2002(release="quantal", **parameters)


def by_train(spikes):
    """The samples of each train that has any, keyed by channel, fibre, ear and trial."""
    trains = {}
    for sample, *train in spikes.events.tolist():
        trains.setdefault(tuple(train), []).append(sample)
    return trains


@pytest.mark.parametrize("case", ["quantal_hsr", "quantal_l1"])
def test_matches_golden_statistics(case, simd):
    data = golden("sumner2002", case)
    model = quantal(fiber=data["params"]["fibre"], fibers=80)
    out = model(data["input"], data["fs"], cf=data["cf"], keep=(*EVENTS, "rate"), trials=50, seed=0)
    assert_matches_statistics(out["releases"], data, "release_")
    assert_matches_statistics(out["spikes"], data)
    assert abs(out["rate"] - data["rate"]).max() < 5e-4 * data["rate"].max()


def test_matches_reference_where_whole_pools_leave_at_once():
    """At 20 kHz these pulses reach the limit of 1 on the chance of release."""
    fs, trains, fiber = 20000, 1500, reference.Fiber(8e-9, 1e-11, 4)
    potential = np.where(np.arange(1000) % 200 < 190, -0.047, -0.005)[None]
    refractoriness = {"dead_time": 2e-4, "recovery_tau": 5e-3}
    model = quantal(input="potential", fibers=trains, **fiber._asdict(), **refractoriness)
    out = model(potential, fs, keep=EVENTS, seed=0)

    rng = np.random.default_rng(0)
    k = reference.release_constant(potential, fs, fiber, potential[:, 0])
    assert k.max() > fs
    quanta = reference.releases(k.repeat(trains, axis=0), fs, fiber, rng)
    spikes = reference.spikes(quanta, fs, rng, **refractoriness)
    for name, expected in zip(EVENTS, (quanta, spikes), strict=True):
        ours = np.zeros_like(quanta)
        np.add.at(ours, (out[name].events["fiber"], out[name].events["sample"]), 1)
        for width in (1, 50, 1000):
            a, b = (each.reshape(trains, -1, width).sum(axis=2) for each in (ours, expected))
            error = np.sqrt((a.var(axis=0) + b.var(axis=0)) / trains)
            assert np.all(abs(a.mean(axis=0) - b.mean(axis=0)) <= 5 * error)
        assert a.var() == pytest.approx(b.var(), rel=0.2)


def test_spontaneous_and_driven_rates():
    tone = np.sqrt(2) * np.sin(2000 * np.pi * np.arange(96000) / 48000)
    out = quantal(fibers=500)(np.outer([0, 1e-4], tone), 48000, keep=EVENTS, seed=0)
    releases, spikes = (
        np.bincount(events["channel"][events["sample"] >= 48000]) / 500
        for events in (out[name].events for name in EVENTS)
    )
    assert (releases[0], spikes[0]) == pytest.approx((49.7, 46.4), abs=1.2)
    assert spikes[1] == pytest.approx(230, abs=5)
    assert len(quantal(fiber="l1", fibers=100)(np.zeros((1, 48000)), 48000)["spikes"]) == 0


def test_a_fiber_wakes_from_a_long_silence_as_it_starts(simd):
    """Its times count from a moving origin, and its pool waits with no hazard at all."""
    burst = 1e-4 * np.sin(np.arange(400) / 3)
    x = np.concatenate([burst, np.zeros(400_000), burst])[None]
    samples = quantal(fiber="l1", fibers=2000)(x, 20000, seed=0)["spikes"].events["sample"]
    first, second = (samples < 400).sum(), (samples >= 400_400).sum()
    assert first > 10_000
    assert second == pytest.approx(first, rel=0.1)
    assert not ((samples > 1000) & (samples < 400_400)).any()


def test_spikes_are_releases_at_least_a_dead_time_apart():
    velocity = noise((2, 9000), rms=1e-4)
    out = quantal(fibers=20, dead_time=1e-3, recovery_tau=0)(velocity, 48000, keep=EVENTS, seed=0)
    spikes = by_train(out["spikes"])
    for train, releases in by_train(out["releases"]).items():
        expected = releases[:1]
        for sample in releases:
            expected += [sample] * (sample - expected[-1] >= 48)
        assert spikes[train] == expected


def test_blocks_equal_one_call(simd):
    chain = bs.Pipeline([bs.GammatoneSlaney(num_channels=19), quantal(fibers=3)])
    assert_streams_exactly(chain, noise(3000), 24000, keep=(*EVENTS, "rate"), seed=5, trials=2)


def test_threads_channels_and_other_outputs_change_no_train():
    x = noise(20000, rms=0.002)
    chain = bs.Pipeline([bs.GammatoneSlaney(num_channels=40), quantal(fibers=20)])
    whole = chain(x, 48000, keep=EVENTS, seed=1, threads=1)
    with on_threads(3):
        assert_same(chain(x, 48000, keep=EVENTS, seed=1, threads=3), whole)
    picked = [3, 21, 39]
    some, trains = (
        by_train(chain(x, 48000, seed=1, channels=picked)["spikes"]),
        by_train(whole["spikes"]),
    )
    assert len(some) == 60
    assert all(trains[picked[channel], *rest] == each for (channel, *rest), each in some.items())


def test_fibers_channels_ears_trials_clips_and_seeds_are_independent():
    chain = bs.Pipeline([bs.Carfac(ears=2), quantal(fibers=2)])
    trains = [
        tuple(train)
        for seed in (0, 1)
        for clip in chain(np.zeros((2, 2, 12000)), 24000, seed=seed, trials=2, channels=2)["spikes"]
        for train in by_train(clip).values()
    ]
    assert len(set(trains)) == len(trains) == 2**6


def test_each_ear_releases_at_its_own_rate(simd):
    chain = bs.Pipeline([bs.Carfac(ears=2), quantal(fibers=200)])
    sound = np.stack([np.zeros(6000), noise(6000)])
    out = chain(sound, 24000, keep=("rate", "releases"), channels=19, seed=0)
    rate = out["rate"].values.mean(axis=-1)
    np.testing.assert_allclose(rate[0], 49.564, rtol=1e-3)
    assert rate[1, 9] > 300
    np.testing.assert_allclose(bs.mean_rate(out["releases"]), rate, rtol=0.05, atol=4)
