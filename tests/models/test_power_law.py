"""What holds for both synapses with power-law adaptation."""

from itertools import islice

import numpy as np
import pytest

import basilar as bs
from basilar.reference import bruce2018, power_law, zilany2014_synapse
from power_law_support import (
    FS,
    golden_rows,
    peak_error,
    potentials,
    random_bits,
    rate_of,
    trains_of,
)
from support import assert_same, assert_streams_exactly, golden, noise, on_threads

REFERENCES = {bs.Bruce2018: bruce2018, bs.Zilany2014Synapse: zilany2014_synapse}
MAPPED = ["map_softplus", "map_exponential", "map_boltzmann"]
QUIET = [
    *[(bs.Bruce2018, case) for case in ["burst", "exact", "fibres", "rate_200k", *MAPPED]],
    *[(bs.Zilany2014Synapse, case) for case in ["burst", "fibres", "replay_200k"]],
]
NOISY = [
    (bs.Bruce2018, "replay"),
    (bs.Bruce2018, "speech_noise"),
    (bs.Zilany2014Synapse, "exact_noise"),
]
each_synapse = pytest.mark.parametrize("synapse", REFERENCES)
each_law = pytest.mark.parametrize("law", ["approximate", "exact"])


@pytest.mark.parametrize(("synapse", "case"), QUIET + NOISY)
def test_reference_matches_the_authors(synapse, case):
    data = golden(synapse.name, case)
    for ihc, cf, parameters, given_noise, expected in golden_rows(data):
        rate = REFERENCES[synapse].synapse(ihc, data["fs"], cf, noise=given_noise, **parameters)
        assert peak_error(rate, expected) < 1e-6


@pytest.mark.parametrize(("synapse", "case"), QUIET)
def test_rate_matches_the_authors(simd, synapse, case):
    data = golden(synapse.name, case)
    for ihc, cf, parameters, _, expected in golden_rows(data):
        rate = rate_of(synapse(noise=False, **parameters), ihc, cf, data["fs"])
        assert peak_error(rate, expected) < 1e-4


@pytest.mark.parametrize(("synapse", "case"), NOISY)
def test_inputs_of_the_noisy_cases_match_the_reference(simd, synapse, case):
    for ihc, cf, parameters, _, _ in golden_rows(golden(synapse.name, case)):
        expected = REFERENCES[synapse].synapse(ihc, FS, cf, **parameters)
        assert peak_error(rate_of(synapse(noise=False, **parameters), ihc, cf), expected) < 1e-4


@pytest.mark.parametrize(("synapse", "case"), NOISY)
def test_reference_noise_matches_the_authors(synapse, case):
    data = golden(synapse.name, case)
    deviation = bruce2018.noise_deviation if synapse is bs.Bruce2018 else None
    deviation = deviation or zilany2014_synapse.NOISE_DEVIATION.get
    for row, (ihc, cf, parameters, expected, _) in enumerate(golden_rows(data)):
        count = power_law.steps(len(ihc), FS, cf)
        fine = power_law.fine_noise(data["noise_coarse"][row], count)
        assert peak_error(deviation(parameters["spont"]) * fine, expected[:count]) < 1e-6


@each_synapse
@pytest.mark.parametrize("fs", [100000, 130000, 500000])
@pytest.mark.parametrize("samples", [1, 9, 131, 1003])
def test_edges_of_short_inputs_that_start_away_from_rest(synapse, fs, samples):
    # The CFs have lead-ins of every phase, down to some that are shorter than the filter.
    cf = [803, 1100, 1777, 7000, 23000, 40000]
    ihc = 0.004 + noise((len(cf), samples), rms=0.002)
    rates = synapse(noise=False)(ihc, fs, cf=cf, keep="rate")["rate"]
    for row, hz in enumerate(cf):
        assert peak_error(rates[row], REFERENCES[synapse].synapse(ihc[row], fs, hz)) < 1e-4


