"""Seeded inputs."""

import numpy as np

SENTENCES = [
    "A tensor that runs out of memory throws an exception and leaves the JVM running.",
    "Die Bücher stehen im Regal, naïve café!",
    "Hi.",
]


def noise(*shape: int, seed: int = 0) -> np.ndarray:
    return np.random.default_rng(seed).standard_normal(shape, np.float32)


def tokens(vocabulary: int, *shape: int) -> np.ndarray:
    return np.random.default_rng(0).integers(3, vocabulary, shape)


def images(count: int, height: int, width: int, seed: int = 0) -> np.ndarray:
    """Waves with noise, which have both the smooth areas and the fine detail of a photo."""
    rows, columns = np.mgrid[:height, :width]
    down, across = np.random.default_rng(seed).uniform(-0.2, 0.2, (2, count, 3, 1, 1))
    waves = np.float32(np.sin(down * rows + across * columns))
    return waves + 0.3 * noise(*waves.shape, seed=seed)


def sound(samples: int) -> np.ndarray:
    """A rising tone with noise, at 16 kHz."""
    seconds = np.arange(samples) / 16_000
    return (
        np.float32(0.3 * np.sin(2 * np.pi * (200 + 300 * seconds) * seconds)) + noise(samples) / 50
    )


def sentences(repository: str) -> list[dict[str, np.ndarray]]:
    """One sentence alone and a padded batch, by a model's own tokenizer."""
    from transformers import AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(repository)
    batches = [SENTENCES[1:2], SENTENCES]
    return [dict(tokenizer(batch, padding=True, return_tensors="np")) for batch in batches]
