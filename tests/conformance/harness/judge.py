"""Whether Java did what NumPy did."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import zip_longest
from typing import Any

import numpy as np

from harness.bounds import Judged, Near
from harness.cases import Case
from harness.dtypes import is_complex, is_float, parts
from harness.java import Class, for_numpy
from harness.jvm import Reply
from harness.wire import Request, Result

NUMPY_REFUSALS = (TypeError, ValueError, IndexError, OverflowError, ZeroDivisionError)
JAVA_REFUSALS = {
    "io.tensorscope.linalg.TensorLinalgException",
    "java.lang.IllegalArgumentException",
    "java.lang.IndexOutOfBoundsException",
    "java.lang.UnsupportedOperationException",
}


@dataclass
class Written:
    """An oracle's word that `target` is to hold `value`, to within its bound, and be returned."""

    target: np.ndarray
    value: Near


class Expectation:
    """NumPy's outcome of one case. Like Java, the oracle may write to the inputs."""

    def __init__(self, case: Case, request: Request) -> None:
        target, method, self.request = case.call.target, case.call.method, request
        self.refusal = self.result = None
        receiver, self.op_names = [target], [method]
        if isinstance(target, Class):
            # A factory such as `of` says little without its class.
            receiver, self.op_names = [], [method, f"{target.name.rpartition('.')[2]}.{method}"]
        try:
            self.result = case.oracle(*for_numpy([*receiver, *case.call.arguments]))
        except NUMPY_REFUSALS as refusal:
            self.refusal = refusal
            self.restore_inputs()

    def restore_inputs(self) -> None:
        for array, original in zip(self.request.inputs, self.request.originals, strict=True):
            array[...] = np.frombuffer(original, array.dtype).reshape(array.shape)

    def faults(self, reply: Reply | None) -> Iterator[str]:
        if reply is None:
            yield "the runner died"
            return
        if reply.thrown:
            yield from self._refusal_faults(*reply.thrown)
        elif self.refusal:
            yield f"NumPy refuses: {self.refusal!r}"
        else:
            yield from self._result_faults(reply.result, self.result)
        yield from self._input_faults(reply)
        if reply.leaked_bytes:
            yield f"{reply.leaked_bytes} bytes are in use after the scope closed"

    def _refusal_faults(self, exception: str, message: str) -> Iterator[str]:
        if not self.refusal:
            yield f"NumPy accepts, but got {exception}: {message}"
        elif exception not in JAVA_REFUSALS or "a bug in TensorScope" in message:
            yield f"not an ordinary refusal: {exception}: {message}"
        elif not any(message.startswith(f"{name}: ") for name in self.op_names):
            yield f"the message does not start with the op's name: {message}"

    def _input_faults(self, reply: Reply) -> Iterator[str]:
        inputs = zip(self.request.inputs, self.request.originals, reply.changes, strict=True)
        for number, (expected, original, change) in enumerate(inputs):
            if change is None and expected.tobytes() == original:
                continue
            actual = np.frombuffer(original if change is None else change, expected.dtype)
            if isinstance(self.result, Written) and isinstance(reply.result, Result):
                # The result is judged against its bound. Here it must be in the right place.
                self.result.target[...] = reply.result.array
            for fault in array_faults(actual.reshape(expected.shape), expected):
                yield f"input {number} afterwards: {fault}"

    def _result_faults(self, actual: Any, expected: Any) -> Iterator[str]:
        if isinstance(expected, Judged):
            yield from judged_faults(actual if isinstance(actual, list) else [actual], expected)
        elif isinstance(actual, Result):
            yield from self._tensor_faults(actual, expected)
        elif isinstance(actual, np.ndarray):
            yield from array_faults(actual, expected)
        elif isinstance(actual, list) and isinstance(expected, list | tuple):
            if len(actual) != len(expected):
                yield f"{len(actual)} results, but NumPy has {len(expected)}"
            for number, pair in enumerate(zip(actual, expected, strict=False)):
                yield from (f"result {number}: {fault}" for fault in self._result_faults(*pair))
        elif isinstance(actual, str):
            lines = zip_longest(actual.split("\n"), str(expected).split("\n"))
            if differing := next((pair for pair in lines if pair[0] != pair[1]), None):
                yield "a line is {!r}, but NumPy has {!r}".format(*differing)
        elif repr(actual) != repr(expected):
            yield f"{actual!r}, but NumPy has {expected!r}"

    def _tensor_faults(self, actual: Result, expected: Any) -> Iterator[str]:
        if isinstance(expected, Written):
            yield from array_faults(actual.array, expected.value)
            expected = expected.target
        else:
            yield from array_faults(actual.array, expected)
        if actual.array.size == 0:
            return
        is_array = isinstance(expected, np.ndarray)
        is_view = is_array and any(np.may_share_memory(expected, x) for x in self.request.inputs)
        if actual.is_view != is_view:
            yield f"NumPy's result is {'a view' if is_view else 'a copy'}, and this is not"
        elif actual.read_only != (is_view and not expected.flags.writeable):
            yield f"isReadOnly() is {actual.read_only}, unlike NumPy's result"


def judged_faults(results: list[Result], expected: Judged) -> Iterator[str]:
    arrays = [result.array for result in results]
    ours, theirs = ([f"{x.dtype}{x.shape}" for x in it] for it in (arrays, expected.values))
    if ours != theirs:
        yield f"{ours}, but NumPy has {theirs}"
        return
    if any(result.is_view or result.read_only for result in results):
        yield "a result is a view, or is read-only"
    for name, error, bound in expected.residuals(*arrays):
        if not np.all(error <= bound):
            yield f"{name} is off by {np.max(np.divide(error, bound)):.3g} times its bound"


def same_bits(actual: np.ndarray, expected: np.ndarray) -> np.ndarray:
    if is_complex(actual):
        return same_bits(parts(actual), parts(expected)).all(-1)
    same = actual.view(f"u{actual.itemsize}") == expected.view(f"u{actual.itemsize}")
    # Processors differ in the sign and payload of the NaNs that they make.
    return same | (np.isnan(actual) & np.isnan(expected)) if is_float(actual.dtype) else same


def array_faults(actual: np.ndarray, expected: Any) -> Iterator[str]:
    near = expected if isinstance(expected, Near) else None
    expected = np.asarray(near.value if near else expected)
    if (actual.dtype, actual.shape) != (expected.dtype, expected.shape):
        yield f"{actual.dtype}{actual.shape}, but NumPy has {expected.dtype}{expected.shape}"
        return
    if actual.tobytes() == expected.tobytes():
        return
    right = same_bits(actual, expected)
    if near:
        right |= near.admits(actual)
    if not right.all():
        wrong = np.argwhere(~right)
        at = tuple(wrong[0].tolist())
        limit = f" (bound {np.broadcast_to(near.bound, actual.shape)[at]:.3g})" if near else ""
        values = f"{actual[at].item()!r}, but NumPy has {expected[at].item()!r}{limit}"
        yield f"{len(wrong)} of {actual.size} differ; at {list(at)} {values}"
