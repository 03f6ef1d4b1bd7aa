"""Whether a result is right. The time of a wrong one means nothing."""

from pathlib import Path

import numpy as np
from rows import Array, Row

# As a share of the largest expected value, by bytes per float: sums may be taken in any order.
TOLERANCE = {2: 2e-3, 4: 2e-5, 8: 1e-13}

# The same for a peer that a row calls inexact, which must still be doing the same job.
INEXACT_TOLERANCE = 1e-2

# The wrong results so far. They fail the run at its end.
FAULTS: list[str] = []


def take_result(folder: Path) -> Array:
    """Removes what a JVM left, so that it cannot pass for the next library's."""
    file = folder / "result.npy"
    result: Array = np.load(file)
    file.unlink()
    return result


def check(row: Row, library: str, result: Array, expected: Array) -> None:
    """Notes in FAULTS if the result is not the one expected."""
    if row.agrees:
        fault = None if row.agrees(result, expected) else "it fails the row's own check"
    else:
        fault = difference(result, expected, is_inexact=library in row.inexact)
    if fault:
        FAULTS.append(f"{row.name}: {library}: {fault}")


def difference(result: Array, expected: Array, is_inexact: bool) -> str | None:
    if (result.dtype, result.shape) != (expected.dtype, expected.shape):
        return f"{result.dtype}{list(result.shape)} against {expected.dtype}{list(expected.shape)}"
    if expected.dtype.kind in "fc":
        share = INEXACT_TOLERANCE if is_inexact else TOLERANCE[expected.real.itemsize]
        allowed = share * float(np.abs(expected).max())
        agree = np.abs(result - expected) <= allowed
    else:
        agree = result == expected
    return None if np.all(agree) else f"{np.count_nonzero(~agree)} of {result.size} values differ"
