"""Linear layers, embedding, attention, softmax, norms and activations."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from harness.cases import Case, Cases, cases
from harness.dtypes import (
    BOOL,
    FLOAT32,
    FLOAT64,
    FLOATS,
    HALVES,
    INT8,
    INT32,
    INT64,
    INTEGERS,
    UINT8,
)
from harness.java import Class, Twin, single
from harness.operands import Dims, Draw, whole
from oracle import Nn, pytorch, refused

AttentionOptions = Class("io.tensorscope.nn.AttentionOptions")


def own_size(exact: torch.Tensor, x: torch.Tensor, *_: Any) -> torch.Tensor:
    """For functions that stay accurate as they near zero, until they are subnormal."""
    return exact.abs() + 1e-38


def input_size(exact: torch.Tensor, x: torch.Tensor, *_: Any) -> torch.Tensor:
    """For `x` times a gate, whose error does not shrink with the gate."""
    return x.abs() + 1e-38


def gated(function: Callable[..., torch.Tensor]) -> Callable[..., torch.Tensor]:
    """PyTorch multiplies before it divides, and so overflows where the gate is simply open."""
    return lambda x: (
        torch.where(x > 1e300, x, function(x)) if x.dtype == torch.float64 else function(x)
    )


@cases(
    relu=(F.relu, 0, own_size, []),
    leakyRelu=(F.leaky_relu, 2, own_size, [0.01, -0.5, 0.0]),
    elu=(F.elu, 8, own_size, [1.0, 0.3, -2.0]),
    gelu=(gated(F.gelu), 4, input_size, []),
    geluTanh=(gated(partial(F.gelu, approximate="tanh")), 4, input_size, []),
    silu=(F.silu, 6, lambda exact, x: exact.abs() + 1e-36, []),
    sigmoid=(F.sigmoid, 6, lambda exact, x: exact.abs() + 1e-37, []),
    hardSigmoid=(F.hardsigmoid, 2, lambda exact, x: 1.0, []),
    hardSwish=(gated(F.hardswish), 3, input_size, []),
    softplus=(partial(F.softplus, threshold=700), 6, own_size, []),
)
def activation(draw: Draw, name: str, row: tuple[Any, float, Any, list[float]]) -> Cases:
    function, roundings, scale, parameters = row
    oracle = pytorch(function, roundings, scale)
    for dtype in [*FLOATS, INT8, INT64, UINT8, BOOL]:
        operands = (
            draw.operands(dtype, large=1) if dtype in FLOATS else [draw.tensor(dtype, (9, 5))]
        )
        for x in operands:
            call = getattr(Nn, name)(x, *draw.some(parameters, 1))
            yield Case(call, refused if name == "sigmoid" and dtype not in FLOATS else oracle)
    every_size = (np.arange(1 << 16, dtype=np.uint32) << 16).view(FLOAT32)
    yield Case(getattr(Nn, name)(whole(every_size), *draw.some(parameters, 1)), oracle)
    for parameter in parameters:
        yield Case(getattr(Nn, name)(draw.tensor(FLOAT32, (9, 5)), single(parameter)), oracle)


def spread(x: torch.Tensor, axis: int) -> Any:
    """How far each value is below its line's largest: the subtraction's rounding grows with it."""
    return (x.amax(axis, keepdim=True) - x).nan_to_num(0, 0, 0) if x.numel() else x


def log_softmax(x: torch.Tensor, axis: int) -> torch.Tensor:
    """PyTorch's, less the drift of its running sum over a long line, which `logsumexp` lacks."""
    logs = F.log_softmax(x, axis)
    return logs - logs.logsumexp(axis, keepdim=True)


