"""Every public op, as a call in Java and its like in NumPy.

Both see these operands, of about a million elements but for the row:

| a, b | square matrices   | p | a's like with no zeros: floats in (0, 1), small integers |
| v, u | vectors           | w | a copy of a, for ops that write                          |
| s    | v, sorted         | m | a mask of a's shape                                      |
| t    | rows of ten       | i | indices into v                                           |
| r    | one row           | j | indices into a row, in a's shape                         |
"""

import re
from dataclasses import dataclass

FLOATS = ("float32", "float64", "float16")
INTEGERS = ("int32", "int64", "uint8")
NUMBERS = FLOATS + INTEGERS
ALL = (*NUMBERS, "bool")
# NumPy has no BLAS for other dtypes, and takes seconds.
BLAS = FLOATS[:2]

# Public methods that do no work on elements.
NOT_OPS = {
    *("close", "dtype", "isClosed", "isReadOnly", "moveTo", "moveToParent", "rank", "seeded"),
    *("forEachRow", "rows", "shape", "size", "toString", "unscope", "wrap"),
}


@dataclass(frozen=True)
class Op:
    java: str
    numpy: str
    dtypes: tuple[str, ...] = ALL
    # Whether the result is left to chance, or to the order of ties.
    varies: bool = False

    @property
    def writes(self) -> bool:
        return bool(re.search(r"\bw\.", self.java))


def snake(name: str) -> str:
    return re.sub("[A-Z]", lambda capital: "_" + capital[0].lower(), name)


def methods(names: str, arguments: str, dtypes: tuple[str, ...] = ALL) -> list[Op]:
    """Methods of the first argument, which NumPy has as functions of the same names."""
    first, _, rest = arguments.partition(", ")
    return [
        Op(f"{first}.{name}({rest})", f"np.{snake(name)}({arguments})", dtypes)
        for name in names.split()
    ]


def swapped(names: str, dtypes: tuple[str, ...]) -> list[Op]:
    return [
        Op(f"p.reverse{name[0].upper()}{name[1:]}(3)", f"np.{snake(name)}(3, p)", dtypes)
        for name in names.split()
    ]


def in_place(names: str, dtypes: tuple[str, ...]) -> list[Op]:
    return [
        Op(f"w.{name}InPlace(p)", f"np.{snake(name)}(w, p, out=w)", dtypes)
        for name in names.split()
    ]


def einsum(subscripts: str, operands: str, dtypes: tuple[str, ...] = BLAS) -> Op:
    arguments = f'"{subscripts}", {operands}'
    return Op(f"Tensor.einsum({arguments})", f"np.einsum({arguments})", dtypes)


def top(k: int, of: str) -> Op:
    best = f"np.sort(np.take_along_axis({of}, np.argpartition({of}, -{k})[..., -{k}:], -1))"
    return Op(f"{of}.topK({k}).values()", f"{best}[..., ::-1]", NUMBERS)


ARITHMETIC = "add subtract multiply divide floorDivide remainder maximum minimum"
COMPARISONS = "equal notEqual less lessEqual greater greaterEqual"
SHIFTS = "bitwiseLeftShift bitwiseRightShift"
STATISTICS = "sum prod mean min max argmin argmax any all countNonzero std var median"
N = "1 << 20"

