"""What a whole run must have exercised."""

from collections.abc import Iterator

LEAST_CASES = 20_000

# The main namespace of the Python array API standard, 2025.12, less `from_dlpack`.
STANDARD = """
    arange asarray empty empty_like eye full full_like linspace meshgrid ones ones_like tril triu
    zeros zeros_like astype can_cast finfo iinfo isdtype result_type
    abs acos acosh add asin asinh atan atan2 atanh bitwise_and bitwise_invert bitwise_left_shift
    bitwise_or bitwise_right_shift bitwise_xor ceil clip copysign cos cosh divide equal exp expm1
    floor floor_divide greater greater_equal hypot isfinite isinf isnan less less_equal log log10
    log1p log2 logaddexp logical_and logical_not logical_or logical_xor maximum minimum multiply
    negative nextafter not_equal positive pow reciprocal remainder round sign signbit sin sinh sqrt
    square subtract tan tanh trunc
    take take_along_axis matmul matrix_transpose tensordot vecdot
    broadcast_arrays broadcast_shapes broadcast_to concat expand_dims flip moveaxis permute_dims
    repeat reshape roll squeeze stack tile unstack
    argmax argmin count_nonzero nonzero searchsorted where
    isin unique_all unique_counts unique_inverse unique_values argsort sort
    cumulative_prod cumulative_sum max mean min prod std sum var all any diff conj imag real
"""
assert len(set(STANDARD.split())) == 134
EXTENSIONS = {
    "Linalg": """
        cholesky cross det diagonal eig eigh eigvals eigvalsh inv matmul matrix_norm matrix_power
        matrix_rank matrix_transpose outer pinv qr slogdet solve svd svdvals tensordot trace vecdot
        vector_norm
    """,
    "Fft": """
        fft ifft fftn ifftn rfft irfft rfftn irfftn hfft ihfft fftfreq rfftfreq fftshift ifftshift
    """,
}
assert [len(set(names.split())) for names in EXTENSIONS.values()] == [25, 14]

# NumPy has nothing like these, so the Java tests check them.
LIFETIME = {"close", "forEachRow", "isClosed", "moveTo", "moveToParent", "unscope", "wrap"}
OF_EVERY_OBJECT = {"equals", "hashCode", "valueOf", "values"}


def name_of(signature: str) -> str:
    """`sum`, of `Tensor.sum(int[])`."""
    return signature.partition("(")[0].partition(".")[2]


def camel_case(name: str) -> str:
    first, *rest = name.split("_")
    return first + "".join(map(str.capitalize, rest))


def gaps(public: list[str], answered: set[str], count: int) -> Iterator[str]:
    """`answered` has each overload that gave a result in some case; refusals do not count."""
    for signature in sorted(set(public) - answered):
        if name_of(signature) not in LIFETIME | OF_EVERY_OBJECT:
            yield f"no case gets a result from {signature}"
    names = set(map(name_of, answered))
    for name in STANDARD.split():
        if camel_case(name) not in names:
            yield f"no case gets a result from the standard's {name}"
    qualified = {signature.partition("(")[0] for signature in answered}
    for owner, members in EXTENSIONS.items():
        for name in members.split():
            if f"{owner}.{camel_case(name)}" not in qualified:
                yield f"no case gets a result from the standard's {name} in {owner}"
    if count < LEAST_CASES:
        yield f"{count} cases are fewer than {LEAST_CASES}"
