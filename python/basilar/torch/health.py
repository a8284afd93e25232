"""The health of a cochlea's hair cells, as tensors that may differ for each clip."""

from collections.abc import Mapping
from typing import TypedDict

import torch
from numpy.typing import ArrayLike
from torch import Tensor

from basilar.torch.guards import refuse_forward_mode


class Health(TypedDict, total=False):
    """From 0 to 1. None leaves the model's own."""

    ohc_health: Tensor | ArrayLike | None
    cohc: Tensor | ArrayLike | None
    cihc: Tensor | ArrayLike | None


def for_each_clip(
    health: Mapping[str, object], channels: Mapping[str, int], leading: torch.Size
) -> dict[str, Tensor]:
    """What the operator takes. `leading` is the sound's shape without its time axis."""
    tensors = {}
    for name in sorted(name for name, values in health.items() if values is not None):
        if name not in channels:
            offered = (
                f"it takes {' and '.join(channels)}"
                if channels
                else "Carfac and Zilany2014 have hair cells whose health can be given"
            )
            raise TypeError(f"this pipeline takes no {name}=; {offered}")
        given = health[name]
        values = given if isinstance(given, Tensor) else torch.tensor(given)
        refuse_forward_mode(values)
        shape = (*leading, channels[name])
        pairs = zip(values.shape[::-1], shape[::-1], strict=False)
        if values.ndim > len(shape) or any(own not in (1, wanted) for own, wanted in pairs):
            raise ValueError(
                f"{name} of shape {tuple(values.shape)} cannot be broadcast to {shape}: the "
                f"sound's shape, with the cochlea's {channels[name]} channels in place of time"
            )
        tensors[name] = values.to("cpu", torch.float32).expand(shape)
    return tensors
