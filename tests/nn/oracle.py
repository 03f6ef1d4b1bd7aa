"""PyTorch as the oracle of a case."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from harness.bounds import rounded
from harness.dtypes import BFLOAT16, FLOAT64, is_float
from harness.java import Class

Nn = Class("io.tensorscope.nn.Nn")


def to_torch(value: Any, widen: bool = False) -> Any:
    """Arrays become tensors, with floats as `float64` if `widen` is set. The rest stays."""
    if isinstance(value, dict):
        return {key: to_torch(item, widen) for key, item in value.items()}
    if not isinstance(value, np.ndarray):
        return value
    if widen and is_float(value.dtype):
        return torch.from_numpy(value.astype(FLOAT64, order="C"))
    if value.dtype == BFLOAT16:
        return torch.from_numpy(value.astype(np.float32, order="C")).bfloat16()
    return torch.from_numpy(value.copy(order="C"))


def to_numpy(tensor: torch.Tensor) -> np.ndarray:
    if tensor.dtype == torch.bfloat16:
        return tensor.float().numpy().astype(BFLOAT16)
    return tensor.numpy()


def pytorch(
    function: Callable[..., torch.Tensor],
    roundings: float = 0,
    scale: Callable[..., Any] | None = None,
) -> Callable[..., Any]:
    """An oracle that calls `function` on tensors.

    The arguments as they are decide the dtype, and whether the call is refused. The values come
    from a second call in `float64`. A result may be off by so many `roundings` of numbers as large
    as itself, or as `scale(exact, *arguments)`, and by a last rounding to its dtype.
    """

    def oracle(*arguments: Any) -> Any:
        try:
            result = to_numpy(function(*map(to_torch, arguments)))
        except (RuntimeError, AssertionError) as refusal:
            raise ValueError(refusal) from refusal
        if not is_float(result.dtype):
            return result
        wide = [to_torch(argument, widen=True) for argument in arguments]
        exact = function(*wide)
        size = np.asarray(scale(exact, *wide) if scale else exact.abs())
        # In `float64`, the reference has as large an error of its own.
        allowed = roundings * (2 if result.dtype == FLOAT64 else 1)
        return rounded(exact.numpy(), result.dtype, allowed, size, signed_zeros=False)

    return oracle


def refused(*_: Any) -> None:
    """The oracle of a refusal that docs/nn.md lists as a difference from PyTorch."""
    raise ValueError("a documented difference")
