"""Whole models, beside ONNX Runtime and OpenVINO."""

import statistics
import sys
import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import openvino
from checks import FAULTS, take_result
from jvms import OURS
from peers import THREADS, Call, open_session
from rows import ORT, Array
from tables import Samples, describe_bytes, describe_time, print_head, print_line
from timing import Trial, time_peer, time_together
from workloads import CALLERS, Feeds, Workload, build

OPENVINO = "OpenVINO"

# One run of a model: its outputs, in order, for its inputs.
Runner = Callable[[Feeds], Feeds]


def onnxruntime_runner(file: Path, is_exact: bool = False) -> Runner:
    session = open_session(str(file), is_exact)
    names = [port.name for port in session.get_outputs()]
    return lambda feeds: dict(zip(names, session.run(names, feeds), strict=True))


def openvino_runner(file: Path, steps: list[Feeds]) -> Runner:
    core = openvino.Core()
    model = core.read_model(file)
    if len(steps) == 1:
        # It compiles better code for fixed shapes.
        model.reshape({name: value.shape for name, value in steps[0].items()})
    settings = {"INFERENCE_NUM_THREADS": THREADS, "INFERENCE_PRECISION_HINT": "f32"}
    request = core.compile_model(model, "CPU", settings).create_infer_request()
    names = [port.any_name for port in model.outputs]

    def run(feeds: Feeds) -> Feeds:
        # A cache is copied out, as the next step would overwrite it while reading it.
        outputs = request.infer(feeds, share_inputs=True, share_outputs=len(steps) == 1)
        return dict(zip(names, outputs.to_tuple(), strict=True))

    return run


def run_steps(runner: Runner, steps: list[Feeds], carried: dict[str, str]) -> Array:
    feeds: Feeds = {}
    for step in steps:
        outputs = runner(feeds | step)
        feeds |= step | {target: outputs[source] for target, source in carried.items()}
    return next(iter(outputs.values()))


def exact_result(workload: Workload, steps: list[Feeds], carried: dict[str, str]) -> Array:
    return run_steps(onnxruntime_runner(workload.file, is_exact=True), steps, carried)


def agrees(result: Array, expected: Array, in_floats: Array | None) -> bool:
    if result.shape != expected.shape:
        return False
    if in_floats is None:
        return bool(np.abs(result - expected).max() <= 1e-3 * np.abs(expected).max())
    # One value that rounds the other way moves all that follow it, so two right runs of a
    # quantised model have errors of their own, and differ by about √2 times either.
    return bool(np.linalg.norm(result - expected) <= 1.5 * np.linalg.norm(in_floats - expected))


@dataclass(frozen=True)
class Figures:
    # For one run of the model.
    samples: Samples
    peak_bytes: int

    def seconds(self, library: str) -> float:
        return statistics.median(self.samples[library])

    def ratio(self, *peers: str) -> float:
        best = min(self.seconds(peer) for peer in peers if peer in self.samples)
        return best / self.seconds(OURS.name)


def measure(workload: Workload, rounds: int, folder: Path) -> Figures:
    steps, carried = workload.write(folder)
    expected = exact_result(workload, steps, carried)
    in_floats = exact_result(workload.original, steps, carried) if workload.original else None
    crowd = ThreadPoolExecutor(CALLERS)

    def call_of(runner: Runner) -> Call:
        def run(_: int = 0) -> Array:
            return run_steps(runner, steps, carried)

        expression = "[*crowd.map(run, callers)][0]" if workload.is_crowd else "run()"
        return Call(expression, {"run": run, "crowd": crowd, "callers": range(CALLERS)})

    calls = {ORT: call_of(onnxruntime_runner(workload.file))}
    try:
        if not workload.is_crowd:
            call = call_of(openvino_runner(workload.file, steps))
            if call.result().shape == expected.shape:
                calls[OPENVINO] = call
    except RuntimeError as refusal:
        reason = str(refusal).strip().splitlines()[-1]
        print(f"{OPENVINO} cannot run {workload.name}: {reason}", file=sys.stderr)

    trial = Trial("crowd" if workload.is_crowd else "steps", folder, warm_up_samples=3)
    samples: Samples = {name: [] for name in (OURS.name, *calls)}
    for _ in range(rounds):
        samples[OURS.name] += time_together(OURS, [trial])[0]
        for name, call in calls.items():
            samples[name] += time_peer(call)
    if not agrees(take_result(folder), expected, in_floats):
        FAULTS.append(f"{workload.name}: our result is not {ORT}'s")
    runs = len(steps) * (CALLERS if workload.is_crowd else 1)
    each = {name: [seconds / runs for seconds in times] for name, times in samples.items()}
    return Figures(each, int(OURS.run("PeakBytes", "steps", folder)))


def compare(group: str, workloads: list[Workload], rounds: int) -> None:
    build(workloads)
    libraries = [OURS.name, ORT, OPENVINO]
    print(f"\n{OPENVINO} is {openvino.__version__}. A time is for one run, such as one token.")
    print_head(group, [*libraries, f"to {ORT}", "to the better", "our peak"])
    results: dict[str, Figures] = {}
    for workload in workloads:
        with tempfile.TemporaryDirectory() as folder:
            it = results[workload.name] = measure(workload, rounds, Path(folder))
        times = [
            describe_time(it.samples[name]) if name in it.samples else "" for name in libraries
        ]
        ratios = [f"{it.ratio(ORT):.2f}", f"{it.ratio(ORT, OPENVINO):.2f}"]
        print_line(workload.name, [*times, *ratios, describe_bytes(it.peak_bytes)])
    columns = [[it.ratio(*peers) for it in results.values()] for peers in ([ORT], [ORT, OPENVINO])]
    summaries = {
        "geometric mean": map(statistics.geometric_mean, columns),
        "median": map(statistics.median, columns),
    }
    for name, values in summaries.items():
        print_line(name, [""] * len(libraries) + [f"{it:.2f}" for it in values] + [""])
    for workload in workloads:
        if workload.original and (floats := results.get(workload.original.name)):
            note_quantised(workload.name, results[workload.name], floats)


def note_quantised(name: str, quantised: Figures, floats: Figures) -> None:
    """Says where quantising does not pay."""
    gains = {it: quantised.seconds(it) < floats.seconds(it) for it in (OURS.name, ORT)}
    if gains[ORT] and not gains[OURS.name]:
        print(f"{name} is no faster than its original, and in {ORT} it is.")
    if quantised.peak_bytes > floats.peak_bytes:
        print(
            f"{name} needs {quantised.peak_bytes - floats.peak_bytes} bytes more than its original."
        )
