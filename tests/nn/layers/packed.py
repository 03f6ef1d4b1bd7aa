"""Linear layers whose weights are packed once, and perhaps quantised."""

from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from harness.cases import Case, Cases, cases
from harness.dtypes import BFLOAT16, FLOAT16, FLOAT32, FLOAT64, FLOATS, HALVES, INT32
from harness.java import Class, Twin
from harness.operands import Draw
from oracle import Nn, pytorch, refused

PackedWeight = Class("io.tensorscope.nn.PackedWeight")
QuantizationOptions = Class("io.tensorscope.nn.QuantizationOptions")

BATCHES = [(), (1,), (2,), (7,), (2, 3), (2, 1, 35), (0,)]


def magnitude(_: torch.Tensor, *operands: Any) -> torch.Tensor:
    return F.linear(*(x.abs() for x in operands if x is not None))


def linear(x: torch.Tensor, weight: torch.Tensor, *bias: Any) -> torch.Tensor:
    """The input may be wider than the weight."""
    return F.linear(x, weight.to(x.dtype), *bias)


def packed(weight: Twin, *options: Any) -> Twin:
    return Twin(PackedWeight.of(weight, *options), weight.numpy)


def biases(draw: Draw, dtype: np.dtype, outputs: int) -> list[Any]:
    bias = draw.tensor(dtype, (outputs,), "plain")
    return draw.choice([[], [None], [bias], [bias]])


@cases("packedLinear")
def floats(draw: Draw) -> Cases:
    oracle = pytorch(linear, 24, magnitude)
    for dtype in FLOATS * 15:
        inputs, outputs = draw.choices([0, 1, 3, 16, 33, 130, 401], k=2)
        x_dtype = draw.choice([dtype, FLOAT32]) if dtype in HALVES else dtype
        x = draw.tensor(x_dtype, (*draw.choice(BATCHES), inputs), draw.choice(["plain", "special"]))
        weight = packed(draw.tensor(dtype, (outputs, inputs), "plain"))
        yield Case(Nn.linear(x, weight, *biases(draw, x_dtype, outputs)), oracle)
    for x_dtype, shape, dtype in [
        (FLOAT32, (3, 4), FLOAT32),
        (FLOAT32, (4, 3), FLOAT64),
        (FLOAT64, (4, 3), FLOAT32),
        (FLOAT16, (4, 3), BFLOAT16),
    ]:
        x = draw.tensor(x_dtype, (2, 3))
        yield Case(Nn.linear(x, packed(draw.tensor(dtype, shape))), refused)
    for dtype, shape in [(FLOAT32, (2, 4, 3)), (INT32, (4, 3))]:
        yield Case(PackedWeight.of(draw.tensor(dtype, shape)), refused)


def on_steps(draw: Draw, shape: tuple[int, ...], size: int, ends: tuple[int, int]) -> np.ndarray:
    """Multiples of a power of two that reach both ends in each block, so rounding leaves them."""
    values = draw.rng.integers(*ends, shape, endpoint=True).astype(np.float64)
    values[..., 0::size], values[..., 1::size] = ends
    steps = 2.0 ** draw.rng.integers(-9, -5, (*shape[:-1], -(-shape[-1] // size)))
    return values * steps.repeat(size, -1)[..., : shape[-1]]


@cases("quantisedLinear")
def quantised(draw: Draw) -> Cases:
    oracle = pytorch(linear, 24, magnitude)
    for _ in range(80):
        bits, size = draw.choice([4, 8]), draw.choice([16, 32, 32, 64, 128, 256])
        inputs, outputs = draw.choice([0, 3, 16, 34, 130, 402, 512]), draw.choice([1, 17, 64, 130])
        zero_point, options = draw.randrange(2**bits), QuantizationOptions.bits(bits)
        weight = on_steps(draw, (outputs, inputs), size, (-zero_point, 2**bits - 1 - zero_point))
        options = options if size == 32 else options.blockSize(size)
        dtype, shape = draw.choice([FLOAT32, FLOAT32, *HALVES]), (*draw.choice(BATCHES), inputs)
        x = draw.tensor(dtype, shape, "plain")
        if draw.random() < 0.5:
            x = draw.view(on_steps(draw, shape, size, (-127, 127)).astype(dtype))
            options = options.quantizeInputs()
        weight = packed(draw.view(weight.astype(draw.choice(FLOATS))), options)
        yield Case(Nn.linear(x, weight, *biases(draw, dtype, outputs)), oracle)
    x, four = draw.tensor(FLOAT32, (2, 3), "plain"), QuantizationOptions.bits(4)
    for mistake in [QuantizationOptions.bits(2), four.blockSize(24), four.blockSize(512)]:
        yield Case(mistake, refused)
    yield Case(PackedWeight.of(draw.view(np.full((2, 3), np.inf, FLOAT32)), four), refused)
    yield Case(Nn.linear(draw.tensor(FLOAT64, (2, 3)), packed(x, four)), refused)
