"""Functions of each element, or of each pair, and their in-place forms."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from harness.bounds import REFERENCE_ULPS, Near, ulp, within_ulps
from harness.cases import Case, Cases, Oracle, cases
from harness.dtypes import (
    ALL,
    BFLOAT16,
    BOOL,
    FLOAT32,
    FLOAT64,
    INT8,
    PAIRS,
    accumulator,
    finfo,
    is_complex,
    is_float,
)
from harness.java import Call, Tensor, Twin
from harness.judge import Written
from harness.operands import (
    LENGTHS,
    SCALARS,
    SHAPES,
    STREAMING_BYTES,
    Draw,
    edges,
    sliced,
    whole,
)

# The kernels and the C libraries that they follow state errors of up to 2 ULP. NumPy allows itself
# up to 4.
ULPS = 2


def inexact(function: Oracle) -> Oracle:
    return within_ulps(function, ULPS)


def by_kind(real: Oracle, complex_: Oracle) -> Oracle:
    return lambda *operands: (complex_ if is_complex(*operands) else real)(*operands)


def exact_if_real(function: Oracle) -> Oracle:
    return by_kind(function, inexact(function))


def refused(*_: Any) -> None:
    raise TypeError("it has no meaning for complex numbers")


def complex_log1p(z: np.ndarray) -> Any:
    """NumPy adds the one first, which loses a small number in any precision."""
    small = np.log1p(z.real * (2 + z.real) + z.imag**2) / 2 + 1j * np.arctan2(z.imag, 1 + z.real)
    return np.where(abs(z) < 0.25, small, np.log1p(z))


@dataclass
class Power(Near):
    overflows: Any = False
    """Where a step is infinite. Whether that ends in 0 or in NaN depends on the C library."""

    def admits(self, actual: np.ndarray) -> np.ndarray:
        ours, numpys = ((it == 0) | ~np.isfinite(it) for it in (actual, self.value))
        return super().admits(actual) | (self.overflows & ours & numpys)


def complex_pow(a: Any, b: Any) -> Near:
    """It is `exp(b * log(a))`, so the roundings of that product are multiplied by its size."""
    near = inexact(np.pow)(a, b)
    a, b = (np.asarray(x, near.value.dtype).astype(near.exact.dtype) for x in (a, b))
    size = abs(b) * (1 + abs(np.log(a)))
    overflows = (a != 0) & ~(size < np.log(finfo(near.value.dtype).max))
    return Power(near.value, near.exact, near.bound * (1 + np.nan_to_num(size)), True, overflows)


def erf(x: np.ndarray) -> Near:
    """NumPy has none, so the dtype is that of `sqrt` and the value is Python's, good to 1 ULP."""
    dtype = np.sqrt(x).dtype
    exact = np.vectorize(math.erf, otypes=[float])(x.astype(FLOAT64))
    allowed = 1 if dtype.itemsize == 2 else ULPS + (dtype == FLOAT64)
    return Near(exact.astype(dtype), exact, allowed * ulp(exact, dtype))


def sign(x: np.ndarray) -> Any:
    """The sign of -0 is +0 in `bfloat16` as in NumPy's own floats, though ml_dtypes keeps -0."""
    return np.sign(x.astype(FLOAT32)).astype(BFLOAT16) if x.dtype == BFLOAT16 else np.sign(x)


def logaddexp(a: Any, b: Any) -> Near:
    """It is the greater operand plus `log1p(exp(-gap))`, as in NumPy.

    That term has the errors of both functions, and that of rounding the gap. They count in full
    where the two parts cancel.
    """
    near = inexact(np.logaddexp)(a, b)
    gap = np.nan_to_num(abs(np.asarray(a, near.exact.dtype) - np.asarray(b, near.exact.dtype)))
    term, eps = np.log1p(np.exp(-gap)), float(finfo(accumulator(near.value.dtype)).eps)
    bound = term * eps * (2 + REFERENCE_ULPS + gap / 2) + ulp(near.exact, near.value.dtype) / 2
    return Near(near.value, near.exact, np.maximum(near.bound, bound))


def second_on_ties(function: Oracle) -> Oracle:
    """Of 0 and -0, NumPy's choice depends on the dtype and the processor. Ours is the second."""

    def oracle(a: Any, b: Any) -> Any:
        result = function(a, b)
        if not is_float(result.dtype):
            return result
        a, b = np.asarray(a, result.dtype), np.asarray(b, result.dtype)
        return np.where(a == b, b, result)

    return oracle


