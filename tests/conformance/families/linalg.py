"""Matrix products and their relatives."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from harness.bounds import Near, pairwise, rounded, summed
from harness.cases import Case, Cases, Oracle, cases
from harness.dtypes import (
    ALL,
    FLOAT32,
    FLOAT64,
    FLOATS,
    INT32,
    PAIRS,
    finfo,
    is_complex,
    is_float,
    wider,
)
from harness.java import Call, Linalg, Tensor, Twin, constant, ints
from harness.operands import LENGTHS, SHAPES, TASK_LENGTHS, Dims, Draw, whole

from families.elementwise import exact_if_real
from families.reductions import axes_arguments, axes_object, count_of, reducing, total


def sum_of_products(function: Oracle) -> Oracle:
    """Any order of adding may round each term once for every other, unless all are whole."""

    def oracle(*arguments: Any) -> Any:
        value = function(*arguments)
        arrays = [x for x in arguments if isinstance(x, np.ndarray)]
        if not is_float(value.dtype) or any(np.may_share_memory(value, x) for x in arrays):
            return value

        def on(change: Oracle) -> Any:
            return function(*(change(x) if isinstance(x, np.ndarray) else x for x in arguments))

        are_whole = all((x == np.rint(x)).all() for x in arrays)
        wide = np.result_type(value, FLOAT64) if are_whole else wider(value.dtype)
        exact, scale = on(lambda x: x.astype(wide)), on(lambda x: abs(x.astype(wide)))
        roundings = on(lambda x: np.ones(x.shape)) + len(arrays)
        return summed(exact, value.dtype, roundings, scale, arrays)

    return oracle


def factors(draw: Draw, dtypes: Any, *shapes: Dims, style: str = "") -> list[Twin]:
    """Integers are of any size, so that they wrap, unless they meet a float."""
    dtypes = [dtypes[i % len(dtypes)] for i in range(len(shapes))]
    if not is_float(np.result_type(*dtypes)):
        style = "sparse" if dtypes[0].kind == "b" else "edgy"
    elif not all(map(is_float, dtypes)):
        style = "whole"
    style = style or draw.choice(["plain", "plain", "whole"])
    return [draw.tensor(*pair, style) for pair in zip(dtypes, shapes, strict=True)]


def product(draw: Draw, name: str, dtypes: Any, shapes: Any, *rest: Any, style: str = "") -> Call:
    left, right = factors(draw, dtypes, *shapes, style=style)
    return Call(left, name, right, *rest)


def matmul_shapes(draw: Draw) -> Iterator[tuple[Dims, Dims]]:
    yield from [((3,), (3,)), ((0,), (0,)), ((2, 0), (0, 3)), ((0, 2), (2, 3)), ((0, 2, 2), (2,))]
    yield from [((), (2,)), ((2,), ()), ((2, 3), (4, 2)), ((2, 1), (3, 2)), ((2, 2, 2), (3, 2, 2))]
    # Around the tiles of 6 rows, vectors of 4 to 32 columns, and the limits of the small kernels.
    sides = [1, 1, 2, 3, 4, 5, 6, 7, 8, 9, 12, 13, 15, 16, 17, 31, 32, 33, 47, 49, 63, 65]
    for _ in range(40):
        m, k, n = draw.choices(sides, k=3)
        batch = draw.choice([(), (), (), (1,), (3,), (2, 3)])
        left, right = (*draw.partner(batch), m, k), (*draw.partner(batch), k, n)
        yield draw.choice([(left, right)] * 4 + [((k,), right), (left, (k,))])
    for length in draw.some(LENGTHS, 3):
        yield draw.choice([((length,), (length,)), ((19, length), (length,))])
        yield draw.choice([((7,), (7, length)), ((length, 3), (3, 3)), ((3, 2), (2, length))])


# Past the depth and width of a packed block, and large enough to be shared among threads.
LARGE_PRODUCTS = [
    ((131, 385), (385, 197)),
    ((49, 1031), (1031, 67)),
    ((7, 191), (191, 1543)),
    ((1543, 193), (193, 5)),
    ((601, 1025), (1025,)),
    ((1025,), (1025, 601)),
    ((2**18 + 1,), (2**18 + 1,)),
    ((37, 33, 65), (37, 65, 31)),
    ((9001, 4, 4), (9001, 4, 4)),
]


@cases("matmul")
def matmul(draw: Draw) -> Cases:
    oracle = sum_of_products(np.matmul)
    for pair in PAIRS:
        yield Case(product(draw, "matmul", pair, [(7, 19), (19, 33)]), oracle)
    for dtype in ALL:
        for shapes in matmul_shapes(draw):
            yield Case(product(draw, "matmul", [dtype], shapes), oracle)
        for shapes in (
            LARGE_PRODUCTS if dtype in (FLOAT32, FLOAT64) else draw.some(LARGE_PRODUCTS, 1)
        ):
            yield Case(product(draw, "matmul", [dtype], shapes, style="whole"), oracle)
    for dtype in FLOATS:
        for shapes in [((9, 5), (5, 35)), ((35, 9), (9,)), ((13, 11), (11, 67))]:
            yield Case(product(draw, "matmul", [dtype], shapes, style="special"), oracle)


vecdot_oracle = sum_of_products(lambda a, b, axis=-1: np.vecdot(a, b, axis=axis))
tensordot_oracle = sum_of_products(
    lambda a, b, *axes: np.tensordot(a, b, axes if len(axes) == 2 else [*axes, 2][0])
)


@cases("vecdot")
def vecdot(draw: Draw) -> Cases:
    oracle = vecdot_oracle
    for pair in PAIRS:
        yield Case(product(draw, "vecdot", pair, [(3, 1, 19), (2, 19)]), oracle)
    for dtype in ALL:
        sized = [draw.folded(length) for length in draw.some(LENGTHS, 6)]
        for shape in [*SHAPES, *sized]:
            axis = draw.choice([(), (draw.axis(len(shape)),)])
            yield Case(
                product(draw, "vecdot", [dtype], [shape, draw.partner(shape)], *axis), oracle
            )
        shape = draw.folded(draw.choice(TASK_LENGTHS))
        yield Case(product(draw, "vecdot", [dtype], [shape, shape], style="whole"), oracle)


@cases("tensordot")
def tensordot(draw: Draw) -> Cases:
    oracle = tensordot_oracle
    for pair in PAIRS:
        yield Case(product(draw, "tensordot", pair, [(2, 3, 4), (3, 4, 5)]), oracle)
    for dtype in ALL:
        for _ in range(12):
            left, shared, right = (
                tuple(draw.choices([0, 1, 2, 2, 3, 3, 5, 5], k=draw.randrange(3))) for _ in range(3)
            )
            a, b = factors(draw, [dtype], left + shared, shared + right)
            yield Case(a.tensordot(b, len(shared) + (draw.random() < 0.1)), oracle)
            pairs = draw.sample(range(len(shared)), len(shared))
            yield Case(a.tensordot(b, ints([i - len(shared) for i in pairs]), ints(pairs)), oracle)
    square = whole(np.eye(2))
    for axes in ([0], [0, 0], [0, 2]):
        yield Case(square.tensordot(square, ints(axes), ints([0, 1])), oracle)


def outer_oracle(a: np.ndarray, b: np.ndarray) -> Any:
    return exact_if_real(np.multiply)(a.reshape(-1, 1), b.reshape(1, -1))


@cases("outer")
def outer(draw: Draw) -> Cases:
    for left, right in PAIRS:
        shapes = draw.choices(SHAPES, k=2)
        yield Case(draw.tensor(left, shapes[0]).outer(draw.tensor(right, shapes[1])), outer_oracle)


SUBSCRIPTS = """
    i i-> ii ii->i ij ji ij->i ij->j ijk->kji iij->ji ...i->... i...->...i ...ii->...i
    i,i i,i->i i,j ij,j i,ij ij,jk ij,kj->ik ij,jk->ki ij,ij->ij ij,ij->i ij,ji ij,k->i ,ij ii,ij->j
    bij,bjk->bik bhqd,bhkd->bhqk ijk,jil->kl ...ij,...jk ...i,i...->... aB,Bc Ba,ac
    i,ij,j ij,jk,kl ij,jk,ki i,i,i->i bi,oij,bj->bo ab,cd,bc,de->ae
