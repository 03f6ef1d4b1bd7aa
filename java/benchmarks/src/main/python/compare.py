"""Times TensorScope, from Java under JMH, and its peers in alternating rounds.

`./dev bench` runs this, with the thread count for every library in OMP_NUM_THREADS.
"""

import argparse
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
import timeit
from pathlib import Path

import numpy as np
from peers import PEERS, THREADS, Call, Peer
from rows import GROUPS, JOBS, NUMPY_ONLY, Array, Row

JMH = Path(__file__).resolve().parents[3] / "build/install/benchmarks/bin/benchmarks"
OURS = "TensorScope"
SAMPLE_SECONDS = 0.2
SAMPLES_PER_ROUND = 3
JVM_WARM_UP_SAMPLES = 5

# As a share of the largest expected value, by bytes per float: sums may be taken in any order.
TOLERANCE = {2: 2e-3, 4: 2e-5, 8: 1e-13}

# The rows whose times mean nothing, since our result is wrong. They fail the run at its end.
FAULTS: list[str] = []


def time_ours(job: str, folder: Path, callers: int = 1) -> list[float]:
    """Returns seconds per call for each sample of one round, and leaves result.npy."""
    report = folder / "jmh.json"
    sample = f"{SAMPLE_SECONDS * 1000:.0f}ms"
    options = {
        "-f": 1,
        "-t": callers,
        "-foe": "true",
        "-wi": JVM_WARM_UP_SAMPLES,
        "-w": sample,
        "-i": SAMPLES_PER_ROUND,
        "-r": sample,
        "-rf": "json",
        "-rff": report,
        "-jvmArgsAppend": f"-Dtensorscope.threads={THREADS} --enable-native-access=ALL-UNNAMED",
    }
    command = [str(JMH), "-p", f"job={job}", "-p", f"folder={folder}"]
    command += [str(word) for option in options.items() for word in option]
    jmh = subprocess.run(command, capture_output=True, text=True)
    if jmh.returncode != 0:
        sys.exit(jmh.stdout + jmh.stderr)
    nanoseconds = json.loads(report.read_text())[0]["primaryMetric"]["rawData"][0]
    return [time / 1e9 for time in nanoseconds]


def time_peer(call: Call) -> list[float]:
    """Returns seconds per call for each sample of one round."""
    timer = timeit.Timer(call.expression, globals=call.namespace)
    # Finding the number of calls that fills a sample is also the warm-up.
    calls = 1
    while (seconds := timer.timeit(calls)) < SAMPLE_SECONDS / 2:
        calls *= 2
    calls = max(1, round(calls * SAMPLE_SECONDS / seconds))
    return [seconds / calls for seconds in timer.repeat(SAMPLES_PER_ROUND, calls)]


def difference(ours: Array, theirs: Array) -> str | None:
    if (ours.dtype, ours.shape) != (theirs.dtype, theirs.shape):
        return f"{ours.dtype}{list(ours.shape)} against {theirs.dtype}{list(theirs.shape)}"
    if theirs.dtype.kind == "f":
        allowed = TOLERANCE[theirs.itemsize] * float(np.abs(theirs).max())
        agree = np.abs(ours - theirs) <= allowed
    else:
        agree = ours == theirs
    return None if np.all(agree) else f"{np.count_nonzero(~agree)} of {ours.size} values differ"


def measure(row: Row, peers: list[Peer], rounds: int, folder: Path) -> dict[str, list[float]]:
    """Returns each library's samples. A wrong result is noted in FAULTS."""
    random = np.random.default_rng(0)
    inputs = {name: spec.make(random) for name, spec in zip("abc", row.inputs, strict=False)}
    for name, array in inputs.items():
        np.save(folder / f"{name}.npy", array)
    if row.model:
        (folder / "model.onnx").symlink_to(row.model())
    ways = JOBS[row.job]
    calls = {it.name: it.prepare(ways[it.name], inputs, folder) for it in peers if it.name in ways}

    samples: dict[str, list[float]] = {name: [] for name in (OURS, *calls)}
    for _ in range(rounds):
        samples[OURS] += time_ours(row.job, folder)
        for name, call in calls.items():
            samples[name] += time_peer(call)

    ours = np.load(folder / "result.npy")
    for name, call in calls.items():
        theirs = np.asarray(eval(call.expression, call.namespace))
        if row.agrees:
            fault = None if row.agrees(ours, theirs) else "it fails the row's own check"
        else:
            fault = difference(ours, theirs)
        if fault and name not in row.inexact:
            FAULTS.append(f"{row.name}: our result is not {name}'s: {fault}")
    return samples


