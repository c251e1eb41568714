"""The checks of `wikifact doctor`. Each uses what it can reach, even of a stopped stack."""

import platform
import shutil
from collections.abc import Callable, Iterator
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING

from pydantic import ValidationError

from wikifact import disk, doctor, model_cache
from wikifact.client import Client
from wikifact.client.transport import NoAnswer
from wikifact.deadlines import answered_within
from wikifact.doctor import failed, ok, warning
from wikifact.domain.health import Check
from wikifact.domain.validation import explain_settings
from wikifact.errors import Forbidden, Unauthorized, WikiFactError
from wikifact.health import UNKNOWN
from wikifact.model_cache import MISSING, UNRECORDED
from wikifact.settings import Settings
from wikifact_cli.database import database
from wikifact_infra import backing, health, logs
from wikifact_infra.backing import has_database, runs_elsewhere
from wikifact_worker.judges.settings import JudgeSettings

if TYPE_CHECKING:
    from wikifact_embedder.layout import Kind

_Flaw = str | WikiFactError | None
_MODEL_SECONDS = 3
_REBUILD = "run `wikifact down`, then `wikifact up --detach`, which rebuilds them"
_SECONDS = 4
_LOW_DISK_BYTES = 1024**3
_START = "start it with `wikifact up --detach`; in Compose, see `docker compose ps`"
_PAUSED = "correct the judge's settings or its account; requests are kept meanwhile"


def of_models(settings: Settings, judge: JudgeSettings, serving: str | None) -> Check:
    readers = _readers(settings, judge)
    flaws = answered_within(_MODEL_SECONDS, readers)

    def having(flaw: str) -> str:
        return ", ".join(name for name in flaws if flaws[name] == flaw)

    if lacks := [flaw for flaw in flaws.values() if isinstance(flaw, WikiFactError)]:
        return _from_error("models", lacks[0])
    harmless = (None, MISSING, UNRECORDED)
    if damaged := [f"{name}: {flaw}" for name, flaw in flaws.items() if flaw not in harmless]:
        return failed("models", "; ".join(damaged), _REBUILD)
    chosen = "embedding_model" in settings.model_fields_set
    if serving and chosen and serving != settings.embedding_model:
        differs = f"the embedder runs {serving}, not {settings.embedding_model}"
        return warning("models", differs, "restart the stack; facts are then embedded again")
    if names := having(UNRECORDED):
        mend = f"{_REBUILD}; any but the default models need the extra wikifact[models] for that"
        return warning("models", f"cannot be checked, for lack of checksums: {names}", mend)
    if names := ", ".join(name for name in readers if name not in flaws):
        slow = f"not checked, since reading took over {_MODEL_SECONDS} s: {names}"
        return warning("models", slow, "run `wikifact doctor` again")
    if serving:
        return ok("models", f"{serving} is loaded")
    if names := having(MISSING):
        mend = "`wikifact up` makes them, and needs the network for what is not downloaded"
        return warning("models", f"not downloaded, or not yet converted: {names}", mend)
    return ok("models", "all are downloaded, and match their checksums")


def _readers(settings: Settings, judge: JudgeSettings) -> dict[str, Callable[[], _Flaw]]:
    # These bring the models' libraries, which no other command should wait for.
    from wikifact_embedder.cache import REASON_FILE, download_of, export_folder, lacks_extra
    from wikifact_embedder.defaults import PINNED, is_default
    from wikifact_worker.judges.local.nli import CONVERSION

    def of_model(kind: "Kind", name: str) -> _Flaw:
        if is_default(kind, name):
            return model_cache.flaw(PINNED[kind].folder(settings.cache))
        if lack := lacks_extra(kind, name, settings.cache):
            return lack
        folder = export_folder(kind, name, settings.cache)
        flaw = model_cache.flaw(folder)
        # Without an export, the download itself is what runs.
        if (flaw or (folder / REASON_FILE).exists()) and (snapshot := download_of(kind, name)):
            files = model_cache.damaged_downloads(snapshot)
            return ", ".join(f"the download of {file} is damaged" for file in files) or flaw
        return flaw

    readers: dict[str, Callable[[], _Flaw]] = {
        settings.embedding_model: partial(of_model, "encoder", settings.embedding_model),
        settings.rerank_model: partial(of_model, "reranker", settings.rerank_model),
    }
    if judge.judge != "model":
        folder = settings.cache / "models" / CONVERSION
        readers["the local judge"] = partial(model_cache.flaw, folder)
    return readers


