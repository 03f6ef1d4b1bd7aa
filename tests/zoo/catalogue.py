"""The list of models, and the road from a builder to a finished folder.

A builder writes a model to the path that it is given and returns a `Trial`. `built` then records
ONNX Runtime's answers beside the model; `data_sets.py` has the layout.
"""

import shutil
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import data_sets
import numpy as np
import onnxruntime
import torch
from data_sets import Values

ZOO = Path(__file__).resolve().parents[2] / "build" / "zoo"
MODEL = "model.onnx"


@dataclass
class Trial:
    """What a model is tried on. The checker sweeps limits on the first case."""

    cases: list[Values]
    # The float model, if this one is quantised or has half floats.
    original: Path | None = None
    # Whether the output is a sound whose samples depend on chance, or on every rounding.
    is_sound: bool = False


BUILDERS: dict[str, Callable[[Path], Trial]] = {}


def model(builder):
    """Lists a builder under its own name, with hyphens."""
    BUILDERS[builder.__name__.replace("_", "-")] = builder
    return builder


def built(name: str) -> Path:
    """The file of a model, which is built unless it is there already."""
    folder = ZOO / name
    if not folder.exists():
        ZOO.mkdir(parents=True, exist_ok=True)
        start = time.process_time()
        # Builders and random operators draw from these.
        np.random.seed(0)
        torch.manual_seed(0)
        onnxruntime.set_seed(0)
        # A build that is cut short must not leave a folder that looks finished.
        with tempfile.TemporaryDirectory(dir=ZOO, prefix=".") as drafts:
            draft = Path(drafts) / name
            draft.mkdir()
            record(draft, BUILDERS[name](draft / MODEL))
            shutil.move(draft, folder)
        print(f"Built {name} in {time.process_time() - start:.0f} s", file=sys.stderr, flush=True)
    return folder / MODEL


def recorded(file: Path, role: str = "input") -> list[Values]:
    """The inputs or outputs of each case of a model that is built."""
    folders = sorted(file.parent.glob("test_data_set_*"))
    return [data_sets.read_tensors(folder, role) for folder in folders]


def session_options() -> onnxruntime.SessionOptions:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 3
    # Without VNNI, products of bytes would otherwise saturate.
    options.add_session_config_entry("session.x64quantprecision", "1")
    return options


class Oracle:
    """A model in ONNX Runtime."""

    def __init__(self, file: Path | bytes):
        self.session = onnxruntime.InferenceSession(file, session_options())
        self.inputs = [port.name for port in self.session.get_inputs()]
        self.outputs = [port.name for port in self.session.get_outputs()]

    def taken(self, inputs: Values) -> Values:
        """Those that the model takes, in its order."""
        return {name: inputs[name] for name in self.inputs}

    def run(self, inputs: Values) -> Values:
        return dict(zip(self.outputs, self.session.run(None, self.taken(inputs)), strict=True))


def record(folder: Path, trial: Trial) -> None:
    if trial.is_sound:
        (folder / "sound").touch()
    oracle = Oracle(folder / MODEL)
    original = trial.original and Oracle(trial.original)
    for index, inputs in enumerate(trial.cases):
        case = folder / f"test_data_set_{index}"
        data_sets.write(case, "input", oracle.taken(inputs))
        data_sets.write(case, "output", oracle.run(inputs))
        if original:
            answers = original.run(inputs)
            data_sets.write(case, "original", {name: answers[name] for name in oracle.outputs})
