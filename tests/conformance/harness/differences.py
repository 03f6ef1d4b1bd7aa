"""Deliberate differences from NumPy that several families share. `docs/numpy.md` lists them all."""

from typing import Any

import numpy as np

from harness.dtypes import BOOL, FLOAT64, is_complex, is_float


def keeping_parts(source: Any, dtype: np.dtype) -> None:
    """Where NumPy warns that it drops imaginary parts, we refuse."""
    if is_complex(source) and not is_complex(dtype) and dtype != BOOL:
        raise TypeError(dtype)


def cast(x: Any, dtype: np.dtype) -> np.ndarray:
    """`astype`, except that floats saturate on their way to integers, where C leaves it open."""
    x = np.asarray(x)
    keeping_parts(x, dtype)
    if not is_float(x.dtype) or dtype.kind not in "iu":
        return x.astype(dtype)
    x, info = np.trunc(x.astype(FLOAT64)), np.iinfo(dtype)
    inside = (x >= float(info.min)) & (x < float(info.max + 1))
    outside = np.where(x > 0, dtype.type(info.max), dtype.type(info.min) * (x < 0))
    return np.where(inside, np.where(inside, x, 0).astype(dtype), outside)


def cast_scalar(value: Any, dtype: np.dtype) -> Any:
    """A value to store. A `double` saturates, and a `long` is rounded once, as in a tensor."""
    if isinstance(value, int) and is_float(dtype):
        return cast(value, dtype)
    return cast(value, dtype) if isinstance(value, float | np.ndarray) else value
