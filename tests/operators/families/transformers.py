"""What surrounds attention in a transformer: norms, embeddings, caches and fused products."""

import numpy as np
from harness import FLOATS, MICROSOFT, Graph, Node, Weight, generator, ints
from onnx import helper

FLOAT32, FLOAT64, FLOAT16 = FLOATS[:3]


def single_or_half(draw):
    return draw.pick(FLOAT32, FLOAT32, FLOAT16)


def width(draw):
    return draw.pick(draw.int(2, 9), draw.int(10, 70))


@generator("RMSNormalization")
@generator("SimplifiedLayerNormalization", opsets=[7, 17, 21])
def rms_norm(draw, opset):
    is_standard = draw.op == "RMSNormalization"
    dtype = draw.dtype() if is_standard else draw.pick(*FLOATS[:3])
    shape = [*draw.shape(0, 3, empty=0), width(draw)]
    axis = draw.maybe(draw.axis(len(shape)))
    normalised = shape[-1 if axis is None else axis :]
    scale = draw.tensor(draw.pick(normalised, draw.broadcastable(normalised)), dtype)
    return Node(
        draw.tensor(shape, dtype),
        draw.maybe_weight(scale),
        outputs=1 if is_standard else draw.int(1, 2),
        axis=axis,
        epsilon=draw.maybe(draw.pick(1e-6, 1e-1)),
        stash_type=draw.maybe(1),
    )


@generator("SkipLayerNormalization", "SkipSimplifiedLayerNormalization", domain=MICROSOFT)
def skip_norm(draw, opset):
    shape, dtype = [*draw.shape(1, 2, empty=0), width(draw)], single_or_half(draw)
    skip = draw.pick(shape, shape, shape[1:], [1, *shape[1:]]) if len(shape) == 3 else shape
    gamma, beta, bias = (draw.tensor(shape[-1:], dtype) for _ in range(3))
    optional = [beta, bias] if draw.op == "SkipLayerNormalization" else [bias]
    return Node(
        draw.tensor(shape, dtype),
        draw.tensor(skip, dtype),
        *map(draw.maybe_weight, [gamma, *map(draw.maybe, optional)]),
        outputs=draw.pick(1, 4, [True, False, False, True]),
        epsilon=draw.maybe(draw.pick(1e-5, 1e-1)),
    )


@generator("EmbedLayerNormalization", "QEmbedLayerNormalization", domain=MICROSOFT)
def embed_norm(draw, opset):
    batch, tokens, hidden = draw.int(1, 3), draw.int(1, 6), width(draw)
    is_quantized, has_segments = draw.op[0] == "Q", draw.chance()
    dtype = draw.pick(np.int8, np.uint8) if is_quantized else single_or_half(draw)
    limit = 100 if is_quantized else 4

    def weights(*shape):
        return draw.maybe_weight(draw.tensor(shape, dtype, -limit, limit))

    def ids(rows, items=batch):
        return draw.tensor([items, tokens], np.int32, 0, rows - 1)

    tables = [weights(11, hidden), weights(8, hidden), weights(2, hidden) if has_segments else None]
    tables += [weights(hidden), weights(hidden)]
    inputs = [ids(11), ids(2) if has_segments else None, *tables, draw.maybe(ids(2))]
    if is_quantized:
        inputs += [None if it is None else draw.tensor([], FLOAT32, 0.01, 0.1) for it in tables]
        inputs += [None if it is None else draw.tensor([], dtype, -50, 50) for it in tables]
    else:
        inputs.append(draw.maybe(ids(8, draw.pick(1, batch))))
    outputs = 2 if is_quantized else draw.int(2, 3)
    return Node(*inputs, outputs=outputs, epsilon=draw.maybe(1e-2))


