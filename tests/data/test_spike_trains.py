from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from matplotlib.figure import Figure

import basilar as bs
from basilar import plot
from basilar.data.spikes.trains import EVENT
from spike_support import dense, from_dense
from support import ROOT, assert_same, cut, noise

FS = 44100
# By trial, ear, fibre, channel and sample.
DENSE = np.random.default_rng(0).random((3, 2, 4, 5, 1000)) < 0.05
SPIKES = from_dense(DENSE, FS)


def test_fields_of_each_spike():
    assert len(SPIKES) == DENSE.sum()
    assert DENSE[SPIKES.trial, SPIKES.ear, SPIKES.fiber, SPIKES.channel, SPIKES.sample].all()
    np.testing.assert_array_equal(SPIKES.times, SPIKES.sample / FS)
    assert "5 channels × 4 fibers × 2 ears × 3 trials" in repr(SPIKES)
    assert bs.Jackson()(np.ones((1, 10)), FS)["spikes"].events.dtype == EVENT


def test_selection():
    part = SPIKES.select(
        channel=[1, -1], fiber=slice(1, None), ear=1, trial=[True, False, True], start=0.01, end=9
    )
    np.testing.assert_array_equal(dense(part), DENSE[::2, 1:, 1:, 1::3, 441:])
    np.testing.assert_array_equal(part.cf, SPIKES.cf[[1, 4]])
    assert part.start == 0.01
    np.testing.assert_array_equal(dense(SPIKES), DENSE)
    assert SPIKES.select(start=5).bin(0.001).shape == (2, 5, 0)


@pytest.mark.parametrize(
    ("selection", "error"),
    [
        ({"channel": 5}, IndexError),
        ({"fiber": 0.5}, IndexError),
        ({"trial": [1, 0]}, ValueError),
        ({"ear": slice(0)}, ValueError),
        ({"start": 2, "end": 1}, ValueError),
        ({"start": np.nan}, ValueError),
    ],
)
def test_a_bad_selection_is_refused(selection, error):
    with pytest.raises(error, match=next(iter(selection))):
        SPIKES.select(**selection)


@pytest.mark.parametrize(
    ("dt", "samples", "bins"),
    [(0.001, 441, 10), (1 / FS, 1, 1), (1 / 3000, 147, 10), (7, 7 * FS, 1)],
)
def test_bins_are_exact(dt, samples, bins):
    index = np.arange(1000) * bins // samples
    expected = np.add.reduceat(DENSE.astype(int), np.unique(index, return_index=True)[1], axis=-1)
    np.testing.assert_array_equal(SPIKES.bin(dt, by=("fiber", "trial")), expected)
    np.testing.assert_array_equal(SPIKES.bin(dt, by="fiber"), expected.sum(axis=0))
    np.testing.assert_array_equal(SPIKES.bin(dt), expected.sum(axis=(0, 2)))
    np.testing.assert_array_equal(SPIKES.select(ear=0).bin(dt), expected[:, 0].sum(axis=(0, 1)))
    np.testing.assert_allclose(SPIKES.bin(dt).times, (np.arange(index[-1] + 1) + 0.5) * dt)


def test_bins_stay_exact_after_days():
    late = 441 * 10**8
    events = np.array([(late - 1, 0, 0, 0, 0), (late, 0, 0, 0, 0), (late + 44, 0, 0, 0, 0)], EVENT)
    spikes = bs.SpikeTrains(events, FS, None, 1, 1, 1, 1, late - 1, 47)
    assert spikes.bin(0.001).values.tolist() == [[1, 2, 0]]


def test_the_bins_of_a_streams_pieces_add_up():
    model, rates = bs.Jackson(fibers=30), abs(noise((2, 3000), rms=500))
    stream = model.stream(FS, cf=[1, 2], seed=0)
    pieces = [stream.process(block)["spikes"] for block in cut(rates, "random")]
    remaining = model(rates, FS, seed=0)["spikes"].bin(0.001).values
    for piece in pieces:
        counts = piece.bin(0.001)
        remaining[:, (counts.times * 1000).astype(int)] -= counts
    assert not remaining.any()
    with pytest.raises(ValueError, match="consecutive"):
        bs.SpikeTrains.concatenate(pieces[::-1])


