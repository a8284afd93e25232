"""Each tutorial's figure shows what its text says."""

import re

import matplotlib
import numpy as np
import pytest

from support import ROOT


def run(name):
    matplotlib.use("agg")
    page, names = (ROOT / f"docs/tutorials/{name}.md").read_text(encoding="utf-8"), {}
    exec(re.search(r"```python\n(.*?)```", page, re.DOTALL)[1], names)
    return names


def peaks(ax):
    return np.array([line.get_xydata()[line.get_ydata().argmax()] for line in ax.lines])


def test_the_waves_come_in_order_and_synaptopathy_shrinks_them():
    names = run("abr")
    waves = np.array([peaks(ax) for ax in [*names["abr"], names["efr"]]])
    assert 1 < waves[0, 0, 0] < waves[1, 0, 0] < waves[2, 0, 0] < 5
    assert waves[3, 0, 0] == 100
    assert (waves[:, 1, 1] < 0.55 * waves[:, 0, 1]).all()


def test_the_time_difference_is_found():
    names = run("itd")
    assert names["found"] == pytest.approx(names["itd"])
