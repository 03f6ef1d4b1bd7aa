"""Branches, loops, sequences, optionals, model-local functions and strings."""

import numpy as np
from harness import Graph, Node, Typed, Weight, generator, ints
from onnx import TensorProto, helper, parser

NUMBERS = [np.dtype(np.float32), np.dtype(np.int64), np.dtype(np.int32)]
WORDS = ["", "a", "é", "two words", "a"]


def model(text, opset, functions=""):
    imports = f'opset_import: ["": {opset}, "local": 1]'
    functions = functions.replace("FUNCTION", f'<domain: "local", {imports}>')
    return parser.parse_model(f"<ir_version: 10, {imports}> {text} {functions}")


def strings(draw, shape):
    return draw.rng.choice(np.array(WORDS, object), shape)


def sequence(draw, least=1):
    dtype = draw.pick(*NUMBERS, None)
    shapes = [draw.shape(least_rank=1) for _ in range(draw.int(least, 4))]
    return [strings(draw, it) if dtype is None else draw.tensor(it, dtype) for it in shapes]


def position(draw, low, high):
    return np.array(draw.int(low, high), draw.pick(np.int32, np.int64))


@generator("If")
def branches(draw, opset):
    text = """g (bool c, bool d, float[?] x) => (float[?] y, float[?] z) {
      e = Exp (x)
      y, z = If (c) <
        then_branch = a () => (float[?] p, float[?] q) { p = Neg (e)  q = Identity (x) },
        else_branch = b () => (float[?] r, float[?] s) {
          r = Concat <axis = 0> (x, e)
          s = If (d) <then_branch = i () => (float[?] t) { t = Add (r, r) },
                      else_branch = j () => (float[?] u) { u = Mul (x, e) }>
        }>
    }"""
    inputs = {"c": np.array(draw.chance()), "d": np.array(draw.chance())}
    return Graph(model(text, opset), inputs | {"x": draw.tensor([draw.int(0, 5)])})


@generator("Loop")
def loops(draw, opset):
    count, begins = draw.pick(("m", "c"), ("m", '""'), ('""', "c"))
    goes_on = "Less (next, limit)"
    if count == "m" and draw.chance():
        goes_on = "Identity (on)"
    text = f"""g (int64 m, bool c, float limit, float start, float[3] x, float[?] list)
        => (float total, float[?] longer, float[?, 3] rows, int64[?] passes) {{
      one = Constant <value = float {{1}}> ()
      total, longer, rows, passes = Loop ({count}, {begins}, start, list) <
        body = pass (int64 i, bool on, float sum, float[?] old)
            => (bool again, float next, float[?] new, float[3] row, int64 number) {{
          next = Add (sum, one)
          again = {goes_on}
          row = Mul (x, next)
          new = {draw.pick("Concat <axis = 0> (old, row)", "Neg (old)")}
          number = Identity (i)
        }}>
    }}"""
    inputs = {"m": ints(draw.int(0, 9)), "c": np.array(draw.chance(0.8))}
    inputs |= {"limit": np.array(draw.int(0, 9), np.float32), "start": np.zeros((), np.float32)}
    return Graph(model(text, opset), inputs | {"x": draw.tensor([3]), "list": draw.tensor([2])})


@generator("Loop", since=13)
def loops_that_fill_a_sequence(draw, opset):
    text = """g (int64 m, float[2] x) => (seq(float[2]) all) {
      none = SequenceEmpty ()
      all = Loop (m, "", none) <body = pass (int64 i, bool on, seq(float[2]) old)
          => (bool again, seq(float[2]) new) {
        again = Identity (on)
        factor = Cast <to = 1> (i)
        item = Mul (x, factor)
        new = SequenceInsert (old, item)
      }>
    }"""
    return Graph(model(text, opset), {"m": ints(draw.int(0, 9)), "x": draw.tensor([2])})


SCAN_BODY = """body = pass (float[2, 3] state, float[2, 3] p, float[2, 3] q)
    => (float[2, 3] next, float[2, 3] row) { row = Mul (state, p)  next = Add (row, q) }"""


