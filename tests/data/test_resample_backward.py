import numpy as np
import pytest

from basilar.data.resample import resample
from basilar.data.resample_backward import resample_backward
from support import noise


@pytest.mark.parametrize("samples", [0, 1, 90, 50_000])
@pytest.mark.parametrize(
    "rates", [(16000, 100_000), (44100, 100_000), (44100, 16000), (8000, 16000), (16000.37, 48000)]
)
def test_it_is_the_transpose_of_resampling(rates, samples):
    gradient = noise(resample(np.zeros((2, samples), np.float32), *rates).shape, rms=1)
    actual = resample_backward(gradient, *rates, samples)
    assert actual.shape == (2, samples)
    for n in [n for n in (0, 1, 60, 127, 128, 1792, 30_000, samples - 1) if 0 <= n < samples]:
        response = resample(np.eye(1, samples, n, np.float32)[0], *rates)
        np.testing.assert_allclose(actual[:, n], gradient @ response.astype(float), atol=2e-5)
