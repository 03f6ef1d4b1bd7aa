"""Writes cases.tar.gz: forms of the array operators that the ONNX project's cases lack.

Each form is tried at opset 9 and at every later version of its operator, as the `onnx` package
lists them. The expected values are ONNX Runtime's, or `onnx.reference`'s where that has no kernel.
"""

import gzip
import io
import os
import tarfile
from collections.abc import Sequence
from pathlib import Path

# ONNX Runtime reports its use to its maker unless this is set before it loads.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import numpy as np
import onnx
import onnxruntime
from numpy.typing import ArrayLike
from onnx import TensorProto, helper, numpy_helper
from onnx.reference import ReferenceEvaluator
from onnxruntime.capi import onnxruntime_pybind11_state as runtime_errors

LATEST = 27
RANDOM = np.random.default_rng(5)
CASES = {}


class Given:
    """An input of the graph. A bare array is an initializer, which the loader may fold."""

    def __init__(self, array: ArrayLike) -> None:
        self.array = np.asarray(array)


Operand = Given | np.ndarray | np.generic | None
Feeds = dict[str, np.ndarray]


def floats(*shape: int, dtype: type = np.float32) -> Given:
    return Given((RANDOM.integers(-40, 40, shape) / 8).astype(dtype))


def ints(*values: ArrayLike) -> np.ndarray:
    return np.array(values, np.int64)


def few(*shape: int, dtype: type = np.int32) -> Given:
    """Few distinct values, so that there are ties and a large array compresses well."""
    return Given((np.arange(np.prod(shape)) * 7 % 11 - 5).reshape(shape).astype(dtype))


def describe(name: str, array: np.ndarray) -> onnx.ValueInfoProto:
    code = helper.np_dtype_to_tensor_dtype(array.dtype)
    return helper.make_tensor_value_info(name, code, array.shape)


def answers(model: onnx.ModelProto, feeds: Feeds) -> list[np.ndarray]:
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 4
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    try:
        session = onnxruntime.InferenceSession(model.SerializeToString(), options)
    except runtime_errors.NotImplemented:
        session = ReferenceEvaluator(model)
    return [np.asarray(output) for output in session.run(None, feeds)]


def graph_case(
    name: str,
    opset: int,
    nodes: list[onnx.NodeProto],
    feeds: Feeds,
    outputs: list[str],
    weights: Sequence[TensorProto] = (),
    sparse: Sequence[onnx.SparseTensorProto] = (),
) -> None:
    inputs = [describe(key, array) for key, array in feeds.items()]
    untyped = [helper.make_empty_tensor_value_info(output) for output in outputs]
    graph = helper.make_graph(nodes, name, inputs, untyped, weights, sparse_initializer=sparse)
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", opset)], ir_version=10)
    expected = answers(model, feeds)
    del model.graph.output[:]
    model.graph.output.extend(map(describe, outputs, expected))
    assert f"{name}_{opset}" not in CASES, name
    CASES[f"{name}_{opset}"] = (model, list(feeds.values()), expected)


def versions(op: str, first: int, last: int) -> list[int]:
    schemas = onnx.defs.get_all_schemas_with_history()
    since = sorted(it.since_version for it in schemas if it.name == op and not it.domain)
    return [max(first, since[0])] + [it for it in since[1:] if first < it <= last]


def case(
    name: str,
    *operands: Operand,
    opsets: tuple[int, int] = (9, LATEST),
    outputs: int = 1,
    **attributes: object,
) -> None:
    """One node, whose type is the first word of the name."""
    op = name.split("_")[0]
    named = {f"i{index}": operand for index, operand in enumerate(operands)}
    feeds = {key: it.array for key, it in named.items() if isinstance(it, Given)}
    arrays = {key: it for key, it in named.items() if not isinstance(it, Given | None)}
    weights = [numpy_helper.from_array(np.asarray(it), key) for key, it in arrays.items()]
    results = [f"o{index}" for index in range(outputs)]
    inputs = ["" if it is None else key for key, it in named.items()]
    node = helper.make_node(op, inputs, results, **attributes)
    for opset in versions(op, *opsets):
        graph_case(name, opset, [node], feeds, results, weights)


def once(name: str, *operands: Operand, opset: int = 18, **options: object) -> None:
    case(name, *operands, opsets=(opset, opset), **options)


