"""Runs of small nodes that are joined at load: elementwise ones, and arithmetic on shapes."""

import numpy as np
from harness import generator, graph, ints

UNARY = ["Neg({})", "Abs({})", "Relu({})", "Tanh({})", "Sigmoid({})", "Mul({}, 0.5)", "Sub(1, {})"]
UNARY += ["Pow({}, 2)", "Clip({}, -1, 2)", "Clip({}, 0)", "Floor({})"]
BINARY = ["Add", "Sub", "Mul", "Max", "Min"]


def chain(draw, unary, sources):
    """Nodes that mostly read the one before, and at times an earlier value again."""
    values, lines = list(sources), []
    for number in range(draw.int(2, 12)):
        operands = draw.sample([values[-1], draw.pick(*values)], 2)
        binary = f"{draw.pick(*BINARY)}({', '.join(operands)})"
        is_binary = number < len(sources) or draw.chance()
        values.append(f"v{number}")
        lines.append(
            f"{values[-1]} = {binary if is_binary else draw.pick(*unary).format(values[-2])}"
        )
    return f"{'; '.join(lines)}; y = Identity({values[-1]})"


@generator("Add", opsets=[14, 21])
def elementwise_chain(draw, opset):
    shape = draw.pick(draw.shape(), [3, 5, 700])
    # Quarters keep sums and products exact, so that Floor sees what the oracle's does.
    a, B, c = (
        draw.tensor(it, int).astype(np.float32) / 4
        for it in (draw.broadcastable(shape), draw.broadcastable(shape), shape)
    )
    unary = UNARY[:-1] if draw.chance() else [it for it in UNARY if it[:3] not in ("Tan", "Sig")]
    return graph(chain(draw, unary, "aBc"), a=a, B=B, c=c)


@generator("Add", opsets=[21])
def chain_of_other_dtypes(draw, opset):
    shape, dtype = draw.shape(), draw.pick(np.float64, np.int32)
    a, b = (draw.tensor(it, dtype, -1, 1) for it in (draw.broadcastable(shape), shape))
    return graph(chain(draw, UNARY[:2], "ab"), a=a, b=b)


@generator("Conv", opsets=[21])
def chain_between_convolutions(draw, opset):
    """Their results have channels last, and what comes between them keeps to that."""
    between = draw.pick(
        "m = GlobalAveragePool(c); s = Sigmoid(m); d = Mul(c, s)",
        "s = Tanh(c); t = Mul(s, E); u = Add(t, r); d = Relu(u)",
        "s = Sub(r, c); t = Abs(s); d = Mul(t, c)",
        "d = Pad(c, P)",
        "n = Neg(c); d = Concat<axis=2>(c, n)",
        "j = Concat<axis=1>(c, r); d = Slice(j, F, T, A)",
    )
    return graph(
        f"c = Conv(x, W); {between}; y = Conv<group=6>(d, D)",
        x=draw.tensor([2, 3, 6, 7], low=-1, high=1),
        W=draw.tensor([6, 3, 2, 2], low=-1, high=1),
        D=draw.tensor([6, 1, 3, 3]),
        E=draw.tensor([6, 1, 1]),
        r=draw.tensor([2, 6, 5, 6]),
        P=ints([0, 0, *draw.ints(2, 0, 2), 0, 0, *draw.ints(2, 0, 2)]),
        F=ints([2]),
        T=ints([8]),
        A=ints([1]),
    )


@generator("Shape", opsets=[13, 21])
def computed_shape(draw, opset):
    def length(name, axis):
        axis -= draw.pick(0, 3)
        constants[f"I{name}"], constants[f"F{name}"] = ints(axis), ints([axis])
        constants[f"T{name}"] = ints([axis + 1 or np.iinfo(np.int64).max])
        gathered = f"{name}0 = Gather(s{name}, I{name})"
        sliced = f"c{name} = Slice(s{name}, F{name}, T{name}); {name}0 = Squeeze(c{name}, ZERO)"
        return f"s{name} = Shape(x); {draw.pick(gathered, sliced)}"

    constants = {"ZERO": ints([0]), "REST": ints([-1]), "TWO": ints(2), "ONES": ints([1, 1, 1])}
    scaling = draw.pick(
        "b1 = Mul(b0, TWO); c1 = Div(c0, TWO)", "b1 = Cast<to=7>(b0); c1 = Identity(c0)"
    )
    use = draw.pick(
        "y = Reshape(x, shape)",
        "y = Identity(shape)",
        "e = Equal(shape, LESS); w = Where(e, ONES, shape); y = Expand(ONE, w)",
        "r = Reshape(x, shape); y = Shape(r)",
    )
    return graph(
        f"{length('a', 0)}; {length('b', 1)}; {length('c', 2)}; {scaling};"
        "a2 = Unsqueeze(a0, ZERO); b2 = Reshape(b1, REST); c2 = Unsqueeze(c1, ZERO);"
        f"shape = Concat<axis=0>({draw.pick('a2', 'REST')}, b2, c2); {use}",
        x=draw.tensor([draw.int(1, 3), draw.int(1, 4), 2 * draw.int(1, 3)]),
        LESS=ints([-1] * 3),
        ONE=np.float32([1]),
        **constants,
    )


@generator("Softmax", opsets=[13, 21])
def attention_with_repeated_heads(draw, opset):
    batch, groups, sharers, queries, keys = draw.ints(5, 1, 3)
    heads = groups * sharers

    def repeated(name):
        return "#1 = Unsqueeze(#, AXIS); #2 = Expand(#1, WIDE); #3 = Reshape(#2, MERGED)".replace(
            "#", name
        )

    mask = [draw.pick(1, batch), draw.pick(1, heads), draw.pick(1, queries), keys]
    return graph(
        f"{repeated('k')}; {repeated('v')}; t = Transpose<perm=[0, 1, 3, 2]>(k3); s = MatMul(q, t);"
        "u = Mul(s, 0.3); w = Add(u, m); p = Softmax(w); y = MatMul(p, v3)",
        q=draw.tensor([batch, heads, queries, 4]),
        k=draw.tensor([batch, groups, keys, 4]),
        v=draw.tensor([batch, groups, keys, 4]),
        m=draw.tensor(mask[draw.pick(0, 0, 1, 2) :]),
        # The second repeats the whole run of heads, so that neighbours do not share.
        **draw.pick(
            {"AXIS": ints([2]), "WIDE": ints([batch, groups, sharers, keys, 4])},
            {"AXIS": ints([1]), "WIDE": ints([batch, sharers, groups, keys, 4])},
        ),
        MERGED=ints([batch, heads, keys, 4]),
    )
