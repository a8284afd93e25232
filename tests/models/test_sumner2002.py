import numpy as np
import pytest

import basilar as bs
from basilar.reference import sumner2002 as reference
from support import assert_streams_exactly, golden, noise

CASES = ["click_small", "tones", "all_fibres", "speech", "voltage_steps"]


def worst_error(actual, expected):
    """The largest difference in a channel over its peak, or over 100/s."""
    difference = abs(np.asarray(actual, float) - expected)
    return np.max(difference / np.maximum(expected.max(axis=-1, keepdims=True), 100))


def golden_rates(data):
    others = {name: data[f"rate_{name.lower()}"] for name in data["params"]["other_fibres"]}
    return ({data["params"]["fibre"]: data["rate"]} | others).items()


def reference_rate(potential, fs, fiber, start=reference.RESTING_POTENTIAL):
    return reference.release_rate(
        reference.release_constant(potential, fs, fiber, start), fs, fiber
    )


def sine(rms, fs, seconds):
    return np.outer(rms, np.sqrt(2) * np.sin(2000 * np.pi * np.arange(round(seconds * fs)) / fs))


@pytest.mark.parametrize("case", CASES)
def test_matches_golden(case, simd):
    data = golden("sumner2002", case)
    for fiber, rate in golden_rates(data):
        model = bs.Sumner2002(fiber=fiber, input=data["params"]["input"])
        out = model(data["input"], data["fs"], keep=("ihc", "rate"))
        assert worst_error(out["rate"], rate) < 5e-4
        np.testing.assert_allclose(out["ihc"], data.get("ihc", data["input"]), rtol=0, atol=1e-6)


@pytest.mark.parametrize("case", CASES)
def test_reference_matches_golden(case):
    data = golden("sumner2002", case)
    potential, start = data["input"], data["input"][:, 0]
    if data["params"]["input"] == "velocity":
        potential, start = reference.receptor_potential(data["input"], data["fs"]), -0.05
        np.testing.assert_allclose(potential, data["ihc"], rtol=0, atol=1e-8)
    for name, rate in golden_rates(data):
        fiber = reference.FIBERS[name.lower()]
        assert worst_error(reference_rate(potential, data["fs"], fiber, start), rate) < 2e-7


@pytest.mark.parametrize(("fs", "channels"), [(20000, 1), (44100, 37), (192000, 100), (10**6, 7)])
def test_any_fiber_and_bank_matches_reference(fs, channels, simd):
    velocity = noise((channels, 2000), rms=1) * np.geomspace(1e-2, 1e-7, channels)[:, None]
    fiber = reference.Fiber(g_ca=6e-9, c_thr=1e-11, M=17)
    out = bs.Sumner2002(cilia_gain_db=9, **fiber._asdict())(velocity, fs, keep=("ihc", "rate"))
    potential = reference.receptor_potential(velocity, fs, cilia_gain_db=9)
    np.testing.assert_allclose(out["ihc"], potential, rtol=0, atol=1e-6)
    assert worst_error(out["rate"], reference_rate(potential, fs, fiber)) < 5e-4


def test_each_channel_starts_from_its_own_first_potential(simd):
    potential = np.linspace(-0.06, 0, 20)[:, None] + noise((20, 500), rms=1e-3)
    expected = reference_rate(potential, 22050, reference.FIBERS["hsr"], potential[:, 0])
    assert worst_error(bs.Sumner2002(input="potential")(potential, 22050)["rate"], expected) < 5e-4


# Spontaneous and adapted rates at 1e-6, 1e-5, 1e-4 and 1e-3 m/s; threshold in dB above HSR's.
FIBER_TYPES = {
    "hsr": (49.564, [69.1, 336.4, 354.4, 355.5], 0),
    "msr": (0, [0.5, 264.4, 349.3, 352.9], 7.6),
    "h1": (101.973, [109.7, 327.3, 353.4, 354.8], 3.6),
    "h2": (30.211, [32.8, 214.0, 279.3, 282.1], 8.4),
    "m1": (17.124, [20.6, 312.4, 450.1, 456.7], 7.3),
    "m2": (3.867, [8.7, 228.1, 313.2, 317.0], 7.2),
    "l1": (0, [0, 92.0, 260.2, 272.3], 16.3),
    "lsr": (0, [0, 92.0, 260.2, 272.3], 16.3),
    "l2": (0, [0, 66.5, 195.0, 204.2], 17.0),
}


@pytest.mark.parametrize("fiber", FIBER_TYPES)
def test_adapted_rates_and_threshold(fiber):
    spontaneous, adapted, threshold = FIBER_TYPES[fiber]
    around = 9.73e-7 * 10 ** ((threshold + np.array([-0.5, 0.5])) / 20)
    velocity = sine([1e-6, 1e-5, 1e-4, 1e-3, *around], 100000, 0.3)
    velocity[:, :250] *= np.sin(np.pi / 2 * np.arange(250) / 250) ** 2
    rate = bs.Sumner2002(fiber)(velocity, 100000)["rate"].values.astype(float)
    np.testing.assert_allclose(rate[:4, 20000:].mean(axis=1), adapted, atol=0.15)
    below, above = rate[4:, :5000].mean(axis=1)
    assert below < spontaneous + 20 < above


