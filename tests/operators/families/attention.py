"""Attention: the standard's, and ONNX Runtime's but for GroupQueryAttention."""

import numpy as np
from harness import FLOATS, MICROSOFT, Graph, Node, generator, ints
from onnx import TensorProto, helper

FLOAT32, FLOAT64, FLOAT16 = FLOATS[:3]


class Sizes:
    """The lengths of one case. At times the queries span several of the blocks that they go in."""

    def __init__(self, draw, dtype=None):
        self.draw = draw
        self.dtype = dtype or draw.pick(FLOAT32, FLOAT32, FLOAT32, FLOAT16)
        self.batch, self.groups = draw.int(1, 3), draw.int(1, 3)
        self.heads = self.groups * draw.pick(1, 2, 3)
        self.queries = draw.pick(1, 1, *draw.ints(4, 2, 9), draw.int(129, 280))
        self.past = draw.pick(0, *draw.ints(4, 1, 9), draw.int(250, 300))

    def floats(self, *shape):
        return self.draw.tensor(shape, self.dtype, -1, 1)

    def bias(self, heads, keys):
        leading = [self.draw.pick(1, it) for it in (self.batch, heads)]
        return self.floats(*leading, self.queries, keys)

    def scale(self):
        # Both oracles take its root in float32. So that is exact, and float64 has no default.
        scale = (self.draw.int(20, 80) / 64) ** 2
        return scale if self.dtype == FLOAT64 else self.draw.maybe(scale, 0.4)


def int32s(values):
    return np.array(values, np.int32)


def flat(heads):
    batch, count, tokens, size = heads.shape
    return heads.swapaxes(1, 2).reshape(batch, tokens, count * size)


@generator("Attention")
def standard(draw, opset):
    it = Sizes(draw, draw.dtype("T1"))
    new, depth, width = draw.pick(it.queries, draw.int(1, 12)), *draw.ints(2, 1, 20)
    query = it.floats(it.batch, it.heads, it.queries, depth)
    operands = [query, *(it.floats(it.batch, it.groups, new, size) for size in (depth, width))]
    attributes = {"is_causal": draw.flag(), "scale": it.scale(), "softcap": draw.maybe(0.7, 0.25)}
    if draw.chance():
        operands = list(map(flat, operands))
        attributes |= {"q_num_heads": it.heads, "kv_num_heads": it.groups}
    if opset >= 25:
        attributes["left_window_size"] = draw.maybe(draw.int(-1, 5))
        if not attributes["is_causal"]:
            attributes["right_window_size"] = draw.maybe(draw.int(-1, 5))

    pasts, counts, keys, outputs = [None, None], None, new, [True, False, False]
    if draw.chance():
        pasts = [it.floats(it.batch, it.groups, it.past, size) for size in (depth, width)]
        keys, outputs = it.past + new, [True] * 3
    elif opset >= 24 and draw.chance():
        counts = ints(draw.ints(it.batch, 0, new))
    leading = draw.pick([], [1], [it.heads], [draw.pick(1, it.batch), draw.pick(1, it.heads)])
    mask = draw.maybe(draw.tensor([*leading, it.queries, keys], draw.pick(bool, it.dtype), -1, 1))
    if draw.chance(0.3):
        outputs.append(True)
        attributes["qk_matmul_output_mode"] = draw.maybe(draw.int(0, 3), 0.8)
    while not outputs[-1]:
        outputs.pop()
    attributes["softmax_precision"] = draw.maybe(TensorProto.FLOAT, 0.2 * (it.dtype != FLOAT64))
    inputs, fault = [*operands, mask, *pasts, counts], None
    if attributes["is_causal"] and it.queries == 1 and keys > new > 1:
        fault = "it lets a lone causal query after a past see all the new keys"
    elif attributes.get("qk_matmul_output_mode") == 2:
        fault = "it shows a hidden score as the lowest float"
    if fault and it.dtype.itemsize == 2:
        # The reference would round half floats at every step.
        inputs = [x.astype(FLOAT32) if x is not None and x.dtype == it.dtype else x for x in inputs]
    node = Node(*inputs, outputs=outputs, **attributes)
    return node.runtime_is_wrong(fault) if fault else node


@generator("Attention")
def standard_of_one_input(draw, opset):
    x = draw.tensor(draw.ints(4, 1, 6), FLOAT32, -1, 1)
    nodes = [
        helper.make_node("Neg", ["x"], ["own"]),
        helper.make_node("Attention", ["own"] * 3 + ["", "own", "own"], ["y", "keys", "values"]),
    ]
    return Graph(nodes, {"x": x}, ["y", "keys", "values"])


def padding_mask(draw, it, keys, forms):
    """A mask in which each item keeps its first key, or else a query would have only padding."""
    ends = draw.ints(it.batch, 1, keys)
    flags = draw.tensor([it.batch, it.queries, keys], np.int32, 0, 1)
    flags[..., 0] = 1
    masks = {
        "ends": int32s(ends),
        "ends and starts": int32s(ends + [draw.int(0, end - 1) for end in ends]),
        "ends and offsets": int32s(ends + [0] * (2 * it.batch + 2)),
        "keys": flags[:, 0],
        "scores": flags,
    }
    return draw.maybe(masks[draw.pick(*forms)])


def padded_attributes(draw, it):
    return {
        "num_heads": it.heads,
        "scale": it.scale(),
        "unidirectional": draw.flag(),
        "mask_filter_value": draw.pick(None, -2.0, -3.4e38),
    }


