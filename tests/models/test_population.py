"""The sum over channels and fibres."""

import numpy as np
import pytest

import basilar as bs
from support import assert_same, assert_streams_exactly, noise, on_threads

FS, CF = 100_000, np.geomspace(300, 6000, 37)
X = noise(3000, rms=0.02)
BANK = bs.GammatoneSlaney(cf=CF)
NERVE = [BANK, bs.Zilany2014Synapse(fibers=bs.Fibers(1, 2, 3))]


def summed(models, x=X, **given):
    return bs.Pipeline([*models, bs.Population(**given)])(x, FS, seed=0)["rate"]


@pytest.mark.parametrize(
    ("models", "source"),
    [
        ([BANK, bs.Meddis1986()], "rate"),
        ([BANK, bs.Sumner2002()], "rate"),
        (NERVE, "mean_rate"),
        ([BANK, bs.Bruce2018(fibers=2, spont=[1, 50])], "mean_rate"),
        ([bs.Carfac(), bs.Meddis1986(), bs.Carney2015()], "enhanced"),
    ],
)
def test_is_the_sum_of_the_rates(models, source, simd):
    rates = bs.Pipeline(models)(X, FS, seed=0, keep=source)[source].values
    total = summed(models)
    assert (total.dims, total.cf, total.fs) == (("channel", "time"), None, FS)
    expected = rates.reshape(-1, len(X)).sum(0, float)
    np.testing.assert_allclose(total[0], expected, rtol=3e-7, atol=1e-6)


@pytest.mark.parametrize(
    ("models", "given"),
    [([bs.Meddis1986(), bs.Jackson(fibers=7)], {}), (NERVE[1:], {"input": "spikes"})],
)
def test_counts_spikes_by_ear_and_trial(models, given):
    chain = bs.Pipeline([bs.GammatoneSlaney(cf=CF, ears=2), *models, bs.Population(**given)])
    x, options = noise((2, 3000)), {"trials": 3, "seed": 0}
    total = chain(x, FS, **options)["population.rate"]
    both = chain(x, FS, keep=["population.rate", "spikes"], **options)
    counts = both["spikes"].bin(1 / FS, by="trial").values.sum(-2, keepdims=True)
    assert total.dims == ("ear", "trial", "channel", "time")
    np.testing.assert_array_equal(total.values, FS * counts.swapaxes(0, 1))
    np.testing.assert_array_equal(total.values, both["population.rate"].values)


def test_numbers_and_survival_vary_with_cf_and_class():
    rates = bs.Pipeline(NERVE)(X, FS, seed=0, keep="mean_rate")["mean_rate"]
    low, medium, high = (
        rates.select(fiber=kind).values.mean(0) for kind in ("low", "medium", "high")
    )
    slope, steps = np.linspace(1, 0, len(CF)), np.arange(len(CF))
    given = summed(NERVE, low=steps, high=13, survival=slope, medium_survival=0.25)
    expected = slope @ (steps[:, None] * low + 2 * 0.25 * medium + 13 * high)
    np.testing.assert_allclose(given[0], expected, rtol=1e-6)
    expected = steps @ (low + 2 * medium + 3 * high) / 6
    np.testing.assert_allclose(summed(NERVE, fibers=steps)[0], expected, rtol=1e-6)


def test_takes_its_numbers_as_fibers_too():
    assert bs.Population(fibers=bs.Fibers(3, 0, 13)) == bs.Population(low=3, medium=0, high=13)
    with pytest.raises(ValueError, match="Population"):
        bs.Fibers(low=[1, 2])


def test_losing_fibers_lowers_it_although_it_raises_the_rate_of_one():
    def nerve(fibers):
        return [BANK, bs.Bruce2018(fibers=fibers)]

    healthy, lost = nerve(bs.Fibers(2, 2, 4)), nerve(bs.Fibers(0, 0, 4))
    assert summed(lost).values.mean() < 0.9 * summed(healthy).values.mean()
    each = [bs.mean_rate(bs.Pipeline(it)(X, FS, seed=0)["spikes"]).mean() for it in (healthy, lost)]
    assert each[1] > each[0]


def test_carfac_counts_its_own_fibers_and_their_survival():
    cochlea = bs.Carfac(ihc="synapse", fiber_survival=[1, 0.5, 0])
    rates = cochlea(X, FS, keep="rate")["rate"]
    assert list(rates.fiber_classes) == ["high", "medium", "low"]
    expected = [500, 175, 0] @ rates.values.sum(1, float)
    np.testing.assert_allclose(summed([cochlea])[0], expected, rtol=1e-6)


@pytest.mark.parametrize("options", [{}, {"output_fs": 2048}, {"frames": bs.Frames(0.005, 0.002)}])
@pytest.mark.parametrize("source", ["mean_rate", "spikes"])
def test_threads_blocks_and_other_outputs_change_no_bit(source, options, simd):
    weights = np.random.default_rng(0).uniform(size=len(CF))
    chain = bs.Pipeline([*NERVE, bs.Population(input=source, survival=weights)], seed=0, **options)
    expected = chain(X, FS, threads=1)
    for threads in (2, 5):
        with on_threads(threads):
            assert_same(chain(X, FS, threads=threads), expected)
    beside = chain(X, FS, keep=["population.rate", "bm"])["population.rate"]
    np.testing.assert_array_equal(beside.values, expected["rate"].values)
    assert_streams_exactly(chain, X, FS, sizes=["random"])


def test_a_stage_can_follow_the_sum():
    nerve = [BANK, bs.Meddis1986(), bs.Population()]
    with on_threads(2):
        cells = bs.Pipeline([*nerve, bs.Carney2015()])(X, FS, threads=2)
    assert_same(cells, bs.Carney2015()(bs.Pipeline(nerve)(X, FS)["rate"]))


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"survival": [1, 1]}, "each of the 37 CFs"),
        ({"low_survival": 0.5}, "no fibers .* of low"),
        ({"medium": 4}, "no fibers .* of medium"),
        ({"input": "spikes"}, "input must name"),
        ({"fibers": 3, "high": 2}, "not both"),
    ],
)
def test_what_cannot_apply_is_refused(given, cause):
    with pytest.raises(ValueError, match=cause):
        summed([BANK, bs.Meddis1986()], **given)


def test_channels_cannot_thin_it():
    with pytest.raises(ValueError, match="cannot thin a sum"):
        bs.Pipeline([*NERVE, bs.Population()])(X, FS, channels=slice(8))