@cases(
    softmax=(F.softmax, lambda exact, x, axis: exact * (16 + spread(x, axis)) + 1e-30),
    logSoftmax=(log_softmax, lambda exact, x, axis: 16 + exact.abs()),
)
def softmax(draw: Draw, name: str, row: tuple[Any, Any]) -> Cases:
    oracle = pytorch(row[0], 2, row[1])
    for dtype in FLOATS:
        for x in [*draw.operands(dtype, "plain", "special", large=2)] * 2:
            yield Case(getattr(Nn, name)(x, draw.axis(x.numpy.ndim)), oracle)
        yield Case(getattr(Nn, name)(draw.tensor(dtype, ()), -1), oracle)
    yield Case(getattr(Nn, name)(draw.tensor(INT32, (3, 4)), 1), oracle)


@cases("linear")
def linear(draw: Draw) -> Cases:
    def magnitude(_: torch.Tensor, *operands: Any) -> torch.Tensor:
        return F.linear(*(x.abs() for x in operands if x is not None))

    oracle = pytorch(F.linear, 24, magnitude)
    for dtype in FLOATS * 30:
        inputs, outputs = draw.choices([0, 1, 3, 16, 33, 130, 401], k=2)
        batch = draw.choice([(), (1,), (7,), (2, 3), (2, 1, 35), (0,)])
        x = draw.tensor(dtype, (*batch, inputs), draw.choice(["plain", "plain", "special"]))
        weight, bias = (
            draw.tensor(dtype, (outputs, inputs), "plain"),
            draw.tensor(dtype, (outputs,), "plain"),
        )
        yield Case(Nn.linear(x, weight, *draw.choice([[], [None], [bias], [bias]])), oracle)
    x, weight = draw.tensor(FLOAT32, (2, 3), "plain"), draw.tensor(FLOAT32, (4, 3), "plain")
    for shape, dtype in [((3, 4), FLOAT32), ((2, 4, 3), FLOAT32), ((4, 3), FLOAT64)]:
        yield Case(Nn.linear(x, draw.tensor(dtype, shape)), oracle)
    yield Case(Nn.linear(x, weight, draw.tensor(FLOAT32, (3,))), oracle)
    yield Case(Nn.linear(x, weight, draw.tensor(FLOAT64, (4,))), oracle)
    yield Case(Nn.linear(draw.tensor(FLOAT32, ()), weight), oracle)
    yield Case(Nn.linear(x, draw.tensor(FLOAT32, (3,))), refused)


@cases("embedding")
def embedding(draw: Draw) -> Cases:
    oracle = pytorch(lambda indices, weight: F.embedding(indices.long(), weight))
    for dtype in [*FLOATS, INT8] * 12:
        weight = draw.tensor(dtype, (10, draw.choice([1, 3, 384])))
        shape = draw.choice([(), (5,), (2, 0), (3, 211)])
        yield Case(
            Nn.embedding(draw.tensor(draw.choice(INTEGERS), shape, "natural"), weight), oracle
        )
    weight = draw.tensor(FLOAT32, (10, 3))
    for indices in [[0, -1], [10], [2**40], [1.0]]:
        yield Case(Nn.embedding(whole(indices), weight), pytorch(F.embedding))
    yield Case(Nn.embedding(whole([0]), draw.tensor(FLOAT32, (10,))), pytorch(F.embedding))


def normal(draw: Draw, dtype: np.dtype, shape: Dims, mean: float = 0) -> Twin:
    """Values of unit deviation. Now and then one is not finite."""
    values = draw.rng.normal(mean, 1, shape)
    if values.size and draw.random() < 0.1:
        values.flat[draw.randrange(values.size)] = draw.choice([math.nan, math.inf])
    return draw.view(values.astype(dtype))


def parameters(draw: Draw, dtype: np.dtype, shape: Dims) -> list[Twin | None]:
    """A weight and a bias within 2 of zero, or nulls."""
    dtype = draw.choice([dtype, FLOAT32]) if dtype in HALVES else dtype
    both = [draw.view(draw.rng.uniform(-2, 2, shape).astype(dtype)) for _ in range(2)]
    return [draw.choice([it, it, None]) for it in both]


def norm(function: Callable[..., torch.Tensor]) -> Callable[..., Any]:
    """The mean's rounding shows in proportion to the input, over a deviation of at least 0.1."""

    def scale(exact: torch.Tensor, x: torch.Tensor, *_: Any) -> torch.Tensor:
        return exact.abs() + 2 + 10 * x.nan_to_num(0, 0, 0).abs()

    return pytorch(function, 8, scale)


