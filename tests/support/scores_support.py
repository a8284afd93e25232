"""The golden cases of HASPI, HASQI and HAAQI as sounds, and results as the cases hold them."""

import numpy as np

import basilar as bs
from basilar.reference.kates import AUDIOMETRIC_HZ, ONE_PASCAL_DB
from support import golden

BUNDLED_CASE = "synthetic_small_24k"
TOLERANCES = {"haspi": 2e-3, "hasqi": 1e-3, "haaqi": 1e-3}

# The bundled case is shorter than a second.
IGNORE_SHORT = "ignore:HASPI is unreliable"


def golden_pair(name=BUNDLED_CASE):
    """The case, its two sounds in pascals, and its audiogram."""
    case = golden("kates", name)
    gain = 10 ** ((case["level"] - ONE_PASCAL_DB) / 20) / 32768
    x, y = (bs.Sound(case[key] * gain, case["fs"]) for key in ("reference", "processed"))
    return case, x, y, bs.Audiogram(AUDIOMETRIC_HZ, case["audiogram"])


def entries(index):
    if isinstance(index, bs.Haspi):
        return np.array([index, *index.correlations])
    shape = index.slope if isinstance(index, bs.Hasqi) else index.normalized
    terms = index.nonlinear, index.linear, index.cepstral_correlation, index.synchrony
    return np.array([index, *terms, index.loudness, shape])
