import numpy as np
import pytest

import basilar as bs
from basilar.reference import baumgarte as reference
from support import assert_streams_exactly, golden, noise

FS = 100_000
PASCALS = 20e-6  # the unit of the golden inputs
SWITCHED = ["linear", "passive", "uncoupled", "oval_window"]
CASES = ["click_small", "tone1k_20db", "tone1k_60db", "tone1k_100db", "chirp_112k"]
CASES += ["speech_100k", "noise_96k_241", *SWITCHED]


def load_case(case):
    """The golden data, the model's parameters, and the index of the stored values."""
    data = golden("baumgarte", case)
    parameters = dict(data["params"])
    rows, step = np.array(parameters.pop("sections")) - 1, parameters.pop("step")
    return data, parameters, np.s_[rows, ::step]


def run(x, fs=FS, keep=("bm", "ihc"), **parameters):
    return bs.Pipeline([bs.Baumgarte(**parameters)], fs=fs)(x, fs, keep=keep)


def errors(actual, expected):
    """Relative RMS error: pooled, and in the worst row within 60 dB of the strongest."""
    wrong = np.linalg.norm(np.asarray(actual, float) - expected, axis=-1)
    size = np.linalg.norm(np.asarray(expected, float), axis=-1)
    audible = size > 1e-3 * size.max()
    return np.linalg.norm(wrong) / np.linalg.norm(size), np.max(wrong[audible] / size[audible])


def assert_close(actual, expected):
    pooled, row = errors(actual, expected)
    assert pooled < 1e-3
    assert row < 3e-2


@pytest.mark.parametrize("case", CASES)
def test_matches_golden(case, simd):
    data, parameters, stored = load_case(case)
    out = run(data["input"] * PASCALS, data["fs"], **parameters)
    for name in ("bm", "ihc"):
        np.testing.assert_allclose(out[name].cf[stored[0]], data["cf"], rtol=1e-9)
        assert_close(out[name].values[stored], data[name])


@pytest.mark.parametrize("case", ["original_tone", "original_impulses"])
def test_matches_the_authors_program(case, simd):
    data, parameters, stored = load_case(case)
    ihc = run(data["input"] * PASCALS, data["fs"], **parameters)["ihc"]
    assert errors(ihc.values[stored], data["ihc"])[0] < 1e-2


@pytest.mark.parametrize("case", CASES)
def test_reference_matches_golden(case):
    data, parameters, stored = load_case(case)
    bm, ihc = reference.Ear(data["fs"], **parameters)(data["input"].astype(float) * PASCALS)
    assert errors(bm[stored], data["bm"])[0] < 1e-6
    assert errors(ihc[stored], data["ihc"])[0] < 1e-6


def test_blocks_equal_one_call(simd):
    assert_streams_exactly(bs.Baumgarte(), noise(1500), FS, keep=("bm", "ihc"))


def test_outputs_do_not_depend_on_what_else_is_kept(simd):
    x, rows = noise(500), [0, 17, 90, 250]
    both = run(x)
    for name in ("bm", "ihc"):
        some = bs.Baumgarte()(x, FS, keep=name, channels=rows)[name]
        np.testing.assert_array_equal(some, both[name].values[rows])
        np.testing.assert_array_equal(some.cf, both[name].cf[rows])


@pytest.mark.parametrize(
    ("fs", "parameters"),
    [
        (8000, {"num_sections": 2}),
        (FS, {"num_sections": 33}),
        (16000, {"num_sections": 129, "coupling": False, "nonlinear": False}),
        (42200, {}),
        (FS, {"num_sections": 256, "input_at": "oval_window", "feedback": False}),
        (FS, {"num_sections": 257}),
        (400_000, {"num_sections": 280}),
        (1_000_000, {}),
    ],
)
def test_any_design_matches_reference(fs, parameters, simd):
    x = noise(2000, rms=0.002)
    out, (bm, ihc) = run(x, fs, **parameters), reference.Ear(fs, **parameters)(x)
    assert_close(out["bm"], bm)
    assert_close(out["ihc"], ihc)


def tone_response(hz, level, fs=FS, **parameters):
    """The RMS of each output in each section, over the last 50 ms of a 150 ms tone."""
    t = np.arange(round(0.15 * fs)) / fs
    x = np.sqrt(2) * PASCALS * 10 ** (level / 20) * np.sin(2 * np.pi * hz * t)
    out = run(x * np.minimum(t / 0.005, 1), fs, **parameters)
    steady = np.s_[:, -round(0.05 * fs) :]
    return {name: np.sqrt(np.mean(out[name].values[steady] ** 2, 1)) for name in ("bm", "ihc")}


