"""What `verify` asks of the wiki, and what it reports back. The files stay with the caller."""

from typing import Literal, Self

from pydantic import BaseModel, Field, model_validator

from wikifact.domain import limits
from wikifact.domain.ids import Id
from wikifact.domain.inputs import Input
from wikifact.domain.text import Label, QuoteText, RefText


class Quote(BaseModel):
    """A file or document quote behind the current version of a live fact."""

    fact_id: str
    # Its place in the fact's evidence, which never changes.
    position: int
    kind: Literal["file", "document"]
    ref: str
    text: str
    repo: str | None
    branch: str | None
    commit: str | None
    # What the last check found.
    vanished: bool
    anchored: bool


class QuotePage(BaseModel):
    quotes: list[Quote]
    next: str | None = None


class Finding(Input):
    fact_id: Id
    position: int = Field(ge=0, lt=2**31)
    # present: it is there, at `ref` if it has moved.
    # changed: it is gone, and `lines` stand in its place at `ref`.
    # vanished: it is gone. unanchored: it was never there.
    found: Literal["present", "changed", "vanished", "unanchored"]
    ref: RefText | None = None
    lines: QuoteText | None = None

    @model_validator(mode="after")
    def _shows_the_change(self) -> Self:
        if self.found == "changed" and not (self.ref and self.lines):
            raise ValueError("a changed quote needs ref and lines")
        return self


class Findings(Input):
    findings: list[Finding] = Field(max_length=limits.FINDINGS)
    repo: Label | None = None
    commit: Label | None = None
