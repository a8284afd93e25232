"""The synapse and spike generator of Zilany, Bruce and Carney (2014)."""

from dataclasses import dataclass
from typing import Literal

from basilar.models.calibration import Calibrated
from basilar.models.fibers import WithFibers


@dataclass(frozen=True, eq=False, repr=False)
class Zilany2014Synapse(WithFibers, Calibrated, name="zilany2014_synapse"):
    """Zilany, Bruce and Carney's (2014) diffusion synapse with power-law adaptation, and spikes.

    It has three types of fibre, with `spont` 0.1, 4 and 100 (the default) spikes/s. Each CF has
    `fibers=Fibers(low, medium, high)`, or else `fibers` fibres of each rate in `spont`. `noise` is
    the fractional Gaussian noise of the fast path. The spikes are those of `Jackson`.

    `rate` is before refractoriness; `mean_rate` and `var_rate` allow for the dead time. They have
    axes for ears, trials and fibres, each only if there are several. Called alone it takes volts
    from rest, and `cf=`. See `Calibrated` for `calibrate`, `anchor_db`, `input_gain` and `adapter`.
    """

    power_law: Literal["approximate", "exact"] = "approximate"
    noise: bool = True
