import numpy as np
import pytest
from matplotlib.figure import Figure

import basilar as bs
from basilar.plot import auditory_image
from basilar.reference.sai import sai as reference
from support import assert_same, assert_streams_exactly, golden, noise, on_threads

CASES = ["pulse_train_16k", "speech_22k"]
SMALL = {"lags": 50, "future_lags": 10, "window": 64, "triggers": 2, "hop": 40}


def peak_error(actual, expected):
    assert actual.shape == expected.shape
    return abs(actual - expected).max() / abs(expected).max()


def pulses(period, length):
    return 0.2 * (np.arange(length) % period == 0)


@pytest.mark.parametrize("case", CASES)
def test_matches_golden(case, simd):
    data = golden("sai", case)
    image = bs.Sai(**data["params"])(data["input"], data["fs"], cf=data["cf"])["sai"]
    assert peak_error(image, data["sai"].T) < 1e-6
    np.testing.assert_array_equal(image.cf, data["cf"])


@pytest.mark.parametrize("case", CASES)
def test_reference_matches_golden(case):
    data = golden("sai", case)
    assert peak_error(reference(data["input"], **data["params"]), data["sai"].T) < 1e-6


@pytest.mark.parametrize(
    ("lags", "future_lags", "window", "triggers", "hop"),
    [
        (1, 0, 2, 1, 1),
        (17, 16, 3, 4, 5),
        (300, 0, 21, 3, 7),
        (40, 7, 130, 1, 1000),
        (33, 5, 64, 5, 33),
    ],
)
def test_any_shape_matches_reference(lags, future_lags, window, triggers, hop, simd):
    shape = {
        "lags": lags,
        "future_lags": future_lags,
        "window": window,
        "triggers": triggers,
        "hop": hop,
    }
    x = noise((19, 2100), rms=1)
    x[:, 700:1200] = -abs(x[:, 700:1200])  # no trigger to be found
    x[:, 1500:1700] = 1  # ties
    assert peak_error(bs.Sai(**shape)(x, 8000)["sai"], reference(x, **shape)) < 1e-6


def test_a_pulse_train_gives_ridges_one_period_apart():
    data = golden("sai", "pulse_train_16k")
    image = bs.Sai(**data["params"])(data["input"], data["fs"])["sai"]
    last = image[..., -1]
    for ridge in (51, 179):
        assert (last[ridge - 5 : ridge + 6].argmax(axis=0) == 5).all()
    np.testing.assert_allclose(image.lags[[51, 179]], [-1 / 125, 0])


def test_silence_gives_a_zero_image(simd):
    assert not bs.Sai()(np.zeros((3, 2000)), 16000)["sai"].values.any()


