"""Finds a model's export in the cache, and has it made once for all who share that cache."""

import hashlib
import logging
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from filelock import FileLock

from wikifact.errors import Unavailable
from wikifact_embedder.exported import Kind

log = logging.getLogger(__name__)

# Stands in place of an export, and says why there is none.
REASON_FILE = "reason.txt"
CANNOT_LOAD = 3
# Changes with the export, so that an upgrade never loads an older one.
_FORMAT = 2


def export_of(kind: Kind, name: str, cache: Path) -> Path | None:
    """The export's folder, or None if sentence-transformers must serve this model."""
    folder = cache / "models" / _folder_name(kind, name)
    if not folder.exists():
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{folder}.lock"):
            if not folder.exists():
                _export(kind, name, folder)
    if (reason := folder / REASON_FILE).exists():
        log.warning("%s runs on torch, which is slower; %s says why", name, reason)
    return folder if (folder.exists() and not reason.exists()) else None


def _export(kind: Kind, name: str, folder: Path) -> None:
    log.info("Fetching %s and exporting it to ONNX, which happens once", name)
    for abandoned in folder.parent.glob(f"{folder.name}.partial-*"):
        shutil.rmtree(abandoned, ignore_errors=True)
    # A name of its own, since the child of a killed embedder may still write to an earlier one.
    with tempfile.TemporaryDirectory(prefix=f"{folder.name}.partial-", dir=folder.parent) as outer:
        partial = Path(outer) / "export"
        partial.mkdir()
        command = [sys.executable, "-P", "-m", "wikifact_embedder.export", kind, name, str(partial)]
        status = subprocess.run(command, stdin=subprocess.DEVNULL).returncode
        if status == CANNOT_LOAD:
            raise Unavailable((partial / REASON_FILE).read_text())
        if status == 0:
            partial.rename(folder)
        else:
            log.warning(
                "The export of %s ended with status %s; torch runs it for now", name, status
            )


def _folder_name(kind: Kind, name: str) -> str:
    """A model in a folder is exported again when one of its files changes."""
    files = sorted(file for file in Path(name).resolve().rglob("*") if file.is_file())
    stamps = [(str(file), file.stat().st_size, file.stat().st_mtime_ns) for file in files]
    digest = hashlib.sha256(repr((_FORMAT, kind, name, stamps)).encode()).hexdigest()
    readable = re.sub(r"[^\w-]", "-", Path(name).name, flags=re.ASCII)[:60]
    return f"{readable}-{digest[:12]}"
