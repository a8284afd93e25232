import numpy as np
import pytest

import basilar as bs
from basilar.reference import zilany2014 as reference
from support import assert_streams_exactly, golden, noise, on_threads

FS = 100_000
SPECIES = ["cat", "human_shera", "human_glasberg"]
CASES = [
    "click_cat",
    "click_human",
    "levels_cat",
    "levels_shera",
    "chirp_glasberg",
    "noise_impaired",
    "speech_shera",
    "noise_cat_200k",
    "low_cf_500k",
]


def golden_case(case):
    data = golden("zilany2014", case)
    return data, {"cf": data["cf"]} | {k: data["params"][k] for k in ("species", "cohc", "cihc")}


def worst_peak_error(actual, expected):
    return np.max(abs(np.asarray(actual, float) - expected).max(-1) / abs(expected).max(-1))


def pascals(db):
    return 20e-6 * 10 ** (np.asarray(db) / 20)


def steady(hz, db, output, **parameters):
    """The last 50 ms of the response to a tone at CF, (levels, time)."""
    t = np.arange(FS // 8) / FS
    tones = np.outer(
        pascals(db), np.sqrt(2) * np.sin(2 * np.pi * hz * t) * np.minimum(t / 0.005, 1)
    )
    out = bs.Zilany2014(cf=hz, **parameters)(tones, FS, keep=output)[output]
    return out.values[:, 0, -FS // 20 :].astype(float)


def db_spl(signal):
    return 20 * np.log10(signal.std(-1) / 20e-6)


@pytest.mark.parametrize("case", CASES)
def test_matches_golden(case, simd):
    data, parameters = golden_case(case)
    ear = bs.Pipeline([bs.Zilany2014(**parameters)], fs=data["fs"])
    out = ear(data["input"], data["fs"], keep=("ihc", "bm"))
    for name in {"ihc", "bm"} & set(data):
        assert worst_peak_error(out[name], data[name]) < 1e-4


@pytest.mark.parametrize("case", CASES)
def test_reference_matches_golden(case):
    data, parameters = golden_case(case)
    out = reference.zilany2014(data["input"], data["fs"], **parameters)
    for name in set(out) & set(data):
        assert worst_peak_error(out[name], data[name]) < 1e-6


@pytest.mark.parametrize(
    ("species", "top", "fs"),
    [("cat", 40000, 200_000), ("human_shera", 20000, FS), ("human_glasberg", 20000, 441_000)],
)
def test_any_cf_and_health_match_reference(species, top, fs, simd):
    cohc, cihc = np.random.default_rng(0).uniform(0, 1.5, (2, 70)).clip(max=1)
    parameters = {"cf": np.geomspace(125, top, 70), "species": species, "cohc": cohc, "cihc": cihc}
    x = noise(fs // 100, rms=pascals(65))
    out = bs.Pipeline([bs.Zilany2014(**parameters)], fs=fs)(x, fs, keep=("ihc", "bm"))
    expected = reference.zilany2014(x, fs, **parameters)
    assert worst_peak_error(out["ihc"], expected["ihc"]) < 1e-4
    assert worst_peak_error(out["bm"], expected["bm"]) < 1e-4


@pytest.mark.parametrize(
    ("species", "gains"),
    [
        ("cat", [-24.61, -10.08, -3.30, -0.52, -12.92, -10.39, -17.74]),
        ("human_shera", [-23.99, -10.45, -6.05, -9.91, -8.51, -14.43, -29.17]),
    ],
)
def test_middle_ear_gain(species, gains):
    response = np.fft.rfft(reference.middle_ear(np.eye(1, 4000)[0], FS, species), FS)
    measured = 20 * np.log10(abs(response[[125, 500, 1000, 2000, 4000, 8000, 16000]]))
    np.testing.assert_allclose(measured, gains, atol=0.01)


@pytest.mark.parametrize(
    ("species", "q10"),
    [
        ("cat", [2.16, 3.09, 5.76, 8.96]),
        ("human_shera", [5.34, 6.60, 9.85, 13.41]),
        ("human_glasberg", [3.41, 4.12, 4.85, 5.21]),
    ],
)
def test_sharpness_of_tuning(species, q10):
    click, cf = 1e-4 * np.eye(1, 10000)[0], np.array([500, 1000, 4000, 10000])
    bm = bs.Zilany2014(cf=cf, species=species)(click, FS, keep="bm")["bm"].values.astype(float)
    me = reference.middle_ear(click, FS, species)
    gain = abs(np.fft.rfft(bm, FS)[:, 100:20000] / np.fft.rfft(me, FS)[100:20000])
    width = np.sum(gain > gain.max(-1, keepdims=True) / np.sqrt(10), -1)
    np.testing.assert_allclose(cf / width, q10, rtol=0.015)


@pytest.mark.parametrize(
    ("cf", "loss_db", "mean_mv", "ripple_mv"),
    [
        (500, 23.1, 21.3, 39.9),
        (1000, 40.4, 7.7, 19.9),
        (4000, 54.7, 14.2, 0.86),
        (1e4, 55.7, 11.3, 0),
    ],
)
def test_amplifier_gain_and_potential(cf, loss_db, mean_mv, ripple_mv):
    healthy, dead = (db_spl(steady(cf, 0, "bm", species="cat", cohc=c)) for c in (1, 0))
    assert healthy - dead == pytest.approx(loss_db, abs=0.06)
    millivolts = 1000 * steady(cf, 60, "ihc", species="cat")
    assert millivolts.mean() == pytest.approx(mean_mv, abs=0.06)
    assert millivolts.std() == pytest.approx(ripple_mv, rel=0.005, abs=0.006)


def test_compression():
    levels = db_spl(steady(4000, np.arange(0, 101, 20), "bm", species="cat"))
    np.testing.assert_allclose(levels, [-25.0, -5.0, 13.5, 24.0, 29.3, 32.9], atol=0.06)


def test_c2_takes_over_with_opposite_phase():
    ihc = steady(1000, [90, 95, 100, 105], "ihc", species="cat")
    fundamental = np.fft.rfft(ihc)[:, 50] * 2 / ihc.shape[-1]
    np.testing.assert_allclose(1000 * abs(fundamental), [58, 41, 17, 122], atol=0.6)
    assert abs(np.angle(fundamental[2] / fundamental[1], deg=True)) == pytest.approx(176, abs=1)


def test_blocks_equal_one_call_even_where_the_model_is_chaotic(simd):
    x = noise(3000, rms=pascals(110))
    assert_streams_exactly(bs.Zilany2014(num_channels=37), x, FS, keep=("ihc", "bm"))


def test_a_channel_depends_on_nothing_else(simd):
    x, ear = noise(3000, rms=pascals(110)), bs.Zilany2014(num_channels=90)
    whole = ear(x, FS, keep=("ihc", "bm"), threads=1)
    for name in ("ihc", "bm"):
        some = ear(x, FS, keep=name, channels=[1, 20, 89])[name]
        np.testing.assert_array_equal(some, whole[name].values[[1, 20, 89]])
        with on_threads(2):
            np.testing.assert_array_equal(ear(x, FS, keep=name, threads=2)[name], whole[name])


@pytest.mark.parametrize("species", SPECIES)
@pytest.mark.parametrize("fs", [FS, 500_000])
def test_stays_bounded_from_silence_to_130_db(species, fs, simd):
    t = np.arange(10000) / fs
    loud = [np.sign(np.sin(2 * np.pi * hz * t)) for hz in (60, 700, 5000, 30000)]
    x = np.array([0 * t, *pascals(130) * np.array([*loud, noise(len(t), rms=1)]), 1999 * (t == 0)])
    top = 40000 if species == "cat" and fs > FS else 20000
    ear = bs.Pipeline([bs.Zilany2014(num_channels=16, high_hz=top, species=species)], fs=fs)
    out = ear(x, fs, keep=("ihc", "bm"))
    assert not out["ihc"].values[0].any()
    assert abs(out["ihc"].values).max() < 5
    assert abs(out["bm"].values).max() < 2000


def test_default_channels_and_working_rate():
    out = bs.Zilany2014()(noise(160), 16000)["ihc"]
    assert (out.fs, out.unit, out.values.shape) == (FS, "V", (64, 1000))
    np.testing.assert_array_equal(out.cf, bs.erb_space(125, 7200, 64))
    assert bs.Zilany2014()(noise(480), 48000)["ihc"].cf[-1] == 16000
    assert bs.Zilany2014(cf=30000, species="cat")(noise(960), 96000)["ihc"].fs == 200_000


def test_is_spelled_for_the_command_line():
    (model,) = bs.Pipeline.parse("zilany2014:cf=500/2000:species=cat:cohc=0.5/1").models
    assert model == bs.Zilany2014(cf=[500, 2000], species="cat", cohc=[0.5, 1])
    assert "cihc" not in repr(model)


@pytest.mark.parametrize(
    ("parameters", "fs", "cause"),
    [
        ({"cf": [100, 1000]}, FS, "125 to 20000 Hz in the human ear, not 100"),
        ({"cf": [21000]}, FS, "125 to 20000"),
        ({"low_hz": 50}, FS, "low_hz must be from 125"),
        ({"high_hz": 41000, "species": "cat"}, FS, "125 to 40000"),
        ({"cf": [30000], "species": "cat"}, FS, "149500 to 500000"),
        ({}, 48000, "100000 to 500000"),
        ({}, 600_000, "100000 to 500000"),
        ({"species": "human"}, FS, "human_shera"),
        ({"cohc": 1.1}, FS, "cohc must be from 0 to 1"),
        ({"cihc": -0.1}, FS, "cihc must be from 0 to 1"),
        ({"cihc": np.nan}, FS, "finite"),
        ({"cf": [500, 1000, 2000], "cohc": [1, 0]}, FS, "each of the 3 CFs"),
    ],
)
def test_bad_parameters_are_refused(parameters, fs, cause):
    with pytest.raises(ValueError, match=cause):
        bs.Pipeline([bs.Zilany2014(**parameters)], fs=fs)(noise(10), fs)