@generator("Gelu", "BiasGelu", "FastGelu", "QuickGelu", domain=MICROSOFT)
def gelu(draw, opset):
    x = draw.tensor([*draw.shape(0, 3, empty=0), width(draw)], single_or_half(draw))
    bias = draw.maybe_weight(draw.tensor(x.shape[-1:], x.dtype))
    if draw.op == "QuickGelu":
        return Node(x, alpha=draw.pick(None, 1.0, draw.float(-2, 2)))
    return Node(x, {"BiasGelu": bias, "FastGelu": draw.maybe(bias)}.get(draw.op))


@generator("FusedMatMul", "TransposeMatMul", domain=MICROSOFT)
def fused_matmul(draw, opset):
    is_fused = draw.op == "FusedMatMul"
    dtype = draw.pick(FLOAT32, *FLOATS[:3]) if is_fused else FLOAT32
    batch, (rows, depth, columns) = draw.shape(0, 2, 3, empty=0), (width(draw) for _ in range(3))
    moves = is_fused and batch and draw.chance(0.4)
    attributes = {"alpha": draw.maybe(draw.float(-2, 2))}

    def operand(side, matrix):
        x = draw.tensor(
            [*(batch if moves else draw.pick([], draw.broadcastable(batch))), *matrix], dtype
        )
        if draw.chance():
            x, attributes[f"trans{side}"] = x.swapaxes(-1, -2), 1
        if moves and draw.chance(0.7):
            x, attributes[f"transBatch{side}"] = np.moveaxis(x, -2, 0), 1
        return x

    a, b = operand("A", [rows, depth]), operand("B", [depth, columns])
    if not moves and draw.chance(0.2):
        vector = draw.tensor([depth], dtype)
        a, b = draw.pick((vector, b), (a, vector))
    node = Node(a, draw.maybe_weight(b), **attributes)
    if b.ndim > 1 or "transA" not in attributes:
        return node
    product = a.swapaxes(-1, -2).astype(float) @ b.astype(float) * (attributes["alpha"] or 1)
    return node.runtime_is_wrong(
        "it reshapes a matrix that it should transpose, before a vector",
        expected=[product.astype(dtype)],
    )


GEMM_ACTIVATIONS = [
    "Celu",
    "Elu",
    "HardSigmoid",
    "LeakyRelu",
    "ParametricSoftplus",
    "Relu",
    "ScaledTanh",
    "Selu",
    "Sigmoid",
    "Softplus",
    "Softsign",
    "Tanh",
    "ThresholdedRelu",
]


@generator("FusedGemm", domain=MICROSOFT)
def fused_gemm(draw, opset):
    rows, depth, columns = (width(draw) for _ in range(3))
    a, b = draw.tensor([rows, depth], low=-1, high=1), draw.tensor([depth, columns], low=-1, high=1)
    flips = {"transA": draw.maybe(1, 0.2), "transB": draw.flag()}
    return Node(
        a.T if flips["transA"] else a,
        draw.maybe_weight(b.T if flips["transB"] else b),
        draw.maybe_weight(draw.maybe(draw.tensor(draw.broadcastable([rows, columns])))),
        activation=draw.pick(*GEMM_ACTIVATIONS),
        **{name: draw.maybe(draw.float(-2, 2), 0.2) for name in ("alpha", "beta")},
        **{f"activation_{name}": draw.float(0.1, 2) for name in ("alpha", "beta", "gamma")},
        **flips,
    )


@generator("FusedConv", domain=MICROSOFT)
def fused_conv(draw, opset):
    rank, groups, batch = draw.int(1, 3), draw.int(1, 3), draw.int(1, 2)
    inputs, outputs = draw.int(1, 5), groups * draw.int(1, 5)
    window, strides = np.array(draw.ints(rank, 1, 3)), draw.ints(rank, 1, 2)
    sides, pads = np.array(draw.ints(rank, 3, 8)), draw.ints(2 * rank, 0, 1)
    result = (sides + pads[:rank] + pads[rank:] - window) // strides + 1
    parameters = {"Clip": [-0.5, 2.0], "HardSigmoid": [0.3, 0.4], "LeakyRelu": [0.2]}
    activation = draw.pick(None, "Relu", "Sigmoid", "Tanh", "HardSwish", *parameters)
    return Node(
        draw.tensor([batch, groups * inputs, *sides], low=-1, high=1),
        draw.maybe_weight(draw.tensor([outputs, inputs, *window], low=-1, high=1)),
        draw.maybe_weight(draw.maybe(draw.tensor([outputs]))),
        draw.maybe(draw.tensor([batch, outputs, *result])),
        group=groups,
        strides=strides,
        pads=pads,
        activation=activation,
        activation_params=parameters.get(activation),
    )


