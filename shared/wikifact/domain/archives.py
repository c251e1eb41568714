"""What the callers of export, import and purge send and get back."""

from typing import Annotated

from pydantic import AfterValidator, BaseModel, Field

from wikifact.domain.fields import QuoteText
from wikifact.domain.inputs import Input
from wikifact.domain.masks import MASK
from wikifact.domain.views import RequestView

SHORTEST_PURGE_BYTES = 4
FACTS_NAMED = 1_000


def _specific(text: str) -> str:
    if len(text.replace(MASK, "").strip().encode()) < SHORTEST_PURGE_BYTES:
        raise ValueError(
            f"is too short: under {SHORTEST_PURGE_BYTES} bytes besides any {MASK}, it would be"
            " erased from unrelated words. Give more of it"
        )
    return text.strip()


class Purge(Input):
    text: Annotated[QuoteText, AfterValidator(_specific)] = Field(
        repr=False, description="Matched inside words too, in any letter case and spacing"
    )
    dry_run: bool = Field(False, description="Only count where it occurs")


class Purged(BaseModel):
    rows: dict[str, int] = Field(description="How many rows of each table held it")
    fact_ids: list[str] = Field(description=f"The first {FACTS_NAMED:,} facts that held it")
    unbound: bool = Field(False, description="Whether its GitHub binding had to be dropped")
    log_hits: int | None = Field(None, description="Null where the logs could not be reached")
    request: RequestView | None = Field(None, description="Its record, if anything was erased")


class Imported(BaseModel):
    wiki: str
    rows: dict[str, int]
    renamed: int = Field(description="How many ids were taken by another wiki, and so changed")
    request: RequestView = Field(description="Done once the facts have their vectors")