ELEMENTWISE = [
    *methods("abs negative positive sign square isfinite isinf isnan logicalNot", "a", NUMBERS),
    *methods("ceil floor round trunc signbit", "a", FLOATS),
    *methods("exp expm1 sin cos tan sinh cosh tanh asinh atan", "a", FLOATS),
    *methods("log log2 log10 log1p sqrt reciprocal acos asin atanh", "p", FLOATS),
    Op("p.add(1).acosh()", "np.acosh(p + 1)", FLOATS),
    # NumPy lacks it, so it is held to a function of the same kind.
    Op("a.erf()", "np.tanh(a)", FLOATS, varies=True),
    *methods(f"{ARITHMETIC} {COMPARISONS}", "a, p", NUMBERS),
    *methods(f"{ARITHMETIC} {COMPARISONS} pow", "a, 7", NUMBERS),
    *methods("pow", "p, p", NUMBERS),
    *methods("pow", "a, 2", NUMBERS),
    *methods("add multiply", "a, r"),
    *methods("atan2 hypot copysign logaddexp nextafter", "a, b", FLOATS),
    *methods("logicalAnd logicalOr logicalXor", "a, b"),
    *methods("bitwiseAnd bitwiseOr bitwiseXor", "a, b", (*INTEGERS, "bool")),
    *methods("bitwiseInvert", "a", (*INTEGERS, "bool")),
    *methods(SHIFTS, "a, p", INTEGERS),
    *methods(SHIFTS, "a, 3", INTEGERS),
    *methods("clip", "a, 0, 1", NUMBERS),
    *swapped("subtract divide floorDivide remainder pow", NUMBERS),
    *swapped("atan2 copysign nextafter", FLOATS),
    *swapped(SHIFTS, INTEGERS),
    *in_place("add subtract multiply floorDivide remainder", NUMBERS),
    *in_place("divide", FLOATS),
    *in_place(f"pow bitwiseAnd bitwiseOr bitwiseXor {SHIFTS}", INTEGERS),
    Op("a.isClose(b)", "np.isclose(a, b)", FLOATS),
    Op("a.allClose(a)", "np.allclose(a, a)", FLOATS),
    Op("Tensor.where(m, a, b)", "np.where(m, a, b)"),
    Op("Tensor.where(m, a, 0)", "np.where(m, a, 0)", NUMBERS),
    *(
        Op(f"p.astype(DType.{dtype.upper()})", f'p.astype("{dtype}")')
        for dtype in ("float32", "float64", "float16", "int32", "int64", "uint8", "bool")
    ),
]

REDUCTIONS = [
    *(op for along in ("a", "a, 0", "a, 1", "t, 0", "t, 1") for op in methods(STATISTICS, along)),
    *methods("cumulativeSum cumulativeProd diff", "v", NUMBERS[:2] + INTEGERS),
    *(
        Op(f"a.cumulativeSum({axis})", f"np.cumsum(a, {axis})", NUMBERS[:2] + INTEGERS)
        for axis in (0, 1)
    ),
    *methods("quantile", "a, 0.9", NUMBERS),
    Op("a.vectorNorm()", "np.linalg.vector_norm(a)", BLAS),
    Op("a.vectorNorm(1)", "np.linalg.vector_norm(a, axis=1)", BLAS),
    Op("a.matrixNorm()", "np.linalg.matrix_norm(a)", BLAS),
    *methods("trace", "a", NUMBERS),
]

NAN_SKIPPING = "nansum nanprod nanmean nanvar nanstd nanmax nanmin nanargmax nanargmin nanmedian"
PAIRS = "Tensor.complex(a, b)"

SIGNALS = [
    *(op for along in ("a", "a, 1") for op in methods(NAN_SKIPPING, along, BLAS)),
    *methods("nanquantile", "a, 0.9", BLAS),
    *methods("cov corrcoef", "a", BLAS),
    *methods("conj angle real imag diag", "a", BLAS),
    *methods("gradient", "v", BLAS),
    Op("a.logsumexp(1)", "np.logaddexp.reduce(a, 1)", BLAS),
    Op("v.cumulativeMax()", "np.maximum.accumulate(v)", NUMBERS),
    Op("a.cumulativeMin(0)", "np.minimum.accumulate(a, 0)", NUMBERS),
    Op("a.histogram(64).counts()", "np.histogram(a, 64)[0]", BLAS),
    Op('v.convolve(r.slice(":33"))', "np.convolve(v, r[:33])", BLAS),
    Op("r.kron(r)", "np.kron(r, r)", BLAS),
    Op("v.interp(r.sort(), r)", "np.interp(v, np.sort(r), r)", BLAS),
    Op(
        "v.slidingWindowView(9).sum(1)",
        "np.lib.stride_tricks.sliding_window_view(v, 9).sum(1)",
        BLAS,
    ),
    Op(f"{PAIRS}.abs()", "abs(a + 1j * b)", BLAS),
    Op(f"{PAIRS}.toInterleavedFloatArray()", "np.stack([a, b], -1).ravel()", FLOATS[:1]),
    Op(f"{PAIRS}.toInterleavedDoubleArray()", "np.stack([a, b], -1).ravel()", ("float64",)),
    Op("Tensor.ofInterleaved(FLOATS)", 'floats.view("c8").copy()', FLOATS[:1], varies=True),
]

