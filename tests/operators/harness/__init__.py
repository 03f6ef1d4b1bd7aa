"""What a generator of cases uses."""

import os

# ONNX Runtime reports its use to its maker unless this is set before it loads.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

from .case import Case, Graph, Node, Typed, Weight
from .draw import BFLOAT16, FLOATS, INTEGERS, SIGNED, UNSIGNED, WITH_STRINGS, Draw, ints, is_float
from .registry import MICROSOFT, ML, generator
from .text import graph

__all__ = [
    "BFLOAT16",
    "FLOATS",
    "INTEGERS",
    "MICROSOFT",
    "ML",
    "SIGNED",
    "UNSIGNED",
    "WITH_STRINGS",
    "Case",
    "Draw",
    "Graph",
    "Node",
    "Typed",
    "Weight",
    "generator",
    "graph",
    "ints",
    "is_float",
]
