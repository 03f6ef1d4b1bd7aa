"""Matrix products, activations, softmax and norms."""

import numpy as np
from harness import FLOATS, Node, generator, is_float


def side(draw):
    """A length of a matrix, which at times spans several of the kernels' tiles."""
    return draw.pick(*range(1, 6), *range(6), draw.int(6, 70), draw.int(6, 70))


@generator("MatMul")
def matmul(draw, opset):
    dtype, batch = draw.dtype(), draw.shape(0, 2, longest=3)
    rows, depth, columns = side(draw), side(draw), side(draw)
    left = draw.pick([depth], *[[*draw.broadcastable(batch), rows, depth]] * 4)
    right = draw.pick(
        [depth], [depth, columns], *[[*draw.broadcastable(batch), depth, columns]] * 3
    )
    node = Node(draw.tensor(left, dtype), draw.maybe_weight(draw.tensor(right, dtype)))
    return node.runtime_is_wrong(
        "it fails on empty unsigned sums", when=dtype.kind == "u" and not depth
    )


@generator("Gemm")
def gemm(draw, opset):
    dtype, depth, columns = draw.dtype(), side(draw), side(draw)
    rows = (
        [*draw.shape(0, 2, longest=3), side(draw)][draw.int(0, 1) :]
        if opset >= 29
        else [side(draw)]
    )
    a, b = draw.tensor([*rows, depth], dtype), draw.tensor([depth, columns], dtype)
    c = draw.tensor(draw.broadcastable([*rows, columns]), dtype)
    flips = {"transA": draw.flag(), "transB": draw.flag()}
    a = a.swapaxes(-1, -2) if flips["transA"] and rows else a
    b = b.T if flips["transB"] else b
    factors = (0.5, -1.5, 0.0, 1.0) if is_float(dtype) else (2.0, 1.0)
    alpha, beta = (draw.maybe(draw.pick(*factors), 0.4) for _ in range(2))
    c = draw.maybe(c) if opset >= 11 else c
    return Node(a, draw.maybe_weight(b), draw.maybe_weight(c), alpha=alpha, beta=beta, **flips)


@generator("Elu", "Gelu", "HardSigmoid", "HardSwish", "LeakyRelu", "Relu", "Sigmoid", "Softplus")
def activation(draw, opset):
    x = draw.tensor(draw.shape(), draw.dtype(), *draw.pick((-4, 4), (-4, 4), (-100, 100)))
    alpha, beta = (draw.maybe(draw.float(-1, 2)) for _ in range(2))
    attributes = {
        "Elu": {"alpha": alpha},
        "Gelu": {"approximate": draw.pick(None, "none", "tanh")},
        "HardSigmoid": {"alpha": alpha, "beta": beta},
        "LeakyRelu": {"alpha": alpha},
    }
    node = Node(draw.with_specials(x), **attributes.get(draw.op, {}))
    if draw.op in ("Gelu", "HardSwish"):
        node.reference_is_wrong("its erf is of float32")
        return node.within("the oracles round constants to float32", relative=1e-7, absolute=1e-7)
    if draw.op in ("Elu", "Sigmoid") and x.dtype.itemsize > 2:
        step = float(np.finfo(x.dtype).eps)
        return node.within("ONNX Runtime's is only as exact as a sum with 1", absolute=2 * step)
    return node


@generator("PRelu")
def prelu(draw, opset):
    dtype, shape = draw.dtype(), draw.shape()
    slope = draw.tensor(draw.broadcastable(shape), dtype)
    # ONNX Runtime broadcasts both ways, though the standard does not.
    x = draw.tensor(draw.pick(shape, shape, draw.broadcastable(shape)), dtype)
    return Node(draw.with_specials(x), draw.maybe_weight(slope))


@generator("Softmax", "LogSoftmax")
def softmax(draw, opset):
    x = draw.tensor(draw.shape(1), draw.dtype(), *draw.pick((-4, 4), (-4, 4), (-200, 200)))
    axis = draw.axis(x.ndim)
    return Node(x, axis=draw.maybe(axis) if x.ndim > 1 else axis)


@generator("LayerNormalization")
def layer_norm(draw, opset):
    shape, dtype = [*draw.shape(0, 3, empty=0), draw.int(2, 40)], draw.dtype()
    axis = draw.maybe(draw.axis(len(shape)))
    normalised = shape[-1 if axis is None else axis :]
    shapes = [normalised, normalised, draw.broadcastable(shape)]
    weight, bias = (draw.tensor(draw.pick(*shapes), dtype) for _ in range(2))
    return Node(
        draw.tensor(shape, dtype),
        draw.maybe_weight(weight),
        draw.maybe_weight(draw.maybe(bias)),
        outputs=[True, *draw.pick([], [], [True], [True, True], [False, True])],
        axis=axis,
        epsilon=draw.maybe(draw.pick(1e-12, 1e-2)),
    )


@generator("LayerNormalization", opsets=[11, 14])
def layer_norm_before_the_standard(draw, opset):
    """ONNX Runtime's optimiser writes it at whatever opset the model has."""
    shape, dtype = [*draw.shape(0, 2, empty=0), draw.int(2, 40)], draw.pick(*FLOATS[:3])
    weight, bias = (draw.maybe_weight(draw.tensor(shape[-1:], dtype)) for _ in range(2))
    x = draw.tensor(
        shape, dtype if dtype == np.float64 else draw.pick(dtype, np.float16, np.float32)
    )
    return Node(x, weight, bias, axis=-1, epsilon=1e-12, stash_type=1)


@generator("InstanceNormalization")
def instance_norm(draw, opset):
    x = draw.tensor([*draw.shape(2, 4, empty=0), draw.int(3, 9)], draw.dtype())
    weight, bias = (draw.maybe_weight(draw.tensor(x.shape[1], x.dtype)) for _ in range(2))
    return Node(x, weight, bias, epsilon=draw.maybe(1e-2))


@generator("BatchNormalization")
def batch_norm(draw, opset):
    x = draw.tensor(draw.shape(1, 5, empty=0), draw.dtype())
    is_spatial = draw.flag() if opset < 9 and x.ndim > 1 else None
    shape = x.shape[1:] if is_spatial == 0 else x.shape[1:2] or [1]
    dtype = draw.pick(x.dtype, np.float32) if opset >= 15 and x.dtype == np.float16 else x.dtype
    given = [draw.tensor(shape, dtype) for _ in range(3)] + [draw.tensor(shape, dtype, 0.1, 3)]
    inputs, epsilon = [x, *map(draw.maybe_weight, given)], draw.maybe(1e-2)
    if opset < 14 or x.ndim < 2 or x.size < 3 * np.prod(shape) or draw.chance():
        return Node(*inputs, epsilon=epsilon, spatial=is_spatial)
    return Node(*inputs, outputs=3, epsilon=epsilon, momentum=draw.maybe(0.7), training_mode=1)
