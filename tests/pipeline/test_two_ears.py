"""The engine gives two ears to a cochlea that knows one."""

from dataclasses import replace

import numpy as np
import pytest

import basilar as bs
from support import assert_streams_exactly, noise

FS, CF = 100_000, np.geomspace(300, 6000, 19)
COCHLEAS = [
    bs.GammatoneSlaney(cf=CF),
    bs.GammatoneCooke(cf=CF),
    bs.Zilany2014(cf=CF),
    bs.Baumgarte(),
]
X = noise((2, 3000))


@pytest.mark.parametrize("options", [{}, {"channels": [2, 17]}, {"frames": bs.Frames(0.01)}])
@pytest.mark.parametrize("after", [[], [bs.Meddis1986()]])
@pytest.mark.parametrize("cochlea", COCHLEAS, ids=lambda model: model.name)
def test_each_ear_gives_what_it_gives_alone(cochlea, after, options, simd):
    both = bs.Pipeline([replace(cochlea, ears=2), *after], **options)
    alone = bs.Pipeline([cochlea, *after], **options)(X, FS)
    for name, output in both(X, FS).items():
        np.testing.assert_array_equal(output.values, alone[name].values, strict=True)
    assert_streams_exactly(both, X, FS, sizes=["random"])


def test_each_ear_has_its_own_audiogram():
    loss = bs.Audiogram([500, 4000], left=[10, 40], right=[0, 10])
    both = bs.Zilany2014(cf=[3000], audiogram=loss, ears=2)
    for ear, own in enumerate([loss.left, loss.right]):
        alone = bs.Zilany2014(cf=[3000], audiogram=own)
        np.testing.assert_array_equal(both(X, FS)["ihc"][ear], alone(X[ear], FS)["ihc"].values)
        assert both.hearing_loss(FS).ohc[ear] == alone.hearing_loss(FS).ohc


@pytest.mark.parametrize("keep", ["bm", "env"])
def test_each_ear_gets_its_own_gradient(keep):
    torch = pytest.importorskip("torch")
    x = torch.from_numpy(noise((3, 2, 3000))).requires_grad_()

    def gradient(ears, sound):
        bank = bs.GammatoneSlaney(cf=CF, ears=ears)
        module = bs.torch.PipelineModule(bank, FS, keep=keep, frames=bs.Frames(0.01))
        return torch.autograd.grad(module(sound).sum(), x)[0]

    assert torch.equal(gradient(2, x), gradient(1, x.reshape(6, -1)))
