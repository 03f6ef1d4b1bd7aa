"""Writes dense-cases.tar.gz: fusions, their near misses, and forms that the ONNX project lacks.

The expected outputs are ONNX Runtime's with its optimiser off, and so those of the unfused graph.
A case's name ends in the kinds of the nodes that must be left once it is loaded, before
elementwise ones are joined into chains.
"""

import gzip
import io
import os
import re
import tarfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

# ONNX Runtime reports its use to its maker unless this is set before it loads.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import numpy as np
import onnx
import onnxruntime
from onnx import helper, numpy_helper
from onnx.reference import ReferenceEvaluator

random = np.random.default_rng(1)
Files = Iterator[tuple[str, bytes]]


def floats(*shape: int, dtype: Any = np.float32) -> np.ndarray:
    return np.asarray(random.uniform(-2, 2, shape), dtype)


def integers(dtype: Any, *shape: int, most: int = 127) -> np.ndarray:
    return np.asarray(random.integers(max(np.iinfo(dtype).min, -most), most, shape), dtype)


def case(name: str, left: str, text: str, opset: int = 18, **values: np.ndarray) -> Files:
    """`text` has nodes in ONNX's syntax, apart by semicolons, with numbers as float constants.

    Of `values`, those in capitals are constants and the others inputs. Outputs start with y.
    """
    dtype = next(iter(values.values())).dtype

    def constant(number: re.Match[str]) -> str:
        values[f"N{len(values)}"] = np.array(float(number[0]), dtype)
        return f"N{len(values) - 1}"

    lines = [re.sub(r"(?<=[( ])-?\d[\d.e-]*(?=[,)][^>]*$)", constant, it) for it in text.split(";")]
    nodes = [onnx.parser.parse_node(line.strip()) for line in lines]
    inputs = {key: value for key, value in values.items() if key.islower()}
    outputs = [it for node in nodes for it in node.output if it.startswith("y")]

    def port(key: str, value: np.ndarray) -> onnx.ValueInfoProto:
        return helper.make_tensor_value_info(
            key, helper.np_dtype_to_tensor_dtype(value.dtype), value.shape
        )

    graph = helper.make_graph(
        nodes,
        name,
        [port(*it) for it in inputs.items()],
        [onnx.ValueInfoProto(name=it) for it in outputs],
        [numpy_helper.from_array(value, key) for key, value in values.items() if key not in inputs],
    )
    opsets = {"": opset} | {node.domain: 1 for node in nodes if node.domain}
    imports = [helper.make_opsetid(*it) for it in opsets.items()]
    model = helper.make_model(graph, opset_imports=imports, ir_version=10)
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    try:
        results = onnxruntime.InferenceSession(model.SerializeToString(), options).run(None, inputs)
    except onnxruntime.capi.onnxruntime_pybind11_state.NotImplemented:
        results = ReferenceEvaluator(model).run(None, inputs)
    del model.graph.output[:]
    model.graph.output.extend(map(port, outputs, results))

    folder = f"cases/{name}={left.replace(' ', '+')}"
    yield f"{folder}/model.onnx", model.SerializeToString()
    for role, arrays in [("input", inputs.values()), ("output", results)]:
        for index, array in enumerate(arrays):
            yield f"{folder}/{role}_{index}.pb", numpy_helper.from_array(array).SerializeToString()


