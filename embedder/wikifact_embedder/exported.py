"""Runs a model's ONNX export, which needs no torch."""

import os
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Literal

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from pydantic import BaseModel
from tokenizers import Encoding, Tokenizer

from wikifact.embedding import Task

Kind = Literal["encoder", "reranker"]
Floats = NDArray[np.float32]
GRAPH_FILE, TOKENIZER_FILE, MANIFEST_FILE = "model.onnx", "tokenizer.json", "manifest.json"
# If it is there, it stands in for the graph on queries.
QUERY_GRAPH_FILE = "queries.onnx"
_FIELDS = {"input_ids": "ids", "attention_mask": "attention_mask", "token_type_ids": "type_ids"}
# Past this a batch is no quicker for each token, and its memory would stay with the process.
_TOKENS_A_BATCH = 256

CORES = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


class Manifest(BaseModel):
    # What goes before each text.
    prompts: dict[Task, str]
    # An int8 graph scales by its whole input, so a text's score would depend on its batch.
    batched: bool


class Exported:
    def __init__(self, folder: Path) -> None:
        self._manifest = Manifest.model_validate_json((folder / MANIFEST_FILE).read_bytes())
        self._tokenizer = Tokenizer.from_file(str(folder / TOKENIZER_FILE))
        self._session = self._for_queries = _session(folder / GRAPH_FILE)
        if (folder / QUERY_GRAPH_FILE).exists():
            self._for_queries = _session(folder / QUERY_GRAPH_FILE)
        self._inputs = [entry.name for entry in self._session.get_inputs()]

    def run(self, task: Task, texts: list[str], query: str | None) -> Floats:
        prompt = self._manifest.prompts[task]
        sequences = [
            (prompt + text,) if query is None else (prompt + query, text) for text in texts
        ]
        encodings = [self._tokenizer.encode(*sequence) for sequence in sequences]
        order = sorted(range(len(texts)), key=lambda place: len(encodings[place]))
        batches = list(self._batches([encodings[place] for place in order]))
        run = partial(self._pass, self._for_queries if task == "query" else self._session)
        if len(batches) == 1:
            outputs = [run(batches[0])]
        else:
            # New threads, because they take the priority of the one that calls.
            with ThreadPoolExecutor(CORES) as threads:
                outputs = list(threads.map(run, batches))
        return np.concatenate(outputs)[np.argsort(order)]

    def _batches(self, shortest_first: list[Encoding]) -> Iterator[list[Encoding]]:
        room = _TOKENS_A_BATCH if self._manifest.batched else 0
        batch: list[Encoding] = []
        for encoding in shortest_first:
            if batch and (len(batch) + 1) * len(encoding) > room:
                yield batch
                batch = []
            batch.append(encoding)
        yield batch

    def _pass(self, session: onnxruntime.InferenceSession, batch: list[Encoding]) -> Floats:
        feed = {name: np.zeros((len(batch), len(batch[-1])), np.int64) for name in self._inputs}
        for name, rows in feed.items():
            for row, encoding in zip(rows, batch, strict=True):
                row[: len(encoding)] = getattr(encoding, _FIELDS[name])
        return np.asarray(session.run(None, feed)[0])


def _session(graph: Path) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    # One thread a pass: a query never waits for a second core, and batches run side by side.
    options.intra_op_num_threads = 1
    options.enable_mem_pattern = False
    return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
