"""The release sites, the population and the published behaviour of Bruce2018."""

import pickle

import numpy as np
import pytest

import basilar as bs
from basilar.reference import bruce2018 as reference
from power_law_support import FS, peak_error, potentials, random_bits, rate_of, tone, trains_of
from support import assert_streams_exactly, golden, noise, worst_rms_error


def test_reference_gain():
    gains = [reference.gain(*fiber) for fiber in [(1000, 70), (1000, 0.1), (10000, 4)]]
    np.testing.assert_allclose(gains, [132862.669, 3993.59223, 375371.668], rtol=1e-8)


@pytest.mark.parametrize("row", [0, 1])
def test_reference_replays_the_authors_spikes(row):
    data = golden("bruce2018", "replay")
    spont, *times = (data["params"][key][row] for key in ("spont", "t_abs", "t_rel"))
    rate, start = data["rate"][row], data["start"][row].astype(int).tolist()
    spikes, redock = reference.spikes(rate, FS, iter(data["uniforms"][row]), spont, *times, start)
    np.testing.assert_array_equal(spikes, np.flatnonzero(data["spikes"][row]))
    # The authors count time in floating point, which moves a few jumps of this by one sample.
    assert worst_rms_error(redock, data["redock"][row]) < 3e-3
    mean, variance = reference.analytic_rates(rate, data["redock"][row], *times)
    assert peak_error(mean, data["mean_rate"][row]) < 1e-6
    assert peak_error(variance, data["var_rate"][row]) < 1e-6


def assert_sites_follow_the_reference(model, result, rates, fs, seed):
    """Each fibre's outputs are those of the reference, given the same random numbers."""
    spikes = result["spikes"]
    population, trains = model.population(spikes.channels), trains_of(spikes)
    assert len(spikes) > 30
    for fiber, channel in np.ndindex(spikes.fibers, spikes.channels):
        spont, *times = (values[channel, fiber] for values in population)
        bits = random_bits(seed, 0, int.from_bytes(b"sites"), 0, channel, fiber, 0)
        uniforms = (((value >> 12) + 0.5) / 2**52 for value in bits)
        rate = rates[fiber, channel]
        fired, redock = reference.spikes(rate, fs, uniforms, spont, *times)
        assert trains.get((channel, fiber, 0, 0), []) == fired.tolist()
        expected = (redock, *reference.analytic_rates(rate, redock, *times))
        for name, values in zip(("redock", "mean_rate", "var_rate"), expected, strict=True):
            np.testing.assert_allclose(result[name][fiber, channel], values, rtol=5e-6, atol=1e-9)


def test_spikes_and_analytic_rates_are_the_references(simd):
    cf, ihc = potentials(3, 8005)
    model = bs.Bruce2018(fibers=bs.Fibers(1, 2, 3))
    result = model(ihc, FS, cf=cf, keep=model.outputs, seed=7)
    assert_sites_follow_the_reference(model, result, result["rate"], FS, 7)


@pytest.mark.parametrize("fs", [2000, 44100])
def test_the_generator_alone_is_the_references(simd, fs):
    rate = 300 + noise((3, 4000), rms=500)
    rate[1, :2000], rate[2, 1000:1200] = 0, 1e7
    model = bs.Bruce2018Generator(spont=[1, 70], t_abs=[0, 0.002], t_rel=[0, 0.001])
    result = model(rate, fs, keep=model.outputs, seed=7)
    assert_sites_follow_the_reference(model, result, np.stack([rate, rate]), fs, 7)


def test_the_generator_streams_exactly(simd):
    model = bs.Bruce2018Generator(fibers=bs.Fibers(1, 1, 2))
    rate = 300 + noise((18, 3000), rms=500)
    assert_streams_exactly(model, rate, 16000, cf=[1000] * 18, keep=model.outputs, seed=0, trials=2)
    alone, beside = (model(rate, 16000, keep=keep, seed=0) for keep in ("spikes", model.outputs))
    np.testing.assert_array_equal(alone["spikes"].events, beside["spikes"].events)


def test_the_synapse_and_the_generator_apart_are_the_whole():
    cf, ihc = potentials(19)
    whole = bs.Bruce2018()(ihc, FS, cf=cf, keep=("rate", "spikes"), seed=4)
    apart = bs.Bruce2018Generator()(whole["rate"].values, FS, seed=4)
    np.testing.assert_array_equal(apart["spikes"].events, whole["spikes"].events)