UNARY = {
    "abs": exact_if_real(np.abs),
    "negative": np.negative,
    "positive": np.positive,
    "conj": np.conj,
    "sign": exact_if_real(sign),
    "square": exact_if_real(np.square),
    "reciprocal": exact_if_real(
        lambda x: np.reciprocal(x) if is_float(x.dtype) else np.reciprocal(x) * (x != 0)
    ),
    "sqrt": exact_if_real(np.sqrt),
    "ceil": np.ceil,
    "floor": np.floor,
    "trunc": np.trunc,
    "round": np.round,
    "exp": inexact(np.exp),
    "expm1": inexact(np.expm1),
    "log": inexact(np.log),
    "log1p": inexact(by_kind(np.log1p, complex_log1p)),
    "log2": inexact(np.log2),
    "log10": inexact(np.log10),
    "erf": by_kind(erf, refused),
    "sin": inexact(np.sin),
    "cos": inexact(np.cos),
    "tan": inexact(np.tan),
    "asin": inexact(np.asin),
    "acos": inexact(np.acos),
    "atan": inexact(np.atan),
    "sinh": inexact(np.sinh),
    "cosh": inexact(np.cosh),
    "tanh": inexact(np.tanh),
    "asinh": inexact(np.asinh),
    "acosh": inexact(np.acosh),
    "atanh": inexact(np.atanh),
    "isfinite": np.isfinite,
    "isinf": np.isinf,
    "isnan": np.isnan,
    "signbit": np.signbit,
    "logicalNot": np.logical_not,
    "bitwiseInvert": np.bitwise_invert,
}


@dataclass
class Binary:
    oracle: Oracle
    scalars: tuple[type, ...] = (int, float)
    """The kinds of scalar that Java has an overload for."""
    reverse: bool = False
    """Whether `reverseName` puts the scalar on the left."""
    in_place: bool = False


BINARY = {
    "add": Binary(np.add, in_place=True),
    "subtract": Binary(np.subtract, reverse=True, in_place=True),
    "multiply": Binary(exact_if_real(np.multiply), in_place=True),
    "divide": Binary(exact_if_real(np.divide), reverse=True, in_place=True),
    "floorDivide": Binary(np.floor_divide, reverse=True, in_place=True),
    "remainder": Binary(np.remainder, reverse=True, in_place=True),
    "pow": Binary(by_kind(inexact(np.pow), complex_pow), reverse=True, in_place=True),
    "maximum": Binary(second_on_ties(np.maximum)),
    "minimum": Binary(second_on_ties(np.minimum)),
    "atan2": Binary(inexact(np.atan2), reverse=True),
    "hypot": Binary(inexact(np.hypot)),
    "logaddexp": Binary(logaddexp),
    "copysign": Binary(np.copysign, reverse=True),
    "nextafter": Binary(second_on_ties(np.nextafter), reverse=True),
    "equal": Binary(np.equal, (bool, int, float)),
    "notEqual": Binary(np.not_equal, (bool, int, float)),
    "less": Binary(np.less),
    "lessEqual": Binary(np.less_equal),
    "greater": Binary(np.greater),
    "greaterEqual": Binary(np.greater_equal),
    "logicalAnd": Binary(np.logical_and, (bool,)),
    "logicalOr": Binary(np.logical_or, (bool,)),
    "logicalXor": Binary(np.logical_xor, (bool,)),
    "bitwiseAnd": Binary(np.bitwise_and, (bool, int), in_place=True),
    "bitwiseOr": Binary(np.bitwise_or, (bool, int), in_place=True),
    "bitwiseXor": Binary(np.bitwise_xor, (bool, int), in_place=True),
    "bitwiseLeftShift": Binary(np.bitwise_left_shift, (int,), reverse=True, in_place=True),
    "bitwiseRightShift": Binary(np.bitwise_right_shift, (int,), reverse=True, in_place=True),
}


def every_pair_of_edges(left: np.dtype, right: np.dtype) -> tuple[Twin, Twin]:
    return tuple(map(whole, np.meshgrid(edges(left), edges(right))))


def scalars(*kinds: type) -> list[Any]:
    return [scalar for scalar in SCALARS if type(scalar) in kinds]


def right_style(name: str, dtype: np.dtype) -> str:
    """One negative exponent has a whole integer power refused, so most cases have none."""
    return "natural" if name.startswith("pow") and dtype.kind == "i" else "edgy"


