"""The random operators, with parameters that leave nothing to chance.

This checks shapes, dtypes and attributes. The Rust tests check the distributions.
"""

import numpy as np
from harness import FLOATS, Node, generator

PLAIN_FLOATS = FLOATS[:2]


def seed(draw):
    return draw.maybe(draw.float(0, 100))


def certain(draw):
    """A scale of zero would crash ONNX Runtime."""
    value = draw.pick(-2.5, 0.25, 3.0)
    if "Normal" in draw.op:
        return {"mean": value, "scale": 1e-30}
    return {"low": value, "high": value}


@generator("RandomNormal", "RandomUniform")
def of_shape(draw, opset):
    dtype = draw.maybe(draw.pick(*PLAIN_FLOATS))
    return Node(shape=draw.shape(least_rank=1), dtype=dtype, seed=seed(draw), **certain(draw))


@generator("RandomNormalLike", "RandomUniformLike")
def like(draw, opset):
    dtype = draw.maybe(draw.pick(*PLAIN_FLOATS))
    x = draw.tensor(draw.shape(), draw.pick(*PLAIN_FLOATS, *[np.int32, bool] * (dtype is not None)))
    return Node(draw.maybe_weight(x), dtype=dtype, seed=seed(draw), **certain(draw))


@generator("Bernoulli")
def bernoulli(draw, opset):
    chances = draw.tensor(draw.shape(), bool).astype(draw.dtype("T1"))
    dtype = draw.maybe(draw.dtype("T2"))
    expected = [chances.astype(chances.dtype if dtype is None else dtype)]
    node = Node(chances, dtype=dtype, seed=seed(draw))
    return node.runtime_is_wrong("it gives 1 with the probability of 0", expected=expected)


@generator("Multinomial")
def multinomial(draw, opset):
    logits = draw.tensor([draw.int(1, 5), draw.int(1, 6)])
    for row in logits:
        row[draw.int(0, len(row) - 1)] = draw.pick(-np.inf, 0)
        row[draw.int(0, len(row) - 1)] = 200
    dtype, samples = draw.maybe(draw.dtype("T2")), draw.maybe(draw.int(1, 7))
    node = Node(logits, dtype=dtype, sample_size=samples, seed=seed(draw))
    classes = logits.argmax(1, keepdims=True).repeat(samples or 1, 1)
    expected = [classes.astype(np.int32 if dtype is None else dtype)]
    return node.runtime_is_wrong("it has no kernel", when=opset >= 22, expected=expected)