@pytest.mark.parametrize(
    ("level", "ihc", "ihc_section", "bm", "bm_section"),
    [
        (0, 0.04136, 91, 0.002097, 89),
        (20, 0.2857, 91, 0.01495, 89),
        (40, 1.088, 92, 0.06302, 90),
        (60, 2.682, 93, 0.2023, 92),
        (80, 5.355, 94, 0.7009, 94),
        (100, 9.867, 94, 3.509, 98),
    ],
)
def test_compresses_and_the_peak_moves_to_the_base(level, ihc, ihc_section, bm, bm_section):
    rms = tone_response(1000, level)
    assert (rms["ihc"].max(), rms["bm"].max()) == pytest.approx((ihc, bm), rel=2e-3)
    assert (rms["ihc"].argmax() + 1, rms["bm"].argmax() + 1) == (ihc_section, bm_section)


def test_passive_cochlea_is_64_db_less_sensitive():
    rms = tone_response(1000, 0, feedback=False)["ihc"]
    assert (rms.max(), rms.argmax() + 1) == (pytest.approx(2.61e-5, rel=3e-3), 99)


@pytest.mark.parametrize(("hz", "section"), [(250, 29), (4000, 182), (10000, 227)])
def test_place_of_a_tone(hz, section):
    assert tone_response(hz, 40)["ihc"].argmax() + 1 == section


@pytest.mark.parametrize(
    ("fs", "peaks"),
    [
        (44100, [0.377, 0.197, 0.0092]),
        (64000, [0.355, 0.321, 0.0363]),
        (200000, [0.239, 0.311, 0.293]),
    ],
)
def test_gain_depends_on_the_rate(fs, peaks):
    actual = [tone_response(hz, 20, fs)["ihc"].max() for hz in (1000, 4000, 10000)]
    assert actual == pytest.approx(peaks, rel=0.01)


def test_does_not_oscillate_by_itself():
    out = run(1000 * PASCALS * np.eye(1, FS // 2)[0])
    assert max(abs(out[name].values[:, 45000:]).max() for name in ("bm", "ihc")) < 1e-6
    assert not run(np.zeros(1000))["ihc"].values.any()


@pytest.mark.parametrize("coupling", [True, False])
@pytest.mark.parametrize(("sections", "fs"), [(175, 8007), (251, 42181), (280, 118552)])
def test_linear_amplifiers_are_stable_at_the_lowest_rate(sections, fs, coupling):
    ear = bs.Pipeline([bs.Baumgarte(sections, nonlinear=False, coupling=coupling)], fs=fs)
    rms = ear(np.eye(1, 400_000)[0], fs, frames=bs.Frames())["ihc"].values.max(axis=0)
    assert rms[-1] < 1e-3 * rms[0]


def test_right_at_130_db(simd):
    x = noise(3000, rms=63)
    out, (bm, ihc) = run(x), reference.Ear(FS)(x)
    assert_close(out["bm"], bm)
    assert_close(out["ihc"], ihc)
    with pytest.raises(ValueError, match="130 dB SPL"):
        run(2 * x)


@pytest.mark.parametrize(
    ("sections", "input_fs", "fs"), [(251, 16000, FS), (251, 192000, FS), (280, 48000, 200_000)]
)
def test_working_rate(sections, input_fs, fs):
    ihc = bs.Baumgarte(sections)(noise(input_fs // 100), input_fs)["ihc"]
    assert (ihc.fs, ihc.values.shape) == (fs, (sections, fs // 100))


@pytest.mark.parametrize(
    ("fs", "parameters", "cause"),
    [
        (42000, {}, "from 42181 to 1000000"),
        (2_000_000, {}, "from 42181 to 1000000"),
        (1500, {"num_sections": 10}, "from 8000 to"),
        (FS, {"num_sections": 1}, "from 2 to 280"),
        (FS, {"num_sections": 281}, "from 2 to 280"),
        (FS, {"input_at": "eardrum"}, "oval_window"),
    ],
)
def test_unstable_or_unknown_designs_are_refused(fs, parameters, cause):
    with pytest.raises(ValueError, match=cause):
        run(noise(10), fs, **parameters)


@pytest.mark.parametrize(
    ("parameters", "twin_sections"), [({"feedback": False}, 251), ({"num_sections": 60}, 130)]
)
def test_a_synapse_is_calibrated_on_a_healthy_cochlea_that_hears_1_khz(parameters, twin_sections):
    x, cochlea = noise(1000, rms=0.2), bs.Baumgarte(**parameters)
    expected = 11.9 / tone_response(1000, 10, num_sections=twin_sections)["ihc"].max()
    measured, given = (
        bs.Pipeline([cochlea, bs.Meddis1986(input_gain=gain)])(x, FS)["rate"]
        for gain in (None, expected)
    )
    np.testing.assert_allclose(measured, given, rtol=0.03, atol=1)
