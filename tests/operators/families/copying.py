"""Operators that join, cut, repeat or pad their inputs."""

import numpy as np
from harness import WITH_STRINGS, Node, generator, ints


@generator("Concat")
def joins(draw, opset):
    shape, dtype = draw.shape(1), draw.dtype(among=WITH_STRINGS)
    axis, parts = draw.axis(len(shape)), []
    for _ in range(draw.int(1, 4)):
        shape[axis] = draw.int(0, 4)
        parts.append(draw.tensor(shape, dtype))
    return Node(parts[0], *map(draw.maybe_weight, parts[1:]), axis=axis)


@generator("Split")
def split(draw, opset):
    shape, count = draw.shape(1), draw.int(1, 4)
    axis = draw.maybe(draw.axis(len(shape)))
    lengths = draw.maybe(draw.ints(count, 0, 4))
    each = draw.int(1, 4)
    last = draw.int(1, each) if opset >= 18 and each < count + 2 and count > 1 else each
    last = max(last, each - count + 1)
    shape[axis or 0] = sum(lengths) if lengths else each * (count - 1) + last
    x = draw.tensor(shape, draw.dtype(among=WITH_STRINGS))
    if opset < 13:
        return Node(x, outputs=count, axis=axis, split=lengths)
    if lengths:
        return Node(x, draw.maybe_weight(ints(lengths)), outputs=count, axis=axis)
    return Node(x, outputs=count, axis=axis, num_outputs=count if opset >= 18 else None)


@generator("Pad")
def pad(draw, opset):
    mode = draw.pick(None, "constant", "reflect", "edge", *["wrap"] * (opset >= 19))
    is_constant = mode in (None, "constant")
    x = draw.tensor(draw.shape(1, longest=6, empty=0.1 * is_constant), draw.dtype())
    axes = draw.maybe(draw.axes(x.ndim)) if opset >= 18 else None

    def margins(length):
        cuts = [draw.int(0, max(length - 1, 0) // 2) * draw.chance(0.25) for _ in range(2)]
        most = length - sum(cuts) - 1 if mode == "reflect" else 7
        return [-cut or draw.pick(0, draw.int(0, most)) for cut in cuts]

    pads = np.array([margins(x.shape[it]) for it in axes or range(x.ndim)]).T.ravel()
    if opset < 11:
        return Node(x, mode=mode, pads=pads.tolist(), value=draw.maybe(draw.float(-9, 9)))
    value = draw.maybe(draw.tensor([], x.dtype))
    # ONNX Runtime takes axes of int32 only as an input of the graph.
    axes = axes and draw.pick(np.array(axes, np.int32), draw.maybe_weight(ints(axes)))
    return Node(x, draw.maybe_weight(pads), draw.maybe_weight(value), axes, mode=mode)


@generator("Tile")
def tile(draw, opset):
    x = draw.tensor(draw.shape(), draw.dtype(among=WITH_STRINGS))
    return Node(x, draw.maybe_weight(ints([draw.pick(0, 1, 1, 1, 2, 2, 3, 3) for _ in x.shape])))


@generator("Trilu")
def trilu(draw, opset):
    x = draw.tensor(draw.shape(2), draw.dtype())
    return Node(x, draw.maybe_weight(draw.maybe(ints(draw.int(-6, 6)))), upper=draw.flag())
