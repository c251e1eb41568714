"""Fetches a pinned model from the hub, converts it, and keeps only the conversion.

The hub's own client starts a file anew in each process, with or without Xet, and keeps it in a
cache that other programs share. So that cache is only read, and the bytes are fetched here.
"""

import errno
import logging
import shutil
import time
from collections.abc import Callable, Mapping
from pathlib import Path

import httpx2

from wikifact import disk, model_cache, progress, watchdog
from wikifact.errors import DiskFull, Unavailable
from wikifact.pinned_models import File, PinnedModel

log = logging.getLogger(__name__)

# Seconds between attempts that gain nothing. A connection that has worked is given longer.
PAUSES_AT_FIRST, PAUSES_LATER = (1, 2), (1, 2, 4, 8, 15, 30)
_KEPT = "The next start goes on from the bytes that have come"


def converted(
    model: PinnedModel, cache: Path, convert: Callable[[Mapping[str, Path], Path], None]
) -> Path:
    """The model's folder, checked against its checksums.

    If it is missing or damaged, `convert` fills a new one from the originals, given by name.
    """
    folder, downloads = model.folder(cache), _downloads(model, cache)

    def make(new: Path) -> None:
        originals = _fetch(model, cache)
        with progress.step(f"converting {model.title}"):
            convert(originals, new)

    try:
        model_cache.ensure(folder, make)
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            raise DiskFull(
                f"disk full: {model.title} needs {progress.size(model.size + model.converted_size)}"
                f" in {cache} while it is converted. Free some space, or set WIKIFACT_CACHE to a"
                f" folder on another disk. {_KEPT}."
            ) from error
        raise
    shutil.rmtree(downloads, ignore_errors=True)
    return folder


def left_to_fetch(model: PinnedModel, cache: Path) -> int:
    """In bytes, judged by sizes alone."""
    return sum(
        max(file.size - _length(_downloads(model, cache) / file.hash), 0)
        for file in model.files
        if _length(_in_hub_cache(model, file)) != file.size
    )


def room_needed(model: PinnedModel, cache: Path) -> int:
    """A conversion that was cut off is removed first, so its bytes count as free."""
    abandoned = model.folder(cache).parent.glob(f"{model.conversion}.partial*/new/*")
    return left_to_fetch(model, cache) + model.converted_size - sum(map(_length, abandoned))


def _downloads(model: PinnedModel, cache: Path) -> Path:
    return model.folder(cache).with_name(f"{model.conversion}.download")


def _in_hub_cache(model: PinnedModel, file: File) -> Path:
    from huggingface_hub import constants

    stored = Path(constants.HF_HUB_CACHE, "models--" + model.name.replace("/", "--"))
    # A blob serves whichever revision brought it. A copy without links has only snapshots.
    blob = stored / "blobs" / file.hash
    return blob if _length(blob) else stored / "snapshots" / model.revision / file.name


def _fetch(model: PinnedModel, cache: Path) -> dict[str, Path]:
    originals = {file.name: _in_hub_cache(model, file) for file in model.files}
    wanted = [one for one in model.files if not model_cache.has_hash(originals[one.name], one.hash)]
    disk.require_free(cache, room_needed(model, cache), model.title, "WIKIFACT_CACHE")
    if not wanted:
        return originals
    downloads = _downloads(model, cache)
    downloads.mkdir(exist_ok=True)
    originals |= {file.name: downloads / file.hash for file in wanted}
    total = sum(file.size for file in wanted)
    with progress.step(f"downloading {model.title}"):

        def show() -> None:
            done = sum(_length(originals[one.name]) for one in wanted)
            progress.advance(progress.share(done, total))
            watchdog.progress()

        show()
        for file in wanted:
            _download_checked(model, file, originals[file.name], show)
    return originals


def _download_checked(model: PinnedModel, file: File, to: Path, show: Callable[[], None]) -> None:
    # Twice, since the fault may lie in what an earlier start left.
    for _ in range(2):
        _download(model, file, to, show)
        if model_cache.has_hash(to, file.hash):
            return
        log.warning("Discarding %s of %s: it has the wrong hash", file.name, model.name)
        to.unlink()
    raise Unavailable(
        f"{file.name} of {model.name} came with the wrong bytes twice. Check the disk, and any"
        " proxy or mirror (HF_ENDPOINT) of huggingface.co."
    )


def _download(model: PinnedModel, file: File, to: Path, show: Callable[[], None]) -> None:
    from huggingface_hub import constants, hf_hub_url

    url = hf_hub_url(model.name, file.name, revision=model.revision)
    failed = f"Cannot download {model.title}, {model.name} ({progress.size(model.size)})"
    pauses, most = iter(PAUSES_AT_FIRST), _length(to)
    while _length(to) < file.size:
        if constants.HF_HUB_OFFLINE:
            raise Unavailable(
                f"{failed}: HF_HUB_OFFLINE is set, and {constants.HF_HUB_CACHE} holds no sound"
                f" {file.name} of it. Unset the variable for one start."
            )
        try:
            _append(url, to, file.size, show)
            cause, may_pass = "the answer ended early", True
        except httpx2.HTTPStatusError as error:
            status = error.response.status_code
            cause, may_pass = f"HTTP status {status}", status in (408, 429) or status >= 500
        except (httpx2.HTTPError, httpx2.InvalidURL) as error:
            cause, may_pass = str(error) or type(error).__name__, True
        if _length(to) >= file.size:
            return
        if _length(to) > most:
            pauses, most = iter(PAUSES_LATER), _length(to)
        if not may_pass or (pause := next(pauses, None)) is None:
            raise Unavailable(
                f"{failed}, from {constants.ENDPOINT} ({cause}). Check the network, HTTPS_PROXY"
                f" and HF_ENDPOINT. {_KEPT}."
            )
        log.warning("The download of %s broke off (%s); trying again", file.name, cause)
        time.sleep(pause)


def _append(url: str, to: Path, size: int, show: Callable[[], None]) -> None:
    from huggingface_hub import constants, get_token

    # A range counts the bytes as they are sent, so they must not be compressed.
    headers = {"Accept-Encoding": "identity"}
    if have := _length(to):
        headers["Range"] = f"bytes={have}-"
    if not constants.HF_HUB_DISABLE_IMPLICIT_TOKEN and (token := get_token()):
        headers["Authorization"] = f"Bearer {token}"
    seconds = constants.HF_HUB_DOWNLOAD_TIMEOUT
    with httpx2.stream("GET", url, headers=headers, timeout=seconds, follow_redirects=True) as got:
        got.raise_for_status()
        is_whole = got.status_code != httpx2.codes.PARTIAL_CONTENT
        # A network's sign-in page must not become the start of the file.
        length = got.headers.get("Content-Length", str(size))
        if is_whole and length != str(size) and "Content-Encoding" not in got.headers:
            raise httpx2.HTTPError(f"the answer has {length} bytes, and the file has {size}")
        # A server that ignores the range sends the whole file, whose start is here already.
        skip = have if is_whole else 0
        with to.open("ab") as output:
            for chunk in got.iter_bytes():
                output.write(chunk[skip:])
                skip = max(skip - len(chunk), 0)
                show()
                if output.tell() > size:
                    return


def _length(file: Path) -> int:
    try:
        return file.stat().st_size
    except OSError:
        return 0