@generator("RotaryEmbedding")
def rotary(draw, opset):
    x, tables, attributes = rotary_operands(draw, draw.dtype())
    positions = draw.tensor([x.shape[0], x.shape[-2]], np.int64, 0, len(tables[0]) - 1)
    if draw.chance():
        return Node(x, *(it[positions] for it in tables), **attributes)
    return Node(x, *map(draw.maybe_weight, tables), positions, **attributes)


@generator("RotaryEmbedding", domain=MICROSOFT)
def fused_rotary(draw, opset):
    x, tables, attributes = rotary_operands(draw, single_or_half(draw))
    each = draw.tensor([x.shape[0], x.shape[-2]], np.int64, 0, len(tables[0]) - 1)
    positions = draw.pick(each, ints([draw.int(0, 4)]))
    if not attributes["rotary_embedding_dim"]:
        attributes["num_heads"] = draw.maybe(attributes["num_heads"])
    return Node(x, positions, *map(draw.maybe_weight, tables), **attributes)


def rotary_operands(draw, dtype):
    batch, heads, tokens = draw.int(1, 3), draw.int(1, 4), draw.pick(1, draw.int(2, 7), 150)
    size = 2 * draw.pick(draw.int(1, 6), 32)
    turned = draw.maybe(2 * draw.int(1, size // 2))
    shape = draw.pick([batch, heads, tokens, size], [batch, tokens, heads * size])
    angles = draw.tensor([tokens + 4, (turned or size) // 2])
    attributes = {"interleaved": draw.flag(), "rotary_embedding_dim": turned, "num_heads": heads}
    return (
        draw.tensor(shape, dtype),
        [it(angles).astype(dtype) for it in (np.cos, np.sin)],
        attributes,
    )


@generator("TensorScatter")
def tensor_scatter(draw, opset):
    cache = draw.tensor(draw.shape(2, 5, empty=0), draw.dtype())
    axis, mode = draw.int(1, cache.ndim - 1), draw.pick(None, "linear", "circular")
    room = cache.shape[axis]
    shape = [*cache.shape[:axis], draw.int(1, room), *cache.shape[axis + 1 :]]
    latest = 3 * room if mode == "circular" else room - shape[axis]
    return Node(
        cache,
        draw.tensor(shape, cache.dtype),
        draw.maybe(ints(draw.ints(shape[0], 0, latest)), 0.8),
        axis=draw.pick(axis, axis - cache.ndim) if axis != cache.ndim - 2 else draw.maybe(-2),
        mode=mode,
    )


@generator("BiasGelu", "FastGelu", domain=MICROSOFT)
def gelu_after_a_product(draw, opset):
    """A pass makes the two into one layer."""
    depth, columns = width(draw), width(draw)
    inputs = {
        "x": draw.tensor([*draw.shape(1, 2, empty=0), depth], low=-1, high=1),
        "weight": Weight(draw.tensor([depth, columns], low=-1, high=1)),
        "bias": draw.maybe_weight(draw.tensor([columns])),
    }
    nodes = [
        helper.make_node("MatMul", ["x", "weight"], ["product"]),
        helper.make_node(draw.op, ["product", "bias"], ["y"], domain=MICROSOFT),
    ]
    return Graph(nodes, inputs, ["y"])
