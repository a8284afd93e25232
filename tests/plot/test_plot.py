import numpy as np
import pytest
from matplotlib.figure import Figure

import basilar as bs
from spike_support import from_dense


def axes():
    return Figure().subplots()


@pytest.mark.parametrize("options", [{}, {"frames": bs.Frames()}, {"keep": "env"}])
def test_a_tone_is_drawn_at_its_time_frequency_and_level(options):
    t = np.arange(32000) / 16000
    burst = 0.02 * np.sqrt(2) * np.sin(2 * np.pi * 1000 * t) * ((t > 1.2) & (t < 1.4))
    (signal,) = bs.GammatoneSlaney(num_channels=200)(burst, 16000, **options).values()
    ax = signal.plot(axes())
    image = np.asarray(ax.images[0].get_array())
    left, right, *_ = ax.images[0].get_extent()
    times = np.linspace(left, right, image.shape[1])
    row = image.mean(axis=1, where=abs(times - 1.3) < 0.05).argmax()
    heights = {label.get_text(): label.get_position()[1] for label in ax.get_yticklabels()}
    assert row == pytest.approx(heights["1000"], abs=1)
    assert times[image[row] > 54][[0, -1]] == pytest.approx([1.2, 1.4], abs=0.015)
    peak_db = 63 if "keep" in options else 60
    power = np.mean(10 ** (image[row][abs(times - 1.32) < 0.05] / 10))
    assert 10 * np.log10(power) == pytest.approx(peak_db, abs=0.3)


def test_a_long_waveform_keeps_its_peaks():
    x = np.zeros(1_000_000)
    x[700_001] = -2
    times, values = bs.Sound(x, 10000).plot(axes()).lines[0].get_data()
    assert len(values) < 30000
    assert (values.min(), times[values.argmin()]) == pytest.approx((-2, 70), abs=0.02)


@pytest.mark.parametrize("samples", [0, 1, 1000])
@pytest.mark.parametrize("channels", [1, 64])
def test_silence_and_the_shortest_sounds_can_be_drawn(samples, channels):
    sound, bank = bs.Sound(np.zeros(samples), 16000), bs.GammatoneSlaney(num_channels=channels)
    for item in (sound, bank(sound)["bm"], bank(sound, frames=bs.Frames(log=True))["bm"]):
        ax = item.plot(axes())
        ax.figure.draw_without_rendering()
        assert ax.get_xlabel() == "time (s)"


def test_silence_is_drawn_dark():
    image = bs.GammatoneSlaney()(np.zeros(999), 16000)["bm"].plot(axes()).images[0]
    assert image.get_array().max() < image.get_clim()[0]


def test_one_peak_does_not_take_all_the_colours():
    rates = np.tile(np.linspace(0, 100, 1000, dtype=np.float32), (4, 1))
    rates[0, 0] = 10000
    image = bs.Signal(rates, 1000, unit="spikes/s").plot(axes()).images[0]
    assert image.get_clim() == pytest.approx((0, 100), abs=1)


def test_the_histogram_of_an_hour_has_wider_bins_and_the_same_rate():
    fired = np.arange(3_600_000) % 50 == 0
    ax = bs.plot.psth(from_dense(fired.reshape(1, 1, 1, 1, -1), 1000), ax=axes())
    heights = ax.collections[0].get_paths()[0].vertices[:, 1]
    assert len(heights) < 100_000 and "0.18 s" in ax.get_ylabel()
    assert heights.sum() / (2 * 20_000) == pytest.approx(20, rel=0.03)
