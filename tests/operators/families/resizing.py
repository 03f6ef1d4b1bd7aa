"""`Resize` and `Upsample`."""

import numpy as np
from harness import FLOATS, Node, generator, ints

SCALES = [1, 2, 2, 3, 1.5, 1.1, 2.6, 0.5, 0.6, 0.75, 0.34]
SYSTEMS = ["half_pixel", "pytorch_half_pixel", "align_corners", "asymmetric", "tf_crop_and_resize"]
ROUNDINGS = ["round_prefer_floor", "round_prefer_ceil", "floor", "ceil"]


def image(draw, mode, dtype):
    """An input, and the axes that ONNX Runtime can resize in this mode."""
    layouts = [(4, [2, 3]), (4, [2, 3]), (2, [0, 1])]
    if mode != "cubic":
        layouts += [(4, [1, 2]), (3, [0, 1, 2]), (5, [2, 3, 4])]
    if mode in (None, "nearest"):
        layouts += [(1, [0]), (4, [0, 1, 2, 3])]
    rank, axes = draw.pick(*layouts)
    shape = [
        draw.int(3, 8 if rank < 5 else 4) if it in axes else draw.int(1, 3) for it in range(rank)
    ]
    return draw.tensor(shape, dtype, -99, 99), axes


def scales_of(draw, axes, among, choices=SCALES):
    return np.array([draw.pick(*choices) if it in axes else 1 for it in among], np.float32)


@generator("Upsample")
@generator("Resize", until=10)
def by_scales(draw, opset):
    mode = draw.pick(None, "nearest", "linear", "linear")
    x, axes = image(
        draw,
        mode,
        draw.dtype(among=FLOATS[:1])
        if mode == "linear"
        else draw.pick(np.float32, np.int32, np.uint8),
    )
    choices = [it for it in SCALES if it >= 1 or draw.op == "Resize"]
    scales = scales_of(draw, axes, range(x.ndim), choices)
    if opset < 9:
        return Node(x, mode=mode, scales=scales.tolist())
    return Node(x, draw.maybe_weight(scales), mode=mode)


@generator("Resize", since=11)
def resize(draw, opset):
    mode = draw.pick(None, "nearest", "linear", "linear", "cubic")
    is_nearest = mode in (None, "nearest")
    others = [np.int32, np.uint8, np.int8] if is_nearest else []
    x, axes = image(draw, mode, draw.pick(np.float32, np.float32, np.float16, *others))
    systems = SYSTEMS + ["tf_half_pixel_for_nn"] * (opset < 13)
    systems += ["half_pixel_symmetric"] * (opset >= 19)
    attributes = {"mode": mode, "coordinate_transformation_mode": draw.pick(None, *systems)}
    attributes["nearest_mode"] = draw.pick(None, *ROUNDINGS)
    if mode == "cubic":
        attributes |= {"cubic_coeff_a": draw.maybe(-0.5), "exclude_outside": draw.flag()}
    listed = range(x.ndim)
    if opset >= 18:
        attributes["antialias"] = None if is_nearest else draw.flag()
        if draw.chance(0.4):
            listed = attributes["axes"] = draw.sample(axes, len(axes))
    nothing = np.zeros(0, np.float32) if opset < 13 else None
    old = ints([x.shape[it] for it in listed])
    if draw.chance():
        scales, sizes = scales_of(draw, axes, listed), None
        new = ints(old.astype(np.float32) * scales)
    else:
        scales = nothing
        sizes = new = ints([draw.int(1, 12) if it in axes else x.shape[it] for it in listed])
    roi = nothing
    if attributes["coordinate_transformation_mode"] == "tf_crop_and_resize":
        attributes["extrapolation_value"] = draw.maybe(7.0)
        # ONNX Runtime forgets to crop an axis whose length stays.
        ends = [
            region(draw, attributes.get("antialias")) if changes else (0, 1)
            for changes in new != old
        ]
        roi = np.array(ends, np.float32).T.ravel()
    elif sizes is not None and "axes" in attributes:
        attributes["keep_aspect_ratio_policy"] = draw.pick(None, "not_larger", "not_smaller")
        sizes = np.maximum(sizes, 2)
    return Node(x, *map(draw.maybe_weight, [roi, scales, sizes]), **attributes)


def region(draw, antialiases):
    """When ONNX Runtime antialiases, it extrapolates only some of the channels."""
    beyond = 0 if antialiases else 0.2
    return draw.float(-beyond, 0.4), draw.float(0.6, 1 + beyond)


@generator("Resize", since=13)
def linear_integers(draw, opset):
    """With these scales the weights are exact, so the result shows how a fraction is dropped."""
    shape = [1, draw.int(1, 3), draw.int(2, 6), draw.int(2, 6)]
    x = draw.tensor(shape, draw.pick(np.uint8, np.int8, np.int32), -120, 120)
    scales = scales_of(draw, [2, 3], range(4), [2, 4, 0.5])
    return Node(x, None, draw.maybe_weight(scales), mode="linear")