@pytest.mark.parametrize("dt", [0, -1, 1e-6, np.nan, np.inf])
def test_a_bad_bin_is_refused(dt):
    with pytest.raises(ValueError, match="at least a sample"):
        SPIKES.bin(dt)


@pytest.mark.parametrize("spikes", [SPIKES, SPIKES.select(start=0.01), SPIKES.select(end=0)])
def test_saving_keeps_everything(spikes, tmp_path):
    spikes.save(tmp_path / "spikes.npz")
    loaded = bs.SpikeTrains.load(tmp_path / "spikes.npz")
    np.testing.assert_array_equal(dense(loaded), dense(spikes), strict=True)
    np.testing.assert_array_equal(loaded.cf, spikes.cf)
    assert (loaded.fs, loaded.start) == (FS, spikes.start)


def test_events_of_one_train_may_share_a_sample(tmp_path):
    replace(SPIKES, events=SPIKES.events[[0, 0]]).save(tmp_path / "releases.npz")
    assert bs.SpikeTrains.load(tmp_path / "releases.npz").bin(1).values.sum() == 2


def test_a_saved_batch_keeps_its_clips_and_seed(tmp_path):
    result = bs.Jackson()(abs(noise((2, 3, 2000), rms=500)), FS)
    result.save(tmp_path / "batch.npz")
    loaded = bs.Result.load(tmp_path / "batch.npz")
    assert loaded.seed == result.seed
    for ours, theirs in zip(loaded["spikes"], result["spikes"], strict=True):
        np.testing.assert_array_equal(ours.events, theirs.events)


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        ({"events": SPIKES.events[::-1]}, "out of order"),
        ({"events": np.zeros(3)}, "not a list of spikes"),
        ({"fibers": 3}, "fiber that does not exist"),
        ({"samples": 500}, "outside its span"),
        ({"first_sample": -1}, "span of time"),
        ({"trials": 10**12}, "counts"),
        ({"ears": 2.0}, "counts"),
        ({"fs": 0}, "sample rate"),
        ({"cf": np.ones(2)}, "one CF"),
    ],
)
def test_damaged_spikes_are_refused_on_loading(damage, cause, tmp_path):
    replace(SPIKES, **damage).save(tmp_path / "spikes.npz")
    with pytest.raises(ValueError, match=cause):
        bs.Result.load(tmp_path / "spikes.npz")


def test_a_raster_puts_each_spike_at_its_time_and_trial():
    few = SPIKES.select(channel=0, ear=0, fiber=0)
    ax = few.plot(Figure().subplots())
    np.testing.assert_allclose(ax.lines[0].get_xydata(), np.c_[few.times, few.trial], atol=1e-12)
    assert ax.get_ylabel() == "trial"


def test_a_crowded_raster_shades_where_the_spikes_are():
    crowded = np.zeros((1, 1, 250, 2, 1000), bool)
    crowded[..., 1, 500:] = True
    image = from_dense(crowded, FS).plot(Figure().subplots()).images[0].get_array()
    assert (image[100:, 450:] == FS).all()
    assert image.sum() == 100 * 450 * FS


def test_the_psth_plot_shows_the_mean_rate():
    ax = plot.psth(SPIKES, 1.0, Figure().subplots())
    assert ax.dataLim.y1 == pytest.approx(DENSE.mean() * FS)


def test_no_spikes_can_be_drawn():
    for draw in (plot.raster, plot.psth):
        ax = draw(SPIKES.select(end=0), ax=Figure().subplots())
        assert ax.get_xlabel() == "time (s)"


def test_spikes_go_through_the_command_line(cli):
    speech, chain = ROOT / "examples/speech.flac", "gammatone_slaney,meddis1986,jackson:fibers=3"
    cli("extract", speech, *f"-m {chain} --keep rate,spikes --frames --trials 2 -o out.npz".split())
    saved = bs.Result.load("out.npz")
    assert saved["spikes"].trials == 2
    assert_same(saved, bs.Pipeline.from_config(saved.config)(bs.load(speech)))
    cli("plot", "out.npz", "-o", "out.svg")

    assert "jackson.spikes" in Path("out.svg").read_text()
