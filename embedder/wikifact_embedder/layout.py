"""The files of a model that is ready to run, whether it was converted or exported."""

from pathlib import Path
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel

from wikifact.embedding import Task

Kind = Literal["encoder", "reranker"]
Floats = NDArray[np.float32]
GRAPH_FILE, TOKENIZER_FILE, MANIFEST_FILE = "model.onnx", "tokenizer.json", "manifest.json"
SETTINGS = {"encoder": "WIKIFACT_EMBEDDING_MODEL", "reranker": "WIKIFACT_RERANK_MODEL"}
# If it is there, it stands in for the graph on queries.
QUERY_GRAPH_FILE = "queries.onnx"
# Of a converted model: a row of so many floats for each token.
TABLE_FILE, WIDTH = "tokens.bin", 384


class Manifest(BaseModel):
    """Of an exported model."""

    # What goes before each text.
    prompts: dict[Task, str]
    # An int8 graph scales by its whole input, so a text's score would depend on its batch.
    batched: bool


def weights_of(graph: Path) -> Path:
    """Where a converted graph keeps its weights."""
    return graph.with_suffix(".bin")
