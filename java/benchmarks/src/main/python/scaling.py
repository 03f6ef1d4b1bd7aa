"""How our time and memory grow when a job is ten times the size."""

import math
import statistics
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

from jvms import OURS
from peers import PEERS
from python_table import measure
from rows import GROUPS, Input, Row
from tables import describe_bytes, describe_time, print_head, print_line

FACTOR = 10


@dataclass(frozen=True)
class Growth:
    """How a row of rows.py is made larger."""

    # For each input, the axes that grow.
    axes: list[tuple[int, ...]]
    # How many times the work grows.
    work: float = FACTOR
    # How many times each of those axes grows.
    stretch: float = FACTOR

    def of(self, row: Row) -> Row:
        inputs = [self.stretched(*pair) for pair in zip(row.inputs, self.axes, strict=True)]
        return replace(row, name=f"{row.name}, larger", inputs=inputs)

    def stretched(self, spec: Input, axes: tuple[int, ...]) -> Input:
        sizes = enumerate(spec.shape)
        shape = tuple(round(size * self.stretch) if axis in axes else size for axis, size in sizes)
        return replace(spec, shape=shape)


FIRST, BOTH, NONE = (0,), (0, 1), ()
SQUARE = Growth([BOTH], stretch=FACTOR ** (1 / 2))

GROWTHS = {
    "add 16M": Growth([FIRST, FIRST]),
    "exp 16M": Growth([FIRST]),
    "sum 4096x4096 axis 0": SQUARE,
    "sum 4096x4096 axis 1": SQUARE,
    "argmax 4096x4096": SQUARE,
    "transposed copy 4096x4096": SQUARE,
    "softmax 4096x1024": Growth([FIRST]),
    "matmul 1024": Growth([BOTH, BOTH], stretch=FACTOR ** (1 / 3)),
    "conv 3x3 on 64x56x56": Growth([(2, 3), NONE, NONE], stretch=FACTOR ** (1 / 2)),
    "top 10 of 1M": Growth([FIRST]),
    "sort 1M": Growth([FIRST], work=FACTOR * math.log(FACTOR << 20, 1 << 20)),
    "MiniLM 8x128": Growth([FIRST] * 3),
    "take 8192 rows": Growth([NONE, FIRST]),
    "concat 2048x2048": Growth([FIRST, FIRST]),
}
ROWS = [row for rows in GROUPS.values() for row in rows if row.name in GROWTHS]


@dataclass(frozen=True)
class Cost:
    times: list[float]
    best_peer_seconds: float
    # The inputs and the result.
    data_bytes: int
    peak_bytes: int


def cost_of(row: Row, rounds: int) -> Cost:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        samples = measure(row, PEERS, rounds, folder)
        return Cost(
            times=samples.pop(OURS.name),
            best_peer_seconds=min(map(statistics.median, samples.values())),
            data_bytes=sum(file.stat().st_size for file in folder.glob("*.npy")),
            peak_bytes=int(OURS.run("PeakBytes", row.job, folder)),
        )


def compare(rows: list[Row], rounds: int) -> None:
    print(
        f"\nEach row at its usual size and at {FACTOR} times that. An x is how many times a figure"
    )
    print("grows. Data is the inputs and the result; peak is our result and scratch.")
    times = ["time", "larger", "time x", "best peer's x"]
    print_head("scaling", ["work x", *times, "data x", "peak", "larger", "peak x"])
    for row in rows:
        growth = GROWTHS[row.name]
        usual, larger = cost_of(row, rounds), cost_of(growth.of(row), rounds)
        cells = [
            f"{growth.work:.1f}",
            describe_time(usual.times),
            describe_time(larger.times),
            f"{statistics.median(larger.times) / statistics.median(usual.times):.1f}",
            f"{larger.best_peer_seconds / usual.best_peer_seconds:.1f}",
            f"{larger.data_bytes / usual.data_bytes:.1f}",
            describe_bytes(usual.peak_bytes),
            describe_bytes(larger.peak_bytes),
            f"{larger.peak_bytes / usual.peak_bytes:.1f}",
        ]
        print_line(row.name, cells)
