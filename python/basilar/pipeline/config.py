"""Configurations: a pipeline as plain data, which saved results hold and TOML files spell."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from basilar.checks.arguments import whole
from basilar.io.archive import read_meta
from basilar.io.atomic import StrPath
from basilar.io.text import faults_of, read_text
from basilar.pipeline.frames import Frames
from basilar.pipeline.model import ModelParameters, model_from, native_model, whole_as_int
from basilar.pipeline.request import Options

# These say what a result was made from, not how.
_OF_THE_INPUT = ("input_fs", "source")


def read_config(path: StrPath) -> dict[str, Any]:
    """From a TOML file, or from a saved result."""
    import tomllib

    if Path(path).suffix.lower() == ".npz":
        config = read_meta(path).get("config")
        if not (config and isinstance(config, dict)):
            raise ValueError(f"{path} is not the result of a pipeline")
        return config
    text = read_text(path)
    with faults_of(f"{path} is not valid TOML"):
        return tomllib.loads(text)


def file_channel(config: Mapping[str, Any]) -> int | None:
    """The channel of the audio file that was read, if one was chosen."""
    source = config.get("source")
    channel = source.get("channel") if isinstance(source, Mapping) else None
    return None if channel is None else whole("channel", channel, 0, 2**16)


def is_saved(config: Mapping[str, Any]) -> bool:
    """Whether a result recorded it, as against a person writing it."""
    return "input_fs" in config


def as_toml(config: Mapping[str, Any]) -> str:
    import tomli_w

    def plain(value: Any) -> Any:
        if isinstance(value, Mapping):
            return {key: plain(item) for key, item in value.items() if item is not None}
        if isinstance(value, list | tuple):
            return [plain(item) for item in value]
        return whole_as_int(value.tolist() if hasattr(value, "tolist") else value)

    kept = plain({key: value for key, value in config.items() if key not in _OF_THE_INPUT})
    if isinstance(kept.get("frames"), dict):
        kept["frames"].setdefault("window", "none")  # which a saved result may record as None
    if (channel := file_channel(config)) is not None:
        kept["source"] = {"channel": channel}
    models = kept.pop("models")  # tomli_w would write a short model on one line, and a long one not
    return "\n".join(
        [tomli_w.dumps(kept), *(f"[[models]]\n{tomli_w.dumps(model)}" for model in models)]
    ).lstrip()


def _as_recorded(entry: Mapping[str, Any]) -> Mapping[str, Any]:
    """A result records every parameter. A synapse that records no adapter had the gain alone."""
    return {"adapter": "gain", **entry} if "calibrate" in entry else entry


def unpack_config(config: Mapping[str, Any]) -> tuple[list[ModelParameters], float | None, Options]:
    """The arguments of `Pipeline`."""
    if not isinstance(config, Mapping):
        raise TypeError(f"a configuration is a dict, not {config!r}; Pipeline.load reads a file")
    known = ["models", "fs", *Options.__annotations__]
    for key in config.keys() - {*known, *_OF_THE_INPUT}:
        raise ValueError(f"there is no setting {key!r}; choose from: {', '.join(known)}")
    entries = config.get("models")
    if not (
        isinstance(entries, list)
        and all(
            isinstance(entry, Mapping) and isinstance(entry.get("name"), str) for entry in entries
        )
    ):
        raise ValueError('each model needs a [[models]] table, with a line such as name = "carfac"')
    if is_saved(config):
        entries = [_as_recorded(entry) for entry in entries]
    models = [
        model_from(
            native_model(
                entry["name"], {key: value for key, value in entry.items() if key != "name"}
            )
        )
        for entry in entries
    ]
    options: Any = {key: config[key] for key in Options.__annotations__ if key in config}
    frames = options.get("frames")
    if isinstance(frames, bool):
        options["frames"] = Frames() if frames else None
    elif isinstance(frames, Mapping):
        for key in frames.keys() - Frames.__dataclass_fields__:
            known = list(Frames.__dataclass_fields__)
            raise ValueError(f"frames has no setting {key!r}; choose from: {', '.join(known)}")
        options["frames"] = Frames(**frames)
    return models, config.get("fs"), options
