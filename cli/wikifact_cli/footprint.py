"""What WikiFact has put on the disk.

The home and the cache may be any folder, even `~`. So a path counts only if both its name and its
surroundings show that WikiFact made it, and no link is followed.
"""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import platformdirs
import psutil

from wikifact import model_cache, own_gateway, owner_token, pinned_models
from wikifact.settings import Settings
from wikifact_infra import pids

_PROCESSES = ("supervisor", "postgres", "redis", "embedder", "worker", "gateway", "console")
_PROCESS = f"({'|'.join(_PROCESSES)})"
_RUN = (
    rf"{_PROCESS}\.(pid|new)|({_PROCESS}|backing|command|install|gateway-.+)\.lock"
    r"|failure|installing|no-console|redis\.sock|\.s\.PGSQL\.5432(\.lock)?"
)
_DEFAULT_CACHE_FROM = ("HOME", "XDG_CACHE_HOME")
_CONVERSIONS = "|".join(
    re.escape(model.conversion.rstrip("0123456789")) + r"\d*"
    for model in pinned_models.BY_NAME.values()
)
_MODEL = rf"({_CONVERSIONS}|[\w-]+-[0-9a-f]{{12}})(\.lock|\.download|\.partial.*)?"


@dataclass(frozen=True)
class Part:
    """A path, and what in it is WikiFact's: all of it, or some of a folder's entries."""

    path: Path
    what: str
    own: tuple[Path, ...]


def has_run_a_stack(home: Path) -> bool:
    return _has_token(home) or (home / "run" / "supervisor.lock").is_file()


def replaceable(home: Path) -> Iterator[Part]:
    """What a later start makes again."""
    if has_run_a_stack(home):
        yield from _whole(home / "conda-programs", "PostgreSQL and Redis")
        yield from _whole(home / "postgres.new", "an unfinished database")
        yield from _entries(home / "logs", rf"{_PROCESS}\.log(\.1)?", "logs")
        yield from _entries(home / "run", _RUN, "locks and sockets")
        yield from _whole(home / "gateway-url", "the gateway's address")
    yield from _entries(home / "hooks", r"[0-9a-f]{32}(\.log)?", "the hooks' notes")


def wikis(home: Path) -> Iterator[Part]:
    """The wikis, and what opens them."""
    with suppress(OSError):
        # The folder may be that of a server which the user runs.
        if re.search(rb"/conda-programs/", (home / "postgres" / "postmaster.opts").read_bytes()):
            yield from _whole(home / "postgres", "the wikis")
    yield from _entries(home / "checkouts", r"[0-9a-f]{32}\.json", "each checkout's wiki")
    if (home / "init.lock").is_file():
        yield from _whole(home / "init.json", "what init did")
        yield from _whole(home / "init.lock", "init's lock")
    if _has_token(home):
        yield from _whole(home / "revoked-tokens", "the revoked tokens")
        # Last, so that a run which is cut off still leaves the sign of a home.
        yield from _whole(own_gateway.token_file(home), "the owner's token")


def cached(cache: Path) -> Iterator[Part]:
    for part in _entries(cache / "models", _MODEL, "models"):
        if own := tuple(path for path in part.own if _is_model(path)):
            yield Part(part.path, part.what, own)
    conda = cache / "conda"
    if not conda.is_symlink():
        # py-rattler lays out the packages and the index.
        if (conda / "packages" / ".cache.lock").is_file():
            yield from _whole(conda / "packages", "packages from conda-forge")
            yield from _whole(conda / "install.lock", "their lock")
        yield from _entries(conda / "lists", r"[0-9a-f]{16}\.(lock|new)", "lists of packages")
        if any(_entries(conda / "index", r"[0-9a-f]{8}\.(info\.json|lock|shards-cache-v\d+)", "")):
            yield from _whole(conda / "index", "conda-forge's index")
    yield from _entries(cache / "bench", r"[0-9a-f]{24}\.npy", "the benchmark's vectors")
    yield from _whole(cache / "eval-search.sqlite", "the evaluations' vectors")
    for passes in _entries(cache, rf"({_CONVERSIONS})-passes\.db(-wal|-shm)?", ""):
        yield from (Part(file, "the judge's readings for a fit", (file,)) for file in passes.own)
    # Anywhere else, a folder with one of these names may be the user's.
    if cache == platformdirs.user_cache_path("wikifact"):
        for name in ("wheels", "repositories"):
            yield from _whole(cache / name, "the evaluations' downloads")


