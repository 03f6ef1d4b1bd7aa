"""Graphs that are written as text."""

import re

import numpy as np
import onnx

from .case import Graph, Weight


def graph(text, **values):
    """Nodes in ONNX's syntax, apart by semicolons. Numbers and capitals are initializers."""

    def name(number):
        values[f"N{len(values)}"] = np.float32(number[0])
        return f"N{len(values) - 1}"

    lines = [re.sub(r"(?<=[( ])-?\d[\d.e-]*(?=[,)][^>]*$)", name, it) for it in text.split(";")]
    nodes = [onnx.parser.parse_node(it.strip()) for it in lines]
    used = {it for node in nodes for it in node.input}
    inputs = {key: it if key.islower() else Weight(it) for key, it in values.items() if key in used}
    return Graph(nodes, inputs, ["y"])