def operators() -> Files:
    x = floats(2, 3, 4)
    for kind in ["Softmax", "LogSoftmax"]:
        yield from case(f"{kind}_9", kind, f"y = {kind}(x)", 9, x=x)
        yield from case(f"{kind}_11", kind, f"y = {kind}<axis=-3>(x)", 11, x=x)
    yield from case("relu_integers", "Relu", "y = Relu(x)", x=integers(np.int8, 9))
    yield from case(
        "prelu_integers",
        "PRelu",
        "y = PRelu(x, S)",
        x=integers(np.int64, 2, 5),
        S=integers(np.int64, 5),
    )
    yield from case(
        "in_place", "Neg Transpose Elu", "n = Neg(x); t = Transpose(n); y = Elu(t)", x=x
    )
    for dtype in [np.int32, np.uint64, np.float16, np.float64]:
        a, b, c = (integers(np.uint8, *it, most=9).astype(dtype) for it in [(3, 4), (4, 5), (5,)])
        yield from case(f"matmul_{a.dtype}", "MatMul", "y = MatMul(a, b)", a=a, b=b)
        for label, factors in [("plain", ""), ("scaled", "<alpha=2.0, beta=3.0>")]:
            yield from case(
                f"gemm_{label}_{a.dtype}", "Gemm", f"y = Gemm{factors}(a, b, c)", 13, a=a, b=b, c=c
            )
    text = "y, y1, y2 = LayerNormalization<axis=1>(x, W)"
    yield from case("layer_norm_spread", "LayerNormalization", text, x=x, W=floats(3, 1))
    a, b = integers(np.uint8, 2, 3, 9, most=256), integers(np.int8, 9, 20, most=60)
    zeros = {"p": np.array(200, np.uint8), "Q": integers(np.int8, 20)}
    yield from case(
        "integer_packed", "MatMulInteger", "y = MatMulInteger(a, B, p, Q)", a=a, B=b, **zeros
    )
    yield from case(
        "integer_batch",
        "MatMulInteger",
        "y = MatMulInteger(a, b)",
        a=a,
        b=integers(np.uint8, 2, 9, 4),
    )
    scale, both = np.array(0.01, np.float32), "QuantizeLinear DequantizeLinear"
    yield from case(
        "quantize_10",
        both,
        "y = QuantizeLinear(x, S); y1 = DequantizeLinear(y, S)",
        10,
        x=x,
        S=scale,
    )
    text = "y = QuantizeLinear<axis=-1>(x, S, Z); y1 = DequantizeLinear<axis=-1>(y, S, Z)"
    yield from case("quantize_13", both, text, 13, x=x, S=floats(4) / 99, Z=integers(np.int8, 4))
    halves = {"x": floats(9, dtype=np.float16), "S": np.array(0.125, np.float16)}
    yield from case(
        "quantize_19", both, "y = QuantizeLinear(x, S); y1 = DequantizeLinear(y, S)", 19, **halves
    )
    yield from case(
        "dequantize_int32",
        "DequantizeLinear",
        "y = DequantizeLinear(x, S)",
        x=integers(np.int32, 9, most=2**30),
        S=scale,
    )


def activations() -> Files:
    x, erf = floats(3, 7), "a = Div(x, 1.4142135); e = Erf(a); g = Add(e, 1); "
    yield from case("gelu_half_last", "Gelu", erf + "p = Mul(x, g); y = Mul(p, 0.5)", 11, x=x)
    yield from case("gelu_half_gate", "Gelu", erf + "p = Mul(0.5, g); y = Mul(x, p)", x=x)
    yield from case("gelu_half_x", "Gelu", erf + "p = Div(x, 2); y = Mul(g, p)", x=x)
    yield from case(
        "gelu_other_half", "Div Erf Add Mul Mul", erf + "p = Mul(x, g); y = Mul(p, 0.51)", x=x
    )
    yield from case(
        "gelu_other_x",
        "Div Erf Add Mul Mul",
        erf + "p = Mul(z, g); y = Mul(p, 0.5)",
        x=x,
        z=floats(3, 7),
    )
    yield from case(
        "gelu_adds_axes",
        "Div Erf Add Mul Mul",
        erf + "p = Mul(x, g); y = Mul(p, H)",
        x=x,
        H=np.full((1, 1, 1), 0.5, np.float32),
    )
    text = erf.replace("1.4142135", "1.41") + "p = Mul(x, g); y = Mul(p, 0.5)"
    yield from case("gelu_other_root", "Div Erf Add Mul Mul", text, x=x)
    tail = "t = Tanh(u); g = Add(1, t); h = Mul(x, 0.5); y = Mul(h, g)"
    cubic = "c = Pow(x, 3); d = Mul(c, 0.044715); s = Add(x, d); u = Mul(s, 0.79788456); "
    yield from case("gelu_tanh", "Gelu", cubic + tail, x=x)
    nested = "a = Mul(x, 0.044715); b = Mul(a, x); c = Add(b, 1); "
    nested += "d = Mul(x, 0.79788456); u = Mul(d, c); "
    yield from case("gelu_tanh_nested", "Gelu", nested + tail, x=x)
    yield from case(
        "gelu_tanh_square",
        "Pow Mul Add Mul Tanh Add Mul Mul",
        cubic.replace("x, 3", "x, 2") + tail,
        x=x,
    )
    yield from case("silu", "Silu", "s = Sigmoid(x); y = Mul(s, x)", x=x)
    yield from case(
        "silu_other_x", "Sigmoid Mul", "s = Sigmoid(x); y = Mul(s, z)", x=x, z=floats(7)
    )
    yield from case(
        "hard_swish", "HardSwish", "s = HardSigmoid<alpha=0.16666667>(x); y = Mul(x, s)", x=x
    )
    yield from case("hard_swish_other", "HardSigmoid Mul", "s = HardSigmoid(x); y = Mul(x, s)", x=x)


