"""Reductions, running totals and differences."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from harness.bounds import Near, pairwise, rounded, summed, ulp
from harness.cases import Case, Cases, Oracle, cases
from harness.differences import cast
from harness.dtypes import (
    ALL,
    BFLOAT16,
    FLOAT32,
    FLOAT64,
    INT8,
    PAIRS,
    UINT16,
    accumulator,
    finfo,
    is_complex,
    is_float,
    wider,
)
from harness.java import Axes, Call, Twin
from harness.operands import Draw, edges, whole
from numpy.lib.array_utils import normalize_axis_tuple


@dataclass
class Over:
    """NumPy's side of an `Axes`."""

    axis: tuple[int, ...] | None
    keepdims: bool = False


def axes_object(draw: Draw, rank: int) -> Twin:
    axes = draw.choice([None, [], *(draw.axes(rank) for _ in range(6))])
    java, axis = (Axes.all(), None) if axes is None else (Axes.of(*axes), tuple(axes))
    return draw.choice([Twin(java, Over(axis)), Twin(java.keepDims(), Over(axis, True))])


def axes_arguments(draw: Draw, rank: int) -> Iterator[list[Any]]:
    """Ways to name the axes: none, each alone, and an `Axes`."""
    yield []
    yield from ([axis] for axis in draw.some(range(-rank, 0), 2))
    yield draw.choice([draw.axes(rank), [axes_object(draw, rank)], [axes_object(draw, rank)]])


def reducing(function: Oracle) -> Oracle:
    """Calls `function(x, *rest, axis=, keepdims=)` with either way of naming the axes."""

    def oracle(x: np.ndarray, *arguments: Any) -> Any:
        if arguments and isinstance(arguments[0], Over):
            return function(x, *arguments[1:], **vars(arguments[0]))
        return function(x, axis=arguments or None, keepdims=False)

    return oracle


def reduced_axes(x: np.ndarray, axis: Any) -> tuple[int, ...]:
    return tuple(range(x.ndim)) if axis is None else normalize_axis_tuple(axis, x.ndim)


def count_of(x: np.ndarray, axis: Any) -> int:
    return math.prod(x.shape[i] for i in reduced_axes(x, axis))


def terms_of(x: np.ndarray, dtype: np.dtype) -> np.ndarray:
    return x.astype(dtype).astype(wider(dtype))


def total(x: np.ndarray, dtype: np.dtype | None = None, **over: Any) -> Any:
    x = x if dtype is None else cast(x, dtype)
    if not is_float(x.dtype):
        return np.sum(x, dtype=dtype, **over)
    terms = terms_of(x, x.dtype)
    roundings = pairwise(count_of(x, over["axis"]))
    return summed(terms.sum(**over), x.dtype, roundings, abs(terms).sum(**over), [terms])


def product(x: np.ndarray, dtype: np.dtype | None = None, **over: Any) -> Any:
    x = x if dtype is None else cast(x, dtype)
    if not is_float(x.dtype):
        return np.prod(x, dtype=dtype, **over)
    exact = terms_of(x, x.dtype).prod(**over)
    return rounded(exact, x.dtype, count_of(x, over["axis"]), abs(exact))


def mean(x: np.ndarray, **over: Any) -> Near:
    dtype, count = np.mean(x, **over).dtype, count_of(x, over["axis"])
    terms = terms_of(x, dtype)
    sums = summed(
        terms.sum(**over), accumulator(dtype), pairwise(count), abs(terms).sum(**over), [terms]
    )
    exact = sums.exact / count
    return Near(exact.astype(dtype), exact, sums.bound / count + ulp(exact, dtype), False)


def variance(x: np.ndarray, correction: float = 0, **over: Any) -> Near:
    """Two passes: a sum of squares, to each of which an error in the mean adds its own square."""
    dtype, count = np.var(x, ddof=correction, **over).dtype, count_of(x, over["axis"])
    terms, roundings = terms_of(x, x.dtype if is_complex(x) else dtype), pairwise(count) + 4
    exact = terms.var(ddof=correction, **over)
    mean_error = roundings * float(finfo(accumulator(dtype)).eps) / 2 * abs(terms).mean(**over)
    near = rounded(exact, dtype, roundings, exact)
    near.bound = near.bound + mean_error**2 * count / np.float64(count - correction)
    return near


def deviation(x: np.ndarray, correction: float = 0, **over: Any) -> Near:
    squared = variance(x.astype(accumulator(x.dtype)), correction, **over)
    exact, dtype = np.sqrt(squared.exact), np.std(x, **over).dtype
    bound = np.minimum(squared.bound / exact, np.sqrt(squared.bound)) + ulp(exact, dtype)
    return Near(exact.astype(dtype), exact, bound)


