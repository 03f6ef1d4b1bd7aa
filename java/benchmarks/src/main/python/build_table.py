"""Our times beside those of another build of TensorScope, to see what a change has cost."""

import tempfile
from pathlib import Path

from jvms import OURS
from rows import Row
from tables import Samples, print_times
from timing import Trial, time_ours

OTHER = "The other build"


def measure(row: Row, jar: Path, rounds: int) -> Samples:
    samples: Samples = {OURS.name: [], OTHER: []}
    with tempfile.TemporaryDirectory() as folder:
        row.write(Path(folder))
        trial = Trial(row.job, Path(folder))
        for _ in range(rounds):
            samples[OURS.name] += time_ours(trial)
            samples[OTHER] += time_ours(trial, jar)
    return samples


def compare(group: str, rows: list[Row], jar: Path, rounds: int) -> None:
    print_times(group, [OURS.name, OTHER], ((row, measure(row, jar, rounds)) for row in rows))
