"""The usual ways to an ONNX file. Each leaves it at `path`."""

import shutil
import subprocess
import sys
import tempfile
from importlib.util import find_spec
from pathlib import Path

import torch
from catalogue import ZOO, Trial
from huggingface_hub import hf_hub_download, snapshot_download

# The files of exports that make several models at once.
EXPORTS = ZOO / ".exports"


class Call(torch.nn.Module):
    """A module called by `function`, which takes and gives plain tensors as an exporter needs."""

    def __init__(self, module, function):
        super().__init__()
        self.module, self.function = module, function

    def forward(self, *inputs):
        return self.function(self.module, *inputs)


def served(path: Path, repository: str, file: str) -> None:
    path.symlink_to(hf_hub_download(repository, file))


def varying_axes(cases) -> dict[str, list[int]]:
    """For each input, the axes whose lengths differ among the cases."""
    first, *others = cases
    return {
        name: [
            axis
            for axis, length in enumerate(value.shape)
            if any(other[name].shape[axis] != length for other in others)
        ]
        for name, value in first.items()
    }


def example(cases) -> dict[str, torch.Tensor]:
    """The last case. An exporter takes an axis of length 1 to be fixed, so that has none."""
    return {name: torch.from_numpy(value) for name, value in cases[-1].items()}


def torchscript(path: Path, module, cases, outputs: list[str], opset=17, **options) -> Trial:
    """PyTorch's older exporter, which traces the module unless it is scripted."""
    inputs = example(cases)
    axes = {
        name: {axis: f"axis{axis}" for axis in varying}
        for name, varying in varying_axes(cases).items()
    }
    with torch.no_grad():
        torch.onnx.export(
            module.eval(),
            tuple(inputs.values()),
            path,
            input_names=list(inputs),
            output_names=outputs,
            dynamic_axes=axes,
            opset_version=opset,
            dynamo=False,
            **options,
        )
    return Trial(cases)


def dynamo(path: Path, module, cases, outputs: list[str], opset=None) -> Trial:
    """PyTorch's default exporter, which puts the weights in a file of their own."""
    inputs = example(cases)
    shapes = tuple(
        dict.fromkeys(varying, torch.export.Dim.DYNAMIC) for varying in varying_axes(cases).values()
    )
    torch.onnx.export(
        module.eval(),
        tuple(inputs.values()),
        path,
        input_names=list(inputs),
        output_names=outputs,
        dynamic_shapes=(shapes,) if isinstance(module, Call) else shapes,
        opset_version=opset,
        verbose=False,
    )
    return Trial(cases)


def optimum(path: Path, repository: str, task: str, part: str) -> None:
    """One of the files that `optimum-cli export onnx` makes."""
    from optimum.exporters.onnx import main_export

    folder = EXPORTS / repository.split("/")[1]
    if not folder.exists():
        EXPORTS.mkdir(exist_ok=True)
        with tempfile.TemporaryDirectory(dir=EXPORTS) as drafts:
            draft = Path(drafts) / folder.name
            main_export(repository, draft, task=task, do_validation=False)
            shutil.move(draft, folder)
    path.hardlink_to(folder / f"{part}.onnx")


def genai(path: Path, repository: str, precision: str, *options: str) -> None:
    """ONNX Runtime's builder of language models, run as a script: its library is not needed."""
    script = Path(find_spec("onnxruntime_genai").origin).parent / "models" / "builder.py"
    source = snapshot_download(repository, allow_patterns=["*.json", "model.safetensors"])
    with tempfile.TemporaryDirectory() as cache:
        places = ["-i", source, "-o", path.parent, "-c", cache]
        settings = [
            "-p",
            precision,
            "-e",
            "cpu",
            "--extra_options",
            *options,
            "hf_token=false",
            "hf_remote=false",
        ]
        subprocess.run([sys.executable, script, *places, *settings], check=True, stdout=sys.stderr)


def with_live_statistics(module, *batch):
    """Sets batch norms from data. With random weights the outputs would otherwise die out."""
    module.eval()
    for layer in module.modules():
        if isinstance(layer, torch.nn.modules.batchnorm._BatchNorm):
            layer.train().momentum = 1.0
    with torch.no_grad():
        module(*batch)
    return module.eval()


def enlivened(module):
    """Moves every parameter a little, since those that start at zero would hide whole branches."""
    with torch.no_grad():
        for parameter in module.parameters():
            parameter += 0.05 * torch.randn_like(parameter)
    return module


def small(kind: str, **config):
    """One of the architectures of `transformers`, with random weights."""
    from transformers import AutoConfig, AutoModel

    return enlivened(AutoModel.from_config(AutoConfig.for_model(kind, **config)))
