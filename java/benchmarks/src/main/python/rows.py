"""What is timed. A job is a computation; a row is a job on given inputs.

To add a job, put each Python peer's expression in JOBS and ours in Jobs.java. For a row of "main",
each JVM peer needs the job too, or a note in jvms.py that it lacks it.
"""

import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import quantised_products
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray

Array = NDArray[Any]

ORT = "ONNX Runtime"


def job(numpy: str | None, torch: str | None, graph: str | None = None) -> dict[str, str]:
    """Each peer's way to do a job on the inputs a, b and c. A peer with none sits the job out.

    NumPy and PyTorch have expressions, as text so that the timing loop adds no call. ONNX Runtime
    has the body of a graph that gives `y`, or "" for the row's model.
    """
    ways = {"NumPy": numpy, "PyTorch": torch, ORT: graph}
    return {peer: way for peer, way in ways.items() if way is not None}


def along(axis: int, node: str) -> str:
    return f"axes = Constant <value_ints = [{axis}]> () y = {node} <keepdims = 0> (a, axes)"


def convolution(stride: int, padding: int) -> dict[str, str]:
    settings = f"strides = {[stride] * 2}, pads = {[padding] * 4}"
    return job(None, f"F.conv2d(a, b, c, {stride}, {padding})", f"y = Conv <{settings}> (a, B, C)")


def diffuse(u: Array, steps: int) -> Array:
    """The heat equation on a grid whose edges are held at 0."""
    for _ in range(steps):
        inner, new = u[1:-1, 1:-1], np.zeros_like(u)
        around = u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:]
        new[1:-1, 1:-1] = inner + (around - inner * 4) * 0.2
        u = new
    return u


FLAT = "all = Constant <value_ints = [-1]> () flat = Reshape(a, all)"

JOBS: dict[str, dict[str, str]] = {
    "add": job("a + b", "a + b", "y = Add(a, b)"),
    "add_stepped": job("a[::2] + b[::2]", None),
    "add_reversed": job("a[::-1] + b", None),
    "add_transposed": job("a.T + b", None),
    "exp": job("np.exp(a)", "a.exp()", "y = Exp(a)"),
    "tanh": job("np.tanh(a)", "a.tanh()", "y = Tanh(a)"),
    "sum": job("a.sum()", "a.sum()", "y = ReduceSum <keepdims = 0> (a)"),
    "sum_axis_0": job("a.sum(0)", "a.sum(0)", along(0, "ReduceSum")),
    "sum_axis_1": job("a.sum(1)", "a.sum(1)", along(1, "ReduceSum")),
    "argmax": job("a.argmax()", "a.argmax()", f"{FLAT} y = ArgMax <keepdims = 0> (flat)"),
    "argmax_axis_1": job("a.argmax(1)", "a.argmax(1)", "y = ArgMax <axis = 1, keepdims = 0> (a)"),
    "transposed_copy": job("a.T.copy()", "a.T.contiguous()", "y = Transpose(a)"),
    "matmul": job("a @ b", "a @ b", "y = MatMul(a, b)"),
    "linear": job(None, "F.linear(a, b, c)", None),
    "packed_linear": job(None, "F.linear(a, b, c)", "y = Gemm <transB = 1> (a, B, C)"),
    "decode": job(None, "F.scaled_dot_product_attention(a, b, c, enable_gqa=True)"),
    "top_10": job(
        "(i := np.argpartition(a, -10)[-10:])[np.argsort(-a[i])]",
        "a.topk(10).indices",
        "k = Constant <value_ints = [10]> () values, y = TopK(a, k)",
    ),
    "sort": job("np.sort(a)", "a.sort().values"),
    "argsort": job("a.argsort(kind='stable')", None),
    "where": job("np.where(a, b, c)", None),
    "take": job("a.take(b, 0)", None),
    "concat": job("np.concatenate([a, b], -1)", None),
    "softmax": job(None, "a.softmax(-1)", "y = Softmax(a)"),
    "layer_norm": job(None, "F.layer_norm(a, b.shape, b, c)", "y = LayerNormalization(a, B, C)"),
    "conv_stride_2": convolution(2, 3),
    "conv_stride_1": convolution(1, 1),
    "solve": job("np.linalg.solve(a, b)", "torch.linalg.solve(a, b)"),
    "cholesky": job("np.linalg.cholesky(a)", "torch.linalg.cholesky(a)"),
    # Each computes every factor, and gives one that is unique.
    "qr": job("abs(np.linalg.qr(a).R.diagonal())", "torch.linalg.qr(a).R.diagonal().abs()"),
    "eigh": job("np.linalg.eigh(a)[0]", "torch.linalg.eigh(a)[0]"),
    "svd": job("np.linalg.svd(a)[1]", "torch.linalg.svd(a)[1]"),
    "fft": job("np.fft.fft(a)", "torch.fft.fft(a)"),
    "rfft": job("np.fft.rfft(a)", "torch.fft.rfft(a)"),
    "stencil": job("diffuse(a, 1000)", None),
    "read_npy": job("np.load(file)", None),
    "map_npy": job("np.load(file, 'r')[-1:].copy()", None),
    "model": job(None, None, ""),
}


