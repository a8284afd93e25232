from dataclasses import dataclass, fields
from typing import Any, Literal

from basilar import _core
from basilar.arguments import as_flag, as_number, unwrapped

_WINDOWS = ("hann", "hamming", "none")


@dataclass(frozen=True)
class Frames:
    """The RMS under a sliding window, computed in the engine so that no full-rate signal is stored.

    `length` and `hop` are in seconds, and are rounded to whole samples. The first frame starts at
    sample 0, and only whole frames are given. The window is symmetric and its power is divided out,
    so a steady signal reads its true RMS. With `log`, a frame is ln(max(RMS, floor)). Times that
    are plainly milliseconds, such as any over 3, are refused.
    """

    length: float = 0.025
    hop: float = 0.010
    window: Literal["hann", "hamming", "none"] | None = "hann"
    log: bool = False
    floor: float = 1e-8

    def __post_init__(self) -> None:
        self._convert()
        self._native()

    @classmethod
    def _saved(cls, **settings: Any) -> "Frames":
        """What a saved result records must open, so its limits are checked only when it is used."""
        frames = cls.__new__(cls)
        vars(frames).update({field.name: field.default for field in fields(cls)} | settings)
        frames._convert()
        return frames

    def _convert(self) -> None:
        for name in ("length", "hop", "floor"):
            object.__setattr__(self, name, as_number(f"frames: {name}", getattr(self, name)))
        object.__setattr__(self, "log", as_flag("frames: log", self.log))
        object.__setattr__(self, "window", unwrapped(self.window))

    def _native(self) -> _core.Frames:
        window = str(self.window).lower()
        if window not in _WINDOWS:
            raise ValueError(f"window must be one of {', '.join(_WINDOWS)}, not {self.window!r}")
        return _core.Frames(self.length, self.hop, _WINDOWS.index(window), self.log, self.floor)
