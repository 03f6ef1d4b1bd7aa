"""Convolution and pooling."""

import numpy as np
from harness import Node, Typed, generator
from onnx import helper

AUTO_PADS = [None, None, "NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER"]


class Window:
    """The attributes that say how a window slides."""

    def __init__(self, draw, rank, may_dilate=True):
        self.auto_pad = draw.pick(*AUTO_PADS)
        self.is_same = self.auto_pad in ("SAME_UPPER", "SAME_LOWER")
        self.kernel = draw.ints(rank, 1, 4 if rank < 3 else 2)
        self.strides = draw.maybe([draw.pick(1, 1, 2, 2, 3, 5) for _ in range(rank)])
        # ONNX Runtime pads for no dilation, or refuses.
        may_dilate = may_dilate and not self.is_same
        self.dilations = draw.maybe(draw.ints(rank, 1, 3), 0.4) if may_dilate else None
        self.pads = None
        if self.auto_pad in (None, "NOTSET"):
            self.pads = draw.maybe([draw.int(0, it - 1) for it in self.kernel * 2], 0.8)
        self.steps = np.array(self.strides or [1] * rank)
        self.spans = (np.array(self.kernel) - 1) * (self.dilations or 1) + 1
        self.padding = np.reshape(self.pads or [0] * 2 * rank, (2, rank)).sum(axis=0)

    def attributes(self):
        return {it: getattr(self, it) for it in ("auto_pad", "strides", "dilations", "pads")}

    def lengths(self, draw):
        """Those of an input that the window fits."""
        least = np.maximum(1 if self.is_same else self.spans - self.padding, 1)
        return (least + draw.ints(len(self.kernel), 0, 12 // len(self.kernel))).tolist()


def channels(draw):
    """The number of groups, and the inputs and outputs of each."""
    groups = draw.pick(1, 1, 1, 2, 3)
    return draw.pick((draw.int(2, 20), 1, 1), *[(groups, draw.int(1, 9), draw.int(1, 18))] * 3)


@generator("Conv")
def convolution(draw, opset):
    window, dtype = Window(draw, draw.pick(1, 1, 2, 2, 2, 2, 3, 4)), draw.dtype()
    groups, inputs, outputs = channels(draw)
    x = draw.tensor([draw.pick(0, *[1, 2] * 6), groups * inputs, *window.lengths(draw)], dtype)
    weight = draw.tensor([groups * outputs, inputs, *window.kernel], dtype, -1, 1)
    bias = draw.maybe(draw.tensor([groups * outputs], dtype))
    return Node(
        x,
        draw.maybe_weight(weight),
        draw.maybe_weight(bias),
        group=draw.maybe(1) if groups == 1 else groups,
        kernel_shape=draw.maybe(window.kernel),
        **window.attributes(),
    )


@generator("Conv", "ConvInteger", opsets=[11])
def negative_pads(draw, opset):
    """The standard has none, but ONNX Runtime crops by them."""
    dtype, rank = np.float32 if draw.op == "Conv" else np.uint8, draw.int(1, 2)
    x = draw.tensor([1, 2, *draw.ints(rank, 7, 9)], dtype)
    weight = draw.tensor([3, 2, *draw.ints(rank, 1, 3)], dtype)
    pads, strides = draw.ints(2 * rank, -2, 1), draw.ints(rank, 1, 2)
    x = Typed(x, helper.make_tensor_type_proto(helper.np_dtype_to_tensor_dtype(x.dtype), None))
    return Node(x, draw.maybe_weight(weight), pads=pads, strides=strides)


@generator("Conv", "ConvInteger", opsets=[11])
def stride_over_window(draw, opset):
    dtype = np.float32 if draw.op == "Conv" else np.uint8
    x, weight = (
        draw.tensor([1, 2, 9, draw.int(5, 30)], dtype),
        draw.tensor([3, 2, 1, draw.int(1, 3)], dtype),
    )
    auto_pad = draw.pick("SAME_UPPER", "SAME_LOWER")
    return Node(x, draw.maybe_weight(weight), auto_pad=auto_pad, strides=draw.ints(2, 3, 9))


@generator("ConvTranspose")
def transposed_convolution(draw, opset):
    rank = draw.pick(1, 1, 2, 2, 2, 2, 3, 4)
    window, dtype, (groups, inputs, outputs) = Window(draw, rank), draw.dtype(), channels(draw)
    lengths = np.array(draw.ints(rank, 1, 5 if rank < 3 else 2))
    lengths += (lengths - 1) * window.steps + window.spans <= window.padding
    lengths += 2 * ((lengths - 1) * window.steps + window.spans <= window.padding)
    extra = draw.maybe([draw.int(0, it - 1) for it in window.steps], 0.4)
    full = (lengths - 1) * window.steps + window.spans + (extra or 0)
    wanted = None if window.pads else draw.maybe(np.maximum(full - draw.ints(rank, 0, 3), 1), 0.3)
    x = draw.tensor([draw.int(1, 2), groups * inputs, *lengths], dtype)
    weight = draw.tensor([groups * inputs, outputs, *window.kernel], dtype, -1, 1)
    return Node(
        x,
        draw.maybe_weight(weight),
        draw.maybe_weight(draw.maybe(draw.tensor([groups * outputs], dtype))),
        group=groups,
        kernel_shape=draw.maybe(window.kernel),
        output_padding=extra,
        output_shape=None if wanted is None else wanted.tolist(),
        **window.attributes(),
    ).reference_is_wrong("it mixes up groups")


@generator("AveragePool", "MaxPool")
def pooling(draw, opset):
    is_max = draw.op == "MaxPool"
    window = Window(draw, draw.pick(1, 2, 2, 3), may_dilate=opset >= (10 if is_max else 19))
    lengths = window.lengths(draw)
    if window.is_same:
        # ONNX Runtime refuses the negative padding of an input that outlasts its last window.
        lengths = (
            lengths - np.maximum((np.array(lengths) - 1) % window.steps + 1 - window.spans, 0)
        ).tolist()
    elif draw.chance(0.2):
        # Less than two strides short of the window.
        lengths[0] = max(
            window.spans[0] - window.padding[0] - draw.int(0, 2 * window.steps[0] - 1), 1
        )
    # Taps that straddle a shorter axis see only padding, which has no largest element and no mean.
    lengths = np.maximum(lengths, window.dilations or 1)
    x = draw.tensor([draw.pick(0, *[1, 2] * 6), draw.int(1, 9), *lengths], draw.dtype(), -99, 99)
    attributes = window.attributes() | {"kernel_shape": window.kernel}
    attributes["ceil_mode"] = draw.flag() if opset >= 10 else None
    if not is_max:
        attributes["count_include_pad"] = draw.flag()
    elif opset >= 8 and draw.chance():
        attributes |= {"outputs": 2, "storage_order": draw.flag()}
    return Node(x, **attributes).reference_is_wrong("it fails on windows that overhang")


@generator("GlobalAveragePool", "GlobalMaxPool")
def global_pooling(draw, opset):
    x = draw.tensor([draw.int(0, 3), *draw.shape(2, 4, 7, empty=0)], draw.dtype())
    return Node(x).reference_is_wrong("it fails on an empty batch")


@generator("NonMaxSuppression")
def suppression(draw, opset):
    images, classes, count = draw.int(1, 2), draw.int(1, 3), draw.int(0, 30)
    is_centred = draw.flag()
    boxes = draw.tensor([images, count, 4], low=0 if is_centred else -2, high=2)
    scores = draw.tensor([images, classes, count], low=-0.2, high=1)
    scores = scores.round(1) if draw.chance(0.3) else scores
    most = draw.maybe(np.array([draw.pick(0, 2, 9, 2**63 - 1)]), 0.9)
    overlap, least = (draw.maybe(draw.tensor([1], low=0, high=0.7)) for _ in range(2))
    settings = map(draw.maybe_weight, [most, overlap, least])
    return Node(boxes, scores, *settings, center_point_box=is_centred)
