"""Our adapters beside LangChain4j's and Spring AI's own models, and beside LangChain4j's store."""

import random
import re
import statistics
import subprocess
import tempfile
from pathlib import Path

import numpy as np
from checks import FAULTS
from jvms import HARNESS, MODULE, Library, install, run_java
from tables import describe_bytes, describe_time, print_head, print_line

ROOT = MODULE.parents[1]
MODEL = ROOT / "build/text/all-MiniLM-L6-v2"
TEXTS = 2000
TOLERANCE = 1e-4

ADAPTERS = Library("TensorScope", "Adapters", "tensorscope-")
FRAMEWORKS = [
    Library("LangChain4j", "LangChain4j", "langchain4j-embeddings-"),
    Library("Spring AI", "SpringAi", "spring-ai-transformers-"),
]


def passages() -> str:
    """Lines of 3 to 200 words from the licence, with as many under 25 words as over."""
    words, generator = (ROOT / "LICENSE").read_text().split(), random.Random(16)
    lengths = [round(3 * (200 / 3) ** generator.random()) for _ in range(TEXTS)]
    starts = [generator.randrange(len(words) - length) for length in lengths]
    return "\n".join(" ".join(words[at : at + n]) for at, n in zip(starts, lengths, strict=True))


def run(library: Library, program: str, *arguments: object) -> str:
    classpath = [*library.classpath(), *HARNESS.glob("benchmarks-*")]
    return run_java(classpath, program, arguments)


def download(library: Library, framework: Library) -> int:
    """The jars that it adds to an application of the framework, without the model."""

    def artifact(jar: Path) -> str:
        return re.split(r"-\d", jar.name)[0]

    if library is ADAPTERS:
        other = "spring-ai" if framework.prefix == "LangChain4j" else "langchain4j"
        jars = [it for it in library.jars() if re.match(f"tensorscope-(?!{other})", it.name)]
    else:
        shared = {artifact(jar) for jar in ADAPTERS.jars()}
        jars = [it for it in library.jars() if artifact(it) not in shared]
    return sum(jar.stat().st_size for jar in jars if "minilm" not in jar.name)


def compare_models(framework: Library, folder: Path, rounds: int) -> None:
    programs = {ADAPTERS: f"{framework.prefix}Adapter", framework: framework.prefix}
    figures: dict[Library, list[list[float]]] = {library: [] for library in programs}
    for _ in range(rounds):
        for library, name in programs.items():
            printed = run(library, f"{name}Embedding", MODEL, folder / "texts", folder / name)
            figures[library].append([float(it) for it in printed.splitlines()[-1].split()])

    ours, theirs = (np.fromfile(folder / name, ">f4") for name in programs.values())
    errors = np.abs(ours - theirs).reshape(TEXTS, -1).max(axis=1)
    if differing := np.count_nonzero(~(errors <= TOLERANCE)):
        FAULTS.append(f"text: {differing} vectors differ from {framework.name}'s")

    print_head(f"{TEXTS} texts, {framework.name}", ["texts a second", "range", "peak", "download"])
    rates = []
    for library, runs in figures.items():
        each = [TEXTS / seconds for seconds, _ in runs]
        rates.append(statistics.median(each))
        sizes = [max(peak for _, peak in runs), download(library, framework)]
        cells = [f"{rates[-1]:.0f}", f"{min(each):.0f} to {max(each):.0f}"]
        print_line(library.name, [*cells, *map(describe_bytes, sizes)])
    print_line("ratio", [f"{rates[0] / rates[1]:.2f}", "", "", ""])
    print(f"The vectors differ by at most {errors.max():.1e}.")


def compare_stores() -> None:
    lines = [line.split() for line in run(ADAPTERS, "StoreSearch").splitlines()]
    ours, theirs = ([float(line[side]) for line in lines] for side in (0, 1))
    if any(line[2] != "true" for line in lines):
        FAULTS.append("text: the stores' matches differ")
    ratio = statistics.median(theirs) / statistics.median(ours)
    print_head("store", ["TensorScope", "LangChain4j", "ratio"])
    print_line("top 10 of 100,000 by 384", [*map(describe_time, (ours, theirs)), f"{ratio:.2f}"])


def compare(rounds: int) -> None:
    # That fetches the model.
    subprocess.run([ROOT / "dev", "embed"], check=True, stdout=subprocess.DEVNULL)
    install([ADAPTERS, *FRAMEWORKS])
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "texts").write_text(passages())
        for framework in FRAMEWORKS:
            compare_models(framework, Path(folder), rounds)
    compare_stores()
