"""Linear systems, inverses and determinants, each to a bound that follows from its condition."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from harness.bounds import Judged, Residuals
from harness.cases import Case, Cases, Oracle, cases
from harness.dtypes import ALL, FLOAT64, finfo, is_float
from harness.java import Call, Linalg, Twin, constant
from harness.matrices import (
    INEXACT,
    KINDS,
    REGULAR,
    adjoint,
    condition,
    double,
    matrices,
    size,
    slack,
    spoiled,
    values,
)
from harness.operands import Draw, whole

from families.decompositions import FLAGS, finite, in_numpy
from families.linalg import MATRIX_NORMS


def forward_error(a: np.ndarray, dtype: np.dtype, kappa: Any = None) -> Any:
    """The work's error grows with the condition, and that of the last rounding does not."""
    return slack(a, FLOAT64) * (condition(a) if kappa is None else kappa) + slack(a, dtype)


def solution(a: np.ndarray, b: np.ndarray, expected: list[np.ndarray]) -> Judged:
    def residuals(x: np.ndarray) -> Residuals:
        ours, numpys, sides = (it[..., None] if b.ndim == 1 else it for it in (x, *expected, b))
        gap = size(double(a) @ double(ours) - sides)
        yield "the equation", gap, slack(a, x.dtype) * (size(a) * size(ours) + size(sides))
        yield "the solution", size(double(ours) - numpys), forward_error(a, x.dtype) * size(numpys)

    return Judged(expected, residuals)


def solve(a: np.ndarray, b: np.ndarray) -> Judged:
    return solution(a, b, in_numpy(np.linalg.solve, a, b))


def solve_triangular(a: np.ndarray, b: np.ndarray, upper: bool) -> Judged:
    """NumPy has no such solver, so it eliminates in the matrix that has only that triangle."""
    np.linalg.diagonal(a)
    return solve(np.triu(a) if upper else np.tril(a), b)


def cholesky_solve(factor: np.ndarray, b: np.ndarray, upper: bool = False) -> Judged:
    dtype = in_numpy(np.linalg.solve, factor, b)[0].dtype
    lower = np.tril(double(adjoint(factor) if upper else factor))
    a = lower @ adjoint(lower)
    return solution(a, b, [np.linalg.solve(a, double(b)).astype(dtype)])


def sides_for(draw: Draw, a: Twin) -> Twin:
    shape, dtype = a.numpy.shape, a.numpy.dtype
    rows = (shape[-2] if len(shape) > 1 else 3) + (draw.random() < 0.02)
    batch = draw.choice([(), shape[:-2], shape[:-2], (2, *draw.partner(shape[:-2]))])
    sides = draw.choice([(rows,), *((*batch, rows, count) for count in (0, 1, 3, 3, 40))])
    return draw.tensor(dtype if draw.random() < 0.8 else draw.choice(ALL), sides, "natural")


def singular(draw: Draw) -> Iterator[Twin]:
    for dtype in INEXACT:
        for side in (1, 3, 70):
            x = values(draw, dtype, (2, 3, side, side), "plain")
            x[1, 2, :, draw.randrange(side)] = 0
            yield draw.view(x)


@cases("solve")
def systems(draw: Draw) -> Cases:
    for a in [*matrices(draw, [*REGULAR, "zero"]), *singular(draw)]:
        yield Case(Linalg.solve(a, sides_for(draw, a)), solve)


@cases(solveTriangular=solve_triangular, choleskySolve=cholesky_solve)
def substitutions(draw: Draw, name: str, oracle: Oracle) -> Cases:
    for a in matrices(draw, ["plain", "repeated", "zero"], "definite"):
        flags = [it for it in FLAGS if it or name == "choleskySolve"]
        yield Case(Call(Linalg, name, a, sides_for(draw, a), *draw.choice(flags)), oracle)


def inv(a: np.ndarray) -> Judged:
    expected = in_numpy(np.linalg.inv, a)
    return solution(a, np.eye(a.shape[-1]), expected)


def slogdet(a: np.ndarray) -> Judged:
    expected = in_numpy(np.linalg.slogdet, a)

    def residuals(sign: np.ndarray, logarithm: np.ndarray) -> Residuals:
        is_zero, bound = expected[0] == 0, forward_error(a, sign.dtype)
        yield "the sign", abs(sign - expected[0]), np.where(is_zero, 0, bound)
        gap = np.where(logarithm == expected[1], 0, abs(logarithm - expected[1]))
        yield (
            "the logarithm",
            gap,
            np.where(is_zero, 0, bound + slack(a, sign.dtype) * abs(expected[1])),
        )

    return Judged(expected, residuals)


