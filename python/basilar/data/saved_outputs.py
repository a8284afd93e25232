"""A pipeline's outputs as the entries of a saved file."""

from collections.abc import Mapping
from typing import Any

from basilar.data.signal import Signal
from basilar.io.archive import Archive

RESULT_KIND = "pipeline result"


def outputs_to_archive(outputs: Mapping[str, Any], config: Mapping[str, Any]) -> Archive:
    described: dict[str, Any] = {}
    arrays: dict[str, Any] = {}
    for name, output in outputs.items():
        batch = isinstance(output, list)
        parts = {f"{name}.{i}": part for i, part in enumerate(output)} if batch else {name: output}
        described[name] = {"batch": batch, "parts": {}}
        for key, part in parts.items():
            meta, own_arrays = part._to_saved()
            kind = "signal" if isinstance(part, Signal) else "spikes"
            described[name]["parts"][key] = {"type": kind, **meta}
            arrays |= {f"{key}.{own}".rstrip("."): array for own, array in own_arrays.items()}
    return Archive(RESULT_KIND, {"config": dict(config), "outputs": described}, arrays)


def outputs_from_archive(archive: Archive, spike_trains: Any) -> dict[str, Any]:
    """`spike_trains` is that class, which itself saves through this module."""
    types = {"signal": Signal, "spikes": spike_trains}
    outputs: dict[str, Any] = {}
    for name, described in dict(archive.meta["outputs"]).items():
        parts = []
        for key, meta in dict(described["parts"]).items():
            arrays = {"": archive.arrays[key]}
            for axis in ("cf", "lags"):
                if f"{key}.{axis}" in archive.arrays:
                    arrays[axis] = archive.arrays[f"{key}.{axis}"]
            meta = dict(meta)
            parts.append(types[meta.pop("type")]._from_saved(name, meta, arrays))
        outputs[name] = parts if described["batch"] else parts[0]
    return outputs
