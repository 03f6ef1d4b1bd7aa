"""The bytes that pass to and from the Java runner: a tag, then a value."""

import struct
from dataclasses import dataclass
from typing import IO, Any

import numpy as np

from harness.dtypes import ALL
from harness.java import Call, Class, Constant, DType, Twin, Whole

DTYPE_NAMES = {dtype: dtype.name.upper() for dtype in ALL}


class Request:
    """A call as `Request.java` reads it, and the arrays that it starts from."""

    def __init__(self, call: Call) -> None:
        self.inputs: list[np.ndarray] = []
        self.originals: list[bytes] = []
        self._parts: list[bytes] = []
        self._write(call)
        self.message = b"".join(self._parts)

    def _pack(self, tag: bytes, layout: str = "", *values: Any) -> None:
        self._parts.append(tag + struct.pack(">" + layout, *values))

    def _text(self, tag: bytes, text: str) -> None:
        encoded = text.encode()
        self._pack(tag, f"H{len(encoded)}s", len(encoded), encoded)

    def _list(self, tag: bytes, values: Any) -> None:
        self._pack(tag, "i", len(values))
        for value in values:
            self._write(value)

    def _input(self, tag: bytes, array: np.ndarray) -> None:
        for number, known in enumerate(self.inputs):
            if known is array:
                return self._pack(b"#", "i", number)
        self.inputs.append(array)
        self.originals.append(array.tobytes())
        self._pack(tag)
        self._write(array.dtype)
        if tag == b"T":
            self._list(b"", array.shape)
        self._pack(b"", "i", array.nbytes)
        self._parts.append(self.originals[-1])

    def _write(self, value: Any) -> None:
        match value:
            case Twin():
                self._write(value.java)
            case Call():
                self._pack(b"(")
                self._write(value.target)
                self._text(b"", value.method)
                self._list(b"", value.arguments)
            case Whole():
                self._input(b"T", value.array)
            case np.ndarray():
                self._input(b"A", value)
            case np.dtype():
                self._write(Constant(DType, DTYPE_NAMES[value]))
            case Constant():
                self._pack(b".")
                self._write(value.owner)
                self._text(b"", value.name)
            case Class():
                self._text(b"K", value.name)
            case bool() | np.bool():
                self._pack(b"Z", "?", value)
            case int() | np.int32() if -(2**31) <= value < 2**31:
                self._pack(b"I", "i", value)
            case int() | np.int64():
                self._pack(b"J", "q", value)
            case np.float32():
                self._pack(b"F", "f", value)
            case float():
                self._pack(b"D", "d", value)
            case str():
                self._text(b"S", value)
            case list():
                self._list(b"[", value)
            case None:
                self._pack(b"N")
            case _:
                raise NotImplementedError(f"Java has no {value!r}")


@dataclass
class Result:
    """A tensor that Java returned."""

    array: np.ndarray
    read_only: bool
    is_view: bool


def read(stream: IO[bytes]) -> Any:
    """One value from `Replies.java`."""

    def unpack(layout: str) -> Any:
        return struct.unpack(layout, stream.read(struct.calcsize(layout)))[0]

    match stream.read(1):
        case b"N":
            return None
        case b"Z":
            return unpack("?")
        case b"J":
            return unpack(">q")
        case b"D":
            return unpack(">d")
        case b"S":
            return stream.read(unpack(">i")).decode()
        case b"[":
            return [read(stream) for _ in range(unpack(">i"))]
        case b"A":
            dtype = read(stream)
            return np.frombuffer(stream.read(unpack(">i")), dtype)
        case b"T":
            dtype, shape, data, read_only, is_view = read(stream)
            return Result(data.view(dtype).reshape(shape), read_only, is_view)
    raise EOFError
