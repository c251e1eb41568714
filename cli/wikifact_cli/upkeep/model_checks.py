"""Doctor's check of the models."""

from pathlib import Path

from wikifact.settings import Settings
from wikifact.upkeep.checks import ok, warning
from wikifact.upkeep.models import Check
from wikifact_worker.judges.settings import JudgeSettings


def of_models(settings: Settings, judge: JudgeSettings, serving: str | None) -> Check:
    if serving is None:
        return _downloaded(settings, judge)
    if "embedding_model" in settings.model_fields_set and serving != settings.embedding_model:
        differs = f"the embedder runs {serving}, not {settings.embedding_model}"
        return warning("models", differs, "restart the stack; facts are then embedded again")
    return ok("models", f"{serving} is loaded")


def _downloaded(settings: Settings, judge: JudgeSettings) -> Check:
    from wikifact_worker.judges.local.model.files import CONVERSION

    missing = [
        name for name in (settings.embedding_model, settings.rerank_model) if not _held(name)
    ]
    if judge.judge != "model" and not (settings.cache / "models" / CONVERSION).exists():
        missing.append("the local judge")
    if missing:
        mend = "`wikifact up` downloads them, which needs the network"
        return warning("models", f"not downloaded: {', '.join(missing)}", mend)
    return ok("models", "all are downloaded")


def _held(name: str) -> bool:
    from huggingface_hub import try_to_load_from_cache

    try:
        return Path(name).is_dir() or isinstance(try_to_load_from_cache(name, "config.json"), str)
    except ValueError:
        # Neither a folder nor a model's name.
        return False
