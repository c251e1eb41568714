"""Settings as the WIKIFACT_* variables that carry them to another process."""

from pydantic import SecretStr

from wikifact.settings import Settings


def as_variables(settings: Settings) -> dict[str, str]:
    # The default folders depend on other variables, so they are always spelt out.
    names = settings.model_fields_set | {"home", "cache", "port"}
    return {f"WIKIFACT_{name.upper()}": _as_text(getattr(settings, name)) for name in names}


def _as_text(value: object) -> str:
    match value:
        case None:
            return ""
        case SecretStr():
            return value.get_secret_value()
        case set() | frozenset():
            return ",".join(sorted(value))
        case _:
            return str(value)
