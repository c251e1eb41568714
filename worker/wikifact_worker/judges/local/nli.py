"""Fetches and converts the model once, and runs it on one premise and one hypothesis."""

import logging
import shutil
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnxruntime
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray
from safetensors import safe_open
from tokenizers import Tokenizer

from wikifact import model_cache
from wikifact_worker.judges.local.graph import GRAPH_FILE, HEADS, Floats, write_graph

LABELS = ("entailment", "neutral", "contradiction")
MAX_TOKENS = 512
_BUCKETS = 256

MODEL = "MoritzLaurer/DeBERTa-v3-large-mnli-fever-anli-ling-wanli"
# The heads are fitted to these very weights.
REVISION = "b3546ea6b0346eb6f8d5d68b13c7dc6d0376b3d7"
# Changes with the revision and the graph, so that an upgrade never loads an older conversion.
CONVERSION = "deberta-v3-large-nli-1"
TOKENIZER_FILE, EMBEDDINGS_FILE = "tokenizer.json", "embeddings.npy"
# The revision's files, and the hub's hash of each.
_ORIGINALS = {
    "model.safetensors": "c03cd208bf920b4fbbb182a0535859a566e8acc3477d2b536bf87b769978524b",
    TOKENIZER_FILE: "08e1fd9af8a65c4ab19cb0b3f6e1a83ee911f8fb",
}

log = logging.getLogger(__name__)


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
        folder = converted_model(cache)
        self._tokenizer = Tokenizer.from_file(str(folder / TOKENIZER_FILE))
        self._tokenizer.no_truncation()
        # "[SEP]" in a quote is text, not the end of the premise.
        self._tokenizer.encode_special_tokens = True
        self._embeddings = np.load(folder / EMBEDDINGS_FILE, mmap_mode="r")
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        # Search runs on the same cores, and a spinning thread would take them from it.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        options.enable_mem_pattern = False
        self._session = onnxruntime.InferenceSession(
            folder / GRAPH_FILE, options, providers=["CPUExecutionProvider"]
        )

    def count(self, text: str) -> int:
        return len(self._tokenizer.encode(text, add_special_tokens=False))

    def probabilities(self, pairs: Iterable[tuple[str, str]]) -> list[tuple[float, float, float]]:
        """Plain NLI: entailment, neutral and contradiction for each premise and hypothesis."""
        rows = (self.read(premise, hypothesis).probabilities for premise, hypothesis in pairs)
        return [(float(row[0]), float(row[1]), float(row[2])) for row in rows]

    def read(self, premise: str, hypothesis: str) -> Reading:
        """One pass. The longer text loses what is past MAX_TOKENS, so callers window first."""
        first, second = (
            self._tokenizer.encode(text, add_special_tokens=False) for text in (premise, hypothesis)
        )
        room = MAX_TOKENS - 3
        first.truncate(max(room // 2, room - len(second)))
        second.truncate(room - len(first))
        ids = self._tokenizer.post_process(first, second).ids
        pooling = np.zeros((1, len(ids)), np.float32)
        pooling[0, len(first) + 2 : -1] = 1 / max(len(second), 1)
        inputs = {"embeddings": self._embeddings[ids].astype(np.float32), "pooling": pooling}
        logits, states = self._session.run(None, inputs | _positions(len(ids)))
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


def converted_model(cache: Path) -> Path:
    """The folder of the converted model, checked against its checksums."""
    folder = cache / "models" / CONVERSION
    model_cache.ensure(folder, _convert)
    return folder


def _convert(folder: Path) -> None:
    log.info("Fetching and converting %s (870 MB), which happens once", MODEL)
    checkpoint, tokenizer = (
        Path(hf_hub_download(MODEL, file, revision=REVISION)) for file in _ORIGINALS
    )
    model_cache.mend_download(checkpoint.parent, _ORIGINALS)
    shutil.copyfile(tokenizer, folder / TOKENIZER_FILE)
    with safe_open(checkpoint, "np") as tensors:
        name = "deberta.embeddings.word_embeddings.weight"
        np.save(folder / EMBEDDINGS_FILE, tensors.get_tensor(name))
    write_graph(checkpoint, folder)