def extreme(function: Oracle) -> Oracle:
    """Which of 0 and -0 wins is left open, as it depends on NumPy's vector width."""

    def oracle(x: np.ndarray, **over: Any) -> Any:
        value = function(x, **over)
        if is_complex(x):
            return Near(value, value, 0)
        if not is_float(x.dtype):
            return value
        zeros = [((x == 0) & (np.signbit(x) == sign)).any(**over) for sign in (False, True)]
        return Near(value, value.astype(FLOAT64), 0, ~(zeros[0] & zeros[1]))

    return oracle


def position(function: Oracle) -> Oracle:
    """NumPy takes one axis or all. Over several, we count their elements in row-major order."""

    def oracle(x: np.ndarray, axis: Any, keepdims: bool) -> Any:
        axes = sorted(reduced_axes(x, axis))
        if axis is None or len(axis) == 1:
            return function(x, axis=axis and axis[0], keepdims=keepdims)
        last = np.moveaxis(x, axes, range(-len(axes), 0))
        result = function(last.reshape(*last.shape[: x.ndim - len(axes)], count_of(x, axis)), -1)
        return np.expand_dims(result, axes) if keepdims else result

    return oracle


def logsumexp(x: np.ndarray, **over: Any) -> Near:
    """NumPy folds `logaddexp` for it. Each term has the error of its gap and of an exponential."""
    dtype, terms = np.mean(x, **over).dtype, cast(x, np.dtype(np.longdouble))
    exact = np.asarray(np.logaddexp.reduce(terms, initial=-math.inf, **over))
    size = np.log(max(count_of(x, over["axis"]), 1))
    return rounded(exact, dtype, pairwise(x.size) + 8, 1 + size + abs(exact), signed_zeros=False)


def count_nonzero(x: np.ndarray, **over: Any) -> np.ndarray:
    return np.asarray(np.count_nonzero(x, **over), np.int64)


REDUCTIONS = {
    "sum": (total, "plain", "whole", "special"),
    "prod": (product, "factors"),
    "mean": (mean, "plain", "whole", "special"),
    "var": (variance, "plain", "factors", "special"),
    "std": (deviation, "plain", "factors", "special"),
    "logsumexp": (logsumexp, "plain", "whole", "special"),
    "max": (extreme(np.max), "plain", "edgy", "whole"),
    "min": (extreme(np.min), "plain", "edgy", "whole"),
    "argmax": (position(np.argmax), "plain", "edgy", "whole"),
    "argmin": (position(np.argmin), "plain", "edgy", "whole"),
    "all": (np.all, "factors", "edgy", "plain"),
    "any": (np.any, "sparse", "edgy"),
    "countNonzero": (count_nonzero, "sparse", "edgy"),
}


@cases(**REDUCTIONS)
def reduction(draw: Draw, name: str, row: tuple[Any, ...]) -> Cases:
    oracle, styles = reducing(row[0]), row[1:]
    for dtype in ALL:
        for x in draw.operands(dtype, *styles):
            for axes in draw.some(list(axes_arguments(draw, x.numpy.ndim)), 3):
                yield Case(Call(x, name, *axes), oracle)
        yield Case(Call(draw.tensor(dtype, (50, 3), "special"), name, 1), oracle)
        yield Case(Call(whole(edges(dtype)[:, None]), name, 1), oracle)


@cases(all=(np.all, 1), any=(np.any, 0), argmax=(np.argmax, 0), argmin=(np.argmin, 1))
def needle(draw: Draw, name: str, row: tuple[Oracle, int]) -> Cases:
    """One element decides, and it may be in any block or task."""
    oracle, usual = row
    for dtype in ALL:
        for length in (67, 5000, 300_001):
            values = np.full(length, usual, dtype)
            values[draw.choice([-1, draw.randrange(length)])] = 1 - usual
            yield Case(Call(draw.view(values), name), oracle)


@cases(sum=(total, "whole"), prod=(product, "whole"))
def in_a_dtype(draw: Draw, name: str, row: tuple[Oracle, str]) -> Cases:
    for dtype, wanted in [*PAIRS, *((dtype, None) for dtype in ALL)]:
        floats = is_float(dtype if wanted is None else wanted)
        x = draw.tensor(dtype, (2, 3), row[1]) if floats else draw.tensor(dtype, (5, 19))
        yield Case(Call(x, name, axes_object(draw, 2), wanted), reducing(row[0]))


