"""The authors' own test values (google/carfac), at 22050 Hz. They count channels from the base."""

import numpy as np
import pytest

import basilar as bs
from basilar.reference import carfac as reference
from support import noise, worst_rms_error

FS = 22050
UNIT = reference.PASCALS_PER_UNIT


def spectrum_db(response, size):
    return 20 * np.log10(abs(np.fft.rfft(np.asarray(response, float), size)) + 1e-50)


def peak_of(db):
    """The bin and height of the parabola through the highest three bins."""
    top = db.argmax()
    left, middle, right = db[top - 1 : top + 2]
    shift = (left - right) / (2 * (left - 2 * middle + right))
    return top + shift, middle - (left - right) * shift / 4


def sine(amplitude, seconds):
    return UNIT * amplitude * np.sin(2 * np.pi * 1000 * np.arange(round(seconds * FS)) / FS)


@pytest.mark.parametrize(
    ("fs", "channels", "lowest"),
    [(8000, 53, 33.842), (16000, 65, 34.626), (22050, 71, 30.923), (44100, 83, 34.623),
     (48000, 84, 40.413), (100000, 98, 30.979)],
)  # fmt: skip
def test_channels_follow_from_the_rate(fs, channels, lowest):
    cf = bs.Carfac()(np.zeros(1), fs)["ihc"].cf
    assert (len(cf), cf[0], cf[-1]) == pytest.approx((channels, lowest, 0.425 * fs), abs=1e-3)


@pytest.mark.parametrize(
    ("k", "peak_hz", "gain_db", "width_hz"),
    [(10, 5604, 39.34, 705.6), (20, 3245, 55.61, 429.8), (30, 1809, 60.46, 248.1),
     (40, 965, 59.18, 138.7), (50, 477, 52.81, 74.8), (60, 195, 38.98, 37.5), (70, 32, 7.95, 14.6)],
)  # fmt: skip
def test_tuning(k, peak_hz, gain_db, width_hz):
    model = bs.Carfac(linear=True, open_loop_from=0)
    db = spectrum_db(model(UNIT * np.eye(1, 16384)[0], FS, keep="bm")["bm"][-1 - k], 32768)
    place, height = peak_of(db)
    first, last = np.flatnonzero(db > height - 3)[[0, -1]]
    low = np.interp(height - 3, db[[first - 1, first]], [first - 1, first])
    high = np.interp(height - 3, db[[last + 1, last]], [last + 1, last])
    assert place * FS / 32768 == pytest.approx(peak_hz, abs=1)
    assert height == pytest.approx(gain_db, abs=0.01)
    assert (high - low) * FS / 32768 == pytest.approx(width_hz, abs=0.1)


