"""Checks the demo's neighbours against NumPy's on MiniLM's 30522 x 384 word embeddings.

The arguments are the command that runs the demo; `./dev neighbours` gives it.
"""

import re
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from huggingface_hub import hf_hub_download
from safetensors import safe_open

MODEL = "sentence-transformers/all-MiniLM-L6-v2"
QUERY_STEP = 15
K = 10
# A float32 cosine is only this exact, so scores that are closer than this have no true order.
TIE = 1e-6


def word_embeddings() -> np.ndarray:
    with safe_open(hf_hub_download(MODEL, "model.safetensors"), "numpy") as weights:
        return weights.get_tensor("embeddings.word_embeddings.weight")


def demo_neighbours(demo: list[str], corpus: np.ndarray, queries: np.ndarray) -> np.ndarray:
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder, "corpus.npy"), Path(folder, "queries.npy")]
        np.save(files[0], corpus)
        np.save(files[1], queries)
        output = subprocess.check_output([*demo, *files], text=True)
    rows = re.findall(r"^query \d+:(.*)", output, re.MULTILINE)
    return np.array([re.findall(r"(\d+) \(", row) for row in rows[: len(queries)]], dtype=np.int64)


def unit_rows(vectors: np.ndarray) -> np.ndarray:
    wide = vectors.astype(np.float64)
    return wide / np.linalg.norm(wide, axis=1, keepdims=True)


def main() -> None:
    corpus = word_embeddings()
    queries = corpus[::QUERY_STEP]
    found = demo_neighbours(sys.argv[1:], corpus, queries)
    assert found.shape == (len(queries), K), f"the demo printed {found.shape} neighbours"
    assert all(len(set(row)) == K for row in found), "the demo repeated a neighbour"

    scores = unit_rows(queries) @ unit_rows(corpus).T
    expected = np.argsort(-scores, axis=1, kind="stable")[:, :K]
    gaps = np.take_along_axis(scores, expected, 1) - np.take_along_axis(scores, found, 1)
    wrong = np.flatnonzero((np.abs(gaps) > TIE).any(axis=1))
    for query in wrong[:5]:
        print(f"query {query}: the demo has {found[query]}, NumPy {expected[query]}")
    same = int((found == expected).all(axis=1).sum())
    print(
        f"Of {len(queries)} queries, {same} have NumPy's neighbours in NumPy's order, "
        f"{len(queries) - same - len(wrong)} differ only by ties within {TIE}, "
        f"and {len(wrong)} are wrong."
    )
    sys.exit(1 if len(wrong) else 0)


if __name__ == "__main__":
    main()