@each_synapse
@each_law
def test_every_fibre_of_every_channel_has_its_own_rate(simd, synapse, law):
    cf, ihc = potentials(19, 1500)
    spont = [100, 0.1, 4]
    model = synapse(spont=spont, fibers=2, power_law=law, noise=False)
    rates = model(ihc, FS, cf=cf, keep="rate")["rate"]
    assert rates.shape == (6, 19, 1500)
    for fiber, row in [(0, 3), (1, 18), (2, 16), (3, 5), (4, 15), (5, 10)]:
        expected = REFERENCES[synapse].synapse(
            ihc[row], FS, cf[row], spont[fiber // 2], power_law=law
        )
        assert peak_error(rates[fiber, row], expected) < 1e-4


def test_the_exact_law_stays_exact_over_seconds():
    ihc = np.tile(potentials(19)[1][10], 75) * np.repeat(noise(30, rms=1) > 0, 10000)
    rate = rate_of(bs.Bruce2018(power_law="exact", noise=False), ihc, 2000)
    assert peak_error(rate, bruce2018.synapse(ihc, FS, 2000, power_law="exact")) < 2e-5


def test_the_exact_law_goes_on_adapting_for_minutes():
    # In silence a path's output falls as 1 / (1 + gain ln(age / offset)), to first order.
    stream = bs.Bruce2018(power_law="exact", noise=False).stream(FS, cf=[1000], keep="rate")
    second = np.zeros((1, FS), np.float32)
    last = [stream.process(second)["rate"][0, -1] for _ in range(200)][-1]
    expected = 300 / (1 + 0.15 * np.log(2e6 / 4.5)) + 300 / (1 + 1000 * np.log(2e6 / 1000))
    assert last == pytest.approx(expected, rel=0.005)


def drawn_noise(count, *key):
    """The core's noise at 10 Hz: a sum of first-order processes."""
    variances = [0.03136, 0.29370, 0.15804, 0.12636, 0.09425, 0.07184, 0.05434]
    variances += [0.04116, 0.03130, 0.02349, 0.01840, 0.01174, 0.01654, 0.02748]
    memory = np.exp(-1 / np.append(4.0 ** np.arange(-1, 12), np.inf))
    lags = np.array([0, 1, 2, 10, 1000, 10**6])
    covariance = memory ** lags[:, None] @ variances
    np.testing.assert_allclose(covariance, power_law.noise_autocovariance(lags), rtol=0.007)

    bits = np.array(list(islice(random_bits(*key), 16 * count)), np.uint64).reshape(-1, 16)[:, :14]
    radius = np.sqrt(-2 * np.log(((bits >> 33) + 0.5) / 2**31))
    processes = radius * np.cos(np.pi * (bits & 0xFFFFFF) / 2**24)
    for m in range(1, count):
        processes[m] = memory * processes[m - 1] + np.sqrt(1 - memory**2) * processes[m]
    return processes @ np.sqrt(variances)


@each_law
@pytest.mark.parametrize(
    ("synapse", "spont", "deviation"),
    [
        *[(bs.Bruce2018, *pair) for pair in [(0.1, 1), (0.2, 10), (19, 10), (70, 35)]],
        *[(bs.Zilany2014Synapse, *pair) for pair in [(0.1, 3), (4, 30), (100, 200)]],
    ],
)
def test_noise_is_fractional_and_of_the_published_size(synapse, spont, deviation, law):
    cf, ihc = [300, 1000], np.full((2, 40000), 0.0005)
    model = synapse(spont=spont, power_law=law)
    rate = model(ihc, FS, cf=cf, keep="rate", seed=5)["rate"][1]
    coarse = drawn_noise(20, 5, 0, int.from_bytes(b"noise"), 0, 1, 0, 0)
    fine = deviation * power_law.fine_noise(coarse, power_law.steps(40000, FS, 1000))
    expected = REFERENCES[synapse].synapse(ihc[1], FS, 1000, spont, power_law=law, noise=fine)
    assert abs(rate - expected).max() < 0.005 * deviation


def test_reference_noise_has_its_autocovariance():
    rng = np.random.default_rng(0)
    draws = np.array([power_law.coarse_noise(16, rng) for _ in range(10000)])
    covariance = (draws[:, :1] * draws[:, [0, 1, 2, 10]]).mean(axis=0)
    np.testing.assert_allclose(covariance, [1, 0.7411, 0.6301, 0.4544], atol=0.05)


@each_synapse
@each_law
def test_blocks_change_nothing(simd, synapse, law):
    cf, ihc = potentials(5)
    model = synapse(fibers=bs.Fibers(1, 2, 4), power_law=law)
    assert_streams_exactly(model, ihc, FS, cf=cf, keep=model.outputs, seed=3, trials=2)


@each_synapse
@pytest.mark.parametrize("has_noise", [False, True])
def test_threads_channels_and_kept_outputs_change_nothing(simd, synapse, has_noise):
    cf, ihc = potentials(19)
    model = synapse(fibers=bs.Fibers(3, 4, 16), noise=has_noise)
    options = {"cf": cf, "seed": 1, "trials": 3}
    whole = model(ihc, FS, threads=1, **options)
    with on_threads(5):
        assert_same(model(ihc, FS, threads=5, **options), whole)
    picked = [2, 3, 17]
    some = model(ihc, FS, channels=picked, keep=model.outputs, **options)["spikes"]
    renamed = {(picked[key[0]], *key[1:]): train for key, train in trains_of(some).items()}
    assert renamed == {k: v for k, v in trains_of(whole["spikes"]).items() if k[0] in picked}


@each_synapse
def test_the_stream_holds_back_what_it_says(synapse):
    stream = synapse().stream(FS, cf=[1000], keep="rate")
    given = np.cumsum([stream.process(np.zeros((1, 1)))["rate"].shape[-1] for _ in range(300)])
    held = np.arange(1, 301) - given
    assert held.max() == 119
    assert stream.latency == pytest.approx(0.0012)


@each_synapse
def test_fibres_channels_trials_ears_and_clips_are_independent(synapse):
    ear = bs.Pipeline([bs.Carfac(ears=2), synapse(fibers=3)])
    silence = np.zeros((2, 50000), np.float32)
    options = {"channels": [20, 21, 22], "trials": 3, "seed": 0}
    results = [ear(silence, FS, clip=clip, keep=("spikes", "rate"), **options) for clip in (0, 1)]
    assert results[0]["rate"].shape == (2, 3, 3, 3, 50000)
    rates = np.reshape([result["rate"][..., ::1000] for result in results], (108, -1))
    assert len(np.unique(rates, axis=0)) == 108
    # Counts in 1 ms bins vary less than their mean, unless trains have spikes in common.
    samples = np.concatenate([result["spikes"].events["sample"] for result in results])
    counts = np.bincount(samples // 100)[50:]
    assert 0.75 < counts.var() / counts.mean() < 1.15


@each_synapse
def test_a_generator_takes_each_trial_from_that_trial_of_the_rate(synapse):
    for generator in (bs.Jackson(fibers=40), bs.Bruce2018Generator(fibers=40)):
        chain = bs.Pipeline([synapse(spont=[4, 100]), generator])
        keep = (f"{synapse.name}.rate", f"{generator.name}.spikes")
        result = chain(np.zeros((1, 30000)), FS, cf=[1000], keep=keep, trials=20, seed=2)
        events = result[keep[1]].events
        assert result[keep[1]].fibers == 80
        counts = np.bincount(events["trial"] * 2 + events["fiber"] // 40).reshape(20, 2)
        for kind in range(2):
            rates = result[keep[0]][:, kind, 0].mean(axis=-1)
            assert np.corrcoef(counts[:, kind], rates)[0, 1] > 0.75


@each_synapse
@pytest.mark.parametrize("volts", [-1e12, -0.5, 1e-40, 0.5, 1e12])
def test_any_finite_input_gives_finite_outputs(synapse, volts):
    ihc = np.zeros((2, 3000), np.float32)
    ihc[0], ihc[1, 1000:1500] = volts, volts
    mappings = ["identity", "softplus", "exponential", "boltzmann"]
    for extra in [{"mapping": m} for m in mappings] if synapse is bs.Bruce2018 else [{}]:
        model = synapse(spont=[0.1, 100], **extra)
        result = model(ihc, FS, cf=[1, 30000], keep=model.outputs, seed=0)
        for name in model.outputs[1:]:
            assert np.all(np.isfinite(result[name].values) & (result[name].values >= -1e-30))


@each_synapse
def test_no_input_gives_no_output(synapse):
    result = synapse()(np.zeros((1, 0)), FS, cf=[1000], keep=("spikes", "rate"))
    assert (len(result["spikes"]), result["rate"].shape) == (0, (1, 0))


@each_synapse
def test_sound_is_brought_to_100_khz(synapse):
    chain = bs.Pipeline([bs.GammatoneSlaney(num_channels=4), synapse()])
    assert chain(noise(441), 44100)["spikes"].fs == 100000


@each_synapse
@pytest.mark.parametrize(
    ("parameters", "options", "cause"),
    [
        ({}, {"fs": 48000}, "multiple of 10 kHz"),
        ({}, {"fs": 125000}, "multiple of 10 kHz"),
        ({}, {"cf": None}, "cf="),
        ({"fibers": 0}, {}, "number of fibers"),
        ({"fibers": bs.Fibers()}, {}, "number of fibers"),
        ({"fibers": bs.Fibers(2**30, 2**30, 2**30)}, {}, "number of fibers"),
        ({"fibers": [1, 2]}, {}, "one count, or three"),
        ({"fibers": [5, -1, 2]}, {}, "fibers must be at least 0, not -1"),
        ({"fibers": bs.Fibers(high=2), "spont": 4}, {}, "not both"),
        ({"fibers": 10**5}, {"trials": 10**5}, "spike trains"),
        ({"fibers": 5 * 10**6}, {}, "spike trains"),
        ({"fibers": 10**6}, {"keep": "rate"}, "too much memory"),
        ({"spont": 200}, {}, "spont must be"),
        ({"power_law": "exat"}, {}, "did you mean 'exact'"),
    ],
)
def test_bad_requests_name_their_cause(synapse, parameters, options, cause):
    with pytest.raises(ValueError, match=cause):
        synapse(**parameters)(np.zeros((1, 10)), **{"fs": FS, "cf": [1000]} | options)
