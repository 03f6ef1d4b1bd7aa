"""Factors of matrices. Each is held to its identity, and to NumPy's unique values."""

from typing import Any

import numpy as np
from harness.bounds import Judged, Residuals
from harness.cases import Case, Cases, Oracle, cases
from harness.dtypes import BFLOAT16, FLOAT64, part
from harness.java import Call, Linalg
from harness.matrices import (
    KINDS,
    REGULAR,
    adjoint,
    condition,
    double,
    matrices,
    size,
    slack,
    spoiled,
)
from harness.operands import Draw, whole


def in_numpy(function: Oracle, *arguments: Any, **options: Any) -> list[np.ndarray]:
    """NumPy's results. It does not know `bfloat16`, which we take as it takes integers."""
    known = (x.astype(FLOAT64) if np.result_type(x) == BFLOAT16 else x for x in arguments)
    results = function(*known, **options)
    return [np.asarray(it) for it in (results if isinstance(results, tuple) else [results])]


def finite(x: np.ndarray) -> np.ndarray:
    """Where LAPACK fails, loops or fills its results with NaN, we always throw."""
    if not np.isfinite(x).all():
        raise np.linalg.LinAlgError("not finite")
    return x


def product(a: np.ndarray, *factors: np.ndarray) -> Residuals:
    whole_product = double(factors[0])
    for factor in factors[1:]:
        whole_product = whole_product @ double(factor)
    yield "the product", size(whole_product - a), slack(a, factors[-1].dtype) * size(a)


def orthonormal(columns: np.ndarray) -> Residuals:
    gram, identity = adjoint(double(columns)) @ double(columns), np.eye(columns.shape[-1])
    yield "orthonormality", size(gram - identity), slack(columns, columns.dtype) * size(identity)


def triangular(upper: np.ndarray) -> Residuals:
    yield "the other triangle", size(np.tril(upper, -1)), 0


def spectrum(a: np.ndarray, ours: np.ndarray, numpys: np.ndarray) -> Residuals:
    """No singular value, nor Hermitian eigenvalue, moves further than the matrix does."""
    yield "a value", abs(double(ours) - numpys), slack(a, ours.dtype) * size(a)[..., None]


def diagonal(values: np.ndarray) -> np.ndarray:
    return values[..., None] * np.eye(values.shape[-1], dtype=values.dtype)


def svd(a: np.ndarray, full: bool = True) -> Judged:
    expected = in_numpy(np.linalg.svd, finite(a), full_matrices=full)

    def residuals(u: np.ndarray, s: np.ndarray, vh: np.ndarray) -> Residuals:
        yield from product(a, u[..., : s.shape[-1]], diagonal(s), vh[..., : s.shape[-1], :])
        yield from [*orthonormal(u), *orthonormal(adjoint(vh)), *spectrum(a, s, expected[1])]

    return Judged(expected, residuals)


def svdvals(a: np.ndarray) -> Judged:
    expected = in_numpy(np.linalg.svdvals, a)
    return Judged(expected, lambda s: spectrum(a, s, expected[0]))


def qr(a: np.ndarray, complete: bool = False) -> Judged:
    def residuals(q: np.ndarray, r: np.ndarray) -> Residuals:
        yield from [*product(a, q, r), *orthonormal(q), *triangular(r)]

    mode = "complete" if complete else "reduced"
    return Judged(in_numpy(np.linalg.qr, finite(a), mode=mode), residuals)


def lu(a: np.ndarray) -> Judged:
    """NumPy has none. The shapes and dtypes are SciPy's, and no multiplier is over √2."""
    q, r = in_numpy(np.linalg.qr, a)
    if a.size and not a[..., 0].any(-1).all():
        raise np.linalg.LinAlgError("a pivot is zero")

    def residuals(p: np.ndarray, lower: np.ndarray, upper: np.ndarray) -> Residuals:
        bound = slack(a, upper.dtype) * size(abs(double(lower)) @ abs(double(upper)))
        yield "the product", size(p @ double(lower) @ double(upper) - a), bound
        yield from [*orthonormal(p), *triangular(upper), *triangular(lower.mT)]
        yield "the permutation", abs(p * (1 - p)), 0
        yield "the diagonal", abs(np.linalg.diagonal(lower) - 1), 0
        yield "a multiplier", abs(lower), 1.4143

    return Judged([np.empty((*a.shape[:-1], a.shape[-2]), part(q.dtype)), q, r], residuals)


def hermitian(a: np.ndarray) -> np.ndarray:
    return np.tril(a, -1) + adjoint(np.tril(a, -1)) + diagonal(np.linalg.diagonal(a).real)


def cholesky(a: np.ndarray, upper: bool = False) -> Judged:
    expected = in_numpy(np.linalg.cholesky, finite(a), upper=upper)

    def residuals(factor: np.ndarray) -> Residuals:
        lower = adjoint(factor) if upper else factor
        full = hermitian(double(adjoint(a) if upper else a))
        yield from [*product(full, lower, adjoint(lower)), *triangular(lower.mT)]
        bound = slack(a, factor.dtype) * condition(full) * size(factor)
        yield "the factor", size(double(factor) - expected[0]), bound

    return Judged(expected, residuals)


