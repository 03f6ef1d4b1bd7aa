"""Covariances, histograms, and the reductions that skip NaN."""

from typing import Any

import numpy as np
from harness.bounds import Near, pairwise, rounded
from harness.cases import Case, Cases, Oracle, cases
from harness.differences import keeping_parts
from harness.dtypes import (
    ALL,
    BFLOAT16,
    FLOAT32,
    FLOAT64,
    REAL,
    is_float,
    part,
    wider,
)
from harness.java import Call
from harness.operands import Draw, whole

from families import ordering, reductions
from families.reductions import axes_arguments, axes_object, count_of, reducing


def cov(x: np.ndarray, rowvar: bool = True, correction: float = 1) -> Near:
    """A sum of products of gaps, each of which has the error of a mean."""
    value = np.cov(x, rowvar=rowvar, ddof=correction).astype(np.result_type(x, FLOAT64))
    terms = x.astype(wider(value.dtype))
    exact = np.cov(terms, rowvar=rowvar, ddof=correction)
    scale = 4 * abs(terms).max(initial=0) ** 2
    return rounded(exact, value.dtype, x.size + 8, scale, signed_zeros=False)


def corrcoef(x: np.ndarray, rowvar: bool = True) -> Near:
    value = np.asarray(np.corrcoef(x, rowvar=rowvar), np.result_type(x, FLOAT64))
    variances = np.atleast_2d(np.cov(x, rowvar=rowvar)).diagonal().real
    bound = np.max(cov(x, rowvar).bound, initial=0) / np.sqrt(np.outer(variances, variances))
    return Near(value, value, 4 * bound.reshape(value.shape), signed_zeros=False)


@cases(cov=cov, corrcoef=corrcoef)
def of_pairs(draw: Draw, name: str, oracle: Oracle) -> Cases:
    for dtype in ALL:
        for shape in [
            (),
            (1,),
            (9,),
            (1, 7),
            (7, 1),
            (5, 30),
            (30, 5),
            (70, 300),
            (2, 2, 2),
            (3, 0),
        ]:
            x = draw.tensor(dtype, shape, "plain" if is_float(dtype) else "natural", "mixed")
            corrected = [(True, draw.choice([0, 2]))] if name == "cov" else []
            for arguments in [(), (False,), *corrected]:
                yield Case(Call(x, name, *arguments), oracle)


def histogram(x: np.ndarray, bins: Any = 10, *limits: float) -> Any:
    """The counts are NumPy's between its own edges. Its short cut for equal bins may differ."""
    keeping_parts(x, FLOAT64)
    edges = np.histogram_bin_edges(x, bins, limits or None).copy()
    if x.dtype == BFLOAT16 and limits:
        edges = edges.astype(BFLOAT16)
    common = np.result_type(x, edges)
    counted = x[~np.isnan(x)].astype(common)
    return [np.histogram(counted, edges.astype(common))[0], edges]


@cases("histogram")
def histograms(draw: Draw) -> Cases:
    for dtype in ALL:
        for x in draw.operands(dtype, *(["plain", "special"] if is_float(dtype) else []), "whole"):
            bins = draw.choice([0, 1, 2, 7, 64])
            limits = draw.choice([(-2.0, 2.0), (0.0, 1.0), (1.0, 1.0), (3.0, -3.0)])
            edges = np.sort(draw.values(draw.choice(REAL), (bins + 2,), "whole"))
            for arguments in draw.some([(), (bins,), (bins, *limits), (draw.view(edges),)], 2):
                yield Case(x.histogram(*arguments), histogram)
    yield Case(whole([1.0]).histogram(whole([2, 1])), histogram)


def skipping(name: str, x: np.ndarray, *rest: float, **over: Any) -> Any:
    """NumPy's function in a wider float. Integers hold no NaN, so theirs is the plain reduction."""
    plain = ordering.median if name == "median" else reductions.REDUCTIONS[name][0]
    if not is_float(x.dtype) or (x.size == 0 and not rest):
        return plain(x, *rest, **over)
    function, terms = getattr(np, f"nan{name}"), x.astype(wider(x.dtype))
    if name.startswith("arg"):
        return reductions.position(function)(terms, **over)
    exact = np.asarray(function(terms, **({"ddof": rest[0]} if rest else {}), **over))
    sizes, count = np.where(np.isfinite(terms), abs(terms), 0), count_of(x, over["axis"])
    largest, roundings = sizes.max(initial=0, **over), pairwise(count) + 4
    spread = 8 * largest**2
    roundings, scale = {
        "sum": (roundings, sizes.sum(**over)),
        "prod": (count, abs(exact)),
        "mean": (roundings, largest),
        "var": (roundings, spread),
        "std": (roundings, np.nan_to_num(spread / exact.real, posinf=0) + 4 * largest),
        "median": (1, largest),
    }.get(name, (0, 0))
    dtype = part(x.dtype) if name in ("var", "std") else x.dtype
    return rounded(exact, dtype, roundings, scale, signed_zeros=False)


def with_gaps(draw: Draw, style: str) -> Any:
    """Operands in which none, some, most or all of the elements are NaN."""
    for dtype in ALL:
        for x in draw.operands(dtype, style, large=dtype == FLOAT32):
            values = x.numpy.copy()
            if is_float(dtype):
                values[draw.rng.random(values.shape) < draw.choice([0, 0.1, 0.1, 0.8, 1])] = np.nan
            yield draw.view(values)


NAMES = ["sum", "prod", "mean", "var", "std", "max", "min", "argmax", "argmin", "median"]


@cases(**{f"nan{name}": name for name in NAMES})
def skipping_nan(draw: Draw, method: str, name: str) -> Cases:
    oracle = reducing(lambda x, *rest, **over: skipping(name, x, *rest, **over))
    for x in with_gaps(draw, "factors" if name == "prod" else "plain"):
        for axes in draw.some(list(axes_arguments(draw, x.numpy.ndim)), 2):
            yield Case(Call(x, method, *axes), oracle)
        if name in ("var", "std"):
            yield Case(Call(x, method, axes_object(draw, x.numpy.ndim), 1.0), oracle)


def nanquantile(x: np.ndarray, q: float, *axes: Any) -> Any:
    keeping_parts(x, FLOAT64)
    if not is_float(x.dtype):
        return ordering.quantile(x, q, *axes)

    def along(x: np.ndarray, **over: Any) -> Near:
        terms = x.astype(FLOAT64)
        exact = np.nanquantile(terms, q, **over) if x.size else terms.mean(**over)
        scale = np.nan_to_num(abs(terms)).max(initial=0, **over)
        return rounded(np.asarray(exact), x.dtype, 8, scale, signed_zeros=False)

    return reducing(along)(x, *axes)


@cases("nanquantile")
def quantiles(draw: Draw) -> Cases:
    for x in with_gaps(draw, "plain"):
        q = draw.choice([0.0, 1.0, 0.5, draw.random(), draw.random()])
        yield Case(
            x.nanquantile(q, *draw.choice(list(axes_arguments(draw, x.numpy.ndim)))), nanquantile
        )
    yield Case(whole([1.0]).nanquantile(1.5), nanquantile)
