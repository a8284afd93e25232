"""PyTorch cannot see into the core. These keep it from tracing or differentiating wrongly."""

from collections.abc import Callable
from functools import wraps
from typing import Any, NoReturn, ParamSpec, TypeVar

import torch
from torch import Tensor
from torch.autograd.forward_ad import unpack_dual
from torch.fx.experimental.proxy_tensor import get_innermost_proxy_mode

Arguments = ParamSpec("Arguments")
Returned = TypeVar("Returned")

# Older versions of PyTorch have only the wider question.
is_exporting = getattr(torch.compiler, "is_exporting", torch.compiler.is_compiling)


def uncompiled(function: Callable[Arguments, Returned]) -> Callable[Arguments, Returned]:
    """Keeps the compiler out. It would rewrite NumPy's calls as PyTorch's, with other results."""
    return torch.compiler.disable(function)  # type: ignore[no-any-return, no-untyped-call]


def constant(function: Callable[Arguments, Returned]) -> Callable[Arguments, Returned]:
    """The compiler calls it instead of reading it, so its arguments must settle its result."""
    return torch.compiler.assume_constant_result(function)  # type: ignore[no-any-return, no-untyped-call]


def is_jit_tracing() -> bool:
    return bool(torch.jit.is_tracing())  # type: ignore[attr-defined, no-untyped-call]


def untraceable(function: Callable[Arguments, Returned]) -> Callable[Arguments, Returned]:
    """For what is no operator. A trace would record the example's result as a constant."""

    @wraps(function)
    def guarded(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Returned:
        if is_jit_tracing() or is_exporting() or get_innermost_proxy_mode():  # the last is make_fx
            raise RuntimeError(
                f"{function.__qualname__} works outside PyTorch, so torch.jit.trace and "
                "torch.export cannot record it; trace or export the layers after it, or use "
                "torch.compile"
            )
        return function(*args, **kwargs)

    return uncompiled(guarded)


def refuse_forward_mode(*tensors: Tensor) -> None:
    """An operator would drop their tangents without a word."""
    for tensor in tensors:
        if unpack_dual(tensor).tangent is not None:  # type: ignore[no-untyped-call]
            raise RuntimeError("basilar has no forward-mode derivative; use backward()")


def refuse_second_derivative(ctx: Any, *gradients: Any) -> NoReturn:
    """The derivative of an operator that is itself a backward pass."""
    raise RuntimeError(
        "basilar has no second derivative, so its gradients cannot be differentiated again"
    )