@dataclass(frozen=True)
class Input:
    """Normal floats, or integers from `low` and below `high`."""

    shape: tuple[int, ...]
    dtype: str
    high: int
    low: int = 0
    # Whether its matrices are symmetric, with eigenvalues from 1 to about 5.
    is_definite: bool = False

    def make(self, random: np.random.Generator) -> Array:
        if self.is_definite:
            root, side = random.standard_normal(self.shape), self.shape[-1]
            return np.asarray(root @ root.mT / side + np.eye(side), self.dtype)
        if np.dtype(self.dtype).kind == "c":
            real, imag = random.standard_normal((2, *self.shape))
            return np.asarray(real + 1j * imag, self.dtype)
        if np.dtype(self.dtype).kind == "f":
            return random.standard_normal(self.shape).astype(self.dtype)
        return random.integers(
            self.low, self.high, size=self.shape, dtype=np.dtype(self.dtype).type
        )


def of(*shape: int, dtype: str = "float32", high: int = 100) -> Input:
    return Input(shape, dtype, high)


@dataclass(frozen=True)
class Row:
    name: str
    job: str
    inputs: list[Input]
    # For the job "model": finds the file. Its inputs are the row's, in order.
    model: Callable[[], Path] | None = None
    # Peers that are shown, but left out of the ratio.
    uncounted: tuple[str, ...] = ()
    # Peers whose own result is too far off to check ours by.
    inexact: tuple[str, ...] = ()
    # Says whether our result is the peer's, where the usual tolerance does not apply.
    agrees: Callable[[Array, Array], bool] | None = None

    def write(self, folder: Path) -> dict[str, Array]:
        """Puts the inputs and the model where a JVM will look for them, and returns the inputs."""
        random = np.random.default_rng(0)
        inputs = {name: spec.make(random) for name, spec in zip("abc", self.inputs, strict=False)}
        for name, array in inputs.items():
            np.save(folder / f"{name}.npy", array)
        if self.model:
            (folder / "model.onnx").symlink_to(self.model())
        return inputs


def matmul(m: int, k: int, n: int, dtype: str = "float32") -> Row:
    size = str(m) if m == k == n else f"{m}x{k}x{n}"
    name = f"matmul {size}" if dtype == "float32" else f"matmul {size} {dtype}"
    return Row(name, "matmul", [of(m, k, dtype=dtype), of(k, n, dtype=dtype)])


def quantised_rows(m: int, k: int, n: int) -> list[Row]:
    def nearly(ours: Array, theirs: Array) -> bool:
        """An input near a tie may be rounded to either of its 8-bit steps."""
        return bool(np.abs(ours - theirs).max() <= 1e-3 * np.abs(theirs).max())

    size, of_bytes = f"{m}x{k}x{n}", partial(quantised_products.of_bytes, k, n)
    rows = [Row(f"8-bit {size}", "model", [of(m, k, dtype="uint8", high=256)], of_bytes)]
    for bits in (8, 4):
        for level, inputs, agrees in [(4, "8-bit", nearly), (0, "float", None)]:
            model = partial(quantised_products.of_blocks, k, n, bits, level)
            name = f"{bits}-bit blocks {size}, {inputs} inputs"
            rows.append(Row(name, "model", [of(m, k)], model, agrees=agrees))
    return rows


