"""Finds a model's export in the cache, and has it made once for all who share that cache."""

import hashlib
import logging
import os
import re
import subprocess
import sys
from contextlib import suppress
from functools import partial
from pathlib import Path

from wikifact import model_cache, progress
from wikifact.errors import Unavailable
from wikifact.model_cache import UNRECORDED
from wikifact_embedder import extra
from wikifact_embedder.layout import GRAPH_FILE, SETTINGS, Kind

log = logging.getLogger(__name__)

# Stands in place of an export, and says why there is none.
REASON_FILE = "reason.txt"
CANNOT_LOAD = 3
# Changes with the export, so that an upgrade never loads an older one.
_FORMAT = 2
# Where sentence-transformers looks for a name without an owner.
_OWNERS = {"encoder": "sentence-transformers", "reranker": "cross-encoder"}


def export_of(kind: Kind, name: str, cache: Path) -> Path | None:
    """The export's folder, or None if sentence-transformers must serve this model."""
    folder = export_folder(kind, name, cache)
    if not extra.is_installed():
        if lack := lacks_extra(kind, name, cache):
            raise lack
        return folder
    try:
        model_cache.ensure(folder, partial(_export, kind, name))
    except subprocess.CalledProcessError as error:
        status = error.returncode
        log.warning("The export of %s ended with status %s; torch runs it for now", name, status)
        return None
    if (reason := folder / REASON_FILE).exists():
        log.warning("%s runs on torch, which is slower; %s says why", name, reason)
        return None
    return folder


def lacks_extra(kind: Kind, name: str, cache: Path) -> Unavailable | None:
    """An export that is already made runs without it, even one from before the checksums."""
    if extra.is_installed():
        return None
    folder = export_folder(kind, name, cache)
    if (folder / GRAPH_FILE).exists() and model_cache.flaw(folder) in (None, UNRECORDED):
        return None
    return extra.needed_by(kind, name)


def download_of(kind: Kind, name: str) -> Path | None:
    """The model's snapshot in the hub's cache. A model in a folder of the user's has none."""
    from huggingface_hub import try_to_load_from_cache

    if Path(name).is_dir():
        return None
    cache = os.environ.get("SENTENCE_TRANSFORMERS_HOME")
    for model in [name] if "/" in name else [f"{_OWNERS[kind]}/{name}", name]:
        # It may be no model's name.
        with suppress(ValueError):
            if isinstance(found := try_to_load_from_cache(model, "config.json", cache), str):
                return Path(found).parent
    return None


def _export(kind: Kind, name: str, folder: Path) -> None:
    command = [sys.executable, "-P", "-m", "wikifact_embedder.export", kind, name, str(folder)]
    with progress.step(f"fetching the model of {SETTINGS[kind]} and exporting it to ONNX"):
        done = subprocess.run(command, stdin=subprocess.DEVNULL)
    if done.returncode == CANNOT_LOAD:
        raise Unavailable((folder / REASON_FILE).read_text())
    done.check_returncode()


def export_folder(kind: Kind, name: str, cache: Path) -> Path:
    """A model in a folder is exported again when one of its files changes."""
    files = sorted(file for file in Path(name).resolve().rglob("*") if file.is_file())
    stamps = [(str(file), file.stat().st_size, file.stat().st_mtime_ns) for file in files]
    digest = hashlib.sha256(repr((_FORMAT, kind, name, stamps)).encode()).hexdigest()
    readable = re.sub(r"[^\w-]", "-", Path(name).name, flags=re.ASCII)[:60]
    return cache / "models" / f"{readable}-{digest[:12]}"
