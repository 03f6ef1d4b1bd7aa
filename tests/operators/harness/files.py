"""A case's files: those of the ONNX project's layout, and its tolerances."""

import numpy as np
from onnx import TensorProto, numpy_helper

from .case import Tolerance
from .oracle import IN_FLOAT32
from .values import encode, leaves

# A sum that cancels is only as exact as its terms, for which the largest output stands.
TOLERANCES = {
    TensorProto.DOUBLE: Tolerance(relative=1e-10, of_largest=1e-12),
    TensorProto.FLOAT: Tolerance(relative=1e-4, of_largest=1e-5),
    TensorProto.FLOAT16: Tolerance(relative=2**-9, of_largest=2**-10),
    TensorProto.BFLOAT16: Tolerance(relative=2**-6, of_largest=2**-7),
}


def files_of(case, model, feeds, answer):
    for info, type_ in zip(model.graph.output, answer.types, strict=True):
        if not info.type.WhichOneof("value"):
            info.type.CopyFrom(type_)
    inputs = [encode(feeds[it.name], it.type) for it in model.graph.input if it.name in feeds]
    outputs = [encode(*it) for it in zip(answer.outputs, answer.types, strict=True)]
    files = {"model.onnx": model.SerializeToString()}
    for role, messages in (("input", inputs), ("output", outputs)):
        for index, message in enumerate(messages):
            files[f"test_data_set_0/{role}_{index}.pb"] = message.SerializeToString()
    lines = [tolerance_line(it, case.tolerance or Tolerance(), answer.source) for it in outputs]
    files["tolerances.txt"] = "".join(lines).encode()
    return files


def tolerance_line(output, extra, source):
    """The relative and the absolute error that each element of an output may have."""
    tensors = list(leaves(output))
    code = tensors[0].data_type if tensors else None
    usual = TOLERANCES.get(
        TensorProto.FLOAT if (code, source) == (TensorProto.DOUBLE, IN_FLOAT32) else code
    )
    if usual is None:
        return f"0 {extra.steps}\n"
    values = np.concatenate([numpy_helper.to_array(it).astype(float).ravel() for it in tensors])
    largest = float(np.abs(values[np.isfinite(values)]).max(initial=0))
    absolute = extra.absolute + (usual.of_largest + extra.of_largest) * largest
    return f"{usual.relative + extra.relative} {absolute}\n"
