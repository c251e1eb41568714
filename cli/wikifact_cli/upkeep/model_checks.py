"""Doctor's check of the models."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from wikifact import model_cache
from wikifact.deadlines import answered_within
from wikifact.model_cache import MISSING, UNRECORDED
from wikifact.settings import Settings
from wikifact.upkeep.checks import failed, ok, warning
from wikifact.upkeep.models import Check
from wikifact_worker.judges.settings import JudgeSettings

if TYPE_CHECKING:
    from wikifact_embedder.exported import Kind

_SECONDS = 3
_REBUILD = "run `wikifact down`, then `wikifact up`, which rebuilds them"


def of_models(settings: Settings, judge: JudgeSettings, serving: str | None) -> Check:
    readers = _readers(settings, judge)
    flaws = answered_within(_SECONDS, readers)

    def having(flaw: str) -> str:
        return ", ".join(name for name in flaws if flaws[name] == flaw)

    harmless = (None, MISSING, UNRECORDED)
    if damaged := [f"{name}: {flaw}" for name, flaw in flaws.items() if flaw not in harmless]:
        return failed("models", "; ".join(damaged), _REBUILD)
    chosen = "embedding_model" in settings.model_fields_set
    if serving and chosen and serving != settings.embedding_model:
        differs = f"the embedder runs {serving}, not {settings.embedding_model}"
        return warning("models", differs, "restart the stack; facts are then embedded again")
    if names := having(UNRECORDED):
        return warning("models", f"cannot be checked, for lack of checksums: {names}", _REBUILD)
    if names := ", ".join(name for name in readers if name not in flaws):
        slow = f"not checked, since reading took over {_SECONDS} s: {names}"
        return warning("models", slow, "run `wikifact doctor` again")
    if serving:
        return ok("models", f"{serving} is loaded")
    if names := having(MISSING):
        mend = "`wikifact up` makes them, and needs the network for what is not downloaded"
        return warning("models", f"not downloaded, or not yet converted: {names}", mend)
    return ok("models", "all are downloaded, and match their checksums")


def _readers(settings: Settings, judge: JudgeSettings) -> dict[str, Callable[[], str | None]]:
    # These bring the models' libraries, which no other command should wait for.
    from wikifact_embedder.cache import REASON_FILE, download_of, export_folder
    from wikifact_worker.judges.local.model.files import CONVERSION

    def of_export(kind: "Kind", name: str) -> str | None:
        folder = export_folder(kind, name, settings.cache)
        flaw = model_cache.flaw(folder)
        # Without an export, the download itself is what runs.
        if (flaw or (folder / REASON_FILE).exists()) and (snapshot := download_of(kind, name)):
            files = model_cache.damaged_downloads(snapshot)
            return ", ".join(f"the download of {file} is damaged" for file in files) or flaw
        return flaw

    readers: dict[str, Callable[[], str | None]] = {
        settings.embedding_model: partial(of_export, "encoder", settings.embedding_model),
        settings.rerank_model: partial(of_export, "reranker", settings.rerank_model),
    }
    if judge.judge != "model":
        folder = settings.cache / "models" / CONVERSION
        readers["the local judge"] = partial(model_cache.flaw, folder)
    return readers
