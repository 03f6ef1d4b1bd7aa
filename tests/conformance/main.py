"""Runs the cases in `families` through the Java API and NumPy, and compares. See README.md."""

import argparse
import importlib
import pkgutil
import time
import warnings
from collections import Counter
from collections.abc import Iterator

import families
import numpy as np
from harness import coverage, jvm
from harness.cases import TABLE, Case, Row
from harness.java import source
from harness.judge import Expectation
from harness.operands import Draw
from harness.wire import Request


class Suite:
    command = "./dev conformance"

    def __init__(self, options: argparse.Namespace) -> None:
        self.options = options
        self.runners = jvm.start_all([options.isa] if options.isa else jvm.INSTRUCTION_SETS)
        self.counts: Counter[str] = Counter()
        self.failures: Counter[str] = Counter()
        self.answered: set[str] = set()

    def check(self, case: Case) -> list[str]:
        """The faults of one case, on every instruction set."""
        request = Request(case.call)
        for runner in self.runners:
            runner.send(request)
        expectation = Expectation(case, request)
        self.counts["refusals"] += expectation.refusal is not None
        faults: dict[str, list[str]] = {}
        for runner in self.runners:
            reply = runner.receive()
            if reply and not reply.thrown:
                self.answered.add(reply.signature)
            for fault in expectation.faults(reply):
                faults.setdefault(fault, []).append(runner.isa)
        expectation.restore_inputs()
        return [f"{', '.join(names)}: {fault}" for fault, names in faults.items()]

    def run(self, name: str, rows: list[Row], only: int | None) -> None:
        draw = Draw(f"{name} {self.options.seed}")
        for number, case in enumerate(case for row in rows for case in row.cases(draw)):
            if only not in (None, number):
                continue
            faults = self.check(case)
            self.counts["cases"] += 1
            self.failures[name] += bool(faults)
            if faults and self.failures[name] <= self.options.show:
                seed = f" --seed {self.options.seed}" if self.options.seed else ""
                print(f"FAILED {self.command} {name}:{number}{seed}")
                print("  " + source(case.call, only is not None), *faults, sep="\n  ", flush=True)


def selected(filters: list[str]) -> Iterator[tuple[str, list[Row], int | None]]:
    """Each function that the filters name, its rows, and the one case wanted, if any."""
    for word in filters or dict.fromkeys(row.name for row in TABLE):
        wanted, _, number = word.partition(":")
        names = dict.fromkeys(row.name for row in TABLE if wanted in (row.name, row.family))
        if not names:
            raise SystemExit(f"there is no function or family called {wanted}")
        for name in names:
            yield name, [row for row in TABLE if row.name == name], int(number) if number else None


def read_options(command: str) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog=command)
    parser.add_argument("filters", nargs="*", help="a family, a function, or FUNCTION:CASE")
    parser.add_argument("--isa", choices=jvm.INSTRUCTION_SETS, help="by default, all there are")
    parser.add_argument("--seed", type=int, default=0, help="draws other cases")
    parser.add_argument("--show", type=int, default=3, help="failures to print for each function")
    return parser.parse_args()


def main() -> int:
    options = read_options(Suite.command)
    np.seterr(all="ignore")
    warnings.simplefilter("ignore")
    for module in pkgutil.iter_modules(families.__path__):
        importlib.import_module(f"families.{module.name}")
    selection, started, suite = list(selected(options.filters)), time.monotonic(), Suite(options)
    for name, rows, only in selection:
        suite.run(name, rows, only)
    for runner in suite.runners:
        runner.stop()

    count = suite.counts["cases"]
    gaps = (
        []
        if options.filters
        else [*coverage.gaps(suite.runners[0].greeting, suite.answered, count)]
    )
    gaps += [] if count else ["no case was run"]
    for gap in gaps:
        print(f"FAILED {gap}")
    if failing := +suite.failures:
        print("Failing:", ", ".join(f"{name} ({count})" for name, count in failing.items()))
    print(
        f"{count} cases, {suite.counts['refusals']} of them refusals, of {len(selection)} functions"
        f" against NumPy {np.__version__} on {', '.join(runner.isa for runner in suite.runners)}"
        f" in {time.monotonic() - started:.0f} s"
    )
    print(f"{count - failing.total()} passed, {failing.total() + len(gaps)} failed")
    return 1 if failing or gaps else 0


if __name__ == "__main__":
    raise SystemExit(main())