@pytest.mark.parametrize("fs", [8000, 22050, 48000])
def test_defaults_show_the_pitch_at_any_rate(fs):
    period = fs // 150
    image = bs.Pipeline.parse("carfac,sai")(pulses(period, fs // 4), fs)["sai"]
    assert image.shape == (round(0.035 * fs), len(image.cf), 12)
    np.testing.assert_allclose(image.times, 0.02 * np.arange(1, 13))
    summary = image[..., -1].mean(axis=1)
    assert summary[period // 2 : 3 * period // 2].argmax() + period // 2 == period


def test_seconds_mean_the_same_as_samples():
    x = noise((2, 500))
    seconds = {f"{name}_seconds": SMALL[name] / 8000 for name in SMALL if name != "triggers"}
    assert_same(bs.Sai(**seconds)(x, 8000), bs.Sai(**SMALL)(x, 8000))


@pytest.mark.parametrize(
    ("chain", "source", "output"),
    [
        ("carfac", None, "ihc"),
        ("carfac", "bm", "bm"),
        ("carfac:ihc=synapse", "rate", "rate"),
        ("gammatone_cooke:num_channels=20", "env", "env"),
        ("baumgarte", None, "ihc"),
        ("zilany2014:cf=500/2000", None, "ihc"),
        ("gammatone_slaney:num_channels=5,meddis1986", None, "rate"),
        ("zilany2014:cf=500/2000,bruce2018", None, "rate"),
    ],
)
def test_follows_any_signal_as_if_alone(chain, source, output):
    models = [*bs.Pipeline.parse(chain).models, bs.Sai(source=source, **SMALL)]
    out = bs.Pipeline(models)(noise(300), 16000, keep=(output, "sai"), seed=0)
    alone = bs.Sai(**SMALL)(out[output].values, out[output].fs)["sai"]
    np.testing.assert_array_equal(out["sai"].values, alone.values, strict=True)
    assert out["sai"].unit == out[output].unit


def test_blocks_and_channels_change_nothing(simd):
    ear, x = bs.Pipeline([bs.Carfac(ears=2), bs.Sai(**SMALL)]), noise((2, 1500))
    assert_streams_exactly(ear, x, 8000)
    whole = ear(x, 8000, threads=1)["sai"]
    assert whole.shape == (2, 50, 53, 37)
    some = ear(x, 8000, channels=[3, 4, 40])["sai"]
    np.testing.assert_array_equal(some, whole[..., [3, 4, 40], :])


@pytest.mark.parametrize("cochlea", [bs.Carfac(ears=2), bs.GammatoneSlaney()])
def test_threads_change_nothing(cochlea, simd):
    """Each thread repeats a CARFAC, so it is divided only before an image that costs more."""
    ear = bs.Pipeline([cochlea, bs.Sai(lags=400, window=400, hop=40)])
    x = noise((2, 1500) if ear.ears == 2 else 1500)
    alone = ear(x, 8000, threads=1)
    with on_threads(2):
        assert_same(ear(x, 8000, threads=2), alone)


def test_is_saved_and_drawn_with_its_lags(tmp_path):
    out = bs.Pipeline.parse("carfac,sai")(pulses(80, 2000), 8000)
    out.save(tmp_path / "image.npz")
    image = bs.Result.load(tmp_path / "image.npz")["sai"]
    np.testing.assert_array_equal(image.lags, out["sai"].lags)
    film, frame = Figure().subplots(2)
    assert image.plot(film).get_ylim() == pytest.approx((0, 35), abs=0.1)
    assert film.images[0].get_array().shape == (280, 12)
    assert auditory_image(image, 0.1, frame).get_xlim() == film.get_ylim()
    np.testing.assert_array_equal(frame.images[0].get_array(), image[..., 4].T)


def test_a_history_longer_than_its_room_matches_reference(simd):
    shape = {"lags": 30_000, "future_lags": 100, "window": 64, "triggers": 2, "hop": 7000}
    x = noise((2, 50_000))
    assert peak_error(bs.Sai(**shape)(x, 16000)["sai"], reference(x, **shape)) < 1e-6


def test_frames_too_large_for_a_whole_block_come_a_few_at_a_time():
    shape = {"lags": 70_000, "future_lags": 0, "window": 2, "triggers": 1, "hop": 2}
    x = noise((1, 41))
    assert peak_error(bs.Sai(**shape)(x, 16000)["sai"], reference(x, **shape)) < 1e-6


def test_a_sound_shorter_than_a_hop_gives_no_frames():
    image = bs.Sai()(noise((2, 100)), 16000)["sai"]
    assert image.shape == (560, 2, 0)
    assert not image.plot(Figure().subplots()).images


@pytest.mark.parametrize(
    ("parameters", "cause"),
    [
        ({"lags": 0}, "lags must be from 1 .* samples"),
        ({"lags": 0.035}, "whole number"),
        ({"lags": 10, "lags_seconds": 0.01}, "not both"),
        ({"lags": 10, "future_lags": 10}, "fewer than lags"),
        ({"hop_seconds": 1e-9}, "hop, in samples at 16000 Hz"),
        ({"window": 1}, "window"),
        ({"triggers": 0}, "triggers"),
        ({"lags": 4_000_000}, "MB"),
        ({"lags": 100_000, "triggers": 1000}, "million steps"),
        ({"source": "nap"}, "no signal 'nap'.*ihc, bm"),
        ({"source": 3}, "must be a name"),
    ],
)
def test_bad_parameters_are_refused(parameters, cause):
    with pytest.raises(ValueError, match=cause):
        bs.Pipeline([bs.Carfac(), bs.Sai(**parameters)])(noise(10), 16000)