@cases(**UNARY)
def unary(draw: Draw, name: str, oracle: Oracle) -> Cases:
    threaded = draw.some(ALL, 2)
    for dtype in ALL:
        yield Case(Call(whole(edges(dtype)), name), oracle)
        for x in draw.operands(dtype, large=dtype in threaded or dtype == FLOAT32):
            yield Case(Call(x, name), oracle)
        if dtype.itemsize <= 2 and dtype != BOOL:
            every_value = np.arange(256**dtype.itemsize, dtype=f"u{dtype.itemsize}").view(dtype)
            yield Case(Call(whole(every_value), name), oracle)
    for length in LENGTHS:
        x = draw.tensor(draw.choice([FLOAT32, FLOAT64]), (length,), "plain", "offset")
        yield Case(Call(x, name), oracle)


def pairs(draw: Draw, name: str) -> Iterator[tuple[Twin, Any]]:
    """Left and right operands, of which the right broadcasts to the left."""
    threaded = draw.some(ALL, 2)
    for left, right in PAIRS:
        yield every_pair_of_edges(left, right)
        shape = draw.choice([*SHAPES, draw.folded(draw.choice(LENGTHS))])
        yield draw.tensor(left, shape), draw.tensor(right, shape, right_style(name, right))
    for dtype in ALL:
        for x in draw.operands(dtype, large=dtype in threaded or dtype == FLOAT32):
            other = dtype if draw.random() < 0.8 else draw.choice(ALL)
            layout = "contiguous" if x.numpy.flags.c_contiguous and draw.random() < 0.7 else ""
            shape = draw.partner(x.numpy.shape)
            yield x, draw.tensor(other, shape, right_style(name, other), layout)
    for left, right in [((2, 3), (2,)), ((0,), (2,)), ((3, 1), (1, 4)), ((), (5,)), ((3,), (1, 3))]:
        yield draw.tensor(INT8, left), draw.tensor(INT8, right, "natural")


def with_scalars(draw: Draw, *kinds: type) -> Iterator[tuple[Twin, Any]]:
    for dtype in ALL:
        for scalar in scalars(*kinds):
            yield draw.view(edges(dtype)), scalar
        for length in draw.some(LENGTHS, 4):
            yield draw.tensor(dtype, draw.folded(length)), draw.choice(scalars(*kinds))


@cases(**BINARY)
def binary(draw: Draw, name: str, op: Binary) -> Cases:
    for a, b in pairs(draw, name):
        yield Case(Call(a, name, b), op.oracle)
    for dtype in ALL:
        a, b = draw.tensor(dtype, (4, 1, 19)), draw.tensor(dtype, (5, 1), right_style(name, dtype))
        yield Case(Call(a, name, b), op.oracle)
    for x, scalar in with_scalars(draw, *op.scalars):
        yield Case(Call(x, name, scalar), op.oracle)


@cases(**{f"reverse{name[0].upper()}{name[1:]}": op for name, op in BINARY.items() if op.reverse})
def scalar_on_the_left(draw: Draw, name: str, op: Binary) -> Cases:
    for x, scalar in with_scalars(draw, *op.scalars):
        yield Case(Call(x, name, scalar), lambda x, scalar: op.oracle(scalar, x))


def overlapping(draw: Draw, dtype: np.dtype, style: str) -> Iterator[tuple[Twin, Twin]]:
    """Pairs of views of one tensor."""
    every, backwards = slice(None), slice(None, None, -1)
    x = whole(draw.values(dtype, (draw.choice([6, 40, 100]),) * 2, style))
    yield x, x
    yield x, Twin(x.transpose(), x.numpy.T)
    yield x, sliced(x, backwards, backwards)
    yield x, sliced(x, slice(1, 2))
    yield sliced(x, slice(1, None)), sliced(x, slice(-1))
    yield sliced(x, every, slice(-1)), sliced(x, every, slice(1, None))
    yield sliced(x, every, slice(0, None, 2)), sliced(x, every, slice(1, None, 2))


@cases(**{f"{name}InPlace": op for name, op in BINARY.items() if op.in_place})
def in_place(draw: Draw, name: str, op: Binary) -> Cases:
    function = (
        op.oracle if isinstance(op.oracle, np.ufunc) else getattr(np, name[: -len("InPlace")])
    )

    def oracle(target: np.ndarray, other: Any) -> Any:
        result = op.oracle(target, other)
        if not isinstance(result, Near):
            return function(target, other, out=target)
        function(target, other, out=target)
        narrowing = ulp(result.exact, target.dtype) * (target.dtype != result.value.dtype)
        narrowing = narrowing / (1 if is_complex(target) else 2)
        return Written(target, replace(result, value=target.copy(), bound=result.bound + narrowing))

    operands = [*pairs(draw, name), *with_scalars(draw, *set(op.scalars) - {bool})]
    for dtype in ALL:
        operands += overlapping(draw, dtype, right_style(name, dtype))
    for target, other in operands:
        yield Case(Call(target, name, other), oracle)


