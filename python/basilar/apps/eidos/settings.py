"""The extractor's flags and configuration files, merged into one configuration."""

import math
from argparse import Namespace
from typing import Any

from basilar.apps.eidos.command import Flags, tell
from basilar.apps.eidos.messages import enum_name, enum_names, message, parse
from basilar.checks.arguments import whole
from basilar.io.text import read_text

# The flags that are fields of a StimulusConfig, with their defaults.
_STIMULUS: dict[str, tuple[Any, str]] = {
    "num_channels": (251, "of all front ends but CARFAC"),
    "min_cf_hz": (0.0, "of the gammatones; 0 is their default"),
    "max_cf_hz": (0.0, "of the gammatones; 0 is their default"),
    "audio_scaling_gain": (0.07, "multiplies the samples, whose full scale is 1"),
    "downsample_step": (-1, "above 1: keep every n-th output sample, with no filter"),
    "output_resample_up_factor": (0, "resample the outputs by up / down"),
    "output_resample_down_factor": (0, "the down of that ratio"),
    "apply_window_to_outputs": (False, "turn the outputs into frames of RMS"),
    "window_duration_sec": (0.025, "a frame's length"),
    "frame_shift_sec": (0.01, "the frames' hop"),
    "window_function": ("NONE", "NONE, HANN or HAMMING"),
}
_FIELD_OF = {"min_cf_hz": "lowest_cf_hz", "max_cf_hz": "highest_cf_hz"}
_CONFIG = "AuditoryFeatureExtractorConfig"


def add_flags(flags: Flags) -> None:
    flags.add("models", "", f"with commas between them: {', '.join(_model_names())}")
    flags.add("config_proto_file", "", f"or else a file with an {_CONFIG} as text")
    flags.add("config_proto_contents", "", "or else that text itself")
    flags.add("stimulus_config_proto_file", "", "a StimulusConfig, in place of the next 11 flags")
    for name, (default, help) in _STIMULUS.items():
        flags.add(name, default, help)


def read_config(flags: Namespace) -> Any:
    """An AuditoryFeatureExtractorConfig with every default filled in."""
    config = _named_config(flags)
    defaults = _stimulus({name: default for name, (default, _) in _STIMULUS.items()})
    stimulus = _stimulus({name: getattr(flags, name) for name in _STIMULUS})
    if path := flags.stimulus_config_proto_file:
        stimulus.CopyFrom(defaults)
        stimulus.MergeFrom(parse("StimulusConfig", read_text(path), path))
    for field, value in config.config.ListFields():
        if getattr(stimulus, field.name) not in (value, getattr(defaults, field.name)):
            tell(f"the configuration's {field.name}, {value:g}, overrides the one given")
    stimulus.MergeFrom(config.config)  # as in Eidos, a field that is not zero wins
    _check(stimulus)
    config.config.CopyFrom(stimulus)
    return config


def _model_names() -> list[str]:
    return enum_names("AuditoryModelType")[2:]


def _named_config(flags: Namespace) -> Any:
    if flags.models:
        names = [name.strip().upper().removeprefix("MODEL_") for name in flags.models.split(",")]
        for name in filter(None, names):
            if name not in enum_names("AuditoryModelType"):
                raise ValueError(f"there is no model {name}; there are {', '.join(_model_names())}")
        models = [{"model_type": f"MODEL_{name}"} for name in names if name]
        return message(_CONFIG, pipeline={"models": models})
    if flags.config_proto_file:
        return parse(_CONFIG, read_text(flags.config_proto_file), flags.config_proto_file)
    if flags.config_proto_contents:
        return parse(_CONFIG, flags.config_proto_contents, "--config_proto_contents")
    raise ValueError("give --models, --config_proto_file or --config_proto_contents")


def _stimulus(values: dict[str, Any]) -> Any:
    window = values["window_function"].upper().removeprefix("WINDOW_FUNCTION_")
    if window not in enum_names("WindowFunction"):
        raise ValueError(f"window_function must be NONE, HANN or HAMMING, not {window}")
    fields = {_FIELD_OF.get(name, name): value for name, value in values.items()}
    return message("StimulusConfig", **fields | {"window_function": f"WINDOW_FUNCTION_{window}"})


def _check(stimulus: Any) -> None:
    enum_name(stimulus, "window_function")
    whole("num_channels", stimulus.num_channels, 1, 16385)
    positive = ["audio_scaling_gain"]
    if stimulus.apply_window_to_outputs:
        positive += ["window_duration_sec", "frame_shift_sec"]
    for name in positive:
        if not 0 < getattr(stimulus, name) < math.inf:
            raise ValueError(f"{name} must be positive, not {getattr(stimulus, name):g}")
    if (stimulus.output_resample_up_factor > 0) != (stimulus.output_resample_down_factor > 0):
        tell("the outputs are not resampled: that takes both an up and a down factor")
