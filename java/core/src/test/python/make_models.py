"""Writes the small models of OnnxModelTest into the test resources."""

from pathlib import Path

import numpy as np
import onnx
from onnx import GraphProto, NodeProto, TensorProto, ValueInfoProto, helper, numpy_helper

FOLDER = Path(__file__).resolve().parents[1] / "resources/io/tensorscope/onnx"


def port(
    name: str, shape: list[int | str | None] | None, code: int = TensorProto.FLOAT
) -> ValueInfoProto:
    return helper.make_tensor_value_info(name, code, shape)


def node(op: str, inputs: str, output: str) -> NodeProto:
    return helper.make_node(op, inputs.split(), [output])


def weight(name: str, values: list[int], dtype: str = "float32") -> TensorProto:
    return numpy_helper.from_array(np.array(values, dtype), name)


def save(graph: GraphProto, *, external: bool = False) -> None:
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 18)], ir_version=10)
    data = FOLDER / f"{graph.name}.data"
    data.unlink(missing_ok=True)
    onnx.save(
        model,
        FOLDER / f"{graph.name}.onnx",
        save_as_external_data=external,
        location=data.name,
        size_threshold=0,
    )


def affine(name: str) -> GraphProto:
    nodes = [
        helper.make_node("Mul", ["x", "w"], ["scaled"], name="scale"),
        node("Add", "scaled shift", "y"),
        node("Identity", "x", "same"),
    ]
    inputs = [port("x", ["batch", 3]), port("shift", None)]
    outputs = [port("y", [None, 3]), port("w", [3]), port("same", ["batch", 3])]
    return helper.make_graph(nodes, name, inputs, outputs, [weight("w", [1, 2, 3])])


def chain() -> GraphProto:
    """A run takes long, and only its last node needs much memory."""
    links = 4000
    names = ["x", *(np.base_repr(link, 36) for link in range(links))]
    nodes = [node("Neg", names[link], names[link + 1]) for link in range(links)]
    nodes.append(node("Tile", f"{names[-1]} times", "y"))
    times = weight("times", [64], "int64")
    return helper.make_graph(nodes, "chain", [port("x", [None])], [port("y", [None])], [times])


def main() -> None:
    save(affine("affine"))
    save(affine("external"), external=True)
    save(chain())
    x, places = port("x", [None]), port("y", [1, None], TensorProto.INT64)
    save(helper.make_graph([node("NonZero", "x", "y")], "nonzero", [x], [places]))
    nodes = [node("Det", "x", "a"), node("Acos", "a", "y")]
    save(helper.make_graph(nodes, "unsupported", [x], [port("y", [], TensorProto.STRING)]))


if __name__ == "__main__":
    main()
