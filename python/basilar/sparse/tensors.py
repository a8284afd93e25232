"""PyTorch's CUDA tensors as the input and output of the GPU's solver."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from basilar.checks.samples import as_rate, check_pcm, refuse_time_first
from basilar.data.clips import Clips
from basilar.sparse.gpu import is_cpu, parse_device

if TYPE_CHECKING:
    from torch import Tensor


def is_on_gpu(sound: Any) -> bool:
    """Whether this is a CUDA tensor, or a list with one in it."""
    clips = sound if isinstance(sound, list | tuple) else [sound]
    return any(getattr(clip, "is_cuda", False) for clip in clips)


class DeviceArrays:
    """Tensors on the GPU that holds `tensors`, worked on in its current stream."""

    on_device = True

    def __init__(self, tensors: Sequence[Any], device: object = "cuda") -> None:
        import torch

        places = {str(tensor.device) if is_on_gpu(tensor) else "the host" for tensor in tensors}
        if len(places) != 1 or "the host" in places:
            found = " and ".join(sorted(places)) or "none"
            raise ValueError(f"all tensors must be on one GPU, but got {found}")
        self._place = tensors[0].device
        self.device = self._place.index or 0
        if is_cpu(device) or parse_device(device) not in (None, self.device):
            raise ValueError(
                f"the sound is on cuda:{self.device}, not on {device}; "
                'pass device="cuda", or move it'
            )
        self.stream = torch.cuda.current_stream(self._place).cuda_stream

    def empty(self, count: int, dtype: str) -> "Tensor":
        import torch

        return torch.empty(count, dtype=getattr(torch, dtype), device=self._place)

    def address(self, array: "Tensor") -> int:
        return int(array.data_ptr())

    def contiguous(self, array: "Tensor") -> "Tensor":
        return array.contiguous()

    def concatenate(self, parts: Sequence["Tensor"]) -> "Tensor":
        import torch

        return torch.cat(list(parts))

    def to_numpy(self, array: "Tensor") -> NDArray[Any]:
        return np.asarray(array.detach().cpu())


def as_tensor_clips(sound: Any, fs: float | None, device: object) -> tuple[DeviceArrays, Clips]:
    """As `as_clips`, for CUDA tensors. Only those that are not float32 in time order are copied."""
    listed = isinstance(sound, list | tuple)
    arrays = DeviceArrays(sound if listed else [sound], device)
    if fs is None:
        raise TypeError("a tensor has no sample rate: pass fs as well")
    if not listed and sound.ndim == 2:
        refuse_time_first(tuple(sound.shape))
        rows: list[Any] = list(_as_samples(sound).unbind())
        return arrays, Clips(rows, as_rate(fs), "batch")
    clips = sound if listed else [sound]
    if wrong := [tuple(clip.shape) for clip in clips if clip.ndim != 1]:
        raise ValueError(f"the input must be (time), (batch, time) or a list, not {wrong[0]}")
    rows = [_as_samples(clip) for clip in clips]
    return arrays, Clips(rows, as_rate(fs), "list" if listed else "single")


def _as_samples(tensor: "Tensor") -> "Tensor":
    import torch

    if tensor.dtype == torch.int32:
        check_pcm(tensor)
    if tensor.dtype in (torch.uint8, torch.int8, torch.int16, torch.int32):
        tensor = tensor * 2.0 ** (1 - 8 * tensor.itemsize) - int(tensor.dtype == torch.uint8)
    elif not tensor.is_floating_point():
        raise TypeError(f"samples must be floats or PCM of up to 32 bits, not {tensor.dtype}")
    tensor = tensor.detach().resolve_neg().float()
    return tensor if tensor.stride(-1) == 1 else tensor.contiguous()