@cases(var=variance, std=deviation)
def corrected(draw: Draw, name: str, function: Oracle) -> Cases:
    for dtype in ALL:
        for correction in (0.0, 1.0, 1.5, -1.0, 3.0, 100.0, math.nan):
            # Over zero, the rounding of a constant's mean would decide between NaN and infinity.
            x = (draw.target if correction >= 3 else draw.tensor)(dtype, (3, 21), "plain")
            yield Case(Call(x, name, axes_object(draw, 2), correction), reducing(function))
    for dtype in (FLOAT32, FLOAT64):
        far_from_zero = whole(draw.values(dtype, (5000,), "plain") + 1e4)
        yield Case(Call(far_from_zero, name), reducing(function))


@cases(cumulativeSum=(np.cumulative_sum, "plain"), cumulativeProd=(np.cumulative_prod, "factors"))
def cumulative(draw: Draw, name: str, row: tuple[Oracle, str]) -> Cases:
    function, style = row

    def oracle(x: np.ndarray, axis: Any = None, dtype: Any = None, initial: bool = False) -> Any:
        """Exact, as the order is fixed. Half floats keep their running total in `float32`."""
        x, options = x if dtype is None else cast(x, dtype), {"include_initial": initial}
        if not is_float(x.dtype):
            return function(x, axis=axis, dtype=dtype, **options)
        if is_complex(x) and function is np.cumulative_prod:
            exact = function(terms_of(x, x.dtype), axis=axis, **options)
            return rounded(exact, x.dtype, np.atleast_1d(x).shape[axis or 0], abs(exact))
        return function(x.astype(accumulator(x.dtype)), axis=axis, **options).astype(x.dtype)

    for dtype in ALL:
        for x in draw.operands(dtype, style, style, "special" if is_complex(dtype) else "edgy"):
            axis = draw.axis(max(x.numpy.ndim, 1))
            yield Case(Call(x, name, *draw.choice([(), (axis,), (axis, None, True)])), oracle)
            yield Case(Call(x, name, axis), oracle)
    for dtype, wanted in PAIRS:
        x = draw.tensor(dtype, (5, 7), "whole" if is_complex(dtype, wanted) else "edgy")
        yield Case(Call(x, name, draw.axis(2), wanted, draw.random() < 0.5), oracle)


@cases(cumulativeMax=np.maximum, cumulativeMin=np.minimum)
def running_extreme(draw: Draw, name: str, function: np.ufunc) -> Cases:
    def oracle(x: np.ndarray, axis: int | None = None) -> Any:
        """As for `cumulative_sum`, only a vector needs no axis. Either zero may win."""
        if axis is None and x.ndim > 1:
            raise ValueError(axis)
        value = function.accumulate(np.atleast_1d(x), axis or 0)
        return Near(value, value.astype(wider(x.dtype)), 0, False) if is_float(x.dtype) else value

    for x in draw.assorted("plain", "edgy", "whole"):
        axis = draw.axis(max(x.numpy.ndim, 1))
        yield Case(Call(x, name, *draw.choice([(), (axis,), (axis,)])), oracle)


def diff_oracle(x: np.ndarray, n: int = 1, axis: int = -1, *ends: Any) -> np.ndarray:
    """Always a copy, where NumPy returns its operand for `n` of 0."""
    named = zip(("prepend", "append"), ends, strict=False)
    return np.diff(x, n, axis, **{name: end for name, end in named if end is not None}).copy()


@cases("diff")
def diff(draw: Draw) -> Cases:
    for dtype in ALL:
        for x in draw.operands(dtype):
            shape, axis = x.numpy.shape, draw.axis(x.numpy.ndim)
            yield Case(x.diff(*(draw.randint(-1, 4), axis)[: draw.randint(0, 2)]), diff_oracle)
            slab = tuple(2 if axis in (i, i - len(shape)) else n for i, n in enumerate(shape))
            ends = [draw.tensor(draw.choice([dtype, *ALL]), end) for end in (slab, slab, ())]
            ends = draw.sample([*ends, None], 2)
            yield Case(x.diff(draw.choice([0, 1, 1, 2]), axis, *ends), diff_oracle)
    before, x, after = (whole(np.ones(2, dtype)) for dtype in (UINT16, INT8, BFLOAT16))
    yield Case(x.diff(1, 0, before, after), diff_oracle)
    yield Case(whole(np.ones((2, 3))).diff(1, 0, whole(np.ones((1, 2))), None), diff_oracle)
