"""Operators that make a tensor from a few numbers."""

import numpy as np
from harness import Node, generator, ints, is_float


@generator("Constant")
def constant(draw, opset):
    forms = {"value": draw.tensor(draw.shape(), draw.dtype())}
    if opset >= 12 and draw.chance():
        forms = {"value_float": draw.float(-9, 9), "value_int": draw.int(-(2**40), 2**40)}
        forms |= {"value_floats": [0.5, draw.float(-9, 9)], "value_ints": draw.ints(3, -9, 9)}
    return Node(**dict([draw.pick(*forms.items())]))


@generator("ConstantOfShape")
def constant_of_shape(draw, opset):
    value = draw.maybe(draw.tensor([1], draw.dtype("T2")), 0.8)
    return Node(draw.maybe_weight(ints(draw.shape())), value=value)


@generator("Range")
def ranges(draw, opset):
    dtype = draw.dtype()
    if is_float(dtype):
        # The limit is a whole number of steps away, but for rounding, which decides the count.
        start, step = draw.pick(0, 1, -0.3, 0.7), draw.pick(0.01, 0.1, 0.3, -0.1, -0.7, 0.25)
        limit = start + step * draw.pick(draw.int(-3, 40), 100, draw.float(0, 20))
    else:
        start, limit, step = draw.int(-20, 20), draw.int(-20, 20), draw.pick(1, 1, 2, 7, -1, -3)
    return Node(*(draw.maybe_weight(np.array(it, dtype)) for it in (start, limit, step)))
