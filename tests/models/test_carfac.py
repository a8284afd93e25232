import numpy as np
import pytest

import basilar as bs
from basilar.reference import carfac as reference
from support import assert_same, assert_streams_exactly, golden, noise, on_threads, worst_rms_error

CASES = [
    "click_small_22k", "click_linear_open_22k", "tone_steps_22k", "noise_all_channels_16k",
    "speech_16k", "chirp_one_cap_44k", "noise_hwr_8k", "repeated_smoothing_8k", "synapse_48k",
    "impaired_synapse_22k", "two_ears_22k", "freeze_then_open_22k", "stage_delay_parallel_agc_48k",
    "custom_design_32k", "q_based_damping_48k", "eidos_v1_16k",
]  # fmt: skip


def golden_case(case):
    data = golden("carfac", case)
    parameters = {name.replace("fibre", "fiber"): value for name, value in data["params"].items()}
    model = bs.Carfac(ears=data["input"].ndim, **parameters)
    pascals = data["input"].astype(float) * reference.PASCALS_PER_UNIT
    return data, model, pascals, [name for name in model.outputs if name in data]


@pytest.mark.parametrize("case", CASES)
def test_matches_golden(case, simd):
    data, model, pascals, names = golden_case(case)
    out = model(pascals, data["fs"], keep=names)
    for name in names:
        np.testing.assert_allclose(out[name].cf, data["cf_all"], rtol=1e-5)
        assert worst_rms_error(out[name][..., data["rows"], :], data[name]) < 1e-3, name


@pytest.mark.parametrize("case", CASES)
def test_reference_matches_golden(case):
    data, model, pascals, names = golden_case(case)
    out = reference.carfac(pascals, data["fs"], model)
    for name in names:
        error = worst_rms_error(out[name][..., data["rows"], :], data[name])
        assert error < (1e-3 if model.legacy_cpp else 1e-6), name


def outputs_of(model):
    return model.outputs[: {"two_cap": 6, "synapse": 7}.get(model.ihc, 5)]


def assert_matches_reference(model, x, fs, tolerance, names=("ihc", "bm")):
    out, expected = model(x, fs, keep=names), reference.carfac(x, fs, model)
    for name in names:
        assert worst_rms_error(out[name], expected[name]) < tolerance, name


