import numpy as np
import pytest
from scipy.signal import resample_poly

import basilar as bs
from basilar.reference.frames import frames as reference
from support import assert_same, assert_streams_exactly, noise

BANK = bs.GammatoneSlaney(num_channels=21)


@pytest.mark.parametrize("window", ["hann", "hamming", "none"])
@pytest.mark.parametrize(
    ("fs", "length", "hop"),
    [
        (16000, 0.025, 0.01),
        (44100, 0.025, 0.01),
        (8000, 0.002, 0.02),
        (8000, 0.01, 1 / 8000),
        (48000, 0.3, 0.1),
    ],
)
def test_frames_match_reference(window, fs, length, hop, simd):
    x = noise(fs // 2)
    framed = BANK(x, fs, frames=bs.Frames(length, hop, window))["bm"]
    np.testing.assert_allclose(
        framed, reference(BANK(x, fs)["bm"], fs, length, hop, window), rtol=1e-5
    )
    assert framed.fs == fs / round(hop * fs)


@pytest.mark.parametrize(("length", "fs"), [(0.025, 16000), (3, 320_000)])
def test_a_steady_tone_reads_its_true_rms(length, fs):
    tone = np.sqrt(2) * np.sin(2 * np.pi * 1000 * np.arange(round((length + 0.2) * fs)) / fs)
    framed = bs.GammatoneSlaney(cf=1000)(tone, fs, frames=bs.Frames(length, 0.1))["bm"]
    assert framed[0, -1] == pytest.approx(1, rel=2e-5)


def test_a_frame_is_timed_at_its_centre():
    framed = BANK(noise(1600), 16000, frames=bs.Frames())["bm"]
    np.testing.assert_allclose(framed.times, (199.5 + 160 * np.arange(8)) / 16000)


def test_log_has_a_floor(simd):
    x = np.concatenate([np.zeros(800, np.float32), noise(800)])
    plain = BANK(x, 16000, frames=bs.Frames())["bm"]
    logged = BANK(x, 16000, frames=bs.Frames(log=True, floor=1e-6))["bm"]
    np.testing.assert_allclose(logged, np.log(np.maximum(plain, 1e-6)), rtol=1e-6)
    assert (plain[:, 0] == 0).all()
    assert logged.unit == "ln Pa"


@pytest.mark.parametrize(
    ("samples", "count"), [(0, 0), (1, 0), (399, 0), (400, 1), (559, 1), (560, 2)]
)
def test_only_whole_frames_are_given(samples, count):
    assert BANK(noise(samples), 16000, frames=bs.Frames())["bm"].shape == (21, count)


@pytest.mark.parametrize(
    "options",
    [
        {"frames": bs.Frames(log=True)},
        {"frames": bs.Frames(0.2, 0.001)},
        {"frames": bs.Frames(0.001, 0.03)},
        {"output_fs": 4000},
        {"output_fs": 11025},
        {"output_fs": 100},
        {"output_fs": 2000, "frames": bs.Frames()},
    ],
)
def test_blocks_equal_one_call(options, simd):
    assert_streams_exactly(BANK, noise(5000), 16000, **options)


@pytest.mark.parametrize(("fs", "output_fs"), [(48000, 16000), (44100, 16000), (16000, 100)])
@pytest.mark.parametrize("samples", [1, 37, 9000])
def test_output_rate_matches_a_polyphase_filter(fs, output_fs, samples, simd):
    full = BANK(noise(samples), fs, keep="env")["env"]
    thin = BANK(noise(samples), fs, keep="env", output_fs=output_fs)["env"]
    expected = resample_poly(full.values.astype(float), output_fs, fs, axis=1, padtype="edge")
    assert thin.fs == output_fs
    # SciPy's phases differ from unit gain by up to 7e-4; ours are each normalised.
    np.testing.assert_allclose(thin, expected, atol=1e-3 * full.values.max())


@pytest.mark.parametrize(
    ("spelling", "keep"),
    [
        ("gammatone_slaney:num_channels=5,meddis1986", ["rate"]),
        ("gammatone_slaney:num_channels=5,sumner2002:fiber=msr", ["rate"]),
        ("zilany2014:num_channels=5,bruce2018", ["rate", "mean_rate", "var_rate"]),
        ("zilany2014:num_channels=5,zilany2014_synapse", ["rate", "mean_rate", "var_rate"]),
        ("gammatone_cooke:num_channels=5,meddis1986,bruce2018_generator", ["mean_rate"]),
        ("carfac:ihc=synapse", ["rate"]),
    ],
)
def test_a_lower_output_rate_keeps_a_rate_at_or_above_zero_and_keeps_its_mean(spelling, keep, simd):
    bursts = np.tile(bs.tone(300, 80, 0.02, 16000, before=0.02, after=0.02).samples, 2)
    chain = bs.Pipeline.parse(spelling, keep=keep, output_fs=1000, seed=0)
    thin, linear = chain(bursts, 16000), chain(bursts, 16000, allow_negative=True)
    for name in keep:
        assert linear[name].values.min() < 0 <= thin[name].values.min()
        np.testing.assert_allclose(
            thin[name].values.mean(axis=-1), linear[name].values.mean(axis=-1), rtol=0.01, atol=0.01
        )
    assert_streams_exactly(chain, bursts, 16000, ["random"])
    assert_same(bs.Pipeline.from_config(linear.config)(bursts, 16000), linear)


def test_a_nerve_can_give_ten_values_a_second():
    chain = bs.Pipeline.parse("gammatone_slaney:cf=1000,meddis1986", output_fs=10)
    np.testing.assert_allclose(chain(np.zeros(8000), 16000)["rate"], [[64.768] * 5], rtol=1e-4)


def test_output_rate_does_not_alias():
    tone = np.sin(2 * np.pi * 6000 * np.arange(16000) / 16000)
    thin = bs.GammatoneSlaney(cf=6000)(tone, 16000, output_fs=8000)["bm"]
    assert abs(thin[0, 1000:-1000]).max() < 2e-3


@pytest.mark.parametrize(
    ("frames", "cause"),
    [
        ({"length": 0}, "length"),
        ({"hop": float("nan")}, "hop"),
        ({"hop": 1e-6}, "hop in samples"),
        ({"length": 1e-4}, "length in samples"),
        ({"length": 1e9}, "too long"),
        ({"length": 3, "hop": 1e-4}, "hops long"),
        ({"window": "han"}, "hann, hamming, none"),
        ({"floor": 0}, "floor"),
    ],
)
def test_bad_frames_are_refused(frames, cause):
    with pytest.raises(ValueError, match=cause):
        BANK(noise(10), 16000, frames=bs.Frames(**frames))


@pytest.mark.parametrize("output_fs", [0, 1, 16001, 100.5, float("nan")])
def test_bad_output_rates_are_refused(output_fs):
    with pytest.raises(ValueError, match="output_fs"):
        BANK(noise(10), 16000, output_fs=output_fs)