PRODUCTS = [
    *(op for of in ("a, b", "a, r", "r, a") for op in methods("matmul", of, BLAS)),
    *(Op(f"{x}.transpose().matmul({x})", f"{x}.T @ {x}", BLAS) for x in "at"),
    *(op for of in ("a, b", "t, t", "v, u") for op in methods("vecdot", of, BLAS)),
    *methods("tensordot", "a, b", BLAS),
    *methods("outer", "r, r", NUMBERS),
    *(einsum(it, "a, b") for it in ("ij,ij->j", "ij,ij->i", "ij,ij->", "ij,ij->ij", "ij,ji->i")),
    *(einsum(it, "a, r") for it in ("ij,j->ij", "ij,i->ij", "ij,j->i")),
    *(einsum(it, "t, t") for it in ("ij,ij->i", "ij,ij->j")),
    *(einsum(it, "a") for it in ("ij->j", "ii->")),
    einsum("ij,ij->j", "a, b", INTEGERS),
]

ORDERING = [
    *(Op(f"{x}.sort()", f"np.sort({x})") for x in "vat"),
    Op("a.sort(0)", "np.sort(a, 0)"),
    *(Op(f"{x}.argsort()", f'np.argsort({x}, kind="stable")') for x in "vat"),
    *(top(k, of) for k, of in [(10, "v"), (50_000, "v"), (10, "a"), (3, "t")]),
    *methods("searchsorted", "s, u", NUMBERS),
    *methods("isin", "v, r", NUMBERS),
    Op("v.uniqueValues()", "np.unique(v)"),
    *(
        Op(f"v.{it}()", f"np.{snake(it)}(v)")
        for it in ("uniqueCounts", "uniqueInverse", "uniqueAll")
    ),
    *methods("bincount", "i", INTEGERS[:1]),
    *methods("bincount", "i, v", BLAS),
]

INDEXING = [
    *methods("nonzero", "a"),
    *methods("nonzero", "v"),
    *methods("take", "v, i"),
    *(Op(f'a.take(j.slice("0"), {axis})', f"a.take(j[0], {axis})") for axis in (0, 1)),
    *methods("takeAlongAxis", "a, j, 1"),
    Op("a.select(m)", "a[m]"),
    Op("a.select(Index.of(j), Index.of(j))", "a[j, j]"),
    Op("w.scatterInPlace(1, Index.of(m))", "put(w, m, 1)", NUMBERS),
    Op("w.scatterInPlace(b, Index.at(0), Index.of(j))", "put(w, (0, j), b)", varies=True),
    Op('w.scatterInPlace(b, Index.of(j.slice("0")))', "put(w, j[0], b)", varies=True),
    Op('w.slice("0").scatterAddInPlace(p, Index.of(j))', "add_at(w[0], j, p)", BLAS + INTEGERS),
    Op('w.scatterAddInPlace(p, Index.of(j.slice("0")))', "add_at(w, j[0], p)", BLAS + INTEGERS),
]

MOVEMENT = [
    Op("a.copy()", "a.copy()"),
    Op("w.assign(b)", "put(w, ..., b)"),
    Op("w.fill(1)", "put(w, ..., 1)", NUMBERS),
    *(
        Op(f"Tensor.{it}(List.of(a, b), {axis})", f"np.{it}([a, b], {axis})")
        for it in ("concat", "stack")
        for axis in (0, -1)
    ),
    *methods("tril triu", "a"),
    *methods("pad", "a, 1"),
    *methods("repeat tile", "a, 2"),
    *(op for axis in (0, 1) for op in methods("roll", f"a, 3, {axis}")),
    Op("a.reshape(1, -1).toNestedArray(float[][].class)[0]", "a.flatten()", FLOATS[:1]),
    Op("a.toFloatArray()", "a.flatten()", FLOATS[:1]),
    Op("a.toDoubleArray()", "a.flatten()", ("float64",)),
    Op("a.toIntArray()", "a.flatten()", ("int32",)),
    Op("a.toLongArray()", "a.flatten()", ("int64",)),
    Op("a.toByteArray()", "a.flatten()", ("uint8",)),
    Op("a.toBooleanArray()", "a.flatten()", ("bool",)),
    Op("a.astype(DType.INT16).toShortArray()", 'a.astype("int16").flatten()', ("uint8",)),
    Op(
        "done(() -> a.copyTo(0, FLOATS, 0, FLOATS.length))",
        "put(floats.reshape(a.shape), ..., a)",
        FLOATS[:1],
    ),
    Op(
        "done(() -> w.copyFrom(0, FLOATS, 0, FLOATS.length))",
        "put(w, ..., floats.reshape(w.shape))",
        FLOATS[:1],
    ),
]

