"""Runs the cases in `layers` through `Nn` and PyTorch, and compares: `./dev nn [FUNCTION[:CASE]]`.

It needs tests/conformance on its path, whose harness and Java runner it uses.
"""

import importlib
import pkgutil
import re
import subprocess
import time
import warnings
import zipfile
from collections.abc import Iterator

import layers
import numpy as np
import torch
from harness import jvm
from harness.cases import Case
from main import Suite, read_options, selected


class TorchSuite(Suite):
    command = "./dev nn"

    def check(self, case: Case) -> list[str]:
        return [fault.replace("NumPy", "PyTorch") for fault in super().check(case)]


def public_functions() -> Iterator[str]:
    """The signature of each function of `Nn`, its own or inherited, without its class."""
    jar = next((jvm.LAUNCHER.parents[1] / "lib").glob("tensorscope-*.jar"))
    names = [name for name in zipfile.ZipFile(jar).namelist() if "io/tensorscope/nn/" in name]
    for name in [name.removesuffix(".class") for name in names if name.endswith(".class")]:
        listing = subprocess.check_output(["javap", "-public", "-cp", jar, name], text=True)
        for function in re.findall(r"public static io\.tensorscope\.Tensor (.*\))", listing):
            yield re.sub(r"(\w+\.)+(?=\w)", "", function).replace("...", "[]")


def main() -> int:
    options = read_options(TorchSuite.command)
    np.seterr(all="ignore")
    warnings.simplefilter("ignore")
    torch.set_num_threads(1)
    for module in pkgutil.iter_modules(layers.__path__):
        importlib.import_module(f"layers.{module.name}")
    started, suite = time.monotonic(), TorchSuite(options)
    for name, rows, only in selected(options.filters):
        suite.run(name, rows, only)
    for runner in suite.runners:
        runner.stop()

    public, count = set(public_functions()), suite.counts["cases"]
    unanswered = public - {signature.rpartition(".")[2] for signature in suite.answered}
    gaps = [f"no case gets a result from {it}" for it in unanswered if not options.filters]
    gaps += [] if public and count else ["no function was found, or no case was run"]
    for gap in sorted(gaps):
        print(f"FAILED {gap}")
    if failing := +suite.failures:
        print("Failing:", ", ".join(f"{name} ({count})" for name, count in failing.items()))
    print(
        f"{count} cases, {suite.counts['refusals']} of them refusals, against PyTorch"
        f" {torch.__version__} on {', '.join(runner.isa for runner in suite.runners)}"
        f" in {time.monotonic() - started:.0f} s: {failing.total() + len(gaps)} failed"
    )
    return 1 if failing or gaps else 0


if __name__ == "__main__":
    raise SystemExit(main())
