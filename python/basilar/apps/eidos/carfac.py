"""A CarfacConfig as a `Carfac`."""

from typing import Any

from basilar.models.carfac import Carfac

PASCALS_PER_UNIT = 3.17

_PARAMETER_OF = {
    "velocity_scale": "velocity_scale",
    "v_offset": "velocity_offset",
    "min_zeta": "min_damping",
    "max_zeta": "max_damping",
    "first_pole_theta": "first_pole_angle",
    "zero_ratio": "zero_ratio",
    "high_f_damping_compression": "damping_compression",
    "erb_per_step": "erb_step",
    "min_pole_hz": "min_pole_hz",
    "erb_break_freq": "erb_break_hz",
    "erb_q": "erb_q",
    "tau_lpf": "tau_smooth",
    "tau1_out": "tau_deplete",
    "tau1_in": "tau_recover",
    "ac_corner_hz": "highpass_hz",
    "agc_stage_gain": "agc_stage_gain",
    "agc_mix_coeff": "agc_mix",
}
_SCALES = [2 ** (stage / 2) for stage in range(4)]
_AGC_LISTS: dict[str, tuple[str, list[Any]]] = {
    "time_constants": ("agc_tau", [0.002, 0.008, 0.032, 0.128]),
    "decimation": ("agc_decimation", [8, 2, 2, 2]),
    "agc1_scales": ("agc_spread_apex", _SCALES),
    "agc2_scales": ("agc_spread_base", [1.65 * scale for scale in _SCALES]),
}
_OUTPUT_OF = {"store_nap": "ihc", "store_bm": "bm", "store_ohc": "ohc", "store_agc": "undamping"}


def make_carfac(config: Any) -> Carfac:
    # ListFields leaves out zeros, which mean the default. Eidos never uses the second capacitor.
    parameters = {
        _PARAMETER_OF[field.name]: value
        for part in (config.car, config.ihc, config.agc)
        for field, value in part.ListFields()
        if field.name in _PARAMETER_OF
    }
    stages = config.agc.num_stages or 4
    for name, (parameter, default) in _AGC_LISTS.items():
        values = list(getattr(config.agc, name)) or default
        if not 0 < stages <= len(values):
            raise ValueError(
                f"CARFAC's num_stages is {stages}, but {name} has {len(values)} values"
            )
        parameters[parameter] = values[:stages]
    open_loop_from = 0 if config.agc_open_loop else None
    return Carfac(ihc="one_cap", legacy_cpp=True, open_loop_from=open_loop_from, **parameters)


def chosen_output(config: Any) -> str:
    chosen = (output for name, output in _OUTPUT_OF.items() if getattr(config.output_types, name))
    return next(chosen, "ihc")
