"""For tests of spikes: the rule for golden statistics, replayed random numbers, dense trains."""

import numpy as np

import basilar as bs
from basilar.data.spikes.trains import EVENT


def replayed(seed):
    """The uniform numbers behind the golden `spikes`: those of drand48."""
    state = int(seed)

    def uniform():
        nonlocal state
        state = (25214903917 * state + 11) % 2**48
        return state / 2**48

    return uniform


def statistics_of(spikes, psth_bin, isi_bin, isi_bins=60):
    """By channel, what the golden files hold, and how many events one unit of a histogram stands
    for. Fibres and trials count alike as repeats. It uses none of the library's own statistics.
    """
    events, channels = spikes.events, spikes.channels
    repeats = spikes.fibers * spikes.trials
    sample, channel = events["sample"], events["channel"].astype(int)
    train = (channel * spikes.fibers + events["fiber"]) * spikes.trials + events["trial"]

    def histogram(row, column, columns):
        inside = column < columns
        flat = np.bincount((row * columns + column)[inside], minlength=channels * columns)
        return flat.reshape(channels, columns)

    counts = np.bincount(train, minlength=channels * repeats).reshape(channels, repeats)
    order = np.argsort(train, kind="stable")
    follows = np.diff(train[order]) == 0
    intervals = np.diff(sample[order])[follows]
    phase = np.exp(2j * np.pi * spikes.cf[channel] * sample / spikes.fs)
    resultant = np.bincount(channel, phase.real, channels) + 1j * np.bincount(
        channel, phase.imag, channels
    )
    events_in = {"psth": repeats * psth_bin / spikes.fs, "isi_hist": repeats}
    psth = histogram(channel, sample // psth_bin, spikes.samples // psth_bin)
    isi_hist = histogram(channel[order][1:][follows], intervals // isi_bin, isi_bins)
    return {
        "mean_rate": counts.mean(axis=1) * spikes.fs / spikes.samples,
        "psth": psth / events_in["psth"],
        "isi_hist": isi_hist / events_in["isi_hist"],
        "fano": counts.var(axis=1, ddof=1) / np.maximum(counts.mean(axis=1), 1e-300),
        "vector_strength": abs(resultant) / np.maximum(counts.sum(axis=1), 1),
    }, events_in


def assert_matches_statistics(spikes, data, prefix=""):
    """Every statistic of a golden case within 5 standard errors, and histograms within 1.3 RMS.

    Bins in which fewer than 25 events are expected are left out.
    """
    params = data["params"]
    ours, events_in = statistics_of(spikes, params["psth_bin"], params["isi_bin"])
    widening = np.sqrt(1 + params["trials"] / (spikes.fibers * spikes.trials))
    for key, value in ours.items():
        expected, error = data[prefix + key], data[f"{prefix}{key}_se"]
        judged = error > 0
        if key in events_in:
            judged &= expected * events_in[key] >= 25
        z = (value - expected)[judged] / (error[judged] * widening)
        assert abs(z).max() < 5, f"{key}: z reaches {abs(z).max():.2f}"
        if key in events_in:
            assert np.sqrt(np.mean(z**2)) < 1.3, f"{key}: the RMS of z is too large"


def from_dense(fired, fs):
    """Spike trains from booleans by trial, ear, fibre, channel and sample."""
    trials, ears, fibers, channels, samples = fired.shape
    events = np.rec.fromarrays(np.nonzero(fired.T), dtype=EVENT)
    cf = 1000.0 * np.arange(1, channels + 1)
    return bs.SpikeTrains(
        np.asarray(events, EVENT), fs, cf, channels, fibers, ears, trials, 0, samples
    )


def dense(spikes):
    """The inverse of `from_dense`."""
    shape = spikes.trials, spikes.ears, spikes.fibers, spikes.channels, spikes.samples
    fired, sample = np.zeros(shape, bool), spikes.sample - spikes.first_sample
    fired[spikes.trial, spikes.ear, spikes.fiber, spikes.channel, sample] = True
    return fired
