"""The thirteen dtypes."""

import ml_dtypes
import numpy as np

BOOL = np.dtype(bool)
SIGNED = INT8, INT16, INT32, INT64 = [np.dtype(f"int{bits}") for bits in (8, 16, 32, 64)]
UNSIGNED = UINT8, UINT16, UINT32, UINT64 = [np.dtype(f"uint{bits}") for bits in (8, 16, 32, 64)]
HALVES = FLOAT16, BFLOAT16 = [np.dtype(np.float16), np.dtype(ml_dtypes.bfloat16)]
FLOAT32, FLOAT64 = np.dtype(np.float32), np.dtype(np.float64)

INTEGERS = SIGNED + UNSIGNED
FLOATS = [*HALVES, FLOAT32, FLOAT64]
ALL = [BOOL, *INTEGERS, *FLOATS]
PRIMITIVES = [BOOL, *SIGNED, FLOAT32, FLOAT64]
PAIRS = [(left, right) for left in ALL for right in ALL]

finfo = ml_dtypes.finfo


def is_float(dtype: np.dtype) -> bool:
    return dtype.kind not in "biu"


def accumulator(dtype: np.dtype) -> np.dtype:
    """The least precision in which a float's arithmetic is done."""
    return FLOAT32 if dtype in HALVES else dtype


def wider(dtype: np.dtype) -> np.dtype:
    """A float in which NumPy's own rounding errors are of no account."""
    return np.dtype(np.longdouble) if dtype == FLOAT64 else FLOAT64
