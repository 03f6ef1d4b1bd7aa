"""Selecting and assigning by index."""

from typing import Any

import numpy as np
from harness.cases import Case, Cases, cases
from harness.differences import cast, cast_scalar
from harness.dtypes import ALL, BOOL, FLOAT32, INT64, INTEGERS, SIGNED
from harness.java import Call, Index, Twin, for_numpy, long
from harness.operands import SCALARS, TASK_LENGTHS, Dims, Draw, sliced, whole

from families.elementwise import overlapping


def term(value: Any, kind: Any = int) -> Twin:
    """The `Index` for what Python writes between brackets."""
    match value:
        case None:
            java = Index.newAxis()
        case int():
            java = Index.at(kind(value))
        case Twin():
            return Twin(Index.of(value), value.numpy)
        case slice(start=None, stop=None):
            java = Index.all()
        case slice(start=None):
            java = Index.until(kind(value.stop))
        case slice(stop=None):
            java = Call(Index, "from", kind(value.start))
        case slice():
            java = Index.range(kind(value.start), kind(value.stop))
        case _:
            java = Index.ellipsis()
    has_step = isinstance(value, slice) and value.step is not None
    return Twin(java.step(value.step) if has_step else java, value)


def text(value: Any) -> str:
    if not isinstance(value, slice):
        return "..." if value is ... else str(value)
    parts = [value.start, value.stop, *([] if value.step is None else [value.step])]
    return ":".join("" if part is None else str(part) for part in parts)


def basic_term(draw: Draw, length: int) -> Any:
    if draw.random() < 0.25:
        return draw.axis(length)
    bounds = [None, None, None, 2**63 - 1, -(2**63)]
    bounds += [draw.randint(-length - 2, length + 2) for _ in range(6)]
    steps = [None, None, None, 1, 2, 3, -1, -1, -2, 2**62, -(2**63)]
    return slice(draw.choice(bounds), draw.choice(bounds), draw.choice(steps))


def positions(draw: Draw, length: int, shape: Dims, dtypes: list[np.dtype] = INTEGERS) -> Twin:
    """Positions from either end of an axis, and now and then one past it."""
    dtype = draw.choice([INT64, draw.choice(dtypes)])
    info = np.iinfo(dtype)
    values = draw.rng.integers(max(-length, info.min), min(length, info.max) or 1, shape)
    if values.size and length < info.max and draw.random() < 0.04:
        values.flat[-1] = length
    return draw.view(np.asarray(values, dtype))


def index(draw: Draw, shape: Dims, tensors: float) -> list[Any]:
    """Terms for some of the axes, this share of which are tensors. Now and then they are wrong."""
    common = draw.choice([(), (0,), (1,), (4,), (4,), (2, 3), (33,)])
    terms, axis = [], 0
    while axis < len(shape):
        taken = 1
        if draw.random() >= tensors:
            terms.append(basic_term(draw, shape[axis]))
        elif draw.random() < 0.3:
            taken = draw.randint(0, len(shape) - axis)
            terms.append(draw.tensor(BOOL, shape[axis : axis + taken]))
        else:
            terms.append(positions(draw, shape[axis], draw.partner(common)))
        axis += taken
    start = draw.randint(0, len(terms))
    if draw.random() < 0.3:
        terms[start : draw.randint(start, len(terms))] = [...]
    elif draw.random() < 0.3:
        del terms[max(start, 1) :]
    for extra, chance in [(None, 0.2), (None, 0.1), (..., 0.02), (0, 0.02)]:
        if draw.random() < chance:
            terms.insert(draw.randint(0, len(terms)), extra)
    return terms


def view(x: np.ndarray, *terms: Any) -> np.ndarray:
    """One element is a view too, where NumPy gives a scalar."""
    return x[terms if ... in terms else (*terms, ...)]


@cases("slice")
def slicing(draw: Draw) -> Cases:
    for x in draw.assorted(large=0):
        for kind in (int, long):
            terms = index(draw, x.numpy.shape, 0)
            yield Case(x.slice(*(term(it, kind) for it in terms)), view)
            typed = Twin(draw.choice([",", ", "]).join(map(text, terms)), terms)
            yield Case(x.slice(typed), lambda x, terms: view(x, *terms))
    yield Case(whole([1]).slice(Twin("::0", slice(None, None, 0))), view)


@cases("select")
def select(draw: Draw) -> Cases:
    def oracle(x: np.ndarray, *terms: Any) -> np.ndarray:
        return np.array(x[terms])

    for x in draw.assorted():
        shape = x.numpy.shape
        for tensors in (0.3, 0.5, 0.9):
            yield Case(x.select(*map(term, index(draw, shape, tensors))), oracle)
        yield Case(x.select(draw.tensor(BOOL, shape[: draw.randint(0, len(shape))])), oracle)
    for dtype, length in zip(ALL, TASK_LENGTHS, strict=False):
        x = draw.tensor(dtype, draw.choice([(100,), (50, 3)]))
        yield Case(x.select(positions(draw, 50, (length,))), oracle)
    for bad in (whole([0.0]), whole([True]), whole([[True, False]]), whole([2**63 - 1])):
        yield Case(whole([1, 2]).select(bad), oracle)
    # Beside an empty index, only a position that stands alone is checked.
    for outside in (2, [2]):
        yield Case(
            whole(np.eye(2)).select(term(whole(outside)), term(whole(np.ones(0, INT64)))), oracle
        )