def against_numpy(name: str, job: str, *inputs: Input) -> Row:
    return Row(name, job, list(inputs), uncounted=("PyTorch",))


def definite(*shape: int) -> Input:
    return Input(shape, "float64", 0, is_definite=True)


def resnet50() -> Path:
    root = Path(__file__).resolve().parents[5]
    subprocess.run([sys.executable, root / "tests/models/export.py", "resnet50"], check=True)
    return root / "build/models/resnet50.onnx"


def are_aligned(ours: Array, theirs: Array) -> bool:
    """In a quantised model, a last-place difference can move a value to the next step."""
    return bool(np.vdot(ours, theirs) >= 0.99 * np.linalg.norm(ours) * np.linalg.norm(theirs))


def minilm(batch: int, quantised: bool = False) -> Row:
    """Sentences of 128 random tokens, none of which is padding."""

    def model() -> Path:
        file = "onnx/model_quantized.onnx" if quantised else "onnx/model.onnx"
        return Path(hf_hub_download("Xenova/all-MiniLM-L6-v2", file))

    inputs = [Input((batch, 128), "int64", *bounds) for bounds in [(30_000, 1000), (2, 1), (1, 0)]]
    name = f"MiniLM {batch}x128{' quantised' if quantised else ''}"
    return Row(name, "model", inputs, model, agrees=are_aligned if quantised else None)


M = 1 << 20
SQUARE = of(4096, 4096)
LAYERS = [(m, k, n) for k, n in [(1024, 1024), (2048, 8192)] for m in (1, 8, 128)]
RESNET = Row("ResNet-50 1x3x224x224", "model", [of(1, 3, 224, 224)], resnet50)

