"""The facts' vectors, made once and kept in the cache."""

import hashlib
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from wikifact.settings import Settings
from wikifact_embedder.models import Model

_CHUNK = 1_000


def embedded(texts: list[str], model: Model, settings: Settings) -> NDArray[np.float32]:
    folder = settings.cache / "bench"
    folder.mkdir(parents=True, exist_ok=True)
    chunks = []
    for start in range(0, len(texts), _CHUNK):
        chunk = texts[start : start + _CHUNK]
        key = hashlib.sha256(repr((settings.embedding_model, chunk)).encode()).hexdigest()
        file = folder / f"{key[:24]}.npy"
        if not file.exists():
            _save(file, model.run("document", chunk, None))
        chunks.append(np.load(file))
    return np.concatenate(chunks)


def _save(file: Path, vectors: NDArray[np.float32]) -> None:
    partial = file.with_suffix(".partial.npy")
    np.save(partial, vectors)
    partial.replace(file)