"""
BAD_SUBSCRIPTS = ["ij,jk", "i", "ijk", "ij->k", "ij->ii", "i1", "i.j", "ii", "...j->j", "ij->i->"]


@cases("einsum")
def einsum(draw: Draw) -> Cases:
    oracle = sum_of_products(np.einsum)
    for subscripts in SUBSCRIPTS.split():
        for dtypes in [*([dtype] for dtype in ALL), *(draw.choices(ALL, k=3) for _ in range(4))]:
            lengths = {letter: draw.choice([1, 2, 3, 4, 5, 7]) for letter in subscripts}
            lengths[draw.choice(subscripts)] = draw.choice([0, 2, 3, 17, 17])
            batch = draw.choice([(), (2,), (2, 3)])
            shapes = []
            for term in subscripts.split("->")[0].replace("...", ".").split(","):
                parts = (draw.partner(batch) if it == "." else [lengths[it]] for it in term)
                shapes.append(tuple(length for part in parts for length in part))
            yield Case(Tensor.einsum(subscripts, *factors(draw, dtypes, *shapes)), oracle)
    matrix = draw.tensor(INT32, (2, 3))
    for subscripts in [*BAD_SUBSCRIPTS, " i j -> j "]:
        yield Case(Tensor.einsum(subscripts, matrix), oracle)
    for shape in [(1, 3), (4, 3)]:
        yield Case(Tensor.einsum("ij,ij", matrix, draw.tensor(INT32, shape)), oracle)


def trace(x: np.ndarray, *arguments: int) -> Any:
    return total(np.diagonal(x, *arguments), axis=-1)


@cases(diagonal=np.diagonal, trace=trace)
def diagonals(draw: Draw, name: str, oracle: Oracle) -> Cases:
    for x in draw.assorted("plain", "whole", "special", large=0):
        offset, axes = draw.choice([*range(-4, 5), 10**6]), [draw.axis(x.numpy.ndim) for _ in "12"]
        for arguments in draw.some([(), (offset,), (offset, *axes)], 2):
            yield Case(Call(x, name, *arguments), oracle)


def vector_norm(x: np.ndarray, order: float = 2, **over: Any) -> Near:
    """A root divides the relative error of its sum by the order, and has the exponent's own."""
    dtype = np.linalg.vector_norm(x, ord=order, **over).dtype
    exact = np.linalg.vector_norm(
        x.astype(wider(x.dtype if is_complex(x) else dtype)), ord=order, **over
    )
    count = count_of(x, over["axis"])
    # Squares are summed as a dot product, and other powers pairwise.
    sums = count if order == 2 else pairwise(count)
    roundings = (
        (sums + 4) / min(abs(order) or 1, 1) + 4 + np.nan_to_num(abs(np.log(exact)), posinf=0)
    )
    roundings = 0 if order in (0, math.inf, -math.inf) else roundings
    return rounded(exact, dtype, roundings + 4 * is_complex(x), exact)


