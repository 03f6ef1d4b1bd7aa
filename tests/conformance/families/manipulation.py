"""Views, joins and rearrangements."""

from typing import Any

import numpy as np
from harness.cases import Case, Cases, Oracle, cases
from harness.differences import cast_scalar
from harness.dtypes import ALL, INT8, INT64, INTEGERS, PAIRS
from harness.java import Call, Tensor, constant, ints, list_of, longs, shape_of, spelled
from harness.operands import SCALARS, SHAPES, Draw, whole


def refolded(draw: Draw, size: int) -> list[int]:
    """Lengths that multiply to `size`, one of which may be left for the op to work out."""
    lengths = []
    for _ in range(draw.randrange(4)):
        lengths.append(draw.choice([n for n in range(1, 40) if size % n == 0]))
        size //= lengths[-1]
    lengths.append(draw.choice([size, size, -1, -1, size + 1]))
    return draw.sample(lengths, len(lengths))


@cases("reshape")
def reshape(draw: Draw) -> Cases:
    def oracle(x: np.ndarray, *shape: Any) -> np.ndarray:
        return x.reshape(spelled(shape))

    for x in draw.assorted():
        yield Case(x.reshape(*refolded(draw, x.numpy.size)), oracle)
        yield Case(x.reshape(shape_of(x.numpy.shape[::-1])), oracle)
    for shape in [(), (-1, -1), (0, -1), (1,) * 64, (1,) * 65, (2**62, 4, 0)]:
        for x in (whole([1]), whole(np.ones(0))):
            yield Case(x.reshape(longs(shape)), oracle)


@cases(transpose=np.transpose, matrixTranspose=np.matrix_transpose)
def transpose(draw: Draw, name: str, oracle: Oracle) -> Cases:
    for x in draw.assorted(large=0):
        yield Case(Call(x, name), oracle)


@cases("permuteDims")
def permute_dims(draw: Draw) -> Cases:
    for x in draw.assorted(large=0):
        rank = x.numpy.ndim
        order = [axis - rank * draw.randrange(2) for axis in draw.sample(range(rank), rank)]
        axes = order if draw.random() < 0.8 else draw.axes(rank)
        yield Case(x.permuteDims(ints(axes)), np.permute_dims)


@cases("moveaxis")
def moveaxis(draw: Draw) -> Cases:
    for x in draw.assorted(large=0):
        rank = x.numpy.ndim
        yield Case(x.moveaxis(draw.axis(rank), draw.axis(rank)), np.moveaxis)
        yield Case(x.moveaxis(ints(draw.axes(rank)), ints(draw.axes(rank))), np.moveaxis)


@cases("expandDims")
def expand_dims(draw: Draw) -> Cases:
    for x in draw.assorted(large=0):
        count = draw.randrange(4)
        axes = [draw.axis(x.numpy.ndim + count) for _ in range(count)]
        yield Case(x.expandDims(ints(axes)), np.expand_dims)
    yield Case(whole(np.ones((1,) * 64)).expandDims(0), np.expand_dims)


@cases(squeeze=np.squeeze, flip=lambda x, axes: np.flip(x, axes) if x.ndim or axes else x)
def over_axes(draw: Draw, name: str, function: Oracle) -> Cases:
    """NumPy's `flip` of rank 0 gives a scalar, and ours is a view like any other."""
    for x in draw.assorted(large=0):
        units = [axis for axis, length in enumerate(x.numpy.shape) if length == 1]
        for axes in draw.some([[], units[:1], draw.axes(x.numpy.ndim)], 2):
            yield Case(Call(x, name, *axes), lambda x, *axes: function(x, axes or None))


@cases("broadcastTo")
def broadcast_to(draw: Draw) -> Cases:
    for dtype in ALL:
        for shape in SHAPES:
            x = draw.tensor(dtype, draw.partner(shape))
            yield Case(x.broadcastTo(draw.choice([longs, shape_of])(shape)), np.broadcast_to)
            yield Case(x.broadcastTo(longs(draw.choice([*SHAPES, (-1,)]))), np.broadcast_to)


@cases("broadcastArrays")
def broadcast_arrays(draw: Draw) -> Cases:
    def oracle(*arrays: np.ndarray) -> list[np.ndarray]:
        """All are read-only, as NumPy says that its own will be."""
        return [np.broadcast_to(x, x.shape) for x in np.broadcast_arrays(*arrays)]

    for shape in SHAPES:
        for count in range(5):
            shapes = [draw.partner(shape) if draw.random() < 0.9 else (2,) for _ in range(count)]
            tensors = [draw.tensor(draw.choice(ALL), shape) for shape in shapes]
            yield Case(Tensor.broadcastArrays(*tensors), oracle)