def norms() -> Files:
    def layer(axes: str = "-1", square: str = "Pow(d, 2)", second: str = "") -> str:
        return (
            f"m = ReduceMean<axes=[{axes}]>(x); d = Sub(x, m); s = {square};"
            f"v = ReduceMean<axes=[{second or axes}]>(s);"
            "e = Add(v, 0.01); r = Sqrt(e); n = Div(d, r);"
        )

    x, affine, fused = floats(2, 3, 5), "p = Mul(n, W); y = Add(B, p)", "LayerNormalization"
    given = {"x": x, "W": floats(5), "B": floats(5)}
    unfused = "ReduceMean Sub Pow ReduceMean Add Sqrt Div Mul Add"
    yield from case("norm", fused, layer() + affine, 11, **given)
    yield from case("norm_two_axes", fused, layer("-1, -2", "Mul(d, d)") + affine, 11, **given)
    yield from case(
        "norm_grows", fused, layer() + affine, 11, x=x, W=floats(4, 1, 1, 5), B=floats(3, 1)
    )
    yield from case(
        "norm_shared", f"{fused} Mul Add Neg", layer() + affine + "; y1 = Neg(n)", 11, **given
    )
    yield from case(
        "norm_bias_first", f"{fused} Mul", layer() + "p = Add(n, B); y = Mul(p, W)", 11, **given
    )
    yield from case("norm_inner_axis", unfused, layer("-2") + affine, 11, **given)
    yield from case(
        "norm_mixed_axes",
        unfused,
        layer("-2", second="-1").replace("Div(d", "Div(x") + affine,
        11,
        **given,
    )
    yield from case(
        "norm_of_mixed_axes",
        "ReduceMean Sub RMSNormalization",
        layer("-2", second="-1") + affine,
        11,
        **given,
    )
    yield from case("norm_fourth_power", unfused, layer(square="Pow(d, 4)") + affine, 11, **given)
    rms = "s = Pow(x, 2); v = ReduceMean(s, A); e = Add(v, 0.01); r = Sqrt(e); "
    rms += "i = {}; n = Mul(x, i); y = Mul(W, n)"
    for label, inverse in [("reciprocal", "Reciprocal(r)"), ("quotient", "Div(1, r)")]:
        yield from case(
            f"rms_{label}",
            "RMSNormalization",
            rms.format(inverse),
            x=x,
            W=floats(5),
            A=np.array([-1]),
        )
    text = rms.format("Reciprocal(r)").replace("Mean(", "Mean<keepdims=0>(")
    yield from case(
        "rms_loses_axis",
        "Pow ReduceMean Add Sqrt Reciprocal Mul Mul",
        text,
        x=floats(5, 5),
        W=floats(5),
        A=np.array([-1]),
    )


def linears() -> Files:
    x, product = floats(2, 3, 8), "p = MatMul(x, W); "
    given = {"x": x, "W": floats(8, 64), "B": floats(64)}
    whole = product + "s = Add(B, p); a = Relu(s); y = Add(r, a)"
    yield from case("linear", "Linear", whole, **given, r=floats(2, 3, 64))
    yield from case("linear_spread", "Linear", whole, **given, r=floats(2, 1, 1))
    yield from case("linear_grows", "Linear", whole, **given, r=floats(2, 1, 1, 64))
    yield from case("linear_narrow", "Linear", whole, x=x, W=floats(8, 1), B=floats(1), r=floats(5))
    yield from case("linear_vector", "Linear", product + "y = Tanh(p)", x=floats(8), W=given["W"])
    halves = {key: np.rint(value).astype(np.float16) for key, value in given.items()}
    yield from case("linear_half", "Linear", product + "y = Add(p, B)", **halves)
    yield from case(
        "linear_residual_first",
        "Linear Relu",
        product + "s = Add(p, r); y = Relu(s)",
        x=x,
        W=given["W"],
        r=floats(3, 64),
    )
    yield from case(
        "linear_two_activations",
        "Linear Sigmoid",
        product + "a = Relu(p); y = Sigmoid(a)",
        x=x,
        W=given["W"],
    )
    yield from case(
        "linear_read_twice", "Linear Add Neg", product + "y = Add(p, B); y1 = Neg(p)", **given
    )
    yield from case("linear_doubled", "Linear Add", product + "y = Add(p, p)", x=x, W=given["W"])
    shared = product + "y = MatMul(p, W)"
    yield from case(
        "linear_shared", "Linear Linear", shared, x=floats(1, 80), W=np.rint(floats(80, 80)) / 16
    )
    given = {"x": floats(3, 8), "W": floats(64, 8), "B": floats(3, 1)}
    yield from case("gemm", "Linear", "p = Gemm<transB=1>(x, W, B); y = Gelu(p)", 20, **given)
    yield from case(
        "gemm_beta", "Gemm Relu", "p = Gemm<transB=1, beta=0.5>(x, W, B); y = Relu(p)", **given
    )

    chain = "q, s, z = DynamicQuantizeLinear(x); i = MatMulInteger(q, W, z, Z); "
    chain += "f = Cast<to=1>(i); m = Mul(s, S); p = Mul(f, m); "
    # ONNX Runtime's sums can saturate for larger weights.
    given = {"x": x, "W": integers(np.int8, 8, 20, most=60), "B": floats(20)}
    tail, fused = "b = Add(B, p); y = Relu(b)", "DynamicQuantizeLinear Linear"
    yield from case(
        "quantized",
        fused,
        chain + tail,
        **given,
        Z=integers(np.int8, 20, most=4),
        S=floats(20) / 99,
    )
    yield from case(
        "quantized_whole", fused, chain + tail, **given, Z=np.array(3, np.int8), S=floats() / 99
    )
    yield from case(
        "quantized_given_zero",
        fused,
        chain.replace("Z", "w") + tail,
        **given,
        w=np.array(3, np.int8),
        S=floats() / 99,
    )
    yield from case(
        "quantized_no_rows",
        fused,
        chain.replace("Z", "w") + tail,
        **given | {"x": x[:0]},
        w=np.array(3, np.int8),
        S=np.array(0.01, np.float32),
    )
    unfused = "DynamicQuantizeLinear MatMulInteger Cast Mul Mul Add Relu"
    yield from case(
        "quantized_by_row",
        unfused,
        chain + tail,
        **given,
        Z=np.array(3, np.int8),
        S=floats(3, 1) / 99,
    )


