"""Products and convolutions of integers."""

import numpy as np
from harness import MICROSOFT, Node, generator

from .dense import side
from .quantization import BYTES, ROUNDING, WORDS, images, integers, scales
from .windows import Window, channels


def weights(draw, shape, dtype):
    """Bytes of 7 bits. Without VNNI, ONNX Runtime's products of larger ones saturate."""
    return draw.tensor(shape, dtype, -64, 63 if dtype == np.int8 else 127)


def byte_pair(draw):
    """The dtypes of an input and its weight, of which ONNX Runtime lacks the fourth pair."""
    signed, unsigned = BYTES
    return draw.pick((unsigned, unsigned), (unsigned, signed), (signed, signed))


class Product:
    """Bytes on both sides. The right has one scale and zero point, or one for each column."""

    def __init__(self, draw, has_batch=True, dtypes=None):
        self.left, self.right = dtypes or byte_pair(draw)
        rows, self.depth, self.columns = (max(side(draw), 1) for _ in range(3))
        batch = draw.shape(0, 2 * has_batch, longest=3, empty=0)
        right_batch = draw.pick([], [], draw.broadcastable(batch))
        self.a = integers(draw, [*batch, rows, self.depth], self.left)
        self.b = weights(draw, [*right_batch, self.depth, self.columns], self.right)
        each = [*right_batch, 1, self.columns] if right_batch else [self.columns]
        self.shared = draw.pick([], [1], each)
        self.a_zero = integers(draw, [], self.left)
        self.b_zero = weights(draw, self.shared, self.right)


def result_parameters(draw, dtype, depth, real=np.float32):
    """A scale and a zero point with which few sums of this depth saturate."""
    return scales(draw, [], real, 0.3 * depth**0.5), integers(draw, [], dtype)


@generator("MatMulInteger")
def matmul_integer(draw, opset):
    it = Product(draw, dtypes=[draw.pick(*BYTES), draw.pick(*BYTES)])
    rest = [it.b, draw.maybe(it.a_zero), draw.maybe(it.b_zero)]
    return Node(it.a, *map(draw.maybe_weight, rest))


@generator("MatMulInteger16", domain=MICROSOFT)
def matmul_words(draw, opset):
    it = Product(draw)
    a, b = (integers(draw, x.shape, WORDS[0]) >> 4 for x in (it.a, it.b))
    return Node(a, draw.maybe_weight(b))


@generator("QLinearMatMul")
def qlinear_matmul(draw, opset):
    it = Product(draw)
    real = draw.pick(np.float32, np.float16) if opset >= 21 else np.float32
    rest = [scales(draw, [], real), it.a_zero, it.b, scales(draw, it.shared, real), it.b_zero]
    rest += result_parameters(draw, it.left, it.depth, real)
    return Node(it.a, *map(draw.maybe_weight, rest)).within(ROUNDING, steps=1)


@generator("MatMulIntegerToFloat", domain=MICROSOFT)
def integer_to_float(draw, opset):
    it = Product(draw)
    a_scale = scales(draw, draw.pick([], [], [1], [*it.a.shape[:-1], 1]))
    # ONNX Runtime adds the bias before it applies scales by row.
    bias = draw.maybe(draw.tensor([it.columns])) if a_scale.ndim < 2 else None
    rest = [it.b, a_scale, scales(draw, it.shared), draw.maybe(it.a_zero), draw.maybe(it.b_zero)]
    return Node(it.a, *map(draw.maybe_weight, [*rest, bias]))


@generator("DynamicQuantizeMatMul", domain=MICROSOFT)
def dynamic_matmul(draw, opset):
    it, x = Product(draw), draw.pick((-4, 4), (0, 1))
    rest = [it.b, scales(draw, it.shared), draw.maybe(it.b_zero)]
    rest.append(draw.maybe(draw.tensor([it.columns])))
    return Node(draw.tensor(it.a.shape, np.float32, *x), *map(draw.maybe_weight, rest))


@generator("QGemm", domain=MICROSOFT)
def gemm(draw, opset):
    it, flips = Product(draw, has_batch=False), {"transA": draw.flag(), "transB": draw.flag()}
    bias = draw.tensor(draw.broadcastable([len(it.a), it.columns]), np.int32, -9999, 9999)
    a, b = it.a.T if flips["transA"] else it.a, it.b.T if flips["transB"] else it.b
    rest = [scales(draw), it.a_zero, b, scales(draw, it.shared), it.b_zero, draw.maybe(bias)]
    rest += draw.pick((), [scales(draw)], result_parameters(draw, it.left, it.depth))
    node = Node(a, *map(draw.maybe_weight, rest), alpha=draw.maybe(draw.float(0.5, 2)), **flips)
    return node.within(ROUNDING, steps=1)


class Convolution:
    def __init__(self, draw, dtypes, are_last=False):
        window, (self.left, self.right) = Window(draw, draw.pick(1, 2, 2, 2, 3)), dtypes
        # ONNX Runtime's padding turns negative where the stride is over the window.
        if window.is_same:
            window.strides = np.minimum(window.steps, window.kernel).tolist()
        groups, inputs, outputs = channels(draw)
        shape = [draw.int(1, 2), groups * inputs, *window.lengths(draw)]
        self.x, self.x_zero = (
            images(draw, shape, self.left, are_last),
            integers(draw, [], self.left),
        )
        self.weight = weights(draw, [groups * outputs, inputs, *window.kernel], self.right)
        self.weight_zero = weights(draw, [], self.right)
        self.attributes = {"group": groups, "kernel_shape": draw.maybe(window.kernel)}
        self.attributes |= window.attributes()


@generator("ConvInteger")
def conv_integer(draw, opset):
    it = Convolution(draw, [draw.pick(*BYTES), draw.pick(*BYTES)])
    rest = [it.weight, draw.maybe(it.x_zero), draw.maybe(it.weight_zero)]
    return Node(it.x, *map(draw.maybe_weight, rest), **it.attributes)


def requantized_convolution(draw, are_last):
    it = Convolution(draw, byte_pair(draw), are_last)
    shared = draw.pick([], [len(it.weight)])
    rest = [scales(draw), it.x_zero, it.weight, scales(draw, shared)]
    rest += [np.full(shared, it.weight_zero), *result_parameters(draw, it.left, it.weight[0].size)]
    rest.append(draw.maybe(draw.tensor([len(it.weight)], np.int32, -9999, 9999)))
    node = Node(it.x, *map(draw.maybe_weight, rest), channels_last=are_last, **it.attributes)
    return node.within(ROUNDING, steps=1)


@generator("QLinearConv")
def qlinear_conv(draw, opset):
    return requantized_convolution(draw, None)


@generator("QLinearConv", domain=MICROSOFT)
def runtimes_conv(draw, opset):
    return requantized_convolution(draw, draw.pick(None, 0, 1, 1))
