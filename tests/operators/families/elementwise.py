"""Functions of each element, and operators that choose elements from among their inputs."""

import numpy as np
from harness import BFLOAT16, Node, generator, is_float

DOMAINS = {"Acos": (-1, 1), "Asin": (-1, 1), "Atanh": (-1, 1), "Acosh": (1, 9), "Log1p": (-1, 4)}
DOMAINS |= {"Log": (-0.5, 9), "Sqrt": (-0.5, 9), "Erf": (-2, 2)}


def operands(draw, dtype, count=2, **bounds):
    shape = draw.shape(longest=draw.pick(5, 5, 9))
    shapes = [shape if draw.chance(0.4) else draw.broadcastable(shape) for _ in range(count)]
    return [draw.with_specials(draw.tensor(it, dtype, **bounds), 0.15) for it in shapes]


def any_bits(draw, shape, dtype):
    return draw.tensor(shape, dtype, np.iinfo(dtype).min, np.iinfo(dtype).max)


@generator("Abs", "Ceil", "Erf", "Exp", "Expm1", "Floor", "Log", "Log1p", "Neg", "Not", "Sign")
@generator("Acos", "Acosh", "Asin", "Asinh", "Atan", "Atanh", "Cos", "Cosh", "Sin", "Sinh", "Tan")
@generator("BitwiseNot", "Reciprocal", "Sqrt", "Tanh")
def unary(draw, opset):
    x = draw.tensor(draw.shape(), draw.dtype(), *DOMAINS.get(draw.op, (-4, 4)))
    node = Node(draw.with_specials(x))
    if draw.op == "Erf":
        return node.reference_is_wrong("it computes in float32")
    loses_nan = draw.op == "Sign" and x.dtype.itemsize == 2 and np.isnan(x).any()
    return node.runtime_is_wrong("it gives half floats' NaN a sign of 0", when=loses_nan)


@generator("Round")
def halves(draw, opset):
    x = draw.tensor(draw.shape(), np.int32, -20, 20) / 4
    return Node(draw.with_specials(np.asarray(x, draw.dtype())))


@generator("IsNaN", "IsInf")
def classes(draw, opset):
    x = draw.with_specials(draw.tensor(draw.shape(), draw.dtype("T1")), 1)
    if draw.op == "IsNaN":
        return Node(x)
    return Node(x, detect_negative=draw.flag(), detect_positive=draw.flag())


@generator("Add", "Sub", "Mul", "And", "Or", "Xor")
def arithmetic(draw, opset):
    a, b = operands(draw, draw.dtype(), low=-100, high=100)
    return Node(a, draw.maybe_weight(b))


@generator("Equal", "Greater", "GreaterOrEqual", "Less", "LessOrEqual")
def comparison(draw, opset):
    dtype = draw.dtype()
    a, b = (np.asarray(np.floor(it), dtype) for it in operands(draw, dtype, low=-2, high=2))
    return Node(a, draw.maybe_weight(b))


@generator("Div", "Mod")
def division(draw, opset):
    dtype = draw.dtype()
    a, b = operands(draw, dtype, low=-50, high=50)
    if not is_float(dtype):
        # ONNX Runtime refuses to divide integers by zero.
        b[b == 0] = 3
    if draw.op == "Div":
        return Node(a, draw.maybe_weight(b))
    return Node(a, draw.maybe_weight(b), fmod=1 if is_float(dtype) and opset < 28 else draw.flag())


@generator("Pow")
def power(draw, opset):
    dtype, shape = draw.dtype(), draw.shape()
    other = draw.dtype("T1") if opset >= 12 and draw.chance() else dtype
    base = draw.with_specials(draw.tensor(draw.broadcastable(shape), dtype, -1, 4))
    if draw.chance():
        exponent = np.array(draw.pick(0, 1, 2, 3, 0.5)).astype(other)
    else:
        exponent = draw.tensor(draw.broadcastable(shape), other, -2 * is_float(dtype), 4)
    if not is_float(dtype) and is_float(other):
        # No integer stands for the NaN that a negative base would give.
        base = np.asarray(abs(base))
    return Node(base, draw.maybe_weight(exponent))


@generator("BitwiseAnd", "BitwiseOr", "BitwiseXor")
def bitwise(draw, opset):
    dtype = draw.dtype()
    a, b = (any_bits(draw, it.shape, dtype) for it in operands(draw, dtype))
    return Node(a, draw.maybe_weight(b))


@generator("BitShift")
def shift(draw, opset):
    dtype = draw.dtype()
    x, distances = operands(draw, dtype, low=-2, high=8 * dtype.itemsize + 2)
    x = any_bits(draw, x.shape, dtype)
    return Node(x, draw.maybe_weight(distances), direction=draw.pick("LEFT", "RIGHT"))


@generator("Max", "Min", "Sum", "Mean")
def variadic(draw, opset):
    dtype, count = draw.dtype(), draw.int(1, 4)
    if opset < 8:
        shape = draw.shape()
        return Node(*(draw.tensor(shape, dtype) for _ in range(count)))
    return Node(*operands(draw, dtype, count))


@generator("Clip")
def clip(draw, opset):
    dtype = draw.dtype()
    # Infinities become the extreme finite floats only where ONNX Runtime has a kernel of its own.
    has_kernel = dtype == np.float32 or (dtype != BFLOAT16 and opset >= 12)
    x = draw.with_specials(draw.tensor(draw.shape(), dtype), 0.3 * has_kernel)
    if opset < 11:
        return Node(x, min=draw.maybe(draw.float(-3, 0)), max=draw.maybe(draw.float(0, 3)))
    low, high = draw.tensor([], dtype, -3, 1), draw.tensor([], dtype, -1, 3)
    return Node(x, *(draw.maybe_weight(draw.maybe(it)) for it in (low, high)))


@generator("Cast", "CastLike")
def conversion(draw, opset):
    source, target = draw.dtype("T1"), draw.dtype("T2")
    # What becomes of a float that an integer cannot hold is left open, but integers wrap.
    must_fit = is_float(source) and target.kind in "iu"
    x = draw.tensor(draw.shape(), source, 0 if must_fit and target.kind == "u" else -120, 120)
    x = x if must_fit else draw.with_specials(x)
    return Node(x, to=target) if draw.op == "Cast" else Node(x, draw.tensor([1], target))


@generator("Where")
def where(draw, opset):
    condition, a, b = operands(draw, draw.dtype(), 3)
    return Node(draw.tensor(condition.shape, bool), a, draw.maybe_weight(b))


@generator("Dropout")
def dropout(draw, opset):
    x, outputs = draw.tensor(draw.shape(), draw.dtype()), draw.int(1, 2)
    if opset < 12:
        node = Node(x, outputs=outputs, ratio=draw.maybe(0.3))
        reason, kept = "its mask says that all was dropped", [x, np.ones_like(x)]
        return node.runtime_is_wrong(reason, when=outputs == 2, expected=kept)
    # With a ratio of zero, training draws nothing.
    is_training = draw.chance(0.3)
    ratio = np.float32(0) if is_training else draw.maybe(np.float32(0.3))
    mode = np.array(True) if is_training else draw.maybe(np.array(False))
    return Node(x, draw.maybe_weight(ratio), draw.maybe_weight(mode), outputs=outputs)
