"""Checks every version of every ONNX operator on seeded random cases. See README.md."""

import argparse
import importlib
import io
import math
import multiprocessing
import os
import random
import subprocess
import sys
import tarfile
import traceback
from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path

import onnx
from harness import Draw, oracle
from harness.files import files_of
from harness.registry import GENERATORS, uncovered

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
ARCHIVE = ROOT / "build/operator-cases.tar.gz"


def parse_arguments():
    parser = argparse.ArgumentParser(prog="./dev operators", description=__doc__)
    parser.add_argument("words", nargs="*", help="operators, generators or families; else all")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--count", type=int, default=10, help="cases for each version")
    parser.add_argument("--show", metavar="CASE", help="print a case's model and values")
    parser.add_argument("--no-run", action="store_true", help="only ask the oracles")
    parser.add_argument("--sweep", action="store_true", help="fail the allocations of every case")
    parser.add_argument("--corpus", type=Path, metavar="FOLDER", help="only write a fuzzer's seeds")
    return parser.parse_args()


def load_families():
    """Returns what failed, so that one broken family does not hide the others."""
    failures = []
    for path in sorted((HERE / "families").glob("*.py")):
        try:
            importlib.import_module(f"families.{path.stem}")
        except Exception:
            failures.append(f"{path.name}: {traceback.format_exc()}")
    return failures


def choose(words):
    def names(it):
        return {name.lower() for name in (it.operator.name, it.function.__name__, it.family)}

    for word in words:
        if not any(word.lower() in names(it) for it in GENERATORS):
            sys.exit(f"no operator, generator or family is named {word}")
    return [it for it in GENERATORS if not words or names(it) & {word.lower() for word in words}]


class Recipe:
    """All that decides one case, so that it is the same whatever else is chosen."""

    def __init__(self, generator, opset, index):
        self.generator, self.opset = generator, opset
        self.name = f"{generator.operator}-{opset}-{generator.function.__name__}-{index}"

    def build(self, seed):
        operator = self.generator.operator
        draw = Draw(f"{seed} {self.name}", operator, self.opset)
        case = self.generator.function(draw, self.opset)
        return case, *case.build(operator, self.opset)


def recipes(generators, count):
    return [
        Recipe(it, opset, index)
        for it in generators
        for opset in it.opsets
        for index in range(math.ceil(count / 5) if it.is_slow else count)
    ]


def show(name, seed):
    (recipe,) = [
        recipe
        for it in GENERATORS
        for opset in it.opsets
        if (recipe := Recipe(it, opset, name.rpartition("-")[2])).name == name
    ]
    case, model, feeds = recipe.build(seed)
    print(onnx.printer.to_text(model), feeds, sep="\n", flush=True)
    answer = oracle.answer(case, model, feeds)
    print(f"From {answer.source}:", *map(repr, answer.outputs), sep="\n")


@dataclass
class Outcome:
    """A case's files and the source of its answer, or else an error."""

    files: dict | None = None
    source: str | None = None
    error: str | None = None


def make_each(chosen, seed, pipe):
    for recipe in chosen:
        try:
            case, model, feeds = recipe.build(seed)
            answer = oracle.answer(case, model, feeds)
            pipe.send(Outcome(files_of(case, model, feeds, answer), answer.source))
        except Exception as error:
            pipe.send(Outcome(error=f"{error!r:.500}"))


def outcomes(chosen, seed):
    """Makes the cases in another process, since some inputs crash ONNX Runtime."""
    processes, done = multiprocessing.get_context("fork"), 0
    while done < len(chosen):
        reader, writer = processes.Pipe(duplex=False)
        worker = processes.Process(target=make_each, args=(chosen[done:], seed, writer))
        worker.start()
        writer.close()
        try:
            while done < len(chosen):
                done += 1
                yield reader.recv()
        except EOFError:
            yield Outcome(error="the oracle crashed")
        worker.join()


def share_to_sweep(sizes, seed):
    """One case of each generator: the smallest of three, since a sweep repeats it many times."""
    by_generator, choose = defaultdict(list), random.Random(seed).choices
    for recipe in sizes:
        if not recipe.generator.is_slow:
            by_generator[recipe.generator.operator, recipe.generator.function].append(recipe)
    return [min(choose(it, k=3), key=sizes.get) for it in by_generator.values()]


def write_archive(chosen, seed, sweeps_all):
    """Returns the cases that could not be made, each with its error."""
    sources, sizes, failures = Counter(), {}, []
    ARCHIVE.parent.mkdir(exist_ok=True)
    with tarfile.open(ARCHIVE, "w:gz", compresslevel=1, format=tarfile.GNU_FORMAT) as archive:

        def add(recipe, name, content):
            entry = tarfile.TarInfo(f"cases/{recipe.name}/{name}")
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))

        for recipe, outcome in zip(chosen, outcomes(chosen, seed), strict=True):
            if outcome.error:
                failures.append(f"{recipe.name}: no answer: {outcome.error}")
                continue
            sources[outcome.source] += 1
            sizes[recipe] = sum(map(len, outcome.files.values()))
            for name, content in outcome.files.items():
                add(recipe, name, content)
        for recipe in sizes if sweeps_all else share_to_sweep(sizes, seed):
            add(recipe, "sweep", b"")
    for source, count in sources.most_common():
        print(f"{count:6} answers from {source}", flush=True)
    return failures


def write_corpus(generators, seed, folder):
    """The smallest of a few models for each generator and version."""
    folder.mkdir(parents=True, exist_ok=True)
    smallest = {}
    for recipe in recipes(generators, count=4):
        model = recipe.build(seed)[1].SerializeToString()
        name = recipe.name.rpartition("-")[0]
        smallest[name] = min(smallest.get(name, model), model, key=len)
    for name, model in smallest.items():
        (folder / f"{name}.onnx").write_bytes(model)
    print(f"{len(smallest)} models are in {folder}")


def run_archive(is_whole):
    tests = ["generated::cases"] + ["generated::every_operator"] * is_whole
    command = ["cargo", "test", "--quiet", "--workspace", "--test", "models"]
    command += ["--", "--ignored", "--nocapture", *tests]
    environment = os.environ | {"OPERATOR_CASES": str(ARCHIVE)}
    return subprocess.run(command, cwd=ROOT, env=environment).returncode == 0


def main():
    arguments = parse_arguments()
    failures = load_families()
    if arguments.show:
        return show(arguments.show, arguments.seed)
    generators = choose(arguments.words)
    if arguments.corpus:
        write_corpus(generators, arguments.seed, arguments.corpus)
        sys.exit("\n".join(failures) or 0)
    for operator in dict.fromkeys(it.operator for it in generators):
        failures += [f"{operator}: no generator for opset {it}" for it in uncovered(operator)]
    chosen = recipes(generators, arguments.count)
    names = Counter(it.name for it in chosen)
    failures += [f"{name}: two generators have this name" for name in names if names[name] > 1]
    failures += write_archive(chosen, arguments.seed, arguments.sweep)
    passes = arguments.no_run or run_archive(is_whole=not arguments.words)
    for failure in failures:
        print(failure, file=sys.stderr)
    sys.exit(0 if passes and not failures else 1)


if __name__ == "__main__":
    main()