@generator("Scan", since=9)
def scans(draw, opset):
    axes, passes = [draw.axis(3, negative=opset >= 11) for _ in range(3)], draw.int(1, 5)
    text = f"""g (float[2, 3] start, float[?, ?, ?] a, float[?, ?, ?] b) => (last, rows) {{
      last, rows = Scan (start, a, b) <num_scan_inputs = 2, {SCAN_BODY},
        scan_input_axes = {axes[:2]}, scan_input_directions = {draw.ints(2, 0, 1)},
        scan_output_axes = {axes[2:]}, scan_output_directions = {draw.ints(1, 0, 1)}>
    }}"""
    a, b = (np.moveaxis(draw.tensor([passes, 2, 3]), 0, axis).copy() for axis in axes[:2])
    return Graph(model(text, opset), {"start": draw.tensor([2, 3]), "a": a, "b": b})


@generator("Scan", opsets=[8])
def batched_scans(draw, opset):
    batch, longest = draw.int(1, 3), draw.int(1, 4)
    text = f"""g (int64[?] lengths, float[?, 2, 3] start, float[?, ?, 2, 3] a, float[?, ?, 2, 3] b)
        => (last, rows) {{
      last, rows = Scan ({draw.pick("lengths", '""')}, start, a, b)
        <num_scan_inputs = 2, {SCAN_BODY}, directions = {draw.ints(2, 0, 1)}>
    }}"""
    inputs = {"lengths": ints(draw.ints(batch, 1, longest)), "start": draw.tensor([batch, 2, 3])}
    inputs |= {name: draw.tensor([batch, longest, 2, 3]) for name in "ab"}
    return Graph(model(text, opset), inputs)


@generator("SequenceEmpty")
def empty_sequences(draw, opset):
    return Node(dtype=draw.maybe(TensorProto.INT64))


@generator("SequenceConstruct")
def new_sequences(draw, opset):
    return Node(*sequence(draw))


@generator("SequenceLength")
def lengths(draw, opset):
    return Node(sequence(draw))


@generator("SequenceAt", "SequenceErase")
def items(draw, opset):
    tensors = sequence(draw)
    at = position(draw, -len(tensors), len(tensors) - 1)
    return Node(tensors, at if draw.op == "SequenceAt" else draw.maybe(at))


@generator("SequenceInsert")
def insertions(draw, opset):
    *tensors, item = sequence(draw, least=2)
    return Node(tensors, item, draw.maybe(position(draw, -len(tensors), len(tensors))))


@generator("SplitToSequence")
def splits(draw, opset):
    x = draw.tensor(draw.shape(least_rank=1, empty=0), draw.pick(*NUMBERS))
    axis = draw.axis(x.ndim)
    cut = draw.int(0, x.shape[axis])
    lengths = draw.pick(None, ints(draw.int(1, 4)), ints([cut, x.shape[axis] - cut]))
    return Node(x, lengths, axis=axis, keepdims=draw.flag() if lengths is None else None)


@generator("ConcatFromSequence")
def joins(draw, opset):
    shape, dtype, stacks = draw.shape(least_rank=1), draw.pick(*NUMBERS), draw.int(0, 1)
    parts = [draw.tensor(shape, dtype) for _ in range(draw.int(1, 4))]
    return Node(parts, axis=draw.axis(len(shape) + stacks), new_axis=stacks)


@generator("SequenceMap")
def mapped_sequences(draw, opset):
    text = """g (seq(float[?]) a, seq(float[?]) b, float c) => (seq(float[?]) y, seq(int64[1]) n) {
      y, n = SequenceMap (a, b, c) <body = f (float[?] p, float[?] q, float r)
          => (float[?] s, int64[1] t) { u = Add (p, q)  s = Mul (u, r)  t = Shape (p) }>
    }"""
    lengths = draw.ints(draw.int(1, 4), 1, 5)
    inputs = {name: [draw.tensor([it]) for it in lengths] for name in "ab"}
    return Graph(model(text, opset), inputs | {"c": draw.tensor([])})


