"""How far an inexact result may be from the true one, which NumPy gives in a wider float."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from harness.dtypes import FLOAT64, accumulator, finfo, is_complex, is_float, part, wider

# Where `long double` is no wider than `double`, the reference has an error of its own.
REFERENCE_ULPS = 2 if np.finfo(np.longdouble).nmant == np.finfo(np.float64).nmant else 0


@dataclass
class Near:
    """A result that is either `value`, or finite and within `bound` of `exact`."""

    value: Any
    exact: Any
    bound: Any
    signed_zeros: Any = True
    """Where a zero must have the sign that it has in `value`."""

    def admits(self, actual: np.ndarray) -> np.ndarray:
        actual, value = actual.astype(self.exact.dtype), np.asarray(self.value, self.exact.dtype)
        if is_complex(actual):
            # Which parts of a number with an infinity are NaN depends on the C library.
            overflows = abs(self.exact) + self.bound > finfo(self.value.dtype).max
            is_lost = ~np.isfinite(value) | ~np.isfinite(self.exact) | overflows
            close = (abs(actual - self.exact) <= self.bound) | (actual == value)
            return np.where(np.isfinite(actual), close, is_lost)
        close = np.isfinite(actual) & np.isfinite(value) & (abs(actual - self.exact) <= self.bound)
        return close & ~((actual == 0) & (value == 0) & self.signed_zeros)


Residuals = Iterator[tuple[str, Any, Any]]


@dataclass
class Judged:
    """Results that are not unique. They have the dtypes and shapes of `values`.

    Given them, `residuals` yields a name, an error and its bound for each thing that must hold.
    """

    values: list[np.ndarray]
    residuals: Callable[..., Residuals]


def ulp(exact: Any, dtype: np.dtype) -> Any:
    """The gap between the floats of `dtype` around each value."""
    info = finfo(dtype)
    _, exponent = np.frexp(np.maximum(abs(exact), float(info.smallest_normal)))
    return np.ldexp(part(exact.dtype).type(1), exponent - 1 - info.nmant)


def within_ulps(function: Callable[..., Any], ulps: float) -> Callable[..., Any]:
    """An elementwise function whose float results may be `ulps` off, or one for a half float."""

    def oracle(*operands: Any) -> Any:
        value = function(*operands)
        if not is_float(value.dtype):
            return value
        dtype = np.result_type(*operands) if is_complex(*operands) else value.dtype
        exact = function(*(np.asarray(x, dtype).astype(wider(dtype)) for x in operands))
        allowed = 1 if value.itemsize == 2 else ulps + REFERENCE_ULPS * (part(dtype) == FLOAT64)
        # A complex function is several real ones in a row. Its error is relative to its size.
        allowed *= 2 if is_complex(dtype) else 1
        return Near(value, exact, allowed * ulp(exact, value.dtype))

    return oracle


def rounded(exact: Any, dtype: np.dtype, roundings: Any, scale: Any, **options: bool) -> Near:
    """The result of so many roundings of numbers up to `scale`, and a last one to `dtype`."""
    # A complex product has an error of up to √5 roundings, and each part is rounded at the end.
    roundings = 3 * roundings + (np.asarray(roundings) > 0) if is_complex(dtype) else roundings
    error = roundings * float(finfo(accumulator(dtype)).eps) / 2 * scale
    bound = error + ulp(abs(exact) + error, dtype) / (1 if is_complex(dtype) else 2)
    return Near(exact.astype(dtype), exact, bound, **options)


def pairwise(count: int) -> float:
    """The roundings that one term meets in NumPy's pairwise sum: 16 in its block, then a tree."""
    return 16 + np.log2(max(count, 1))


def summed(exact: Any, dtype: np.dtype, roundings: Any, scale: Any, terms: list[Any]) -> Near:
    """A sum whose terms' magnitudes add up to `scale`.

    Whole numbers that are small enough add exactly in any order, and then nothing is allowed for
    rounding. That is what shows a single term lost from a long sum. The sign of a zero sum is left
    open, as NumPy's depends on the layout and on BLAS.
    """
    if all((x == np.rint(x)).all() for x in terms):
        roundings = roundings * (scale > 2 ** finfo(accumulator(dtype)).nmant)
    return rounded(exact, dtype, roundings, scale, signed_zeros=False)
