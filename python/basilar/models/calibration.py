"""How a synapse is joined to the cochlea before it."""

from dataclasses import dataclass
from typing import Literal

from basilar.models.model import Model


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Calibrated(Model):
    """The base of the synapses.

    Behind a cochlea, a synapse scales its input so that a 1 kHz tone at `anchor_db` (10 dB SPL),
    through the healthy cochlea, just reaches the threshold of its most sensitive fibre.
    `input_gain` gives that gain outright.

    `adapter="filter"` also high-passes the cochlea's motion below each channel's CF, so that low
    tones leave the basal fibres alone, and raises the working rate to 100 kHz. `adapter="gain"`
    does neither. `calibrate=False` does neither, and makes the gain 1.

    Called alone, a synapse takes (channels, time) in its own unit.
    """

    calibrate: bool = True
    anchor_db: float | None = None
    input_gain: float | None = None
    adapter: Literal["filter", "gain"] = "filter"