def det(a: np.ndarray) -> Judged:
    """NumPy takes the exponential of the logarithm, and so has an error in proportion to that."""
    expected, (sign, logarithm) = in_numpy(np.linalg.det, a), np.linalg.slogdet(double(a))
    exact, info = sign * np.exp(logarithm.astype(np.longdouble)), finfo(expected[0].dtype)

    def residuals(ours: np.ndarray) -> Residuals:
        share = forward_error(a, ours.dtype) + slack(a, FLOAT64) * abs(logarithm)
        bound = np.where(sign == 0, 0, share * abs(exact) + 2 * info.smallest_subnormal)
        overflows = ~np.isfinite(ours) & (abs(exact) + bound > info.max)
        yield "the determinant", np.where(overflows | (ours == exact), 0, abs(ours - exact)), bound

    return Judged(expected, residuals)


@cases(inv=inv, det=det, slogdet=slogdet)
def of_squares(draw: Draw, name: str, oracle: Oracle) -> Cases:
    for a in [*matrices(draw, [*REGULAR, "zero"]), *singular(draw)]:
        yield Case(Call(Linalg, name, a), oracle)


@cases(solve=np.linalg.solve, inv=np.linalg.inv, det=np.linalg.det, svdvals=np.linalg.svdvals)
def of_nan_and_infinity(draw: Draw, name: str, function: Oracle) -> Cases:
    """NaN reaches the result of its own matrix, and no other."""

    def oracle(*operands: np.ndarray) -> Judged:
        expected = in_numpy(function, *operands)

        def residuals(ours: np.ndarray) -> Residuals:
            yield "the sound matrix", abs(ours[0] - expected[0][0]), 1e-4 * abs(ours[0]).max()
            has_nan = np.isnan(operands[0]).any() or name in ("det", "svdvals")
            yield "the spoiled matrix", has_nan and np.isfinite(ours[1]).all(), 0

        return Judged(expected, residuals)

    for a in spoiled(draw):
        if a.numpy.shape[-1] < 70 or name != "det":
            sides = [whole(np.ones(a.numpy.shape[-1]))] if name == "solve" else []
            yield Case(Call(Linalg, name, a, *sides), oracle)


def kept_condition(a: np.ndarray, rtol: float) -> Any:
    """The condition of the part of the matrix that counts."""
    s = np.linalg.svdvals(double(a))
    return np.max(s[..., :1] / s, -1, where=s > rtol * s[..., :1], initial=1)


def pinv(a: np.ndarray, rtol: float = 1e-15) -> Judged:
    """NumPy rounds the factors of single floats before it multiplies them, and we do not."""
    dtype = in_numpy(np.linalg.svd, finite(a))[0].dtype
    exact = np.linalg.pinv(double(a), rtol=rtol)
    bound = forward_error(a, dtype, 4 * kept_condition(a, rtol)) * size(exact)
    return Judged([exact.astype(dtype)], lambda x: iter([("it", size(x - exact), bound)]))


def lstsq(a: np.ndarray, b: np.ndarray, rtol: float | None = None) -> Judged:
    """NumPy takes one matrix at a time."""
    dtype = in_numpy(np.linalg.solve, np.eye(1, dtype=a.dtype), np.ones(1, b.dtype))[0].dtype
    sides, (rows, cols) = double(b[:, None] if b.ndim == 1 else b), a.shape[-2:]
    s = np.linalg.svdvals(double(finite(a)))
    cut = max(rows, cols) * float(finfo(FLOAT64).eps) if rtol is None else rtol
    x, rank = np.linalg.pinv(double(a), rtol=cut) @ sides, (s > cut * s[..., :1]).sum(-1)
    if a.ndim == sides.ndim == 2 and sides.size:
        x, _, rank, _ = np.linalg.lstsq(double(a), sides, rtol)
    has_sums = rows > cols and np.all(rank == cols)
    sums = (abs(sides - a @ x) ** 2).sum(-2) if has_sums else np.empty(0)
    real, kappa = finfo(dtype).dtype, kept_condition(a, cut)

    def residuals(ours: np.ndarray, our_sums: np.ndarray, our_rank: Any, our_s: Any) -> Residuals:
        # Wedin's bound: what cannot be fitted counts with the square of the condition.
        unfitted = np.nan_to_num(kappa * size(sides - a @ x) / s.max(-1, initial=0), posinf=0)
        bound = forward_error(a, dtype, 4 * kappa) * size(x) + slack(a, FLOAT64) * kappa * unfitted
        yield "the solution", size(ours.reshape(x.shape) - x), bound
        if has_sums:
            bound = forward_error(a, dtype, 4 * kappa) * size(sides) ** 2
            yield "a residual", abs(our_sums - sums), bound[..., None]
        yield "the rank", abs(our_rank - rank), 0
        yield "a singular value", abs(our_s - s), slack(a, dtype) * size(a)[..., None]

    solved = (x[..., 0] if b.ndim == 1 else x).astype(dtype)
    return Judged(
        [solved, sums.astype(real), np.asarray(rank, np.int64), s.astype(real)], residuals
    )


