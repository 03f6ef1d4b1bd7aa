"""Statically quantised graphs, which are run in integers.

Scales are powers of two, so that the oracle, which runs each node in floats, rounds nothing and
the answers must be equal.
"""

import numpy as np
from harness import MICROSOFT, generator, graph


class Quantised:
    """Writes the nodes and the constants around a graph's operators."""

    def __init__(self, draw):
        self.draw, self.values = draw, {}
        self.dtype = draw.pick(np.int8, np.uint8)

    def bytes(self, shape, dtype):
        return self.draw.tensor(shape, dtype, np.iinfo(dtype).min, np.iinfo(dtype).max)

    def parameters(self, name, scale):
        self.values |= {f"S{name}": np.float32(scale), f"Z{name}": self.bytes([], self.dtype)}
        return f"S{name}, Z{name}"

    def rounded(self, source, name, scale=0, like=None):
        """Quantises and dequantises, with new parameters or with those of another value."""
        by = f"S{like}, Z{like}" if like else self.parameters(name, scale)
        return f"q{name} = QuantizeLinear({source}, {by}); {name} = DequantizeLinear(q{name}, {by})"

    def weight(self, name, shape, axis, input_scale):
        """A weight, and a bias that is named as it with a b."""
        draw, each = self.draw, self.draw.pick([], [shape[axis]])
        dtype = draw.pick(np.int8, np.int8, np.uint8)
        scale = (2.0 ** -draw.tensor(each, int, 6, 8)).astype(np.float32)
        levels, zero_point = self.bytes(shape, dtype), self.bytes(each, dtype)
        if dtype == np.int8 and draw.chance(0.7):
            # As in a trained layer, few weights are large.
            levels = np.where(draw.rng.random(shape) < 0.03, levels, levels // 4)
            zero_point = np.zeros_like(zero_point)
        self.values |= {f"W{name}": levels, f"S{name}": scale, f"Z{name}": zero_point}
        self.values[f"B{name}"] = draw.tensor([shape[axis]], np.int32, -999, 999)
        self.values[f"T{name}"] = scale * np.float32(input_scale * draw.pick(1, 1, 2))
        return (
            f"{name} = DequantizeLinear<axis={axis}>(W{name}, S{name}, Z{name});"
            f"{name}b = DequantizeLinear<axis=0>(B{name}, T{name})"
        )

    def graph(self, *lines, **values):
        return graph(";".join(lines), **self.values, **values)


def clamped(draw, source, name):
    return f"{name} = {draw.pick('Identity({})', 'Relu({})', 'Clip({}, 0, 6)').format(source)}"


@generator("Conv", opsets=[13, 21])
def convolutions_in_integers(draw, opset):
    it, channels = Quantised(draw), draw.pick(3, 8, 20, 35)
    groups, stride, side = draw.pick(1, channels), draw.int(1, 2), draw.pick(1, 3, 5)
    window = f"group={groups}, strides=[{stride}, {stride}], pads={[side // 2] * 4}"
    between = draw.pick(
        f"p = MaxPool<kernel_shape=[2, 2]>(a); {it.rounded('p', 'b', like='a')}",
        f"p = Add(a, a); {it.rounded('p', 'b', 1 / 4)}",
        f"n = Neg(a); {it.rounded('n', 'o', 1 / 2)};"
        f"p = Concat<axis=3>(a, o); {it.rounded('p', 'b', like='a')}",
    )
    return it.graph(
        it.rounded("x", "i", 1 / 32),
        it.weight("w", [channels, 3, 3, 3], 0, 1 / 32),
        f"c = Conv<pads=[1, 1, 1, 1]>(i, w{draw.pick('', ', wb')})",
        clamped(draw, "c", "r"),
        it.rounded("r", "a", 1 / 4),
        between,
        it.weight("v", [channels, channels // groups, side, side], 0, 1 / 4),
        f"d = Conv<{window}>(b, v, vb)",
        clamped(draw, "d", "s"),
        draw.pick(it.rounded("s", "y", 2), "y = Identity(s)"),
        x=draw.tensor([draw.int(1, 2), 3, *draw.ints(2, 2, 12)]),
    )


@generator("Gemm", opsets=[13, 21])
def products_in_integers(draw, opset):
    it, (rows, inputs, outputs) = Quantised(draw), draw.ints(3, 1, 40)
    product, is_by_output = draw.pick(
        ("p = Gemm<transB=1>(i, w, wb)", True),
        ("p = Gemm(i, w, wb)", False),
        ("m = MatMul(i, w); p = Add(m, wb)", False),
    )
    return it.graph(
        it.rounded("x", "f", 1 / 32),
        f"t = Transpose(f); {it.rounded('t', 'i', like='f')}",
        it.weight(
            "w", [inputs, outputs][:: -1 if is_by_output else 1], int(not is_by_output), 1 / 32
        ),
        product,
        clamped(draw, "p", "r"),
        it.rounded("r", "a", 1 / 4),
        draw.pick(
            "y = Identity(a)", f"g = Transpose(a); s = MatMul(a, g); {it.rounded('s', 'y', 64)}"
        ),
        x=draw.tensor([inputs, rows]),
    )


@generator("QLinearAdd", "QLinearMul", domain=MICROSOFT)
def elementwise_in_integers(draw, opset):
    it, shape = Quantised(draw), draw.shape(least_rank=1, empty=0)
    a, b, c = (it.parameters(*both) for both in [("a", 1 / 4), ("b", 1 / 8), ("c", 2)])
    # ONNX Runtime adds the zero point before it rounds, so an odd one sends its ties the other way.
    it.values["Zc"] = it.values["Zc"] // 2 * 2
    call = f"{MICROSOFT}.{draw.op}"
    return it.graph(
        f"c = {call}(a, {a}, b, {b}, {c}); y = {call}(a, {a}, c, {c}, {c})",
        a=it.bytes(shape, it.dtype),
        b=it.bytes(draw.broadcastable(shape), it.dtype),
    )
