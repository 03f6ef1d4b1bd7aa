"""Exports the vision models that the tests, the benchmark and `./dev classify` run.

Usage: export.py [resnet50] [dinov2-small]

Each goes to build/models/NAME.onnx, by PyTorch's default exporter, with a dynamic batch axis. A
file that is there already is left alone.
"""

import os
import sys
import tempfile
from pathlib import Path

MODELS = Path(__file__).resolve().parents[2] / "build" / "models"


def resnet50():
    import timm

    classes = timm.data.ImageNetInfo()
    labels = (classes.index_to_description(index) for index in range(classes.num_classes()))
    (MODELS / "imagenet-labels.txt").write_text("\n".join(labels) + "\n", encoding="utf-8")
    return timm.create_model("hf_hub:timm/resnet50.a1_in1k", pretrained=True), ["logits"]


def dinov2_small():
    from transformers import AutoModel

    return AutoModel.from_pretrained("facebook/dinov2-small"), ["tokens", "pooled"]


BUILDERS = {"resnet50": resnet50, "dinov2-small": dinov2_small}


def export(name, target):
    import torch

    model, outputs = BUILDERS[name]()
    # An export that is cut short must not leave a file that looks finished.
    with tempfile.TemporaryDirectory(dir=MODELS) as folder:
        draft = Path(folder) / target.name
        torch.onnx.export(
            model.eval(),
            # The exporter takes an axis of length 1 to be fixed.
            (torch.zeros(2, 3, 224, 224),),
            draft,
            input_names=["pixels"],
            output_names=outputs,
            dynamic_shapes=({0: torch.export.Dim("batch")},),
            external_data=False,
            verbose=False,
        )
        os.replace(draft, target)


def main(names):
    if unknown := set(names) - BUILDERS.keys():
        sys.exit(f"export.py: no model is named {sorted(unknown)}; there are {list(BUILDERS)}")
    MODELS.mkdir(parents=True, exist_ok=True)
    for name in names or BUILDERS:
        target = MODELS / f"{name}.onnx"
        if not target.exists():
            print(f"Exporting {target}", file=sys.stderr)
            export(name, target)


if __name__ == "__main__":
    main(sys.argv[1:])
