"""Operators that give their input another layout, and those that only read its shape."""

import math

import numpy as np
from harness import WITH_STRINGS, Node, generator, ints


def with_axes(draw, x, axes, is_input):
    """Newer versions take as an input what older ones have as an attribute."""
    if not is_input:
        return Node(x, axes=axes)
    return Node(x, None if axes is None else draw.maybe_weight(ints(axes)))


@generator("Identity")
def unchanged(draw, opset):
    return Node(draw.tensor(draw.shape(), draw.dtype("T" if opset < 14 else "V", WITH_STRINGS)))


@generator("Transpose")
def transpose(draw, opset):
    x = draw.tensor(draw.shape(1, 5), draw.dtype(among=WITH_STRINGS))
    return Node(x, perm=draw.maybe(draw.sample(range(x.ndim), x.ndim)))


@generator("Expand")
def expand(draw, opset):
    shape = draw.shape()
    x = draw.tensor(draw.broadcastable(shape), draw.dtype(among=WITH_STRINGS))
    return Node(x, draw.maybe_weight(ints(draw.broadcastable(shape))))


@generator("Slice")
def slices(draw, opset):
    x = draw.tensor(draw.shape(1, longest=7), draw.dtype(among=WITH_STRINGS))
    axes = draw.maybe(draw.axes(x.ndim))
    count = len(axes) if axes else draw.int(1, x.ndim)
    dtype = draw.dtype("Tind") if opset >= 10 else np.int64
    least, most = np.iinfo(dtype).min, np.iinfo(dtype).max

    def bounds(*usual):
        extremes = [least, -most, most, most - 1, 2**31 - 1]
        return [draw.pick(draw.int(-8, 8), draw.pick(*extremes), *usual) for _ in range(count)]

    starts, ends = bounds(0, -1), bounds(most, least)
    if opset < 10:
        return Node(x, starts=starts, ends=ends, axes=axes)
    steps = draw.maybe([draw.pick(1, 1, 2, 3, -1, -1, -2, 9, -9) for _ in range(count)], 0.8)
    lists = [None if it is None else np.array(it, dtype) for it in (starts, ends, axes, steps)]
    return Node(x, *map(draw.maybe_weight, lists))


@generator("Reshape")
def reshape(draw, opset):
    x = draw.tensor(draw.shape(), draw.dtype(among=WITH_STRINGS))
    allows_zero = draw.flag() if opset >= 14 else None
    kept = draw.int(0, x.ndim) if x.size or allows_zero else x.ndim
    rest = draw.sample(x.shape[kept:], x.ndim - kept)
    cut = draw.int(0, len(rest))
    lengths = [*x.shape[:kept], *rest[:cut], math.prod(rest[cut:])]
    if not allows_zero:
        lengths[:kept] = [draw.pick(0, it) for it in lengths[:kept]]
    if x.size and draw.chance():
        lengths[draw.int(0, len(lengths) - 1)] = -1
    return Node(x, draw.maybe_weight(ints(lengths)), allowzero=allows_zero)


@generator("Flatten")
def flatten(draw, opset):
    x = draw.tensor(draw.shape(1), draw.dtype(among=WITH_STRINGS))
    return Node(x, axis=draw.maybe(draw.int(-x.ndim if opset >= 11 else 0, x.ndim), 0.8))


@generator("Squeeze")
def squeeze(draw, opset):
    shape = draw.shape(1, 5, longest=3)
    axes = draw.axes(len(shape))
    for axis in axes:
        shape[axis] = 1
    return with_axes(
        draw, draw.tensor(shape, draw.dtype(among=WITH_STRINGS)), draw.maybe(axes), opset >= 13
    )


@generator("Unsqueeze")
def unsqueeze(draw, opset):
    x, count = draw.tensor(draw.shape(), draw.dtype(among=WITH_STRINGS)), draw.int(1, 3)
    return with_axes(draw, x, draw.axes(x.ndim + count, count), opset >= 13)


@generator("Shape", "Size")
def measure(draw, opset):
    x = draw.tensor(draw.shape(), draw.dtype(among=WITH_STRINGS))
    if draw.op == "Size" or opset < 15:
        return Node(x)
    return Node(x, start=draw.maybe(draw.int(-5, 5)), end=draw.maybe(draw.int(-5, 5)))
