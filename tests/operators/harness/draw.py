"""Seeded random attributes, shapes and tensors."""

import random

import ml_dtypes
import numpy as np
import onnx
from onnx import TensorProto, helper

from .case import Weight

BFLOAT16 = np.dtype(ml_dtypes.bfloat16)
FLOATS = [np.dtype(np.float32), np.dtype(np.float64), np.dtype(np.float16), BFLOAT16]
SIGNED = [np.dtype(f"int{bits}") for bits in (8, 16, 32, 64)]
UNSIGNED = [np.dtype(f"uint{bits}") for bits in (8, 16, 32, 64)]
INTEGERS = SIGNED + UNSIGNED
DTYPES = [*FLOATS, *INTEGERS, np.dtype(bool)]
WITH_STRINGS = [*DTYPES, *[np.dtype(object)] * 2]
SPECIALS = [0.0, -0.0, np.inf, -np.inf, np.nan]


def is_float(dtype):
    return np.dtype(dtype) in FLOATS


def ints(values):
    return np.array(values, np.int64)


def type_string(dtype):
    return f"tensor({TensorProto.DataType.Name(helper.np_dtype_to_tensor_dtype(dtype)).lower()})"


class Draw:
    """The random source of one case. `op` is the operator's name; `rng` is NumPy's generator."""

    def __init__(self, seed, operator, opset):
        self.op, self._domain, self._opset = operator.name, operator.domain, opset
        self._random = random.Random(seed)
        self.rng = np.random.default_rng(self._random.getrandbits(64))

    def int(self, low, high):
        """From `low` to `high`, both included."""
        return self._random.randint(low, high)

    def ints(self, count, low, high):
        return [self.int(low, high) for _ in range(count)]

    def float(self, low, high):
        return float(np.float32(self._random.uniform(low, high)))

    def chance(self, probability=0.5):
        return self._random.random() < probability

    def pick(self, *choices):
        return self._random.choice(choices)

    def sample(self, items, count):
        return self._random.sample(list(items), count)

    def maybe(self, value, probability=0.6):
        """The value, or None, which leaves an attribute or an input out."""
        return value if self.chance(probability) else None

    def flag(self):
        """A boolean attribute, which may be left out."""
        return self.pick(None, 0, 1)

    def maybe_weight(self, array):
        """The array as an input of the graph or as an initializer."""
        return Weight(array) if array is not None and self.chance() else array

    def dtype(self, constraint="T", among=DTYPES):
        """One that this version of the operator allows. It is float32 more often than not."""
        schema = onnx.defs.get_schema(self.op, self._opset, self._domain)
        (rule,) = [it for it in schema.type_constraints if it.type_param_str == constraint]
        allowed = [it for it in map(np.dtype, among) if type_string(it) in rule.allowed_type_strs]
        return FLOATS[0] if FLOATS[0] in allowed and self.chance(0.4) else self.pick(*allowed)

    def shape(self, least_rank=0, most_rank=4, longest=5, empty=0.1):
        """A shape that has an axis of length 0 with the probability `empty`."""
        shape = self.ints(self.int(least_rank, most_rank), 1, longest)
        if shape and self.chance(empty):
            shape[self.int(0, len(shape) - 1)] = 0
        return shape

    def broadcastable(self, shape):
        """A shape that broadcasts to `shape`."""
        kept = shape[self.pick(0, self.int(0, len(shape))) :]
        return [1 if self.chance(0.3) else length for length in kept]

    def axis(self, rank, negative=True):
        return self.int(-rank if negative else 0, rank - 1)

    def axes(self, rank, count=None, negative=True):
        """Distinct axes in any order; at least one, unless `count` or the rank is 0."""
        count = self.int(min(1, rank), rank) if count is None else count
        return [it - rank * (negative and self.chance()) for it in self.sample(range(rank), count)]

    def tensor(self, shape, dtype=np.float32, low=-4, high=4):
        """Uniform values. Integers include `high`, and unsigned ones start no lower than 0."""
        dtype = np.dtype(dtype)
        if dtype.kind == "b":
            return np.asarray(self.rng.random(shape) < 0.5)
        if dtype.kind == "O":
            return np.asarray(self.rng.choice(["", "a", "word", "naïve"], shape)).astype(object)
        if is_float(dtype):
            return np.asarray(self.rng.uniform(low, high, shape)).astype(dtype)
        low = max(low, 0) if dtype in UNSIGNED else low
        return np.asarray(self.rng.integers(low, high, shape, dtype, endpoint=True))

    def with_specials(self, array, probability=0.3, among=SPECIALS):
        """At times, a few floats become zeros, infinities or NaN."""
        if is_float(array.dtype) and array.size and self.chance(probability):
            for _ in range(self.int(1, 3)):
                array.flat[self.int(0, array.size - 1)] = self.pick(*among)
        return array
