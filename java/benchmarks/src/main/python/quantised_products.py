"""Models of one product with a quantised weight, which we and ONNX Runtime both load."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import onnx
from onnx import helper, numpy_helper

FOLDER = Path(__file__).resolve().parents[5] / "build/models/products"
BLOCK = 32


def save(name: str, node: onnx.NodeProto, types: Sequence[int], **weights: np.ndarray) -> Path:
    """A model of one node from `x` to `y`, which have these types."""
    x, y = (helper.make_tensor_value_info(*it, None) for it in zip("xy", types, strict=True))
    initializers = [numpy_helper.from_array(value, key) for key, value in weights.items()]
    opsets = [helper.make_opsetid("", 21), helper.make_opsetid("com.microsoft", 1)]
    graph = helper.make_graph([node], name, [x], [y], initializers)
    FOLDER.mkdir(parents=True, exist_ok=True)
    path = FOLDER / f"{name}.onnx"
    onnx.save(helper.make_model(graph, opset_imports=opsets, ir_version=10), path)
    return path


def of_bytes(inputs: int, outputs: int) -> Path:
    """`MatMulInteger`. The weights keep to 7 bits, or ONNX Runtime's AVX2 sums would saturate."""
    weight = np.random.default_rng(0).integers(-64, 64, (inputs, outputs), np.int8)
    node = helper.make_node("MatMulInteger", ["x", "weight", "zero"], ["y"])
    types = [onnx.TensorProto.UINT8, onnx.TensorProto.INT32]
    return save(f"bytes-{inputs}-{outputs}", node, types, weight=weight, zero=np.array(9, np.uint8))


def of_blocks(inputs: int, outputs: int, bits: int, accuracy_level: int) -> Path:
    """`MatMulNBits`. At level 4 the input is quantised too."""
    random, blocks = np.random.default_rng(0), inputs // BLOCK
    node = helper.make_node(
        "MatMulNBits",
        ["x", "values", "scales"],
        ["y"],
        domain="com.microsoft",
        K=inputs,
        N=outputs,
        bits=bits,
        block_size=BLOCK,
        accuracy_level=accuracy_level,
    )
    return save(
        f"blocks-{inputs}-{outputs}-{bits}-{accuracy_level}",
        node,
        [onnx.TensorProto.FLOAT] * 2,
        values=random.integers(0, 256, (outputs, blocks, BLOCK * bits // 8), np.uint8),
        scales=random.uniform(0.01, 0.02, (outputs, blocks)).astype(np.float32),
    )
