"""The rows of an archive that hold pages. As in `rows.py`, a new field needs a default."""

from typing import Annotated, Literal

from pydantic import AfterValidator, AwareDatetime, Field

from wikifact.domain.text import storable
from wikifact.pages.names import Slug
from wikifact.upkeep.rows import Id, Row

PageSource = Annotated[str, AfterValidator(storable)]


class Options(Row):
    public: bool
    salt: str
    denied: list[str]
    synthesis: Literal["agent", "local"]
    auto_resolve: bool
    repository: str | None = Field(pattern=r"^\w[\w-]*/[\w.-]+$")
    folder: Slug


class Page(Row):
    slug: Slug
    version: int
    source: PageSource
    actor: str
    created_at: AwareDatetime
    updated_at: AwareDatetime


class Version(Row):
    slug: Slug
    version: int
    source: PageSource | None
    title: str | None
    summary: str
    actor: str
    request_id: Id
    created_at: AwareDatetime


class Conflict(Row):
    id: Id
    page: Slug
    section: str | None
    existing: str
    incoming: str
    source: str | None
    existing_date: AwareDatetime | None
    incoming_date: AwareDatetime | None
    kept: Literal["existing", "incoming", "both"] | None
    actor: str
    settled_by: str | None
    created_at: AwareDatetime
    settled_at: AwareDatetime | None


class Source(Row):
    name: str
    request_id: Id
    queued_at: AwareDatetime
    synthesized_at: AwareDatetime | None