@pytest.mark.parametrize("fs", [20000, 100000, 10**6])
@pytest.mark.parametrize("fiber", FIBER_TYPES)
def test_silence_stays_at_the_spontaneous_rate(fiber, fs):
    rate = bs.Sumner2002(fiber)(np.zeros((1, fs // 2)), fs)["rate"].values
    np.testing.assert_allclose([rate.min(), rate.max()], FIBER_TYPES[fiber][0], rtol=1e-3)


def test_a_loud_tone_gives_one_rate_at_every_sample_rate():
    rates = [
        bs.Sumner2002()(sine([1e-2], fs, 0.3), fs)["rate"][0, fs // 5 :]
        for fs in (20000, 22050, 100000)
    ]
    assert min(rate.min() for rate in rates) >= 0
    assert np.ptp([rate.mean() for rate in rates]) < 1e-3 * 355


@pytest.mark.parametrize("kind", ["velocity", "potential"])
def test_stays_finite_and_positive_for_any_input(kind, simd):
    model = bs.Sumner2002(release="quantal", input=kind, input_gain=1e15, g_ca=1e-6, M=100)
    out = model(noise((9, 3000), rms=1e11), 20000, keep=("ihc", "rate", "spikes"))
    assert np.isfinite(out["ihc"]).all()
    assert 0 <= out["rate"].values.min() <= out["rate"].values.max() < 1e7


def test_blocks_equal_one_call(simd):
    chain = bs.Pipeline([bs.GammatoneSlaney(num_channels=37), bs.Sumner2002()])
    assert_streams_exactly(chain, noise(3000), 48000, keep=("ihc", "rate"))
    potential = noise((5, 1000), rms=0.01) - 0.05
    assert_streams_exactly(bs.Sumner2002(input="potential"), potential, 48000, cf=np.arange(1, 6))


def test_without_the_filter_the_working_rate_is_raised_only_where_needed():
    chain = bs.Pipeline.parse("gammatone_slaney,sumner2002:fiber=L1:adapter=gain")
    assert [chain.working_rate(fs) for fs in (8000, 16000, 22050)] == [24000, 32000, 22050]


def test_motion_is_emphasized_by_cf_and_a_potential_is_limited():
    x, cf = noise(3000, rms=0.01), np.array([250, 1000, 4000])
    slope = np.hypot(1, 2 * np.pi * cf * 2.13e-3)
    emphasis = (slope / slope[1])[:, None]
    motion, potential = bs.GammatoneSlaney(cf=cf), bs.Zilany2014(cf=cf)
    bm, ihc = motion(x, 100000)["bm"].values, potential(x, 100000)["ihc"].values
    for cochlea, parameters, kind, expected_input in [
        (motion, {"input_gain": 0.01, "adapter": "gain"}, "velocity", 0.01 * bm * emphasis),
        (motion, {"calibrate": False}, "velocity", bm),
        (motion, {"calibrate": False, "input": "potential"}, "potential", bm),
        (potential, {"input_gain": 5}, "potential", np.clip(5 * ihc - 0.05, -0.06, -0.012)),
        (potential, {"calibrate": False}, "potential", np.clip(ihc - 0.05, -0.06, -0.012)),
    ]:
        chained = bs.Pipeline([cochlea, bs.Sumner2002(**parameters)])(x, 100000)["rate"]
        alone = bs.Sumner2002(input=kind)(expected_input, 100000)["rate"]
        assert worst_error(chained, alone.values) < 5e-4


@pytest.mark.parametrize(
    ("spelling", "fs", "cause"),
    [
        ("sumner2002", 16000, "from 20000 to"),
        ("sumner2002:fiber=h3", 48000, "hsr, msr"),
        ("sumner2002:g_ca=8", 48000, "siemens"),
        ("sumner2002:c_thr=4.48", 48000, "c_thr must be"),
        ("sumner2002:M=0", 48000, "M must be"),
        ("sumner2002:M=2.5", 48000, "whole"),
        ("sumner2002:fibers=10", 48000, "need release=quantal"),
        ("sumner2002:release=quantal:fibers=0", 48000, "fibers must be"),
        ("sumner2002:release=quantal:dead_time=0.75", 48000, "in seconds"),
        ("sumner2002:input=potential:cilia_gain_db=0", 48000, "no effect"),
        ("gammatone_slaney,sumner2002:input=potential", 48000, "gives a motion"),
        ("zilany2014,sumner2002:input=velocity", 100000, "gives a potential"),
    ],
)
def test_bad_parameters_are_refused(spelling, fs, cause):
    with pytest.raises(ValueError, match=cause):
        bs.Pipeline.parse(spelling)(noise((1, 10)), fs)
