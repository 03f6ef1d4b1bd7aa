"""Writes spatial-cases.tar.gz, in the manner of make_dense_cases.py."""

import itertools

import numpy as np
from make_dense_cases import Files, case, floats, integers, write_archive


def small(*shape: int) -> np.ndarray:
    return floats(*shape) / 4


def single(*values: float) -> np.ndarray:
    return np.array(values, np.float32)


def convolutions() -> Files:
    x, w, b = small(2, 4, 7, 6), small(6, 2, 3, 2), small(6)
    for index, given in enumerate(
        [
            "dilations=[2, 1], pads=[2, 0, 1, 1]",
            'auto_pad="SAME_UPPER", strides=[2, 3]',
            'auto_pad="SAME_LOWER"',
            'auto_pad="VALID", strides=[3, 1]',
        ]
    ):
        text = f"y = Conv<group=2, {given}>(x, W, B)"
        yield from case(f"conv_{index}", "Conv", text, 9 + 4 * index, x=x, W=w, B=b)
    yield from case("conv_given_bias", "Conv", "y = Conv<group=2>(x, W, b)", x=x, W=w, b=b)
    yield from case(
        "conv_3d", "Conv", "y = Conv(x, W)", x=small(1, 2, 4, 3, 4), W=small(3, 2, 2, 1, 3)
    )
    for index, given in enumerate(
        [
            "dilations=[2, 3], pads=[2, 0, 1, 1], output_padding=[1, 0]",
            'auto_pad="SAME_LOWER"',
            'auto_pad="SAME_UPPER", output_shape=[14, 11]',
            "output_shape=[12, 9]",
        ]
    ):
        text = f"y = ConvTranspose<group=2, strides=[2, 2], {given}>(x, W, B)"
        yield from case(
            f"transposed_{index}",
            "ConvTranspose",
            text,
            9 + 4 * index,
            x=x,
            W=small(4, 3, 3, 2),
            B=b,
        )


def fusions() -> Files:
    given = {"x": small(1, 3, 5, 4), "W": small(17, 3, 2, 2), "B": small(17)}
    norm = {"S": floats(17), "T": floats(17), "M": floats(17), "V": abs(floats(17)) + 0.5}
    each, same, larger = floats(17, 1, 1), floats(1, 17, 4, 3), floats(2, 17, 4, 3)
    normalise = "BatchNormalization(n, S, T, M, V)"
    rows = {
        "block": ("", f"m = {normalise}; s = Add(r, m); y = Relu(s)", {"r": same, **norm}),
        "affine": (
            "",
            "m = Mul(E, n); a = Add(m, F); y = Clip(a, -0.25, 0.5)",
            {"E": each, "F": floats(1, 17, 1, 1)},
        ),
        "silu": ("", "g = Sigmoid(n); y = Mul(n, g)", {}),
        "relu_then_elu": ("", "m = Clip(n, -0.1); y = Elu(m)", {}),
        "spread_residual": ("", "s = Add(n, r); y = HardSwish(s)", {"r": floats(4, 1)}),
        "larger_residual": ("", "s = Add(n, r); m = Relu(s); y = Softplus(m)", {"r": larger}),
        "two_convolutions": ("Conv", "m = Conv(x, W); y = Add(n, m)", {}),
        "read_twice": ("Relu Add", "m = Relu(n); y = Add(m, n)", {}),
        "sum_after_relu": ("Add", "m = Relu(n); y = Add(m, r)", {"r": same}),
        "norm_after_sum": (
            "BatchNormalization",
            "m = Add(n, r); y = " + normalise.replace("(n", "(m"),
            {"r": same, **norm},
        ),
        "factor_along_rows": ("Mul", "y = Mul(n, E)", {"E": floats(4, 1)}),
        "given_bound": ("Clip", "y = Clip(n, low)", {"low": np.array(0.1, np.float32)}),
    }
    for name, (left, text, more) in rows.items():
        yield from case(name, f"Conv {left}".strip(), f"n = Conv(x, W, B); {text}", **given, **more)
    text = f"n = ConvTranspose<strides=[3, 2]>(x, W); m = {normalise}; y = Relu(m)"
    yield from case(
        "transposed_block", "ConvTranspose", text, x=given["x"], W=small(3, 17, 2, 2), **norm
    )