def in_the_hub_cache(settings: Settings) -> list[Path]:
    """Models that WikiFact uses. The hub's cache does not say who else does."""
    from huggingface_hub import constants

    names = {*pinned_models.BY_NAME, settings.embedding_model, settings.rerank_model}
    found = (Path(constants.HF_HUB_CACHE, f"models--{name.replace('/', '--')}") for name in names)
    return sorted(filter(Path.is_dir, found))


def other_user_of(settings: Settings) -> Path | None:
    """Another home that runs with the same cache."""
    for process in psutil.process_iter(["cmdline"]):
        command = process.info["cmdline"] or []
        if not {"wikifact_worker", "wikifact_embedder", "wikifact_infra"} & set(command[-1:]):
            continue
        with suppress(psutil.Error):
            variables = process.environ()
            home = variables.get("WIKIFACT_HOME") or platformdirs.user_data_path("wikifact")
            # Its default is ours only if the same variables lead to it.
            alike = all(variables.get(name) == os.getenv(name) for name in _DEFAULT_CACHE_FROM)
            default = platformdirs.user_cache_path("wikifact") if alike else None
            cache = variables.get("WIKIFACT_CACHE") or default
            if cache and _same(cache, settings.cache) and not _same(home, settings.home):
                return Path(home)
    return None


def is_running(home: Path) -> bool:
    return any(pids.find(home, name) for name in _PROCESSES)


def size(paths: Iterable[Path]) -> int:
    """A file counts once, however many names it has: conda links its packages into the home."""
    sizes = {}
    for top in paths:
        walked = () if top.is_symlink() else os.walk(top)
        for path in (top, *(Path(folder, name) for folder, _, names in walked for name in names)):
            with suppress(OSError):
                found = path.lstat()
                sizes[found.st_dev, found.st_ino] = found.st_size
    return sum(sizes.values())


def strangers(folders: Iterable[Path], parts: Iterable[Part]) -> list[Path]:
    """What lies in these folders beside the parts."""
    own = {path for part in parts for path in part.own}
    around = {parent for path in own for parent in path.parents}
    found, waiting = set(), list(folders)
    while waiting:
        for path in _listed(waiting.pop()):
            if path in around:
                waiting.append(path)
            elif path not in own:
                found.add(path)
    return sorted(found)


def _has_token(home: Path) -> bool:
    return (owner_token.token(home) or "").startswith(owner_token.PREFIX)


def _is_model(path: Path) -> bool:
    model = path.with_name(path.name.partition(".")[0])
    signs = (model.with_suffix(".lock"), model / model_cache.CHECKSUMS_FILE)
    return any(sign.is_file() for sign in signs)


def _whole(path: Path, what: str) -> Iterator[Part]:
    if not path.is_symlink() and path.exists():
        yield Part(path, what, (path,))


def _entries(folder: Path, pattern: str, what: str) -> Iterator[Part]:
    listed = [] if folder.is_symlink() else _listed(folder)
    if own := [one for one in listed if re.fullmatch(pattern, one.name) and not one.is_symlink()]:
        yield Part(folder, what, tuple(own))


def _listed(folder: Path) -> list[Path]:
    try:
        return sorted(folder.iterdir())
    except OSError:
        return []


def _same(one: str | Path, other: Path) -> bool:
    return Path(one).expanduser().resolve() == other.resolve()
