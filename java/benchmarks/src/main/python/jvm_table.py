"""Our times beside those of the JVM peers, all under JMH."""

import math
import tempfile
from collections import defaultdict
from pathlib import Path

from checks import check, take_result
from jvms import JVM_PEERS, OURS, install
from peers import graph_of, reference
from rows import JOBS, ORT, Array, Row
from startup import compare_starts
from tables import Samples, print_times
from timing import Trial, time_together

LIBRARIES = [OURS, *JVM_PEERS]


def trial_of(row: Row, folder: Path) -> Trial:
    """A small job is mostly Java, which the JIT needs longer to compile."""
    is_small = not row.model and math.prod(row.inputs[0].shape) < 100_000
    return Trial(row.job, folder, warm_up_samples=10 if is_small else 2)


def lay_out(row: Row, folder: Path) -> Array:
    """Writes what every library needs, and returns the result that they should give."""
    folder.mkdir()
    inputs = row.write(folder)
    if body := JOBS[row.job].get(ORT):
        (folder / "model.onnx").write_bytes(graph_of(body, inputs))
    return reference(row, inputs, folder)


def measure(rows: list[Row], rounds: int, root: Path) -> list[Samples]:
    trials = [trial_of(row, root / str(index)) for index, row in enumerate(rows)]
    expected = [lay_out(row, trial.folder) for row, trial in zip(rows, trials, strict=True)]
    samples: list[Samples] = [defaultdict(list) for _ in rows]
    for _ in range(rounds):
        for library in LIBRARIES:
            done = [index for index, row in enumerate(rows) if row.job not in library.lacks]
            times = time_together(library, [trials[index] for index in done])
            for index, row_times in zip(done, times, strict=True):
                samples[index][library.name] += row_times
                check(rows[index], library.name, take_result(trials[index].folder), expected[index])
    return samples


def compare(rows: list[Row], rounds: int) -> None:
    install(JVM_PEERS)
    with tempfile.TemporaryDirectory() as root:
        samples = measure(rows, rounds, Path(root))
    print("\nA blank is an op that the library lacks, or an ONNX file that its core cannot run.")
    print_times("jvm", [library.name for library in LIBRARIES], zip(rows, samples, strict=True))
    compare_starts(LIBRARIES, rounds)
