"""The embedding model and the reranker."""

import logging
import threading
from typing import Protocol

from wikifact.embedding import Task
from wikifact.errors import Unavailable
from wikifact.settings import Settings
from wikifact_embedder.cache import export_of
from wikifact_embedder.exported import Exported, Floats, Kind

log = logging.getLogger(__name__)

Values = list[Floats | None]


class Model(Protocol):
    def run(self, task: Task, texts: list[str], query: str | None) -> Floats: ...


class Models:
    def __init__(self, settings: Settings) -> None:
        self._encoder = load("encoder", settings.embedding_model, settings)
        self._reranker: Model | None = None
        self.name = full_name(settings.embedding_model, self._encoder)
        # Plain search does not wait for the reranker.
        threading.Thread(target=self._load_reranker, args=(settings,), daemon=True).start()

    def run(self, task: Task, texts: list[str], query: str | None) -> Values:
        """One text that the model fails on costs the others nothing."""
        model = self._reranker if task == "rerank" else self._encoder
        if model is None or not texts:
            return [None] * len(texts)
        try:
            return list(model.run(task, texts, query))
        except Exception:
            if len(texts) > 1:
                return [self.run(task, [text], query)[0] for text in texts]
            log.exception("The model failed on one text")
            return [None]

    def _load_reranker(self, settings: Settings) -> None:
        try:
            self._reranker = load("reranker", settings.rerank_model, settings)
        except Unavailable as error:
            log.warning("Deep search is off: %s", error)


def full_name(name: str, encoder: Model) -> str:
    """Vectors are compared only with others of the same full name."""
    [probe] = encoder.run("query", ["ready"], None)
    return f"{name} ({len(probe)} dimensions)"


def load(kind: Kind, name: str, settings: Settings) -> Model:
    if folder := export_of(kind, name, settings.cache):
        return Exported(folder)
    # Imported here, so that a process that serves exports never holds torch.
    from wikifact_embedder.original import Original

    return Original(kind, name)
