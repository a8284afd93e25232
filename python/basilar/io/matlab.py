"""MATLAB's .mat files, of version 5, which Octave and SciPy read too."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from basilar.checks.extras import require
from basilar.io.atomic import StrPath, atomic_path

MAT_MARK = "made by basilar"
_MAX_BYTES = 2**31 - 2**20  # of a variable, less room for its headers


def matlab_name(text: str) -> str:
    """A letter first, then letters, digits and underscores, and at most 63 in all."""
    name = re.sub(r"\W", "_", text, flags=re.ASCII)
    return (name if name[:1].isalpha() else f"x{name}")[:63]


def write_mat(path: StrPath, variables: Mapping[str, Any]) -> None:
    """A dict becomes a struct without its None, and a list or an array of texts a cell array."""
    savemat = require("scipy.io", "export").savemat
    for name, value in variables.items():
        if (size := _bytes(value)) > _MAX_BYTES:
            raise ValueError(
                f"a variable of a .mat file holds at most 2 GB, and {name} has {size / 1e9:.1f}; "
                "lower its rate with output_fs, or save it as .npz"
            )
    converted = {name: _converted(value) for name, value in variables.items()}
    with atomic_path(path) as temporary, temporary.open("wb") as file:
        savemat(file, {"made_by": MAT_MARK, **converted}, long_field_names=True, oned_as="column")


def read_text(path: StrPath, name: str) -> str:
    """One variable, without the others."""
    reader = require("scipy.io", "export")
    try:
        return str(reader.loadmat(path, appendmat=False, variable_names=[name])[name].item())
    except (reader.matlab.MatReadError, KeyError, TypeError) as error:
        raise ValueError(f"cannot read {name} from {path}: {error}") from None


def _bytes(value: Any) -> int:
    if isinstance(value, dict | list):
        return sum(map(_bytes, value.values() if isinstance(value, dict) else value))
    return int(getattr(value, "nbytes", 0))


def _converted(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _converted(each) for name, each in value.items() if each is not None}
    if isinstance(value, list | tuple) or (
        isinstance(value, np.ndarray) and value.dtype.kind == "U"
    ):
        return np.fromiter(map(_converted, value), object, len(value))
    if isinstance(value, str):
        return str(value)
    # In MATLAB, arithmetic with an integer rounds its result.
    return np.asarray(value, float) if np.asarray(value).dtype.kind in "iu" else value