def attentions() -> Files:
    given = {"q": floats(2, 3, 5, 4), "k": floats(2, 3, 4, 6), "v": floats(2, 3, 6, 7)}
    mask = floats(2, 1, 5, 6)
    mask[0, 0, 1], mask[1, 0, :, 4:] = -np.inf, -np.inf
    eager = "s = MatMul(q, k); d = Div(s, 2); a = Add(d, m); p = Softmax<axis=3>(a); "
    join = "o = MatMul(p, v); y = Transpose<perm=[0, 2, 1, 3]>(o)"
    yield from case(
        "attention", "Attention Transpose", eager + join, 11, **given, m=floats(2, 1, 1, 6)
    )
    yield from case(
        "attention_bare", "Attention", "s = MatMul(q, k); p = Softmax(s); y = MatMul(p, v)", **given
    )
    yield from case(
        "attention_all_masked", "Attention", eager + "y = MatMul(p, v)", **given, m=mask
    )
    scaled = "b = Mul(q, 0.7); c = Mul(k, 0.7); s = MatMul(b, c); a = Add(m, s); p = Softmax(a); "
    guarded = "n = IsNaN(p); w = Where(n, 0, p); y = MatMul(w, v)"
    yield from case("attention_guarded", "Attention", scaled + guarded, **given, m=mask)
    yield from case(
        "attention_guard_of_one",
        "Mul Mul MatMul Add Softmax IsNaN Where MatMul",
        scaled + guarded.replace("0", "1"),
        **given,
        m=mask,
    )
    yield from case(
        "attention_mask_grows", "Attention", scaled + guarded, **given, m=np.stack([mask, mask / 2])
    )
    yield from case(
        "attention_other_axis",
        "Attention Transpose",
        eager.replace("=3", "=2") + join,
        **given,
        m=floats(6),
    )
    yield from case(
        "attention_flattened",
        "Attention Transpose",
        eager.replace("=3", "=2") + join,
        11,
        **given,
        m=floats(6),
    )
    yield from case(
        "attention_vectors",
        "Attention",
        scaled + guarded,
        q=floats(4),
        k=floats(4, 6),
        v=floats(6),
        m=floats(6),
    )
    unfused = "MatMul Div Add Softmax MatMul"
    yield from case(
        "attention_weights_read",
        unfused + " Neg",
        eager + "y = MatMul(p, v); y1 = Neg(p)",
        **given,
        m=floats(6),
    )
    yield from case(
        "attention_log",
        unfused.replace("Soft", "LogSoft"),
        eager.replace("Soft", "LogSoft") + "y = MatMul(p, v)",
        **given,
        m=floats(6),
    )


def write_archive(file: str, groups: list[Callable[[], Files]]) -> None:
    path = Path(__file__).with_name(file)
    with (
        gzip.GzipFile(path, "wb", mtime=0) as packed,
        tarfile.open(fileobj=packed, mode="w") as archive,
    ):
        for group in groups:
            for name, data in group():
                member = tarfile.TarInfo(name)
                member.size = len(data)
                archive.addfile(member, io.BytesIO(data))


if __name__ == "__main__":
    write_archive("dense-cases.tar.gz", [operators, activations, norms, linears, attentions])
