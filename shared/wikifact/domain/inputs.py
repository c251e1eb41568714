"""What callers send. MCP, REST and the CLI all validate through these models."""

import json
import re
from datetime import datetime, timedelta
from typing import Annotated, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    field_validator,
    model_validator,
)

from wikifact.domain import limits, scopes
from wikifact.domain.evidence import Evidence
from wikifact.domain.facts import Mark, Status
from wikifact.domain.fields import (
    ClaimText,
    Label,
    Moment,
    PromptText,
    QueryText,
    RefText,
    now,
    storable,
)
from wikifact.domain.ids import Id

_CLOCK_SKEW = timedelta(minutes=5)
_LARGEST_VERSION = 2**31 - 1


def _as_list(value: object) -> object:
    """Loose clients send a list as a JSON string, or its one item bare."""
    if isinstance(value, str) and re.match(r'\s*(\{|\[\s*["{\]])', value):
        try:
            value = json.loads(value)
        except (ValueError, RecursionError):
            raise ValueError("is a string that is not valid JSON; send a list") from None
    if value is None or value == "":
        return []
    return value if isinstance(value, list | tuple) else [value]


def _blank_is_absent(value: object) -> object:
    return None if isinstance(value, str) and not value.strip() else value


def _end_of_day(value: object) -> object:
    if isinstance(value, str):
        if re.fullmatch(r"\d{4}-\d\d-\d\d", value):
            return f"{value}T23:59:59.999999Z"
        # An unescaped + in a URL arrives as a space.
        return re.sub(r"(?<=:\d\d)(\.\d+)? (\d\d:\d\d)$", r"\1+\2", value) or None
    return value


def _plain_path(path: str | None) -> str | None:
    if path and len(path) > limits.PATH_CHARS:
        raise ValueError(f"is over the limit of {limits.PATH_CHARS} characters")
    return scopes.plain_path(path or "") or None


LIST = BeforeValidator(_as_list)
OPTIONAL = BeforeValidator(_blank_is_absent)
AsOf = Annotated[Moment | None, BeforeValidator(_end_of_day)]
Conversation = Annotated[Label | None, OPTIONAL, Field(description="Set by hooks")]
EvidenceList = Annotated[list[Evidence], Field(max_length=limits.EVIDENCE_ITEMS), LIST]
Glob = Annotated[Label, AfterValidator(scopes.checked_glob)]
Scope = Annotated[
    list[Glob], Field(max_length=limits.SCOPE_GLOBS), LIST, AfterValidator(scopes.tidied)
]
PathFilter = Annotated[RefText | None, OPTIONAL, AfterValidator(_plain_path)]


def _check_evidence(evidence: list[Evidence]) -> None:
    if sum(len(piece.text) for piece in evidence) > limits.EVIDENCE_CHARS:
        raise ValueError(
            f"evidence is over {limits.EVIDENCE_CHARS:,} characters in all;"
            " quote only the lines that show the claim"
        )
    for piece in evidence:
        check_not_future(piece.observed_at)


def check_not_future(observed_at: datetime | None) -> None:
    if observed_at and observed_at > now() + _CLOCK_SKEW:
        raise ValueError(
            f"observed_at {observed_at:%Y-%m-%dT%H:%MZ} lies in the future;"
            " give its time zone, or leave it out to mean now"
        )


class Input(BaseModel):
    model_config = ConfigDict(extra="forbid")