@cases("vectorNorm")
def vector_norms(draw: Draw) -> Cases:
    for x in draw.assorted("plain", "whole", "special"):
        axes = draw.choice(list(axes_arguments(draw, x.numpy.ndim)))
        yield Case(x.vectorNorm(*axes), reducing(vector_norm))
        order = draw.choice([0.0, 1.0, 2.0, 3.0, 0.5, -1.0, math.inf, -math.inf])
        yield Case(x.vectorNorm(axes_object(draw, x.numpy.ndim), order), reducing(vector_norm))
    # The squares of a longer vector are summed pairwise.
    for length in (2**20, 2**20 + 1):
        yield Case(draw.tensor(FLOAT64, (length,), "whole").vectorNorm(), reducing(vector_norm))


MATRIX_NORMS = {"frobenius": "fro", "nuclear": "nuc", "one": 1, "minus_one": -1, "two": 2}
MATRIX_NORMS |= {"minus_two": -2, "infinity": math.inf, "minus_infinity": -math.inf}


def matrix_norm(x: np.ndarray, name: str = "frobenius", keepdims: bool = False) -> Near:
    """Even the least singular value is only known to within roundings of the greatest."""
    options = {"ord": MATRIX_NORMS[name], "keepdims": keepdims}
    dtype = np.linalg.matrix_norm(x, **options).dtype
    wide = x.astype(np.result_type(x, FLOAT64))
    exact = np.linalg.matrix_norm(wide, **options)
    whole_norm = np.linalg.matrix_norm(wide, keepdims=keepdims)
    scale = np.maximum(exact, whole_norm) if name == "minus_two" else exact
    return rounded(exact, dtype, 2 * math.prod(x.shape[-2:]) + 8, scale)


