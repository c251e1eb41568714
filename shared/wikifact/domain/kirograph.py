"""What KiroGraph's tools take and give, over REST."""

from datetime import datetime

from pydantic import BaseModel, Field

from wikifact.domain.inputs import Input
from wikifact.domain.options import Synthesis
from wikifact.domain.pages import EditResult, NewConflict
from wikifact.domain.views import RequestView

# What a source is called when its caller gave it no name.
UNNAMED = "source"


class DiffText(Input):
    diff: str = Field(description="WIKI_DIFF blocks, as SCHEMA describes them")


class Entry(BaseModel):
    slug: str
    title: str
    sources: list[str]
    updated_at: datetime


class Overview(BaseModel):
    """SCHEMA, MANIFEST and working notes are left out."""

    wiki: str
    pages: list[Entry]
    # Distinct names, over all pages.
    sources: int
    oldest: datetime | None
    newest: datetime | None
    queued: int
    conflicts: int
    synthesis: Synthesis
    auto_resolve: bool


class Ingested(BaseModel):
    name: str
    # In agent mode.
    prompt: str | None = None
    # In local mode: the request that judges the source, and how many sources now wait.
    request: RequestView | None = None
    queued: int = 0


class Settled(BaseModel):
    conflict: NewConflict
    # Why it is pending.
    why: str | None = None


class Edited(BaseModel):
    # None if there was nothing to change.
    edit: EditResult | None = None


class Applied(Edited):
    resolved: list[Settled] = []
    # In the order of `edit.conflicts`, which has their ids.
    pending: list[Settled] = []
    notes: list[str] = []


class Synthesized(Edited):
    synthesis: Synthesis
    # By source: the request that judged it.
    processed: dict[str, str] = {}
    errors: dict[str, str] = {}
    # Sources that are still being judged, or that did not fit into this edit.
    waiting: list[str] = []