def matrix_rank(a: np.ndarray, tol: float | None = None, rtol: float | None = None) -> np.ndarray:
    if a.ndim > 1 and 0 in a.shape[-2:]:
        return np.zeros(a.shape[:-2], np.int64)
    rank = in_numpy(np.linalg.matrix_rank, a, tol=tol)[0]
    if rtol is not None:
        rank = np.minimum(rank, in_numpy(np.linalg.matrix_rank, a, rtol=rtol)[0])
    return np.asarray(rank, np.int64)


def absolute_tolerance(draw: Draw, a: np.ndarray) -> float:
    """One in the scale of the singular values, and near to none of them."""
    s = np.linalg.svdvals(double(a)) if a.ndim > 1 else np.ones(1)
    choices = [it * (float(s.max(initial=0)) or 1) for it in (1e-4, 0.03, 0.7, 1.5)]
    return draw.choice([it for it in choices if not (abs(s - it) < it / 100).any()])


def tolerances(draw: Draw, a: np.ndarray, default: float) -> tuple[float, ...]:
    """A tolerance that no singular value is near, as rounding would then decide the rank."""
    s = np.linalg.svdvals(double(a)) if a.ndim > 1 else np.ones(1)
    shares = s / s[..., :1]
    clear = [it for it in (1e-4, 0.03, 0.7) if not (abs(shares - it) < it / 100).any()]
    is_default_clear = not (shares < max(10 * default, 1e-14)).any()
    return () if is_default_clear and draw.random() < 0.7 else (draw.choice(clear),)


@cases(pinv=pinv, lstsq=lstsq, matrixRank=matrix_rank)
def by_singular_values(draw: Draw, name: str, oracle: Oracle) -> Cases:
    for a in matrices(draw, KINDS, square=False):
        x = a.numpy
        eps = finfo(x.dtype if name == "matrixRank" and x.dtype in INEXACT else FLOAT64).eps
        sides = [sides_for(draw, a)] if name == "lstsq" else []
        rtol = tolerances(draw, x, float(eps) * max(x.shape, default=1))
        if name == "matrixRank" and rtol:
            rtol = (absolute_tolerance(draw, x), *draw.choice([(), rtol]))
        yield Case(Call(Linalg, name, a, *sides, *rtol), oracle)
    # The default tolerances must see that these have rank two.
    for side in (3, 10, 50):
        a = whole(np.add.outer(np.arange(2 * side), np.arange(side)))
        if name != "pinv" or side == 3:
            yield Case(Call(Linalg, name, a, *([sides_for(draw, a)] * (name == "lstsq"))), oracle)
    for a in spoiled(draw) if name != "matrixRank" else []:
        yield Case(Call(Linalg, name, a, *([sides_for(draw, a)] * (name == "lstsq"))), oracle)


def cond(a: np.ndarray, name: str = "two") -> Judged:
    if 0 in a.shape[-2:]:
        raise np.linalg.LinAlgError("it is empty")
    # For a singular matrix, NumPy fails in the nuclear norm and has infinity in the others.
    order = MATRIX_NORMS["frobenius" if name == "nuclear" and not a.any() else name]
    expected = in_numpy(np.linalg.cond, a, p=order)

    def residuals(ours: np.ndarray) -> Residuals:
        is_same = ours == expected[0]
        bound = 4 * forward_error(a, ours.dtype) * expected[0]
        yield "it", np.where(is_same, 0, abs(ours - expected[0])), np.where(is_same, 0, bound)

    return Judged(expected, residuals)


@cases("cond")
def conditions(draw: Draw) -> Cases:
    for a in matrices(draw, ["plain", "ill-conditioned", "badly scaled", "repeated", "zero"]):
        norm = constant("MatrixNorm", draw.choice(list(MATRIX_NORMS)))
        yield Case(Linalg.cond(a, *draw.choice([(), (norm,), (norm,)])), cond)


def matrix_power(a: np.ndarray, power: int) -> Any:
    """Always a copy, where NumPy returns its operand for a power of 1."""
    expected = in_numpy(np.linalg.matrix_power, a, n=power) if power < 0 else None
    value = np.array(expected[0] if expected else np.linalg.matrix_power(a, power))
    if not is_float(value.dtype):
        return value
    base = double(np.linalg.inv(double(a)) if power < 0 else a)
    exact = np.linalg.matrix_power(base, abs(power))
    scale = size(np.linalg.matrix_power(abs(base), abs(power)))
    bound = abs(power) * math.prod(a.shape[-1:]) * forward_error(a, value.dtype) * scale
    return Judged([value], lambda ours: iter([("it", size(double(ours) - exact), bound)]))


@cases("matrixPower")
def powers(draw: Draw) -> Cases:
    for a in matrices(draw, ["plain", "repeated"]):
        for power in draw.some(range(-3, 7), 2):
            yield Case(Linalg.matrixPower(a, power), matrix_power)
    for dtype in ALL:
        if not is_float(dtype):
            yield Case(Linalg.matrixPower(draw.tensor(dtype, (2, 3, 3)), 77), matrix_power)
