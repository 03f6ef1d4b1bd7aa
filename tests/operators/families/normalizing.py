"""Norms of groups, vectors and windows, and determinants."""

import numpy as np
from harness import BFLOAT16, Node, generator

from .windows import Window


@generator("GroupNormalization", opsets=[18, 21])
def group_norm(draw, opset):
    groups, members, dtype = draw.int(1, 4), draw.int(1, 3), draw.dtype()
    # The standard no longer infers the dtype of the first version's result.
    dtype = np.float16 if opset < 21 and dtype == BFLOAT16 else dtype
    x = draw.tensor([draw.int(1, 3), groups * members, draw.int(3, 6), *draw.shape(0, 2, empty=0)])
    count = groups if opset < 21 else groups * members
    scale, bias = (draw.maybe_weight(draw.tensor([count], dtype)) for _ in range(2))
    epsilon = draw.maybe(draw.float(0, 0.1))
    # The oracles would normalise float64 in float32.
    stash = dtype if opset >= 21 and dtype == np.float64 else None
    return Node(x.astype(dtype), scale, bias, num_groups=groups, epsilon=epsilon, stash_type=stash)


@generator("LpNormalization")
def lp_norm(draw, opset):
    x = draw.tensor(draw.shape(1, empty=0), draw.dtype())
    x[draw.rng.random(x.shape) < draw.pick(0, 0.7)] = 0
    return Node(x, axis=draw.maybe(draw.axis(x.ndim)), p=draw.pick(None, 1, 2))


@generator("MeanVarianceNormalization")
def mean_variance(draw, opset):
    axes = draw.maybe(draw.axes(rank := draw.int(1, 4)))
    if not axes:
        # ONNX Runtime takes the default axes at any rank.
        rank = draw.int(3, 5) if opset < 29 else 4
    x = draw.tensor(draw.ints(rank, 4, 6), draw.dtype())
    if opset < 29:
        return Node(x, axes=axes).runtime_needs(opset)
    return Node(x, axes=axes, epsilon=draw.maybe(draw.float(0, 1)))


@generator("MeanVarianceNormalization", opsets=[7])
def mean_variance_before_the_standard(draw, opset):
    x = draw.tensor(draw.ints(4, 2, 5))
    return Node(x, across_channels=draw.flag(), normalize_variance=draw.flag())


@generator("LRN")
def local_response(draw, opset):
    x = draw.tensor([draw.int(1, 2), draw.int(1, 9), *draw.ints(2, 1, 4)], draw.dtype())
    settings = {name: draw.maybe(draw.float(0.1, 2)) for name in ("alpha", "beta", "bias")}
    node = Node(x, size=draw.pick(1, 3, 5, 11), **settings)
    return node.reference_is_wrong("it divides alpha in float32")


@generator("LpPool")
def lp_pool(draw, opset):
    window = Window(draw, draw.pick(1, 2, 2, 3), may_dilate=opset >= 18)
    lengths = np.array(window.lengths(draw))
    if window.is_same:
        # ONNX Runtime refuses the negative padding of an input that outlasts its last window.
        lengths -= np.maximum((lengths - 1) % window.steps + 1 - window.spans, 0)
    elif draw.chance(0.2):
        # Less than a stride short of the window.
        lengths[0] = max(window.spans[0] - window.padding[0] - draw.int(0, window.steps[0] - 1), 1)
    return Node(
        draw.tensor([draw.int(1, 2), draw.int(1, 5), *lengths], draw.dtype()),
        kernel_shape=window.kernel,
        p=draw.pick(None, 1, 2, 3),
        ceil_mode=draw.flag() if opset >= 18 else None,
        **window.attributes(),
    ).reference_is_wrong("it scales a mean that leaves out the padding")


@generator("GlobalLpPool")
def global_lp_pool(draw, opset):
    x = draw.tensor(draw.shape(3, 5, empty=0), draw.dtype())
    return Node(x, p=draw.pick(None, 1, 2, 3)).reference_is_wrong("it lacks the operator")


@generator("Det")
def determinant(draw, opset):
    side = draw.int(1, 7)
    x = draw.tensor([*draw.shape(0, 2), side, side], low=-0.4, high=0.4)
    # A shuffled diagonal keeps it well conditioned, and makes the elimination exchange rows.
    x += 1.5 * draw.rng.permutation(np.eye(side))
    if draw.chance(0.2):
        x[..., draw.int(0, side - 1)] = 0
    return Node(x.astype(draw.dtype()))
