"""ONNX Runtime's GroupQueryAttention, with each kind of cache."""

import numpy as np
from harness import MICROSOFT, Graph, Node, Weight, generator
from onnx import helper

from .attention import FLOAT32, Sizes, int32s


@generator("GroupQueryAttention", domain=MICROSOFT)
def grouped(draw, opset):
    it, size = Sizes(draw), 16 * draw.int(1, 2)
    # ONNX Runtime takes several queries after a past only in a batch of one.
    it.batch = 1 if it.past and it.queries > 1 else it.batch
    total, new = it.past + it.queries, it.queries
    least = it.queries if it.past else 1
    ends = [draw.pick(total, draw.int(least, total)) for _ in range(it.batch)]
    room = draw.pick(it.past, it.past, total, total + draw.int(1, 5))
    if room == total and draw.chance(0.3):
        new, ends = 0, [total] * it.batch
    pasts = [it.floats(it.batch, it.groups, room, size) if room or draw.chance() else None] * 2
    if pasts[0] is not None:
        pasts[1] = it.floats(*pasts[0].shape)
    operands = [it.floats(it.batch, it.queries, it.heads * size)]
    operands += [it.floats(it.batch, new, it.groups * size) for _ in "kv"]
    if new and draw.chance():
        operands = [np.concatenate(operands, -1), None, None]

    attributes = grouped_attributes(draw, it)
    tables, positions = [None, None], None
    if draw.chance():
        tables = rotary_tables(draw, it, total + 3, size, attributes)
        positions = draw.maybe(draw.tensor([it.batch, it.queries], np.int64, 0, 3), 0.3)
    attributes["qk_output"] = draw.maybe(draw.int(1, 2), 0.2)
    return Node(
        *operands,
        *pasts,
        int32s(ends) - 1,
        int32s(total),
        *tables,
        positions,
        draw.maybe(it.bias(it.heads, total), 0.3),
        draw.maybe(it.floats(it.heads), 0.2),
        outputs=4 if attributes["qk_output"] else 3,
        **attributes,
    )


def grouped_attributes(draw, it):
    window = draw.maybe(draw.pick(-1, draw.int(1, 6), draw.int(100, 200)), 0.4)
    return {
        "num_heads": it.heads,
        "kv_num_heads": it.groups,
        "scale": it.scale(),
        "softcap": draw.maybe(0.7, 0.2),
        "smooth_softmax": draw.maybe(1, 0.1),
        "local_window_size": window,
        "causal": None if window else draw.maybe(0, 0.2),
    }


def rotary_tables(draw, it, rows, size, attributes):
    attributes |= {"do_rotary": 1, "rotary_interleaved": draw.flag()}
    angles = draw.tensor([rows, draw.pick(8, size // 2)])
    return [Weight(function(angles).astype(it.dtype)) for function in (np.cos, np.sin)]


@generator("GroupQueryAttention", domain=MICROSOFT)
def grouped_in_chunks(draw, opset):
    """Each item has its own number of queries. The results of padding are not defined."""
    it = Sizes(draw)
    pasts, counts = int32s(draw.ints(it.batch, 0, it.past)), draw.ints(it.batch, 0, it.queries)
    counts, total = np.maximum(int32s(counts), pasts == 0), it.past + it.queries
    attributes = grouped_attributes(draw, it) | {"causal": None}
    room = draw.pick(it.past, total, total + 2)
    inputs = grouped_inputs(draw, it, room, pasts + counts, attributes)
    names = [*inputs, *[""] * (16 - len(inputs)), "counts"]
    node = helper.make_node(draw.op, names, ["y", "keys", "values"], domain=MICROSOFT, **attributes)
    is_token = (np.arange(it.queries) < counts[:, None])[..., None]
    return where_defined(node, inputs | {"counts": counts}, is_token, ["y"])


def grouped_inputs(draw, it, room, ends, attributes):
    """The first inputs by name, at times with rotary tables."""
    size, total = 16, it.past + it.queries
    inputs = {"q": it.floats(it.batch, it.queries, it.heads * size)}
    inputs |= {name: it.floats(it.batch, it.queries, it.groups * size) for name in "kv"}
    inputs |= {f"past_{name}": it.floats(it.batch, it.groups, room, size) for name in "kv"}
    inputs |= {"lasts": ends - 1, "total": int32s(total)}
    if draw.chance():
        inputs["cosines"], inputs["sines"] = rotary_tables(draw, it, total, size, attributes)
    return inputs


def where_defined(node, inputs, is_defined, partial):
    """The node, with zeros in those parts of some outputs that are not defined."""
    inputs = inputs | {"is_defined": is_defined, "zero": np.zeros([], inputs["q"].dtype)}
    cleared = [helper.make_node("Where", ["is_defined", it, "zero"], [f"{it}_"]) for it in partial]
    return Graph([node, *cleared], inputs, [it + "_" * (it in partial) for it in node.output])


@generator("GroupQueryAttention", domain=MICROSOFT)
def grouped_with_a_sliding_cache(draw, opset):
    """The rows of the cache after an item's tokens are not defined."""
    it, window = Sizes(draw), draw.int(1, 6)
    it.batch = 1 if it.queries > 1 else it.batch
    total, capacity = it.past + it.queries, window + draw.int(0, 3)
    ends = int32s([total, *draw.ints(it.batch - 1, 1, total)])
    attributes = grouped_attributes(draw, it) | {"causal": None, "local_window_size": window}
    inputs = grouped_inputs(draw, it, capacity, ends, attributes)
    names = [*inputs, *[""] * (10 - len(inputs))]
    if draw.chance():
        names, inputs["bias"] = [*names, "bias"], it.bias(it.heads, total)
    kept = np.minimum(ends, window + (ends - window) % (capacity - window + 1))
    node = helper.make_node(
        draw.op,
        names,
        ["y", "keys", "values"],
        domain=MICROSOFT,
        sliding_window_cache=1,
        **attributes,
    )
    is_kept = (np.arange(capacity) < kept[:, None])[:, None, :, None]
    return where_defined(node, inputs, is_kept, ["keys", "values"])


@generator("GroupQueryAttention", domain=MICROSOFT)
def grouped_with_a_cache_of_bytes(draw, opset):
    it, size, bits = Sizes(draw), 16 * draw.int(1, 2), draw.pick(4, 8)
    it.batch = 1 if it.past and it.queries > 1 else it.batch
    total = it.past + it.queries
    cache = [it.batch, it.groups, draw.pick(it.past, total, total + 2), size * bits // 8]
    levels = (np.int8, -128, 127) if bits == 8 else (np.uint8, 0, 255)
    kind, scales = draw.pick(("PER_TENSOR", [1]), ("PER_CHANNEL", [1, it.groups, 1, size]))
    return Node(
        it.floats(it.batch, it.queries, it.heads * size),
        *(it.floats(it.batch, it.queries, it.groups * size) for _ in "kv"),
        *(draw.tensor(cache, *levels) for _ in "kv"),
        int32s([total - 1] * it.batch),
        int32s(total),
        *[None] * 5,
        *(draw.tensor(scales, FLOAT32, 1.5 / 2**bits, 3 / 2**bits) for _ in "kv"),
        outputs=3,
        k_quant_type=kind,
        v_quant_type=kind,
        kv_cache_bit_width=bits,
        **grouped_attributes(draw, it),
    )
