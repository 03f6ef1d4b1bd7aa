"""What a generator returns: a node or a graph, with its inputs."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import onnx
from onnx import AttributeProto, helper, numpy_helper

from .values import type_of

# The standard's opset in the model of a node from another domain.
COMPANION_OPSET = 21
IR_VERSION = 10


@dataclass
class Weight:
    """An input that is an initializer."""

    value: Any


@dataclass
class Typed:
    """An input whose value does not tell its type: an optional, or an empty sequence or map."""

    value: Any
    type: onnx.TypeProto


class Case:
    tolerance = None
    fault = None
    expected = None
    reference_fault = None
    runtime_opset = None

    def within(self, reason, *, relative=0.0, absolute=0.0, of_largest=0.0, steps=0):
        """Widens the tolerance: of floats by the first three, and of integers by `steps`."""
        assert reason
        self.tolerance = Tolerance(relative, absolute, of_largest, steps)
        return self

    def runtime_is_wrong(self, reason, *, when=True, expected=None):
        """Takes the answer from `onnx.reference`, or from `expected`, a list of the outputs."""
        assert reason
        if when:
            self.fault, self.expected = reason, expected
        return self

    def reference_is_wrong(self, reason):
        """Where ONNX Runtime has no kernel for float64, takes its answer in float32."""
        self.reference_fault = reason
        return self

    def runtime_needs(self, opset):
        """Asks ONNX Runtime in float32, at an opset whose version differs only in dtypes."""
        self.runtime_opset = opset
        return self

    def build(self, operator, opset):
        """The model, and the values of its inputs by name."""
        raise NotImplementedError


@dataclass(frozen=True)
class Tolerance:
    relative: float = 0.0
    absolute: float = 0.0
    of_largest: float = 0.0
    steps: int = 0


class Node(Case):
    """One node of the generator's operator. An input or an attribute of None is left out.

    `outputs` is their number, or a list that says of each whether the node names it.
    """

    def __init__(self, *inputs, outputs=1, **attributes):
        self.inputs, self.attributes = list(inputs), attributes
        self.outputs = [True] * outputs if isinstance(outputs, int) else outputs
        while self.inputs and self.inputs[-1] is None:
            self.inputs.pop()

    def build(self, operator, opset):
        names = ["" if it is None else f"x{index}" for index, it in enumerate(self.inputs)]
        outputs = [f"y{index}" if it else "" for index, it in enumerate(self.outputs)]
        node = helper.make_node(operator.name, names, outputs, domain=operator.domain)
        node.attribute.extend(attribute(*it) for it in self.attributes.items() if it[1] is not None)
        given = {name: it for name, it in zip(names, self.inputs, strict=True) if name}
        return Graph([node], given, [it for it in outputs if it]).build(operator, opset)


class Graph(Case):
    """Nodes with the names of their outputs, or a whole `ModelProto`; and inputs by name."""

    def __init__(self, source, inputs, outputs=()):
        self.source, self.inputs, self.outputs = source, inputs, outputs

    def build(self, operator, opset):
        given = {name: it for name, it in self.inputs.items() if not isinstance(it, Weight)}
        feeds = {name: plain(it) for name, it in given.items()}
        if isinstance(self.source, onnx.ModelProto):
            return self.source, feeds
        inputs = [
            helper.make_value_info(name, it.type if isinstance(it, Typed) else type_of(feeds[name]))
            for name, it in given.items()
        ]
        weights = [
            it.value if isinstance(it.value, onnx.TensorProto) else tensor_proto(it.value)
            for it in self.inputs.values()
            if isinstance(it, Weight)
        ]
        outputs = [helper.make_empty_tensor_value_info(name) for name in self.outputs]
        graph = helper.make_graph(self.source, "case", inputs, outputs, weights)
        names = [name for name in self.inputs if name not in given]
        for weight, name in zip(graph.initializer, names, strict=True):
            weight.name = name
        opsets = {it.domain: 1 for it in self.source}
        opsets |= {"": COMPANION_OPSET} | {operator.domain: opset}
        imports = [helper.make_opsetid(*it) for it in opsets.items()]
        return helper.make_model(graph, opset_imports=imports, ir_version=IR_VERSION), feeds


def plain(value):
    """A value as the oracles take it, with its strings as objects."""
    if isinstance(value, Typed):
        return plain(value.value)
    if isinstance(value, list):
        return [plain(it) for it in value]
    if value is None or isinstance(value, dict):
        return value
    array = np.asarray(value)
    return array.astype(object) if array.dtype.kind == "U" else array.copy()


def tensor_proto(value):
    return numpy_helper.from_array(plain(value))


def attribute(name, value):
    """An array stands for a tensor, a dtype for its code, and an empty list for one of integers."""
    if isinstance(value, np.ndarray):
        value = tensor_proto(value)
    elif isinstance(value, np.dtype):
        value = helper.np_dtype_to_tensor_dtype(value)
    elif isinstance(value, list) and not value:
        return helper.make_attribute(name, value, attr_type=AttributeProto.INTS)
    return helper.make_attribute(name, value)
