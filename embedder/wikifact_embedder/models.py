"""The embedding model and the reranker."""

import logging
import threading
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Protocol

from wikifact.embedding import Task
from wikifact.errors import Unavailable
from wikifact.free_memory import return_free_memory
from wikifact.settings import Settings
from wikifact_embedder.cache import export_of, lacks_extra
from wikifact_embedder.converted import Converted
from wikifact_embedder.defaults import conversion_of, is_default
from wikifact_embedder.exported import Exported
from wikifact_embedder.layout import Floats, Kind

log = logging.getLogger(__name__)

Values = list[Floats | None]
IDLE_SECONDS = 15.0


class Model(Protocol):
    def run(self, task: Task, texts: list[str], query: str | None) -> Floats: ...


class Models:
    def __init__(self, settings: Settings) -> None:
        self._encoder = load("encoder", settings.embedding_model, settings)
        self._reranker: Model | None = None
        self.name = full_name(settings.embedding_model, self._encoder)
        if is_default("reranker", settings.rerank_model):
            self._load_reranker(partial(Default, "reranker", settings.rerank_model, settings.cache))
        elif lack := lacks_extra("reranker", settings.rerank_model, settings.cache):
            raise lack
        else:
            # Plain search does not wait for a model of any size.
            other = partial(load, "reranker", settings.rerank_model, settings)
            threading.Thread(target=self._load_reranker, args=(other,), daemon=True).start()
        return_free_memory()

    def run(self, task: Task, texts: list[str], query: str | None) -> Values:
        """One text that the model fails on costs the others nothing."""
        model = self._reranker if task == "rerank" else self._encoder
        if model is None or not texts:
            return [None] * len(texts)
        try:
            return list(model.run(task, texts, query))
        except Unavailable as error:
            log.warning("The model's files are damaged, and cannot be made again: %s", error)
            return [None] * len(texts)
        except Exception:
            if len(texts) > 1:
                return [self.run(task, [text], query)[0] for text in texts]
            log.exception("The model failed on one text")
            return [None]

    def _load_reranker(self, make: Callable[[], Model]) -> None:
        try:
            self._reranker = make()
        except Unavailable as error:
            log.warning("Deep search is off: %s", error)


class Default:
    """A default model: its files are made at once, and checked before each load.

    It is loaded at first use. When it is idle its working memory goes, and the reranker whole.
    """

    def __init__(self, kind: Kind, name: str, cache: Path) -> None:
        self._kind: Kind = kind
        self._checked_folder = partial(conversion_of, kind, name, cache)
        self._lock = threading.Lock()
        self._used_at: float | None = None
        folder = self._checked_folder()
        self.loaded = Converted(kind, folder) if kind == "encoder" else None

    def run(self, task: Task, texts: list[str], query: str | None) -> Floats:
        with self._lock:
            if self.loaded is None or self.loaded.was_overwritten():
                self.loaded = Converted(self._kind, self._checked_folder())
            if self._used_at is None:
                threading.Thread(target=self._release_when_idle, daemon=True).start()
            model, self._used_at = self.loaded, time.monotonic()
        return model.run(task, texts, query)

    def _release_when_idle(self) -> None:
        while True:
            with self._lock:
                left = (self._used_at or 0) + IDLE_SECONDS - time.monotonic()
                if left <= 0:
                    self._used_at = None
                    if self._kind == "reranker":
                        self.loaded = None
                    elif self.loaded:
                        self.loaded.rest()
                    break
            time.sleep(left)
        return_free_memory()


def full_name(name: str, encoder: Model) -> str:
    """Vectors are compared only with others of the same full name."""
    [probe] = encoder.run("query", ["ready"], None)
    return f"{name} ({len(probe)} dimensions)"


def load(kind: Kind, name: str, settings: Settings) -> Model:
    if is_default(kind, name):
        return Default(kind, name, settings.cache)
    if folder := export_of(kind, name, settings.cache):
        return Exported(folder)
    # Imported here, so that a process that serves exports never holds torch.
    from wikifact_embedder.original import Original

    return Original(kind, name)
