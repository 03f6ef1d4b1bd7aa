"""Questions about dtypes and shapes."""

import itertools
from typing import Any

import numpy as np
from harness.cases import Case, Cases, Oracle, cases
from harness.dtypes import ALL, BFLOAT16, FLOAT16, PAIRS, finfo, is_float
from harness.java import Call, DType, Shape, constant, longs, shape_of, spelled
from harness.operands import SHAPES, Draw

KINDS = ["bool", "signed_integer", "unsigned_integer", "integral", "real_floating", "numeric"]
KINDS += ["complex_floating"]


@cases("resultType")
def result_type(draw: Draw) -> Cases:
    for count in (0, 1, 2, 3):
        for dtypes in itertools.product(ALL, repeat=count):
            yield Case(DType.resultType(*dtypes), np.result_type)


@cases("canCast")
def can_cast(draw: Draw) -> Cases:
    for source, target in PAIRS:
        yield Case(Call(source, "canCast", target), np.can_cast)


@cases("isdtype")
def isdtype(draw: Draw) -> Cases:
    def oracle(dtype: np.dtype, kind: str) -> bool:
        """NumPy refuses to classify `bfloat16`."""
        return np.isdtype(FLOAT16 if dtype == BFLOAT16 else dtype, kind.replace("_", " "))

    for dtype, kind in itertools.product(ALL, KINDS):
        yield Case(Call(dtype, "isdtype", constant("DType$Kind", kind)), oracle)


def float_limits(dtype: np.dtype) -> list[Any]:
    info = finfo(dtype)
    return [info.bits, *map(float, (info.eps, info.min, info.max, info.smallest_normal))]


def integer_limits(dtype: np.dtype) -> list[Any]:
    info = np.iinfo(FLOAT16 if is_float(dtype) else dtype)
    return [info.bits, info.min, info.max]


@cases(finfo=float_limits, iinfo=integer_limits, itemSize=lambda dtype: dtype.itemsize)
def limits(draw: Draw, name: str, oracle: Oracle) -> Cases:
    for dtype in ALL:
        yield Case(Call(dtype, name), oracle)


@cases(
    dtype=lambda x: x.dtype,
    shape=np.shape,
    rank=np.ndim,
    size=np.size,
    isReadOnly=lambda x: not x.flags.writeable,
)
def attributes(draw: Draw, name: str, oracle: Oracle) -> Cases:
    for x in draw.operands(draw.choice(ALL), large=0):
        yield Case(Call(x, name), oracle)


@cases("broadcastShapes")
def broadcast_shapes(draw: Draw) -> Cases:
    for _ in range(300):
        count = draw.randrange(4)
        shapes = [draw.choices([0, 1, 1, 1, 3, 3], k=draw.randrange(4)) for _ in range(count)]
        yield Case(Shape.broadcastShapes(*map(shape_of, shapes)), np.broadcast_shapes)


@cases("shape")
def shapes(draw: Draw) -> Cases:
    for shape in SHAPES:
        for lengths in ([longs(shape)], shape):
            yield Case(Shape.of(*lengths), lambda *lengths: spelled(lengths))
        yield Case(shape_of(shape).rank(), len)
        yield Case(shape_of(shape).size(), lambda shape: np.empty(shape).size)
        yield Case(shape_of(shape).toArray(), lambda shape: np.array(shape, np.int64))
        yield Case(shape_of(shape).get(draw.axis(len(shape))), tuple.__getitem__)
        yield Case(shape_of(shape).toString(), list)
    for dtype in ALL:
        yield Case(Call(dtype, "toString"), str)