def describe(samples: list[float]) -> str:
    median = statistics.median(samples)
    low, _, high = statistics.quantiles(samples)
    units = (("s", 1.0), ("ms", 1e-3), ("µs", 1e-6))
    unit, size = next(((unit, size) for unit, size in units if median >= size), ("ns", 1e-9))
    decimals = 1 if median >= 10 * size else 2
    return f"{median / size:.{decimals}f} {unit} ±{(high - low) / 2 / median:.0%}"


def print_line(name: str, cells: list[str]) -> None:
    print(f"| {name:<30} |" + "".join(f" {cell:>14} |" for cell in cells), flush=True)


def compare(group: str, rows: list[Row], rounds: int) -> None:
    peers = PEERS[:1] if group in NUMPY_ONLY else PEERS
    libraries = [OURS, *(peer.name for peer in peers)]
    print()
    print_line(group, [*libraries, "ratio"])
    print_line("-" * 30, ["-" * 13 + ":"] * (len(libraries) + 1))
    ratios = []
    for row in rows:
        with tempfile.TemporaryDirectory() as folder:
            samples = measure(row, peers, rounds, Path(folder))
        counted = (times for name, times in samples.items() if name not in row.uncounted)
        ours, *theirs = map(statistics.median, counted)
        ratios.append(min(theirs) / ours)
        cells = [describe(samples[name]) if name in samples else "" for name in libraries]
        print_line(row.name, [*cells, f"{ratios[-1]:.2f}"])
    mean = statistics.geometric_mean(ratios)
    print_line("geometric mean", [""] * len(libraries) + [f"{mean:.2f}"])


def time_startup(*arguments: str) -> float:
    jars = os.pathsep.join(str(jar) for jar in JMH.parents[1].glob("lib/[bt]*.jar"))
    main_class = "io.tensorscope.benchmarks.Startup"
    command = ["java", "--enable-native-access=ALL-UNNAMED", "-cp", jars, main_class, *arguments]
    return timeit.timeit(lambda: subprocess.run(command, check=True, capture_output=True), number=1)


def measure_alone(rounds: int) -> None:
    """The figures that have no peer."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for operand in "ab":
            np.save(folder / f"{operand}.npy", np.ones(16, np.float32))
        turns = [[time_ours("add", folder, callers) for callers in (1, 2)] for _ in range(rounds)]
    one, two = (statistics.median(np.concatenate(times)) for times in zip(*turns, strict=True))
    print(f"\nTwo threads that each add 16 get {2 * one / two:.2f} times the throughput of one.")

    starts = [(time_startup("empty"), time_startup()) for _ in range(5 * rounds)]
    empty, ours = (describe(list(times)) for times in zip(*starts, strict=True))
    print(f"From JVM start, a first result takes {ours}, and an empty program {empty}.")


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument("filter", nargs="*", help="regular expressions for rows, groups or alone")
    parser.add_argument("--rounds", type=int, default=3, help="turns for each library (3)")
    parser.add_argument("--list", action="store_true", help="name the rows and stop")
    arguments = parser.parse_args()
    if arguments.rounds < 1:
        parser.error("--rounds must be at least 1")

    wanted = re.compile("|".join(arguments.filter))
    groups = {
        group: chosen
        for group, rows in GROUPS.items()
        if (chosen := [row for row in rows if wanted.fullmatch(group) or wanted.search(row.name)])
    }
    is_alone_wanted = bool(wanted.match("alone"))
    if not groups and not is_alone_wanted:
        parser.error("no row matches; --list names them")
    if arguments.list:
        print("\n".join(f"{group}: {row.name}" for group, rows in groups.items() for row in rows))
        return

    versions = ", ".join(f"{peer.name} {peer.version}" for peer in PEERS)
    print(f"{THREADS} threads; {versions}; float32 unless a row says otherwise.")
    print(f"Medians of {arguments.rounds * SAMPLES_PER_ROUND} samples ± half the quartile range.")
    print("The ratio is the best peer's time over ours, so above 1 we are faster.")
    for group, rows in groups.items():
        compare(group, rows, arguments.rounds)
    if is_alone_wanted:
        measure_alone(arguments.rounds)
    sys.exit("\n".join(FAULTS) or None)


if __name__ == "__main__":
    main()
