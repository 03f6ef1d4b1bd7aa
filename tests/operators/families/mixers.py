"""What recent language models have in place of attention and of a dense layer."""

import numpy as np
from harness import FLOATS, MICROSOFT, Node, generator

FLOAT32, FLOAT64, FLOAT16 = FLOATS[:3]


def small(draw, *shape):
    return draw.tensor(shape, FLOAT32, -1, 1)


@generator("CausalConvWithState")
def causal_conv(draw, opset):
    batch, channels, window = draw.int(1, 3), draw.int(1, 20), draw.int(1, 4)
    dilation = draw.maybe(draw.int(1, 3)) if opset != 27 else None
    return Node(
        small(draw, batch, channels, draw.pick(1, draw.int(2, 40))),
        draw.maybe_weight(small(draw, channels, 1, window)),
        draw.maybe_weight(draw.maybe(small(draw, channels))),
        draw.maybe(small(draw, batch, channels, (window - 1) * (dilation or 1))),
        outputs=2,
        activation=draw.pick(None, "none", "silu", "swish"),
        dilation=dilation,
    )


@generator("LinearAttention")
def linear_attention(draw, opset):
    batch, tokens, (depth, size) = draw.int(1, 3), draw.pick(1, draw.int(2, 9)), draw.ints(2, 1, 20)
    key_heads, group, attributes = draw.int(1, 3), draw.int(1, 3), {}
    query_heads, heads = key_heads * group, key_heads
    if opset != 27 and draw.chance():
        query_heads, heads = key_heads, key_heads * group
        attributes = {"v_num_heads" if opset >= 29 else "kv_num_heads": heads}
    rule = draw.pick(None, "linear", "gated", "delta", "gated_delta")
    decay = draw.tensor([batch, tokens, heads * draw.pick(1, depth)], FLOAT32, -1, 0)
    rate = draw.tensor([batch, tokens, draw.pick(1, heads)], FLOAT32, 0, 1)
    return Node(
        small(draw, batch, tokens, query_heads * depth),
        small(draw, batch, tokens, key_heads * depth) / np.float32(depth**0.5),
        small(draw, batch, tokens, heads * size),
        draw.maybe(small(draw, batch, heads, depth, size)),
        decay if "gated" in (rule or "gated") else None,
        rate if "delta" in (rule or "delta") else None,
        outputs=draw.int(2, 3) if opset >= 29 else 2,
        update_rule=rule,
        scale=draw.maybe(draw.float(0.1, 2)),
        **{"q_num_heads": query_heads, "kv_num_heads": key_heads} | attributes,
    )


generator("CausalConvWithState", domain=MICROSOFT)(causal_conv)
generator("LinearAttention", domain=MICROSOFT)(linear_attention)


@generator("GatedRMSNorm", domain=MICROSOFT)
def gated_rms_norm(draw, opset):
    size, dtype = draw.int(1, 20), draw.pick(FLOAT32, FLOAT16)
    shape = [*draw.shape(1, 2, empty=0), size * draw.int(1, 3)]
    return Node(
        draw.tensor(shape, dtype),
        draw.maybe_weight(draw.tensor([size], dtype)),
        draw.tensor(shape, dtype),
        activation=draw.pick(None, "silu", "swish", "sigmoid"),
        epsilon=draw.maybe(0.1),
    )


@generator("MoE", "QMoE", domain=MICROSOFT)
def experts(draw, opset):
    count, (width, inner) = draw.int(1, 6), (32 * it for it in draw.ints(2, 1, 3))
    x = small(draw, *draw.shape(1, 2, empty=0), width)
    activation = draw.pick("relu", "gelu", "silu", "identity", "swiglu", "swiglu")
    attributes = {
        "k": draw.int(1, count),
        "normalize_routing_weights": draw.flag(),
        "activation_type": activation,
    }
    if activation == "swiglu":
        attributes |= {
            "swiglu_fusion": 1,
            "swiglu_limit": draw.maybe(1.5),
            "activation_alpha": draw.maybe(1.702),
            "activation_beta": draw.maybe(1.0),
        }
    sides = [(inner * (2 if activation == "swiglu" else 1), width), (width, inner)]
    biases = [draw.maybe(small(draw, count, outputs)) for outputs, _ in sides]
    scores = draw.tensor([x.size // width, count])
    if draw.op == "MoE":
        first, second = (small(draw, count, *it) for it in sides)
        inputs = [first, biases[0], second, biases[1]]
        return Node(x, scores, *map(draw.maybe_weight, inputs), **attributes)

    bits, block = draw.pick(2, 4, 4, 8), draw.pick(None, 16, 32)
    has_zero_points, inputs, zero_points = block and draw.chance(), [], []
    for (outputs, depth), bias in zip(sides, biases, strict=True):
        blocks = [depth // block] if block else []
        values = draw.tensor([count, outputs, depth * bits // 8], np.uint8, 0, 255)
        inputs += [values, draw.tensor([count, outputs, *blocks], FLOAT32, 0, 1 / 2**bits), bias]
        if has_zero_points:
            packed = -(-blocks[0] * bits // 8)
            zero_points.append(draw.tensor([count, outputs, packed], np.uint8, 0, 255))
    inputs = map(draw.maybe_weight, [*inputs, None, None, None, *zero_points])
    node = Node(x, scores, *inputs, expert_weight_bits=bits, block_size=block, **attributes)
    if bits == 8 and block:
        return node.within(
            "ONNX Runtime rounds the inputs of such blocks to bytes", of_largest=0.03
        )
    return node
