"""Eidos's list of models as basilar's."""

from typing import Any, NamedTuple

import numpy as np

from basilar._core import REFERENCE_PASCALS
from basilar.apps.eidos import carfac
from basilar.apps.eidos.command import tell
from basilar.apps.eidos.messages import enum_name, message
from basilar.models.baumgarte import Baumgarte
from basilar.models.bruce2018 import Bruce2018, Bruce2018Generator
from basilar.models.erb import erb_space
from basilar.models.gammatone import GammatoneCooke, GammatoneSlaney
from basilar.models.generators import Jackson, Zhang2001
from basilar.models.meddis1986 import Meddis1986
from basilar.models.model import Model
from basilar.models.sumner2002 import Sumner2002
from basilar.models.zilany2014 import Zilany2014

MOTION = "OUTPUT_BASILAR_MEMBRANE_DISPLACEMENT"
POTENTIAL = "OUTPUT_IHC_TRANSMEMBRANE_POTENTIAL"
RATES = "OUTPUT_SYNAPSE_FIRING_RATES"
SPIKES = "OUTPUT_SYNAPSE_SPIKE_TIMES"

_ORDER = {
    "front end": ("GAMMATONE_SLANEY", "CARFAC", "BAUMGARTE", "ZILANY_IHC_2014"),
    "synapse": ("BRUCE_SYNAPSE_2018", "MEDDIS_SYNAPSE_1986", "SUMNER_SYNAPSE_2002"),
    "spike generator": ("BRUCE_SPIKES_2018", "JACKSON_SPIKES", "ZHANG_SPIKES_2001"),
}
_CONFIG_OF = {
    "GAMMATONE_SLANEY": "GammatoneFilterbankConfig",
    "CARFAC": "CarfacConfig",
    "SUMNER_SYNAPSE_2002": "Sumner2002HairCellSynapseConfig",
    "ZHANG_SPIKES_2001": "Zhang2001SpikeGeneratorConfig",
}
_PASCALS_PER_UNIT = {"CARFAC": carfac.PASCALS_PER_UNIT, "BAUMGARTE": REFERENCE_PASCALS}
_BRUCE_SPONT = 60  # spikes/s
_COOKE_TOP_HZ = 10_000
_ZILANY_LOWEST_HZ = 125


class Stage(NamedTuple):
    model: Model
    output: str
    key: str
    """In an npz file."""


