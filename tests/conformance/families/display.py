"""`toString`, which lays elements out as NumPy's `repr` does."""

from typing import Any

import numpy as np
from harness.cases import Case, Cases, cases
from harness.dtypes import ALL, BFLOAT16, BOOL, FLOAT64, FLOATS
from harness.operands import Draw, edges, whole

# The most elements that we print. NumPy has no limit, and prints 6^rank of a large array.
MAX_SHOWN = 2000


def bfloat16_as_decimals(x: np.ndarray) -> np.ndarray:
    """The shortest decimals that identify the values. ml_dtypes prints six digits, unaligned."""

    def shortest(value: float) -> float:
        decimals = (float(f"{value:.{digits}e}") for digits in range(4))
        return next(
            (it for it in decimals if float(np.float64(it).astype(BFLOAT16)) == value), value
        )

    return np.vectorize(shortest, otypes=[float])(x.astype(FLOAT64))


def bfloat16_text(x: np.ndarray, options: dict[str, Any]) -> str:
    """NumPy's rules for `float16`: scientific from 1000 up, and filled out with true digits."""
    exact = x.astype(FLOAT64)
    plain = np.where(exact == np.rint(exact), exact, bfloat16_as_decimals(x))
    positional, visible = np.array2string(plain, **options), shown(x).ravel()
    sizes = abs(bfloat16_as_decimals(visible[np.isfinite(visible)]))
    if "e" not in positional and not (sizes >= 1000).any():
        return positional
    digits = max(np.format_float_scientific(size).index("e") - 2 for size in sizes)
    width = max(len(f"{value:#.{digits}e}") for value in visible.astype(FLOAT64))
    formatter = {"float": lambda value: f"{value:#{width}.{digits}e}"}
    return np.array2string(exact, formatter=formatter, **options)


def text(x: np.ndarray) -> str:
    """Our prefix is one column longer, so lines are too. The suffix is never wrapped."""
    summarised = x.size > 1000
    options = {"separator": ", ", "prefix": "tensor(", "suffix": ")", "max_line_width": 76}
    if summarised and np.prod(np.minimum(x.shape, 6)) > MAX_SHOWN:
        elements = "..."
    elif x.dtype == BOOL:
        width = 4 if shown(x).all() else 5
        formatter = {"bool": lambda value: str(value).lower().rjust(width)}
        elements = np.array2string(x, formatter=formatter, **options)
    elif x.dtype == BFLOAT16:
        elements = bfloat16_text(x, options)
    else:
        elements = np.array2string(x, **options)
    shape = f", shape={list(x.shape)}" if summarised or (x.size == 0 and x.ndim != 1) else ""
    return f"tensor({elements}{shape}, dtype={x.dtype})"


def shown(x: np.ndarray) -> np.ndarray:
    ends = [[0, 1, 2, -3, -2, -1] if n > 6 else range(n) for n in x.shape]
    return x[np.ix_(*ends)] if x.size > 1000 else x


@cases("toString")
def to_string(draw: Draw) -> Cases:
    for dtype in ALL:
        for x in draw.operands(dtype, "plain", "edgy", "whole", "special", "factors"):
            yield Case(x.toString(), text)
        for value in edges(dtype):
            yield Case(whole(value).toString(), text)
        for shape in [(1000,), (1001,), (7, 7, 7, 7), (6,) * 5, (1,) * 64]:
            yield Case(whole(draw.values(dtype, shape, "whole")).toString(), text)
    for dtype in FLOATS:
        for exponent in range(-9, 18):
            for count in (1, 3, 12):
                values = np.round(draw.rng.uniform(-10, 10, count), draw.randrange(10))
                yield Case(whole((values * 10.0**exponent).astype(dtype)).toString(), text)
            yield Case(whole(np.array([10.0**exponent]).astype(dtype)).toString(), text)
            yield Case(whole(np.array([1, 10.0**exponent]).astype(dtype)).toString(), text)
