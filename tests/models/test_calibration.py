import numpy as np
import pytest

import basilar as bs
from basilar.reference.adapter import adapter
from support import noise

FS = 100_000
SOUND = noise(2000, rms=0.002)
COCHLEA = bs.GammatoneSlaney(cf=[300, 4000])


def chained(**parameters):
    return bs.Pipeline([COCHLEA, bs.Meddis1986(**parameters)])(SOUND, FS)["rate"]


@pytest.mark.parametrize(
    ("parameters", "gain"),
    [
        ({}, 11.9 / (20e-6 * 10**0.5)),
        ({"anchor_db": 30}, 11.9 / (20e-6 * 10**1.5)),
        ({"input_gain": 5000}, 5000),
        ({"calibrate": False}, 1),
        ({"adapter": "gain"}, 11.9 / (20e-6 * 10**0.5)),
        ({"preset": "dsam86"}, 11.9 / (20e-6 * 10**0.5)),  # the same fibre in another unit
    ],
)
def test_gain(parameters, gain):
    motion = COCHLEA(SOUND, FS)["bm"].values
    if parameters.get("calibrate", True) and "adapter" not in parameters:
        motion = adapter(motion, FS, COCHLEA.cf)
    alone = bs.Meddis1986()(gain * motion, FS)["rate"]
    np.testing.assert_allclose(chained(**parameters), alone, atol=0.02)


def test_a_synapse_alone_takes_only_an_outright_gain():
    s = noise((2, 500), rms=10)
    np.testing.assert_array_equal(
        bs.Meddis1986(input_gain=4)(s, FS)["rate"], bs.Meddis1986()(4 * s, FS)["rate"]
    )
    with pytest.raises(ValueError, match="needs a cochlea"):
        bs.Meddis1986(anchor_db=20)(s, FS)


@pytest.mark.parametrize(
    ("parameters", "cause"),
    [
        ({"anchor_db": 20, "input_gain": 2}, "cannot go with"),
        ({"anchor_db": 20, "calibrate": False}, "cannot go with"),
        ({"anchor_db": 500}, "anchor_db must be"),
        ({"adapter": "none"}, "filter, gain"),
        ({"input_gain": 0}, "input_gain must be"),
    ],
)
def test_bad_calibration_is_refused(parameters, cause):
    with pytest.raises(ValueError, match=cause):
        bs.Meddis1986(**parameters)
