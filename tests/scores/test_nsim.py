import numpy as np
import pytest

import basilar as bs
from basilar.reference.scores import nsim

ROW, COLUMN = np.mgrid[:8, :12]
R = (3 * ROW + 5 * COLUMN) % 11
D = np.minimum(R, 6) + (ROW + COLUMN) % 2


def test_a_worked_example():
    assert bs.nsim(R, D) == pytest.approx(0.9250577, abs=1e-7)
    assert bs.nsim(R, R) == pytest.approx(1, abs=1e-12)


def test_other_constants_against_the_reference():
    found = bs.nsim(R, D, intensity_range=255, c1=2e-4, c2=0.05**2, window="flat")
    expected = nsim(R, D, 2e-4 * 255**2, (0.05 * 255) ** 2, np.full(3, 1 / 3))
    assert found == pytest.approx(expected, abs=1e-12)


def test_neurograms_must_match():
    def neurogram(cf):
        nerve = bs.Pipeline([bs.Zilany2014(cf=cf), bs.Bruce2018()])
        return bs.neurogram(nerve(bs.tone(1000, 60), seed=0)["spikes"])

    one = neurogram([500, 1000, 2000])
    assert bs.nsim(one, one) == pytest.approx(1)
    with pytest.raises(ValueError, match="different channels"):
        bs.nsim(one, neurogram([500, 1000, 3000]))


@pytest.mark.parametrize(
    ("r", "d", "cause"),
    [
        (R, D.T, "one shape"),
        (R[:2], D[:2], "at least 3 channels"),
        (R[0], D[0], r"\(channels, time\)"),
        (0 * R, D, "intensity range must be given"),
        (R, D * np.nan, "NaN"),
    ],
)
def test_refusals(r, d, cause):
    with pytest.raises(ValueError, match=cause):
        bs.nsim(r, d)
