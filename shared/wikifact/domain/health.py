"""How the services are, and what `wikifact doctor` found."""

from typing import Literal

from pydantic import BaseModel, Field


class Check(BaseModel):
    name: str
    level: Literal["ok", "warning", "failed"]
    detail: str
    mend: str | None = None


class Checkup(BaseModel):
    checks: list[Check]


class ServiceHealth(BaseModel):
    # ready without ok: it runs, but something stops its work, which detail names.
    ok: bool
    ready: bool
    pid: int | None = None
    detail: str = ""
    # A long step beside its work, such as a model's download.
    doing: str = Field("", exclude_if=lambda doing: not doing)


class Health(BaseModel):
    ok: bool
    services: dict[str, ServiceHealth]