@pytest.mark.parametrize(
    ("ihc", "losses_db"),
    [
        ("one_cap",
         {64: 0.264, 58: 0.986, 49: 7.309, 38: 31.644, 28: 27.214, 16: 13.823, 2: 3.565}),
        ("two_cap",
         {64: 0.258, 58: 0.963, 49: 7.224, 38: 31.373, 28: 26.244, 16: 12.726, 2: 3.212}),
        ("synapse",
         {64: 0.238, 58: 0.942, 49: 7.249, 28: 22.514, 16: 7.691}),
    ],
)  # fmt: skip
def test_a_tone_turns_the_gain_down(ihc, losses_db, simd):
    """The authors probe in linear mode, which cannot be switched on midway here. So the damping
    that the tone leaves is read out, and the linear cascade's response follows from it."""
    tone = np.concatenate([np.zeros(FS // 2), sine(0.1, 2)])
    model = bs.Carfac(ihc=ihc, open_loop_from=len(tone))
    adapted = model(tone, FS, keep="undamping")["undamping"][::-1, -1].astype(float)
    cascade = reference.Cascade(model, FS)
    z = np.exp(2j * np.pi * np.fft.rfftfreq(2048))

    def peaks_db(undamping):
        r, a, hc = (v[:, None] for v in (cascade.r0 + undamping, cascade.a, cascade.h * cascade.c))
        gain = cascade.gain_parabola(undamping / cascade.range)[:, None]
        stages = gain * (1 + hc * r * z / (z**2 - 2 * r * a * z + r**2))
        bm = np.cumprod(stages, axis=0) * (z - 1) / (z - 1 + cascade.highpass)
        return np.array([peak_of(20 * np.log10(abs(bm[k]) + 1e-50))[1] for k in losses_db])

    loss = peaks_db(cascade.range) - peaks_db(adapted)
    np.testing.assert_allclose(loss, list(losses_db.values()), atol=0.01)


@pytest.mark.parametrize(
    ("level", "bm_db", "nap", "rates"),
    [
        (0, -45.14, 0.0006, (50.1, 6.0, 1.0)),
        (20, -25.76, 0.0506, (57.0, 7.1, 1.2)),
        (40, -12.29, 0.4589, (156.7, 56.5, 12.3)),
        (60, -3.02, 0.7671, (195.1, 166.7, 113.2)),
        (80, 4.47, 0.9026, (203.2, 189.6, 171.9)),
        (100, 12.93, 0.9807, (207.6, 198.3, 189.0)),
    ],
)
def test_compression(level, bm_db, nap, rates, simd):
    tone = sine(np.sqrt(2) * 10 ** ((level - 104) / 20), 0.5)
    steady = np.s_[..., -1 - 39, -2205:]
    out = bs.Carfac()(tone, FS, keep=("bm", "ihc"))
    assert 10 * np.log10(np.mean(out["bm"][steady] ** 2)) == pytest.approx(bm_db, abs=0.01)
    assert out["ihc"][steady].mean() == pytest.approx(nap, abs=1e-4)
    rate = bs.Carfac(ihc="synapse")(tone, FS, keep="rate")["rate"]
    np.testing.assert_allclose(rate[steady].mean(axis=-1), rates, atol=0.06)


def test_two_ears_with_the_same_sound_each_equal_one(simd):
    x = noise(2000)
    both = bs.Carfac(ears=2)(np.array([x, x]), FS)["ihc"]
    np.testing.assert_array_equal(both, [bs.Carfac()(x, FS)["ihc"]] * 2)


def test_sound_in_one_ear_turns_the_other_down():
    faint = noise(8000, rms=1e-4)
    right = [
        bs.Carfac(ears=2)(np.array([left, faint]), FS, keep="bm")["bm"][1, 30, 4000:].std()
        for left in (faint, noise(8000, 1, rms=0.2))
    ]
    assert right[1] < right[0] / 2


def test_stage_delay_shifts_each_channel_by_its_place(simd):
    x = noise(1000)
    prompt, late = (
        bs.Carfac(linear=True, open_loop_from=0, stage_delay=delay)(x, FS, keep="bm")["bm"][::-1]
        for delay in (False, True)
    )
    shifted = [np.pad(row, (k, 0))[: len(x)] for k, row in enumerate(prompt)]
    assert worst_rms_error(late, shifted) < 1e-6


@pytest.mark.parametrize("fs", [16000, 44100])
def test_low_hz_and_high_hz_bound_the_channels_at_any_rate(fs):
    ihc = bs.Carfac(low_hz=100, high_hz=6000)(bs.tone(1000, 30, 0.1, fs))["ihc"]
    assert (len(ihc.cf), ihc.cf[-1], ihc.unit) == (57, 6000, "a.u.")
    assert 100 < ihc.cf[0] < 116
    assert ihc.cf[ihc.values.mean(1).argmax()] == pytest.approx(1000, rel=0.1)


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"high_hz": 8000}, "Nyquist"),
        ({"low_hz": 500, "high_hz": 400}, "fewer than two channels lie between low_hz"),
        ({"low_hz": 100, "min_pole_hz": 50}, "not both"),
    ],
)
def test_an_impossible_band_is_refused(given, cause):
    with pytest.raises(ValueError, match=cause):
        bs.Carfac(**given)(np.zeros(9), 16000)
