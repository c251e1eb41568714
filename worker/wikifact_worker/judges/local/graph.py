"""The converted model: its shape, its files, and a session that runs it."""

import mmap
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from numpy.typing import NDArray

LAYERS, HEADS, WIDTH = 24, 16, 1024
GRAPH_FILE, WEIGHTS_FILE = "model.onnx", "weights.bin"
TOKENIZER_FILE, EMBEDDINGS_FILE = "tokenizer.json", "embeddings.npy"

Floats = NDArray[np.float32]


class Graph:
    """Reads its weights from their file, unless `packed`.

    Packing copies them into the order that the processor reads fastest. That takes 300 MB and the
    time of five passes, and saves a fifth of each pass. The states are the same either way.
    """

    def __init__(self, folder: Path, threads: int, *, packed: bool) -> None:
        self.packed = packed
        with (folder / WEIGHTS_FILE).open("rb") as file:
            self._weights = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        # Search runs on the same cores, and a spinning thread would take them from it.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        options.enable_mem_pattern = False
        options.add_session_config_entry("session.disable_prepacking", "0" if packed else "1")
        options.add_session_config_entry(
            "session.use_external_initializer_file_buffers_directly", "1"
        )
        options.add_external_initializers_from_files_in_memory(
            [WEIGHTS_FILE], [self._weights], [len(self._weights)]
        )
        self._session = onnxruntime.InferenceSession(
            folder / GRAPH_FILE, options, providers=["CPUExecutionProvider"]
        )
        self._leave_to_file_cache()

    def run(self, inputs: Mapping[str, NDArray[Any]]) -> list[Floats]:
        options = onnxruntime.RunOptions()
        if not self.packed:
            options.add_run_config_entry("memory.enable_memory_arena_shrinkage", "cpu:0")
        # Copied, since an output keeps all of the session's working memory alive.
        outputs = [output.copy() for output in self._session.run(None, inputs, options)]
        if not self.packed:
            self._leave_to_file_cache()
        return outputs

    def _leave_to_file_cache(self) -> None:
        """The system keeps the pages while it has room, and the next pass finds them there."""
        self._weights.madvise(mmap.MADV_DONTNEED)
