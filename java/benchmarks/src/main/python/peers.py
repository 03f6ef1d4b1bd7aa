"""The libraries that we are timed against. To add one, list it here and name it in rows.JOBS."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

# ONNX Runtime reports its use to its maker unless this is set before it loads.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import numpy as np
import onnx
import onnxruntime
import torch
from rows import JOBS, ORT, Array, Row, diffuse

THREADS = int(os.environ["OMP_NUM_THREADS"])
OPSET = 20


@dataclass(frozen=True)
class Call:
    """An expression, and the names that it sees. Its result is something that np.asarray takes."""

    expression: str
    namespace: dict[str, Any]

    def result(self) -> Array:
        return np.asarray(eval(self.expression, self.namespace))


@dataclass(frozen=True)
class Peer:
    name: str
    version: str
    # Takes the peer's text from rows.JOBS, the inputs and the row's folder. This is not timed.
    prepare: Callable[[str, dict[str, Array], Path], Call]


def numpy_call(text: str, inputs: dict[str, Array], folder: Path) -> Call:
    return Call(text, {"np": np, "diffuse": diffuse, "file": folder / "a.npy", **inputs})


def torch_call(text: str, inputs: dict[str, Array], folder: Path) -> Call:
    torch.set_grad_enabled(False)
    tensors = {name: torch.from_numpy(array) for name, array in inputs.items()}
    return Call(text, {"torch": torch, "F": torch.nn.functional, **tensors})


def open_session(model: str | bytes, is_exact: bool = False) -> Any:
    """Unless it `is_exact`, its products of bytes saturate on a processor without VNNI."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = THREADS
    options.log_severity_level = 3
    options.add_session_config_entry("session.x64quantprecision", str(int(is_exact)))
    return onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])


def onnxruntime_call(text: str, inputs: dict[str, Array], folder: Path) -> Call:
    """Runs the row's model, or if there is text, the graph that has it as its body."""
    session = open_session(
        graph_of(text, inputs) if text else str((folder / "model.onnx").resolve())
    )
    feeds = dict(zip((it.name for it in session.get_inputs()), inputs.values(), strict=False))
    outputs = [session.get_outputs()[0].name]
    return Call("run(outputs, feeds)[0]", {"run": session.run, "outputs": outputs, "feeds": feeds})


def graph_of(body: str, inputs: dict[str, Array]) -> bytes:
    """A model that takes the inputs and gives `y`. Those that it names in capitals are weights."""
    graph = onnx.parser.parse_graph(f"row () => () {{ {body} }}")
    for name, array in inputs.items():
        if any(name.upper() in node.input for node in graph.node):
            graph.initializer.append(onnx.numpy_helper.from_array(array, name.upper()))
            continue
        dtype = onnx.helper.np_dtype_to_tensor_dtype(array.dtype)
        graph.input.append(onnx.helper.make_tensor_value_info(name, dtype, array.shape))
    graph.output.append(onnx.helper.make_empty_tensor_value_info("y"))
    model = onnx.helper.make_model_gen_version(
        graph, opset_imports=[onnx.helper.make_opsetid("", OPSET)]
    )
    return bytes(model.SerializeToString())


PEERS = [
    Peer("NumPy", np.__version__, numpy_call),
    Peer("PyTorch", torch.__version__, torch_call),
    Peer(ORT, onnxruntime.__version__, onnxruntime_call),
]


def reference(row: Row, inputs: dict[str, Array], folder: Path) -> Array:
    """The result that a library on the JVM must give: that of the first peer that does the job."""
    ways = JOBS[row.job]
    peer = next(peer for peer in PEERS if peer.name in ways)
    return peer.prepare(ways[peer.name], inputs, folder).result()
