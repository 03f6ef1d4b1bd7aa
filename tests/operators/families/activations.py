"""Activations that are made of others, and the operators that opset 10 dropped."""

import numpy as np
from harness import Node, generator, ints

ATTRIBUTES = {
    "Celu": ["alpha"],
    "Mish": [],
    "Selu": ["alpha", "gamma"],
    "Softsign": [],
    "Swish": ["alpha"],
    "ThresholdedRelu": ["alpha"],
}


@generator(*ATTRIBUTES)
def composed_activation(draw, opset):
    x = draw.with_specials(draw.tensor(draw.shape(), draw.dtype()), among=[0, -0.0, 60, -60])
    node = Node(x, **{name: draw.maybe(draw.float(0.1, 3)) for name in ATTRIBUTES[draw.op]})
    if draw.op in ("Mish", "Swish"):
        node.within("the oracles round 1 + exp(x), and so lose the far tail", absolute=1e-14)
        # For half floats it would expand the standard's function, and round at each step.
        return node.runtime_needs(opset) if x.itemsize == 2 else node
    return node.reference_is_wrong("it fails on a scalar") if x.ndim == 0 else node


@generator("Shrink")
def shrink(draw, opset):
    x = draw.with_specials(draw.tensor(draw.shape(), draw.dtype(), -9, 9))
    threshold = draw.maybe(draw.float(0, 4))
    node = Node(x, lambd=threshold, bias=draw.maybe(draw.float(-2, threshold or 0.5)))
    return node.runtime_is_wrong("it rounds to float32", when=x.dtype == np.float64)


@generator("SwiGLU", "GeGLU")
def gated(draw, opset):
    shape, dtype = draw.shape(), draw.dtype()
    inputs = draw.tensor(shape, dtype), draw.tensor(shape, dtype)
    if draw.op == "SwiGLU":
        return Node(*inputs, alpha=draw.maybe(draw.float(0.1, 3)))
    return Node(*inputs, approximate=draw.pick(None, "none", "tanh"))


@generator("Affine", "ParametricSoftplus", "ScaledTanh")
def with_two_factors(draw, opset):
    return Node(draw.tensor(draw.shape()), alpha=draw.float(-2, 2), beta=draw.float(-2, 2))


@generator("Scale")
def scale(draw, opset):
    return Node(draw.tensor(draw.shape()), scale=draw.maybe(draw.float(-2, 2)))


@generator("ThresholdedRelu", opsets=[7])
def before_the_standard(draw, opset):
    return Node(draw.tensor(draw.shape()), alpha=draw.float(-2, 2))


@generator("ImageScaler")
def image_scaler(draw, opset):
    x = draw.tensor(draw.shape(4, 4, empty=0))
    bias = draw.tensor([x.shape[1]]).tolist()
    return Node(x, bias=bias, scale=draw.maybe(draw.float(-2, 2)))


@generator("Crop")
def crop(draw, opset):
    border = left, top, right, bottom = draw.ints(4, 0, 2)
    height, width = draw.ints(2, 1, 4)
    x = draw.tensor([*draw.ints(2, 1, 3), top + height + bottom, left + width + right])
    return Node(x, border=border, scale=draw.maybe([draw.int(1, height), draw.int(1, width)]))


@generator("DynamicSlice")
def dynamic_slice(draw, opset):
    x = draw.tensor(draw.shape(1), draw.pick(np.float32, np.int64))
    axes = draw.maybe(draw.axes(x.ndim, negative=False))
    starts, ends = (ints(draw.ints(len(axes or x.shape), *it)) for it in [(-5, 2), (-2, 7)])
    return Node(x, starts, draw.maybe_weight(ends), axes and ints(axes))
