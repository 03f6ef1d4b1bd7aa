"""Convolution, pooling, batch norm and resizing."""

from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from harness.cases import Case, Cases, cases
from harness.dtypes import FLOAT32, FLOAT64, FLOATS, INT32, UINT8
from harness.java import Class, Twin, ints, long, single
from harness.operands import Dims, Draw
from oracle import Nn, pytorch

ConvOptions = Class("io.tensorscope.nn.ConvOptions")
PoolOptions = Class("io.tensorscope.nn.PoolOptions")
ResizeOptions = Class("io.tensorscope.nn.ResizeOptions")

RANKS = (1, 2, 3)


def uniform(draw: Draw, dtype: np.dtype, shape: Dims, special: float = 0) -> Twin:
    """Values within 1 of zero. With the chance `special`, one is not finite."""
    values = draw.rng.uniform(-1, 1, shape)
    if values.size and draw.random() < special:
        values.flat[draw.randrange(values.size)] = draw.choice([np.nan, np.inf, -np.inf])
    return draw.view(values.astype(dtype))


def lengths(draw: Draw, rank: int, least: int = 1) -> Dims:
    return tuple(draw.randint(least, [0, 150, 24, 8][rank]) for _ in range(rank))


def batch(draw: Draw) -> Dims:
    return draw.choice([(), (1,), (1,), (3,)])


def setting(draw: Draw, rank: int, choices: list[int]) -> Dims:
    """One value for all the axes, or one for each."""
    return tuple(draw.choices(choices, k=draw.choice([1, rank])))


def options(java: Any, rank: int, **settings: Dims) -> Twin:
    """Java's options, and PyTorch's keyword arguments."""
    for name, values in settings.items():
        java = getattr(java, name.replace("_p", "P"))(ints(values))
    return Twin(java, {name: (values * rank)[:rank] for name, values in settings.items()})


def in_double(function: Any) -> Any:
    """PyTorch lacks some of these for half floats."""
    return lambda x, *rest: function(x.double(), *rest).to(x.dtype)


@cases(
    **{f"conv{rank}d": (getattr(F, f"conv{rank}d"), rank) for rank in RANKS},
    **{f"convTranspose{rank}d": (getattr(F, f"conv_transpose{rank}d"), rank) for rank in RANKS},
)
def convolution(draw: Draw, name: str, row: tuple[Any, int]) -> Cases:
    (function, rank), method, transposed = row, getattr(Nn, name), "Transpose" in name

    def convolve(x: Any, weight: Any, bias: Any, settings: Any = None) -> torch.Tensor:
        if any(it is not None and it.dtype != x.dtype for it in (weight, bias)):
            return function(x, weight, bias)
        wide = (it if it is None else it.double() for it in (x, weight, bias))
        result = function(*wide, **settings or {}).to(x.dtype)
        if 0 in result.shape[-rank:]:
            raise RuntimeError("only some of PyTorch's paths refuse an empty result")
        return result

    def magnitude(_: Any, x: Any, weight: Any, *__: Any) -> float:
        """Three deviations of a result, and the bias. Winograd's errors are 2.2 times as large."""
        may_be_winograd = weight.shape[-2:] == (3, 3) and weight.shape[1] >= 16 and not transposed
        size = 1 + (weight.numel() / weight.shape[int(transposed)]) ** 0.5
        return size * (2.2 if may_be_winograd else 1)

    oracle = pytorch(convolve, 32, magnitude)
    for dtype in [*FLOATS, FLOAT32] * 12:
        groups, inputs, outputs = draw.choice(
            [(1, 3, 20), (1, 17, 33), (2, 4, 5), (24, 1, 1), (3, 1, 2)]
        )
        channels = (groups * inputs, outputs) if transposed else (groups * outputs, inputs)
        x = uniform(draw, dtype, (*batch(draw), groups * inputs, *lengths(draw, rank)), 0.1)
        weight = uniform(draw, dtype, (*channels, *draw.choices([1, 2, 3, 3], k=rank)))
        bias = draw.choice([None, uniform(draw, dtype, (groups * outputs,))])
        settings = {
            "stride": setting(draw, rank, [1, 1, 2, 3]),
            "dilation": setting(draw, rank, [1, 1, 2]),
            "padding": setting(draw, rank, [0, 1, 2]),
        }
        if transposed:
            settings["output_padding"] = (draw.randrange(min(settings["stride"])),)
        given = options(ConvOptions.defaults().groups(groups), rank, **settings)
        yield Case(
            method(x, weight, bias, Twin(given.java, {**given.numpy, "groups": groups})), oracle
        )
    for dtype in FLOATS * 2:
        x = uniform(draw, dtype, (1, 40, *lengths(draw, rank, 7)), 0.3)
        weight = uniform(draw, dtype, (40, 40, *[draw.choice([3, 3, 4])] * rank))
        yield Case(method(x, weight, None), oracle)
        if not transposed:
            same = Twin(ConvOptions.defaults().samePadding(), {"padding": "same"})
            yield Case(method(x, weight, None, same), oracle)
    x, window = uniform(draw, FLOAT32, (1, 2, *[5] * rank)), (3,) * rank
    for shape, dtype in [((3, 3, *window), FLOAT32), ((2, 2), FLOAT32), ((2, 2, *window), FLOAT64)]:
        yield Case(method(x, uniform(draw, dtype, shape), None), oracle)
    yield Case(
        method(x, uniform(draw, FLOAT32, (2, 2, *window)), uniform(draw, FLOAT32, (3,))), oracle
    )


