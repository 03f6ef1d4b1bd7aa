"""Operators that read or write at the positions in a tensor, or find such positions."""

import math

import numpy as np
from harness import Node, generator


def positions(draw, shape, length, dtype):
    return draw.tensor(shape, dtype, -length, length - 1)


@generator("Gather")
def gather(draw, opset):
    shape = draw.shape(1)
    axis = draw.maybe(draw.axis(len(shape)))
    shape[axis or 0] = length = draw.int(1, 6)
    indices = positions(draw, draw.shape(0, 2), length, draw.dtype("Tind"))
    x = draw.tensor(shape, draw.dtype())
    return Node(draw.maybe_weight(x), draw.maybe_weight(indices), axis=axis)


@generator("GatherElements")
def gather_elements(draw, opset):
    x = draw.tensor(draw.shape(1, empty=0), draw.dtype())
    axis = draw.maybe(draw.axis(x.ndim))
    shape = [draw.pick(it, draw.int(1, it)) for it in x.shape]
    shape[axis or 0] = draw.int(0, 7)
    indices = positions(draw, shape, x.shape[axis or 0], draw.dtype("Tind"))
    return Node(x, draw.maybe_weight(indices), axis=axis)


def tuple_dtype(draw, opset):
    return draw.dtype("Tind") if opset >= 29 else np.int64


@generator("GatherND")
def gather_tuples(draw, opset):
    x = draw.tensor(draw.shape(1, empty=0), draw.dtype())
    batch = draw.int(0, x.ndim - 1) if opset >= 12 else 0
    rows, dtype = [*x.shape[:batch], *draw.shape(0, 2)], tuple_dtype(draw, opset)
    lengths = x.shape[batch : draw.int(batch + 1, x.ndim)]
    indices = np.stack([positions(draw, rows, it, dtype) for it in lengths], axis=-1)
    return Node(x, draw.maybe_weight(indices), batch_dims=batch or None)


def reduction(draw, opset, dtype):
    since = {"none": 16, "add": 16, "mul": 16, "max": 18, "min": 18, "mean": 29}
    words = [it for it in since if opset >= since[it] and (it, dtype.kind) != ("mean", "b")]
    return draw.pick(None, *words)


def scatter(x, indices, updates, reduction, axis=None):
    node = Node(x, indices, updates, reduction=reduction, axis=axis)
    is_refused = reduction not in (None, "none") and x.dtype in (np.float16, bool)
    return node.runtime_is_wrong("it refuses to reduce this dtype", when=is_refused)


@generator("Scatter", "ScatterElements")
def scatter_elements(draw, opset):
    x = draw.tensor(draw.shape(1, empty=0), draw.dtype())
    axis, reduced_by = draw.maybe(draw.axis(x.ndim)), reduction(draw, opset, x.dtype)
    length = x.shape[axis or 0]
    if reduced_by in (None, "none"):
        indices = draw.rng.random(x.shape).argsort(axis or 0) - length * draw.tensor(x.shape, bool)
    else:
        indices = positions(draw, x.shape, length, np.int64)
    indices = indices[tuple(slice(draw.pick(it, draw.int(1, it))) for it in x.shape)]
    updates = draw.tensor(indices.shape, x.dtype)
    indices = draw.maybe_weight(indices.astype(draw.dtype("Tind")))
    return scatter(x, indices, updates, axis=axis, reduction=reduced_by)


@generator("ScatterND")
def scatter_tuples(draw, opset):
    x = draw.tensor(draw.shape(1, empty=0), draw.dtype())
    depth, reduced_by = draw.int(1, x.ndim), reduction(draw, opset, x.dtype)
    blocks, may_repeat = math.prod(x.shape[:depth]), reduced_by not in (None, "none")
    rows = draw.shape(0, 2, longest=3)
    rows = rows if may_repeat or math.prod(rows) <= blocks else [blocks]
    chosen = draw.rng.choice(blocks, rows, replace=may_repeat)
    indices = np.stack(np.unravel_index(chosen, x.shape[:depth]), axis=-1)
    indices -= np.array(x.shape[:depth]) * draw.tensor(indices.shape, bool)
    updates = draw.tensor([*rows, *x.shape[depth:]], x.dtype)
    indices = draw.maybe_weight(indices.astype(tuple_dtype(draw, opset)))
    return scatter(x, indices, updates, reduction=reduced_by)


@generator("NonZero")
def non_zero(draw, opset):
    dtype = draw.dtype()
    # The reference does not take a scalar for a vector, as ONNX Runtime does.
    x = draw.tensor(draw.shape(0 if dtype == np.float32 else 1), np.int8, -1, 1).astype(dtype)
    return Node(draw.with_specials(x))
