"""Operators that work along axes."""

import numpy as np
from harness import FLOATS, SIGNED, Node, Typed, generator, ints, is_float
from onnx import TensorProto, helper


def tied(draw, shape):
    """Few distinct values."""
    return draw.tensor(shape, np.int8, 0, 4).astype(draw.dtype())


@generator("ReduceL1", "ReduceL2", "ReduceLogSum", "ReduceLogSumExp", "ReduceMax", "ReduceMean")
@generator("ReduceMin", "ReduceProd", "ReduceSum", "ReduceSumSquare")
def reduce(draw, opset):
    is_logarithm = draw.op in ("ReduceLogSum", "ReduceLogSumExp")
    # Neither oracle takes the logarithm of unsigned integers.
    dtype = draw.dtype(among=FLOATS + SIGNED) if is_logarithm else draw.dtype()
    # No integer stands for the logarithm of an empty sum, or for the reference's empty mean.
    may_be_empty = is_float(dtype) or not (is_logarithm or draw.op == "ReduceMean")
    shape = draw.shape(empty=0.1 * (may_be_empty and dtype.kind != "b"))
    bounds = {"ReduceLogSum": (1, 9), "ReduceLogSumExp": (-99, 99), "ReduceProd": (-2, 2)}
    x = draw.tensor(shape, dtype, *bounds.get(draw.op, (-9, 9)))
    x = draw.with_specials(x, 0.2, [np.inf, -np.inf])
    axes, keeps = draw.maybe(draw.axes(x.ndim), 0.8), draw.flag()
    if opset < (13 if draw.op == "ReduceSum" else 18):
        node = Node(x, axes=axes or None, keepdims=keeps)
    else:
        # ONNX Runtime lets an axis be named twice.
        axes = axes + axes[:1] if axes and dtype == np.float32 and draw.chance(0.1) else axes
        axes = draw.pick(None, ints([])) if axes is None else ints(axes)
        node = Node(x, draw.maybe_weight(axes), keepdims=keeps, noop_with_empty_axes=draw.flag())
    if draw.op == "ReduceLogSumExp":
        return node.within("ONNX Runtime truncates each exponential of an integer", steps=1)
    return node


@generator("ArgMax", "ReduceMax", "ReduceSum", opsets=[11])
def scalar_along_an_axis(draw, opset):
    """ONNX Runtime allows it where the model does not declare the rank."""
    x, axis = draw.tensor([]), draw.pick(0, -1)
    x = Typed(x, helper.make_tensor_type_proto(TensorProto.FLOAT, None))
    along = {"axis": axis} if draw.op == "ArgMax" else {"axes": [axis]}
    return Node(x, keepdims=draw.flag(), **along)


@generator("ArgMax", "ArgMin")
def position(draw, opset):
    shape = draw.shape(1)
    axis = draw.maybe(draw.axis(len(shape)))
    shape[axis or 0] = draw.int(1, 40)
    prefers_last = draw.flag() if opset >= 12 else None
    return Node(tied(draw, shape), axis=axis, keepdims=draw.flag(), select_last_index=prefers_last)


@generator("CumSum", "CumProd")
def running_total(draw, opset):
    x = draw.with_specials(draw.tensor(draw.shape(1), draw.dtype(), -3, 3), 0.15)
    axis = np.array(draw.axis(x.ndim), draw.dtype("T2"))
    return Node(x, draw.maybe_weight(axis), exclusive=draw.flag(), reverse=draw.flag())


@generator("LogCumSumExp")
def running_log_sum(draw, opset):
    x = draw.tensor(draw.shape(1), draw.dtype(), *draw.pick((-3, 3), (-900, 900)))
    return Node(draw.with_specials(x), axis=draw.maybe(draw.axis(x.ndim)))


@generator("TopK")
def top_k(draw, opset):
    shape = draw.shape(1, 3)
    axis = draw.maybe(draw.axis(len(shape)))
    shape[-1 if axis is None else axis] = length = draw.int(1, 40)
    x, k = tied(draw, shape), draw.int(1, length)
    if opset < 10:
        return Node(x, outputs=2, axis=axis, k=k)
    k = draw.pick(0, k, k, k) if x.dtype == np.float32 else k
    largest = draw.flag() if opset >= 11 else None
    return Node(x, draw.maybe_weight(ints([k])), outputs=2, axis=axis, largest=largest)


@generator("Einsum")
def einsum(draw, opset):
    lengths = {letter: draw.int(1, 4) for letter in "abcD"}
    terms = [[draw.pick(*lengths) for _ in range(draw.int(1, 3))] for _ in range(draw.int(1, 3))]
    batch, dtype = draw.maybe(draw.shape(1, 2, longest=3, empty=0), 0.3) or [], draw.dtype()
    dots = "..." if batch else ""
    equation = draw.pick(",", ", ").join(dots + "".join(it) for it in terms)
    # ONNX Runtime takes no capital without a stated result.
    if "D" in equation or draw.chance():
        letters = sorted({letter for term in terms for letter in term})
        equation += "->" + dots + "".join(draw.sample(letters, draw.int(0, len(letters))))
    shapes = [[draw.pick(it, it, 1) for it in batch] + [lengths[it] for it in t] for t in terms]
    return Node(*(draw.tensor(it, dtype, -1, 2) for it in shapes), equation=equation)
