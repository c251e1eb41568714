"""Downloads the model and converts it, once for all the processes that share a cache."""

import logging
import shutil
from pathlib import Path

import numpy as np
from filelock import FileLock
from huggingface_hub import hf_hub_download
from safetensors import safe_open

from wikifact_worker.judges.local.model.graph import write_graph

MODEL = "MoritzLaurer/DeBERTa-v3-large-mnli-fever-anli-ling-wanli"
# The heads are fitted to these very weights.
REVISION = "b3546ea6b0346eb6f8d5d68b13c7dc6d0376b3d7"
# Changes with the revision and the graph, so that an upgrade never loads an older conversion.
CONVERSION = "deberta-v3-large-nli-1"
TOKENIZER_FILE, EMBEDDINGS_FILE = "tokenizer.json", "embeddings.npy"

log = logging.getLogger(__name__)


def converted_model(cache: Path) -> Path:
    """The folder of the converted model. It appears whole or not at all."""
    folder = cache / "models" / CONVERSION
    if folder.exists():
        return folder
    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(folder.with_suffix(".lock")):
        if not folder.exists():
            partial = folder.with_suffix(".partial")
            shutil.rmtree(partial, ignore_errors=True)
            partial.mkdir()
            _convert(partial)
            partial.rename(folder)
    return folder


def _convert(folder: Path) -> None:
    log.info("Fetching and converting %s (870 MB), which happens once", MODEL)
    checkpoint, tokenizer = (
        Path(hf_hub_download(MODEL, file, revision=REVISION))
        for file in ("model.safetensors", TOKENIZER_FILE)
    )
    shutil.copyfile(tokenizer, folder / TOKENIZER_FILE)
    with safe_open(checkpoint, "np") as tensors:
        name = "deberta.embeddings.word_embeddings.weight"
        np.save(folder / EMBEDDINGS_FILE, tensors.get_tensor(name))
    write_graph(checkpoint, folder)
