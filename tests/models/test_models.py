"""What holds for every model, and the spelling of chains."""

import pickle

import numpy as np
import pytest

import basilar as bs
from basilar import _core
from basilar.pipeline.model import MODELS
from support import assert_same, noise


def test_every_model_of_the_core_has_a_public_class():
    assert sorted(MODELS) == sorted(_core.model_names())
    assert all(getattr(bs, model.__name__) is model for model in MODELS.values())


@pytest.mark.parametrize("name", _core.model_names())
def test_python_and_the_core_agree_on_a_model(name):
    model = MODELS[name]()
    assert model._native.settings == _core.Model(name, {}).settings
    assert bs.Pipeline.parse(name).models == (model,)
    assert pickle.loads(pickle.dumps(model)) == model

    sound = bs.Pipeline([model]).ears == 1
    x, options = (noise(2000), {}) if sound else (noise((2, 2000)), {"cf": [500, 1000]})
    result = model(x, 100000, seed=1, **options)
    assert list(result) == [f"{name}.{model.outputs[0]}"]
    assert_same(bs.Pipeline.from_config(result.config)(x, 100000), result)


def test_spelling_reaches_every_kind_of_parameter():
    parsed = bs.Pipeline.parse(" gammatone_cooke : cf = 250/1e3 : rectify=True ")
    assert parsed.models == (bs.GammatoneCooke(cf=[250, 1000], rectify=True),)
    assert (
        repr(bs.Pipeline.parse("gammatone_slaney:num_channels=8"))
        == "Pipeline([GammatoneSlaney(num_channels=8)])"
    )


@pytest.mark.parametrize(
    ("spelling", "cause"),
    [
        ("", "no model ''"),
        ("gammatone_slany", "did you mean 'gammatone_slaney'"),
        ("gammatone_slaney:num_chanels=3", "did you mean 'num_channels'"),
        ("gammatone_slaney:num_channels=many", "must be a number, not 'many'"),
        ("gammatone_slaney:low_hz=1/2", "one number"),
        ("gammatone_slaney:low_hz=", "must be a number"),
        ("gammatone_slaney:low_hz", "name=value"),
        ("gammatone_slaney:low_hz=60:low_hz=70", "twice"),
        ("gammatone_slaney,low_hz=60", "model:name=value"),
        ("gammatone_slaney:cf=100,200", "with /"),
        ("gammatone_cooke:rectify=maybe", "true or false"),
        ("gammatone_slaney,gammatone_cooke", "must come first"),
    ],
)
def test_bad_spelling_names_its_cause(spelling, cause):
    with pytest.raises(ValueError, match=cause):
        bs.Pipeline.parse(spelling)


def test_a_pipeline_takes_only_models():
    with pytest.raises(TypeError, match="parse"):
        bs.Pipeline(["gammatone_slaney"])
    with pytest.raises(ValueError, match="at least one model"):
        bs.Pipeline([])


def test_erb_space_includes_both_ends():
    np.testing.assert_allclose(
        bs.erb_space(50, 8000, 4), [50, 632.839377, 2433.977152, 8000], rtol=1e-9
    )
    assert bs.erb_space(125, 7000, 64)[[0, -1]].tolist() == [125, 7000]
