"""The sentence-transformers models."""

import logging
import threading
from collections.abc import Callable
from typing import TypeVar

import torch
from sentence_transformers import CrossEncoder, SentenceTransformer
from transformers.utils.logging import disable_progress_bar

from wikifact.embedding import Task
from wikifact.errors import Unavailable
from wikifact.settings import Settings

log = logging.getLogger(__name__)

M = TypeVar("M")
Values = list[list[float] | None]


class Models:
    def __init__(self, settings: Settings) -> None:
        disable_progress_bar()
        self._encoder = _load(SentenceTransformer, settings.embedding_model, "EMBEDDING_MODEL")
        self._reranker: CrossEncoder | None = None
        [probe] = self._encoder.encode_query(["ready"])
        # Vectors are compared only with others of the same name.
        self.name = f"{settings.embedding_model} ({len(probe)} dimensions)"
        # Plain search does not wait for the reranker.
        threading.Thread(target=self._load_reranker, args=(settings,), daemon=True).start()

    def run(self, task: Task, texts: list[str], query: str | None) -> Values:
        """One text that the model fails on costs the others nothing."""
        try:
            return self._run(task, texts, query)
        except Exception:
            if len(texts) > 1:
                return [self.run(task, [text], query)[0] for text in texts]
            log.exception("The model failed on one text")
            return [None]

    def _run(self, task: Task, texts: list[str], query: str | None) -> Values:
        if task == "rerank":
            if self._reranker is None:
                return [None] * len(texts)
            pairs = [(query, text) for text in texts]
            scores = self._reranker.predict(pairs, activation_fn=torch.nn.Sigmoid())
            return [[float(score)] for score in scores]
        encode = self._encoder.encode_query if task == "query" else self._encoder.encode_document
        vectors = encode(texts, normalize_embeddings=True, show_progress_bar=False)
        return list(vectors.astype(float).round(6).tolist())

    def _load_reranker(self, settings: Settings) -> None:
        try:
            self._reranker = _load(CrossEncoder, settings.rerank_model, "RERANK_MODEL")
        except Unavailable as error:
            log.warning("Deep search is off: %s", error)


def _load(kind: Callable[..., M], name: str, setting: str) -> M:
    try:
        # A model that is already here loads without asking the hub whether it has changed.
        return kind(name, local_files_only=True)
    except OSError:
        log.info("Downloading %s", name)
    try:
        return kind(name)
    except (OSError, ValueError) as error:
        raise Unavailable(
            f"cannot load the model {name}; check the connection to huggingface.co, or set"
            f" WIKIFACT_{setting} to a folder that holds it ({error})"
        ) from error