def layer_norm(x: torch.Tensor, weight: Any, bias: Any, epsilon: float) -> torch.Tensor:
    shape = next((it.shape for it in (weight, bias) if it is not None), x.shape[-1:])
    return F.layer_norm(x, shape, weight, bias, epsilon)


def rms_norm(x: torch.Tensor, weight: Any, epsilon: float) -> torch.Tensor:
    shape = x.shape[-1:] if weight is None else weight.shape
    return F.rms_norm(x, shape, weight, epsilon).to(x.dtype)


@cases(layerNorm=(layer_norm, 2), rmsNorm=(rms_norm, 1))
def trailing_norm(draw: Draw, name: str, row: tuple[Any, int]) -> Cases:
    method, oracle, count = getattr(Nn, name), norm(row[0]), row[1]
    shapes = [(1,), (7,), (5, 3), (0, 4), (3, 0), (2, 9, 33), (130, 384), (2, 3, 2100)]
    for dtype in FLOATS:
        for shape in shapes * 3:
            x = normal(draw, dtype, shape, draw.choice([0, 0, 50]))
            given = parameters(draw, dtype, shape[draw.randrange(len(shape)) :])
            yield Case(method(x, *given[:count], draw.choice([1e-2, 1.0])), oracle)
    x, nulls = normal(draw, FLOAT32, (40, 300)), [None] * (count - 1)
    yield Case(method(x, None, *nulls, 1e-12), oracle)
    yield Case(method(x, None, *nulls, single(0.25)), oracle)
    for shape in [(40,), (1,), (1, 40, 300)]:
        yield Case(method(x, draw.tensor(FLOAT32, shape), *nulls, 1e-5), oracle)
    for other in [draw.tensor(INT32, (3, 4)), draw.tensor(FLOAT32, ())]:
        yield Case(method(other, None, *nulls, 1e-5), oracle)
    yield Case(method(x, None, *nulls, -1.0), refused)


def group_norm(x: torch.Tensor, groups: int, weight: Any, bias: Any, epsilon: float) -> Any:
    # PyTorch's kernel leaves out a bias that has no weight.
    weight = torch.ones_like(bias) if weight is None and bias is not None else weight
    return F.group_norm(x, groups, weight, bias, epsilon)


def instance_norm(x: torch.Tensor, weight: Any, bias: Any, epsilon: float) -> torch.Tensor:
    if x.ndim > 2 and len(x) == 0:
        return x  # PyTorch fails on an empty batch, here alone.
    return F.instance_norm(x, weight=weight, bias=bias, eps=epsilon)


@cases(groupNorm=group_norm, instanceNorm=instance_norm)
def channel_norm(draw: Draw, name: str, function: Any) -> Cases:
    method, oracle = getattr(Nn, name), norm(function)

    def groups(*choices: int) -> list[int]:
        return [draw.choice(choices)] if name == "groupNorm" else []

    for dtype in FLOATS:
        for shape in [(2, 6, 5), (1, 12, 7, 9), (3, 6, 2, 3, 4), (2, 18, 40, 50), (0, 6, 3)] * 4:
            x, given = (
                normal(draw, dtype, shape, draw.choice([0, 50])),
                parameters(draw, dtype, shape[1:2]),
            )
            yield Case(
                method(x, *groups(1, 2, 3, 6, 6, 5), *given, draw.choice([1e-2, 1.0])), oracle
            )
    x = normal(draw, FLOAT32, (2, 6, 5))
    yield Case(method(x, *groups(2), None, None, single(0.25)), oracle)
    yield Case(method(x, *groups(2), draw.tensor(FLOAT32, (5,)), None, 1e-5), oracle)
    yield Case(method(draw.tensor(FLOAT32, (6,)), *groups(2), None, None, 1e-5), oracle)
    yield Case(method(draw.tensor(INT32, (2, 6, 5)), *groups(2), None, None, 1e-5), oracle)


