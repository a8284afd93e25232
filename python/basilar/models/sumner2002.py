"""The inner hair cell with calcium-controlled quantal release."""

from dataclasses import dataclass
from typing import Literal

from basilar.models.calibration import Calibrated


@dataclass(frozen=True, eq=False, repr=False)
class Sumner2002(Calibrated, name="sumner2002"):
    """Sumner et al.'s (2002) inner hair cell and synapse, probabilistic or quantal.

    `fiber` is "hsr", "msr", "h1", "h2", "m1", "m2", "l1" (or "lsr") or "l2". Its calcium
    conductance `g_ca` (siemens), calcium threshold `c_thr` and pool size `M` can be replaced.
    `ihc` is the receptor potential in absolute volts, and `rate` is in releases/s.

    `release="quantal"` runs `fibers` independent fibres in each channel. It adds the events
    `releases`, one for each quantum, and `spikes`, which is then the main output. After a spike, a
    fibre is silent for `dead_time` and recovers with `recovery_tau`, both in seconds.

    Called alone, it takes basilar membrane velocity in m/s, or with `input="potential"` the
    receptor potential in absolute volts (rest is -0.05). Behind a cochlea it takes what that gives:
    see `Calibrated` for `calibrate`, `anchor_db`, `input_gain` and `adapter`.
    """

    fiber: str = "hsr"
    release: Literal["probabilistic", "quantal"] = "probabilistic"
    input: Literal["auto", "velocity", "potential"] = "auto"
    cilia_gain_db: float = 16.0
    g_ca: float | None = None
    c_thr: float | None = None
    M: int | None = None
    fibers: int = 1
    dead_time: float = 0.75e-3
    recovery_tau: float = 0.8e-3