def elementwise() -> None:
    x, y, positive = floats(2, 3), floats(3), Given(np.float32([0.5, 1, 7]))
    for op in ["Abs", "Ceil", "Cos", "Erf", "Exp", "Floor", "Neg", "Round", "Sign", "Sin", "Tanh"]:
        case(op, x)
    for op in ["IsNaN", "Identity", "Size", "Shape"]:
        case(op, x)
    for op in ["Log", "Reciprocal", "Sqrt"]:
        case(op, positive)
    for op in ["Add", "Sub", "Mul", "Div", "Greater", "Less", "GreaterOrEqual", "LessOrEqual"]:
        case(op, x, positive)
    for op in ["Max", "Min", "Sum"]:
        case(op, y, floats(1), x)
    case("Equal", few(2, 3), few(3))
    case("Where", Given([[True], [False]]), x, y)
    case("Pow", positive, x)
    case("IsInf", Given(np.float32([np.inf, -np.inf, 1])), detect_positive=0)
    signed, divisors = Given(np.int32([7, -7, 7, -7, 0])), np.int32([2, 2, -2, -2, 3])
    once("Div_truncates", signed, divisors)
    once("Div_large", Given(ints(2**62 + 1, -(2**62) - 1)), ints(3))
    case("Mod", signed, divisors)
    once("Mod_truncates", signed, divisors, fmod=1)
    once("Pow_scalar", x, np.float32(3))
    once("Pow_higher_rank", positive, np.float32([[2]]))
    once("Pow_integers", signed, ints(0, 1, 2, 3, 4))
    once("Pow_half", floats(4, dtype=np.float16), np.float32(2))
    case("Cast", x, to=TensorProto.INT32)
    once("Cast_bool", few(7), to=TensorProto.BOOL)
    once("Cast_wraps", Given(np.int32([200, -200])), to=TensorProto.INT8)
    case("CastLike", x, np.float16(0))
    case("Clip_attributes", x, min=-1.0, max=2.0, opsets=(9, 10))
    once("Clip_one_attribute", floats(5, dtype=np.float64), max=0.5, opset=9)
    infinite = Given(np.array([np.inf, -np.inf, 1], np.float32))
    case("Clip_default_bounds", infinite, opsets=(9, 10))
    once("Clip_default_bound_half", floats(5, dtype=np.float16), max=0.5, opset=9)
    case("Clip", x, None, np.float32(1), opsets=(11, LATEST))
    case("Dropout", x)
    once("Dropout_none_dropped", x, np.float32(0), np.bool_(True), outputs=2)


def shapes() -> None:
    x, cube = floats(3, 4), floats(2, 1, 3, 1)
    case("Squeeze_attribute", cube, axes=[1], opsets=(9, 12))
    case("Squeeze_all", cube)
    case("Unsqueeze_attribute", x, axes=[3, 0], opsets=(9, 12))
    case("Unsqueeze", x, ints(-1, 1), opsets=(13, LATEST))
    case("Flatten", cube, axis=4)
    case("Reshape", cube, ints(0, -1))
    once("Reshape_high_rank", x, ints(1, 2, 1, 3, 1, 2, 1))
    case("Transpose", cube)
    case("Expand", x, ints(2, 1, 1))
    case("Tile", x, ints(2, 0))
    case("Concat", x, floats(0, 4), floats(1, 4), axis=0)
    once("Slice_attributes", x, starts=[1, -3], ends=[99, -1], opset=9)
    once("Slice_attribute_axes", x, starts=[1], ends=[3], axes=[1], opset=9)
    case("Slice", x, ints(-1), ints(-(2**63)), ints(1), ints(-2), opsets=(10, LATEST))
    once("Slice_int32", x, np.int32([0, 3]), np.int32([2**31 - 1, 1]))
    case("Split_attribute", x, axis=1, split=[1, 0, 3], outputs=3, opsets=(9, 12))
    case("Split_equally", x, axis=1, outputs=2, opsets=(9, 17))
    for mode in ["constant", "reflect", "edge"]:
        once(f"Pad_attribute_{mode}", x, pads=[1, 2, 0, 3], mode=mode, value=1.5, opset=9)
        case(f"Pad_cuts_{mode}", x, ints(-1, 1, 1, -1), mode=mode, opsets=(11, LATEST))
    case("ConstantOfShape", Given(ints(2, 0)))
    case("Range", Given(np.float32(1)), np.float32(2), np.float32(0.1), opsets=(9, 26))
    once("Range_empty", Given(np.int64(5)), np.int64(1), np.int64(2))
    once("Trilu_large_k", x, np.int64(2**40), upper=0)


