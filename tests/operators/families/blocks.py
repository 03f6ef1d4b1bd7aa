"""Weights and tables that are quantised in blocks."""

import numpy as np
from harness import MICROSOFT, Graph, Node, Weight, generator, oracle
from harness.registry import Operator
from onnx import helper, parser

from .quantization import NIBBLES, integers, scales

HALVES = "ONNX Runtime rounds each weight to a half float"


def runtimes_answer(draw, node):
    """For another node of the generator's operator, which ONNX Runtime gets right."""
    return oracle.ask_runtime(*node.build(Operator(MICROSOFT, draw.op), 1)).outputs


def blocks_of(length, size):
    return -(-length // size)


def sides(draw):
    """The inputs and outputs of a weight, which at times spans several of a run's bands."""
    return draw.pick(*[(draw.int(1, 150), draw.int(1, 70))] * 9, (draw.int(1100, 1200), 500))


def rows(draw, depth, dtype):
    return draw.tensor([*draw.shape(0, 2, longest=4, empty=0), depth], dtype, -1, 1)


@generator("MatMulNBits", domain=MICROSOFT)
def n_bits(draw, opset):
    (depth, outputs), dtype = sides(draw), draw.pick(np.float32, np.float32, np.float16)
    bits = draw.pick(2, 4, 4, 4, 8)
    size = draw.pick(16, 16, 32, 32, 64, 128, 256, 256 if bits == 2 else 512)
    blocks = blocks_of(depth, size)
    values = integers(draw, [outputs, blocks, size * bits // 8], np.uint8)
    packed = integers(draw, [outputs, blocks_of(blocks, 8 // bits)], np.uint8)
    zero_points, groups, level = draw.maybe(packed), None, draw.pick(None, 0, 1, 4)
    # ONNX Runtime lacks these two forms for the other widths.
    if bits < 8 and draw.chance(0.3):
        zero_points = draw.tensor([outputs, blocks], dtype, 0, 15)
    if bits == 4 and size <= 256 and draw.chance(0.3):
        groups = np.arange(depth, dtype=np.int32) // size
        groups = draw.pick(groups, draw.rng.permutation(groups))
    bias = draw.maybe(draw.tensor([outputs], dtype))
    x, scale = rows(draw, depth, dtype), scales(draw, [outputs, blocks], dtype, 2.0**-bits)
    stored = draw.pick(Weight, draw.maybe_weight)
    rest = [None if it is None else stored(it) for it in (values, scale, zero_points, groups, bias)]
    attributes = {"K": depth, "N": outputs, "bits": bits, "block_size": size}
    node = Node(x, *rest, accuracy_level=level, **attributes)
    if groups is not None and zero_points is packed:
        floats = np.stack([packed & 15, packed >> 4], -1).reshape(outputs, -1)[:, :blocks]
        same = Node(x, values, scale, floats.astype(dtype), groups, bias, **attributes)
        reason = "with g_idx it ignores zero points that are not floats"
        node.runtime_is_wrong(reason, expected=runtimes_answer(draw, same))
    elif (
        level == 4
        and isinstance(rest[0], Weight)
        and any(isinstance(it, np.ndarray) for it in rest[1:3])
    ):
        same = Node(x, values, scale, zero_points, groups, bias, **attributes)
        reason = "it may pack constant values without their other parts"
        node.runtime_is_wrong(reason, expected=runtimes_answer(draw, same))
    if level == 4:
        return node.within("either may round the input to 8 bits", of_largest=0.02, absolute=0.02)
    return node.within(HALVES, of_largest=2**-9) if dtype == np.float16 else node


@generator("MatMulNBits", domain=MICROSOFT)
def omitted_projection(draw, opset):
    depth, outputs = sides(draw)
    empty = [np.zeros([0, blocks_of(depth, 32), 16], np.uint8), np.zeros([0], np.float32)]
    rest = [*map(draw.maybe_weight, empty), None, None, draw.maybe(draw.tensor([outputs]))]
    return Node(rows(draw, depth, np.float32), *rest, K=depth, N=outputs, block_size=32)


@generator("MatMulBnb4", domain=MICROSOFT)
def bnb4(draw, opset):
    (depth, outputs), size, flag = sides(draw), draw.pick(16, 32, 64, 256), draw.flag()
    values = integers(draw, [blocks_of(depth * outputs, 2)], np.uint8)
    rest = [values, scales(draw, [blocks_of(depth * outputs, size)])]
    attributes = {"K": depth, "N": outputs, "block_size": size, "quant_type": draw.int(0, 1)}
    x = rows(draw, outputs if flag == 0 else depth, np.float32)
    node = Node(x, *map(draw.maybe_weight, rest), transB=flag, **attributes)
    if flag != 0:
        return node
    (weight,) = runtimes_answer(draw, Node(np.eye(depth, dtype=np.float32), *rest, **attributes))
    return node.runtime_is_wrong("it always transposes", expected=[x @ weight.T])


@generator("GatherBlockQuantized", domain=MICROSOFT)
def gather(draw, opset):
    dtype, size = draw.pick(np.uint8, *NIBBLES), draw.pick(16, 32, 128)
    shape, stored = draw.shape(2, 3, empty=0), Weight
    gathered, blocked, bits = draw.axis(len(shape)), draw.axis(len(shape)), None
    if dtype == np.uint8:
        gathered, blocked, bits, stored = 0, len(shape) - 1, draw.pick(2, 4, 8), draw.maybe_weight
    per_byte = 8 // bits if bits else 1
    shape[blocked] = draw.pick(draw.int(1, 70), draw.int(1, 700))
    shared = list(shape)
    shared[blocked] = blocks_of(shape[blocked] * per_byte, size)
    scale = scales(draw, shared, draw.pick(np.float32, np.float16))
    shared[blocked] = blocks_of(shared[blocked], per_byte)
    zero_points = draw.maybe(stored(integers(draw, shared, dtype)))
    bounds = -shape[gathered] - 1, shape[gathered]
    indices = draw.tensor(draw.shape(0, 2), draw.pick(np.int32, np.int64), *bounds)
    inputs = [stored(integers(draw, shape, dtype)), indices, draw.maybe_weight(scale), zero_points]
    return Node(*inputs, gather_axis=gathered, quantize_axis=blocked, block_size=size, bits=bits)


@generator("DequantizeLinear", since=21)
def product_of_nibbles(draw, opset):
    """As ONNX Runtime's 4-bit quantiser writes it, at times with other readers of the weight."""
    (depth, outputs), size, dtype = sides(draw), draw.pick(8, 16, 32, 128), draw.pick(*NIBBLES)
    real, shared = draw.pick(np.float32, np.float16), [blocks_of(depth, size), outputs + 1]
    inputs = {
        "q": Weight(integers(draw, [depth, outputs + 1], dtype)),
        "s": Weight(scales(draw, shared, real)),
    }
    if draw.chance():
        inputs["z"] = Weight(integers(draw, shared, dtype))
    nodes = [helper.make_node("DequantizeLinear", list(inputs), ["w"], axis=0, block_size=size)]
    for index in range(draw.int(1, 2)):
        inputs[f"x{index}"] = rows(draw, depth, real)
        nodes.append(helper.make_node("MatMul", [f"x{index}", "w"], [f"y{index}"]))
    case = Graph(nodes, inputs, [it.output[0] for it in nodes[draw.pick(0, 1, 1) :]])
    return case.within(HALVES, of_largest=2**-9) if real == np.float16 else case


@generator("DequantizeLinear", opsets=[21])
def nibbles_of_an_outer_graph(draw, opset):
    """Both branches of a merged decoder read one set of weights."""
    (depth, outputs), dtype = sides(draw), draw.pick(*NIBBLES)
    inputs = {
        "x": rows(draw, depth, np.float32),
        "flag": draw.tensor([], bool),
        "q": Weight(integers(draw, [depth, outputs + 1], dtype)),
        "s": Weight(scales(draw, [blocks_of(depth, 32), outputs + 1])),
        "step": Weight(scales(draw)),
        "zero": Weight(integers(draw, [], dtype)),
    }
    product = """then () => (float[] a) {
        w = DequantizeLinear <axis = 0, block_size = 32> (q, s)
        a = MatMul(x, w)
    }"""
    rounding = """otherwise () => (float[] b) {
        n = QuantizeLinear(x, step, zero)
        b = DequantizeLinear(n, step, zero)
    }"""
    then, otherwise = map(parser.parse_graph, [product, rounding])
    node = helper.make_node("If", ["flag"], ["y"], then_branch=then, else_branch=otherwise)
    return Graph([node], inputs, ["y"])
