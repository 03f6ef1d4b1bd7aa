"""The zoo's models that are timed, and what each is run on."""

import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import onnx
from rows import Array

ROOT = Path(__file__).resolve().parents[5]

# The threads that share a model in a crowd. Workload.java has as many.
CALLERS = 8
# The tokens that a decoder is timed on, one after another.
TOKENS = 16

Feeds = dict[str, Array]


@dataclass(frozen=True)
class Workload:
    name: str
    # Its name in the zoo.
    model: str
    # Takes the names of the model's inputs. A step has only what differs from the one before.
    steps: Callable[[list[str]], list[Feeds]]
    # If the model is quantised, the workload that has it in floats.
    original: "Workload | None" = None
    is_crowd: bool = False

    @property
    def file(self) -> Path:
        return ROOT / "build/zoo" / self.model / "model.onnx"

    def write(self, folder: Path) -> tuple[list[Feeds], dict[str, str]]:
        """Lays out what Workload.java reads. Returns the steps, and which output each input of a
        cache is taken from."""
        names = [port.name for port in onnx.load(self.file, load_external_data=False).graph.input]
        steps = [{name: it[name] for name in names if name in it} for it in self.steps(names)]
        caches = (name for name in names if name.startswith("past") and "encoder" not in name)
        carried = {name: name.replace("past_key_values", "present") for name in caches}
        for number, step in enumerate(steps):
            np.savez(folder / f"step-{number}.npz", allow_pickle=False, **step)
        lines = (f"{target}={source}\n" for target, source in carried.items())
        (folder / "carried.properties").write_text("".join(lines))
        (folder / "model.onnx").symlink_to(self.file)
        return steps, carried


def build(workloads: list[Workload]) -> None:
    needed = workloads + [it.original for it in workloads if it.original]
    if missing := dict.fromkeys(it.model for it in needed if not it.file.exists()):
        command: list[str | Path] = [ROOT / "dev", "zoo", "--build", *missing]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)


def noise(*shape: int) -> Array:
    return np.random.default_rng(0).standard_normal(shape, np.float32)


def tokens(*shape: int, below: int = 300) -> Array:
    return np.random.default_rng(0).integers(3, below, shape)


def once(**inputs: Callable[[], Array]) -> Callable[[list[str]], list[Feeds]]:
    return lambda _: [{name: make() for name, make in inputs.items()}]


def text(length: int, names: list[str]) -> list[Feeds]:
    def value(name: str) -> Array:
        return (
            tokens(1, length)
            if name in ("ids", "input_ids")
            else np.full((1, length), "mask" in name, np.int64)
        )

    return [{name: value(name) for name in names}]


def decoding(cached: int, heads: int, names: list[str]) -> list[Feeds]:
    """Tokens after a cache of noise. The names decide what else the model takes."""
    steps: list[Feeds] = [
        {
            "input_ids": token,
            "attention_mask": np.ones((1, position + 1), np.int64),
            "position_ids": np.array([[position]]),
            "cache_position": np.array([position]),
        }
        for position, token in enumerate(tokens(TOKENS, 1, 1), cached)
    ]
    heard = 1500
    steps[0] |= {
        "use_cache_branch": np.array([True]),
        "encoder_hidden_states": noise(1, heard, 384),
    }
    for name in filter(lambda it: it.startswith("past"), names):
        steps[0][name] = noise(1, heads, heard if "encoder" in name else cached, 64)
    return steps


def rows_one_by_one(_: list[str]) -> list[Feeds]:
    """Were it the same row each time, the processor would learn its way through every tree."""
    return [{"numbers": row} for row in noise(100, 1, 30)]


def with_variants(floats: Workload, variants: dict[str, str]) -> list[Workload]:
    """A model, and then its quantised forms: each label, with its suffix in the zoo."""
    return [floats] + [
        Workload(f"{floats.name}, {label}", f"{floats.model}-{suffix}", floats.steps, floats)
        for label, suffix in variants.items()
    ]


PHOTO = once(pixels=partial(noise, 1, 3, 224, 224))
STATIC = {"QDQ": "qdq", "QOperator": "qoperator"}
BYTES = {"8-bit": "dynamic"}
WEIGHTS = BYTES | {"4-bit": "4bit"}
SPEECH = once(
    input=partial(tokens, 1, 60, below=100),
    input_lengths=lambda: np.array([60]),
    scales=lambda: np.array([0, 1, 0], np.float32),
)

WORKLOADS = [
    *with_variants(Workload("MiniLM 8 tokens", "bert", partial(text, 8)), BYTES),
    *with_variants(
        Workload("MiniLM 128 tokens", "bert", partial(text, 128)), WEIGHTS | {"QDQ": "qdq"}
    ),
    Workload("DeBERTa-v3 128 tokens", "deberta", partial(text, 128)),
    Workload("ViT-B/16", "vit", PHOTO),
    Workload("ResNet-50", "resnet50", PHOTO),
    *with_variants(Workload("ResNet-18", "resnet18", PHOTO), STATIC),
    *with_variants(Workload("MobileNetV2", "mobilenetv2", PHOTO), STATIC),
    Workload("EfficientNet-B0", "efficientnet-b0", PHOTO),
    Workload(
        "Whisper encoder", "whisper-encoder", once(input_features=partial(noise, 1, 80, 3000))
    ),
    *with_variants(Workload("Whisper token", "whisper-decoder", partial(decoding, 4, 6)), BYTES),
    *(
        workload
        for cached in (32, 1000)
        for workload in with_variants(
            Workload(f"SmolLM2 token after {cached}", "smollm2", partial(decoding, cached, 3)),
            WEIGHTS,
        )
    ),
    Workload("Piper 60 phonemes", "piper", SPEECH),
    Workload("BiLSTM of 64, 8x50 words", "lstm", once(words=partial(tokens, 8, 50))),
    Workload("LSTM of 512, 50 words", "lstm-wide", once(words=partial(tokens, 1, 50))),
    Workload(
        "random forest, 1000 rows", "sklearn-deep-forest", once(numbers=partial(noise, 1000, 30))
    ),
    Workload("LightGBM, 1000 rows", "lightgbm-long", once(numbers=partial(noise, 1000, 30))),
    Workload("LightGBM, 1 row", "lightgbm-long", rows_one_by_one),
]

CROWDS = [
    Workload(
        f"{CALLERS} callers, MiniLM {length} tokens", "bert", partial(text, length), is_crowd=True
    )
    for length in (8, 128)
]