CREATION = [
    *(
        Op(f"Tensor.{it}(dtype, {N})", f"np.{it}({N}, dtype)", varies=it == "empty")
        for it in ("empty", "zeros", "ones")
    ),
    *(
        Op(f"Tensor.{it}Like(a)", f"np.{it}_like(a)", varies=it == "empty")
        for it in ("empty", "zeros", "ones")
    ),
    Op(f"Tensor.full(dtype, Shape.of({N}), 1)", f"np.full({N}, 1, dtype)", NUMBERS),
    Op("Tensor.fullLike(a, 1)", "np.full_like(a, 1)", NUMBERS),
    Op("Tensor.eye(dtype, 1024)", "np.eye(1024, dtype=dtype)"),
    Op(f"Tensor.arange(dtype, 0, {N}, 1)", f"np.arange({N}, dtype=dtype)", BLAS + INTEGERS[:2]),
    Op(f"Tensor.linspace(dtype, 0, 1, {N}, true)", f"np.linspace(0, 1, {N}, dtype=dtype)", FLOATS),
    Op("Tensor.meshgrid(r, r)", "np.meshgrid(r, r)"),
    *(
        Op(f"Tensor.{it}(FLOATS)", "floats.copy()", FLOATS[:1], varies=True)
        for it in ("of", "asarray")
    ),
    Op("Tensor.scalar(1f)", "np.array(1, dtype)", FLOATS[:1]),
    Op(f"RANDOM.uniform(dtype, {N})", f"random.random({N}, dtype)", BLAS, varies=True),
    Op(f"RANDOM.normal(dtype, {N})", f"random.standard_normal({N}, dtype)", BLAS, varies=True),
    Op(
        f"RANDOM.integers(0, 100, dtype, {N})",
        f"random.integers(0, 100, {N}, dtype)",
        INTEGERS,
        varies=True,
    ),
    Op(f"RANDOM.permutation({N})", f"random.permutation({N})", INTEGERS[:1], varies=True),
]

# Their time does not depend on the elements.
VIEWS = [
    Op(java, numpy, FLOATS[:1])
    for java, numpy in [
        ('a.slice("1:-1, ::2")', "a[1:-1, ::2]"),
        ("a.slice(Index.range(1, 9), Index.at(3))", "a[1:9, 3]"),
        ("v.reshape(1024, 1024)", "v.reshape(1024, 1024)"),
        ("a.transpose()", "np.transpose(a)"),
        ("a.matrixTranspose()", "np.matrix_transpose(a)"),
        ("a.permuteDims(1, 0)", "np.permute_dims(a, (1, 0))"),
        ("a.moveaxis(0, 1)", "np.moveaxis(a, 0, 1)"),
        ("a.expandDims(0).squeeze(0)", "np.expand_dims(a, 0).squeeze(0)"),
        ("a.flip(0)", "np.flip(a, 0)"),
        ("a.diagonal()", "np.diagonal(a)"),
        ("r.broadcastTo(1024, 1024)", "np.broadcast_to(r, (1024, 1024))"),
        ("Tensor.broadcastArrays(a, r)", "np.broadcast_arrays(a, r)"),
        ("a.split(4, 0)", "np.split(a, 4)"),
        ("a.unstack(0)", "np.unstack(a)"),
        ("a.getFloat(3, 4) + a.getDouble(4, 3)", "a.item(3, 4) + a.item(4, 3)"),
        ("j.getLong(3, 4) > 0 == m.getBoolean(3, 4)", "(j.item(3, 4) > 0) == m.item(3, 4)"),
        ("done(() -> b.setDouble(1, 3, 4))", "put(b, (3, 4), 1)"),
        ("done(() -> j.setLong(1, 3, 4))", "put(j, (3, 4), 1)"),
        ("done(() -> m.setBoolean(true, 3, 4))", "put(m, (3, 4), True)"),
    ]
]

OPS = [*ELEMENTWISE, *REDUCTIONS, *PRODUCTS, *ORDERING, *INDEXING, *MOVEMENT, *CREATION, *VIEWS]
OPS += SIGNALS
