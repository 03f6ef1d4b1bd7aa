"""Complex numbers and their parts. The other families cover the rest of what they do."""

from typing import Any

import numpy as np
from harness.bounds import within_ulps
from harness.cases import Case, Cases, cases
from harness.dtypes import (
    ALL,
    COMPLEX,
    COMPLEX64,
    COMPLEX128,
    FLOAT32,
    HALVES,
    PAIRS,
    from_parts,
    is_complex,
    part,
    parts,
)
from harness.java import Call, Tensor, spellings
from harness.operands import SHAPES, Draw, edges, whole

from families.data import shaped
from families.elementwise import ULPS


def imag(x: np.ndarray) -> np.ndarray:
    return x.imag if is_complex(x) else np.zeros_like(x)


def angle(x: np.ndarray) -> Any:
    return within_ulps(np.atan2, ULPS)(x.imag if is_complex(x) else 0, x.real)


@cases(real=np.real, imag=imag, angle=angle)
def of_parts(draw: Draw, name: str, oracle: Any) -> Cases:
    for x in [*draw.assorted(), *(whole(edges(dtype)) for dtype in ALL)]:
        yield Case(Call(x, name), oracle)


def joined(real: np.ndarray, imag: np.ndarray) -> np.ndarray:
    if is_complex(real, imag):
        raise TypeError("a part is complex")
    common = (real.ravel()[:0] + imag.ravel()[:0]).dtype
    is_single = common in (*HALVES, FLOAT32)
    return from_parts(real, imag, COMPLEX64 if is_single else COMPLEX128)


def one_number(dtype: np.dtype, real: float, imag: float) -> np.ndarray:
    if not is_complex(dtype):
        raise TypeError(dtype)
    return from_parts(real, imag, dtype)


@cases("complex")
def from_two_parts(draw: Draw) -> Cases:
    for left, right in PAIRS:
        shape = draw.choice(SHAPES)
        real, imag = draw.tensor(left, shape), draw.tensor(right, draw.partner(shape))
        yield Case(Tensor.complex(real, imag), joined)
    for dtype in ALL:
        for number in draw.some(edges(COMPLEX128).tolist(), 10):
            yield Case(Tensor.complex(dtype, number.real, number.imag), one_number)


@cases("ofInterleaved")
def of_interleaved(draw: Draw) -> Cases:
    for dtype in COMPLEX:

        def oracle(values: np.ndarray, *shape: Any, dtype: np.dtype = dtype) -> np.ndarray:
            return shaped(values.view(dtype), *shape)

        for shape in [*SHAPES, (3001,)]:
            values = parts(draw.values(dtype, shape)).ravel()
            for spelling in [[], *(spellings(shape) if shape else spellings(shape)[1:2])]:
                yield Case(Tensor.ofInterleaved(values, *spelling), oracle)
        for count, shape in [(3, ()), (3, (1,)), (4, (4,))]:
            yield Case(Tensor.ofInterleaved(np.ones(count, part(dtype)), *shape), oracle)


@cases(toInterleavedFloatArray=COMPLEX64, toInterleavedDoubleArray=COMPLEX128)
def to_interleaved(draw: Draw, name: str, dtype: np.dtype) -> Cases:
    for x in draw.assorted():
        yield Case(Call(x, name), lambda x: parts(x.astype(dtype)).ravel())
