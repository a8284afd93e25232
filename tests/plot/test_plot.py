import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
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
    drawn_at = (ax.images[0].get_transform() - ax.transData).transform((1.3, row))
    assert drawn_at == pytest.approx((1.3, 1000), rel=0.02)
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


def color_at(ax, time, hz):
    canvas = FigureCanvasAgg(ax.figure)
    canvas.draw()
    x, y = ax.transData.transform((time, hz))
    return tuple(np.asarray(canvas.buffer_rgba())[::-1][int(y), int(x), :3])


@pytest.mark.parametrize("scale", [None, "log", "linear"])
def test_an_overlay_in_hz_lands_on_its_channel(scale):
    cf = np.array([100.0, 300, 400, 2000, 3000, 5000, 8000])
    values = np.zeros((7, 10), np.float32)
    values[3, 6] = 1
    ax = bs.Signal(values, 10, cf).plot(axes(), cmap="gray", vmin=0, vmax=1, colorbar=False)
    if scale:
        ax.set_yscale(scale)
    assert ax.get_ylim()[0] < 100 and ax.get_ylim()[1] > 8000
    assert [color_at(ax, 0.6, hz)[0] for hz in cf[2:5]] == [0, 255, 0]
    assert color_at(ax, 0.5, 2000) == (0, 0, 0)


def test_spikes_are_drawn_at_their_cfs():
    nerve = bs.Pipeline.parse("gammatone_slaney:cf=250/900/4000,meddis1986,jackson")
    spikes = nerve(bs.noise(60, seed=0), seed=0)["spikes"]
    drawn = spikes.plot(axes()).lines[0].get_xydata()
    np.testing.assert_allclose(drawn, np.c_[spikes.times, spikes.cf[spikes.channel]])


def test_colors_and_title_are_the_callers():
    signal = bs.GammatoneSlaney()(bs.noise(60, seed=0), frames=bs.Frames(0.01))["bm"]
    ax = signal.plot(axes(), vmin=10, vmax=50, cmap="viridis", colorbar=False, title="a")
    assert (ax.images[0].get_clim(), ax.images[0].cmap.name) == ((10, 50), "viridis")
    assert (len(ax.figure.axes), ax.get_title()) == (1, "a")
    ax = signal.plot(axes(), vmin=200)
    ax.set_title("b")
    ax.figure.draw_without_rendering()
    assert [ax.get_title(place) for place in ("left", "center", "right")] == ["", "b", ""]
    assert signal.plot(ax).get_title() == "b"
    with pytest.raises(TypeError, match="no option 'colourbar'"):
        signal.plot(axes(), colourbar=False)


def test_a_population_is_drawn_as_a_line():
    total = bs.Pipeline.parse("gammatone_slaney,meddis1986,population")(bs.click(60))["rate"]
    drawn = total.plot(axes()).lines[0].get_xydata()
    np.testing.assert_allclose(drawn, np.c_[total.times, total[0]])
