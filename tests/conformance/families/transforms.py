"""Fourier transforms and spectrograms."""

from functools import partial
from typing import Any

import numpy as np
from harness.bounds import Near, rounded
from harness.cases import Case, Cases, Oracle, cases
from harness.dtypes import (
    ALL,
    BFLOAT16,
    COMPLEX,
    COMPLEX64,
    FLOAT32,
    FLOAT64,
    finfo,
    is_complex,
    is_float,
    part,
    wider,
)
from harness.java import Call, Class, Fft, Twin, constant, ints
from harness.operands import SHAPES, Draw, whole
from numpy.lib.stride_tricks import sliding_window_view

ALONG_ONE = ["fft", "ifft", "rfft", "irfft", "hfft", "ihfft"]
ALONG_SEVERAL = [name + suffix for suffix in "2n" for name in ALONG_ONE[:4]]
# Powers of each small prime, their products, primes, and multiples of large ones.
LENGTHS = [*range(1, 40), 97, 128, 243, 400, 625, 1009, 1331, 2310, 4096, 2 * 2003, 10007, 2**16]
LENGTHS += [65537, 131071, 3 * 5**7]


def spectrum(exact: np.ndarray, dtype: np.dtype, count: int) -> Near:
    """Each of the log₂ n passes, of three transforms at most, rounds every number."""
    scale = abs(exact).max(initial=0)
    return rounded(exact, dtype, np.log2(count + 1) + 4, scale, signed_zeros=False)


def transformed(name: str, x: np.ndarray, options: Any = None) -> Near:
    options = {"n": options} if isinstance(options, int) else options or {}
    function = partial(getattr(np.fft, name), **options)
    # Whatever dtype NumPy finds for `bfloat16`, it has no transform of it.
    value = function(x.astype(np.float16) if x.dtype == BFLOAT16 else x)
    dtype = BFLOAT16 if x.dtype == BFLOAT16 and value.dtype == np.float16 else value.dtype
    exact = function(x.astype(wider(x.dtype if is_float(x.dtype) else FLOAT64)))
    # Padding nothing, NumPy reads memory that it has not written.
    exact = exact if x.size else np.zeros_like(exact)
    return spectrum(exact, dtype, max(x.size, value.size))


def options_for(draw: Draw, name: str, rank: int) -> Twin:
    java, numpy = Class("io.tensorscope.fft.FftOptions").defaults(), {}
    is_one = name in ALONG_ONE
    axes = [draw.axis(rank)] if is_one else draw.axes(rank) or [0]
    if names_axes := draw.random() < 0.7:
        java = java.axis(ints(axes))
        numpy |= {"axis": axes[0]} if is_one else {"axes": axes}
    if draw.random() < 0.6:
        count = len(axes) if names_axes or not name.endswith("2") else 2
        lengths = draw.choices([0, *range(1, 13)], k=count)
        java = java.length(ints(lengths))
        numpy |= {"n": lengths[0]} if is_one else {"s": lengths}
    norm = draw.choice(["backward", "ortho", "forward"])
    return Twin(java.norm(constant("fft.FftNorm", norm)), numpy | {"norm": norm})


@cases(**{name: partial(transformed, name) for name in ALONG_ONE + ALONG_SEVERAL})
def transforms(draw: Draw, name: str, oracle: Oracle) -> Cases:
    for dtype in ALL:
        for shape in [*SHAPES[1:], (37, 19), (9, 4, 33)]:
            x = draw.tensor(dtype, shape, "plain" if is_float(dtype) else "natural")
            lengths = [(draw.randint(-1, 40),)] if name in ALONG_ONE else []
            yield Case(Call(Fft, name, x, *draw.choice([(), *lengths])), oracle)
            yield Case(Call(Fft, name, x, options_for(draw, name, len(shape))), oracle)
    dtypes = [FLOAT32, FLOAT64] if name.startswith(("rfft", "ihfft")) else COMPLEX
    for dtype in dtypes:
        for length in LENGTHS if name in ALONG_ONE else []:
            x = draw.tensor(dtype, (length,) if length > 999 else (3, length), "plain")
            yield Case(Call(Fft, name, x, length), oracle)
        for shape in [(301, 400), (40, 50, 27)]:
            yield Case(Call(Fft, name, draw.tensor(dtype, shape, "plain")), oracle)


