"""What it costs to have a library at all: the time to a first result, and the download."""

import tempfile
import time
from pathlib import Path

import numpy as np
from checks import FAULTS
from jvms import ONNX_RUNTIME, OURS, Library, run_java
from peers import graph_of
from tables import describe_bytes, describe_time, print_head, print_line

STARTS_PER_ROUND = 3

# What every Startup program computes, as ONNX Runtime needs it, and what each prints.
GRAPH = "twice = Add(a, a) y = ReduceSum <keepdims = 0> (twice)"
ANSWER = "6"


def time_start(library: Library, *arguments: object) -> float:
    """From starting a JVM until it has printed its result and ended."""
    start = time.perf_counter()
    printed = run_java(library.classpath(), f"{library.prefix}Startup", arguments)
    seconds = time.perf_counter() - start
    if printed.strip() != ANSWER:
        FAULTS.append(f"start-up: {library.name}: {printed!r} is not {ANSWER}")
    return seconds


def time_empty_start() -> float:
    return time_start(OURS, "empty")


def compare_starts(libraries: list[Library], rounds: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        model = Path(folder, "model.onnx")
        model.write_bytes(graph_of(GRAPH, {"a": np.ones(2, np.float32)}))

        def start_each() -> list[float]:
            times = [time_start(it, *([model] if it is ONNX_RUNTIME else [])) for it in libraries]
            return [time_empty_start(), *times]

        # Some libraries unpack themselves into a cache the first time.
        start_each()
        turns = [start_each() for _ in range(STARTS_PER_ROUND * rounds)]

    empty, *starts = (describe_time(list(times)) for times in zip(*turns, strict=True))
    print_head("start-up", ["version", "first result", "download"])
    print_line("an empty program", ["", empty, ""])
    for library, start in zip(libraries, starts, strict=True):
        download = sum(jar.stat().st_size for jar in library.jars())
        print_line(library.name, [library.version(), start, describe_bytes(download)])