@cases(add=np.add, less=np.less)
def streamed(draw: Draw, name: str, oracle: Oracle) -> Cases:
    dtype = FLOAT32 if name == "add" else INT8
    columns = STREAMING_BYTES // dtype.itemsize // 1000
    for shape in [(1000, columns), (1001, columns + 1)]:
        a, b = whole(draw.values(dtype, shape)), draw.tensor(dtype, shape[1:])
        yield Case(Call(a, name, b), oracle)


def anything(draw: Draw, shape: tuple[int, ...], dtype: np.dtype) -> Twin:
    """Usually of this dtype, and of a shape that broadcasts to this one."""
    return draw.tensor(dtype if draw.random() < 0.6 else draw.choice(ALL), draw.partner(shape))


def choices(draw: Draw) -> Iterator[tuple[Twin, Any, Any]]:
    mask = whole([[True], [False]])
    for left, right in PAIRS:
        a, b = draw.tensor(left, (2, 19)), draw.tensor(right, (19,))
        yield mask, a, b
    for dtype in ALL:
        for x in draw.operands(dtype):
            shape = x.numpy.shape
            yield anything(draw, shape, BOOL), x, anything(draw, shape, dtype)
        for scalar in SCALARS:
            yield mask, whole(edges(dtype)), scalar
            yield mask, scalar, whole(edges(dtype))
    for kind in (int, float):
        for scalar in scalars(kind):
            yield mask, scalar, draw.choice(scalars(kind))
    yield mask, draw.tensor(INT8, (3, 2)), 0


def where_oracle(condition: np.ndarray, if_true: Any, if_false: Any) -> np.ndarray:
    """A scalar is weak on either side. With `bfloat16`, NumPy has it so only on the right."""
    if isinstance(if_true, float):
        return np.where(condition == 0, if_false, if_true)
    return np.where(condition, if_true, if_false)


@cases("where")
def where(draw: Draw) -> Cases:
    for condition, *operands in choices(draw):
        yield Case(Tensor.where(condition, *operands), where_oracle)


def clip_oracle(x: np.ndarray, low: Any, high: Any) -> Any:
    """`bfloat16` stays so, and of 0 and -0 NumPy's choice depends on the layout and processor."""
    result = np.clip(x, low, high)
    if low is None or high is None or not is_float(result.dtype):
        bound, extreme = (high, np.minimum) if low is None else (low, np.maximum)
        is_one_sided = bound is not None and is_float(result.dtype)
        return second_on_ties(extreme)(x, bound) if is_one_sided else result
    if is_complex(result):
        # NumPy defines it so, but its own loop overlooks NaN in the imaginary part of a bound.
        result = np.minimum(np.maximum(x.astype(result.dtype), low), high)
        return Near(result, result, 0)
    dtype = np.result_type(x, low, high)
    x, low, high = (np.asarray(operand, dtype) for operand in (x, low, high))
    result = np.clip(x, low, high).astype(dtype)
    raised = np.where(x < low, low, x)
    return np.where(result == 0, np.where(raised > high, high, raised), result)


@cases("clip")
def clip(draw: Draw) -> Cases:
    for dtype in ALL:
        for x in draw.operands(dtype):
            low, high = (anything(draw, x.numpy.shape, dtype) for _ in range(2))
            yield Case(x.clip(low, high), clip_oracle)
            yield Case(x.clip(*draw.choice([(low, None), (None, high), (None, None)])), clip_oracle)
        some = edges(dtype)[:: 7 if is_complex(dtype) else 1]
        bounds = map(whole, np.meshgrid(some, some))
        yield Case(Call(whole(some[:, None, None]), "clip", *bounds), clip_oracle)
        for kind in (int, float):
            for low in scalars(kind):
                x = draw.view(edges(dtype))
                yield Case(x.clip(low, draw.choice(scalars(kind))), clip_oracle)


@cases(isClose=np.isclose, allClose=np.allclose)
def close(draw: Draw, name: str, oracle: Oracle) -> Cases:
    options = [(), (1e-2, 0.0), (0.0, 0.5), (1e-3, 1e-3, True), (0.3, 2.0, False)]
    for a, b in pairs(draw, name):
        yield Case(Call(a, name, b, *draw.choice(options)), oracle)
    for dtype in ALL:
        for error in (0, 1e-6, 1e-5, 1e-3, 1e-2):
            values = draw.values(dtype, (40,), draw.choice(["plain", "special"]))
            nearby = (values.astype(np.result_type(dtype, FLOAT64)) * (1 - error)).astype(dtype)
            for option in options:
                yield Case(Call(draw.view(values), name, draw.view(nearby), *option), oracle)
