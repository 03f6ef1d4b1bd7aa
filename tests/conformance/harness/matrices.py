"""Seeded matrices that are hard to decompose, and the measures that their factors are held to."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from harness.dtypes import ALL, COMPLEX, FLOAT32, FLOAT64, finfo, is_complex, is_float, part
from harness.java import Twin
from harness.operands import Dims, Draw, broadcast

REGULAR = ["plain", "ill-conditioned", "badly scaled", "huge", "tiny", "repeated"]
KINDS = [*REGULAR, "rank-deficient", "zero"]
# Around the sizes at which the algorithms change to blocks, and to dividing and conquering.
SIDES = [1, 2, 3, 4, 5, 8, 17, 33, 65, 130]
LARGE = 300
INEXACT = [FLOAT32, FLOAT64, *COMPLEX]


def adjoint(x: np.ndarray) -> np.ndarray:
    return x.mT.conj()


def double(x: np.ndarray) -> np.ndarray:
    return x.astype(np.result_type(x, FLOAT64))


def size(x: np.ndarray) -> np.ndarray:
    """The Frobenius norm of each matrix, whose squares might not fit a `float64`."""
    return np.hypot.reduce(abs(double(x)).reshape(*x.shape[:-2], x.shape[-2] * x.shape[-1]), -1)


def slack(x: np.ndarray, dtype: np.dtype) -> float:
    """The backward error of a stable method in `float64`, and then a rounding to `dtype`."""
    return 8 * max(*x.shape[-2:], 2) * float(finfo(FLOAT64).eps) + 4 * float(finfo(dtype).eps)


def condition(x: np.ndarray) -> Any:
    return np.linalg.cond(double(x)) if min(x.shape[-2:]) else 1.0


def noise(draw: Draw, dtype: np.dtype, shape: Dims) -> np.ndarray:
    real, imag = draw.rng.standard_normal((2, *shape))
    return real + 1j * imag if is_complex(dtype) else real


def values(draw: Draw, dtype: np.dtype, shape: Dims, kind: str, form: str = "") -> np.ndarray:
    """`form` may be `hermitian`, or `definite` for positive eigenvalues too."""
    *batch, rows, cols = shape
    side, is_single = min(rows, cols), part(dtype) != FLOAT64
    spectrum = {
        "ill-conditioned": np.logspace(0, -5 if is_single else -12, side),
        "repeated": draw.rng.choice([1.0, 2.0], side),
        "rank-deficient": 1.0 * (np.arange(side) < side // 2),
        "zero": np.zeros(side),
    }.get(kind, draw.rng.uniform(1, 9, side))
    left, right = (np.linalg.qr(noise(draw, dtype, (*batch, n, side))).Q for n in (rows, cols))
    signs = draw.rng.choice([1, -1], side) if form == "hermitian" else 1
    x = left * (spectrum * signs) @ adjoint(left if form else right)
    if kind == "badly scaled":
        scales = 10.0 ** draw.rng.uniform(-3, 3, (rows, 1))
        x = x * scales * (scales.T if form else 1)
    x = (x + adjoint(x)) / 2 if form else x
    return (x * {"huge": 1e20, "tiny": 1e-20}.get(kind, 1) ** (1 if is_single else 9)).astype(dtype)


def matrices(draw: Draw, kinds: list[str], form: str = "", square: bool = True) -> Iterator[Twin]:
    """Each kind at each size, then batches, empty matrices, other dtypes and wrong shapes."""

    def shape_of(side: int) -> Dims:
        other = side if square else draw.choice([side, side + 1, 3 * side, *SIDES[:7]])
        return tuple(draw.sample([side, other], 2))

    for kind in kinds:
        for side in SIDES:
            for dtype in draw.some(INEXACT, 4 if side < 20 else 2):
                batch = draw.choice([(), (), (3,), (2, 1, 2)]) if side < 20 else ()
                yield draw.view(values(draw, dtype, (*batch, *shape_of(side)), kind, form))
        yield draw.view(values(draw, draw.choice(INEXACT), shape_of(LARGE), kind, form))
    for dtype in INEXACT:
        yield draw.view(values(draw, dtype, (700, *shape_of(4)), "plain", form))
        yield broadcast(draw.view(values(draw, dtype, (3, 3), "plain", form)), (2, 3, 3))
        for shape in [(0, 0), (2, 0, 0), (0, 3, 3), (0, 2), (2, 0), (3,), (), (2, 3)]:
            yield draw.tensor(dtype, shape, "plain")
    for dtype in ALL:
        tridiagonal = 3 * np.eye(4) + np.eye(4, k=1) + np.eye(4, k=-1)
        yield draw.view((tridiagonal if is_float(dtype) else np.rint(tridiagonal)).astype(dtype))


def spoiled(draw: Draw, form: str = "") -> Iterator[Twin]:
    """Matrices with NaN or an infinity in their lower triangle."""
    for dtype in INEXACT:
        for bad in (np.nan, np.inf):
            for side in (1, 3, 70):
                x = values(draw, dtype, (2, side, side), "plain", form)
                x[1, side - 1, draw.randrange(side)] = bad
                yield draw.view(x)
