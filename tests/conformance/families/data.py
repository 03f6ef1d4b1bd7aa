"""Elements on their way in and out, and from one tensor to another."""

import itertools
from typing import Any

import numpy as np
from harness.cases import Case, Cases, cases
from harness.differences import cast, cast_scalar
from harness.dtypes import (
    ALL,
    BFLOAT16,
    BOOL,
    FLOAT32,
    FLOAT64,
    HALVES,
    INT8,
    INT32,
    INT64,
    PAIRS,
    PRIMITIVES,
    UINT32,
    UINT64,
    finfo,
    is_float,
    part,
)
from harness.java import Call, Class, Constant, Tensor, Twin, list_of, longs, spelled, spellings
from harness.operands import LENGTHS, SCALARS, SHAPES, STREAMING_BYTES, Draw, edges, whole

from families.elementwise import overlapping

JAVA_TYPES = ["Boolean", "Byte", "Short", "Int", "Long", "Float", "Double"]
ARRAYS = {f"to{name}Array": dtype for name, dtype in zip(JAVA_TYPES, PRIMITIVES, strict=True)}


def byte_buffer(data: np.ndarray, order: str) -> Twin:
    """NumPy's side is the bytes and their order, `<` or `>`."""
    name = "LITTLE_ENDIAN" if order == "<" else "BIG_ENDIAN"
    java = Class("java.nio.ByteBuffer").wrap(data)
    return Twin(java.order(Constant(Class("java.nio.ByteOrder"), name)), (data, order))


def bits(dtype: np.dtype, order: str = "=") -> np.dtype:
    return np.dtype(f"{order}u{part(dtype).itemsize}")


def decoded(data: np.ndarray, order: str, dtype: np.dtype) -> np.ndarray:
    return data.view(bits(dtype, order)).astype(bits(dtype)).view(dtype)


def encoded(values: np.ndarray, order: str) -> np.ndarray:
    return values.ravel().view(bits(values.dtype)).astype(bits(values.dtype, order)).view(INT8)


def shaped(values: np.ndarray, *shape: Any) -> np.ndarray:
    return values.reshape(spelled(shape) if shape else -1).copy()


def raw(source: Any, dtype: np.dtype, *shape: Any) -> np.ndarray:
    data, order = source if isinstance(source, tuple) else (source, "<")
    return shaped(decoded(data, order, dtype), *shape)


def nested(values: np.ndarray) -> Any:
    return values.copy() if values.ndim == 1 else [nested(row) for row in values]


def objects(values: list[Any]) -> Call:
    """A Java list of values of several classes."""
    return Class("java.util.List").of(*values)


@cases("of")
def of(draw: Draw) -> Cases:
    for dtype in ALL:
        for shape in [*SHAPES, *(draw.folded(length) for length in draw.some(LENGTHS, 3))]:
            values, order = draw.values(dtype, shape), draw.choice("<>")
            # An empty `long...` means one axis, so rank 0 takes a `Shape`.
            for spelling in [[], *(spellings(shape) if shape else spellings(shape)[1:2])]:
                if dtype in PRIMITIVES:
                    yield Case(Tensor.of(values.flatten(), *spelling), shaped)
                yield Case(Tensor.of(encoded(values, "<"), dtype, *spelling), raw)
                buffer = byte_buffer(encoded(values, order), order)
                yield Case(Tensor.of(buffer, dtype, *spelling), raw)
    for shape in [(2,), (2, 2), (0,), (1,) * 65]:
        yield Case(Tensor.of(np.ones(3, FLOAT32), longs(shape)), shaped)
    yield Case(Tensor.of(np.ones(7, INT8), INT32), raw)


@cases("of")
def from_nested_arrays(draw: Draw) -> Cases:
    for dtype in PRIMITIVES:
        arrays = [nested(draw.values(dtype, shape)) for shape in [(1, 1), (3, 0), (2, 3, 4, 5)]]
        for array in [*arrays, [np.ones(2, dtype), np.ones(3, dtype)]]:
            yield Case(Tensor.of(array), np.array)
            yield Case(Tensor.asarray(array), np.array)


