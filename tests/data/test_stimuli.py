import numpy as np
import pytest

import basilar as bs


def test_a_tone_has_its_level_ramps_and_silences():
    sound = bs.tone(1000, 94, 0.05, 48000, ramp=0.005, before=0.01, after=0.02)
    assert sound.duration == 0.08
    t = np.arange(2400) / 48000
    envelope = (1 - np.cos(np.pi * np.minimum(np.minimum(t, t[::-1]) / 0.005, 1))) / 2
    expected = 1.002374 * np.sqrt(2) * envelope * np.sin(2000 * np.pi * t)
    np.testing.assert_allclose(sound, np.pad(expected, (480, 960)), atol=2e-6)


def test_lists_give_a_batch():
    by_level, by_frequency = bs.tone(500, [-np.inf, 30, 60]), bs.tone([500, 700], 60)
    np.testing.assert_array_equal(by_level.samples[2], by_frequency.samples[0])
    assert not by_level.samples[0].any()
    assert bs.GammatoneSlaney(cf=500)(by_level)["bm"].shape == (3, 1, 5000)


def test_clicks_are_peak_equivalent():
    single, train = bs.click(80, before=0.001), bs.click(80, 0.03, 44100, rate=100)
    assert np.flatnonzero(single).tolist() == list(range(100, 110))
    assert single.samples.max() == pytest.approx(bs.tone(1000, 80).samples.max())
    assert np.flatnonzero(train)[::4].tolist() == [0, 441, 882]


def test_noise_has_its_level_band_and_seed():
    options = {"low_hz": 500, "high_hz": 2000, "ramp": 0}
    sound = bs.noise(60, 1, 16000, seed=1, **options)
    assert sound.level == pytest.approx(60, abs=1e-4)
    power = abs(np.fft.rfft(sound.samples.astype(float))) ** 2
    assert power[500:2001].sum() / power.sum() > 1 - 1e-9
    assert power[500:1250].sum() / power.sum() == pytest.approx(0.5, abs=0.05)
    np.testing.assert_array_equal(bs.noise(60, 1, 16000, seed=1, **options), sound)
    assert not np.array_equal(bs.noise(60), bs.noise(60))


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: bs.tone(8000, 60, fs=16000), "frequency"),
        (lambda: bs.tone(1000, np.nan), "level"),
        (lambda: bs.tone(1000, 60, 0.004), "ramps"),
        (lambda: bs.tone(1000, 60, -1), "duration"),
        (lambda: bs.tone([1, 2], [3, 4, 5]), "do not pair"),
        (lambda: bs.click(60, rate=1e5), "gap"),
        (lambda: bs.click(60, width=1), "width"),
        (lambda: bs.noise(60, high_hz=1e6), "band"),
        (lambda: bs.noise(60, low_hz=101, high_hz=102), "too short"),
    ],
)
def test_bad_stimuli_are_refused(make, cause):
    with pytest.raises(ValueError, match=cause):
        make()
