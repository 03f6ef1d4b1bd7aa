"""Seeded operands: the same view of the same memory, in Java and in NumPy."""

import math
import random
import zlib
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any, TypeVar

import numpy as np

from harness.dtypes import ALL, BOOL, finfo, from_parts, is_complex, is_float, part
from harness.java import Twin, Whole, longs

T = TypeVar("T")
Dims = tuple[int, ...]

LAYOUTS = ["contiguous", "transposed", "stepped", "reversed", "offset", "broadcast", "mixed"]
WRITABLE = [layout for layout in LAYOUTS if layout != "broadcast"]

EMPTY = [(0,), (0, 3), (2, 0, 4)]
# Rank 6 is beyond what shapes hold inline and what the elementwise driver tiles.
SHAPES = [
    (),
    (1,),
    (7,),
    (1, 1),
    (5, 3),
    (4, 19),
    (3, 1, 5),
    (2, 3, 4, 5),
    (2, 1, 3, 2, 2, 3),
    *EMPTY,
]

# Every vector width, stack block and sorting network in the Rust has a power of two as its size.
LENGTHS = [2**power + step for power in range(2, 14) for step in (-1, 0, 1)]
# So has every task: from 2^12 searches, through 2^14 to 2^17 elements of a sort or a reduction, to
# 2^20 bytes of an elementwise op.
TASK_LENGTHS = [2**power + step for power in range(14, 19) for step in (-1, 1)]
# From this many bytes on, results are written past the cache.
STREAMING_BYTES = 16 << 20

SCALARS = [False, True, 0, 1, -1, 2, 3, 127, 128, -129, 255, 256, 70000, 2**31, 2**63 - 1, -(2**63)]
SCALARS += [0.0, -0.0, 0.5, 2.0, -1.0, 0.1, -2.5, 7e4, 1e39, 1e-320, math.inf, -math.inf, math.nan]

POOL = 1 << 16