@generator("Attention", "QAttention", domain=MICROSOFT)
def projected(draw, opset):
    is_quantized = draw.op == "QAttention"
    it = Sizes(draw, FLOAT32 if is_quantized else None)
    attributes, hidden, depth = padded_attributes(draw, it), draw.int(1, 24), draw.int(1, 12)
    widths, past, keys = [it.heads * depth] * 3, None, it.queries
    if draw.chance():
        past, keys = it.floats(2, it.batch, it.heads, it.past, depth), it.past + it.queries
    elif not is_quantized and draw.chance():
        widths[2] = it.heads * draw.int(1, 12)
        attributes["qkv_hidden_sizes"] = widths
    outputs = 2 if past is not None or (widths[0] == widths[2] and draw.chance()) else 1
    forms = ["ends", "keys", "scores"] + ["ends and starts"] * (not attributes["unidirectional"])
    mask, bias = padding_mask(draw, it, keys, forms), draw.maybe_weight(it.floats(sum(widths)))
    shapes = [it.batch, it.queries, hidden], [hidden, sum(widths)]
    if not is_quantized:
        x, weight = it.floats(*shapes[0]), draw.maybe_weight(it.floats(*shapes[1]))
        score_bias = draw.maybe(it.bias(it.heads, keys)) if past is None else None
        inputs = [x, weight, draw.maybe(bias, 0.8), mask, past, score_bias]
        return Node(*inputs, outputs=outputs, **attributes)

    # With weights of 7 bits, ONNX Runtime's sums do not saturate.
    dtype, columns = draw.pick(np.int8, np.uint8), draw.pick([], [sum(widths)])
    return Node(
        draw.tensor(shapes[0], np.uint8, 0, 255),
        draw.maybe_weight(draw.tensor(shapes[1], dtype, -63, 63)),
        bias,
        draw.tensor([], FLOAT32, 0.002, 0.005),
        draw.maybe_weight(draw.tensor(columns, FLOAT32, 0.002, 0.01)),
        mask,
        draw.maybe(draw.tensor([], np.uint8, 100, 150), 0.8),
        draw.maybe_weight(draw.maybe(draw.tensor(columns, dtype, -30, 30))),
        past,
        outputs=outputs,
        **attributes,
    )


@generator("MultiHeadAttention", domain=MICROSOFT)
def multi_head(draw, opset):
    it = Sizes(draw)
    attributes, depth = padded_attributes(draw, it), draw.int(1, 20)
    is_crossed = (it.queries == 1 or not attributes["unidirectional"]) and draw.chance()
    new, form = draw.int(1, 12) if is_crossed else it.queries, draw.pick("flat", "heads", "past")
    width = draw.int(1, 20) if form == "flat" else depth
    query = it.floats(it.batch, it.queries, it.heads * depth)
    key, value = (it.floats(it.batch, it.heads, new, size) for size in (depth, width))
    if form != "heads":
        key, value = flat(key), flat(value)
    pasts = [
        it.floats(it.batch, it.heads, it.past, depth) if form == "past" else None for _ in "kv"
    ]
    keys = new + it.past * (form == "past")
    return Node(
        query,
        key,
        value,
        draw.maybe_weight(draw.maybe(it.floats(it.heads * (2 * depth + width)))),
        padding_mask(draw, it, keys, ["ends", "ends and offsets", "keys", "scores"]),
        draw.maybe(it.bias(it.heads, keys)),
        *pasts,
        outputs=3 if form == "past" or (form == "flat" and draw.chance()) else 1,
        **attributes,
    )


@generator("MultiHeadAttention", domain=MICROSOFT)
def multi_head_with_scores(draw, opset):
    """As Whisper's decoder has it, to time its words."""
    it, depth, keys = Sizes(draw, FLOAT32), draw.int(1, 20), draw.int(1, 12)
    attributes = padded_attributes(draw, it)
    keys = it.queries if attributes["unidirectional"] else keys
    lengths = {"q": it.queries, "k": keys, "v": keys}
    inputs = {name: it.floats(it.batch, n, it.heads * depth) for name, n in lengths.items()}
    inputs["bias"] = it.bias(it.heads, keys)
    names, outputs = ["q", "k", "v", "", "", "bias"], ["y", "keys", "values", "scores"]
    node = helper.make_node(draw.op, names, outputs, domain=MICROSOFT, **attributes)
    declared = [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in outputs]
    given = [
        helper.make_tensor_value_info(k, TensorProto.FLOAT, v.shape) for k, v in inputs.items()
    ]
    graph = helper.make_graph([node], "case", given, declared)
    imports = [helper.make_opsetid("", 21), helper.make_opsetid(MICROSOFT, 1)]
    return Graph(helper.make_model(graph, opset_imports=imports, ir_version=10), inputs)


@generator("MultiHeadAttention", domain=MICROSOFT)
def multi_head_in_a_buffer(draw, opset):
    """A step of a beam search."""
    it, depth, beams = Sizes(draw, FLOAT32), draw.int(1, 20), draw.int(1, 3)
    rows, past = it.batch * beams, max(1, it.past)
    room = past + draw.int(1, 4)
    pasts = [it.floats(rows, it.heads, room, depth) for _ in "kv"]
    for buffer in pasts:
        buffer[:, :, past:] = 0
    return Node(
        *(it.floats(rows, 1, it.heads * depth) for _ in "qkv"),
        draw.maybe(it.floats(3 * it.heads * depth)),
        None,
        None,
        *pasts,
        int32s([past]),
        draw.maybe(draw.tensor([it.batch, beams, room], np.int32, 0, beams - 1)),
        outputs=3,
        num_heads=it.heads,
    )
