"""The figures that have no peer."""

import statistics
import tempfile
from pathlib import Path

import numpy as np
from jvms import OURS
from rows import Row, of
from startup import time_empty_start, time_start
from tables import describe_time
from timing import Trial, time_ours


def measure(rounds: int) -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        Row("add 16", "add", [of(16)] * 2).write(folder)
        trials = [Trial("add", folder, callers=callers) for callers in (1, 2)]
        turns = [[time_ours(trial) for trial in trials] for _ in range(rounds)]
    one, two = (statistics.median(np.concatenate(times)) for times in zip(*turns, strict=True))
    print(f"\nTwo threads that each add 16 get {2 * one / two:.2f} times the throughput of one.")

    starts = [(time_empty_start(), time_start(OURS)) for _ in range(5 * rounds)]
    empty, ours = (describe_time(list(times)) for times in zip(*starts, strict=True))
    print(f"From JVM start, a first result takes {ours}, and an empty program {empty}.")
