"""The fifteen dtypes."""

from typing import Any

import ml_dtypes
import numpy as np

BOOL = np.dtype(bool)
SIGNED = INT8, INT16, INT32, INT64 = [np.dtype(f"int{bits}") for bits in (8, 16, 32, 64)]
UNSIGNED = UINT8, UINT16, UINT32, UINT64 = [np.dtype(f"uint{bits}") for bits in (8, 16, 32, 64)]
HALVES = FLOAT16, BFLOAT16 = [np.dtype(np.float16), np.dtype(ml_dtypes.bfloat16)]
FLOAT32, FLOAT64 = np.dtype(np.float32), np.dtype(np.float64)
COMPLEX = COMPLEX64, COMPLEX128 = [np.dtype(np.complex64), np.dtype(np.complex128)]

INTEGERS = SIGNED + UNSIGNED
FLOATS = [*HALVES, FLOAT32, FLOAT64]
REAL = [BOOL, *INTEGERS, *FLOATS]
ALL = REAL + COMPLEX
PRIMITIVES = [BOOL, *SIGNED, FLOAT32, FLOAT64]
PAIRS = [(left, right) for left in ALL for right in ALL]

finfo = ml_dtypes.finfo


def is_float(dtype: np.dtype) -> bool:
    """Whether it is inexact, as the complex dtypes are too."""
    return dtype.kind not in "biu"


def is_complex(*values: Any) -> bool:
    return any(
        np.iscomplexobj(np.empty(0, it) if isinstance(it, np.dtype) else it) for it in values
    )


def part(dtype: np.dtype) -> np.dtype:
    return np.empty(0, dtype).real.dtype


def from_parts(real: Any, imag: Any, dtype: np.dtype) -> np.ndarray:
    """Arithmetic with `1j` would spoil infinities and the signs of zeros."""
    numbers = np.empty(np.broadcast_shapes(np.shape(real), np.shape(imag)), dtype)
    numbers.real, numbers.imag = real, imag
    return numbers


def parts(x: np.ndarray) -> np.ndarray:
    """The real and the imaginary parts along a new last axis."""
    return np.stack([x.real, x.imag], -1)


def accumulator(dtype: np.dtype) -> np.dtype:
    """The least precision in which a float's arithmetic is done."""
    return FLOAT32 if dtype in HALVES else dtype


def wider(dtype: np.dtype) -> np.dtype:
    """A float in which NumPy's own rounding errors are of no account."""
    real = np.dtype(np.longdouble) if part(dtype) == FLOAT64 else FLOAT64
    return np.result_type(real, dtype) if is_complex(dtype) else real
