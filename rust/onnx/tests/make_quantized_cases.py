"""Writes quantized-cases.tar.gz: the products and convolutions of 8-bit and 4-bit weights.

`make_dense_cases.py` says how cases are made and named. Weights of bytes keep to 7 bits, since ONNX
Runtime's sums can saturate otherwise.
"""

from typing import Any

import numpy as np
from make_dense_cases import Files, case, floats, integers, random, write_archive


def either(**values: np.ndarray) -> list[tuple[str, Any, dict[str, np.ndarray]]]:
    """The values with their capitals as constants, and all as inputs. Each has a way to spell."""
    lower = {key.lower(): value for key, value in values.items()}

    def as_inputs(text: str) -> str:
        head, _, arguments = text.rpartition("(")
        return f"{head}({arguments.lower()}"

    return [("constant", str, values), ("input", as_inputs, lower)]


def scales(*shape: int) -> np.ndarray:
    return np.asarray(random.uniform(0.01, 0.02, shape), np.float32)


def blocks() -> Files:
    forms = [
        (4, 16, 0, 1),
        (4, 32, 4, 1),
        (4, 64, 0, 9),
        (4, 32, 4, 9),
        (8, 32, 0, 3),
        (8, 128, 4, 7),
    ]
    for number, (bits, size, level, rows) in enumerate(forms):
        for inputs, has_zero_points in [(128, False), (70, True)]:
            outputs, count = 19, -(-inputs // size)
            # Each block's largest input is 127 steps, so that rounding them is no matter of taste.
            x = np.rint(floats(1, rows, inputs) * 60)
            x[..., ::size] = 127
            given = {
                "x": x / 128,
                "W": random.integers(0, 256, (outputs, count, size * bits // 8), np.uint8),
                "S": np.float32(2) ** -integers(np.uint8, outputs, count, most=4).astype("f"),
                "Z": random.integers(0, 256, (outputs, -(-count * bits // 8)), np.uint8),
                "B": floats(outputs),
            }
            attributes = f"K={inputs}, N={outputs}, bits={bits}, block_size={size}"
            node = f"y = com.microsoft.MatMulNBits<{attributes}, accuracy_level={level}>"
            if not has_zero_points:
                del given["Z"], given["B"]
            text = node + ("(x, W, S, Z, , B)" if has_zero_points else "(x, W, S)")
            for name, spell, values in either(**given)[: 2 if number < 2 else 1]:
                name = f"blocks_{number}_{inputs}_{name}"
                yield from case(name, "MatMulNBits", spell(text), **values)
    fused = text.replace("y =", "p =") + "; a = Relu(p); y = Add(a, r)"
    yield from case("blocks_fused", "Linear", fused, **given, r=floats(1, rows, outputs))


def products() -> Files:
    forms = [(np.uint8, (), ()), (np.int8, (), (21,)), (np.uint8, (2,), (2, 1, 21))]
    for number, (dtype, batch, each) in enumerate(forms):
        given = {
            "x": integers(dtype, 2, 9, 35),
            "XS": scales(),
            "XZ": integers(dtype),
            "W": integers(np.int8, *batch, 35, 21, most=60),
            "WS": scales(*each),
            "WZ": integers(np.int8, *each, most=4),
            "YS": np.array(0.061, np.float32),
            "YZ": integers(dtype, most=40),
        }
        text = "y = QLinearMatMul(x, XS, XZ, W, WS, WZ, YS, YZ)"
        for name, spell, values in either(**given):
            yield from case(f"qlinear_{number}_{name}", "QLinearMatMul", spell(text), **values)


def convolutions() -> Files:
    forms = [
        ("<pads=[1,1,1,1]>", (1, 16, 9, 8), (40, 16, 3, 3)),
        ("<strides=[2,2], pads=[2,0,1,3], dilations=[1,2]>", (2, 3, 11, 12), (5, 3, 3, 2)),
        ('<group=6, auto_pad="SAME_UPPER">', (1, 6, 7, 7), (6, 1, 3, 3)),
        ("<group=2>", (1, 10, 30), (6, 5, 4)),
    ]
    for number, (attributes, x, weight) in enumerate(forms):
        given = {
            "x": integers(np.uint8, *x, most=255),
            "XS": scales(),
            "XZ": integers(np.uint8),
            "W": integers(np.uint8, *weight),
            "WS": scales(*weight[: number % 2]),
            "WZ": np.array(60, np.uint8),
            "YS": np.array(0.123, np.float32),
            "YZ": np.array(120, np.uint8),
            "B": integers(np.int32, weight[0], most=3000),
        }
        text = f"y = QLinearConv{attributes}(x, XS, XZ, W, WS, WZ, YS, YZ, B)"
        for name, spell, values in either(**given):
            yield from case(f"qlinear_conv_{number}_{name}", "QLinearConv", spell(text), **values)
        text = f"y = ConvInteger{attributes}(x, W, XZ, WZ)"
        for name, spell, values in either(**{key: given[key] for key in ["x", "W", "XZ", "WZ"]}):
            yield from case(f"conv_integer_{number}_{name}", "ConvInteger", spell(text), **values)


if __name__ == "__main__":
    write_archive("quantized-cases.tar.gz", [blocks, products, convolutions])
