"""Operators that move, mark or count elements."""

import numpy as np
from harness import Node, generator, ints
from harness.draw import DTYPES

WORDS = np.array(["", "pear", "apple", "Zebra", "äpfel", "app"])


def words_or_numbers(draw, shape, constraint="T"):
    if draw.chance(0.15):
        return WORDS[draw.rng.integers(0, len(WORDS), shape)]
    return draw.tensor(shape, draw.dtype(constraint))


@generator("DepthToSpace", "SpaceToDepth")
def blocks(draw, opset):
    side, (batch, channels, height, width) = draw.int(1, 3), draw.shape(4, 4, 3)
    if draw.op == "DepthToSpace":
        shape, has_mode = [batch, channels * side**2, height, width], opset >= 11
    else:
        shape, has_mode = [batch, channels, height * side, width * side], opset >= 28
    mode = draw.pick(None, "DCR", "CRD") if has_mode else None
    return Node(draw.tensor(shape, draw.dtype(), -99, 99), blocksize=side, mode=mode)


@generator("CenterCropPad")
def center_crop_pad(draw, opset):
    x = draw.tensor(draw.shape(1, longest=7, empty=0), draw.dtype(), 1, 99)
    axes = draw.maybe(draw.axes(x.ndim))
    return Node(x, draw.maybe_weight(ints(draw.ints(len(axes or x.shape), 1, 8))), axes=axes)


@generator("ReverseSequence")
def reverse_sequence(draw, opset):
    x, time = words_or_numbers(draw, draw.shape(2, empty=0)), draw.int(0, 1)
    lengths = ints(draw.ints(x.shape[1 - time], 0, x.shape[time]))
    axes = {"time_axis": time, "batch_axis": 1 - time} if time or draw.chance() else {}
    return Node(x, draw.maybe_weight(lengths), **axes)


@generator("BitCast")
def bit_cast(draw, opset):
    x = draw.tensor(draw.shape(), draw.dtype("T1"), 0, 99)
    targets = [it for it in DTYPES if it.itemsize == x.itemsize and it.kind != "b"]
    return Node(x, to=draw.pick(*targets))


@generator("Compress")
def compress(draw, opset):
    x = words_or_numbers(draw, draw.shape(1))
    axis = draw.maybe(draw.axis(x.ndim, negative=opset >= 11))
    length = x.size if axis is None else x.shape[axis]
    condition = draw.tensor([draw.pick(length, draw.int(0, length))], bool)
    return Node(x, draw.maybe_weight(condition), axis=axis)


@generator("EyeLike")
def eye_like(draw, opset):
    x = draw.tensor(draw.shape(2, 2), draw.dtype("T1"))
    return Node(x, k=draw.maybe(draw.int(-6, 6)), dtype=draw.maybe(draw.dtype("T2")))


@generator("Hardmax")
def hardmax(draw, opset):
    x = draw.tensor(draw.shape(2)).round(draw.pick(0, 3)).astype(draw.dtype())
    axis = draw.maybe(draw.axis(x.ndim, negative=opset >= 11))
    return Node(x, axis=axis).reference_is_wrong("it knows only the latest version")


@generator("OneHot")
def one_hot(draw, opset):
    depth = draw.int(1, 5)
    indices = draw.tensor(draw.shape(1, 3), np.int64, -7 if opset >= 11 else 0, 7)
    values = words_or_numbers(draw, [2], "T3")
    # ONNX Runtime takes strings only with int64, and the reference takes none.
    among = [np.int64] if values.dtype.kind == "U" or draw.chance() else [np.int32, np.float32]
    index_type, depth_type = draw.dtype("T1", among), draw.dtype("T2", among)
    # The reference takes a depth only as a scalar.
    is_vector = values.dtype == np.float32 and index_type == np.int64 and draw.chance()
    return Node(
        indices.astype(index_type),
        draw.maybe_weight(np.array([depth] if is_vector else depth, depth_type)),
        draw.maybe_weight(values),
        axis=draw.maybe(draw.axis(indices.ndim + 1, negative=opset >= 11)),
    )


@generator("Unique")
def unique(draw, opset):
    x = words_or_numbers(draw, draw.shape(1, 3, longest=6, empty=0))
    if x.dtype.kind != "U":
        x = (x.astype(float) // draw.pick(1, 4)).astype(x.dtype)
    axis = draw.maybe(draw.axis(x.ndim))
    return Node(x, outputs=draw.pick(1, 2, 3, 4, 4), axis=axis, sorted=draw.flag())
