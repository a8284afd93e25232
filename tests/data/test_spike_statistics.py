import _thread
import threading
from dataclasses import replace
from itertools import permutations

import numpy as np
import pytest

import basilar as bs
from spike_support import from_dense

FS = 10000
# By trial, ear, fibre, channel and sample.
DENSE = np.random.default_rng(0).random((3, 2, 4, 2, 605)) < 0.08
SPIKES = from_dense(DENSE, FS)


@pytest.fixture(scope="module")
def poisson():
    model = bs.Jackson(dead_time=0, c0=0, c1=0)
    return model(np.full((1, 44100), 100.0), 44100, trials=3000, seed=0)["spikes"]


def test_psth_and_mean_rate():
    expected = [DENSE[..., n : n + 20].mean(axis=(0, 2, 4)) * FS for n in range(0, 605, 20)]
    np.testing.assert_allclose(bs.psth(SPIKES, 0.002), np.stack(expected, axis=-1), rtol=1e-6)
    np.testing.assert_allclose(bs.mean_rate(SPIKES), DENSE.mean(axis=(0, 2, 4)) * FS)


@pytest.mark.parametrize("window", [0, 0.008, 100])
def test_uneven_bins_and_ends_do_not_ripple_a_steady_rate(window):
    always = from_dense(np.ones((1, 1, 2, 1, 1000), bool), 44100).select(start=0.0005)
    np.testing.assert_allclose(bs.neurogram(always, window=window), 44100, rtol=1e-6)


def test_a_neurogram_spreads_a_spike_over_its_window():
    one = from_dense(np.eye(1, 300, 155, bool)[None, None, None], FS)
    smooth = bs.neurogram(one, 0.001, 0.008)
    np.testing.assert_allclose(smooth[0, 11:20], 250 * np.hanning(9), atol=1e-4)
    assert smooth.times[15] == pytest.approx(0.0155)
    assert smooth.values.sum() == pytest.approx(1000)


