"""Dataclasses whose fields the core declares, with their types, defaults and limits."""

from typing import Any, ClassVar, Generic, TypeVar

from basilar.checks.arguments import as_flag, as_number, as_text, check_count, unwrapped

Native = TypeVar("Native")

_AS_TYPE = {"bool": as_flag, "int": check_count, "float": as_number, "str": as_text}


class Parameters(Generic[Native]):
    """The base of a frozen dataclass that mirrors the core's struct `_struct`."""

    _struct: ClassVar[Any]

    def __post_init__(self) -> None:
        for field in self._struct({}).fields:
            value = unwrapped(getattr(self, field.name))
            if value is not None or getattr(type(self), field.name) is not None:
                value = _AS_TYPE[field.type](field.name, value)
            object.__setattr__(self, field.name, value)
        for field in self._struct(vars(self)).fields:
            if field.type != "int":  # which the core holds as a float
                object.__setattr__(self, field.name, field.value)

    def _native(self) -> Native:
        native: Native = self._struct(vars(self))
        return native
