"""Sorting, selection, searching, sets and quantiles."""

import math
from typing import Any

import numpy as np
from harness.bounds import Near
from harness.cases import Case, Cases, Oracle, cases
from harness.differences import keeping_parts
from harness.dtypes import (
    ALL,
    FLOAT32,
    FLOAT64,
    FLOATS,
    INT64,
    PAIRS,
    accumulator,
    is_complex,
    is_float,
)
from harness.java import Call, constant
from harness.operands import SCALARS, SHAPES, Draw, edges, whole

from families.reductions import axes_arguments, count_of, reducing

STYLES = ("plain", "edgy", "whole")


def argsort(x: np.ndarray, axis: int = -1, descending: bool = False) -> np.ndarray:
    """Always stable. NumPy has no descending sort; ours is stable too, and keeps NaN last."""
    if descending:
        x = -x if is_float(x.dtype) else ~x
    return np.argsort(x, axis, stable=True)


def sort(x: np.ndarray, axis: int = -1, descending: bool = False) -> np.ndarray:
    if not descending:
        return np.sort(x, axis, stable=True)
    return np.take_along_axis(x, argsort(x, axis, descending), axis)


@cases(sort=sort, argsort=argsort)
def sorting(draw: Draw, name: str, oracle: Oracle) -> Cases:
    for dtype in ALL:
        for x in draw.operands(dtype, *STYLES):
            axis = draw.axis(x.numpy.ndim)
            yield Case(Call(x, name, *draw.choice([(), (axis,), (axis, False)])), oracle)
            if x.numpy.size < 10_000:
                yield Case(Call(x, name, axis, True), oracle)
        for length in draw.some(range(2, 300), 12):
            yield Case(Call(draw.tensor(dtype, (length,), draw.choice(STYLES)), name), oracle)
        ascending = np.sort(draw.values(dtype, (3000,)))
        for pattern in (ascending, ascending[::-1], np.concat([ascending, ascending[::-1]])):
            yield Case(Call(whole(pattern), name), oracle)
        # One row is shared between threads from 2^16 elements on.
        x = draw.tensor(dtype, (draw.choice([2**16 - 1, 2**16 + 1, 2**17 + 1]),), "edgy", "offset")
        yield Case(Call(x, name, 0, draw.random() < 0.5), oracle)


def top_k(x: np.ndarray, k: int, axis: int = -1, largest: bool = True) -> list[np.ndarray]:
    """NumPy has none. As in PyTorch NaN is the greatest, and ties go to the lowest index."""
    if not 0 <= k <= x.shape[axis]:
        raise ValueError(k)
    order = argsort(x, axis)
    if largest:
        order = x.shape[axis] - 1 - np.flip(argsort(np.flip(x, axis), axis), axis)
    indices = order.take(range(k), axis)
    return [np.take_along_axis(x, indices, axis), indices]