@cases(**{f"{kind}Pool{rank}d": (kind, rank) for kind in ("max", "avg") for rank in RANKS})
def pooling(draw: Draw, name: str, row: tuple[str, int]) -> Cases:
    kind, rank = row
    pool = in_double(lambda x, settings: getattr(F, f"{kind}_pool{rank}d")(x, **settings))
    oracle = pytorch(pool, 8 if kind == "avg" else 0, lambda *_: 1.0)
    for dtype in [*FLOATS, *[UINT8, INT32] * (kind == "max")] * 10:
        shape = (*batch(draw), draw.choice([1, 3, 19]), *lengths(draw, rank, 4))
        x = uniform(draw, dtype, shape, 0.2) if dtype in FLOATS else draw.tensor(dtype, shape)
        window = setting(draw, rank, [1, 2, 3, 3, 4])
        settings = {"padding": setting(draw, rank, [0, 1])}
        if draw.random() < 0.7:
            settings["stride"] = setting(draw, rank, [1, 2, 3])
        if kind == "max" and draw.random() < 0.3:
            settings["dilation"] = setting(draw, rank, [1, 2])
        given = options(PoolOptions.window(ints(window)), rank, **settings)
        java, settings = given.java, {**given.numpy, "kernel_size": (window * rank)[:rank]}
        if draw.random() < 0.5:
            java, settings["ceil_mode"] = java.ceilMode(), True
        if kind == "avg" and draw.random() < 0.5:
            java, settings["count_include_pad"] = java.excludePadding(), False
        yield Case(getattr(Nn, name)(x, Twin(java, settings)), oracle)


@cases(adaptiveAvgPool=("avg", False), globalAvgPool=("avg", True), globalMaxPool=("max", True))
def adaptive_pooling(draw: Draw, name: str, row: tuple[str, bool]) -> Cases:
    kind, is_global = row
    pool = in_double(lambda x, size=1: getattr(F, f"adaptive_{kind}_pool{x.dim() - 2}d")(x, size))
    for dtype in FLOATS * 10:
        rank = draw.choice(RANKS)
        x = uniform(draw, dtype, (2, draw.choice([1, 19]), *lengths(draw, rank)), 0.2)
        size = [] if is_global else [ints(draw.choices([1, 2, 7, 30], k=rank))]
        yield Case(getattr(Nn, name)(x, *size), pytorch(pool, 8, lambda *_: 1.0))


@cases("batchNorm")
def batch_norm(draw: Draw) -> Cases:
    def normalise(x: Any, mean: Any, variance: Any, weight: Any, bias: Any, epsilon: float) -> Any:
        return F.batch_norm(x, mean, variance, weight, bias, eps=epsilon)

    oracle = pytorch(normalise, 4, lambda *_: 8.0)
    for dtype in FLOATS * 10:
        channels = draw.choice([1, 3, 37])
        x = uniform(draw, dtype, (2, channels, *lengths(draw, draw.randrange(4))), 0.2)
        mean, weight, bias = (uniform(draw, dtype, (channels,)) for _ in range(3))
        variance = draw.view(draw.rng.uniform(0.1, 2, channels).astype(dtype))
        affine = [draw.choice([it, it, None]) for it in (weight, bias)]
        yield Case(
            Nn.batchNorm(x, mean, variance, *affine, draw.choice([1e-5, 0.1, single(0.25)])), oracle
        )
    x, wrong = uniform(draw, FLOAT32, (2, 3, 4)), uniform(draw, FLOAT32, (4,))
    yield Case(Nn.batchNorm(x, wrong, wrong, None, None, 1e-5), oracle)


@cases("resize")
def resize(draw: Draw) -> Cases:
    def interpolate(x: Any, settings: Any, size: Dims) -> torch.Tensor:
        # The nearest modes find their pixels in the input's precision, and ours in float32.
        wide = x.float() if "nearest" in settings["mode"] else x.double()
        return F.interpolate(wide, size, **settings).to(x.dtype)

    modes = {
        "nearest": "nearest",
        "nearestExact": "nearest-exact",
        "bilinear": "",
        "bicubic": "bicubic",
    }
    for dtype in [*FLOATS, FLOAT32] * 60:
        method = draw.choice(list(modes))
        rank = 2 if method == "bicubic" else draw.choice([1, 2, 2, 3])
        java = getattr(ResizeOptions, method)()
        settings: dict[str, Any] = {
            "mode": modes[method] or ["linear", "bilinear", "trilinear"][rank - 1]
        }
        chance = 0.03 if "nearest" in method else 0.4
        if draw.random() < chance:
            java, settings["align_corners"] = java.alignCorners(), True
        if rank == 2 and draw.random() < chance:
            java, settings["antialias"] = java.antialias(), True
        shape = (draw.choice([1, 2]), draw.choice([1, 3, 19]), *lengths(draw, rank))
        x = draw.view((draw.rng.integers(-128, 128, shape) / 128).astype(dtype))
        # A position's rounding error, which shows in float64, grows with the length.
        roundings = 0 if "nearest" in method else 8 + max(shape[2:]) * (dtype == FLOAT64)
        oracle = pytorch(interpolate, roundings, lambda *_: 2.0)
        yield Case(Nn.resize(x, Twin(java, settings), ints(lengths(draw, rank))), oracle)
    nearest = Twin(ResizeOptions.nearest(), {"mode": "nearest"})
    by_longs = pytorch(lambda x, settings, *size: interpolate(x, settings, size), 0, lambda *_: 2.0)
    yield Case(Nn.resize(uniform(draw, FLOAT32, (1, 2, 3, 4)), nearest, long(5), long(2)), by_longs)
