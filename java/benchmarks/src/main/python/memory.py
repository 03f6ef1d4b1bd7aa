"""The most memory that loading and running a model adds to a JVM, with us and with ONNX Runtime.

One program measures both, in fresh processes. It runs a tiny model, so that the library is loaded,
and then sees how far the real one raises the resident high-water mark.
"""

import statistics
import tempfile
from pathlib import Path

import onnx
from checks import check, take_result
from jvms import ONNX_RUNTIME, OURS, Library, install
from peers import reference
from rows import RESNET, Row, minilm, of
from tables import describe_bytes, print_head, print_line

ROWS = [minilm(1), minilm(8), RESNET]
LIBRARIES = [OURS, ONNX_RUNTIME]

TINY_MODEL = """
    <ir_version: 9, opset_import: ["": 20]>
    tiny (float[8, 8] a) => (float[8, 8] y) { y = MatMul(a, a) }
"""

# The heap is resident from the start and too small to hide weights in. The optimising compiler
# would take native memory of its own.
STEADY_JVM = ["-Xms64m", "-Xmx64m", "-XX:+AlwaysPreTouch", "-XX:TieredStopAtLevel=1"]


def measure(row: Row, rounds: int, tiny: Path, folder: Path) -> list[float]:
    """Returns each library's median, in bytes."""
    expected = reference(row, row.write(folder), folder)

    def growth(library: Library) -> int:
        printed = library.run("ResidentGrowth", library.jobs, tiny, folder, options=STEADY_JVM)
        check(row, library.name, take_result(folder), expected)
        return int(printed)

    return [statistics.median(growth(library) for _ in range(rounds)) for library in LIBRARIES]


def compare(rows: list[Row], rounds: int) -> None:
    install([ONNX_RUNTIME])
    print(f"\nThe peak memory that a model adds. ONNX Runtime's jar is {ONNX_RUNTIME.version()}.")
    print("The ratio is its memory over ours, so above 1 we need less.")
    print_head("memory", ["model file", *(library.name for library in LIBRARIES), "ratio"])
    with tempfile.TemporaryDirectory() as name:
        tiny = Path(name)
        Row("tiny", "model", [of(8, 8)]).write(tiny)
        onnx.save(onnx.parser.parse_model(TINY_MODEL), tiny / "model.onnx")
        for row in rows:
            with tempfile.TemporaryDirectory() as folder:
                ours, theirs = measure(row, rounds, tiny, Path(folder))
                file = Path(folder, "model.onnx").stat().st_size
            sizes = map(describe_bytes, (file, ours, theirs))
            print_line(row.name, [*sizes, f"{theirs / ours:.2f}"])