GROUPS: dict[str, list[Row]] = {
    "main": [
        Row("add 16", "add", [of(16)] * 2),
        Row("add 16M", "add", [of(16 * M)] * 2),
        Row("exp 16M", "exp", [of(16 * M)]),
        # ONNX Runtime's tanh misses NumPy's accuracy data.
        Row("tanh 16M", "tanh", [of(16 * M)], uncounted=(ORT,)),
        # These totals are as far from NumPy's and PyTorch's as they are from ours.
        Row("sum 4096x4096", "sum", [SQUARE], inexact=(ORT, "ND4J", "Multik")),
        Row("sum 4096x4096 axis 0", "sum_axis_0", [SQUARE]),
        Row("sum 4096x4096 axis 1", "sum_axis_1", [SQUARE]),
        Row("argmax 4096x4096", "argmax", [SQUARE]),
        Row("argmax 4096x4096 axis 1", "argmax_axis_1", [SQUARE]),
        Row("transposed copy 4096x4096", "transposed_copy", [SQUARE]),
        Row("softmax 4096x1024", "softmax", [of(4096, 1024)]),
        Row("layer norm 4096x1024", "layer_norm", [of(4096, 1024), of(1024), of(1024)]),
        *(matmul(size, size, size) for size in (64, 256, 1024, 2048)),
        matmul(1, 4096, 4096),
        matmul(128, 384, 1536),
        matmul(1024, 1024, 1024, "float64"),
        Row(
            "conv 7x7 stride 2 on 3x224x224",
            "conv_stride_2",
            [of(1, 3, 224, 224), of(64, 3, 7, 7), of(64)],
        ),
        Row("conv 3x3 on 64x56x56", "conv_stride_1", [of(1, 64, 56, 56), of(64, 64, 3, 3), of(64)]),
        Row("top 10 of 1M", "top_10", [of(M)]),
        Row("sort 1M", "sort", [of(M)]),
        minilm(1),
        minilm(8),
    ],
    "quantised": [minilm(1, quantised=True)],
    "vision": [RESNET],
    "layers": [
        *(
            Row(f"{name} {m}x{k}x{n}", name.replace(" ", "_"), [of(m, k), of(n, k), of(n)])
            for name in ("linear", "packed linear")
            for m, k, n in LAYERS
        ),
        Row(
            "attention of 32 heads to 8x4096 keys",
            "decode",
            [of(1, 32, 1, 128), *[of(1, 8, 4096, 128)] * 2],
        ),
    ],
    "weights": [row for size in LAYERS for row in quantised_rows(*size)],
    "linalg": [
        against_numpy("solve 1000", "solve", definite(1000, 1000), of(1000, dtype="float64")),
        *(against_numpy(f"{it} 1000", it, definite(1000, 1000)) for it in ("cholesky", "eigh")),
        *(against_numpy(f"{it} 1000", it, of(1000, 1000, dtype="float64")) for it in ("qr", "svd")),
        against_numpy(
            "solve 10000 of 4x4", "solve", definite(10_000, 4, 4), of(10_000, 4, 1, dtype="float64")
        ),
    ],
    "fft": [
        *(
            against_numpy(f"fft {length} {dtype}", "fft", of(length, dtype=dtype))
            for dtype in ("complex64", "complex128")
            for length in (400, 4096, M, 1_000_003)
        ),
        against_numpy("rfft 3000 of 400 float32", "rfft", of(3000, 400)),
    ],
    # Shapes, views and dtypes on which a library tuned for the rows above might fall down.
    "cliffs": [
        Row("add 1Mx3 and a row", "add", [of(M, 3), of(3)]),
        Row("add 1Mx3 and a column", "add", [of(M, 3), of(M, 1)]),
        Row("sum 1Mx3 axis 0", "sum_axis_0", [of(M, 3)]),
        Row("sum 1Mx3 axis 1", "sum_axis_1", [of(M, 3)]),
        Row("add 2048x2048 and a row", "add", [of(2048, 2048), of(2048)]),
        Row("add 2048x2048 and a column", "add", [of(2048, 2048), of(2048, 1)]),
        Row("add 4M stepped", "add_stepped", [of(8 * M)] * 2),
        Row("add 4M reversed", "add_reversed", [of(4 * M)] * 2),
        Row("add 2048x2048 transposed", "add_transposed", [of(2048, 2048)] * 2),
        Row("add 1000003", "add", [of(1_000_003)] * 2),
        matmul(1009, 1009, 1009),
        *(
            row
            for dtype in ("float16", "int64", "uint8")
            for row in (
                Row(f"add 4M {dtype}", "add", [of(4 * M, dtype=dtype)] * 2),
                Row(f"sum 4M {dtype}", "sum", [of(4 * M, dtype=dtype)]),
            )
        ),
        Row("matmul 100000 of 4x4", "matmul", [of(100_000, 4, 4)] * 2),
        Row("where 4M", "where", [of(4 * M, dtype="bool", high=2), of(4 * M), of(4 * M)]),
        Row("take 1M of 1M", "take", [of(M), of(M, dtype="int64", high=M)]),
        Row("take 8192 rows", "take", [of(30_000, 384), of(8192, dtype="int64", high=30_000)]),
        Row("concat 2048x2048", "concat", [of(2048, 2048)] * 2),
        Row("concat 1Mx3", "concat", [of(M, 3)] * 2),
        Row("argsort 1M", "argsort", [of(M)]),
    ],
    "loops": [
        Row(f"stencil 1000 steps 256x256 {dtype}", "stencil", [of(256, 256, dtype=dtype)])
        for dtype in ("float64", "float32")
    ],
    "files": [
        Row("read npy 16M", "read_npy", [of(16 * M)]),
        Row("read npy 1000", "read_npy", [of(1000)]),
        Row("map npy 1000", "map_npy", [of(1000, dtype="uint8")]),
        Row("map npy 3G", "map_npy", [of(3072 * M, dtype="uint8")]),
    ],
}

# The groups that only NumPy is asked to do.
NUMPY_ONLY = {"cliffs", "loops", "files"}
