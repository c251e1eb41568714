"""The default models: which names mean them, and their conversions in the cache."""

import errno
import os
import subprocess
import sys
from collections.abc import Mapping
from functools import partial
from pathlib import Path

from wikifact import model_cache, progress
from wikifact.errors import Unavailable
from wikifact.pinned_models import BY_NAME, ENCODER, RERANKER, PinnedModel
from wikifact_embedder.copies import CHECKPOINT_FILE, holds_default
from wikifact_embedder.layout import TOKENIZER_FILE, Kind

PINNED: dict[Kind, PinnedModel] = {"encoder": ENCODER, "reranker": RERANKER}


def is_default(kind: Kind, name: str) -> bool:
    if Path(name).is_dir():
        return holds_default(kind, Path(name))
    # The hub ignores case.
    return any(name.lower() == key.lower() for key, one in BY_NAME.items() if one is PINNED[kind])


def conversion_of(kind: Kind, name: str, cache: Path) -> Path:
    """The folder, checked against its checksums. `name` is one that `is_default`."""
    model = PINNED[kind]
    folder = model.folder(cache)
    if model_cache.flaw(folder) is None:
        return folder
    if Path(name).is_dir():
        originals = {file.name: Path(name, file.name) for file in model.files}
        with progress.step(f"converting {model.title}"):
            model_cache.ensure(folder, partial(_convert, kind, originals))
        return folder
    # Imported here, so that most starts hold no HTTP client.
    from wikifact import downloads

    return downloads.converted(model, cache, partial(_convert, kind))


def _convert(kind: Kind, originals: Mapping[str, Path], folder: Path) -> None:
    paths = (originals[CHECKPOINT_FILE], originals[TOKENIZER_FILE], folder)
    command = [sys.executable, "-P", "-m", "wikifact_embedder.conversion", kind, *map(str, paths)]
    status = subprocess.run(command, stdin=subprocess.DEVNULL).returncode
    if status == errno.ENOSPC:
        raise OSError(status, os.strerror(status), str(folder))
    if status:
        raise Unavailable(
            f"The conversion of {PINNED[kind].title} ended with status {status}. See the"
            " embedder's log, and check that 500 MB of memory are free."
        )
