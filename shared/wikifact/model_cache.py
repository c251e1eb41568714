"""Keeps damaged models out of use. A file of the right size with wrong bytes would still load."""

import hashlib
import json
import logging
import re
import shutil
import tempfile
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from filelock import FileLock, Timeout

from wikifact import progress
from wikifact.deadlines import answered_within
from wikifact.errors import Unavailable

log = logging.getLogger(__name__)

CHECKSUMS_FILE = "checksums.json"
MISSING, UNRECORDED = "it is not there", "it has no checksums"
# The hub names a large file by its SHA-256, and a small one as git does.
_HUB_HASH = re.compile(r"[0-9a-f]{64}|[0-9a-f]{40}")


def ensure(folder: Path, make: Callable[[Path], None]) -> None:
    """Has `make` fill the folder, unless it is sound, once for all who share the cache.

    The folder appears whole or not at all. What a power cut loses, the next check finds.
    """
    if flaw(folder) is None:
        return
    folder.parent.mkdir(parents=True, exist_ok=True)
    with _locked(folder):
        if (found := flaw(folder)) is None:
            return
        if found != MISSING:
            log.warning("Rebuilding %s: %s", folder, found)
        for abandoned in folder.parent.glob(f"{folder.name}.partial*"):
            shutil.rmtree(abandoned, ignore_errors=True)
        # A name of its own, since the child of a killed process may still write to an earlier one.
        with tempfile.TemporaryDirectory(prefix=f"{folder.name}.partial-", dir=folder.parent) as at:
            new = Path(at, "new")
            new.mkdir()
            make(new)
            (new / CHECKSUMS_FILE).write_text(json.dumps(_checksums(new), indent=1))
            if folder.exists():
                folder.rename(Path(at, "old"))
            new.rename(folder)


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    lock = FileLock(f"{folder}.lock")
    try:
        lock.acquire(blocking=False)
    except Timeout:
        with progress.step(f"waiting for another process to make {folder.name}"):
            lock.acquire()
    try:
        yield
    finally:
        lock.release()


def flaw(folder: Path) -> str | None:
    """Why the folder must not be loaded. Every byte is read."""
    if not folder.exists():
        return MISSING
    if not (folder / CHECKSUMS_FILE).exists():
        return UNRECORDED
    try:
        recorded = dict(json.loads((folder / CHECKSUMS_FILE).read_bytes()))
        found = _checksums(folder)
    except (ValueError, TypeError):
        return f"{CHECKSUMS_FILE} is damaged"
    except OSError as error:
        return f"it cannot be read ({error})"
    faults = [f"{name} is missing" for name in recorded if name not in found]
    faults += [f"{name} is damaged" for name in found if found[name] != recorded.get(name)]
    return ", ".join(faults) or None


def mend_download(snapshot: Path, known: Mapping[str, str] | None = None) -> bool:
    """Fetches each damaged file of a snapshot in the hub's cache again, and says if there was one.

    A file stays until its replacement has come, because a model may load without it, wrongly.
    """
    from huggingface_hub import hf_hub_download

    damaged = damaged_downloads(snapshot, known)
    model = snapshot.parents[1].name.removeprefix("models--").replace("--", "/")
    for name in damaged:
        log.warning("Fetching %s again: it is damaged", snapshot / name)
        if not (snapshot / name).is_symlink():
            # The hub's client replaces only what a link leads to.
            (snapshot / name).unlink()
        try:
            cache = snapshot.parents[2]
            hf_hub_download(
                model, name, revision=snapshot.name, cache_dir=cache, force_download=True
            )
        except (OSError, ValueError) as error:
            raise Unavailable(
                f"{snapshot / name} is damaged, and cannot be fetched again; check the connection"
                f" to huggingface.co ({error})"
            ) from error
    if damaged and (still := damaged_downloads(snapshot, known)):
        raise Unavailable(
            f"{snapshot / still[0]} is damaged even when fetched again; check the disk, and any"
            " proxy or mirror of huggingface.co"
        )
    return bool(damaged)


def damaged_downloads(snapshot: Path, known: Mapping[str, str] | None = None) -> list[str]:
    """Each file links to one that is named by its hash. `known` serves a copy without links."""
    links = {
        str(file.relative_to(snapshot)): file.readlink().name
        for file in snapshot.rglob("*")
        if file.is_symlink() and _HUB_HASH.fullmatch(file.readlink().name)
    }
    expected = links | dict(known or {})
    return sorted(name for name in expected if not has_hash(snapshot / name, expected[name]))


def has_hash(file: Path, expected: str) -> bool:
    try:
        if len(expected) == hashlib.sha256().digest_size * 2:
            return _sha256(file) == expected
        content = file.read_bytes()
    except OSError:
        return False
    blob = b"blob %d\0%b" % (len(content), content)
    return hashlib.sha1(blob, usedforsecurity=False).hexdigest() == expected


def _checksums(folder: Path) -> dict[str, str]:
    # A file manager may leave hidden files.
    files = sorted(folder.glob("[!.]*"))
    hashes = {file.name: partial(_sha256, file) for file in files if file.name != CHECKSUMS_FILE}
    # Side by side, and in threads that do not keep a caller who has given up from ending.
    return answered_within(threading.TIMEOUT_MAX, hashes)


def _sha256(file: Path) -> str:
    with file.open("rb") as content:
        return hashlib.file_digest(content, "sha256").hexdigest()
