"""Every op beside NumPy, over dtypes, layouts and kinds of data. Prints the cases that lag."""

import os
import re
import statistics
import subprocess
import tempfile
import time
import timeit
import warnings
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from checks import FAULTS
from jvms import HARNESS, JAVA, OPTIONS
from rows import Array
from sweep_ops import ALL, NOT_OPS, OPS, Op
from tables import print_head, print_line

SIDE = 1024
OPERANDS = "abpvuswmtijr"
LAGGING = 0.8
# The seconds that each library gets for a case, and then for each further look at one that lags.
TURNS = (0.002, 0.01, 0.03)
LEAST_BATCH_SECONDS = 1e-4

PROGRAM = """
import io.tensorscope.*;
import io.tensorscope.benchmarks.Sweep;
import java.util.List;

class Calls {{
  static final float[] FLOATS = new float[1 << 20];
  static final TensorRandom RANDOM = TensorRandom.seeded(0);

  static Object done(Runnable work) {{
    work.run();
    return null;
  }}

  public static void main(String[] args) throws Exception {{
    var calls = new java.util.ArrayList<java.util.function.Function<
        java.util.Map<String, Tensor>, java.util.function.Supplier<Object>>>();
    {calls}
    new Sweep(calls).serve();
  }}
}}
"""


@dataclass(frozen=True)
class Setting:
    dtype: str
    layout: str = "row-major"
    data: str = "random"

    def __str__(self) -> str:
        return " ".join(it for it in vars(self).values() if it not in ("row-major", "random"))

    def values(self, random: Array, blank: object = 0) -> Array:
        if self.data == "sorted":
            return np.sort(random, axis=None).reshape(random.shape)
        if self.data == "constant":
            return np.full_like(random, random.max())
        if self.data == "sparse":
            is_kept = np.random.default_rng(1).random(random.shape) < 0.001
            return np.where(is_kept, random, np.full_like(random, blank))
        return random

    def stored(self, array: Array) -> Array:
        """What has these elements in its `view`."""
        if self.layout == "stepped":
            return array.repeat(2, -1)
        return np.ascontiguousarray(self.view(array))

    def view(self, stored: Array) -> Array:
        steps = {"stepped": 2, "reversed": -1}
        return (
            stored.T if self.layout == "transposed" else stored[..., :: steps.get(self.layout, 1)]
        )

    def operands(self) -> dict[str, Array]:
        random, square = np.random.default_rng(0), (SIDE, SIDE)
        kind = np.dtype(self.dtype).kind

        def numbers(*shape: int) -> Array:
            high = {"b": 2, "u": 256, "i": 1_000_000}.get(kind)
            drawn = random.integers(high, size=shape) if high else random.standard_normal(shape)
            return self.values(drawn.astype(self.dtype))

        small = random.uniform(0.01, 0.99, square) if kind == "f" else random.integers(1, 8, square)
        arrays = {
            **{name: numbers(*square) for name in "ab"},
            **{name: numbers(SIDE * SIDE) for name in "vu"},
            "p": self.values(small.astype(self.dtype), blank=small.flat[0]),
            "t": numbers(SIDE * SIDE // 10, 10),
            "r": numbers(SIDE),
            "m": self.values(random.random(square) < 0.5),
            "i": self.values(random.integers(SIDE * SIDE, size=SIDE * SIDE)),
            "j": self.values(random.integers(SIDE, size=square)),
        }
        arrays |= {"s": np.sort(arrays["v"]), "w": arrays["a"].copy()}
        return {name: self.stored(array) for name, array in arrays.items()}


# One thing is changed at a time, as all their combinations would take an hour.
SETTINGS = [
    *map(Setting, ALL),
    *(
        Setting(dtype, layout)
        for dtype in ("float32", "int32")
        for layout in ("transposed", "stepped", "reversed")
    ),
    *(
        Setting(dtype, data=data)
        for dtype in ("float32", "int64", "bool")
        for data in ("sorted", "constant", "sparse")
    ),
]


def put(target: Array, index: Any, values: Any) -> Array:
    target[index] = values
    return target


def add_at(target: Array, index: Array, values: Array) -> Array:
    np.add.at(target, index, values)
    return target


class Ours:
    """A JVM that has compiled the calls, and runs Sweep.java."""

    def __init__(self, ops: list[Op], folder: Path) -> None:
        operands = ", ".join(f'{name} = all.get("{name}")' for name in OPERANDS)
        call = "calls.add(all -> {{ Tensor {}; DType dtype = a.dtype(); return () -> {}; }});"
        calls = "\n".join(call.format(operands, op.java) for op in ops)
        source = folder / "Calls.java"
        source.write_text(PROGRAM.format(calls=calls))
        classpath = os.pathsep.join(map(str, HARNESS.glob("*.jar")))
        command = [JAVA, *OPTIONS, "-cp", classpath, str(source)]
        self.java = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        )
        self.methods = set(self.reply().split())

    def ask(self, *words: object) -> str:
        print(*words, sep="\t", file=self.java.stdin, flush=True)
        return self.reply()

    def reply(self) -> str:
        assert self.java.stdout
        if line := self.java.stdout.readline():
            return str(line).strip()
        raise SystemExit("The sweep's JVM has ended.")


