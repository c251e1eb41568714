"""What `verify` asks of the wiki, and what it reports back. The files stay with the caller."""

import re
from datetime import datetime
from itertools import pairwise
from pathlib import PurePosixPath
from typing import Annotated, Literal, Self

from pydantic import BaseModel, Field, model_validator

from wikifact.domain import limits
from wikifact.domain.facts import OpenChange
from wikifact.domain.fields import (
    ContextText,
    DiffText,
    Label,
    LeadsText,
    Moment,
    QueryText,
    QuoteText,
    RefText,
)
from wikifact.domain.ids import Id
from wikifact.domain.inputs import Cursor, Input

CommitId = Annotated[str, Field(pattern=r"^[0-9a-fA-F]{4,64}$")]

_PATH_LIKE = re.compile(r"(`?)([\w.@/\\-]+(?:::[\w.-]+)*)")


def names_old_path(claim: str, old: str, new: str) -> bool:
    """Whether the claim names a file that its quote has left, or a folder or module of that."""
    was, now = PurePosixPath(old), PurePosixPath(new)
    if was == now:
        return False
    if re.search(rf"(?<![\w.-]){re.escape(was.name)}(?![\w-])", claim, re.ASCII):
        return True
    parts, new_parts = (*was.parent.parts, was.stem), (*now.parent.parts, now.stem)
    left = set(parts) - set(new_parts)
    left_pairs = set(pairwise(parts)) - set(pairwise(new_parts))
    for backtick, written in _PATH_LIKE.findall(claim):
        steps = re.split(r"[./\\]|::", written.rstrip("."))
        # A bare word or `app.run` may have the name of a module by chance.
        spelt_as_a_path = "/" in written or (backtick and len(steps) == 1)
        if (spelt_as_a_path and left & set(steps)) or left_pairs & set(pairwise(steps)):
            return True
    return False


class Quote(BaseModel):
    """A file or document quote that a look at its file would tell the wiki something about."""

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
    checked: bool = False
    symbol: str | None = None
    # Not behind a live wording. It tells whether an unchecked quote was right to displace one.
    past: bool = False
    # Not to be looked for. It is listed for the commit that it was last verified in.
    spent: bool = False
    # Its fact waits for it to reach the default branch.
    waiting: bool = False
    observed_at: datetime | None = None
    # The commit that the last check read, and its time.
    verified_commit: str | None = None
    verified_commit_at: datetime | None = None
    fingerprint: str | None = None
    change: OpenChange | None = None
    # The wording of its fact, and whether that is doubted for want of a quote.
    claim: str = ""
    doubted: bool = False


class QuoteListing(Cursor):
    """With `path`, `fact` or `near`: one page, of the facts that any of them picks."""

    path: list[RefText] = Field([], max_length=limits.PATHS, description="Facts that cite this")
    fact: list[Id] = Field([], max_length=limits.PATHS)
    near: QueryText | None = Field(None, description="The facts nearest to this text")
    spent: bool = Field(False, description="Also the quotes that were lost, and no longer count")


class QuoteList(BaseModel):
    quotes: list[Quote]
    next: str | None = None


class Change(Input):
    """Opens a question on a quote that stands. Its fields are those of `OpenChange`."""

    diff: DiffText
    ref: RefText
    commit: Label | None = None
    symbol: Label | None = None
    fingerprint: Label | None = None
    guessed: bool = False


class Finding(Input):
    fact_id: Id
    position: int = Field(ge=0, lt=2**31)
    # present: it is there, at `ref` if it has moved.
    # changed: it is gone, and `lines` stand in its place at `ref`.
    # vanished: it is gone. unanchored: it was never there.
    found: Literal["present", "changed", "vanished", "unanchored"]
    ref: RefText | None = None
    lines: QuoteText | None = None
    # Of the place where the quote, or the lines that replaced it, stand now.
    symbol: Label | None = None
    context: ContextText | None = None
    # For a reader: where the lost quote's names are now.
    leads: LeadsText | None = None
    changed_at: Moment | None = Field(None, description="When the file of `lines` last changed")
    # The rest are for a quote that is present.
    fingerprint: Label | None = Field(None, description="Of its surroundings; kept as it is")
    change: Change | None = Field(None, description="Ask whether its fact still holds")
    reverted: bool = Field(False, description="What was asked about has been taken back")
    text: QuoteText | None = Field(None, description="Its spelling in a file of another format")

    @model_validator(mode="after")
    def _shows_the_change(self) -> Self:
        if self.found == "changed" and not (self.ref and self.lines):
            raise ValueError("a changed quote needs ref and lines")
        if self.text and not (self.ref and (self.change or self.reverted)):
            raise ValueError("a quote that is spelt anew needs ref, and change or reverted")
        return self


class Findings(Input):
    findings: list[Finding] = Field(max_length=limits.FINDINGS)
    repo: Label | None = None
    commit: Label | None = None
    urgent: bool = Field(False, description="Apply it before any claim that is sent after it")
    committed_at: Moment | None = Field(
        None, description="The time of `commit`. With it, what a later commit showed is kept"
    )
    follows: list[CommitId] = Field(
        [],
        max_length=limits.FINDINGS,
        description="Those of the quotes' `verified_commit` that git shows `commit` to follow",
    )

    def is_behind(self, commit: str | None, committed_at: datetime | None) -> bool:
        """Whether a look at that commit may have seen a later state of the branch than this."""
        if not (self.commit and self.committed_at and committed_at):
            return False
        return self.committed_at <= committed_at and commit not in (self.commit, *self.follows)