@cases("asarray")
def from_lists(draw: Draw) -> Cases:
    """A NumPy scalar is the boxed primitive of its width, so the two promote alike."""
    boxed = (BOOL, INT32, INT64, FLOAT32, FLOAT64)
    for first, second in itertools.product(boxed, repeat=2):
        rows = [list(draw.values(dtype, (700,))) for dtype in (first, first, second)]
        yield Case(Tensor.asarray(rows[0]), np.array)
        yield Case(Tensor.asarray(list_of([list_of(row) for row in rows[:2]])), np.array)
        yield Case(Tensor.asarray(Twin(objects(rows), rows)), np.array)
    for first, second in itertools.product(PRIMITIVES, repeat=2):
        rows = [draw.values(first, (3,)), draw.values(second, (3,))]
        yield Case(Tensor.asarray(Twin(objects(rows), rows)), np.array)
    for first, second in draw.some(PAIRS, 40):
        if BFLOAT16 not in (first, second):
            tensors = [draw.tensor(first, (2, 3)), draw.tensor(second, (2, 3))]
            yield Case(Tensor.asarray(list_of(tensors)), np.array)
    yield Case(Tensor.asarray(Twin(objects([]), [])), np.array)


@cases("toNestedArray")
def to_nested_array(draw: Draw) -> Cases:
    for code, dtype in zip("ZBSIJFD", PRIMITIVES, strict=True):
        for shape in [(5,), (3, 0), (0, 3), (2, 3, 4)]:
            array_class = Twin(Class("[" * len(shape) + code), dtype)
            call = draw.tensor(draw.choice([INT8, FLOAT64]), shape).toNestedArray(array_class)
            yield Case(call, lambda x, dtype: nested(cast(x, dtype)))


@cases("asarray")
def asarray(draw: Draw) -> Cases:
    for dtype in PRIMITIVES:
        yield Case(Tensor.asarray(edges(dtype).copy()), np.array)
    for x in draw.operands(FLOAT32, large=0):
        yield Case(Tensor.asarray(x), np.asarray)
    for dtype in (BOOL, INT32, INT64, FLOAT32, FLOAT64):
        for value in edges(dtype):
            yield Case(Tensor.asarray(value), np.asarray)
            yield Case(Tensor.scalar(value), np.asarray)


@cases("copy")
def copy(draw: Draw) -> Cases:
    for x in draw.assorted(large=len(ALL)):
        yield Case(x.copy(), np.copy)
    side = int((STREAMING_BYTES / 4) ** 0.5)
    for shape in [(side - 1, side), (side + 1, side)]:
        yield Case(draw.tensor(FLOAT32, shape, layout="transposed").copy(), np.copy)


@cases("astype")
def astype(draw: Draw) -> Cases:
    for source, target in PAIRS:
        yield Case(whole(edges(source)).astype(target), cast)
        for length in draw.some(LENGTHS, 2):
            yield Case(draw.tensor(source, draw.folded(length)).astype(target), cast)
    for x in draw.assorted(large=len(ALL)):
        yield Case(x.astype(draw.choice(ALL)), cast)


def around_ties(source: np.dtype, target: np.dtype) -> np.ndarray:
    """Midpoints of the target's floats and their neighbours, which rounding twice gets wrong."""
    info, odd = finfo(target), np.arange(1, 12, 2)
    if not is_float(source):
        shifts = range(8 * source.itemsize - info.nmant - 2)
        ties = [((2 << info.nmant) + int(n)) << shift for n in odd for shift in shifts]
        near = np.array([tie + step for tie in ties for step in (-1, 0, 1)], source)
        return np.concat([near, -near])
    normal = np.outer(1 + odd * float(info.eps) / 2, [1, 2.0**-9, 2.0**13]).ravel()
    least, top = float(info.smallest_subnormal), 2.0**info.maxexp * (1 - float(info.eps) / 4)
    ties = np.array([*normal, *(odd * least / 2), top], source)
    near = np.concat([np.nextafter(ties, 0), ties, np.nextafter(ties, np.inf)])
    return np.concat([near, -near])


@cases("astype")
def rounding(draw: Draw) -> Cases:
    for source in (INT32, INT64, UINT32, UINT64, FLOAT32, FLOAT64):
        for target in (*HALVES, FLOAT32):
            values = around_ties(source, target)
            yield Case(draw.view(values).astype(target), cast)
            for value in draw.some(values.tolist() if source in (INT64, FLOAT64) else [], 40):
                yield Case(draw.target(target, (3,)).fill(value), assigned)