@cases(fft=np.fft.fft, rfft=np.fft.rfft)
def of_nan(draw: Draw, name: str, function: Oracle) -> Cases:
    """NaN fills the spectrum of its own signal, and no other."""

    def oracle(x: np.ndarray) -> Near:
        value = function(x)
        return Near(value, value, 1e-12 * abs(value[0]).max())

    for length in (1, 8, 97, 400):
        values = draw.values(FLOAT64, (3, length), "plain")
        values[1, 0] = np.nan
        yield Case(Call(Fft, name, whole(values)), oracle)


@cases(fftfreq=np.fft.fftfreq, rfftfreq=np.fft.rfftfreq)
def frequencies(draw: Draw, name: str, oracle: Oracle) -> Cases:
    for length in [0, *LENGTHS]:
        for spacing in [(), (draw.choice([0.1, 1 / 16000, -2.0, 0.0]),)]:
            yield Case(Call(Fft, name, length, *spacing), oracle)


@cases(fftshift=np.fft.fftshift, ifftshift=np.fft.ifftshift)
def shifts(draw: Draw, name: str, function: Oracle) -> Cases:
    def oracle(x: np.ndarray, *axes: int) -> np.ndarray:
        """NumPy fails on a lone number."""
        return function(x, axes or None) if x.ndim or axes else x.copy()

    for x in draw.assorted(large=1):
        yield Case(Call(Fft, name, x, *draw.choice([[], draw.axes(x.numpy.ndim)])), oracle)


WINDOWS = {"hann": np.hanning, "hamming": np.hamming, "blackman": np.blackman}
WINDOWS |= {"bartlett": np.bartlett, "rectangular": np.ones}


def period(name: str, length: int) -> np.ndarray:
    """NumPy's windows end where they began, one sample later."""
    if length < 0:
        raise ValueError(length)
    return np.ones(1) if length == 1 else WINDOWS[name](length + 1)[:-1]


@cases("window")
def windows(draw: Draw) -> Cases:
    def oracle(name: str, length: int) -> Near:
        return rounded(period(name, length), FLOAT64, 32, 1, signed_zeros=False)

    for name in WINDOWS:
        for length in (-1, 0, 1, 2, 3, 8, 400, 40001):
            yield Case(Fft.window(constant("fft.Window", name), length), oracle)


def stft(x: np.ndarray, window: Any, hop: int, centered: bool = True) -> Near:
    """As PyTorch defines it, which cannot mirror more samples than there are."""
    window = period("hann", window) if isinstance(window, int) else window
    margin = len(window) // 2 * centered
    if hop < 1 or x.ndim == 0 or x.shape[-1] <= margin or len(window) == 0:
        raise ValueError(hop)
    dtype = np.result_type(x, 1j) if x.dtype != BFLOAT16 else COMPLEX64
    margins = [(0, 0)] * (x.ndim - 1) + [(margin, margin)]
    signal = np.pad(x.astype(wider(dtype if is_complex(x) else part(dtype))), margins, "reflect")
    frames = sliding_window_view(signal, len(window), -1)[..., ::hop, :] * window
    exact = (np.fft.fft if is_complex(x) else np.fft.rfft)(frames).mT
    near = spectrum(exact, dtype, len(window))
    near.bound = near.bound + 32 * float(finfo(dtype).eps) * abs(signal).max(initial=0)
    return near


@cases("stft")
def spectrograms(draw: Draw) -> Cases:
    for dtype in ALL:
        for shape in [(), (0,), (1,), (5,), (100,), (2, 3, 50), (0, 30), (3, 4000)]:
            x = draw.tensor(dtype, shape, "plain" if is_float(dtype) else "natural")
            length = draw.choice([400, 97] if x.numpy.size > 999 else [0, 1, 2, 7, 8, 16])
            hop, window = draw.choice([0, 1, 3, 3, 8, 160]), draw.view(draw.rng.random(length))
            for arguments in [(length, hop), (window, hop), (window, hop, False)]:
                yield Case(Fft.stft(x, *arguments), stft)
