"""Where a case's answer comes from."""

import warnings
from dataclasses import dataclass

import numpy as np
import onnx
import onnxruntime
from onnx import TensorProto, numpy_helper
from onnx.reference import ReferenceEvaluator
from onnxruntime.capi import onnxruntime_pybind11_state as runtime_errors

from .case import Node, plain
from .draw import BFLOAT16
from .values import parse_type, type_of

RUNTIME = "ONNX Runtime"
NO_KERNEL = "onnx.reference, as ONNX Runtime has no kernel"
IN_FLOAT32 = "ONNX Runtime in float32, as it has no kernel for the dtype"
HALVES = (TensorProto.FLOAT16, TensorProto.BFLOAT16)
# The latest that ONNX Runtime loads.
RUNTIME_OPSET = 28

onnxruntime.set_default_logger_severity(4)


@dataclass
class Answer:
    outputs: list
    types: list[onnx.TypeProto]
    source: str


def answer(case, model, feeds):
    if case.expected is not None:
        return typed(model, case.expected, f"the generator, as {case.fault}")
    if case.fault:
        return ask_reference(model, feeds, f"onnx.reference, as {case.fault}")
    if case.runtime_opset and (single := ask_in_float32(case, model, feeds)):
        return single
    if any(it.version > RUNTIME_OPSET for it in model.opset_import):
        return ask_reference(model, feeds, NO_KERNEL)
    try:
        if not any(map(is_bfloat16, feeds.values())):
            return ask_runtime(model, feeds)
    except runtime_errors.NotImplemented:
        pass
    return ask_in_float32(case, model, feeds) or ask_reference(model, feeds, NO_KERNEL)


def is_bfloat16(value):
    return getattr(value, "dtype", None) == BFLOAT16


def ask_in_float32(case, model, feeds):
    """The answer for a node of half floats, rounded once. The reference rounds at every step."""
    if not isinstance(case, Node) or model.graph.node[0].op_type == "BitCast":
        return None
    replaced = HALVES + (TensorProto.DOUBLE,) * bool(case.reference_fault or case.runtime_opset)
    changed = onnx.ModelProto()
    changed.CopyFrom(model)
    changed.opset_import[0].version = case.runtime_opset or model.opset_import[0].version
    feeds = dict(feeds)
    for info in changed.graph.input:
        if info.type.tensor_type.elem_type in replaced:
            info.type.tensor_type.elem_type = TensorProto.FLOAT
            feeds[info.name] = feeds[info.name].astype(np.float32)
    for weight in changed.graph.initializer:
        if weight.data_type in replaced:
            array = numpy_helper.to_array(weight).astype(np.float32)
            weight.CopyFrom(numpy_helper.from_array(array, weight.name))
    if changed == model or model.graph.node[0].domain:
        return None
    try:
        single = ask_runtime(changed, feeds)
    except runtime_errors.NotImplemented:
        return None
    return typed(model, single.outputs, IN_FLOAT32) if single.source == RUNTIME else None


def ask_runtime(model, feeds):
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    session = onnxruntime.InferenceSession(model.SerializeToString(), options)
    types = [it.type for it in session.get_outputs()]
    if "tensor(bfloat16)" in types:
        return ask_reference(model, feeds, NO_KERNEL)
    return Answer(session.run(None, feeds), list(map(parse_type, types)), RUNTIME)


def ask_reference(model, feeds, source):
    copies = {name: plain(it) for name, it in feeds.items()}
    with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
        return typed(model, ReferenceEvaluator(model).run(None, copies), source)


def typed(model, outputs, source):
    """The standard's rules give the types, since the reference may compute in wider ones."""
    outputs = [plain(it) for it in outputs]
    inferred = onnx.shape_inference.infer_shapes(model).graph.output
    types = []
    for info, value in zip(inferred, outputs, strict=True):
        if info.type.tensor_type.elem_type:
            info.type.tensor_type.ClearField("shape")
        elif info.type.WhichOneof("value") in (None, "tensor_type"):
            info.type.CopyFrom(type_of(value, with_shape=False))
        types.append(info.type)
    return Answer(outputs, types, source)
