"""Markdown tables, printed a line at a time."""

import statistics
from collections.abc import Iterable

from rows import Row

NAME_WIDTH = 30
CELL_WIDTH = 15

# Each library's times for a row, in seconds, by its name.
Samples = dict[str, list[float]]


def print_times(group: str, libraries: list[str], rows: Iterable[tuple[Row, Samples]]) -> None:
    """The first library is ours, and the ratio is the best of the others' times over its time."""
    print_head(group, [*libraries, "ratio"])
    ratios = []
    for row, samples in rows:
        counted = (name for name in libraries if name in samples and name not in row.uncounted)
        ours, *theirs = (statistics.median(samples[name]) for name in counted)
        ratios.append(min(theirs) / ours)
        cells = [describe_time(samples[name]) if name in samples else "" for name in libraries]
        print_line(row.name, [*cells, f"{ratios[-1]:.2f}"])
    mean = statistics.geometric_mean(ratios)
    print_line("geometric mean", [""] * len(libraries) + [f"{mean:.2f}"])


def print_head(name: str, columns: list[str]) -> None:
    print()
    print_line(name, columns)
    print_line("-" * NAME_WIDTH, [":".rjust(CELL_WIDTH, "-")] * len(columns))


def print_line(name: str, cells: list[str]) -> None:
    line = f"| {name:<{NAME_WIDTH}} |" + "".join(f" {cell:>{CELL_WIDTH}} |" for cell in cells)
    print(line, flush=True)


def describe_time(samples: list[float]) -> str:
    median = statistics.median(samples)
    low, _, high = statistics.quantiles(samples)
    units = (("s", 1.0), ("ms", 1e-3), ("µs", 1e-6))
    unit, size = next(((unit, size) for unit, size in units if median >= size), ("ns", 1e-9))
    decimals = 1 if median >= 10 * size else 2
    return f"{median / size:.{decimals}f} {unit} ±{(high - low) / 2 / median:.0%}"


def describe_bytes(count: float) -> str:
    units = (("GiB", 1 << 30), ("MiB", 1 << 20))
    unit, size = next(((unit, size) for unit, size in units if count >= size), ("KiB", 1 << 10))
    return f"{count / size:.1f} {unit}"