@cases(**ARRAYS)
def to_array(draw: Draw, name: str, dtype: np.dtype) -> Cases:
    for x in draw.assorted(large=1):
        yield Case(Call(x, name), lambda x: cast(x, dtype).ravel())


def position(draw: Draw, shape: tuple[int, ...]) -> list[int]:
    """Like an axis, an index counts from either end and is now and then out of range."""
    return [draw.axis(length) for length in shape]


@cases(getFloat=FLOAT32, getDouble=FLOAT64, getLong=INT64, getBoolean=BOOL)
def get(draw: Draw, name: str, dtype: np.dtype) -> Cases:
    def oracle(x: np.ndarray, *index: int) -> Any:
        return cast(x[index], dtype).item()

    for x in draw.assorted(large=0):
        yield Case(Call(x, name, *position(draw, x.numpy.shape)), oracle)
        if x.numpy.size < 20:
            yield Case(Call(x, name), oracle)


@cases(setDouble=float, setLong=int, setBoolean=bool)
def set_one(draw: Draw, name: str, kind: type) -> Cases:
    def oracle(x: np.ndarray, value: Any, *index: int) -> None:
        x[index] = cast_scalar(value, x.dtype)

    values = [scalar for scalar in SCALARS if type(scalar) is kind]
    for x in draw.assorted(large=0):
        yield Case(Call(x, name, draw.choice(values), *position(draw, x.numpy.shape)), oracle)


def assigned(target: np.ndarray, value: Any) -> np.ndarray:
    target[...] = cast_scalar(value, target.dtype)
    return target


@cases("fill")
def fill(draw: Draw) -> Cases:
    for x in draw.assorted(large=len(ALL)):
        yield Case(x.fill(draw.choice(SCALARS)), assigned)
    for dtype in ALL:
        for value in SCALARS:
            yield Case(draw.target(dtype, (3,)).fill(value), assigned)


@cases("assign")
def assign(draw: Draw) -> Cases:
    for x in draw.assorted(large=len(ALL)):
        dtype, shape = draw.choice([x.numpy.dtype, draw.choice(ALL)]), draw.partner(x.numpy.shape)
        leading = draw.choice([(), (), (), (1, 1), (2,)])
        yield Case(x.assign(draw.tensor(dtype, leading + shape)), assigned)
    for dtype in ALL:
        for target, source in overlapping(draw, dtype, "edgy"):
            yield Case(target.assign(source), assigned)


def window(x: np.ndarray, start: int, length: int) -> slice:
    """Java's copies refuse a range that Python would clamp."""
    if start < 0 or length < 0 or start + length > x.size:
        raise IndexError(start, length)
    return slice(start, start + length)


def copy_to(x: np.ndarray, start: int, target: Any, offset: int = 0, length: int = 0) -> None:
    if isinstance(target, tuple):
        data, order = target
        data[:] = encoded(x.flat[window(x, start, data.size // x.itemsize)], order)
    else:
        values = x.flat[window(x, start, length)]
        target[window(target, offset, length)] = cast(values, target.dtype)


def copy_from(x: np.ndarray, start: int, source: Any, offset: int = 0, length: int = 0) -> None:
    if isinstance(source, tuple):
        values = decoded(*source, x.dtype)
    else:
        values = cast(source[window(source, offset, length)], x.dtype)
    x.flat[window(x, start, values.size)] = values


@cases(copyTo=copy_to, copyFrom=copy_from)
def chunks(draw: Draw, name: str, oracle: Any) -> Cases:
    for x in draw.assorted():
        start = draw.randint(0, x.numpy.size)
        length = draw.randint(0, x.numpy.size - start) + (draw.random() < 0.1)
        array = draw.values(draw.choice(PRIMITIVES), (length + 3,))
        yield Case(Call(x, name, start, array, draw.randint(0, 4), length), oracle)
        order = draw.choice("<>")
        buffer = byte_buffer(encoded(draw.values(x.numpy.dtype, (length,)), order), order)
        yield Case(Call(x, name, start, buffer), oracle)
