"""Operators that read images at computed places, or put windows back into them."""

import math

import numpy as np
from harness import FLOATS, INTEGERS, MICROSOFT, Node, generator, ints


class Placement:
    """Windows with explicit padding over an image that they fit."""

    def __init__(self, draw, rank):
        self.kernel = draw.ints(rank, 1, 3 if rank < 3 else 2)
        strides, dilations = (draw.maybe(draw.ints(rank, 1, most)) for most in (3, 2))
        pads = draw.maybe(draw.ints(2 * rank, 0, 2))
        self.attributes = {"strides": strides, "dilations": dilations, "pads": pads}
        spans = (np.array(self.kernel) - 1) * (dilations or 1) + 1
        padding = np.reshape(pads or [0] * 2 * rank, (2, rank)).sum(axis=0)
        self.image = np.maximum(spans - padding, 1) + draw.ints(rank, 0, 8 // rank)
        self.counts = ((self.image + padding - spans) // (strides or 1) + 1).tolist()


@generator("GridSample")
@generator("GridSample", domain=MICROSOFT)
def grid_sample(draw, opset):
    rank = 2 if opset < 20 else draw.pick(2, 2, 3)
    dtype = draw.dtype("T1", FLOATS) if opset > 1 else np.float32
    prefix = "bi" if opset < 20 else ""
    modes = [None, "nearest", f"{prefix}linear", *[f"{prefix}cubic"] * (rank == 2)]
    x = draw.tensor([draw.int(1, 2), draw.int(1, 9), *draw.ints(rank, 1, 6)], dtype)
    reach = draw.pick(1, 1.3, 5)
    grid = draw.tensor([len(x), *draw.ints(rank, 1, 5), rank], low=-reach, high=reach)
    # Round coordinates fall on edges, and halfway between pixels.
    grid = (grid * 4).round() / 4 if draw.chance(0.3) else grid
    grid = draw.with_specials(grid, 0.2)
    return Node(
        x,
        draw.maybe_weight(grid.astype(dtype)),
        mode=draw.pick(*modes),
        padding_mode=draw.pick(None, "zeros", "border", "reflection"),
        align_corners=draw.flag(),
    ).reference_is_wrong("it rounds to float32, and fails on NaN")


@generator("GridSample", since=20)
def of_labels(draw, opset):
    x = draw.tensor(draw.ints(4, 1, 4), draw.dtype("T1", INTEGERS), 0, 99)
    return Node(x, draw.tensor([len(x), 3, 3, 2], low=-1.2, high=1.2), mode="nearest")


@generator("AffineGrid")
def affine_grid(draw, opset):
    rank, batch = draw.int(2, 3), draw.int(1, 3)
    size = ints([batch, draw.int(1, 3), *draw.ints(rank, 1, 5)])
    maps = draw.tensor([batch, rank, rank + 1], draw.dtype("T1"))
    node = Node(maps, draw.maybe_weight(size), align_corners=draw.flag())
    # For half floats it expands the standard's function, which fails on an axis of length 1.
    return node.runtime_needs(opset) if maps.itemsize < 4 else node


def boxes(draw, scale):
    """Some leave the image, some are tiny, and some are far larger than it."""
    count = draw.int(0, 5)
    starts = draw.tensor([count, 2], low=draw.pick(0, -4, -40), high=8)
    sizes = draw.tensor([count, 2], low=0, high=draw.pick(1, 9, 90))
    return np.hstack([starts, starts + sizes]) / np.float32(scale or 1)


@generator("RoiAlign")
def roi_align(draw, opset):
    dtype, scale = draw.dtype("T1"), draw.pick(None, 0.5, 1 / 16)
    x = draw.tensor([draw.int(1, 3), draw.int(1, 9), *draw.ints(2, 1, 12)], dtype)
    regions = boxes(draw, scale).astype(dtype)
    shifts = [None, "half_pixel", "output_half_pixel"] if opset >= 16 else [None]
    return Node(
        x,
        regions,
        draw.maybe_weight(ints(draw.ints(len(regions), 0, len(x) - 1))),
        mode=draw.pick(None, "avg", "max"),
        output_height=draw.maybe(draw.int(1, 4)),
        output_width=draw.maybe(draw.int(1, 4)),
        sampling_ratio=draw.maybe(draw.int(0, 3)),
        spatial_scale=scale,
        coordinate_transformation_mode=draw.pick(*shifts),
    )


@generator("MaxRoiPool")
def max_roi_pool(draw, opset):
    dtype, scale = draw.dtype(), draw.pick(None, 0.5, 1 / 16)
    x = draw.tensor([draw.int(1, 3), draw.int(1, 9), *draw.ints(2, 1, 12)], dtype)
    corners = boxes(draw, scale)
    regions = np.column_stack([draw.ints(len(corners), 0, len(x) - 1), corners]).astype(dtype)
    return Node(x, regions, pooled_shape=draw.ints(2, 1, 4), spatial_scale=scale).runtime_needs(21)


@generator("DeformConv")
def deformed_convolution(draw, opset):
    windows, dtype, batch = Placement(draw, 2), draw.dtype(), draw.int(1, 2)
    groups, offset_groups = draw.ints(2, 1, 3)
    channels = math.lcm(groups, offset_groups) * draw.int(1, 2)
    weight = draw.tensor([groups * draw.int(1, 4), channels // groups, *windows.kernel], dtype)
    taps = offset_groups * math.prod(windows.kernel)
    return Node(
        draw.tensor([batch, channels, *windows.image], dtype),
        draw.maybe_weight(weight),
        draw.tensor([batch, 2 * taps, *windows.counts], dtype, -2, 2),
        draw.maybe_weight(draw.maybe(draw.tensor([len(weight)], dtype))),
        draw.maybe(draw.tensor([batch, taps, *windows.counts], dtype, 0, 1)),
        group=groups,
        offset_group=offset_groups,
        kernel_shape=draw.maybe(windows.kernel),
        **windows.attributes,
    )


@generator("Col2Im")
def columns_to_image(draw, opset):
    windows = Placement(draw, draw.pick(2, 2, 3, 4))
    depth = draw.int(1, 3) * math.prod(windows.kernel)
    x = draw.tensor([draw.int(1, 2), depth, math.prod(windows.counts)], draw.dtype())
    shapes = (draw.maybe_weight(ints(it)) for it in (windows.image, windows.kernel))
    is_dilated = len(windows.kernel) > 2 and windows.attributes["dilations"]
    node = Node(x, *shapes, **windows.attributes)
    return node.runtime_is_wrong("it misplaces dilated taps beyond two axes", when=is_dilated)


@generator("MaxUnpool")
def max_unpool(draw, opset):
    rank = draw.int(1, 3)
    x = draw.tensor([*draw.ints(2, 1, 2), *draw.ints(rank, 1, 4)], draw.dtype("T1"))
    kernel, strides = draw.ints(rank, 2, 3), draw.maybe(draw.ints(rank, 1, 3))
    pads = draw.maybe([draw.int(0, 1) for _ in kernel] + [it - 2 for it in kernel], 0.3)
    padding = np.reshape(pads or [0] * 2 * rank, (2, rank)).sum(axis=0)
    lengths = (np.array(x.shape[2:]) - 1) * (strides or 1) + kernel - padding
    is_given = draw.chance()
    shape = ints([*x.shape[:2], *lengths + draw.ints(rank, 0, 2 * is_given)])
    indices = draw.tensor(x.shape, np.int64, 0, shape.prod() - 1)
    size = draw.maybe_weight(shape) if is_given else None
    return Node(x, indices, size, kernel_shape=kernel, strides=strides, pads=pads)
