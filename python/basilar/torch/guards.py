"""PyTorch cannot see into the core. These keep it from tracing or differentiating a call wrongly.

Under `torch.compile`, a guarded function runs as it is, between two compiled graphs.
"""

from collections.abc import Callable
from functools import wraps
from typing import Any, NoReturn, ParamSpec, TypeVar

import torch
from torch import Tensor
from torch.fx.experimental.proxy_tensor import get_innermost_proxy_mode

Arguments = ParamSpec("Arguments")
Returned = TypeVar("Returned")

# Older versions of PyTorch have only the wider question.
_is_exporting = getattr(torch.compiler, "is_exporting", torch.compiler.is_compiling)


def uncompiled(function: Callable[Arguments, Returned]) -> Callable[Arguments, Returned]:
    """Keeps the compiler out. It would rewrite NumPy's calls as PyTorch's, with other results."""
    return torch.compiler.disable(function)  # type: ignore[no-any-return, no-untyped-call]


def untraceable(function: Callable[Arguments, Returned]) -> Callable[Arguments, Returned]:
    """For an entry point. A trace would record the example's result as a constant."""

    @wraps(function)
    def guarded(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Returned:
        is_traced = torch.jit.is_tracing()  # type: ignore[attr-defined, no-untyped-call]
        if is_traced or _is_exporting() or get_innermost_proxy_mode():  # the last is make_fx
            raise RuntimeError(
                f"{function.__qualname__} works outside PyTorch, so torch.jit.trace and "
                "torch.export cannot record it; trace or export the layers after it, or use "
                "torch.compile"
            )
        return function(*args, **kwargs)

    return uncompiled(guarded)


def first_order(backward: Callable[..., tuple[Tensor | None, ...]]) -> Callable[..., Any]:
    """For the `backward` of a Function, which must have saved all its differentiable inputs.

    Differentiating its results raises. PyTorch's `once_differentiable` ties its error to none of
    the inputs, so a second derivative by them comes out as zero.
    """

    @wraps(backward)
    def guarded(ctx: Any, *grad_outputs: Tensor | None) -> tuple[Tensor | None, ...]:
        with torch.no_grad():
            gradients = backward(ctx, *grad_outputs)
        if not torch.is_grad_enabled():  # no create_graph=True
            return gradients
        sources = *ctx.saved_tensors, *grad_outputs
        return tuple(
            None if gradient is None else _NoDerivative.apply(gradient, *sources)  # type: ignore[no-untyped-call]
            for gradient in gradients
        )

    return uncompiled(guarded)


class _NoDerivative(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, gradient: Tensor, *sources: Tensor | None) -> Tensor:
        return gradient.clone()

    @staticmethod
    def backward(ctx: Any, _: Tensor) -> NoReturn:
        raise RuntimeError(
            "basilar has no second derivative, so its gradients cannot be differentiated again"
        )
