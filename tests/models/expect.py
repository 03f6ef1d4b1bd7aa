"""Fetches MiniLM, and records what ONNX Runtime makes of some inputs to each model.

Each case goes to build/models/MODEL.CASE.npz, which holds its inputs and outputs by name.
"""

from pathlib import Path

import numpy as np
import onnxruntime
from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer

Cases = dict[str, dict[str, np.ndarray]]

MODELS = Path(__file__).resolve().parents[2] / "build" / "models"
MINILM = "Xenova/all-MiniLM-L6-v2"
SENTENCES = [
    "Hi.",
    "A tensor that runs out of memory throws an exception and leaves the JVM running.",
    "Die Bücher stehen im Regal, naïve café — 東京!",
    " ".join(f"Sentence number {number} goes on about very little." for number in range(12)),
]


def record(model: str, cases: Cases) -> None:
    session = onnxruntime.InferenceSession(MODELS / f"{model}.onnx")
    names = [output.name for output in session.get_outputs()]
    for case, inputs in cases.items():
        outputs = dict(zip(names, session.run(None, inputs), strict=True))
        np.savez(MODELS / f"{model}.{case}.npz", **inputs, **outputs)


def texts() -> Cases:
    tokenizer = Tokenizer.from_file(hf_hub_download(MINILM, "tokenizer.json"))
    tokenizer.no_padding()

    def encode(sentences: list[str]) -> dict[str, np.ndarray]:
        tokens = [tokenizer.encode(sentence).ids for sentence in sentences]
        longest = max(map(len, tokens))
        ids = np.int64([[*row, *[0] * (longest - len(row))] for row in tokens])
        return {"input_ids": ids, "attention_mask": np.int64(ids != 0), "token_type_ids": ids * 0}

    alone = {f"alone{index}": encode([sentence]) for index, sentence in enumerate(SENTENCES)}
    return alone | {"padded": encode(SENTENCES)}


def images() -> Cases:
    """Waves with noise, which have both the smooth areas and the fine detail of a photo."""
    random = np.random.default_rng(1)
    rows, columns = np.mgrid[:224, :224]
    down, across = random.uniform(-0.2, 0.2, (2, 3, 3, 1, 1))
    pixels = np.sin(down * rows + across * columns) + random.normal(0, 0.3, (3, 3, 224, 224))
    return {"one": {"pixels": np.float32(pixels[:1])}, "two": {"pixels": np.float32(pixels[1:])}}


def main() -> None:
    MODELS.mkdir(parents=True, exist_ok=True)
    sentences = texts()
    for model, file in [("minilm", "model"), ("minilm-quantized", "model_quantized")]:
        link = MODELS / f"{model}.onnx"
        link.unlink(missing_ok=True)
        link.symlink_to(hf_hub_download(MINILM, f"onnx/{file}.onnx"))
        record(model, sentences)
    for model in ["resnet50", "dinov2-small"]:
        record(model, images())


if __name__ == "__main__":
    main()