@cases("topK")
def top(draw: Draw) -> Cases:
    for dtype in ALL:
        for x in draw.operands(dtype, *STYLES):
            axis, length = draw.axis(x.numpy.ndim), (x.numpy.shape or (1,))[-1]
            # A shortlist serves up to 16, or a thirty-second of the row.
            k = draw.choice([0, 1, 16, 17, length // 32, length // 32 + 1, length, length + 1, -1])
            yield Case(x.topK(k), top_k)
            yield Case(x.topK(draw.randint(1, 3), axis, *draw.choice([(), (False,)])), top_k)
    for dtype in draw.some(ALL, 3):
        x = draw.tensor(dtype, (2**18 + 5,), "edgy", "contiguous")
        yield Case(x.topK(20, 0, draw.random() < 0.5), top_k)


@cases("searchsorted")
def searchsorted(draw: Draw) -> Cases:
    sides = [constant("SearchSide", side) for side in ("left", "right")]
    for left, right in PAIRS:
        x = draw.view(np.sort(draw.values(left, (draw.choice([0, 1, 2, 17, 300]),))))
        yield Case(x.searchsorted(draw.view(edges(right)), draw.choice(sides)), np.searchsorted)
    for dtype in ALL:
        values = draw.values(dtype, (200,))
        x, sorter = draw.view(np.sort(values)), draw.view(np.argsort(values))
        for sought in draw.operands(dtype):
            yield Case(x.searchsorted(sought), np.searchsorted)
        for side in sides:
            sought = draw.tensor(dtype, (3, 11))
            yield Case(draw.view(values).searchsorted(sought, side, sorter), np.searchsorted)
        for scalar in SCALARS[2:]:
            yield Case(
                x.searchsorted(scalar, *draw.some(sides, draw.randrange(2))), np.searchsorted
            )
    one = whole([1])
    for x in (whole(1), whole([[1]])):
        yield Case(x.searchsorted(one), np.searchsorted)
    for sorter in ([1], [-1], [0, 0], [0.0], [[0]]):
        yield Case(one.searchsorted(one, sides[0], whole(sorter)), np.searchsorted)


def isin_oracle(x: np.ndarray, members: np.ndarray, invert: bool = False) -> np.ndarray:
    """Elements compare as in `equal`. NumPy may round large integers, by the size of the set."""
    dtype = np.result_type(x, members)
    if dtype == FLOAT64 and not is_float(x.dtype) and not is_float(members.dtype):
        dtype = np.dtype(object)
    return np.isin(x.astype(dtype), members.astype(dtype), invert=invert)


@cases("isin")
def isin(draw: Draw) -> Cases:
    for left, right in PAIRS:
        members = draw.view(edges(right)[draw.randrange(2) :: 2])
        yield Case(draw.view(edges(left)).isin(members, draw.random() < 0.5), isin_oracle)
    for dtype in ALL:
        for x in draw.operands(dtype):
            yield Case(x.isin(draw.tensor(dtype, draw.choice(SHAPES))), isin_oracle)


def unique(*parts: int) -> Oracle:
    """Sorted, with the first of equal zeros: what `unique_all` gives, as it sorts stably."""

    def oracle(x: np.ndarray) -> Any:
        every_part = np.unique_all(x)
        return [every_part[part] for part in parts] if parts else every_part.values

    return oracle


@cases(
    uniqueValues=unique(),
    uniqueCounts=unique(0, 3),
    uniqueInverse=unique(0, 2),
    uniqueAll=unique(0, 1, 2, 3),
)
def sets(draw: Draw, name: str, oracle: Oracle) -> Cases:
    for x in draw.assorted(*STYLES):
        yield Case(Call(x, name), oracle)


def either_zero(value: Any, bound: float = 0) -> Near:
    """NumPy's partition is not stable, so it leaves open which of 0 and -0 it picks."""
    return Near(
        value, np.asarray(value, complex if is_complex(value) else float), bound, signed_zeros=False
    )


def median(x: np.ndarray, **over: Any) -> Near:
    if x.size == 0:
        return either_zero(np.mean(x, **over))
    value = np.median(x.astype(accumulator(x.dtype)), **over)
    return either_zero(value.astype(x.dtype) if is_float(x.dtype) else value)


@cases("median")
def medians(draw: Draw) -> Cases:
    for x in draw.assorted(*STYLES):
        for axes in draw.some(list(axes_arguments(draw, x.numpy.ndim)), 2):
            yield Case(x.median(*axes), reducing(median))


def quantile(x: np.ndarray, q: Any, *axes: Any) -> Near:
    """Ranks are found in `float64` whatever the dtype of `q`, and integers' gaps do not wrap.

    An empty axis that is not reduced gives an empty result, which NumPy does not always manage.
    """
    dtype = np.quantile(np.ones(1, x.dtype), q).dtype
    wraps = x.dtype.kind == "i" and x.size and int(x.max()) - int(x.min()) > np.iinfo(x.dtype).max
    # Only `int64` is rounded by this conversion.
    bound = np.spacing(2.0**63) if wraps and x.dtype == INT64 else 0
    is_narrow = isinstance(q, np.ndarray) and q.dtype != FLOAT64
    x = x.astype(dtype) if wraps or dtype != FLOAT64 else x

    def of(q: Any) -> Any:
        def along(x: np.ndarray, **over: Any) -> Any:
            if x.size == 0 and count_of(x, over["axis"]):
                return np.zeros(np.shape(q) + x.sum(**over).shape, dtype)
            # With NaN, NumPy may lose the dtype, and does not look for it in `bfloat16`.
            value = np.asarray(np.quantile(x, q, **over), dtype)
            return np.where(np.isnan(x).any(**over), dtype.type(math.nan), value)

        return reducing(along)(x, *axes)

    if not is_narrow:
        return either_zero(of(q), bound)
    each = np.array([of(float(it)) for it in q.flat], dtype)
    return either_zero(each.reshape(q.shape + each.shape[1:]), bound)


@cases("quantile")
def quantiles(draw: Draw) -> Cases:
    for x in draw.assorted(*STYLES):
        axes = list(axes_arguments(draw, x.numpy.ndim))
        q = draw.choice([0.0, 1.0, 0.5, 0.25, draw.random(), draw.random()])
        yield Case(x.quantile(q, *draw.choice(axes)), quantile)
        many = draw.rng.random(draw.choice([(), (3,), (2, 2)]))
        narrow = x.numpy.dtype if is_float(x.numpy.dtype) else draw.choice(FLOATS)
        many = draw.view(many.astype(draw.choice([FLOAT64, narrow])))
        yield Case(x.quantile(many, *draw.choice(axes)), quantile)
    for q in (-0.1, 1.1, math.nan, whole([0.5, 2.0])):
        yield Case(draw.tensor(FLOAT32, (5,)).quantile(q), quantile)


def bincount_oracle(x: np.ndarray, *options: Any) -> np.ndarray:
    """Weights give `float64` even if there are none, where NumPy gives `int64`."""
    weights, *rest = (
        (None, *options) if options and isinstance(options[0], int) else options or [None]
    )
    keeping_parts(weights, FLOAT64)
    counts = np.bincount(x, weights, *rest)
    return counts if weights is None else counts.astype(FLOAT64)


@cases("bincount")
def bincount(draw: Draw) -> Cases:
    for dtype, weight in PAIRS:
        shape = (draw.choice([0, 1, 30, 511, 513, 5000]),)
        x, weights = draw.tensor(dtype, shape, "natural"), draw.tensor(weight, shape, "special")
        least = draw.choice([0, 4, 50])
        for options in draw.some([(), (least,), (weights,), (weights, least), (None, least)], 2):
            yield Case(x.bincount(*options), bincount_oracle)
    x = draw.tensor(INT64, (4,), "natural")
    for call in (whole([1, -1]).bincount(), whole([[1]]).bincount(), whole(1).bincount()):
        yield Case(call, bincount_oracle)
    for option in (-1, whole([1.0]), whole(np.ones((4, 1)))):
        yield Case(x.bincount(option), bincount_oracle)
