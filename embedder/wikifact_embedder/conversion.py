"""Builds a default model's graphs from its published weights, without torch.

It runs as a child process, so that its memory goes when it ends.
"""

import errno
import sys
from collections import defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, cast

import numpy as np
import onnx
import onnxruntime
from safetensors.numpy import load_file
from tokenizers import Tokenizer

from wikifact_embedder import bert
from wikifact_embedder.copies import MAX_TOKENS
from wikifact_embedder.layout import (
    GRAPH_FILE,
    QUERY_GRAPH_FILE,
    TABLE_FILE,
    TOKENIZER_FILE,
    Floats,
    Kind,
)

_SAMPLE_TOKENS = 400
# Of the texts in the sample, without the marks around them.
_SAMPLE_LENGTHS = {"encoder": (1, 2, 4, 8, 16), "reranker": (8, 16, 32, 64)}
# The vocabulary has its words from here on, the commonest first, and punctuation just before.
_FIRST_WORD = 999


def convert(kind: Kind, checkpoint: Path, vocabulary: Path, folder: Path) -> None:
    tokenizer = Tokenizer.from_file(str(vocabulary))
    tokenizer.no_padding()
    tokenizer.enable_truncation(MAX_TOKENS[kind])
    (folder / TOKENIZER_FILE).write_bytes(tokenizer.to_str().encode())
    tensors = {name.removeprefix("bert."): one for name, one in load_file(checkpoint).items()}
    (folder / TABLE_FILE).write_bytes(tensors[bert.TABLE].data)
    exact = bert.Exact(kind, tensors, folder / GRAPH_FILE)
    model = exact.write()
    sample = _sample(kind, tokenizer, tensors[bert.TABLE])
    moments = _moments(model, folder, exact.dense_inputs, sample)
    # Stored vectors, and the judge's thresholds on them, stay exact.
    graph = QUERY_GRAPH_FILE if kind == "encoder" else GRAPH_FILE
    bert.InBytes(kind, tensors, folder / graph, moments).write()


def _sample(kind: Kind, tokenizer: Tokenizer, table: Floats) -> Iterator[dict[str, Any]]:
    """Batches of random words. They show which of a layer's inputs move together."""
    random = np.random.default_rng(0)
    first, last = tokenizer.token_to_id("[CLS]"), tokenizer.token_to_id("[SEP]")
    for length in _SAMPLE_LENGTHS[kind]:
        shape = (_SAMPLE_TOKENS // length, length + 2)
        ids = (_FIRST_WORD + random.random(shape) ** 3 * (len(table) - _FIRST_WORD)).astype(int)
        ids[:, 0], ids[:, -1] = first, last
        feed: dict[str, Any] = {"attention_mask": np.ones(shape, np.int32)}
        if kind == "reranker":
            ids[:, length // 3] = last
            feed["token_type_ids"] = (np.indices(shape)[1] > length // 3).astype(np.int64)
        yield feed | {"words": table[ids]}


def _moments(
    model: onnx.ModelProto,
    folder: Path,
    dense_inputs: Mapping[str, str],
    sample: Iterator[dict[str, Any]],
) -> dict[str, Floats]:
    values = list(dense_inputs.values())
    model.graph.output.extend(onnx.ValueInfoProto(name=name) for name in values)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.add_session_config_entry(
        "session.model_external_initializers_file_folder_path", str(folder)
    )
    session = onnxruntime.InferenceSession(
        model.SerializeToString(), options, providers=["CPUExecutionProvider"]
    )
    moments: dict[str, Any] = defaultdict(int)
    for feed in sample:
        for name, found in zip(dense_inputs, session.run(values, feed), strict=True):
            rows = found.reshape(-1, found.shape[-1])
            moments[name] += rows.T @ rows
    return moments


if __name__ == "__main__":
    try:
        convert(cast(Kind, sys.argv[1]), *map(Path, sys.argv[2:5]))
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            sys.exit(errno.ENOSPC)
        raise
