"""Graphs that are fused at load, on values at which a careless rewrite changes a result's kind."""

import numpy as np
from harness import generator, graph

EXTREMES = [np.inf, -np.inf, np.nan, 0.0]


def extreme(draw, shape, among=EXTREMES, **bounds):
    return draw.with_specials(draw.tensor(shape, **bounds), 0.7, among)


FUNCTIONS = [
    "Identity(a)",
    "Relu(a)",
    "Clip(a, 0, 6)",
    "Clip(a, 0)",
    "LeakyRelu(a)",
    "Elu(a)",
    "HardSwish(a)",
]


@generator("Conv", opsets=[14, 20])
def convolution_and_more(draw, opset):
    each = [5, 1, 1]
    step = draw.pick(
        "Mul(c, E)", "Mul(c, E)", "Add(c, E)", "Add(c, r)", "BatchNormalization(c, S, T, T, V)"
    )
    return graph(
        f"c = Conv(x, W, B); a = {step}; y = {draw.pick(*FUNCTIONS)}",
        x=draw.tensor([1, 3, 4, 4]),
        W=draw.tensor([5, 3, 2, 2]),
        B=draw.tensor([5]),
        E=extreme(draw, each),
        r=extreme(draw, [1, 5, 3, 3]),
        S=extreme(draw, [5], [np.nan, 0.0]),
        T=draw.tensor([5]),
        V=extreme(draw, [5], [np.inf, -1.0], low=0.1),
    )


@generator("Conv", opsets=[20])
def convolution_and_vast_factor(draw, opset):
    """The terms of a sum would overflow if each were scaled, though the scaled sum does not."""
    x, weight = draw.tensor([1, 1, 9], low=4, high=4.5), np.float32([[[1, -1]]])
    return graph(
        "c = Conv(x, W); y = Mul(c, E)", x=x, W=weight, E=np.float32(draw.pick(1e38, -3e38))
    )


@generator("MatMul", opsets=[14, 20])
def product_and_more(draw, opset):
    return graph(
        f"p = MatMul(x, W); a = Add(p, B); f = {draw.pick('Tanh(a)', *FUNCTIONS)}; y = Add(f, r)",
        x=extreme(draw, [3, 4]),
        W=draw.tensor([4, 9]),
        B=extreme(draw, [9]),
        r=extreme(draw, [3, 9]),
    )


@generator("Mul", opsets=[14, 20])
def gated(draw, opset):
    cubic = (
        "c = Pow(x, 3); d = Mul(c, 0.044715); s = Add(x, d); a = Mul(s, 0.7978845608); e = Tanh(a)"
    )
    gate = draw.pick(
        "g = Sigmoid(x)",
        "g = HardSigmoid<alpha=0.16666667>(x)",
        "a = Div(x, 1.4142135); e = Erf(a); f = Add(e, 1); g = Mul(f, 0.5)",
        f"{cubic}; f = Add(e, 1); g = Mul(f, 0.5)",
    )
    return graph(f"{gate}; y = Mul(x, g)", x=extreme(draw, [20]))


@generator("Div", opsets=[13])
def spelled_out_norm(draw, opset):
    centre = draw.pick("d = Identity(x)", "m = ReduceMean<axes=[-1]>(x); d = Sub(x, m)")
    return graph(
        f"{centre}; s = Pow(d, 2); v = ReduceMean<axes=[-1]>(s); e = Add(v, 1e-5); r = Sqrt(e);"
        "n = Div(d, r); w = Mul(n, W); y = Add(w, B)",
        x=extreme(draw, [4, 7]),
        W=extreme(draw, [7]),
        B=extreme(draw, [7]),
    )


@generator("Softmax", opsets=[13, 20])
def spelled_out_attention(draw, opset):
    keys = draw.pick(3, 40)
    mask = np.where(draw.tensor([4, keys], bool), 0, draw.pick(-np.inf, np.finfo(np.float32).min))
    mask[0] = mask.min()
    guard = draw.pick("w = Identity(p)", "n = IsNaN(p); w = Where(n, 0, p)")
    return graph(
        f"s = MatMul(q, k); t = Mul(s, F); u = Add(t, m); p = Softmax(u);{guard}; y = MatMul(w, v)",
        q=draw.with_specials(draw.tensor([2, 4, 5])),
        k=draw.with_specials(draw.tensor([2, 5, keys])),
        # A row that the guard clears is zero here, even where zero times a value would be NaN.
        v=draw.with_specials(draw.tensor([2, keys, 3]), 0 if "IsNaN" in guard else 0.3),
        m=draw.with_specials(mask.astype(np.float32)),
        F=np.float32(draw.pick(0.3, 0.3, 0.3, -0.3, 0, np.inf)),
    )
