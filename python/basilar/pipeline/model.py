"""A model as a pipeline sees it: a frozen dataclass of parameters that the core validates."""

from dataclasses import fields
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from basilar import _core
from basilar.checks.arguments import as_number, as_text, unwrapped

MODELS: dict[str, type["ModelParameters"]] = {}


class ModelParameters:
    name: ClassVar[str]
    outputs: ClassVar[tuple[str, ...]]
    """The main one first."""
    __dataclass_fields__: ClassVar[dict[str, Any]]

    def __init_subclass__(cls, name: str = "") -> None:
        if name:
            cls.name, cls.outputs = name, tuple(_core.Model(name, {}).outputs)
            MODELS[name] = cls

    def __post_init__(self) -> None:
        for field in fields(self):  # own copies, which the caller's later changes cannot reach
            value = unwrapped(getattr(self, field.name))
            if isinstance(value, np.ndarray | list):
                value = _array(self.name, field.name, value)
                value.flags.writeable = False
            object.__setattr__(self, field.name, value)
        self._native  # noqa: B018 (validates now)

    def _settings(self) -> dict[str, Any]:
        """The parameters as the core takes them. With `_from_settings`, a model may override it."""
        return {field.name: getattr(self, field.name) for field in fields(self)}

    @classmethod
    def _from_settings(cls, settings: dict[str, Any]) -> Self:
        return cls(**settings)

    @cached_property
    def _native(self) -> _core.Model:
        return native_model(self.name, self._settings())

    def __getstate__(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and other._native.settings == self._native.settings

    def __hash__(self) -> int:
        return hash(self.name)

    def __repr__(self) -> str:
        with np.printoptions(threshold=8, edgeitems=2, precision=4, suppress=True):
            changed = [
                f"{field.name}={getattr(self, field.name)!r}"
                for field in fields(self)
                if not np.array_equal(getattr(self, field.name), field.default)  # type: ignore[arg-type]
            ]
        return f"{type(self).__name__}({', '.join(changed)})"


def native_model(name: str, settings: dict[str, Any]) -> _core.Model:
    plain = {
        as_text("a parameter", key): _plain(name, key, value) for key, value in settings.items()
    }
    return _core.Model(as_text("a model's name", name), plain)


def model_from(native: _core.Model) -> ModelParameters:
    kind = MODELS[native.name]
    settings = {key: whole_as_int(value) for key, value in native.settings.items()}
    for key, value in settings.items():  # the core holds one number for all channels as a list
        if isinstance(getattr(kind, key, None), float) and np.shape(value) == (1,):
            settings[key] = value[0]
    return kind._from_settings(settings)


def whole_as_int(value: Any) -> Any:
    """The core and JSON hold counts as floats."""
    is_whole = isinstance(value, float) and value.is_integer() and abs(value) < 2**53
    return int(value) if is_whole else value


def _array(model: str, name: str, value: Any) -> NDArray[Any]:
    try:
        return np.array(value)
    except ValueError:
        raise ValueError(f"{model}: {name} has rows of unequal length") from None


def _plain(model: str, name: str, value: Any) -> Any:
    if value is None:
        return None
    if isinstance(value, str):
        return as_text(name, value)
    if type(value) is int:  # of any size
        return as_number(f"{model}: {name}", value)
    array = _array(model, name, value)
    if array.dtype.kind == "b" and array.ndim == 0:
        return bool(value)
    if array.dtype.kind not in "fiu" or array.ndim > 1:
        raise TypeError(f"{model}: {name} cannot be {value!r}")
    return array.astype(float).tolist()
