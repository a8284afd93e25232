"""A pipeline's outputs as the entries of a saved file."""

from collections.abc import Mapping
from typing import Any

from basilar.data.export import export_outputs, saves_as_export
from basilar.io.archive import Archive, write_archive
from basilar.io.open_files import PathOrFile

RESULT_KIND = "pipeline result"


def save_outputs(path: PathOrFile, outputs: Mapping[str, Any], config: Mapping[str, Any]) -> None:
    """In the format that the suffix names."""
    if saves_as_export(path):
        export_outputs(path, outputs, config)
    else:
        write_archive(path, *outputs_to_archive(outputs, config))


def outputs_to_archive(outputs: Mapping[str, Any], config: Mapping[str, Any]) -> Archive:
    described: dict[str, Any] = {}
    arrays: dict[str, Any] = {}
    for name, output in outputs.items():
        batch = isinstance(output, list)
        parts = {f"{name}.{i}": part for i, part in enumerate(output)} if batch else {name: output}
        described[name] = {"batch": batch, "parts": {}}
        for key, part in parts.items():
            described[name]["parts"][key], own_arrays = part._to_saved()
            arrays |= {f"{key}.{own}".rstrip("."): array for own, array in own_arrays.items()}
    return Archive(RESULT_KIND, {"config": dict(config), "outputs": described}, arrays)


def outputs_from_archive(archive: Archive, types: Mapping[str, Any]) -> dict[str, Any]:
    """`types` are the classes of "signal" and "spikes", which themselves save through this."""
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