@cases(concat=np.concat, stack=np.stack)
def joining(draw: Draw, name: str, function: Oracle) -> Cases:
    for x in draw.assorted():
        shape, axis = x.numpy.shape, draw.axis(x.numpy.ndim + (name == "stack"))
        parts = [x]
        for _ in range(draw.randrange(3)):
            other = [*shape]
            if shape and (name == "concat" or draw.random() < 0.05):
                other[axis % len(shape)] = draw.randrange(4)
            parts.append(draw.tensor(draw.choice([x.numpy.dtype] * 26 + ALL), tuple(other)))
        yield Case(Call(Tensor, name, list_of(parts), axis), function)
    for pair in PAIRS:
        parts = [draw.tensor(dtype, (2, 19)) for dtype in pair]
        yield Case(Call(Tensor, name, *parts), lambda *parts: function(parts))
    yield Case(Call(Tensor, name, list_of([]), 0), function)
    yield Case(Call(Tensor, name, list_of([whole([1]), whole([[1]])]), 0), function)


@cases("unstack")
def unstack(draw: Draw) -> Cases:
    def oracle(x: np.ndarray, axis: int) -> list[np.ndarray]:
        """The elements of a vector are views too, where NumPy gives scalars."""
        moved = np.moveaxis(x, axis, 0)
        return [moved[number, ...] for number in range(len(moved))]

    for x in draw.assorted(large=0):
        if max(x.numpy.shape, default=0) < 70:
            yield Case(x.unstack(draw.axis(x.numpy.ndim)), oracle)
            yield Case(x.rows(), lambda x: oracle(x, 0))


@cases("split")
def split(draw: Draw) -> Cases:
    for x in draw.assorted(large=0):
        axis = draw.axis(x.numpy.ndim)
        yield Case(x.split(draw.choice([-1, 0, 1, 1, 2, 3, 3, 19]), axis), np.split)
        positions = [draw.randint(-8, 20) for _ in range(draw.randrange(4))]
        yield Case(x.split(longs(positions), axis), np.split)


@cases("tile")
def tile(draw: Draw) -> Cases:
    for x in draw.assorted():
        count = draw.randrange(5 if x.numpy.size < 1000 else 2)
        yield Case(x.tile(longs(draw.choices([0, 1, 1, 2, 2, 3], k=count))), np.tile)
    yield Case(whole([1]).tile(-1), np.tile)


@cases("repeat")
def repeat(draw: Draw) -> Cases:
    for x in draw.assorted():
        axis = draw.axis(max(x.numpy.ndim, 1))
        for along in ([], [axis]):
            yield Case(x.repeat(draw.choice([0, 1, 2, 2, 3]), *along), np.repeat)
            if x.numpy.size < 1000:
                lengths = x.numpy.shape or (1,)
                length = lengths[axis % len(lengths)] if along else x.numpy.size
                shape = draw.choice([(length,), (length,), (1,), (), (length + 2,)])
                counts = draw.tensor(draw.choice([INT64, *INTEGERS[:-1]]), shape, "natural")
                yield Case(x.repeat(counts, *along), np.repeat)
    for counts in (-1, whole([1, -1]), whole([1.0, 2.0]), whole([[1, 1]]), whole([True, False])):
        yield Case(whole([1, 2]).repeat(counts), np.repeat)


@cases("roll")
def roll(draw: Draw) -> Cases:
    def oracle(x: np.ndarray, shifts: Any, *axes: int) -> np.ndarray:
        return np.roll(x, shifts, axes or None)

    for x in draw.assorted():
        axes = draw.axes(x.numpy.ndim)
        shifts = [draw.choice([0, 1, -1, 2, -7, 100, 2**40]) for _ in range(len(axes) or 1)]
        yield Case(x.roll(shifts[0], *draw.choice([[], axes])), oracle)
        yield Case(x.roll(longs(shifts), *axes), oracle)
    yield Case(whole(np.eye(3)).roll(longs([1, 2, 3]), 0, 1), oracle)


def pad_oracle(x: np.ndarray, before: Any, after: Any = None, fill: Any = 0) -> np.ndarray:
    if after is None:
        return np.pad(x, before).copy()
    widths = np.stack([np.broadcast_to(side, x.ndim) for side in (before, after)], 1)
    if isinstance(fill, str):
        return np.pad(x, widths, fill) if x.ndim else x.copy()
    value = np.array(cast_scalar(fill, x.dtype), x.dtype)
    return np.pad(x, widths, constant_values=value) if x.ndim else x.copy()


@cases("pad")
def pad(draw: Draw) -> Cases:
    modes = [constant("PadMode", mode) for mode in ("edge", "reflect", "symmetric", "wrap")]
    for x in draw.assorted():
        rank, widest = x.numpy.ndim, 12 if x.numpy.ndim < 3 else 2
        counts = draw.choices([1, rank or 1], k=2)
        sides = [longs([draw.randint(0, widest) for _ in range(count)]) for count in counts]
        yield Case(x.pad(*sides, draw.choice(SCALARS[2:])), pad_oracle)
        yield Case(x.pad(*sides, draw.choice(modes)), pad_oracle)
        if x.numpy.size < 100:
            yield Case(x.pad(draw.randrange(3)), pad_oracle)
    x = draw.tensor(INT8, (2, 3))
    for before in ([-1], [1, 1, 1], []):
        yield Case(x.pad(longs(before), longs([1]), 0), pad_oracle)