def examine(mend: bool) -> list[Check]:
    found = [ok("wikifact", f"{version('wikifact')}, on Python {platform.python_version()}")]
    try:
        settings, judge = Settings(), JudgeSettings()
    except ValidationError as error:
        return [*found, failed("settings", explain_settings(error), "correct it, or unset it")]
    local = health.status(settings)
    here = _runs_here(settings, local)
    services = local.services if here else _reported(settings)
    found += _services(settings, local, services, here)
    # What is asked through a service that does not work would hang, or name a false cause.
    broken = {name for name, one in services.items() if not one.ok}
    asks_gateway = bool(services) and not broken & {"gateway", *health.BACKING}
    embedder = services.get("embedder")
    known = embedder and embedder.ok and embedder.detail != health.RUNNING
    model = embedder.detail if embedder and known else None
    if asks_gateway:
        found += _gateway_version(settings)
    if not runs_elsewhere(settings):
        # Looking at the downloads takes seconds, and explains no embedder that has got to run.
        if model or not (embedder and embedder.pid):
            found.append(of_models(settings, judge, model))
        found += _disk(settings.home)
    if "postgres" in broken or (not services and disk.shortage(settings.home / "postgres")):
        return found
    return found + _store(settings, model, asks_gateway, mend)


def _runs_here(settings: Settings, local: health.Status) -> bool:
    # Another command may run the private PostgreSQL by itself for a moment.
    running = local.supervisor_pid or any(
        one.pid for name, one in local.services.items() if name not in health.BACKING
    )
    return bool(running) and not runs_elsewhere(settings)


def _reported(settings: Settings) -> dict[str, health.Health]:
    try:
        with Client(settings) as client:
            report = client.health(_SECONDS)
    except NoAnswer:
        return {"gateway": health.Health(detail=f"{settings.gateway_url()} is not answering")}
    except WikiFactError:
        return {}
    return {"gateway": health.Health(ok=True, ready=True, detail=settings.gateway_url())} | {
        name: health.Health(**one.model_dump())
        for name, one in report.services.items()
        if one != UNKNOWN
    }


def _services(
    settings: Settings, local: health.Status, services: dict[str, health.Health], here: bool
) -> Iterator[Check]:
    if here and local.supervisor_pid is None:
        mend = "run `wikifact up --detach`, which replaces them"
        yield failed("supervisor", "gone, so no process would be restarted", mend)
    for name, one in services.items():
        afar = f"restart it, or read its log; in Compose, `docker compose logs {name}`"
        yield _service(name, one, f"read {logs.log_file(settings.home, name)}" if here else afar)
    if not services:
        cause = f"; it stopped on a fault: {local.failure}" if local.failure else ""
        yield failed("services", f"nothing answers at {settings.gateway_url()}{cause}", _START)
        yield from () if settings.url else _obstacles(settings)


def _service(name: str, one: health.Health, mend: str) -> Check:
    if name in health.BACKING and one.detail:
        problem, _, remedy = one.detail.partition(". ")
        return (warning if one.ok else failed)(name, problem, remedy or mend)
    if one.ok:
        return ok(name, one.detail or "working")
    if one.ready:
        return failed(name, f"paused: {one.detail}", _PAUSED)
    return (warning if name == "console" else failed)(name, one.detail or "not working", mend)


def _obstacles(settings: Settings) -> Iterator[Check]:
    """What would stop `wikifact up`. The database is tried along with the store."""
    try:
        backing.check_port(settings.port, str(settings.host))
        if settings.redis_url:
            backing.check_redis(settings.redis_url)
    except WikiFactError as error:
        yield _from_error("start", error)


def _gateway_version(settings: Settings) -> Iterator[Check]:
    try:
        with Client(settings) as client:
            served = client.version(_SECONDS)
    except Unauthorized as refusal:
        if settings.token:
            yield failed("token", str(refusal), "set WIKIFACT_TOKEN to a live token, or unset it")
        else:
            mend = "set WIKIFACT_TOKEN; without it, commands fail and hooks stay silent"
            yield warning("token", "the gateway needs a token, and none is set", mend)
    except WikiFactError:
        return
    else:
        if served != version("wikifact"):
            mend = "restart the stack after an upgrade, or upgrade this client"
            yield warning("versions", f"the gateway is WikiFact {served}", mend)


def _disk(home: Path) -> Iterator[Check]:
    if full := disk.shortage(home):
        yield _from_error("disk", full)
    elif home.is_dir():
        free = shutil.disk_usage(home).free
        detail = f"{free / 1024**3:,.1f} GiB free for {home}"
        mend = "free some space: PostgreSQL stops when it has none"
        yield ok("disk", detail) if free >= _LOW_DISK_BYTES else warning("disk", detail, mend)


def _store(settings: Settings, model: str | None, answered: bool, mend: bool) -> list[Check]:
    try:
        if mend or (has_database(settings) and not runs_elsewhere(settings)):
            with database(settings) as db:
                mended = doctor.mend_search(db) if mend else []
                rebuilt = [ok("mended", f"rebuilt the search index of {name}") for name in mended]
                return rebuilt + doctor.of_store(db, model)
        with Client(settings) as client:
            return client.checkup().checks if answered else []
    except (Unauthorized, Forbidden) as error:
        advice = "set WIKIFACT_TOKEN to an admin's token for all wikis"
        return [warning("database", f"not checked: {error}", advice)]
    except WikiFactError as error:
        return [_from_error("database", error)]


def _from_error(name: str, error: WikiFactError) -> Check:
    """These errors give their remedy after the first sentence."""
    problem, _, remedy = str(error).partition(". ")
    return failed(name, problem, remedy or "see to that, and run `wikifact doctor` again")
