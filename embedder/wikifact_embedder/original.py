"""A model as sentence-transformers runs it. Importing this takes seconds and half a gigabyte."""

import logging
from typing import Any

import numpy as np
import torch
from sentence_transformers import CrossEncoder, SentenceTransformer
from transformers.utils.logging import disable_progress_bar

from wikifact.embedding import Task
from wikifact.errors import Unavailable
from wikifact.model_cache import mend_download
from wikifact_embedder.cache import download_of
from wikifact_embedder.layout import SETTINGS, Floats, Kind

log = logging.getLogger(__name__)

_CLASSES = {"encoder": SentenceTransformer, "reranker": CrossEncoder}


class Original:
    def __init__(self, kind: Kind, name: str, device: str | None = None) -> None:
        disable_progress_bar()
        self.model = _load(kind, name, device)
        # Some are published in half precision, which on a processor is slow and inexact.
        if self.model.device.type == "cpu":
            self.model.float()

    def run(self, task: Task, texts: list[str], query: str | None) -> Floats:
        if task == "rerank":
            pairs = [(query, text) for text in texts]
            scores = self.model.predict(
                pairs, activation_fn=torch.nn.Sigmoid(), show_progress_bar=False
            )
            return np.asarray(scores).reshape(len(texts), 1)
        encode = self.model.encode_query if task == "query" else self.model.encode_document
        return np.asarray(encode(texts, normalize_embeddings=True, show_progress_bar=False))


def _load(kind: Kind, name: str, device: str | None) -> Any:
    _mend(kind, name)
    try:
        # A model that is already here loads without asking the hub whether it has changed.
        return _CLASSES[kind](name, device=device, local_files_only=True)
    except (OSError, ValueError):
        log.info("Downloading %s", name)
    try:
        model = _CLASSES[kind](name, device=device)
        # The hub's client checks only the size of what it fetches.
        return _CLASSES[kind](name, device=device) if _mend(kind, name) else model
    except (OSError, ValueError) as error:
        raise Unavailable(
            f"cannot load the model {name}; check the connection to huggingface.co, or set"
            f" {SETTINGS[kind]} to a folder that holds it ({error})"
        ) from error


def _mend(kind: Kind, name: str) -> bool:
    snapshot = download_of(kind, name)
    return snapshot is not None and mend_download(snapshot)