class Submission(Input):
    claim: ClaimText = Field(description="One lasting fact that names its subject")
    evidence: EvidenceList = []
    query: Annotated[QueryText | None, OPTIONAL] = Field(
        None, description="The search that missed it"
    )
    corrects: Annotated[Id | None, OPTIONAL] = Field(None, description="Id of the wrong fact")
    retracts: Annotated[Id | None, OPTIONAL] = Field(
        None, description="Id to withdraw; the claim says why"
    )
    rests_on: Annotated[list[Id], Field(max_length=limits.PREMISES), LIST] = Field(
        [], description="Ids of its premises"
    )
    key: Annotated[Label | None, OPTIONAL] = Field(None, description="Makes a retry safe")
    learned_from: Annotated[RefText | None, OPTIONAL] = Field(
        None, description="The task that taught it"
    )
    whole: bool = Field(False, description="Never split it")
    conversation: Conversation = None
    scope: Scope = Field([], description="Only in these folders or globs")

    @field_validator("claim", mode="before")
    @classmethod
    def _no_document(cls, claim: object) -> object:
        if isinstance(claim, str) and len(storable(claim).strip()) > limits.CLAIM_CHARS:
            raise ValueError(
                f"is over the limit of {limits.CLAIM_CHARS:,} characters;"
                " send one fact a claim, or the whole text to ingest"
            )
        return claim

    @model_validator(mode="after")
    def _coherent(self) -> Self:
        if self.corrects and self.retracts:
            raise ValueError("send corrects (there is a new value) or retracts, not both")
        _check_evidence(self.evidence)
        return self


class ImportedFact(Input):
    text: ClaimText
    key: Label | None = None
    evidence: EvidenceList = []
    rests_on: Annotated[list[Label], Field(max_length=limits.PREMISES), LIST] = Field(
        [], description="Keys of other facts in this import"
    )
    unverified: bool = Field(False, description="Nobody has checked it, so it waits for a reader")
    scope: Scope = Field([], description="Only in these folders or globs")

    @model_validator(mode="after")
    def _coherent(self) -> Self:
        _check_evidence(self.evidence)
        return self


class Import(Input):
    facts: list[ImportedFact] = Field(min_length=1, max_length=limits.IMPORT_FACTS)

    @model_validator(mode="after")
    def _keys_resolve(self) -> Self:
        keys: set[str] = set()
        for position, fact in enumerate(self.facts):
            if fact.key in keys:
                raise ValueError(f"facts.{position} repeats the key of an earlier fact")
            if fact.key:
                keys.add(fact.key)
        for position, fact in enumerate(self.facts):
            for key in fact.rests_on:
                if key not in keys or key == fact.key:
                    raise ValueError(f"facts.{position} rests on {key!r}, no other fact's key")
        return self


class Search(Input):
    q: QueryText
    limit: int = Field(5, ge=1, le=limits.SEARCH_HITS)
    path: PathFilter = Field(None, description="A file or folder that facts cite or have in scope")
    history: bool = Field(False, description="Include old versions and retired facts")
    as_of: AsOf = Field(
        None, description="Search the wiki as it stood then. A date means that day's end, UTC"
    )
    deep: bool = Field(False, description="Rerank the best hits: slower and more exact")
    log: bool = Field(True, description="Log a gap if nothing relevant is found. Hooks send false")
    quotes: bool = Field(
        False,
        description="For a caller with the files: add the hits' quotes, and waiting facts."
        " It says itself what it served",
    )


class LongSearch(Search):
    """By a text that may be too long for a URL. It is never logged as a gap."""

    q: PromptText
    error: bool = Field(False, description="q is a failed command's output: find who quotes it")


class Cursor(Input):
    limit: int = Field(100, ge=1, le=limits.PAGE_FACTS)
    cursor: Annotated[str | None, Field(pattern=r"^[0-9]{1,18}$"), OPTIONAL] = Field(
        None, description="The previous page's next"
    )


class Listing(Cursor):
    status: Annotated[Status | Literal["all"] | None, OPTIONAL] = None
    path: PathFilter = Field(None, description="A file or folder that facts cite or have in scope")


class Keep(Input):
    keep: Literal["this", "both"] = Field(description="this: its rivals are retired")


class Retraction(Input):
    reason: ClaimText = Field(description="Why it no longer holds; kept in its history")
    if_version: int | None = Field(
        None, ge=1, le=_LARGEST_VERSION, description="Refuse if the fact has another version by now"
    )


class Reversion(Input):
    version: int | None = Field(
        None,
        ge=1,
        le=_LARGEST_VERSION,
        description="Default: a retired fact's last version, or a live fact's last but one",
    )
    reason: ClaimText | None = None


class Browsing(Input):
    q: QueryText | None = None
    status: Status | Mark | Literal["live", "all", "never served"] = "live"
    source: Label | None = None
    as_of: AsOf = None
    page: int = Field(1, ge=1, le=1_000_000)