def optional(value):
    element = helper.make_tensor_type_proto(TensorProto.FLOAT, None)
    if isinstance(value, list):
        element = helper.make_sequence_type_proto(element)
    return Typed(value, helper.make_optional_type_proto(element))


@generator("Optional")
def new_optionals(draw, opset):
    x, has = draw.tensor([2]), draw.chance()
    node = "Optional (x)" if has else "Optional <type = float[2]> ()"
    case = Graph(
        model(f"g (float[2] x) => (optional(float[2]) y) {{ y = {node} }}", opset), {"x": x}
    )
    why = "it lacks this version, and the reference gives a list"
    return case.runtime_is_wrong(why, when=opset >= 28, expected=[x if has else None])


@generator("OptionalGetElement", "OptionalHasElement")
def optionals(draw, opset):
    x = draw.tensor(draw.shape())
    value = draw.pick(x, [x], None if draw.op == "OptionalHasElement" else x)
    return Node(x if opset >= 18 and draw.chance(0.2) else optional(value))


@generator("Identity", opsets=[18])
def functions(draw, opset):
    text = f"""g (float[?] x, bool c) => (float[?] y, float[?] z, float[?] w) {{
      t = Neg (x)
      y, z = local.Outer <alpha = {draw.float(0, 1):f}> (t, c)
      w = local.Inner (y{draw.pick("", ", t")})
    }}"""
    definitions = """
    FUNCTION Inner <slope: float = 0.5> (x, floor) => (y) {
      t = LeakyRelu <alpha: float = @slope> (x)
      two = Constant <value = float {2}> ()
      u = Mul (t, two)
      y = Clip (u, "", two)
    }
    FUNCTION Outer <alpha> (x, c) => (y, z) {
      t = local.Inner <slope: float = @alpha> (x)
      y = local.Inner (t)
      z = If (c) <
        then_branch = a () => (float[?] p) { p = local.Inner <slope: float = @alpha> (t) },
        else_branch = b () => (float[?] q) { q = Add (x, y) }>
    }"""
    inputs = {"x": draw.tensor([draw.int(1, 6)]), "c": np.array(draw.chance())}
    return Graph(model(text, opset, definitions), inputs)


@generator("Equal", since=19)
def moved_and_compared_strings(draw, opset):
    nodes = [
        helper.make_node("Concat", ["a", "w"], ["both"], axis=0),
        # Along another axis, ONNX Runtime copies only the first string of each slice.
        helper.make_node("Gather", ["both", "at"], ["some"], axis=1),
        helper.make_node("Transpose", ["some"], ["turned"]),
        helper.make_node("Constant", [], ["word"], value_string="a"),
        helper.make_node("Equal", ["turned", "word"], ["same"]),
        helper.make_node("Where", ["same", "word", "turned"], ["chosen"]),
    ]
    inputs = {"a": strings(draw, [2, 3]), "w": Weight(strings(draw, [1, 3]))}
    return Graph(nodes, inputs | {"at": ints(draw.ints(4, -3, 2))}, ["same", "chosen"])


@generator("Cast", since=9)
def numbers_as_strings(draw, opset):
    x = draw.tensor([6], draw.pick(np.float32, np.float64, np.int32, np.uint8, bool))
    if x.dtype.kind == "f":
        x = draw.with_specials(x * x.dtype.type(10.0 ** draw.int(-9, 9)))
    return Node(x, to=TensorProto.STRING)


@generator("Cast", since=9)
def strings_as_numbers(draw, opset):
    whole = ["0", "-17", "+3", " 12", "9007199254740993"]
    if draw.chance():
        return Node(np.array(whole, object), to=TensorProto.INT64)
    others = ["1.5", "-2e-3", ".5", "NaN", "INF", "-inf", "1E8"]
    return Node(np.array(whole + others, object), to=draw.pick(1, 11))