def test_interval_histogram():
    counts, edges = bs.interval_histogram(SPIKES, 0.0003, 0.003)
    np.testing.assert_allclose(edges, np.arange(11) * 0.0003)
    for ear, channel in np.ndindex(2, 2):
        trains = DENSE[:, ear, :, channel].reshape(12, -1)
        intervals = np.concatenate([np.diff(np.flatnonzero(train)) for train in trains])
        np.testing.assert_array_equal(counts[ear, channel], np.bincount(intervals // 3)[:10])


@pytest.mark.parametrize("frequency", [437.5, [100, 300]])
def test_vector_strength(frequency):
    hz = np.broadcast_to(frequency, 2)
    phases = np.exp(2j * np.pi * np.outer(hz, np.arange(605)) / FS)
    expected = abs((DENSE * phases).sum(axis=(0, 2, 4))) / DENSE.sum(axis=(0, 2, 4))
    np.testing.assert_allclose(bs.vector_strength(SPIKES, frequency), expected)


def test_vector_strength_does_not_guess_a_frequency():
    with pytest.raises(TypeError, match="frequency"):
        bs.vector_strength(SPIKES)


def test_fano_factor():
    def pooled(counts, across):
        variance, mean = (
            each.sum(axis=(0, 2, 4))
            for each in (
                counts.var(across, ddof=1, keepdims=True),
                counts.mean(across, keepdims=True),
            )
        )
        return variance / mean

    np.testing.assert_allclose(bs.fano_factor(SPIKES), pooled(DENSE.sum(-1, keepdims=True), 0))
    late = SPIKES.select(start=0.0003)
    counts = DENSE[..., 3:603].reshape(3, 2, 4, 2, 6, 100).sum(axis=-1)
    np.testing.assert_allclose(bs.fano_factor(late, 0.01), pooled(counts, 0))
    np.testing.assert_allclose(bs.fano_factor(late.select(trial=0), 0.01), pooled(counts[:1], 2))
    np.testing.assert_allclose(
        bs.fano_factor(late.select(trial=0, fiber=0), 0.01), pooled(counts[:1, :, :1], 4)
    )


@pytest.mark.parametrize("width", [1, 3])
def test_shuffled_autocorrelogram(width):
    values, lags = bs.shuffled_autocorrelogram(SPIKES, width / FS, 4 * width / FS)
    np.testing.assert_allclose(lags, np.arange(-4, 5) * width / FS)
    for ear, channel in np.ndindex(2, 2):
        trains = DENSE[:, ear, :, channel].reshape(12, -1).astype(float)
        pairs = sum(np.correlate(a, b, "full") for a, b in permutations(trains, 2))
        pairs = pairs[604 - 9 * width // 2 :][: 9 * width].reshape(9, width).sum(axis=1)
        by_chance = 12 * 11 * (trains.mean() * FS) ** 2 * (width / FS) * (605 / FS)
        np.testing.assert_allclose(values[ear, channel], pairs / by_chance)


def test_the_autocorrelogram_of_dense_trains_counts_every_pair():
    fired = np.random.default_rng(1).random((1, 1, 4, 2, 9000)) < 0.3
    values, _ = bs.shuffled_autocorrelogram(from_dense(fired, FS).select(start=0.01), 1 / FS, 0.02)
    for channel in range(2):
        trains = fired[0, 0, :, channel, 100:].astype(float)
        pairs = sum(np.correlate(np.pad(a, 200), b) for a, b in permutations(trains, 2))
        np.testing.assert_allclose(values[channel], pairs / (12 * trains.mean() ** 2 * 8900))


def test_lags_beyond_the_duration_hold_nothing():
    values, lags = bs.shuffled_autocorrelogram(SPIKES, 0.02, 2000)
    near = bs.shuffled_autocorrelogram(SPIKES, 0.02, 0.06).values
    np.testing.assert_array_equal(values[..., abs(lags) < 0.07], near)
    assert not values[..., abs(lags) > 0.07].any()


def test_a_wide_window_is_still_a_hann_window_and_leaves_silence_silent():
    fired = np.random.default_rng(2).random((1, 1, 1, 1, 9000)) < 0.1
    fired[..., 3000:5000] = False
    weights = np.hanning(501)
    expected = np.convolve(fired.ravel(), weights, "same") / np.convolve(
        [1] * 9000, weights, "same"
    )
    rates = bs.neurogram(from_dense(fired, FS), 1 / FS, 0.05)[0]
    np.testing.assert_allclose(rates, FS * expected, rtol=1e-6)


def test_a_time_after_many_hours_selects_its_own_sample():
    late = replace(SPIKES.select(end=0), fs=44100, first_sample=0, samples=2**42)
    for sample in range(2**41, 2**41 + 50):
        assert late.select(start=sample / 44100).first_sample == sample


def test_a_poisson_process_has_its_textbook_statistics(poisson):
    assert bs.mean_rate(poisson) == pytest.approx(100, rel=0.01)
    assert bs.fano_factor(poisson, 0.05) == pytest.approx(1, abs=0.03)
    assert bs.vector_strength(poisson, 500) < 0.006
    np.testing.assert_allclose(bs.shuffled_autocorrelogram(poisson).values, 1, atol=0.01)
    counts = bs.interval_histogram(poisson, 0.01, 0.03).counts[0]
    np.testing.assert_allclose(counts[1:] / counts[:-1], np.exp(-1), rtol=0.04)


@pytest.mark.parametrize("samples", [0, 100])
def test_no_spikes_give_zeros(samples):
    none = from_dense(np.zeros((2, 1, 1, 3, samples), bool), FS)
    for statistic in (bs.mean_rate, bs.fano_factor, lambda spikes: bs.vector_strength(spikes, 1)):
        assert statistic(none).tolist() == [0, 0, 0]
    for values in (bs.interval_histogram(none)[0], bs.shuffled_autocorrelogram(none)[0]):
        assert len(values) == 3
        assert not values.any()
    np.testing.assert_array_equal(bs.neurogram(none), np.zeros((3, samples // 10)))


@pytest.mark.parametrize(
    ("statistic", "arguments", "cause"),
    [
        (bs.fano_factor, (), "several trials"),
        (bs.fano_factor, (1,), "longer than"),
        (bs.shuffled_autocorrelogram, (), "several trials"),
        (bs.vector_strength, ([1, 2, 3],), "frequency"),
        (bs.vector_strength, (None,), "frequency"),
        (bs.vector_strength, (np.nan,), "frequency"),
        (bs.interval_histogram, (0.001, -1), "longest"),
        (bs.neurogram, (0.001, -1), "window"),
    ],
)
def test_bad_arguments_are_refused(statistic, arguments, cause):
    with pytest.raises(ValueError, match=cause):
        statistic(SPIKES.select(trial=0, fiber=0), *arguments)


def test_ctrl_c_stops_an_autocorrelogram(interruptible):
    always = from_dense(np.ones((1, 1, 2, 1, 10**6), bool), FS)  # 10¹² pairs within its trains
    with pytest.raises(KeyboardInterrupt):
        threading.Timer(0.5, _thread.interrupt_main).start()
        bs.shuffled_autocorrelogram(always, 1, 100)
