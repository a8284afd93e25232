"""Modules whose `state_dict` says what they were configured for."""

import json
import math
from collections.abc import Iterator
from typing import Any

import torch

_KEY = "configuration"


class Configured(torch.nn.Module):
    """Refuses a state dict of another configuration. One that records none still loads.

    The record is JSON in a tensor of bytes, since many tools take only tensors in a state dict.
    """

    def _configuration(self) -> dict[str, Any]:
        raise NotImplementedError

    def _save_to_state_dict(self, destination: Any, prefix: str, keep_vars: bool) -> None:
        super()._save_to_state_dict(destination, prefix, keep_vars)
        text = json.dumps(self._configuration()).encode()
        destination[prefix + _KEY] = torch.tensor(list(text), dtype=torch.uint8, device="cpu")

    def _load_from_state_dict(self, state_dict: Any, prefix: str, *rest: Any) -> None:
        if (record := state_dict.pop(prefix + _KEY, None)) is not None:  # it is PyTorch's copy
            # Averaging checkpoints turns the bytes into floats.
            saved = json.loads(bytes(record.float().round().byte().tolist()))
            if found := list(_differences(saved, self._configuration(), "")):
                error_messages = rest[-1]
                error_messages.append(
                    f"{type(self).__name__} was saved with another configuration: "
                    f"{'; '.join(found)}. To load it anyway, delete {prefix + _KEY!r} from the "
                    "state dict."
                )
        super()._load_from_state_dict(state_dict, prefix, *rest)


def _differences(saved: Any, own: Any, name: str) -> Iterator[str]:
    if isinstance(saved, dict) and isinstance(own, dict):
        for key in own:
            if key in saved:  # a later version may have more parameters
                yield from _differences(saved[key], own[key], f"{name}.{key}" if name else key)
    elif not _is_same(saved, own):
        yield f"{name} was {_brief(saved)} and is {_brief(own)}"


def _is_same(saved: Any, own: Any) -> bool:
    if isinstance(saved, list) and isinstance(own, list):
        return len(saved) == len(own) and all(map(_is_same, saved, own))
    if isinstance(saved, float) and isinstance(own, float):
        return math.isclose(saved, own, rel_tol=1e-6)  # CFs round differently on other machines
    return bool(saved == own)


def _brief(value: Any) -> str:
    is_long = isinstance(value, list) and len(value) > 8
    return f"{len(value)} values from {value[0]} to {value[-1]}" if is_long else repr(value)
