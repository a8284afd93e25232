import pytest
import torch

import basilar as bs
from basilar.torch import AdaptiveLCA
from cuda_support import spoken
from padding_support import assert_as_if_alone

SMALL = bs.Dictionary.compressive(16000, 7, length=96, stride=4)
X = torch.tensor(spoken()[:4000]).repeat(4, 1)


@pytest.fixture(params=[1, 3])
def threads(request):
    before = torch.get_num_threads()
    torch.set_num_threads(request.param)
    yield
    torch.set_num_threads(before)


@pytest.mark.parametrize("pad", [False, True])
@pytest.mark.parametrize(
    "solver", [bs.PaperLCA(), bs.PaperLCA(0.02, 0.05, 7), bs.LCA(snr_db=9), bs.MatchingPursuit()]
)
def test_a_padded_clip_is_coded_as_it_is_alone(solver, pad, threads):
    assert_as_if_alone(AdaptiveLCA(SMALL, solver, pad=pad), X, [3001, 1500, 3001, 50])


@pytest.mark.parametrize("solver", [bs.PaperLCA(), bs.LCA()])
def test_an_empty_clip_adds_nothing(solver):
    model, x = AdaptiveLCA(SMALL, solver), X[:2].clone().requires_grad_()
    out = model(x, lengths=[0, 4000])
    out.loss.backward()
    assert model.frames([0, 4000]).tolist() == [0, out.coefficients.shape[-1]]
    assert out.loss == model(x[1]).loss / 2
    assert not out.coefficients[0].any() and not x.grad[0].any()


def test_bad_lengths_and_bad_clips_are_named():
    model, x = AdaptiveLCA(SMALL), X.clone()
    for lengths in [5], [1, 2, 3, 4001], [0.5] * 4:
        with pytest.raises(ValueError, match="lengths"):
            model(x, lengths=lengths)
    x[2, 7] = torch.nan
    with pytest.raises(ValueError, match=r"clips \[2\].*sample 7 is NaN"):
        model(x, lengths=[100, 200, 300, 400])
