"""Says what a start must download, and refuses one that the disk cannot hold."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from wikifact import disk, pinned_models
from wikifact.progress import size
from wikifact.settings import Settings
from wikifact_infra import programs
from wikifact_infra.logs import say

# A new database, with the log that PostgreSQL writes ahead.
_DATABASE_BYTES = 100 * 10**6


@dataclass(frozen=True)
class Need:
    what: str
    download: int
    # At the most, which is while a model is converted.
    in_cache: int
    in_home: int = 0

    def __str__(self) -> str:
        cost = f"{size(self.download)} to download" if self.download else "already downloaded"
        return f"{self.what}: {cost}"


def announce(settings: Settings, variables: Mapping[str, str]) -> None:
    """Silent unless something is missing. `variables` are those that the services get."""
    if needs := _needs(settings, variables):
        _require_room(settings, needs)
        say("To set up, once. If this is cut off, the next start goes on from there.")
        for need in needs:
            say(f"  {need}")


def lines(settings: Settings, variables: Mapping[str, str]) -> list[str]:
    return [str(need) for need in _needs(settings, variables)]


def _needs(settings: Settings, variables: Mapping[str, str]) -> list[Need]:
    return _servers(settings, variables) + _models(settings, variables)


def _servers(settings: Settings, variables: Mapping[str, str]) -> list[Need]:
    own = variables.get("WIKIFACT_DATABASE_URL") and variables.get("WIKIFACT_REDIS_URL")
    if own or programs.is_installed(settings):
        return []
    what, unpacked = "PostgreSQL and Redis, from conda-forge", programs.UNPACKED_BYTES
    if programs.is_cached(settings):
        return [Need(what, 0, 0, unpacked + _DATABASE_BYTES)]
    return [Need(what, programs.DOWNLOAD_BYTES, unpacked, unpacked + _DATABASE_BYTES)]


def _models(settings: Settings, variables: Mapping[str, str]) -> list[Need]:
    names = [settings.embedding_model, settings.rerank_model]
    if variables.get("WIKIFACT_JUDGE") != "model":
        names.append(pinned_models.JUDGE.name)
    needs = []
    for model in filter(None, map(pinned_models.BY_NAME.get, names)):
        if not model.folder(settings.cache).exists():
            # Imported here, so that a warm start does not load an HTTP client.
            from wikifact.downloads import left_to_fetch, room_needed

            left, room = left_to_fetch(model, settings.cache), room_needed(model, settings.cache)
            needs.append(Need(f"{model.title}, {model.name}", left, room))
    return needs


def _require_room(settings: Settings, needs: list[Need]) -> None:
    in_cache, in_home = sum(one.in_cache for one in needs), sum(one.in_home for one in needs)
    parts = ", ".join(
        f"{one.what.partition(',')[0]} {size(one.in_cache + one.in_home)}" for one in needs
    )
    if _disk_of(settings.cache) == _disk_of(settings.home):
        in_cache += in_home
    elif in_home:
        disk.require_free(settings.home, in_home, "PostgreSQL and Redis", "WIKIFACT_HOME")
    disk.require_free(settings.cache, in_cache, f"a first start ({parts})", "WIKIFACT_CACHE")


def _disk_of(folder: Path) -> int:
    return disk.nearest_existing(folder).stat().st_dev