def statistics(spikes, params):
    """What the statistical cases hold, for one channel and fibre."""
    trials, (start, end) = spikes.trials, np.round(np.multiply(params["window"], FS))
    events = spikes.events[np.argsort(spikes.events["trial"], kind="stable")]
    inside = events[(events["sample"] >= start) & (events["sample"] < end)]
    sample, trial = inside["sample"], inside["trial"]
    found = {"mean_rate": len(inside) / trials / (end - start) * FS}
    intervals = np.where(np.diff(trial) == 0, np.diff(sample), np.nan)
    if "isi_bin" in params:
        edges = np.arange(41) * round(params["isi_bin"] * FS) - 0.5
        found["isi"] = np.histogram(intervals, edges)[0] / trials
        windows = start + np.round(np.multiply(params["fano_windows"], FS))
        counts = np.array([np.bincount(trial[sample < edge], None, trials) for edge in windows])
        found["fano"] = counts.var(axis=1, ddof=1) / counts.mean(axis=1)
    if "psth_bin" in params:
        width = round(params["psth_bin"] * FS)
        counts = np.bincount(events["sample"] // width, None, spikes.samples // width)
        found["psth"] = counts / trials / params["psth_bin"]
        found["vector_strength"] = abs(np.exp(2j * np.pi * params["vs_hz"] * sample / FS).mean())
    if params.get("serial"):
        pairs = np.stack([intervals[:-1], intervals[1:]])
        found["isi_correlation"] = np.corrcoef(pairs[:, np.isfinite(pairs.sum(axis=0))])[0, 1]
    return found


@pytest.mark.parametrize("case", ["rate_level", "silence_noise_off", "silence_noise_on", "tone"])
def test_statistics_match_the_authors(simd, case):
    data = golden("bruce2018", f"stats_{case}")
    params, scores = data["params"], []
    for row, fiber in np.ndindex(data["mean_rate"].shape):
        model = bs.Bruce2018(**params["fibres"][fiber], noise=params["noise"])
        options = {"cf": data["cf"][[row]], "trials": 2 * params["trials"], "seed": 3 * row + fiber}
        spikes = model(data["input"][[row]], FS, **options)["spikes"]
        for key, value in statistics(spikes, params).items():
            expected, error = data[key][row, fiber], data[f"{key}_se"][row, fiber]
            # A histogram's bin with few events has no normal error.
            judged = expected >= 5 * error if key in ("isi", "psth") else np.True_
            judged &= error > 0
            scores.append((value - expected)[judged] / (error[judged] * np.sqrt(1.5)))
            assert np.all(abs(scores[-1]) < 5), (key, row, fiber)
    assert np.sqrt(np.mean(np.concatenate(scores) ** 2)) < 1.3


@pytest.mark.parametrize(
    ("law", "expected"),
    [("approximate", [116.79, 108.35, 105.35]), ("exact", [117.41, 109.71, 83.44])],
)
def test_rate_in_silence(law, expected):
    rate = rate_of(bs.Bruce2018(spont=70, power_law=law, noise=False), np.zeros(1001000), 1000)
    np.testing.assert_allclose(rate[[0, 10000, 1000000]], expected, atol=0.02)


def test_limited_release_sites_make_intervals_anticorrelated_and_noise_makes_counts_vary():
    params = {"window": [0, 2], "isi_bin": 0.001, "fano_windows": [2], "serial": True}
    silence, options = np.zeros((1, 2 * FS)), {"cf": [1500], "trials": 800, "seed": 0}
    quiet, noisy = (
        statistics(bs.Bruce2018(spont=70, noise=on)(silence, FS, **options)["spikes"], params)
        for on in (False, True)
    )
    assert quiet["mean_rate"] == pytest.approx(69.2, abs=0.8)
    assert quiet["isi_correlation"] == pytest.approx(-0.063, abs=0.015)
    assert quiet["fano"] == pytest.approx(0.50, abs=0.12)
    assert noisy["fano"] == pytest.approx(1.38, abs=0.3)


@pytest.mark.parametrize(("spont", "rate"), [(0.1, 70), (4, 146), (70, 180)])
def test_a_low_tone_locks_the_spikes_behind_the_cochlea(spont, rate):
    ear = bs.Pipeline([bs.Zilany2014(cf=500, species="cat"), bs.Bruce2018(spont=spont)])
    spikes = ear(tone(500, 60, 0.1), FS, trials=1000, seed=0)["spikes"]
    found = statistics(spikes, {"window": [0.02, 0.1], "psth_bin": 0.002, "vs_hz": 500})
    assert found["mean_rate"] == pytest.approx(rate, abs=5)
    assert found["vector_strength"] == pytest.approx(0.775, abs=0.015)


def test_the_population_has_the_published_distributions():
    spont, t_abs, t_rel = bs.Bruce2018(fibers=bs.Fibers(100, 100, 100)).population(100)
    classes = [(0.1, 0.1, 0.001, 0.2), (4, 4, 0.2, 18), (70, 30, 18, 180)]
    for drawn, (mean, deviation, *limits) in zip(np.hsplit(spont, 3), classes, strict=True):
        assert limits[0] == drawn.min() < drawn.max() <= limits[1]
        quartiles = mean + deviation * np.array([-0.6745, 0, 0.6745])
        np.testing.assert_allclose(
            np.percentile(drawn, [25, 50, 75]), quartiles, atol=deviation / 20
        )
    slowness = (t_abs - 208.5e-6) / 483e-6
    np.testing.assert_allclose(t_rel, 131e-6 + 763e-6 * slowness)
    np.testing.assert_allclose(np.percentile(slowness, [0, 30, 100]), [0, 0.3, 1], atol=0.01)


def test_a_fibre_is_the_same_neuron_until_the_population_seed_changes():
    model = bs.Bruce2018(fibers=bs.Fibers(2, 2, 3), noise=False)
    spont = model.population(5).spont
    cf, ihc = potentials(5)
    for seed in (0, 1):
        rates = model(ihc, FS, cf=cf, keep="rate", channels=[3], trials=2, seed=seed, clip=seed)
        alone = rate_of(bs.Bruce2018(spont=spont[3], noise=False), ihc[3], cf[3])
        np.testing.assert_array_equal(rates["rate"][seed, :, 0], alone)
    more = bs.Bruce2018(fibers=bs.Fibers(4, 2, 5)).population(6).spont
    np.testing.assert_array_equal(more[:5, 6:9], spont[:, 4:])
    other = bs.Bruce2018(fibers=model.fibers, population_seed=1).population(5)
    times = [other.t_abs, model.population(5).t_abs, model.population(5, ear=1).t_abs]
    assert len(np.unique(times)) == 3 * 5 * 7


def test_given_refractory_times_hold():
    model = bs.Bruce2018(spont=[50, 100], fibers=2, t_abs=[0.005, 0.001], t_rel=0)
    assert model.population(1).t_abs.tolist() == [[0.005, 0.005, 0.001, 0.001]]
    spikes = model(np.full((1, 3 * FS), 0.03), FS, cf=[1000], seed=0)["spikes"]
    shortest = [np.diff(train).min() for _, train in sorted(trains_of(spikes).items())]
    np.testing.assert_allclose(shortest, [505, 505, 105, 105], atol=5)
    drawn = bs.Bruce2018(fibers=bs.Fibers(high=2), t_abs=0.001).population(2)
    assert (drawn.t_abs == 0.001).all()


def test_a_population_survives_spelling_configs_and_pickles():
    model = bs.Bruce2018(fibers=bs.Fibers(low=1, medium=0, high=3), t_abs=0.001)
    (parsed,) = bs.Pipeline.parse("bruce2018:fibers=1/0/3:t_abs=0.001").models
    assert parsed == model == pickle.loads(pickle.dumps(model))
    assert repr(parsed) == "Bruce2018(fibers=Fibers(low=1, medium=0, high=3), t_abs=0.001)"


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: bs.Bruce2018(spont=0), "spont must be from"),
        (lambda: bs.Bruce2018(t_abs=0.7), "t_abs must be .* seconds"),
        (lambda: bs.Bruce2018(t_rel=[0.001, 0.002]), "one for each spont"),
        (lambda: bs.Bruce2018(mapping="soft"), "did you mean 'softplus'"),
        (lambda: bs.Fibers(low=-1), "low must be a whole number"),
        (lambda: bs.Fibers(high=2.5), "high must be a whole number"),
        (lambda: bs.Bruce2018().population(0), "channels must be"),
        (lambda: bs.Bruce2018().population(1, ear=2), "ear must be"),
        (lambda: bs.Bruce2018Generator()(np.ones((1, 9)), 100), "at least 1000 Hz"),
        (lambda: bs.Pipeline([bs.Zilany2014(), bs.Bruce2018Generator()]), "between them"),
    ],
)
def test_bad_parameters_name_their_cause(make, cause):
    with pytest.raises(ValueError, match=cause):
        make()