def only(seen: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
    return mask & seen if mask.dtype == torch.bool else mask.where(seen, -math.inf)


def attend(query: torch.Tensor, key: Any, value: Any, options: Any = None) -> torch.Tensor:
    options = dict(options or {})
    if options.pop("after_cache", False):
        # The mask of PyTorch's `causal_lower_right`.
        sides = query.shape[-2], key.shape[-2]
        seen = torch.ones(sides).tril(sides[1] - sides[0]).bool()
        options["attn_mask"] = only(seen, options.get("attn_mask", seen))
    # PyTorch takes a mask or causality, so both become one mask.
    if "attn_mask" in options and options.pop("is_causal", False):
        seen = torch.ones(query.shape[-2], key.shape[-2]).tril().bool()
        options["attn_mask"] = only(seen, options["attn_mask"])
    with torch.nn.attention.sdpa_kernel(torch.nn.attention.SDPBackend.MATH):
        return F.scaled_dot_product_attention(query, key, value, **options)


def attention_options(draw: Draw, dtype: np.dtype, scores: Dims, grouped: bool) -> Twin:
    java, python = AttentionOptions.defaults(), {}
    if draw.random() < 0.6:
        shape = tuple(draw.choice([1, n, n]) for n in scores[draw.choice([0, 0, -2]) :])
        mask = seen = draw.rng.random(shape) < 0.7
        if draw.random() < 0.5:
            mask = np.where(seen, draw.rng.normal(0, 1, shape), -math.inf).astype(dtype)
        mask = draw.view(mask)
        java, python["attn_mask"] = java.mask(mask), mask.numpy
    if draw.random() < 0.4:
        java, python["is_causal"] = java.causal(), True
    elif draw.random() < 0.5:
        java, python["after_cache"] = java.causalAfterCache(), True
    if draw.random() < 0.3:
        python["scale"] = draw.choice([0.0, 0.25, -0.125])
        java = java.scale(python["scale"])
    if grouped:
        java, python["enable_gqa"] = java.groupedQueries(), True
    return Twin(java, python)


@cases("attention")
def attention(draw: Draw) -> Cases:
    def unit(dtype: np.dtype, *shape: int) -> Twin:
        return draw.view(draw.rng.uniform(-1, 1, shape).astype(dtype))

    oracle = pytorch(attend, 16, lambda *_: 1.0)
    for dtype in FLOATS * 40:
        queries, keys = draw.choice(
            [(1, 1), (1, 300), (5, 7), (13, 4), (64, 64), (200, 270), (2, 3000)]
        )
        depth, width = draw.choices([1, 5, 32, 40], k=2)
        own, shared = draw.choice(
            [((), ()), ((3,), (3,)), ((2, 4), (2, 4)), ((2, 4), (1, 1)), ((2, 6), (2, 2))]
        )
        operands = [
            unit(dtype, *own, queries, depth),
            unit(dtype, *shared, keys, depth),
            unit(dtype, *shared, keys, width),
        ]
        options = attention_options(draw, dtype, (*own, queries, keys), shared == (2, 2))
        yield Case(
            Nn.attention(*operands, *draw.choice([[], [options], [options], [options]])), oracle
        )
    x = unit(FLOAT32, 2, 3, 4)
    for others in [
        [(2, 3, 5), (2, 3, 4)],
        [(2, 3, 4), (2, 5, 4)],
        [(3, 3, 4), (3, 3, 4)],
        [(4,), (4,)],
        [(2, 0, 4)] * 2,
    ]:
        yield Case(Nn.attention(x, *(unit(FLOAT32, *shape) for shape in others)), oracle)
    yield Case(Nn.attention(x, x, unit(FLOAT64, 2, 3, 4)), oracle)
    for mask in [unit(FLOAT32, 3, 4), unit(FLOAT64, 3, 3), draw.tensor(INT32, (3, 3))]:
        options = Twin(AttentionOptions.defaults().mask(mask), {"attn_mask": mask.numpy})
        yield Case(Nn.attention(x, x, x, options), oracle)
