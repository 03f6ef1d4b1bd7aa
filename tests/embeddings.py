"""Runs the embedding sample on MiniLM, or checks it against Python's tokenizer and ONNX Runtime.

Usage: embeddings.py LAUNCHER OUTPUT.npy [--check | sentences]; `./dev embed` gives the first two.
"""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
from huggingface_hub import hf_hub_download

MODEL = "Xenova/all-MiniLM-L6-v2"
TOLERANCE = 1e-4
SENTENCES = [
    "Hi",
    "",
    "The service ran out of memory, again; who'd have thought?!",
    "Déjà vu at the CAFÉ in São Paulo — “naïve”, isn't it…",
    "東京は日本の首都です。 Москва́ и ΟΔΟΣ",
    "Unknown pieces: snow☃man \N{ROCKET} and\ttabs,\u00a0spaces\u200b and $3.50 + 7%",
    "x" * 101 + " supercalifragilisticexpialidocious",
    "A sentence that runs past the limit of tokens. " * 40,
    *(f"Sentence number {n} is" + " quite" * n + " long." for n in range(12)),
]


def reference(sentences: list[str]) -> np.ndarray:
    """Each sentence alone, so that nothing is padded."""
    import onnxruntime
    from tokenizers import Tokenizer, Truncation

    tokenizer = Tokenizer.from_file(hf_hub_download(MODEL, "tokenizer.json"))
    tokenizer.padding, tokenizer.truncation = None, Truncation(max_length=256)
    encode = tokenizer.compile().encode
    session = onnxruntime.InferenceSession(hf_hub_download(MODEL, "onnx/model.onnx"))

    def embed(sentence: str) -> np.ndarray:
        ids = np.array([encode(sentence).ids])
        inputs = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
        mean = session.run(None, inputs)[0][0].mean(axis=0)
        return mean / np.linalg.norm(mean)

    return np.array([embed(sentence) for sentence in sentences])


def main(launcher: str, output: str, *sentences: str) -> int:
    hf_hub_download(MODEL, "onnx/model.onnx")
    command = [launcher, Path(hf_hub_download(MODEL, "vocab.txt")).parent, output]
    if sentences != ("--check",):
        return subprocess.run([*command, *sentences], check=False).returncode

    # The JVM decodes its arguments by the locale.
    os.environ["LC_ALL"] = "C.UTF-8"
    errors = []
    for batch in [SENTENCES, SENTENCES[2:3]]:
        subprocess.run([*command, *batch], check=True, stdout=subprocess.DEVNULL)
        errors += zip(np.abs(np.load(output) - reference(batch)).max(axis=1), batch, strict=True)
    wrong = [(error, sentence) for error, sentence in errors if not error <= TOLERANCE]
    for error, sentence in wrong:
        print(f"off by {error:.1e}: {sentence[:80]!r}")
    print(
        f"Of {len(errors)} embeddings, padded and alone, {len(wrong)} differ from Python's by more"
        f" than {TOLERANCE}. The largest difference is {max(errors)[0]:.1e}."
    )
    return 1 if wrong else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
