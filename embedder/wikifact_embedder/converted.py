"""Runs a default model's conversion. At rest, only the 8-bit weights are in memory."""

import mmap
import os
import weakref
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from onnxruntime import InferenceSession, SessionOptions
from tokenizers import Encoding, Tokenizer

from wikifact.embedding import Task
from wikifact_embedder import passes
from wikifact_embedder.layout import (
    GRAPH_FILE,
    QUERY_GRAPH_FILE,
    TABLE_FILE,
    TOKENIZER_FILE,
    WIDTH,
    Floats,
    Kind,
    weights_of,
)

_ROW_BYTES = WIDTH * 4
# Packed weights take 42 MB, and spare each pass some milliseconds.
_TEXTS_WORTH_PACKING = 8


class Converted:
    def __init__(self, kind: Kind, folder: Path) -> None:
        self._kind = kind
        self._stamps: dict[int, tuple[int, int]] = {}
        self._graphs: list[_Graph] = []
        self._tokenizer = Tokenizer.from_file(str(folder / TOKENIZER_FILE))
        self._table = self._open(folder / TABLE_FILE)
        self._packed: InferenceSession | None = None
        self._documents = 0
        if kind == "reranker":
            self._in_bytes = self._graph(folder / GRAPH_FILE).session()
            return
        self._in_bytes = self._graph(folder / QUERY_GRAPH_FILE).session(arena=True)
        self._exact = self._graph(folder / GRAPH_FILE)
        self._mapped = self._exact.session("disable_prepacking")

    def was_overwritten(self) -> bool:
        """Whether a file that is still read has changed. Deleting one does no harm."""
        return any(_stamp(file) != stamp for file, stamp in self._stamps.items())

    def rest(self) -> None:
        self._packed, self._documents = None, 0

    def run(self, task: Task, texts: list[str], query: str | None) -> Floats:
        sequences = [(text,) if query is None else (query, text) for text in texts]
        encodings = [self._tokenizer.encode(*sequence) for sequence in sequences]
        if task != "document":
            return passes.run(self._pass_in_bytes, encodings, batched=False)
        self._documents += len(texts)
        if self._packed is None and self._documents >= _TEXTS_WORTH_PACKING:
            self._packed = self._exact.session(arena=True)
        one_pass = partial(self._exact_pass, self._packed or self._mapped)
        vectors = passes.run(one_pass, encodings, batched=True)
        self._exact.leave_to_file_cache()
        return vectors

    def _pass_in_bytes(self, batch: list[Encoding]) -> Floats:
        [text] = batch
        feed: dict[str, Any] = {"words": self._rows(text)[None]}
        if self._kind == "reranker":
            feed["token_type_ids"] = np.array([text.type_ids], np.int64)
        return np.asarray(self._in_bytes.run(None, feed)[0])

    def _exact_pass(self, session: InferenceSession, batch: list[Encoding]) -> Floats:
        mask = np.zeros((len(batch), len(batch[-1])), np.int32)
        words = np.zeros((*mask.shape, WIDTH), np.float32)
        for place, text in enumerate(batch):
            words[place, : len(text)], mask[place, : len(text)] = self._rows(text), 1
        return np.asarray(session.run(None, {"words": words, "attention_mask": mask})[0])

    def _rows(self, text: Encoding) -> Floats:
        # Not mapped, since each row would bring its neighbours, and soon all 47 MB.
        rows = [os.pread(self._table, _ROW_BYTES, token * _ROW_BYTES) for token in text.ids]
        return np.frombuffer(b"".join(rows), np.float32).reshape(len(rows), WIDTH)

    def _graph(self, path: Path) -> "_Graph":
        weights = mmap.mmap(self._open(weights_of(path)), 0, access=mmap.ACCESS_READ)
        graph = _Graph(path, weights)
        # A session does not keep the mapping alive that it reads from.
        self._graphs.append(graph)
        return graph

    def _open(self, path: Path) -> int:
        file = os.open(path, os.O_RDONLY)
        weakref.finalize(self, os.close, file)
        self._stamps[file] = _stamp(file)
        return file


class _Graph:
    def __init__(self, path: Path, weights: mmap.mmap) -> None:
        self._nodes, self._name, self._weights = path.read_bytes(), weights_of(path).name, weights

    def session(self, *switches: str, arena: bool = False) -> InferenceSession:
        options = SessionOptions()
        # An arena is quicker for a short text, but keeps the memory of the longest so far.
        options.enable_cpu_mem_arena = arena
        for switch in ("use_external_initializer_file_buffers_directly", *switches):
            options.add_session_config_entry(f"session.{switch}", "1")
        options.add_external_initializers_from_files_in_memory(
            [self._name], [self._weights], [len(self._weights)]
        )
        session = passes.session(self._nodes, options)
        self.leave_to_file_cache()
        return session

    def leave_to_file_cache(self) -> None:
        """The system keeps the pages while it has room, and the next pass finds them there."""
        self._weights.madvise(mmap.MADV_DONTNEED)


def _stamp(file: int) -> tuple[int, int]:
    status = os.fstat(file)
    return status.st_size, status.st_mtime_ns