@pytest.mark.parametrize(
    ("fs", "parameters"),
    [
        (8000, {}),
        (11025, {"ihc": "one_cap", "legacy_cpp": True, "agc_decimation": [8, 1, 1, 1]}),
        (16000, {"ihc": "synapse", "ears": 2, "ohc_health": [1, 0.3], "agc_mix": 1}),
        (16000, {"ihc": "hwr", "stage_delay": True, "agc_tau": [0.02], "agc_decimation": [13]}),
        (22050, {"min_pole_hz": 7000, "agc_decimation": [1, 3, 1, 20]}),
        (32000, {"first_pole_angle": np.pi / 2, "erb_step": 1, "open_loop_from": 300}),
        (48000, {"zero_ratio": 1.05}),  # sound passes through every stage within a sample
        (100000, {}),
        (192000, {}),
    ],
)
def test_every_output_matches_reference(fs, parameters, simd):
    model = bs.Carfac(**parameters)
    x = noise((model.ears, max(600, fs // 100)), rms=0.2).squeeze()
    assert_matches_reference(model, x, fs, 1e-3, outputs_of(model))


@pytest.mark.parametrize(
    ("fs", "parameters"),
    [
        (22050, {"erb_step": 0.125}),
        (8000, {"erb_step": 0.25, "ihc": "synapse", "ears": 2}),
        (16000, {"linear": True, "open_loop_from": 0}),
        (16000, {"ihc": "synapse", "fiber_survival": 0.1}),
        (16000, {"agc_tau": [0.002]}),
        (768000, {}),
    ],
)
def test_designs_that_float32_gets_wrong_are_computed_properly(fs, parameters, simd):
    model = bs.Carfac(**parameters)
    x = np.tile(20 * np.sin(np.arange(700) * 0.3), (model.ears, 1)).squeeze().astype(np.float32)
    assert_matches_reference(model, x, fs, 1e-6, ["bm"])


@pytest.mark.parametrize("ihc", ["hwr", "one_cap", "two_cap", "synapse"])
def test_is_right_from_silence_to_130_db(ihc, simd):
    model = bs.Carfac(ihc=ihc)
    for fs in (8000, 48000, 192000):
        assert abs(model(np.zeros(fs // 10), fs)["ihc"]).max() < 1e-6
    assert_matches_reference(model, noise(1000, rms=62), 16000, 1e-3)


@pytest.mark.parametrize(
    ("fs", "parameters", "keep"),
    [
        (16000, {}, "ihc"),
        (48000, {"ihc": "one_cap"}, "ihc"),
        (22050, {"ihc": "synapse", "ears": 2, "open_loop_from": 1003}, ("ihc", "bm", "rate")),
        (8000, {"stage_delay": True, "agc_decimation": [20, 2, 1, 3]}, ("agc", "ohc", "receptor")),
        (8000, {"erb_step": 0.25}, "ihc"),
    ],
)
def test_blocks_equal_one_call(fs, parameters, keep, simd):
    model = bs.Carfac(**parameters)
    assert_streams_exactly(model, noise((model.ears, 1500)).squeeze(), fs, keep=keep)


@pytest.mark.parametrize("ihc", ["one_cap", "two_cap"])
@pytest.mark.parametrize("fs", [8000, 16000, 48000, 100000])
def test_an_output_does_not_depend_on_which_others_are_kept(fs, ihc, simd):
    model, x = bs.Carfac(ihc=ihc), noise(700)
    every = model(x, fs, keep=outputs_of(model))
    for name in ("ihc", "bm"):
        np.testing.assert_array_equal(model(x, fs, keep=name)[name], every[name])


@pytest.mark.parametrize("erb_step", [0.25, 0.5, 1])
@pytest.mark.parametrize("fs", [8000, 16000, 48000, 100000])
def test_frames_do_not_depend_on_a_later_model(fs, erb_step, simd):
    """Only a later model makes the kernel put its channels in order."""
    model, x = bs.Carfac(ihc="synapse", erb_step=erb_step), noise(400)
    options = {"frames": bs.Frames(0.002, 0.001), "keep": ("ihc", "bm", "rate")}
    alone = model(x, fs, **options)
    options["keep"] += ("sai",)
    chained = bs.Pipeline([model, bs.Sai(lags=4, hop=50)])(x, fs, **options)
    for name in ("ihc", "bm", "rate"):
        np.testing.assert_array_equal(chained[name], alone[name])


@pytest.mark.parametrize(
    ("fs", "parameters", "options"),
    [
        (8000, {}, {}),
        (16000, {"ihc": "one_cap", "ohc_health": 0.5}, {"channels": 7}),
        (22050, {"agc_decimation": [11, 1, 1, 1]}, {"threads": 2}),
        (48000, {}, {}),
        (48000, {"zero_ratio": 1.05}, {}),
        (100000, {}, {}),
        (48000, {"erb_step": 0.6}, {"output_fs": 12000}),
        (16000, {"open_loop_from": 100}, {}),
        (16000, {}, {"keep": "bm"}),
    ],
)
def test_a_batch_equals_single_calls(fs, parameters, options, simd):
    """Enough clips of similar length share the vector lanes, and the others run alone."""
    model = bs.Carfac(**parameters)
    options = {"frames": bs.Frames(0.004, 0.001, log=True), "threads": 1} | options
    lengths = [5000, *range(1500, 1200, -10), 700, 3, 0]
    clips = [noise(length, length, rms=0.001 * 10 ** (length % 3)) for length in lengths]
    with on_threads(options["threads"]):
        batch = model(clips, fs, **options)
    for result, clip in zip(batch, clips, strict=True):
        assert_same(result, model(clip, fs, **options))


def test_health_is_given_by_ear_or_channel_or_both():
    x, slope = noise((2, 800)), np.linspace(1, 0.2, 65)

    def ears(health):
        return bs.Carfac(ears=2, agc_mix=0, ohc_health=health)(x, 16000)["ihc"].values

    def alone(*healths):
        return [
            bs.Carfac(ohc_health=h)(ear, 16000)["ihc"] for h, ear in zip(healths, x, strict=True)
        ]

    np.testing.assert_array_equal(ears(0.5), alone(0.5, 0.5))
    np.testing.assert_array_equal(ears([0.5, 1]), alone(0.5, 1))
    np.testing.assert_array_equal(ears(slope), alone(slope, slope))
    np.testing.assert_array_equal(ears([slope, slope[::-1]]), alone(slope, slope[::-1]))


def test_a_result_can_be_recomputed_from_its_config():
    x = noise((2, 300))
    out = bs.Carfac(ears=2, ohc_health=np.linspace(0, 1, 106).reshape(2, 53), agc_tau=0.05)(x, 8000)
    assert_same(bs.Pipeline.from_config(out.config)(x, 8000), out)
    assert bs.Pipeline.parse("carfac:ihc=one_cap:legacy_cpp=true").models == (
        bs.Carfac(ihc="one_cap", legacy_cpp=True),
    )


def test_low_sample_rates_are_raised_or_refused():
    assert bs.Carfac()(noise(300), 3000)["ihc"].fs == 8000
    with pytest.raises(ValueError, match="sample rates above 3599 Hz"):
        bs.Pipeline([bs.Carfac()], fs=3000)(noise(300), 3000)


def test_a_cascade_that_blows_up_is_an_error():
    model = bs.Carfac(
        ihc="synapse", fiber_survival=0, spont_rates=[150] * 3, linear=True, min_damping=0.05
    )
    with pytest.raises(ValueError, match="unstable"):
        model(noise(8000), 16000)


@pytest.mark.parametrize(
    ("parameters", "cause"),
    [
        ({"ihc": "three_cap"}, "hwr, one_cap, two_cap, synapse"),
        ({"ears": 3}, "ears must be from 1 to 2"),
        ({"ohc_health": 1.5}, "ohc_health must be from 0 to 1"),
        ({"ohc_health": np.ones(84)}, "84 values, but there are 65 channels"),
        ({"ohc_health": np.ones((2, 65))}, "ears is 1"),
        ({"open_loop_from": -1}, "open_loop_from"),
        ({"erb_step": 0.05}, "erb_step must be about 0.1"),
        ({"erb_step": 0.125, "linear": True}, "erb_step must be about 0.15"),
        ({"erb_step": 1e-9}, "more than 2048 channels"),
        ({"min_pole_hz": 5}, "min_pole_hz must be at least 17.9"),
        ({"min_pole_hz": 7000}, "fewer than two channels"),
        ({"max_damping": 0.7}, "max_damping must be below"),
        ({"min_damping": 0.4}, "below max_damping"),
        ({"highpass_hz": 5000}, "highpass_hz must be at most"),
        ({"tau_recover1": 1e-5}, "stable only at sample rates above"),
        ({"fiber_survival": 0.5}, "needs ihc=synapse"),
        ({"ihc": "synapse", "spont_rates": [300, 6, 1]}, "spont_rates must be below 222"),
        ({"ihc": "synapse", "tau_reservoir": 1e-4}, "tau_reservoir must be at least"),
        ({"agc_decimation": [8, 2]}, "as many values as agc_tau"),
        ({"agc_decimation": [8, 0, 2, 2]}, "agc_decimation"),
        ({"agc_spread_base": [100] * 4}, "over 16 passes"),
        ({"ears": 2, "agc_mix": 100}, "agc_mix must be at most"),
    ],
)
def test_bad_parameters_are_refused(parameters, cause):
    with pytest.raises(ValueError, match=cause):
        bs.Carfac(**parameters).stream(16000)
