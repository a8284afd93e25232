"""The transmitter-reservoir hair cell and synapse."""

from dataclasses import dataclass

from basilar.models.calibration import Calibrated


@dataclass(frozen=True, eq=False, repr=False)
class Meddis1986(Calibrated, name="meddis1986"):
    """Meddis's (1986) hair cell and synapse, with the constants of Meddis et al. (1990).

    `preset` is "hsr1990", "msr1990", "dsam86" or "custom", which has no constants of its own.
    Any of the paper's nine replaces the preset's:
    the input's offset `A` and half saturation `B`; the rates, in 1/s, of release `g`,
    replenishment `y`, loss `l`, reuptake `r` and reprocessing `x`; the full pool `M`; and the
    firing rate `h` for each unit in the cleft. `rate` is in spikes/s, before refractoriness.
    See `Calibrated` for `calibrate`, `anchor_db`, `input_gain` and `adapter`.
    """

    preset: str = "hsr1990"
    A: float | None = None
    B: float | None = None
    g: float | None = None
    y: float | None = None
    l: float | None = None  # noqa: E741 (the paper's name)
    r: float | None = None
    x: float | None = None
    M: float | None = None
    h: float | None = None
