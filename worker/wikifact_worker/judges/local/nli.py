"""Runs the model on one premise and one hypothesis."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from wikifact.pinned_models import JUDGE
from wikifact_worker.judges.local.graph import EMBEDDINGS_FILE, HEADS, Floats
from wikifact_worker.judges.local.loading import Loader

LABELS = ("entailment", "neutral", "contradiction")
MAX_TOKENS = 512
_BUCKETS = 256
CONVERSION = JUDGE.conversion


@dataclass(frozen=True)
class Reading:
    """What one pass gives."""

    # In the order of LABELS.
    logits: Floats
    # After each layer: the mean over the hypothesis's tokens.
    states: NDArray[np.float16]

    @property
    def probabilities(self) -> Floats:
        weights = np.exp(self.logits - self.logits.max())
        return np.asarray(weights / weights.sum(), np.float32)


class Nli:
    def __init__(self, cache: Path, threads: int = 0) -> None:
        self.loader = Loader(cache, threads)

    def count(self, text: str) -> int:
        return len(self.loader.tokenizer().encode(text, add_special_tokens=False))

    def probabilities(self, pairs: Iterable[tuple[str, str]]) -> list[tuple[float, float, float]]:
        """Plain NLI: entailment, neutral and contradiction for each premise and hypothesis."""
        rows = (self.read(premise, hypothesis).probabilities for premise, hypothesis in pairs)
        return [(float(row[0]), float(row[1]), float(row[2])) for row in rows]

    def read(self, premise: str, hypothesis: str) -> Reading:
        """One pass. The longer text loses what is past MAX_TOKENS, so callers window first."""
        tokenizer, graph = self.loader.tokenizer(), self.loader.graph()
        first, second = (
            tokenizer.encode(text, add_special_tokens=False) for text in (premise, hypothesis)
        )
        room = MAX_TOKENS - 3
        first.truncate(max(room // 2, room - len(second)))
        second.truncate(room - len(first))
        ids = tokenizer.post_process(first, second).ids
        pooling = np.zeros((1, len(ids)), np.float32)
        pooling[0, len(first) + 2 : -1] = 1 / max(len(second), 1)
        embeddings = np.load(self.loader.folder / EMBEDDINGS_FILE, mmap_mode="r")
        inputs = {"embeddings": embeddings[ids].astype(np.float32), "pooling": pooling}
        logits, states = graph.run(inputs | _positions(len(ids)))
        return Reading(logits[0], states.astype(np.float16))


def _positions(tokens: int) -> dict[str, NDArray[np.int64]]:
    """The position buckets in use, and for each two tokens the place of theirs among them."""
    offsets = np.subtract.outer(np.arange(tokens), np.arange(tokens))
    exact = _BUCKETS // 2
    far = np.log(np.maximum(np.abs(offsets), exact) / exact) / np.log((MAX_TOKENS - 1) / exact)
    logarithmic = np.sign(offsets) * (np.ceil(far * (exact - 1)) + exact)
    buckets = np.where(np.abs(offsets) <= exact, offsets, logarithmic).astype(np.int64) + _BUCKETS
    distances = buckets - buckets.min()
    return {
        "buckets": np.arange(buckets.min(), buckets.max() + 1),
        "distances": np.tile(distances, (HEADS, 1, 1)),
        "reverse_distances": np.tile(distances.T, (HEADS, 1, 1)),
    }
