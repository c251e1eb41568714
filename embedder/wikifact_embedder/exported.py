"""Runs the ONNX export of a model that is not a default one. That needs no torch."""

from functools import partial
from pathlib import Path

import numpy as np
from onnxruntime import InferenceSession, SessionOptions
from tokenizers import Encoding, Tokenizer

from wikifact.embedding import Task
from wikifact_embedder import passes
from wikifact_embedder.layout import (
    GRAPH_FILE,
    MANIFEST_FILE,
    QUERY_GRAPH_FILE,
    TOKENIZER_FILE,
    Floats,
    Manifest,
)

_FIELDS = {"input_ids": "ids", "attention_mask": "attention_mask", "token_type_ids": "type_ids"}


class Exported:
    def __init__(self, folder: Path) -> None:
        self._manifest = Manifest.model_validate_json((folder / MANIFEST_FILE).read_bytes())
        self._tokenizer = Tokenizer.from_file(str(folder / TOKENIZER_FILE))
        self._session = self._for_queries = passes.session(folder / GRAPH_FILE, SessionOptions())
        if (folder / QUERY_GRAPH_FILE).exists():
            self._for_queries = passes.session(folder / QUERY_GRAPH_FILE, SessionOptions())
        self._inputs = [entry.name for entry in self._session.get_inputs()]

    def run(self, task: Task, texts: list[str], query: str | None) -> Floats:
        prompt = self._manifest.prompts[task]
        sequences = [
            (prompt + text,) if query is None else (prompt + query, text) for text in texts
        ]
        encodings = [self._tokenizer.encode(*sequence) for sequence in sequences]
        one_pass = partial(self._pass, self._for_queries if task == "query" else self._session)
        return passes.run(one_pass, encodings, batched=self._manifest.batched)

    def _pass(self, session: InferenceSession, batch: list[Encoding]) -> Floats:
        feed = {name: np.zeros((len(batch), len(batch[-1])), np.int64) for name in self._inputs}
        for name, rows in feed.items():
            for row, encoding in zip(rows, batch, strict=True):
                row[: len(encoding)] = getattr(encoding, _FIELDS[name])
        return np.asarray(session.run(None, feed)[0])