def poolings() -> Files:
    x = floats(2, 3, 6, 5)
    for kind in ["GlobalAveragePool", "GlobalMaxPool"]:
        for shape in [(2, 3, 9), (1, 2, 3, 4, 5)]:
            yield from case(f"{kind}_{len(shape)}", kind, f"y = {kind}(x)", 9, x=floats(*shape))
    window = "kernel_shape=[3, 2], strides=[2, 2], pads=[1, 0, 1, 1]"
    for order in [0, 1]:
        yield from case(
            f"indices_{order}",
            "MaxPool",
            f"y, y1 = MaxPool<{window}, storage_order={order}>(x)",
            9,
            x=x,
        )
    yield from case(
        "max_int8", "MaxPool", f"y = MaxPool<{window}>(x)", x=integers(np.int8, 1, 2, 6, 5)
    )
    text = f"y = AveragePool<{window}, ceil_mode=1, count_include_pad=1>(x)"
    yield from case("average_overhang", "AveragePool", text, 19, x=x)


def norms() -> Files:
    kind = "BatchNormalization"
    for name, x, channels in [("vector", floats(5), 1), ("matrix", floats(5, 3), 3)]:
        given = {key: abs(floats(channels)) for key in "STMV"}
        yield from case(
            f"norm_{name}", kind, f"y = {kind}<epsilon=0.1>(x, S, T, M, V)", 9, x=x, **given
        )
    text = f"y, y1, y2 = {kind}<training_mode=1, momentum=0.7>(x, s, t, m, v)"
    yield from case(
        "norm_training",
        kind,
        text,
        15,
        x=floats(2, 3, 4),
        **{key: abs(floats(3)) for key in "stmv"},
    )


def resizes() -> Files:
    x = floats(1, 2, 5, 7) + 3
    for mode, scales in itertools.product(["nearest", "linear"], [(1.7, 3), (0.7, 0.5)]):
        text = f'y = Resize<mode="{mode}">(x, S)'
        yield from case(
            f"resize_10_{mode}_{scales[0]}", "Resize", text, 10, x=x, S=single(1, 1, *scales)
        )
    systems = [
        "half_pixel",
        "pytorch_half_pixel",
        "align_corners",
        "asymmetric",
        "tf_half_pixel_for_nn",
    ]
    for mode, system in itertools.product(["nearest", "linear", "cubic"], systems):
        text = f'y = Resize<mode="{mode}", coordinate_transformation_mode="{system}">(x, R, R, S)'
        sizes = np.array([1, 2, 1 if system in systems[1:3] else 3, 11])
        yield from case(f"resize_{mode}_{system}", "Resize", text, 11, x=x, R=single(), S=sizes)
    text = 'y = Resize<mode="linear">(x, , S)'
    yield from case("resize_channels_last", "Resize", text, 13, x=x, S=single(1, 2, 1.4, 1))
    text = 'y = Resize<axes=[3, 2], keep_aspect_ratio_policy="not_larger">(x, , , S)'
    yield from case(
        "resize_not_larger", "Resize", text, x=integers(np.int32, 1, 2, 5, 7), S=np.array([15, 15])
    )
    text = 'y = Resize<mode="linear", antialias=1, exclude_outside=1>(x, , S)'
    yield from case("resize_antialias", "Resize", text, x=x, S=single(1, 1, 0.4, 0.3))
    crop = 'coordinate_transformation_mode="tf_crop_and_resize"'
    text = f"y = Resize<{crop}, extrapolation_value=9.0>(x, R, , S)"
    roi = single(0, 0, 1.3, -0.2, 1, 1, -0.1, 0.9)
    yield from case("resize_flipped_crop", "Resize", text, x=x, R=roi, S=np.array([1, 2, 6, 6]))


def suppressions() -> Files:
    kind, given = "NonMaxSuppression", {"boxes": floats(2, 40, 4), "scores": floats(2, 3, 40)}
    for name, more in [("nothing", ""), ("defaults", ", K"), ("all", ", K, 0.3, -0.5")]:
        yield from case(
            f"suppress_{name}", kind, f"y = {kind}(boxes, scores{more})", **given, K=np.array([25])
        )


if __name__ == "__main__":
    write_archive(
        "spatial-cases.tar.gz", [convolutions, fusions, poolings, norms, resizes, suppressions]
    )