def eigh(a: np.ndarray) -> Judged:
    expected = in_numpy(np.linalg.eigh, finite(a))

    def residuals(values: np.ndarray, vectors: np.ndarray) -> Residuals:
        full = hermitian(double(a))
        yield from product(full, vectors, diagonal(values), adjoint(vectors))
        yield from [*orthonormal(vectors), *spectrum(full, values, expected[0])]

    return Judged(expected, residuals)


def eigvalsh(a: np.ndarray) -> Judged:
    expected = in_numpy(np.linalg.eigvalsh, finite(a))
    return Judged(expected, lambda values: spectrum(hermitian(double(a)), values, expected[0]))


def eigenvalues(a: np.ndarray, ours: np.ndarray) -> Residuals:
    """By Bauer and Fike, each moves at most the vectors' condition times as far as `a` does."""
    values, vectors = np.linalg.eig(double(a))
    gaps, bound = abs(ours[..., None] - values[..., None, :]), slack(a, ours.dtype) * size(a)
    for axis in (-1, -2):
        nearest = gaps.min(axis, initial=np.inf)
        yield "a value", nearest, (bound * condition(vectors))[..., None]
    yield "the sum", abs(double(ours).sum(-1) - np.linalg.trace(double(a))), bound * a.shape[-1]


def always_complex(results: list[np.ndarray]) -> list[np.ndarray]:
    """As the standard has it. NumPy's dtype depends on the values."""
    return [x.astype(np.result_type(x, 1j)) for x in results]


def eig(a: np.ndarray) -> Judged:
    def residuals(values: np.ndarray, vectors: np.ndarray) -> Residuals:
        wide, bound = double(vectors), slack(a, values.dtype)
        gaps = double(a) @ wide - wide * values[..., None, :]
        # Balancing is stable for the balanced matrix, and can lose a little in the given one.
        yield "the equation", size(gaps), 4 * bound * size(a) * size(wide)
        yield "a length", abs(np.linalg.vector_norm(wide, axis=-2) - 1), bound
        yield from eigenvalues(a, values)

    return Judged(always_complex(in_numpy(np.linalg.eig, a)), residuals)


def eigvals(a: np.ndarray) -> Judged:
    return Judged(always_complex(in_numpy(np.linalg.eigvals, a)), lambda it: eigenvalues(a, it))


FLAGS = [(), (True,), (False,)]


@cases(svd=(svd, FLAGS), qr=(qr, FLAGS), svdvals=(svdvals, [()]), lu=(lu, [()]))
def of_any_shape(draw: Draw, name: str, row: tuple[Oracle, Any]) -> Cases:
    for a in matrices(draw, [*REGULAR, "zero"] if name == "lu" else KINDS, square=False):
        yield Case(Call(Linalg, name, a, *draw.choice(row[1])), row[0])


@cases("qr")
def of_a_very_wide_matrix(draw: Draw) -> Cases:
    for values in (np.zeros((2, 400_000)), np.eye(3, 50, k=20), np.ones((40, 3000)) * 1j):
        yield Case(Linalg.qr(whole(values)), qr)


@cases("cholesky")
def of_definite(draw: Draw) -> Cases:
    for a in matrices(draw, [*REGULAR, "zero"], "definite"):
        yield Case(Linalg.cholesky(a, *draw.choice(FLAGS)), cholesky)
    for a in matrices(draw, ["plain"], "hermitian"):
        yield Case(Linalg.cholesky(a), cholesky)
    for flag in FLAGS:
        yield Case(Linalg.cholesky(whole([[4.0, 1], [-2, 3]]), *flag), cholesky)


@cases(eigh=eigh, eigvalsh=eigvalsh, eig=eig, eigvals=eigvals)
def of_squares(draw: Draw, name: str, oracle: Oracle) -> Cases:
    general = ["plain"] if name.endswith("h") else KINDS
    for a in [*matrices(draw, KINDS, "hermitian"), *matrices(draw, general)]:
        yield Case(Call(Linalg, name, a), oracle)
    # A shift, a rotation of the axes and a Jordan block stall or defeat simple iterations.
    for side in (2, 3, 4, 40, 100):
        for a in (np.eye(side, k=1), np.roll(np.eye(side), 1, 0), np.eye(side) + np.eye(side, k=1)):
            yield from (Case(Call(Linalg, name, whole(it)), oracle) for it in (a, 1j * a, a + a.T))


@cases(svd=svd, qr=qr, cholesky=cholesky, eigh=eigh, eigvalsh=eigvalsh, eig=eig, eigvals=eigvals)
def of_nan_and_infinity(draw: Draw, name: str, oracle: Oracle) -> Cases:
    for a in spoiled(draw, "definite"):
        yield Case(Call(Linalg, name, a), oracle)
