"""Runs an ONNX graph over texts: in batches of similar length, side by side."""

import os
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import onnxruntime
from tokenizers import Encoding

from wikifact_embedder.layout import Floats

# Past this a batch is no quicker for each token, and has more padding.
_TOKENS_A_BATCH = 128

CORES = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def session(
    graph: Path | bytes, options: onnxruntime.SessionOptions
) -> onnxruntime.InferenceSession:
    # One thread a pass: a query never waits for a second core, and batches run side by side.
    options.intra_op_num_threads = 1
    options.enable_mem_pattern = False
    return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])


def run(
    one_pass: Callable[[list[Encoding]], Floats], texts: list[Encoding], *, batched: bool
) -> Floats:
    """A row for each text. A batch has its longest text last."""
    if len(texts) == 1:
        return one_pass(texts)
    order = sorted(range(len(texts)), key=lambda place: len(texts[place]))
    batches = list(_batches([texts[place] for place in order], _TOKENS_A_BATCH if batched else 0))
    if len(batches) == 1:
        outputs = [one_pass(batches[0])]
    else:
        # New threads, because they take the priority of the one that calls.
        with ThreadPoolExecutor(CORES) as threads:
            outputs = list(threads.map(one_pass, batches))
    return np.concatenate(outputs)[np.argsort(order)]


def _batches(shortest_first: list[Encoding], room: int) -> Iterator[list[Encoding]]:
    batch: list[Encoding] = []
    for encoding in shortest_first:
        if batch and (len(batch) + 1) * len(encoding) > room:
            yield batch
            batch = []
        batch.append(encoding)
    yield batch
