"""Conversions between floats and scaled integers, and the operators between two of them."""

import ml_dtypes
import numpy as np
from harness import MICROSOFT, Graph, Node, Weight, generator
from onnx import helper

from .windows import Window

BYTES = [np.dtype(np.int8), np.dtype(np.uint8)]
WORDS = [np.dtype(np.int16), np.dtype(np.uint16)]
NIBBLES = [np.dtype(ml_dtypes.int4), np.dtype(ml_dtypes.uint4)]
ROUNDING = "a result may round the other way"


def integers(draw, shape, dtype):
    """Over the whole range of the dtype."""
    info = ml_dtypes.iinfo(dtype)
    return draw.tensor(shape, np.int64, int(info.min), int(info.max)).astype(dtype)


def scales(draw, shape=(), dtype=np.float32, around=0.05):
    return draw.tensor(shape, dtype, around / 2, around * 2)


def sharing(draw, shape, has_axis, has_blocks):
    """The shape of the scales, and the attributes that go with it."""
    form = (
        draw.pick("tensor", *["axis"] * has_axis, *["blocks"] * has_blocks) if shape else "tensor"
    )
    if form == "tensor":
        return draw.pick([], [], [1]), {}
    axis = draw.axis(len(shape))
    if form == "axis":
        return [shape[axis]], {"axis": draw.maybe(1) if axis == 1 else axis}
    size, blocked = draw.int(2, 4), list(shape)
    blocked[axis] = -(-shape[axis] // size)
    # ONNX Runtime takes a lone scale for that of the whole tensor, and then refuses blocks.
    return (blocked, {"axis": axis, "block_size": size}) if np.prod(blocked) > 1 else ([], {})


@generator("QuantizeLinear")
def quantize(draw, opset):
    real = draw.pick(np.float32, np.float16) if opset >= 19 else np.float32
    dtype, shape = draw.pick(*BYTES, *WORDS * (opset >= 21)), draw.shape(longest=9, empty=0)
    shared, attributes = sharing(draw, shape, opset >= 13, opset >= 21)
    zero_point = draw.maybe(integers(draw, shared, dtype), 0.8)
    if opset >= 21 and (zero_point is None or draw.chance()):
        attributes["output_dtype"] = dtype
    # Powers of two divide exactly in any precision, and give ties.
    scale = np.asarray(2.0 ** draw.tensor(shared, np.int64, -6, 1), real)
    if real == np.float32 and draw.chance():
        scale = scales(draw, shared)
    x = draw.tensor(shape, real, -8, 8)
    # The reference mistakes a quotient that overflows float16.
    far = 1e4 if real == np.float32 or opset < 28 else 900
    x = draw.pick(x, x.round(), draw.with_specials(x.copy(), 1, [far, -far]))
    return Node(x, draw.maybe_weight(scale), draw.maybe_weight(zero_point), **attributes)


@generator("DequantizeLinear")
def dequantize(draw, opset):
    real = draw.pick(np.float32, np.float16) if opset >= 19 else np.float32
    dtype = draw.pick(*BYTES, np.dtype(np.int32), *(WORDS + NIBBLES) * (opset >= 21))
    shape = draw.shape(longest=9, empty=0)
    shared, attributes = sharing(draw, shape, opset >= 13, opset >= 21)
    x, zero_point = integers(draw, shape, dtype), draw.maybe(integers(draw, shared, dtype))
    if dtype == np.int32:
        x, zero_point = x >> 14, None
    stored = Weight if dtype in NIBBLES else draw.maybe_weight
    zero_point = None if zero_point is None else stored(zero_point)
    return Node(stored(x), draw.maybe_weight(scales(draw, shared, real)), zero_point, **attributes)


@generator("QuantizeLinear", since=21)
def through_nibbles(draw, opset):
    dtype, shape = draw.pick(*NIBBLES), draw.shape(longest=9, empty=0)
    shared, attributes = sharing(draw, shape, True, True)
    inputs = {"x": draw.tensor(shape), "s": Weight(scales(draw, shared, around=0.3))}
    stated = {"output_dtype": helper.np_dtype_to_tensor_dtype(dtype)}
    if draw.chance():
        inputs["z"], stated = Weight(integers(draw, shared, dtype)), {}
    rest = list(inputs)[1:]
    nodes = [
        helper.make_node("QuantizeLinear", ["x", *rest], ["q"], **attributes, **stated),
        helper.make_node("DequantizeLinear", ["q", *rest], ["y"], **attributes),
    ]
    return Graph(nodes, inputs, ["y"])


@generator("QuantizeLinear", "DequantizeLinear", domain=MICROSOFT)
def runtimes_conversions(draw, opset):
    dtype, shape = draw.pick(*BYTES, *WORDS), draw.shape(longest=9, empty=0)
    shared, attributes = sharing(draw, shape, True, False)
    x = draw.tensor(shape) if draw.op == "QuantizeLinear" else integers(draw, shape, dtype)
    scale = scales(draw, shared, around=draw.pick(0.05, 0.0002))
    return Node(x, *map(draw.maybe_weight, [scale, integers(draw, shared, dtype)]), **attributes)


@generator("DynamicQuantizeLinear")
def quantize_dynamically(draw, opset):
    bounds = draw.pick((-4, 4), (-4, 4), (1, 3), (-3, -1), (0, 0))
    return Node(draw.tensor(draw.shape(longest=9, empty=0), np.float32, *bounds), outputs=3)


def parameters(draw, dtype, around=0.05):
    """A scale and a zero point. ONNX Runtime mostly fails without one, though it is optional."""
    return [
        draw.maybe_weight(it) for it in (scales(draw, around=around), integers(draw, [], dtype))
    ]


def operand(draw, shape, dtype, **options):
    return [integers(draw, shape, dtype), *parameters(draw, dtype, **options)]


@generator("QLinearAdd", "QLinearMul", domain=MICROSOFT)
def binary(draw, opset):
    dtype, shape = draw.pick(*BYTES), draw.shape(longest=7, empty=0)
    a, b = (operand(draw, draw.broadcastable(shape), dtype) for _ in range(2))
    result = parameters(draw, dtype, 0.1 if draw.op == "QLinearAdd" else 0.4)
    return Node(*a, *b, *result).within(ROUNDING, steps=1)


@generator("QLinearAdd", domain=MICROSOFT)
def sums_that_lie_midway(draw, opset):
    """The `erf(x) + 1` of a quantised GELU, whose sums must not all be rounded one way."""
    x, step = integers(draw, [draw.int(50, 90)], np.uint8), np.float32(2 / 255)
    one = [np.uint8(255), step / np.float32(2), np.uint8(0)]
    return Node(x, *map(draw.maybe_weight, [step, np.uint8(128), *one, step, np.uint8(0)]))


@generator("QLinearSigmoid", "QLinearLeakyRelu", domain=MICROSOFT)
def activation(draw, opset):
    dtype, is_sigmoid = draw.pick(*BYTES), draw.op == "QLinearSigmoid"
    result = parameters(draw, dtype, 0.005 if is_sigmoid else 0.05)
    alpha = None if is_sigmoid else draw.maybe(draw.float(-1, 1))
    x, scale, zero_point = operand(draw, draw.shape(longest=7), dtype)
    return Node(x, scale, draw.maybe(zero_point), *result, alpha=alpha)


@generator("QLinearSoftmax", domain=MICROSOFT)
def softmax(draw, opset):
    dtype, shape = draw.pick(*BYTES), draw.shape(1, longest=7, empty=0)
    # The result's parameters are those that ONNX Runtime's quantiser always gives it.
    result = [np.float32(1 / 256), dtype.type(np.iinfo(dtype).min)]
    x = operand(draw, shape, dtype, around=0.02)
    axis = draw.maybe(draw.axis(len(shape)), 0.8)
    node = Node(*x, *map(draw.maybe_weight, result), axis=axis, opset=draw.pick(11, 13))
    return node.within(ROUNDING, steps=1)


def images(draw, shape, dtype, are_last):
    return integers(draw, [shape[0], *shape[2:], shape[1]] if are_last else shape, dtype)


@generator("QLinearAveragePool", "NhwcMaxPool", domain=MICROSOFT)
def pool(draw, opset):
    dtype, window = draw.pick(*BYTES), Window(draw, draw.int(1, 3), may_dilate=False)
    # ONNX Runtime's padding turns negative where the stride is over the window.
    if window.is_same:
        window.strides = np.minimum(window.steps, window.kernel).tolist()
    shape = [draw.int(1, 2), draw.int(1, 20), *window.lengths(draw)]
    attributes = {"kernel_shape": window.kernel, **window.attributes()}
    if draw.op == "NhwcMaxPool":
        return Node(images(draw, shape, dtype, True), **attributes)
    flags = {"channels_last": draw.flag(), "count_include_pad": draw.flag()}
    # Unlike its AveragePool, ONNX Runtime here counts what a window has beyond the padding.
    if (
        not flags["count_include_pad"]
        and window.auto_pad is None
        and all(window.steps <= window.kernel)
        and not window.pads
    ):
        flags["ceil_mode"] = draw.flag()
    x = images(draw, shape, dtype, flags["channels_last"])
    node = Node(x, *parameters(draw, dtype), *parameters(draw, dtype), **flags, **attributes)
    return node.within(ROUNDING, steps=1)


@generator("QLinearGlobalAveragePool", domain=MICROSOFT)
def global_pool(draw, opset):
    dtype, are_last = draw.pick(*BYTES), draw.flag()
    x = images(draw, draw.shape(3, 5, longest=7, empty=0), dtype, are_last)
    both = [it for _ in range(2) for it in parameters(draw, dtype)]
    return Node(x, *both, channels_last=are_last).within(ROUNDING, steps=1)


@generator("QLinearReduceMean", domain=MICROSOFT)
def mean(draw, opset):
    dtype, shape, keeps = draw.pick(*BYTES), draw.shape(1, empty=0), draw.int(0, 1)
    x, axes = integers(draw, shape, dtype), draw.axes(len(shape))
    scale, zero, new_scale, new_zero = [
        it for _ in range(2) for it in (scales(draw), integers(draw, [], dtype))
    ]
    real = ((x.astype(float) - zero) * scale).mean(tuple(axes), keepdims=bool(keeps))
    info = np.iinfo(dtype)
    expected = np.clip(np.round(real / new_scale) + new_zero, info.min, info.max).astype(dtype)
    node = Node(x, scale, zero, new_scale, new_zero, axes=axes, keepdims=keeps)
    return node.within(ROUNDING, steps=1).runtime_is_wrong("it has no kernel", expected=[expected])


@generator("QLinearWhere", domain=MICROSOFT)
def where(draw, opset):
    dtype, shape = draw.pick(*BYTES), draw.shape(empty=0)
    # ONNX Runtime crashes if only some of the zero points are constants.
    stored, inputs = draw.pick(Weight, np.asarray), [draw.tensor(draw.broadcastable(shape), bool)]
    for role in "xyz":
        inputs += [integers(draw, draw.broadcastable(shape), dtype)] * (role != "z")
        inputs += [stored(scales(draw)), stored(integers(draw, [], dtype))]
    return Node(*inputs)


@generator("QLinearConcat", domain=MICROSOFT)
def concat(draw, opset):
    dtype, shape = draw.pick(*BYTES), draw.shape(1, empty=0)
    axis, inputs = draw.axis(len(shape)), parameters(draw, dtype)
    for _ in range(draw.pick(2, 2, 3, 4, 40)):
        shape[axis] = draw.int(1, 4)
        inputs += operand(draw, shape, dtype)
    return Node(*inputs, axis=axis)
