"""Downloads the model and converts it, once for all the processes that share a cache."""

import logging
import shutil
from pathlib import Path

import numpy as np
from huggingface_hub import hf_hub_download
from safetensors import safe_open

from wikifact import model_cache
from wikifact_worker.judges.local.model.graph import write_graph

MODEL = "MoritzLaurer/DeBERTa-v3-large-mnli-fever-anli-ling-wanli"
# The heads are fitted to these very weights.
REVISION = "b3546ea6b0346eb6f8d5d68b13c7dc6d0376b3d7"
# Changes with the revision and the graph, so that an upgrade never loads an older conversion.
CONVERSION = "deberta-v3-large-nli-1"
TOKENIZER_FILE, EMBEDDINGS_FILE = "tokenizer.json", "embeddings.npy"
# The revision's files, and the hub's hash of each.
_ORIGINALS = {
    "model.safetensors": "c03cd208bf920b4fbbb182a0535859a566e8acc3477d2b536bf87b769978524b",
    TOKENIZER_FILE: "08e1fd9af8a65c4ab19cb0b3f6e1a83ee911f8fb",
}

log = logging.getLogger(__name__)


def converted_model(cache: Path) -> Path:
    """The folder of the converted model, checked against its checksums."""
    folder = cache / "models" / CONVERSION
    model_cache.ensure(folder, _convert)
    return folder


def _convert(folder: Path) -> None:
    log.info("Fetching and converting %s (870 MB), which happens once", MODEL)
    checkpoint, tokenizer = (
        Path(hf_hub_download(MODEL, file, revision=REVISION)) for file in _ORIGINALS
    )
    model_cache.mend_download(checkpoint.parent, _ORIGINALS)
    shutil.copyfile(tokenizer, folder / TOKENIZER_FILE)
    with safe_open(checkpoint, "np") as tensors:
        name = "deberta.embeddings.word_embeddings.weight"
        np.save(folder / EMBEDDINGS_FILE, tensors.get_tensor(name))
    write_graph(checkpoint, folder)