def indexing() -> None:
    x = floats(3, 4)
    case("Gather", x, Given(np.int32([[3, 0]])), axis=1)
    once("Gather_scalar", x, Given(np.int64(-1)), axis=1)
    once("Gather_nothing", x, Given(np.zeros((0, 2), np.int64)))
    case("GatherElements", x, Given(np.int32([[2, -1], [0, 3]])), axis=-1)
    case("GatherND", x, Given(ints([2], [-3])))
    once("GatherND_batch", floats(2, 3, 4), Given(ints([[1, 2]], [[0, -1]])), batch_dims=1)
    case("ScatterElements", x, Given(np.int32([[2, -3]])), floats(1, 2))
    case("ScatterND", x, Given(ints([2], [-3])), floats(2, 4))
    for reduction in ["add", "mul"]:
        once(f"ScatterND_{reduction}", few(4), ints([1], [1]), few(2), reduction=reduction)
    case("NonZero", few(2, 3, 4, dtype=np.float32))


def reductions() -> None:
    x = floats(2, 3, 4)
    for op in ["ReduceL2", "ReduceMax", "ReduceMean", "ReduceMin", "ReduceProd", "ReduceSum"]:
        last = 12 if op == "ReduceSum" else 17
        case(f"{op}_attribute", x, axes=[2, 0], keepdims=0, opsets=(9, last))
        once(f"{op}_integers", few(3, 4), ints(1))
        once(f"{op}_half", floats(2, 3, dtype=np.float16), ints(0))
    once("ReduceSum_all", x, opset=9)
    case("ArgMax", few(3, 30), axis=1)
    case("ArgMin", few(30, 3), keepdims=0)
    case("CumSum", x, np.int32(-2), exclusive=1, reverse=1)
    once("TopK_attribute", x, k=2, outputs=2, opset=9)
    case("TopK", few(20, 3, dtype=np.float32), ints(4), axis=0, outputs=2, opsets=(10, LATEST))
    once("TopK_sorting", few(3, 60), ints(50), largest=0, outputs=2)
    once("TopK_sorting_moved", few(60, 3, dtype=np.float64), ints(50), axis=0, outputs=2)
    for index, equation in enumerate(
        ["abc,cbd->da", "bac,bdc->abd", "ab,bc,cd", "a,b", "abc,b->c"]
    ):
        terms = equation.split("->")[0].split(",")
        operands = [few(*(9 + ord(it) % 4 for it in term), dtype=np.float32) for term in terms]
        once(f"Einsum_{index}", *operands, equation=equation)


def graphs() -> None:
    node, x = helper.make_node, floats(2, 3).array

    # Large enough that threads share the work, and need scratch for it.
    large = [
        numpy_helper.from_array(ints(600, 600), "shape"),
        numpy_helper.from_array(ints(9), "k"),
    ]
    nodes = [node("Expand", ["x", "shape"], ["e"]), node("Neg", ["e"], ["n"])]
    nodes += [node("ReduceMax", ["n"], ["a"]), node("TopK", ["n", "k"], ["b", "c"])]
    graph_case("large", 13, nodes, {"x": few(600, dtype=np.float32).array}, ["a", "b", "c"], large)

    # Nothing may be overwritten while another node, a view or an output still needs it.
    nodes = [node("Neg", ["x"], ["a"]), node("Transpose", ["a"], ["t"]), node("Abs", ["a"], ["b"])]
    nodes += [node("Mul", ["b", "b"], ["c"]), node("Sub", ["x", "c"], ["d"])]
    nodes += [node("Flatten", ["d"], ["f"]), node("Sum", ["f", "x", "f"], ["s"])]
    nodes += [node("Identity", ["w"], ["i"]), node("Identity", ["x"], ["j"])]
    weights = [numpy_helper.from_array(x * 2, "w")]
    graph_case("sharing", 13, nodes, {"x": x}, list("tcdfsij"), weights)

    def branch(nodes: list[onnx.NodeProto], output: str) -> onnx.GraphProto:
        return helper.make_graph(nodes, "branch", [], [describe(output, x)])

    inner = node(
        "If",
        ["q"],
        ["inner"],
        then_branch=branch([node("Add", ["n", "w"], ["sum"])], "sum"),
        else_branch=branch([node("Identity", ["x"], ["same"])], "same"),
    )
    negation = branch([node("Neg", ["n"], ["back"])], "back")
    outer = node("If", ["p"], ["y"], then_branch=branch([inner], "inner"), else_branch=negation)
    nodes = [node("Neg", ["x"], ["n"]), outer, node("Mul", ["y", "n"], ["z"])]
    for p, q, opset in [(True, True, 9), (True, False, 13), (False, True, 21)]:
        feeds = {"x": x, "p": np.array(p), "q": np.array(q)}
        graph_case("If_captures", opset, nodes, feeds, ["z"], weights)

    values = numpy_helper.from_array(np.float32([4, 5]), "w")
    for name, indices in [("flat", ints(1, 5)), ("coordinates", ints([0, 1], [1, 2]))]:
        sparse = helper.make_sparse_tensor(values, numpy_helper.from_array(indices), [2, 3])
        nodes = [node("Constant", [], ["c"], sparse_value=sparse), node("Sum", list("xwc"), ["y"])]
        graph_case(f"sparse_{name}", 13, nodes, {"x": x}, ["y"], sparse=[sparse])

    forms = {"value_int": 3, "value_ints": [1, -2], "value_float": 0.5, "value_floats": [1.5, 2.0]}
    for code in [1, 2, 3, 4, 5, 6, 7, 9, 10, 11, 12, 13]:
        # These use the typed fields, and not raw_data.
        array = np.array([0, 1, -100]).astype(helper.tensor_dtype_to_np_dtype(code))
        forms[f"value {code}"] = helper.make_tensor("t", code, [3], array)
    nodes = [node("Constant", [], [key], **{key.split()[0]: it}) for key, it in forms.items()]
    graph_case("Constant_forms", 13, nodes, {}, list(forms))