def scatter_oracle(x: np.ndarray, values: Any, *terms: Any) -> np.ndarray:
    """Values broadcast by the one rule. NumPy has stricter ones for an element or a whole mask."""
    values = np.array(cast_scalar(values, x.dtype), x.dtype)
    chosen = np.empty_like(x[terms])
    chosen[...] = values
    x[terms] = chosen
    return x


def scatter_add_oracle(x: np.ndarray, values: Any, *terms: Any) -> np.ndarray:
    """Casts as `+=` does, and before adding. NumPy's `add.at` truncates and ignores read-only."""
    if isinstance(values, np.ndarray):
        if not np.can_cast(values.dtype, x.dtype, "same_kind"):
            raise TypeError(values.dtype)
    else:
        np.add(np.zeros(1, x.dtype), values, out=np.zeros(1, x.dtype))
    chosen, total = np.empty_like(x[terms]), x.copy()
    chosen[...] = cast(values, x.dtype) if isinstance(values, np.ndarray) else values
    np.add.at(total, terms, chosen)
    x[...] = total
    return x


@cases(scatterInPlace=scatter_oracle, scatterAddInPlace=scatter_add_oracle)
def scatter(draw: Draw, name: str, oracle: Any) -> Cases:
    scalars = SCALARS if name == "scatterInPlace" else SCALARS[2:]
    for x in draw.assorted():
        for tensors in (0.2, 0.6, 0.9):
            terms = [term(it) for it in index(draw, x.numpy.shape, tensors)]
            try:
                shape = np.shape(x.numpy[tuple(for_numpy(terms))])
            except IndexError:
                shape = ()
            shape = draw.choice([(), (), (), (), (1,), (2,)]) + draw.partner(shape)
            dtype = draw.choice([x.numpy.dtype, x.numpy.dtype, draw.choice(ALL)])
            values = draw.tensor(dtype, shape) if draw.random() < 0.7 else draw.choice(scalars)
            yield Case(Call(x, name, values, *terms), oracle)
    for target, source in overlapping(draw, FLOAT32, "edgy"):
        rows = positions(draw, len(target.numpy), target.numpy.shape[:1])
        yield Case(Call(target, name, source, term(rows)), oracle)
    # The index is its own target, and must be read before anything is written.
    x = whole([2, 0, 1, 3])
    yield Case(Call(x, name, sliced(x, slice(None, None, -1)), term(x)), oracle)


def take_oracle(x: np.ndarray, indices: np.ndarray, axis: int | None = None) -> Any:
    """Positions are checked even if another axis is empty, as in `x[:, indices]`."""
    result = np.take(x, indices, axis)
    np.arange(x.size if axis is None else np.atleast_1d(x).shape[axis]).take(indices)
    return result


@cases("take")
def take(draw: Draw) -> Cases:
    for x in draw.assorted():
        axis, shape = draw.axis(max(x.numpy.ndim, 1)), draw.choice([(), (0,), (5,), (2, 3)])
        length = (x.numpy.shape or (1,))[axis % max(x.numpy.ndim, 1)]
        yield Case(x.take(positions(draw, length, shape, SIGNED), axis), take_oracle)
        yield Case(x.take(positions(draw, x.numpy.size, shape, SIGNED)), take_oracle)
    for indices in ([True, False], [0.0]):
        yield Case(whole([5, 6]).take(whole(indices)), take_oracle)


@cases("takeAlongAxis")
def take_along_axis(draw: Draw) -> Cases:
    for x in draw.assorted():
        shape, axis = [*x.numpy.shape], draw.axis(x.numpy.ndim)
        length = shape[axis % len(shape)] if shape else 1
        lanes = [draw.choice([n, n, n, 1]) for n in shape]
        if shape:
            lanes[axis % len(shape)] = draw.choice([0, 1, 3, length])
        yield Case(x.takeAlongAxis(positions(draw, length, tuple(lanes)), axis), np.take_along_axis)
    for indices in ([0], [[0.0]], [[True]], [[0]] * 3):
        yield Case(whole(np.eye(2)).takeAlongAxis(whole(indices), 1), np.take_along_axis)


@cases("nonzero")
def nonzero(draw: Draw) -> Cases:
    for x in draw.assorted("edgy", "sparse", "whole", large=len(ALL)):
        yield Case(x.nonzero(), np.nonzero)
