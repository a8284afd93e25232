import numpy as np
import pytest

import basilar as bs

A, B = bs.Sound([1.0, 2, 3, 4], 1000), bs.Sound([10.0, 20], 1000)
STEREO = bs.Sound.stack([A, B])


@pytest.mark.parametrize(
    ("sound", "samples"),
    [
        (A[1:3], [2, 3]),
        (A.select(start=0.002), [3, 4]),
        (A + B, [11, 22, 3, 4]),
        (sum([A, A, B]), [12, 24, 6, 8]),
        (B - A, [9, 18, -3, -4]),
        (np.float64(2) * B, [20, 40]),
        (2 * B / 4, [5, 10]),
        (A * np.array([0, 1, 1, 0]), [0, 2, 3, 0]),
        (B.pad(before=0.001, after=0.002), [0, 10, 20, 0, 0]),
        (bs.Sound.concatenate([B, A]), [10, 20, 1, 2, 3, 4]),
        (STEREO, [[1, 2, 3, 4], [10, 20, 0, 0]]),
        (STEREO[-3:] + B, [[12, 23, 4], [30, 20, 0]]),
        (bs.Sound.concatenate([STEREO[:1], B]), [[1, 10, 20], [10, 10, 20]]),
    ],
)
def test_gives_a_sound(sound, samples):
    assert sound.fs == 1000
    np.testing.assert_array_equal(sound.samples, np.float32(samples), strict=True)


def test_numpy_still_takes_a_sound_as_an_array():
    assert type(np.abs(A)) is type(A.samples - A) is np.ndarray
    assert np.max(A) == 4


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: A + bs.Sound([1.0], 2000), "1000 and 2000 Hz"),
        (lambda: bs.Sound.concatenate([STEREO, bs.Sound.stack([A] * 3)]), "2 and 3 channels"),
        (lambda: A[0.001:], "takes seconds"),
        (lambda: A[::2], "whole samples"),
        (lambda: A.select(end=4), "no part"),
        (lambda: A / 0, "finite"),
        (lambda: bs.mix(A, B, 0), "do not cover"),
        (lambda: bs.mix(A, 0 * A, 0), "silent"),
        (lambda: bs.modulated_tone(1000, 60, modulation_hz=40, depth=100), "depth must"),
        (lambda: bs.modulated_tone(40, 60, modulation_hz=1000), "± modulation_hz"),
    ],
)
def test_a_slip_is_named(make, cause):
    with pytest.raises((ValueError, TypeError), match=cause):
        make()


def test_a_mix_has_its_snr_over_the_part_of_the_noise_that_it_uses():
    tone = bs.tone(1000, 60, 0.2)
    noise = bs.Sound.concatenate([bs.noise(40, 0.2, seed=0), bs.noise(90, 0.2, seed=1)])
    assert (bs.mix(tone, noise, -7) - tone).level == pytest.approx(tone.level + 7, abs=1e-3)


@pytest.mark.parametrize("depth", [0, 0.5, 1])
def test_a_modulated_tone_has_its_level_and_sidebands(depth):
    sound = bs.modulated_tone(1000, 60, 0.1, modulation_hz=50, depth=depth, ramp=0)
    spectrum = np.abs(np.fft.rfft(sound.samples))
    assert sound.level == pytest.approx(60, abs=1e-3)
    assert spectrum[[95, 105]] / spectrum[100] == pytest.approx(depth / 2, abs=1e-5)