def spatial() -> None:
    def ramp(length: int) -> Given:
        return Given(np.arange(length, dtype=np.float32).reshape(1, 1, 1, length))

    def scales(last: float) -> np.ndarray:
        return np.array([1, 1, 1, last], np.float32)

    def resize(name: str, *operands: object, system: str, **options: object) -> None:
        once(f"Resize_{name}", *operands, coordinate_transformation_mode=system, **options)

    for mode in ["nearest", "linear", "cubic"]:
        for scale in [1.5, 0.6]:
            name, options = f"corners_{mode}_{scale}", {"mode": mode, "nearest_mode": "floor"}
            resize(name, ramp(5), None, scales(scale), system="align_corners", **options)
    for scale in [1 / 3, 0.3, 0.6, 0.7, 1.1]:
        for system in ["asymmetric", "half_pixel"]:
            for rounding in ["floor", "ceil", "round_prefer_floor", "round_prefer_ceil"]:
                name = f"{system}_{rounding}_{scale:.2}"
                resize(name, ramp(60), None, scales(scale), system=system, nearest_mode=rounding)
        once(f"Resize_original_{scale:.2}", ramp(60), scales(scale), opset=10)
    for length, size in [(14, 46), (26, 22), (60, 18), (30, 21)]:
        for system, rounding in [("asymmetric", "floor"), ("half_pixel", "round_prefer_floor")]:
            name, sizes = f"{system}_to_{size}", ints(1, 1, 1, size)
            resize(name, ramp(length), None, None, sizes, system=system, nearest_mode=rounding)

    once("GlobalAveragePool_batch", floats(3, 4, 5, 2))

    # ONNX Runtime is asked without the outputs that have no name.
    statistics = [floats(3).array for _ in range(3)] + [np.array([1, 2, 3], np.float32)]
    once("BatchNormalization_unnamed", floats(2, 3, 4), *statistics, opset=9)
    CASES["BatchNormalization_unnamed_9"][0].graph.node[0].output.extend([""] * 4)


def main() -> None:
    for family in [elementwise, shapes, indexing, reductions, graphs, spatial]:
        family()
    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w") as tar:
        for name, (model, inputs, outputs) in CASES.items():
            files = {"model.onnx": model}
            for role, arrays in [("input", inputs), ("output", outputs)]:
                for index, array in enumerate(arrays):
                    files[f"{role}_{index}.pb"] = numpy_helper.from_array(array)
            for file, message in files.items():
                data, entry = message.SerializeToString(), tarfile.TarInfo(f"cases/{name}/{file}")
                entry.size = len(data)
                tar.addfile(entry, io.BytesIO(data))
    Path(__file__).with_name("cases.tar.gz").write_bytes(gzip.compress(archive.getvalue(), mtime=0))
    print(f"{len(CASES)} cases")


if __name__ == "__main__":
    main()
