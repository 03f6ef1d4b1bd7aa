"""Times TensorScope, from Java under JMH, and its peers in alternating rounds.

With no filter, these groups run:
  main, quantised, vision   beside NumPy, PyTorch and ONNX Runtime, in Python
  layers, weights           likewise: linear layers, decoding, and 8-bit and 4-bit products
  cliffs, files             beside NumPy
  alone                     two callers against one, and our start-up

These run only when named. jvm, memory and text need Linux x86-64, and download their peers.
  models    models of the zoo beside ONNX Runtime and OpenVINO, then eight callers on one model
  sweep     every op beside NumPy, over dtypes, layouts and kinds of data
  jvm       the main rows beside DJL, ND4J, TensorFlow Java, Multik and ONNX Runtime's jar,
            then each one's start-up time and download size
  memory    the peak memory that a model adds to a JVM, beside ONNX Runtime's jar
  text      embedding and search beside LangChain4j's and Spring AI's own
  scaling   how time and memory grow at ten times the size

THREADS in the environment sets every library's thread count (2).
"""

import argparse
import re
import sys
from pathlib import Path

import alone
import build_table
import jvm_table
import memory
import models_table
import python_table
import scaling
import sweep
import text_table
from checks import FAULTS
from peers import PEERS, THREADS
from rows import GROUPS, NUMPY_ONLY, Row
from timing import SAMPLES_PER_ROUND
from workloads import CROWDS, WORKLOADS

# The groups that run only when named: their rows, and what prints their tables.
ON_REQUEST = {
    "jvm": (GROUPS["main"], jvm_table.compare),
    "memory": (memory.ROWS, memory.compare),
    "scaling": (scaling.ROWS, scaling.compare),
}


def choose(filters: list[str], only: str) -> dict[str, list[Row]]:
    wanted = re.compile("|".join(filters))
    groups = {
        group: [row for row in rows if wanted.fullmatch(group) or wanted.search(row.name)]
        for group, rows in GROUPS.items()
    }
    groups |= {group: rows for group, (rows, _) in ON_REQUEST.items() if group in filters}
    return {
        group: chosen
        for group, rows in groups.items()
        if (chosen := [row for row in rows if re.search(only, row.name)])
    }


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="./dev bench", description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("filter", nargs="*", help="groups, or regular expressions for rows")
    parser.add_argument("--only", default="", metavar="REGEX", help="of those rows, keep these")
    parser.add_argument("--rounds", type=int, default=3, help="turns for each library (3)")
    parser.add_argument(
        "--against", type=Path, metavar="JAR", help="time another build of ours, and no peer"
    )
    parser.add_argument("--list", action="store_true", help="name the rows and stop")
    arguments = parser.parse_args()
    if arguments.rounds < 1:
        parser.error("--rounds must be at least 1")
    if arguments.against and not arguments.against.is_file():
        parser.error(f"--against: {arguments.against} is not a file")

    groups = choose(arguments.filter, arguments.only)
    is_alone_wanted = "alone" in arguments.filter or not (arguments.filter or arguments.only)
    models = {
        group: chosen
        for group, workloads in [("models", WORKLOADS), ("crowds", CROWDS)]
        if "models" in arguments.filter
        and (chosen := [it for it in workloads if re.search(arguments.only, it.name)])
    }
    if not (groups or models or is_alone_wanted or {"sweep", "text"} & set(arguments.filter)):
        parser.error("no row matches; --list names them")
    if arguments.list:
        for group, listed in (groups | models).items():
            print("\n".join(f"{group}: {it.name}" for it in listed))
        return

    versions = ", ".join(f"{peer.name} {peer.version}" for peer in PEERS)
    print(f"{THREADS} threads; in Python, {versions}; float32 unless a row says otherwise.")
    samples = arguments.rounds * SAMPLES_PER_ROUND
    print(f"Times are medians of {samples} samples ± half the quartile range.")
    print("Their ratio is the best peer's time over ours, so above 1 we are faster.")
    for group, rows in groups.items():
        if arguments.against:
            build_table.compare(group, rows, arguments.against, arguments.rounds)
        elif group in ON_REQUEST:
            _, compare = ON_REQUEST[group]
            compare(rows, arguments.rounds)
        else:
            peers = PEERS[:1] if group in NUMPY_ONLY else PEERS
            python_table.compare(group, rows, peers, arguments.rounds)
    for group, workloads in models.items():
        models_table.compare(group, workloads, arguments.rounds)
    if "sweep" in arguments.filter:
        sweep.compare(arguments.only)
    if "text" in arguments.filter:
        text_table.compare(arguments.rounds)
    if is_alone_wanted:
        alone.measure(arguments.rounds)
    sys.exit("\n".join(dict.fromkeys(FAULTS)) or None)


if __name__ == "__main__":
    main()
