import pickle

import numpy as np
import pytest
import torch

import basilar as bs
from basilar.torch import EncodeModule
from support import noise

FS = 16000
SMALL = bs.Dictionary.gammatone(FS, 7, 96, 4)
X = noise((3, 1600))


@pytest.mark.parametrize("binning", [{}, {"weighted": True}, {"polarity": True}])
def test_a_padded_clip_is_binned_as_it_is_alone(binning):
    options = {"dictionary": SMALL, "solver": bs.MatchingPursuit(snr_db=3)}
    module = pickle.loads(pickle.dumps(EncodeModule(FS, dt=0.01, **options, **binning)))
    ends = [1600, 700, 0]
    bins, lengths = module(torch.from_numpy(X), ends)
    assert lengths.tolist() == [10, 5, 0]
    assert bins[1].sum() > 0
    for clip, end, row, length in zip(X, ends, bins, lengths, strict=True):
        expected = bs.encode(clip[:end], FS, **options).bin(0.01, **binning)
        np.testing.assert_array_equal(row[..., :length], expected, strict=True)
        assert not row[..., length:].any()
    assert torch.equal(module(torch.from_numpy(X))[0], bins[0])
    assert torch.equal(module(torch.from_numpy(X[0]).double()), bins[0])


def test_the_defaults_are_those_of_encode_and_pcm_is_scaled():
    pcm = (X[0] * 2**15).astype(np.int16)
    bins = EncodeModule(FS, weighted=True)(torch.from_numpy(pcm))
    np.testing.assert_array_equal(bins, bs.encode(pcm, FS).bin(0.001, weighted=True))


def test_bad_use_names_its_cause():
    with pytest.raises(ValueError, match="dt must be"):
        EncodeModule(FS, dt=0, dictionary=SMALL)
    with pytest.raises(ValueError, match="8000"):
        EncodeModule(8000, dictionary=SMALL)
    module = EncodeModule(FS, dictionary=SMALL)
    with pytest.raises(RuntimeError, match="detach"):
        module(torch.from_numpy(X).requires_grad_())
    with pytest.raises(ValueError, match="lengths"):
        module(torch.from_numpy(X), [1601, 1, 1])
    assert module(torch.zeros(0, 100)).shape[:2] == (0, 7)