class Chain:
    """An AuditoryFeatureExtractorConfig's models, checked."""

    def __init__(self, config: Any) -> None:
        self._stimulus = config.config
        self._names = [enum_name(entry, "model_type") for entry in config.pipeline.models]
        _check_order(self._names)
        self._configs = list(map(_own_config, self._names, config.pipeline.models))
        self._alone = len(self._names) == 1
        # Alone, a front end reads the scaled samples in its own unit, as in Eidos.
        unit = _PASCALS_PER_UNIT.get(self._names[0], 1) if self._alone else 1
        self.full_scale: float = self._stimulus.audio_scaling_gain * unit
        """In pascals."""
        self._later: list[Stage] = []
        for name, own in zip(self._names[1:], self._configs[1:], strict=True):
            self._later.append(self._later_stage(name, own))
        if self._names[0] != "GAMMATONE_SLANEY" and (
            self._stimulus.lowest_cf_hz or self._stimulus.highest_cf_hz
        ):
            tell(f"{self._names[0]} has its own CFs; only the gammatones take a range")

    def stages(self, fs: float) -> list[Stage]:
        """For sound at `fs`. Two stages may be outputs of one model."""
        name, own, count = self._names[0], self._configs[0], self._stimulus.num_channels
        if name == "GAMMATONE_SLANEY":
            first = Stage(self._gammatone(own, fs), "bm", MOTION)
        elif name == "BAUMGARTE":
            first = Stage(Baumgarte(num_sections=count), "ihc", POTENTIAL)
        elif name == "ZILANY_IHC_2014":
            first = Stage(Zilany2014(cf=_zilany_cf(count)), "ihc", POTENTIAL)
        elif self._alone:
            first = Stage(carfac.make_carfac(own), carfac.chosen_output(own), RATES)
        else:  # its motion drives the synapse, whose rates need the key
            first = Stage(carfac.make_carfac(own), "bm", MOTION)
        return [first, *self._later]

    def _gammatone(self, own: Any, fs: float) -> Model:
        count = self._stimulus.num_channels
        low, high = self._stimulus.lowest_cf_hz or None, self._stimulus.highest_cf_hz or None
        if enum_name(own, "filter_type") == "SLANEY":
            return GammatoneSlaney(num_channels=count, low_hz=low, high_hz=high)
        if high is None and fs > 2 * _COOKE_TOP_HZ:
            high = _COOKE_TOP_HZ
        return GammatoneCooke(num_channels=count, low_hz=low, high_hz=high)

    def _later_stage(self, name: str, own: Any) -> Stage:
        match name:
            case "MEDDIS_SYNAPSE_1986":
                return Stage(Meddis1986(adapter="gain"), "rate", RATES)
            case "BRUCE_SYNAPSE_2018":
                return Stage(Bruce2018(spont=_BRUCE_SPONT, adapter="gain"), "rate", RATES)
            case "SUMNER_SYNAPSE_2002":
                return Stage(_sumner(own), "releases" if own.output_spikes else "rate", RATES)
            case "JACKSON_SPIKES":
                return Stage(Jackson(), "spikes", SPIKES)
            case "ZHANG_SPIKES_2001":
                return Stage(Zhang2001(fibers=own.num_fibers or 1), "spikes", SPIKES)
        synapse = self._later[-1].model
        whole = isinstance(synapse, Bruce2018)
        return Stage(synapse if whole else Bruce2018Generator(spont=_BRUCE_SPONT), "spikes", SPIKES)


def _check_order(names: list[str]) -> None:
    if not names:
        raise ValueError("the configuration has no models")
    roles = list(_ORDER)
    for place, name in enumerate(names):
        role = next((i for i, members in enumerate(_ORDER.values()) if name in members), None)
        if role is None:
            known = ", ".join(name for members in _ORDER.values() for name in members)
            raise ValueError(f"MODEL_{name} is no auditory model; there are {known}")
        if role > place:
            choices = " or ".join(f"MODEL_{name}" for name in _ORDER[roles[place]])
            raise ValueError(f"MODEL_{name} needs a {roles[place]} before it: add {choices}")
        if role < place:
            raise ValueError(
                f"MODEL_{name} is a {roles[role]}, and cannot follow MODEL_{names[place - 1]}: a "
                "pipeline is one front end, then perhaps a synapse, then perhaps a spike generator"
            )


def _own_config(name: str, entry: Any) -> Any:
    own = message(_CONFIG_OF[name]) if name in _CONFIG_OF else None
    if entry.config.type_url and (own is None or not entry.config.Unpack(own)):
        tell(f"MODEL_{name} takes no {entry.config.TypeName()}, so that is ignored")
    return own


def _sumner(own: Any) -> Sumner2002:
    for mode in ("ca_cond_mode", "cleft_replenish_mode"):
        if (chosen := enum_name(own, mode)) != "ORIGINAL":
            raise ValueError(
                f"{mode} {chosen} is not part of the model of Sumner et al. (2002), and is not "
                "offered; leave the field out"
            )
    return Sumner2002(
        release="quantal" if own.output_spikes else "probabilistic",
        g_ca=own.g_ca_max or None,
        c_thr=own.perm_ca_0 or None,
        M=own.max_free_pool_m or None,
        adapter="gain",
    )


def _zilany_cf(count: int) -> Any:
    """The centres of equal ERB bands. Those under the model's range move up to its lower end."""
    centers = erb_space(25, 20_000, 2 * count + 1)[1::2]
    return np.maximum(centers, _ZILANY_LOWEST_HZ + 1e-6 * np.arange(count))  # CFs must ascend
