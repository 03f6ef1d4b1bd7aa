"""Windows, convolution, slopes and interpolation."""

from typing import Any

import numpy as np
from harness.bounds import Near, rounded, ulp
from harness.cases import Case, Cases, cases
from harness.differences import keeping_parts
from harness.dtypes import ALL, BOOL, FLOAT64, PAIRS, is_float, wider
from harness.java import constant, ints
from harness.operands import Draw, edges, whole
from numpy.lib.stride_tricks import sliding_window_view

from families.linalg import product, sum_of_products


@cases("slidingWindowView")
def windows(draw: Draw) -> Cases:
    def oracle(x: np.ndarray, lengths: Any, axes: Any = -1) -> np.ndarray:
        return sliding_window_view(x, lengths, axes)

    for x in draw.assorted(large=0):
        length, axes = draw.choice([-1, 0, 1, 2, 2, 3, 7]), draw.axes(x.numpy.ndim)[:2]
        several = (ints(draw.choices([1, 2], k=len(axes))), ints(axes))
        for arguments in draw.some([(length,), (length, draw.axis(x.numpy.ndim)), several], 2):
            yield Case(x.slidingWindowView(*arguments), oracle)


@cases("convolve")
def convolve(draw: Draw) -> Cases:
    oracle = sum_of_products(np.convolve)
    modes = [(), *((constant("ConvolveMode", it),) for it in ("full", "same", "valid"))]
    shapes = [(), (0,), (1,), (2,), (3,), (4,), (17,), (17,), (64,), (301,), (2, 2)]
    for pair in [*PAIRS, *[(dtype,) for dtype in ALL] * 12]:
        call = product(draw, "convolve", pair, draw.choices(shapes, k=2), *draw.choice(modes))
        yield Case(call, oracle)
    for dtype in ALL:
        yield Case(product(draw, "convolve", [dtype], [(9,), (50_001,)], style="whole"), oracle)


def gradient(x: np.ndarray, axis: int | None = None, spacing: float = 1.0) -> Near:
    """With no axis, NumPy gives a list. We take only a vector then."""
    if (axis is None and x.ndim != 1) or x.dtype == BOOL:
        raise ValueError(axis)
    dtype = x.dtype if is_float(x.dtype) else FLOAT64
    exact = np.gradient(x.astype(dtype).astype(wider(dtype)), spacing, axis=axis or 0)
    # A half float is rounded after the subtraction too, which may leave a subnormal number.
    bound = 4 * ulp(exact, dtype) + ulp(exact * spacing, dtype) / abs(spacing)
    return Near(exact.astype(dtype), exact, bound, signed_zeros=False)


@cases("gradient")
def gradients(draw: Draw) -> Cases:
    for x in draw.assorted("plain", "whole", "special"):
        axis = draw.axis(x.numpy.ndim)
        for arguments in draw.some([(), (axis,), (axis, draw.choice([0.25, -3.0]))], 2):
            yield Case(x.gradient(*arguments), gradient)


def interp(x: np.ndarray, points: np.ndarray, values: np.ndarray) -> Near:
    keeping_parts(x, FLOAT64)
    if points.size == 0:
        raise ValueError("there is no line")
    value = np.asarray(np.interp(x, points, values))
    scale = abs(values[np.isfinite(values)].astype(value.dtype)).max(initial=0)
    return rounded(value, value.dtype, 8, scale, signed_zeros=False)


@cases("interp")
def interpolations(draw: Draw) -> Cases:
    for x in draw.assorted("plain", "whole", "special"):
        count = draw.choice([0, 1, 2, 5, 5, 300])
        points = draw.view(np.sort(draw.values(FLOAT64, (count,), draw.choice(["plain", "whole"]))))
        values = draw.tensor(draw.choice(ALL), (count + (draw.random() < 0.05),), "plain")
        yield Case(x.interp(points, values), interp)
    for _ in range(30):
        values = whole(draw.choices([1.0, 2.0, np.inf, -np.inf, np.nan], k=4))
        yield Case(whole(edges(FLOAT64)).interp(whole([-2, 0, 1, 3]), values), interp)