def least_seconds(op: Op, names: dict[str, Any], allowed: float) -> float:
    """As Sweep.leastNanos."""
    timer = timeit.Timer(op.numpy, "w[...] = a" if op.writes else "", globals=names)
    times: list[float] = []
    size, end = 1, time.perf_counter() + allowed
    while len(times) < 3 or time.perf_counter() < end:
        seconds = timer.timeit(size)
        times.append(seconds / size)
        size *= 2 if seconds < LEAST_BATCH_SECONDS and not op.writes else 1
        # Three samples of such a call would make the sweep slow, and it is far from a close race.
        if seconds > 10 * allowed:
            break
    return min(times)


def is_same_job(result: Array, expected: Array) -> bool:
    """Conformance tests the last digits. Here it is enough that both do the same work."""
    if result.shape != expected.shape:
        return False
    found, wanted = (
        np.nan_to_num(it.astype(float), posinf=0, neginf=0) for it in (result, expected)
    )
    return bool(np.abs(found - wanted).max(initial=0) <= 0.01 * np.abs(wanted).max(initial=1))


def measure(
    ours: Ours, ops: list[Op], setting: Setting, folder: Path
) -> dict[Op, tuple[float, float]]:
    """Our seconds and NumPy's, for each op that takes the setting's dtype."""
    stored, result = setting.operands(), folder / "result.npy"
    np.savez(folder / "operands.npz", allow_pickle=False, **stored)
    ours.ask("load", folder / "operands.npz", setting.layout)
    names: dict[str, Any] = {name: setting.view(array) for name, array in stored.items()}
    names |= {"np": np, "put": put, "add_at": add_at, "dtype": np.dtype(setting.dtype)}
    names |= {"random": np.random.default_rng(0), "floats": np.ones(SIDE * SIDE, np.float32)}
    times = {}
    for number, op in enumerate(ops):
        if setting.dtype not in op.dtypes:
            continue
        if setting == Setting(op.dtypes[0]) and not op.varies:
            names["w"][...] = names["a"]
            is_saved = ours.ask("save", number, result) == "true"
            if is_saved and not is_same_job(np.load(result), np.asarray(eval(op.numpy, names))):
                FAULTS.append(f"{op.java} is not {op.numpy}")
        mine = theirs = float("inf")
        for allowed in TURNS:
            flags = ["writes"] if op.writes else []
            mine = min(mine, float(ours.ask("time", number, int(allowed * 1e9), *flags)) / 1e9)
            theirs = min(theirs, least_seconds(op, names, allowed))
            # Noise does not make a call four times as slow twice over.
            if theirs / mine >= LAGGING or (allowed > TURNS[0] and theirs / mine < LAGGING / 4):
                break
        times[op] = mine, theirs
    return times


def compare(only: str) -> None:
    ops = [op for op in OPS if re.search(only, op.java)]
    ratios: dict[Op, dict[Setting, float]] = defaultdict(dict)
    lagging: dict[Op, list[str]] = defaultdict(list)
    with tempfile.TemporaryDirectory() as name, warnings.catch_warnings(action="ignore"):
        ours = Ours(ops, Path(name))
        called = {method for op in OPS for method in re.findall(r"\.(\w+)\(", op.java)}
        FAULTS.extend(f"the sweep lacks {it}" for it in sorted(ours.methods - called - NOT_OPS))
        for setting in SETTINGS:
            for op, (mine, theirs) in measure(ours, ops, setting, Path(name)).items():
                ratio = ratios[op][setting] = theirs / mine
                if ratio < LAGGING:
                    lagging[op].append(f"{setting} {ratio:.2f} ({mine * 1e6:.3g} µs)")
        ours.java.communicate()

    print(f"\nThe cases under {LAGGING} times NumPy's speed, with our least time.")
    for op in filter(lagging.__contains__, ops):
        print(f"{op.java}: {', '.join(lagging[op])}")
    print_head("sweep", ["cases", f"under {LAGGING}", "least", "a tenth", "median", "nine tenths"])
    for layout in [*dict.fromkeys(it.layout for it in SETTINGS), "all"]:
        found = [it[key] for it in ratios.values() for key in it if layout in (key.layout, "all")]
        if len(found) > 1:
            counts = [len(found), sum(it < LAGGING for it in found)]
            tenths = statistics.quantiles(found, n=10, method="inclusive")
            print_line(
                layout, [*map(str, counts), *(f"{it:.2f}" for it in (min(found), *tenths[::4]))]
            )
