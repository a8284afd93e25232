"""The synapse and spike generator of Bruce, Erfani and Zilany (2018)."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from basilar import _core
from basilar.checks.arguments import whole
from basilar.models.calibration import Calibrated
from basilar.models.fibers import WithFibers


class FiberProperties(NamedTuple):
    """Each is (channels, fibres): the spontaneous rate in spikes/s, and refractory times in s."""

    spont: NDArray[np.float64]
    t_abs: NDArray[np.float64]
    t_rel: NDArray[np.float64]


@dataclass(frozen=True, eq=False, repr=False)
class _ReleaseSites(WithFibers):
    t_abs: ArrayLike | None = None
    t_rel: ArrayLike | None = None
    population_seed: int = 0

    def population(self, channels: int, ear: int = 0) -> FiberProperties:
        """The fibres of the first so many channels, which are the same in every clip and trial."""
        indices = range(whole("channels", channels, 1, 16385))
        fibers = np.stack([_core.fibers_of(self._native, index, ear) for index in indices])
        return FiberProperties(*np.moveaxis(fibers, -1, 0))


@dataclass(frozen=True, eq=False, repr=False)
class Bruce2018(_ReleaseSites, Calibrated, name="bruce2018"):
    """Bruce, Erfani and Zilany's (2018) synapse, release sites and populations of nerve fibres.

    Each CF has a population, `fibers=Fibers(low, medium, high)`, whose properties are drawn from
    `population_seed`; or else `fibers` fibres of each spontaneous rate in `spont` (100 spikes/s).
    `t_abs` and `t_rel` are the refractory times in seconds (drawn, or else 0.7 and 0.6 ms): one
    number, or one for each `spont`. `noise` is the fractional Gaussian noise of the fast path.

    `rate` counts releases before redocking and refractoriness; `mean_rate` and `var_rate` are the
    analytic mean and variance of firing; `redock` is the mean redocking time. They have axes for
    ears, trials and fibres, each only if there are several. Called alone it takes volts from rest,
    and `cf=`. See `Calibrated` for `calibrate`, `anchor_db`, `input_gain` and `adapter`.
    """

    mapping: Literal["identity", "softplus", "exponential", "boltzmann"] = "identity"
    power_law: Literal["approximate", "exact"] = "approximate"
    noise: bool = True


@dataclass(frozen=True, eq=False, repr=False)
class Bruce2018Generator(_ReleaseSites, name="bruce2018_generator"):
    """The four release sites and the refractoriness of Bruce2018, behind any synapse's rate.

    Its parameters and outputs are those of `Bruce2018`, but `spont` sets only the redocking time
    at the start. Called alone, it takes release rates in 1/s, (channels, time).
    """
