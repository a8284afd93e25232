"""What a chain that starts after the cochlea can tell from the labels of its input."""

from collections.abc import Iterable
from functools import lru_cache
from typing import NoReturn

import numpy as np
from numpy.typing import ArrayLike

from basilar.data.signal import Signal
from basilar.data.sound import Sound
from basilar.pipeline.model import ModelParameters


def refuse_sound(model: ModelParameters) -> NoReturn:
    raise ValueError(
        f"{model.name} takes another model's output, (channels, time), not sound; "
        "put a cochlea before it, such as gammatone_slaney"
    )


def check_kind(model: ModelParameters, clip: object) -> None:
    """Refuse an input that says it is not what the model takes. A plain array says nothing."""
    if isinstance(clip, Sound):
        refuse_sound(model)
    if isinstance(clip, Signal):
        _check_output(model, clip.name)


@lru_cache(maxsize=64)  # a stream asks with every block
def _check_output(model: ModelParameters, name: str) -> None:
    model._native.check_input(name)


def common_cf(clips: Iterable[object], cf: ArrayLike | None = None) -> ArrayLike | None:
    """The CFs of the clips that have any, which must all be `cf` if that is given."""
    for clip in clips:
        if not isinstance(clip, Signal) or clip.cf is None:
            continue
        if cf is None:
            cf = clip.cf
        elif clip.cf is not cf and not np.array_equal(clip.cf, cf):
            raise ValueError(f"one call or stream takes one set of CFs, and {clip!r} has others")
    return cf
