"""Tensors from a shape and a rule."""

import math
from typing import Any

import numpy as np
from harness.cases import Case, Cases, Oracle, cases
from harness.differences import cast, cast_scalar
from harness.dtypes import ALL, FLOAT32, FLOAT64, INT8
from harness.java import Call, Tensor, Twin, constant, long, longs, shape_of, spelled, spellings
from harness.operands import LENGTHS, SCALARS, SHAPES, TASK_LENGTHS, Draw


@cases(zeros=np.zeros, ones=np.ones, empty=np.zeros)
def constant_tensors(draw: Draw, name: str, function: Oracle) -> Cases:
    """`empty` holds zeros, as old contents never show."""

    def oracle(dtype: np.dtype, *shape: Any) -> np.ndarray:
        return function(spelled(shape), dtype)

    for dtype in ALL:
        sized = [draw.folded(draw.choice(lengths)) for lengths in (LENGTHS, TASK_LENGTHS)]
        for shape in [*SHAPES, *sized, (1,) * 64]:
            yield Case(Call(Tensor, name, dtype, *draw.choice(spellings(shape))), oracle)
    for lengths in [(long(2), 3, 1), (2, long(3), long(1))]:
        yield Case(Call(Tensor, name, FLOAT32, *lengths), oracle)
    for shape in [(-1,), (2, -3), (1,) * 65, (2**62, 4), (2**32, 2**32), (0, 2**62, 4)]:
        yield Case(Call(Tensor, name, FLOAT32, longs(shape)), oracle)


@cases(zerosLike=np.zeros_like, onesLike=np.ones_like, emptyLike=np.zeros_like)
def alike(draw: Draw, name: str, oracle: Oracle) -> Cases:
    for x in draw.assorted(large=0):
        yield Case(Call(Tensor, name, x), oracle)


def full_oracle(dtype: np.dtype, shape: tuple[int, ...], value: Any) -> np.ndarray:
    result = np.zeros(shape, dtype)
    result[...] = cast_scalar(value, dtype)
    return result


@cases("full")
def full(draw: Draw) -> Cases:
    for dtype in ALL:
        for value in SCALARS:
            shape = draw.choice([*SHAPES, draw.folded(draw.choice(LENGTHS))])
            yield Case(Tensor.full(dtype, shape_of(shape), value), full_oracle)
        yield Case(Tensor.full(dtype, shape_of((2,)), Twin(np.float32(1.5), 1.5)), full_oracle)


@cases("fullLike")
def full_like(draw: Draw) -> Cases:
    for x in draw.assorted(large=0):
        call = Tensor.fullLike(x, draw.choice([*SCALARS, Twin(np.float32(1.5), 1.5)]))
        yield Case(call, lambda x, value: full_oracle(x.dtype, x.shape, value))


def arange_oracle(*arguments: Any) -> np.ndarray:
    if isinstance(arguments[0], np.dtype):
        return np.arange(*arguments[1:], dtype=arguments[0])
    return np.arange(*arguments)


@cases("arange")
def arange(draw: Draw) -> Cases:
    integers = [(0, 0, 1), (0, 2, 1), (5, 0, 1), (5, 0, -2), (-3, 9, 4), (0, 5, 0), (100, 300, 7)]
    integers += [(0, 513, 1), (7, 2**16 + 9, 1), (2**40, 2**40 + 9, 2), (200, 0, -50)]
    reals = [(0.0, 1.0, 0.1), (1.0, -1.0, -0.3), (0.5, 9.0, 1.5), (0.0, 1.0, 0.0), (2.0, 1.0, 1.0)]
    reals += [(0.0, math.inf, 1.0), (math.nan, 1.0, 1.0), (0.0, 1.0, math.inf), (0.0, 70.0, 1e-3)]
    for bounds in [*integers, *reals]:
        kinds = [bounds, [*map(long, bounds)]] if bounds in integers else [bounds]
        for start, stop, step in kinds:
            yield Case(Tensor.arange(start, stop, step), arange_oracle)
            for dtype in ALL:
                yield Case(Tensor.arange(dtype, start, stop, step), arange_oracle)
    for kind in (int, long, float):
        for start, stop in [(0, 5), (-3, 4), (4, -3), (0, 0)]:
            yield Case(Tensor.arange(kind(stop)), arange_oracle)
            yield Case(Tensor.arange(kind(start), kind(stop)), arange_oracle)


def linspace_oracle(*arguments: Any) -> np.ndarray:
    if not isinstance(arguments[0], np.dtype):
        return np.linspace(*arguments)
    dtype, values = arguments[0], np.linspace(*arguments[1:])
    return cast(np.floor(values) if dtype.kind in "iu" else values, dtype)


@cases("linspace")
def linspace(draw: Draw) -> Cases:
    ends = [(0.0, 1.0), (5.0, -5.0), (0.1, 0.1), (-2.5, 300.0), (0.0, 1e-320), (0.0, math.inf)]
    yield Case(Tensor.linspace(-3, 2**31 - 1, 11), linspace_oracle)
    for start, stop in ends:
        for count in (-1, 0, 1, 2, 7, 513, 2**16 + 1):
            for kind in (int, long):
                yield Case(Tensor.linspace(start, stop, kind(count)), linspace_oracle)
                for dtype in draw.some(ALL, 3):
                    call = Tensor.linspace(dtype, start, stop, kind(count), draw.random() < 0.5)
                    yield Case(call, linspace_oracle)


@cases("eye")
def eye(draw: Draw) -> Cases:
    def oracle(dtype: np.dtype, *arguments: int) -> np.ndarray:
        return np.eye(*arguments, dtype=dtype)

    for dtype in ALL:
        for kind in (int, long):
            for size in (-1, 0, 1, 4, 67):
                yield Case(Tensor.eye(dtype, kind(size)), oracle)
            for _ in range(10):
                arguments = draw.randrange(7), draw.randrange(7), draw.randint(-8, 8)
                yield Case(Tensor.eye(dtype, *map(kind, arguments)), oracle)


@cases(tril=np.tril, triu=np.triu)
def triangle(draw: Draw, name: str, oracle: Oracle) -> Cases:
    for x in draw.assorted():
        # A vector stands for a square matrix.
        if x.numpy.ndim != 1 or x.numpy.size < 600:
            k = draw.choice([(), (draw.randint(-5, 5),), (draw.choice([-(2**40), 2**40]),)])
            yield Case(Call(x, name, *k), oracle)


def meshgrid_oracle(*arguments: Any) -> Any:
    if arguments and isinstance(arguments[0], str):
        return np.meshgrid(*arguments[1:], indexing=arguments[0])
    return np.meshgrid(*arguments)


@cases("meshgrid")
def meshgrid(draw: Draw) -> Cases:
    orders = [[], [constant("GridIndexing", "xy")], [constant("GridIndexing", "ij")]]
    for dtype in ALL:
        for count in range(5):
            shapes = draw.choices([(), (0,), (1,), (3,), (4,), (9,), (2, 3)], k=count)
            dtypes = [dtype, dtype, INT8, FLOAT64]
            vectors = [draw.tensor(draw.choice(dtypes), shape) for shape in shapes]
            for order in orders:
                yield Case(Tensor.meshgrid(*order, *vectors), meshgrid_oracle)
