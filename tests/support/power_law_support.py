"""What the tests of the two synapses with power-law adaptation share."""

from functools import cache

import numpy as np

import basilar as bs

FS = 100000


def peak_error(actual, expected):
    """The largest difference over the reference's peak."""
    assert np.shape(actual) == np.shape(expected)
    return abs(np.asarray(actual, float) - expected).max() / abs(expected).max()


def golden_rows(data):
    """Each fibre of a golden case: its input, CF, parameters, noise and rate."""
    params = data["params"]
    shared = {key: params[key] for key in ("mapping", "power_law") if key in params}
    for row, spont in enumerate(params["spont"]):
        noise = data["noise"][row] if "noise" in data else None
        parameters = shared | {"spont": spont}
        yield data["input"][row], data["cf"][row], parameters, noise, data["rate"][row]


def rate_of(model, ihc, cf, fs=FS, keep="rate", **options):
    """A signal for one channel, with that axis dropped."""
    return model(np.asarray(ihc)[None], fs, cf=[cf], keep=keep, **options)[keep][..., 0, :]


def tone(hz, level_db, seconds, fs=FS):
    """With a raised-cosine onset of 2.5 ms."""
    time = np.arange(round(seconds * fs)) / fs
    ramp = np.sin(np.pi / 2 * np.minimum(time / 0.0025, 1)) ** 2
    return 20e-6 * 10 ** (level_db / 20) * 2**0.5 * ramp * np.sin(2 * np.pi * hz * time)


@cache
def potentials(channels, samples=4000):
    """CFs from 250 Hz to 12 kHz, and their hair cells' response to noise."""
    cf = np.geomspace(250, 12000, channels)
    sound = 0.05 * np.random.default_rng(0).standard_normal(samples)
    return cf, bs.Zilany2014(cf=cf)(sound, FS)["ihc"].values


def trains_of(spikes):
    """The samples of each train that has any, by channel, fibre, ear and trial."""
    trains = {}
    for sample, *label in spikes.events.tolist():
        trains.setdefault(tuple(label), []).append(sample)
    return trains


def random_bits(*key):
    """The core's stream of random numbers for a key."""
    step, mask = 0x9E3779B97F4A7C15, 2**64 - 1

    def mix(z):
        z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9 & mask
        z = (z ^ z >> 27) * 0x94D049BB133111EB & mask
        return z ^ z >> 31

    counter = 0
    for part in key:
        counter = mix(counter + step + mix(part) & mask)
    while True:
        counter = counter + step & mask
        yield mix(counter)
