"""Fourier transforms, windows and mel filters."""

import numpy as np
from harness import BFLOAT16, FLOATS, Node, generator


def count(draw, value, dtype):
    return None if value is None else draw.maybe_weight(np.array(value, dtype))


@generator("DFT")
def fourier(draw, opset):
    inverse, one_sided, shape = draw.flag(), draw.flag(), draw.shape(2, 4, empty=0)
    axis = draw.int(0, len(shape) - 1)
    shape[axis] = draw.pick(2, 8, 16, draw.int(2, 30))
    parts = (2 if inverse else 1) if one_sided else draw.int(1, 2)
    x = draw.tensor([*shape, parts], draw.dtype("T1"))
    length = draw.maybe(draw.int(1, 40), 0.4)
    is_resized = inverse and one_sided and length and length // 2 + 1 != shape[axis]
    length = count(draw, length, draw.dtype("T2"))
    is_usual = axis == (1 if opset < 20 else len(shape) - 1)
    axis = None if is_usual and draw.chance() else draw.pick(axis, axis - x.ndim)
    if opset < 20:
        node = Node(x, length, axis=axis, inverse=inverse, onesided=one_sided)
    else:
        node = Node(x, length, count(draw, axis, np.int64), inverse=inverse, onesided=one_sided)
    node.runtime_is_wrong("it scales in float32", when=inverse and x.dtype == np.float64)
    return node.runtime_is_wrong("it mirrors a spectrum before resizing it", when=is_resized)


@generator("DFT", since=20, is_slow=True)
def in_pieces(draw, opset):
    return Node(draw.tensor([2, draw.pick(512, 1024), 2]), inverse=draw.flag())


@generator("STFT")
def short_time(draw, opset):
    one_sided, dtype, counts = draw.flag(), draw.dtype("T1"), draw.dtype("T2")
    length = draw.pick(8, 16, 20, draw.int(1, 30))
    parts = draw.pick([1], [1], [2], [])
    if dtype == BFLOAT16 and (not parts or one_sided != 0):
        # Only the standard can give the dtype of such a result, and it refuses the other forms.
        parts = [1]
    x = draw.tensor([draw.int(1, 3), length + draw.int(0, 40), *parts], dtype)
    window = draw.maybe(draw.tensor([length], dtype, 0, 1))
    return Node(
        x,
        count(draw, draw.int(1, 12), counts),
        draw.maybe_weight(window),
        count(draw, length if window is None else draw.maybe(length), counts),
        onesided=one_sided,
    )


@generator("BlackmanWindow", "HammingWindow", "HannWindow")
def cosine_window(draw, opset):
    factors = {it: draw.maybe(draw.float(0, 1)) for it in ("alpha", "beta") if opset >= 29}
    return Node(
        count(draw, draw.int(2, 50), draw.dtype("T1")),
        periodic=draw.flag(),
        output_datatype=draw.maybe(draw.dtype("T2", FLOATS)),
        **factors,
    ).within("both oracles keep the coefficients as float32", absolute=1e-6)


@generator("MelWeightMatrix")
def mel_weights(draw, opset):
    rate, dtype = draw.pick(8000, 16000, 22050), draw.dtype("T1")
    counts = [draw.int(1, 20), draw.pick(16, 64, 400, draw.int(4, 99)), rate]
    edges = [draw.pick(0, draw.float(0, 300)), draw.pick(rate / 2 - 1, draw.float(1000, 3900))]
    return Node(
        *(count(draw, it, dtype) for it in counts),
        *(count(draw, it, np.float32) for it in edges),
        output_datatype=draw.maybe(draw.dtype("T3", FLOATS)),
    )
