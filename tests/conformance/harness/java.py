"""Java expressions, written in Python: `Axes.of(1).keepDims()` builds that call.

Plain values stand for themselves. An `int` is a Java `int` if it fits and otherwise a `long`, a
NumPy scalar is the primitive of its width, an array of one axis is a primitive array, a list is an
array of objects, and a dtype is a `DType`.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np


class Expression:
    """Anything that a method can be called on."""

    def __getattr__(self, method: str) -> Callable[..., "Call"]:
        if method.startswith("_"):
            raise AttributeError(method)
        return partial(Call, self, method)


class Class(Expression):
    def __init__(self, name: str) -> None:
        self.name = name


class Constant(Expression):
    def __init__(self, owner: Class, name: str) -> None:
        self.owner, self.name = owner, name


class Call(Expression):
    def __init__(self, target: Expression, method: str, *arguments: Any) -> None:
        self.target, self.method, self.arguments = target, method, arguments


class Whole(Expression):
    """A row-major tensor made from an array. Afterwards it must hold what the array does."""

    def __init__(self, array: np.ndarray) -> None:
        self.array = array


class Twin(Expression):
    """A value that Java and NumPy each spell in their own way."""

    def __init__(self, java: Any, numpy: Any) -> None:
        self.java, self.numpy = java, numpy


Tensor = Class("io.tensorscope.Tensor")
DType = Class("io.tensorscope.DType")
Shape = Class("io.tensorscope.Shape")
Axes = Class("io.tensorscope.Axes")
Index = Class("io.tensorscope.Index")
Linalg = Class("io.tensorscope.linalg.Linalg")
Fft = Class("io.tensorscope.fft.Fft")


def long(value: int) -> Twin:
    """A Java `long`, however small, which is a Python integer to NumPy."""
    return Twin(np.int64(value), value)


def single(value: float) -> Twin:
    """A Java `float`, which is a Python float to NumPy."""
    return Twin(np.float32(value), float(np.float32(value)))


def ints(values: Any) -> Twin:
    return Twin(np.array(values, np.int32), tuple(values))


def longs(values: Any) -> Twin:
    return Twin(np.array(values, np.int64), tuple(values))


def shape_of(values: Any) -> Twin:
    return Twin(Shape.of(longs(values)), tuple(values))


def spellings(shape: tuple[int, ...]) -> list[list[Any]]:
    """The last arguments of each overload that takes a shape. `spelled` reads them back."""
    return [[longs(shape)], [shape_of(shape)], [*shape]]


def spelled(arguments: tuple[Any, ...]) -> tuple[int, ...]:
    return arguments[0] if arguments and isinstance(arguments[0], tuple) else arguments


def list_of(values: list[Any]) -> Twin:
    java = Class("java.util.Arrays").asList(*([values] if values else []))
    return Twin(java, for_numpy(values))


def constant(enum: str, name: str) -> Twin:
    """A constant of a public enum, which NumPy knows by its name in lower case."""
    return Twin(Constant(Class(f"io.tensorscope.{enum}"), name.upper()), name)


def for_numpy(value: Any) -> Any:
    """What the oracle is given for an argument."""
    if isinstance(value, list):
        return [for_numpy(item) for item in value]
    return value.numpy if isinstance(value, Twin) else value


def source(value: Any, full: bool) -> str:
    """The expression as text. An input shows its elements if they are few or `full` is set."""
    match value:
        case Twin():
            return source(value.java, full)
        case Class():
            return value.name.rpartition(".")[2]
        case Constant():
            return f"{source(value.owner, full)}.{value.name}"
        case Call():
            arguments = ", ".join(source(argument, full) for argument in value.arguments)
            return f"{source(value.target, full)}.{value.method}({arguments})"
        case Whole():
            array = value.array
            return f"{array.dtype}{list(array.shape)}{source(array.ravel(), full)}"
        case np.ndarray():
            return f"{{{str(value.tolist())[1:-1]}}}" if full or value.size <= 8 else "{…}"
        case list():
            return f"{{{', '.join(source(item, full) for item in value)}}}"
        case str():
            return f'"{value}"'
        case None:
            return "null"
    return str(value).lower()
