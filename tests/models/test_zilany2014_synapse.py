"""The stores, the spikes and the analytic rates of the synapse of 2014."""

import numpy as np
import pytest

import basilar as bs
from basilar.reference import generators
from basilar.reference import zilany2014_synapse as reference
from power_law_support import FS, peak_error, potentials, rate_of
from support import golden


def test_reference_constants():
    expected = [1107.98694, 0.0680693069, 0.00185147147, 0.0433032270, 0.320791660]
    expected += [0.516563559, 5429.61851, 4040, 4897.25421]
    np.testing.assert_allclose(reference.stores(1000, 100), expected, rtol=1e-8)


def test_jacksons_reference_replays_the_authors_spikes():
    data = golden("zilany2014_synapse", "replay_200k")
    # The first draw makes the fibre start as its dead time ends, as the authors' did.
    uniforms = iter([1e-9, *data["uniforms"][0]])
    spikes = generators.jackson(data["rate"][0], data["fs"], uniforms.__next__)
    # They stamp a spike with the sample after the one that caused it.
    np.testing.assert_array_equal(np.add(spikes, 1), np.flatnonzero(data["spikes"][0]))


@pytest.mark.parametrize("has_noise", [False, True])
def test_its_spikes_are_jacksons(simd, has_noise):
    cf, ihc = potentials(19)
    model = bs.Zilany2014Synapse(fibers=bs.Fibers(1, 0, 2), noise=has_noise)
    options = {"cf": cf, "trials": 2, "seed": 1}
    own = model(ihc, FS, **options)["spikes"]
    chained = bs.Pipeline([model, bs.Jackson()])(ihc, FS, **options)["spikes"]
    assert len(own) > 500
    np.testing.assert_array_equal(own.events, chained.events)


def test_analytic_rates(simd):
    cf, ihc = potentials(19)
    model = bs.Zilany2014Synapse(fibers=bs.Fibers(1, 1, 1))
    result = model(ihc, FS, cf=cf, keep=model.outputs, seed=0)
    mean, variance = reference.analytic_rates(result["rate"])
    np.testing.assert_allclose(result["mean_rate"], mean, rtol=1e-6)
    np.testing.assert_allclose(result["var_rate"], variance, rtol=1e-6)


def test_a_store_that_a_step_would_overdraw_goes_to_its_steady_state(simd):
    ihc = np.repeat([0, 0.1, 0.001], 500)
    stores = reference.stores(12000, 100)
    assert 0.1 * stores.slope * stores.rest_permeability > FS * stores.immediate_volume
    rate = rate_of(bs.Zilany2014Synapse(noise=False), ihc, 12000)
    assert peak_error(rate, reference.synapse(ihc, FS, 12000)) < 1e-4


def test_a_population_is_the_three_types_in_order():
    cf, ihc = potentials(5)
    models = [{"fibers": bs.Fibers(2, 2, 2)}, {"fibers": 2, "spont": np.float32([0.1, 4, 100])}]
    first, second = (
        bs.Zilany2014Synapse(**each)(ihc, FS, cf=cf, keep="rate", seed=0) for each in models
    )
    np.testing.assert_array_equal(first["rate"], second["rate"])
    with pytest.raises(ValueError, match=r"0\.1, 4 or 100, not 70"):
        bs.Zilany2014Synapse(spont=70)
