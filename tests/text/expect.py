"""Puts tokenizers and models in build/text, with Python's answers in build/text/expected.

Usage: expect.py [--few]

With --few, the larger models are left out. What is there already is left alone.
"""

import hashlib
import itertools
import json
import shutil
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from huggingface_hub import hf_hub_download
from samples import LONG, PROSE, QUERY, random_unicode

HERE = Path(__file__).resolve().parent
BUILD = HERE.parents[1] / "build" / "text"
EXPECTED = BUILD / "expected"
MINILM = "sentence-transformers/all-MiniLM-L6-v2"
TEXTS = PROSE + LONG

TOKENIZERS = {
    "bert": "google-bert/bert-base-uncased",
    "roberta": "FacebookAI/roberta-base",
    "xlm-r": "FacebookAI/xlm-roberta-base",
    "gpt-2": "openai-community/gpt2",
    "t5": "google-t5/t5-small",
    "smollm2": "HuggingFaceTB/SmolLM2-135M-Instruct",
}
SETTINGS = ["config.json", "tokenizer.json", "tokenizer_config.json"]
SENTENCE_SETTINGS = ["modules.json", "sentence_bert_config.json", "1_Pooling/config.json"]


def tokens(repository, folder):
    from tokenizers import Tokenizer

    fetch(repository, ["tokenizer.json"], folder)
    tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    tokenizer.no_padding()

    def case(texts, max_length=2**31 - 1):
        tokenizer.enable_truncation(max_length)
        encoding = tokenizer.encode(*texts)
        # Python counts code points, and Java UTF-16 units.
        units = [[0, *itertools.accumulate(1 + (ord(c) > 0xFFFF) for c in text)] for text in texts]
        sources = [-1 if it is None else it for it in encoding.sequence_ids]
        places = list(zip(sources, encoding.offsets, strict=True))
        return {
            "texts": texts,
            "maxLength": max_length,
            "ids": encoding.ids,
            "typeIds": encoding.type_ids,
            "starts": [units[text][start] for text, (start, _) in places],
            "ends": [units[text][end] for text, (_, end) in places],
            "textIndices": sources,
            "decoded": tokenizer.decode(encoding.ids),
            "spelledOut": tokenizer.decode(encoding.ids, skip_special_tokens=False),
        }

    singles = [case([text]) for text in TEXTS + random_unicode(1000)]
    pairs = [case([QUERY, text], length) for text in TEXTS for length in (20, 21, 600)]
    cut = [case([text], length) for text in TEXTS for length in (8, 128, 1500)]
    return {"cases": singles + pairs + cut, "vocabularySize": tokenizer.get_vocab_size()}


def fetch(repository, files, folder):
    for file in files:
        (folder / file).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(hf_hub_download(repository, file), folder / file)


def export(folder, task):
    """By the command that `Embedder.load` advises."""
    command = [Path(sys.executable).with_name("optimum-cli"), "export", "onnx"]
    command += ["--library-name", "transformers", "--task", task, "--model", folder]
    run = subprocess.run([*command, folder / "onnx"], capture_output=True, text=True, check=False)
    if run.returncode != 0:
        sys.exit(run.stdout + run.stderr)


def vectors(folder):
    from sentence_transformers import SentenceTransformer

    model = SentenceTransformer(str(folder), device="cpu")
    return {
        "texts": TEXTS,
        "documents": model.encode_document(TEXTS).tolist(),
        "queries": model.encode_query(TEXTS).tolist(),
    }


def from_hub(repository, folder):
    fetch(repository, [*SETTINGS, *SENTENCE_SETTINGS, "model.safetensors"], folder)
    if repository == MINILM:
        fetch("Xenova/all-MiniLM-L6-v2", ["onnx/model.onnx", "onnx/model_quantized.onnx"], folder)
    else:
        export(folder, "feature-extraction")
    return vectors(folder)


def assembled(repository, pooling, folder):
    """A model as today's sentence-transformers saves one, with prompts and a dense layer."""
    import torch
    from sentence_transformers import SentenceTransformer
    from sentence_transformers.sentence_transformer import modules

    torch.manual_seed(16)
    network = modules.Transformer(repository, max_seq_length=48)
    if pooling == "lasttoken":
        network.tokenizer.pad_token = network.tokenizer.eos_token
    width = network.auto_model.config.hidden_size
    pools_prompt = pooling == "lasttoken"
    steps = [modules.Pooling(width, pooling, pools_prompt), modules.Dense(width, 64)]
    prompts = {"query": "Find this: ", "document": "A passage: "}
    model = SentenceTransformer(modules=[network, *steps, modules.Normalize()], prompts=prompts)
    model.save(str(folder), create_model_card=False)
    if repository == MINILM:
        fetch("Xenova/all-MiniLM-L6-v2", ["onnx/model.onnx"], folder)
    else:
        export(folder, "feature-extraction")
    return vectors(folder)


def scores(repository, folder):
    from sentence_transformers import CrossEncoder

    fetch(repository, [*SETTINGS, "model.safetensors"], folder)
    export(folder, "text-classification")
    found = CrossEncoder(str(folder), device="cpu").predict([(QUERY, text) for text in TEXTS])
    return {"query": QUERY, "texts": TEXTS, "scores": found.tolist()}


def by_name(maker, *repositories):
    return {it.split("/")[1]: partial(maker, it) for it in repositories}


FEW = {
    **{name: partial(tokens, repository) for name, repository in TOKENIZERS.items()},
    **by_name(from_hub, MINILM),
    **by_name(scores, "cross-encoder/ms-marco-MiniLM-L6-v2"),
    "dense-mean": partial(assembled, MINILM, "mean"),
}
OTHERS = {
    **by_name(
        from_hub,
        "sentence-transformers/all-mpnet-base-v2",
        "intfloat/e5-small-v2",
        "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    ),
    "dense-cls": partial(assembled, "distilbert/distilbert-base-uncased", "cls"),
    "dense-max": partial(assembled, "FacebookAI/roberta-base", "max"),
    "dense-last": partial(assembled, "distilbert/distilgpt2", "lasttoken"),
}


def main(arguments):
    if arguments not in ([], ["--few"]):
        sys.exit(__doc__)
    sources = [*sorted(HERE.glob("*.py")), HERE.parent / "requirements-zoo.txt"]
    version = hashlib.sha256(b"".join(it.read_bytes() for it in sources)).hexdigest()
    EXPECTED.mkdir(parents=True, exist_ok=True)
    for name, make in (FEW if arguments else FEW | OTHERS).items():
        target = EXPECTED / f"{name}.json"
        if target.exists() and json.loads(target.read_text())["version"] == version:
            continue
        print(f"Preparing {BUILD / name}", file=sys.stderr)
        answers = {"version": version, **make(BUILD / name)}
        # A run that is cut short must not leave a file that looks finished.
        with tempfile.NamedTemporaryFile("w", dir=EXPECTED, delete=False) as draft:
            json.dump(answers, draft)
        Path(draft.name).replace(target)


if __name__ == "__main__":
    main(sys.argv[1:])