@cache
def edges(dtype: np.dtype) -> np.ndarray:
    """The values at which functions go wrong."""
    if dtype == BOOL:
        return np.array([False, True])
    if is_complex(dtype):
        info = finfo(dtype)
        sizes = [0, info.smallest_subnormal, 0.5, 1, 2.5, 710, info.max, math.inf]
        values = [*(sign * float(size) for size in sizes for sign in (1, -1)), math.nan]
        return from_parts(*np.meshgrid(values, values), dtype).ravel()
    if is_float(dtype):
        info = finfo(dtype)
        sizes = [0, info.smallest_subnormal, info.smallest_normal, 0.1, 0.5, 1, 1 + float(info.eps)]
        sizes += [1.5, 2, 2.5, 3, math.pi, 89, 255.5, 710, 2.0**31, 2.0**63, info.max, math.inf]
        values = [sign * float(size) for size in sizes for sign in (1, -1)]
        return np.array([*values, math.nan]).astype(dtype)
    least, most, bits = np.iinfo(dtype).min, np.iinfo(dtype).max, 8 * dtype.itemsize
    values = [0, 1, 2, 3, 7, bits - 1, bits, bits + 1, -1, -2, -7, 2**24 + 1, 2**53 + 1]
    values += [least, least + 1, most // 2, most // 2 + 1, most - 1, most]
    return np.array(sorted({value for value in values if least <= value <= most}), dtype)


@cache
def pool(dtype: np.dtype, style: str) -> np.ndarray:
    """Values to draw from.

    | Style | Floats | Integers |
    |---|---|---|
    | plain | normal, of a few magnitudes | anything |
    | edgy | a quarter edges, some of any size at all | a quarter edges, many small |
    | special | plain, and now and then NaN, an infinity or a zero | as edgy |
    | whole | -4 to 4, with both zeros | -4 to 4, or 0 to 4 |
    | natural | 0 to 9 | 0 to 9 |
    | factors | near 1 or -1 | odd, so that products do not end up 0 |
    | sparse | edgy, but nearly all 0 | the same |

    A complex number has two such floats, or as a factor lies near the unit circle.
    """
    rng = np.random.default_rng(zlib.crc32(f"{dtype} {style}".encode()))

    def mixed(usual: np.ndarray, share: float, others: Any) -> np.ndarray:
        return np.where(rng.random(POOL) < share, rng.choice(others, POOL).astype(dtype), usual)

    floats = is_float(dtype)
    match style:
        case "factors" if is_complex(dtype):
            return (pool(part(dtype), style) * np.exp(7j * rng.random(POOL))).astype(dtype)
        case _ if is_complex(dtype):
            return from_parts(*rng.choice(pool(part(dtype), style), (2, POOL)), dtype)
        case "sparse":
            return mixed(np.zeros(POOL, dtype), 0.03, pool(dtype, "edgy"))
        case _ if dtype == BOOL:
            return rng.random(POOL) < (0.97 if style == "factors" else 0.5)
        case "plain" if floats:
            return (rng.standard_normal(POOL) * rng.choice([0.1, 1, 10], POOL)).astype(dtype)
        case "plain":
            return np.frombuffer(rng.bytes(POOL * dtype.itemsize), dtype)
        case "special" if floats:
            return mixed(pool(dtype, "plain"), 0.04, [math.nan, math.inf, -math.inf, 0.0, -0.0])
        case "edgy" if floats:
            anything = np.frombuffer(rng.bytes(POOL * dtype.itemsize), dtype)
            usual = mixed(pool(dtype, "plain"), 0.2, anything[~np.isnan(anything)])
            return mixed(usual, 0.25, edges(dtype))
        case "edgy" | "special":
            return mixed(mixed(pool(dtype, "plain"), 0.5, pool(dtype, "whole")), 0.25, edges(dtype))
        case "whole":
            return np.rint(rng.uniform(0 if dtype.kind == "u" else -4, 4, POOL)).astype(dtype)
        case "natural":
            return rng.integers(10, size=POOL).astype(dtype)
        case "factors" if floats:
            return (rng.choice([1, -1], POOL) * np.exp(rng.normal(0, 0.004, POOL))).astype(dtype)
        case "factors":
            return pool(dtype, "plain") | 1
    raise NotImplementedError(style)


def whole(array: Any) -> Twin:
    """A row-major tensor with these elements."""
    array = np.array(array, order="C")
    return Twin(Whole(array), array)


def sliced(x: Twin, *terms: slice) -> Twin:
    bounds = [(term.start, term.stop, term.step) for term in terms]
    text = ", ".join(":".join("" if n is None else str(n) for n in term) for term in bounds)
    return Twin(x.slice(text), x.numpy[(*terms, ...)])


def broadcast(x: Twin, shape: Dims) -> Twin:
    return Twin(x.broadcastTo(longs(shape)), np.broadcast_to(x.numpy, shape))


class Draw(random.Random):
    """The random choices of one function's cases."""

    def __init__(self, seed: str) -> None:
        super().__init__(seed)
        self.rng = np.random.default_rng(self.getrandbits(64))

    def values(self, dtype: np.dtype, shape: Dims, style: str = "edgy") -> np.ndarray:
        return pool(dtype, style)[self.rng.integers(POOL, size=math.prod(shape))].reshape(shape)

    def tensor(self, dtype: np.dtype, shape: Dims, style: str = "edgy", layout: str = "") -> Twin:
        """Random values, in the given layout or any."""
        layout = layout or self.choice(LAYOUTS)
        if layout != "broadcast":
            return self.view(self.values(dtype, shape, style), layout)
        repeated = self.randrange(len(shape) or 1)
        kept = [1 if i == repeated or self.random() < 0.3 else n for i, n in enumerate(shape)]
        return broadcast(self.view(self.values(dtype, tuple(kept), style)), shape)

    def target(self, dtype: np.dtype, shape: Dims, style: str = "edgy") -> Twin:
        """A tensor that can be written to."""
        return self.view(self.values(dtype, shape, style))

    def view(self, values: np.ndarray, layout: str = "") -> Twin:
        """These values, as a writable view among other elements that must be left alone."""
        layout, rank = layout or self.choice(WRITABLE), values.ndim
        if layout == "contiguous" or rank == 0:
            return whole(values)
        order, steps, margins = list(range(rank)), [1] * rank, [0] * rank
        if layout == "transposed":
            order.reverse()
        elif layout == "stepped":
            steps[-1], steps[0] = 2, self.choice([2, 3])
        elif layout == "reversed":
            steps = [-1] * rank
        elif layout == "offset":
            margins[-1] = 1
        else:
            self.shuffle(order)
            steps, margins = self.choices([1, 1, -1, 2, -2], k=rank), self.choices([0, 1], k=rank)
        lengths = [values.shape[i] * abs(steps[i]) + margins[i] for i in range(rank)]
        x = whole(np.ones([lengths[order.index(i)] for i in range(rank)], values.dtype))
        if order != sorted(order):
            x = Twin(x.permuteDims(*order), x.numpy.transpose(order))
        if layout != "transposed":
            starts = [m if s > 0 else -1 - m for m, s in zip(margins, steps, strict=True)]
            x = sliced(x, *(slice(m, None, s) for m, s in zip(starts, steps, strict=True)))
        x.numpy[...] = values
        return x

    def folded(self, length: int) -> Dims:
        """A shape of about this many elements: one run, long rows, short rows or a square."""
        few, side = self.choice([2, 3, 5, 9, 17]), math.isqrt(length)
        rest = -(-length // few)
        return self.choice([(length,), (length,), (few, rest), (rest, few), (side + 1, side)])

    def operands(self, dtype: np.dtype, *styles: str, large: int = 1) -> Iterator[Twin]:
        """Each small shape, each layout, lengths around the blocks, and `large` threaded sizes."""
        styles = styles or ("edgy",)
        for shape in SHAPES:
            yield self.tensor(dtype, shape, self.choice(styles))
        for layout in LAYOUTS:
            shape = self.choice([(37, 19), (3, 67), (9, 4, 33)])
            yield self.tensor(dtype, shape, self.choice(styles), layout)
        for length in self.sample(LENGTHS, 4):
            yield self.tensor(dtype, (length,), self.choice(styles), "contiguous")
            yield self.tensor(dtype, self.folded(length), self.choice(styles))
        for length in self.sample(TASK_LENGTHS, large):
            yield self.tensor(dtype, self.folded(length), self.choice(styles))

    def assorted(self, *styles: str, large: int = 3) -> Iterator[Twin]:
        """The `operands` of every dtype, of which `large` have threaded sizes too."""
        threaded = self.some(ALL, large)
        for dtype in ALL:
            yield from self.operands(dtype, *styles, large=dtype in threaded)

    def partner(self, shape: Dims) -> Dims:
        """A shape that broadcasts to this one."""
        if self.random() < 0.6:
            return shape
        return tuple(self.choice([1, n, n]) for n in shape[self.randint(0, len(shape)) :])

    def axis(self, rank: int) -> int:
        """An axis from either end, and now and then one that does not exist."""
        if rank == 0 or self.random() < 0.04:
            return self.choice([rank, -rank - 1])
        return self.randrange(-rank, rank)

    def axes(self, rank: int) -> list[int]:
        """Some axes in any order, and now and then one too many."""
        axes = self.sample(range(rank), self.randint(min(rank, 1), rank))
        axes = [axis - rank * self.randrange(2) for axis in axes]
        return [*axes, self.axis(rank)] if self.random() < 0.04 else axes

    def some(self, values: Sequence[T], count: int) -> list[T]:
        return self.sample(values, min(count, len(values)))