@cases("matrixNorm")
def matrix_norms(draw: Draw) -> Cases:
    for x in draw.assorted("plain", "whole", large=0):
        norm = constant("MatrixNorm", draw.choice(list(MATRIX_NORMS)))
        for arguments in draw.some([(), (norm,), (norm, True), (norm, False)], 2):
            yield Case(x.matrixNorm(*arguments), matrix_norm)


@cases("diag")
def diag(draw: Draw) -> Cases:
    for x in draw.assorted(large=0):
        if x.numpy.ndim != 1 or x.numpy.size < 300:
            yield Case(x.diag(*draw.choice([(), (draw.randint(-4, 4),)])), np.diag)


@cases("kron")
def kron(draw: Draw) -> Cases:
    def oracle(a: np.ndarray, b: np.ndarray) -> Any:
        if not is_complex(a, b):
            return np.kron(a, b)
        return sum_of_products(np.kron)(a, b)

    for pair in PAIRS:
        yield Case(product(draw, "kron", pair, draw.choices(SHAPES, k=2)), oracle)


@cases("cross")
def cross(draw: Draw) -> Cases:
    def oracle(a: np.ndarray, b: np.ndarray, axis: int = -1) -> Any:
        value = np.linalg.cross(a, b, axis=axis)
        if not is_float(value.dtype):
            return value
        # As in NumPy, half floats round each product.
        a, b = a.astype(wider(value.dtype)), b.astype(wider(value.dtype))
        scale = abs(a).max(axis, keepdims=True) * abs(b).max(axis, keepdims=True)
        bound = 8 * float(finfo(value.dtype).eps) * scale
        return Near(value, np.linalg.cross(a, b, axis=axis), bound, signed_zeros=False)

    shapes = [
        [(3,), (3,)],
        [(5, 3), (3,)],
        [(3, 1, 3), (3, 4, 3)],
        [(0, 3), (3,)],
        [(3, 2), (3, 2)],
    ]
    for pair in PAIRS:
        operands = factors(draw, pair, *draw.choice(shapes))
        yield Case(Linalg.cross(*operands, *draw.choice([(), (), (0,), (-1,)])), oracle)


def last_two(function: Oracle) -> Oracle:
    return lambda x, offset=0: function(x, offset, -2, -1)


def of_vectors(a: np.ndarray, b: np.ndarray) -> Any:
    np.linalg.outer(a, b)
    return outer_oracle(a, b)


@cases("Linalg")
def functions_that_are_methods_too(draw: Draw) -> Cases:
    norm, rows, first = constant("MatrixNorm", "one"), axes_object(draw, 2), ints([0])
    for dtype in ALL:
        for shape in [(4,), (4, 4), (2, 4, 4)]:
            a, b = factors(draw, [dtype], shape, shape, style="whole")
            yield Case(Linalg.matmul(a, b), sum_of_products(np.matmul))
            yield Case(Linalg.matrixTranspose(a), np.linalg.matrix_transpose)
            yield Case(Linalg.outer(a, b), of_vectors)
            for offset in [(), (1,)]:
                yield Case(Linalg.diagonal(a, *offset), last_two(np.diagonal))
                yield Case(Linalg.trace(a, *offset), last_two(trace))
            for axis in [(), (0,)]:
                yield Case(Linalg.vecdot(a, b, *axis), vecdot_oracle)
            for axes in [(), (1,), (first, first)]:
                yield Case(Linalg.tensordot(a, b, *axes), tensordot_oracle)
            a = draw.tensor(dtype, shape, "whole")
            for arguments in [(0,), (rows, 1.0)]:
                yield Case(Linalg.vectorNorm(a, *arguments), reducing(vector_norm))
            for arguments in [(), (norm,), (norm, True)]:
                yield Case(Linalg.matrixNorm(a, *arguments), matrix_norm)
