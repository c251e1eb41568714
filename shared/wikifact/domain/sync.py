"""The files of `.wikifact/`, and what a sync tells the wiki of them.

docs/reference/sync-format.md has the format.

It is a stored format: every later release must read version 1.
"""

import hashlib
import json
import re
from collections import deque
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from typing import Annotated, Literal, Self, get_args

from pydantic import AfterValidator, BaseModel, Field, model_validator

from wikifact.domain import limits
from wikifact.domain.evidence import Evidence, Kind
from wikifact.domain.facts import Fact, Reference, Status
from wikifact.domain.fields import (
    ClaimText,
    ContextText,
    Label,
    Moment,
    QuoteText,
    RefText,
    one_line,
    storable,
)
from wikifact.domain.ids import Id
from wikifact.domain.inputs import Glob, Input, Scope
from wikifact.domain.scopes import same_scope
from wikifact.domain.validation import build
from wikifact.domain.verification import CommitId
from wikifact.domain.views import RequestView
from wikifact.errors import InvalidInput

VERSION = 1
# Among a file's `written` texts, this one says that a sync deleted it.
DELETED = ""

_NAME = r"[0-9A-Za-z_][0-9A-Za-z_.-]{0,99}"
_NAME_CHARS = 12
_SECTIONS = ("evidence", "rests on", "scope")
_DETAILS = ("symbol", "repo")
_MERGE_MARKER = re.compile(r"(<{7,}|>{7,})( |$)")
_FENCE = re.compile(r"( *)(`{3,}|~{3,})[^`]*")
_ITEM = re.compile(r"[-*+]\s+(.*)")
_LINK = re.compile(rf"\[[^\]]*\]\((?:\./)?({_NAME})\.md\)(?::(.*))?")
_READS_AS_STRUCTURE = re.compile(r"[#<>\\]|---|```|~~~")
_LEAVES_THE_REPOSITORY = re.compile(r"^([/\\~]|[A-Za-z]:[/\\])|://|(^|[/\\])\.\.([/\\]|$)")

Name = Annotated[str, Field(pattern=rf"^{_NAME}$")]
Claim = Annotated[ClaimText, AfterValidator(one_line)]
PieceKey = tuple[str, str, str]


def is_name(text: str) -> bool:
    return re.fullmatch(_NAME, text) is not None


def piece_key(piece: Evidence) -> PieceKey:
    """Neither a line number nor the quote's spacing makes it another piece."""
    return piece.kind, piece.source, one_line(piece.text)


class Piece(Input):
    """Evidence without what differs between homes, or from day to day."""

    kind: Kind
    ref: RefText
    text: QuoteText
    symbol: Label | None = None
    # None: the repository that holds the file.
    repo: Label | None = None

    @model_validator(mode="after")
    def _stays_inside(self) -> Self:
        if self.kind == "file" and _LEAVES_THE_REPOSITORY.search(self.ref):
            raise ValueError("the path leads outside the repository; give it from the root")
        return self

    @property
    def key(self) -> PieceKey:
        return piece_key(self.as_evidence())

    def as_evidence(self) -> Evidence:
        return Evidence.model_construct(**dict(self))


class Premise(Input):
    name: Name
    # What it said when the fact was found to follow from it.
    claim: Claim | None = None


class Entry(Input):
    """What one file says."""

    claim: Claim
    evidence: list[Piece] = Field([], max_length=limits.EVIDENCE_ITEMS)
    rests_on: list[Premise] = Field([], max_length=limits.PREMISES)
    scope: Scope = Field([], description="Only in these folders or globs")

    @model_validator(mode="after")
    def _fits(self) -> Self:
        if sum(len(piece.text) for piece in self.evidence) > limits.EVIDENCE_CHARS:
            raise ValueError(f"evidence is over {limits.EVIDENCE_CHARS:,} characters in all")
        return self

    def states(self, fact: "Fact | SyncFact") -> bool:
        return self.claim == fact.text and same_scope(self.scope, fact.scope)


def name_for(entry: Entry, attempt: int = 0) -> str:
    """Two branches that choose one name have written the same bytes, so git merges them."""
    return hashlib.sha256(f"{attempt}\n{render(entry)}".encode()).hexdigest()[:_NAME_CHARS]


def render(entry: Entry) -> str:
    """Only the claim starts a line with someone's own words, and never with structure."""
    escape = "\\" if _READS_AS_STRUCTURE.match(entry.claim) else ""
    blocks = [f"---\nwikifact: {VERSION}\n---", escape + entry.claim]
    if entry.evidence:
        blocks += ["## Evidence", *map(_rendered_piece, entry.evidence)]
    if entry.rests_on:
        links = (
            f"- [{one.name}]({one.name}.md)" + (f": {one.claim}" if one.claim else "")
            for one in entry.rests_on
        )
        blocks += ["## Rests on", "\n".join(links)]
    if entry.scope:
        blocks += ["## Scope", "\n".join(f"- {_rendered_value(glob)}" for glob in entry.scope)]
    return "\n\n".join(blocks) + "\n"


def _rendered_piece(piece: Piece) -> str:
    fence = "`" * max(3, *(len(run) + 1 for run in re.findall("`*", piece.text)))
    fields = {piece.kind: piece.ref, "symbol": piece.symbol, "repo": piece.repo}
    items = [f"- {name}: {_rendered_value(value)}" for name, value in fields.items() if value]
    # Indented, so that a quoted merge marker is told from a real one.
    quote = [f"  {line}" if line else "" for line in (fence, *piece.text.split("\n"), fence)]
    return "\n".join([*items, "", *quote])


def _rendered_value(value: str) -> str:
    if value.isprintable() and "`" not in value:
        return f"`{value}`"
    return json.dumps(value, ensure_ascii=not value.isprintable())


def parse(text: str) -> Entry:
    """Raises InvalidInput, whose message starts with the line's number."""
    reader = _Reader()
    try:
        return reader.read(text)
    except (InvalidInput, ValueError) as error:
        raise InvalidInput(f"{reader.number}: {error}") from None


def parse_stored(text: str | None) -> Entry | None:
    """A purge may have cut through its structure."""
    with suppress(InvalidInput):
        return parse(text) if text else None
    return None


class _Scoped(Input):
    scope: Glob


@dataclass
class _Reader:
    number: int = 1
    lines: deque[tuple[int, str]] = field(default_factory=deque)
    claim: list[str] = field(default_factory=list)
    evidence: list[Piece] = field(default_factory=list)
    rests_on: list[Premise] = field(default_factory=list)
    scope: list[str] = field(default_factory=list)

    def read(self, text: str) -> Entry:
        for self.number, line in enumerate(re.split(r"\r\n?|\n", text), 1):
            if _MERGE_MARKER.match(line):
                raise ValueError("has a merge marker; resolve the conflict")
            self.lines.append((self.number, storable(line)))
        self.number = 1
        if self._peek() == "---":
            self._front_matter()
        start = self.lines[0][0] if self._peek() else self.number
        steps = {"evidence": self._piece, "rests on": self._premise, "scope": self._glob}
        step = self._claim
        while self._peek():
            line = self._next().strip()
            if not line.startswith("#"):
                step(line)
            elif (heading := line.strip("#: \t").lower()) in _SECTIONS:
                step = steps[heading]
            else:
                raise ValueError(
                    "the only headings are Evidence, Rests on and Scope; the claim is a paragraph"
                    " before them"
                )
        self.number = start
        lists = {"evidence": self.evidence, "rests_on": self.rests_on, "scope": self.scope}
        return build(Entry, {"claim": " ".join(self.claim), **lists})

    def _peek(self) -> str:
        """The next line that is not blank, or nothing at the end."""
        while self.lines and not self.lines[0][1].strip():
            self.lines.popleft()
        return self.lines[0][1].strip() if self.lines else ""

    def _next(self) -> str:
        self.number, line = self.lines.popleft()
        return line

    def _front_matter(self) -> None:
        self._next()
        fields = {}
        while self._peek() not in ("---", ""):
            name, _, value = self._next().partition(":")
            fields[name.strip()] = self.number, value.strip().strip("\"'")
        # A newer version may have other fields.
        self.number, version = fields.pop("wikifact", (self.number, str(VERSION)))
        if version != str(VERSION):
            newer = re.fullmatch("[1-9][0-9]{0,5}", version)
            raise ValueError(
                f"is in format {version}, and this WikiFact reads {VERSION}; upgrade it"
                if newer
                else f"the format's version must be a whole number, such as {VERSION}"
            )
        for self.number, _ in fields.values():
            raise ValueError(f"the front matter holds only `wikifact: {VERSION}`, and ends at ---")
        if not self._peek():
            raise ValueError("the front matter does not end; close it with ---")
        self._next()

    def _claim(self, line: str) -> None:
        if _FENCE.fullmatch(line):
            raise ValueError("a quote belongs under the heading ## Evidence")
        self.claim.append(line.removeprefix("\\"))

    def _piece(self, line: str) -> None:
        start, (kind, ref) = self.number, _field(line)
        if kind not in get_args(Kind):
            raise ValueError(f"expected - file: `PATH`, or another of {', '.join(get_args(Kind))}")
        given = {"kind": kind, "ref": _value(ref)}
        while (detail := _field(self._peek()))[0] in _DETAILS:
            self._next()
            given[detail[0]] = _value(detail[1])
        given["text"] = self._quote()
        self.number = start
        self.evidence.append(build(Piece, given))

    def _quote(self) -> str:
        if not (self._peek() and (opening := _FENCE.fullmatch(self._next().expandtabs(4)))):
            raise ValueError("expected the quote, between two lines of ```")
        start, indent, fence = self.number, len(opening[1]), opening[2]
        quote: list[str] = []
        while self.lines:
            line = self._next()
            if line.strip().startswith(fence) and not line.strip().strip(fence[0]):
                return "\n".join(quote)
            quote.append(line[:indent].lstrip(" ") + line[indent:])
        self.number = start
        raise ValueError(f"the quote does not end; close it with {fence}")

    def _premise(self, line: str) -> None:
        if not (link := _LINK.fullmatch(_item(line))):
            raise ValueError("expected a link to another fact of this folder: - [NAME](NAME.md)")
        said = (link[2] or "").strip() or None
        self.rests_on.append(build(Premise, {"name": link[1], "claim": said}))

    def _glob(self, line: str) -> None:
        if not (item := _item(line)):
            raise ValueError("expected a folder or glob: - `src/**`")
        self.scope.append(build(_Scoped, {"scope": _value(item)}).scope)


def _item(line: str) -> str:
    return found[1] if (found := _ITEM.fullmatch(line)) else ""


def _field(line: str) -> tuple[str, str]:
    name, _, value = _item(line).partition(":")
    return name.strip().lower(), value.strip()


def _value(written: str) -> str:
    if written.startswith('"'):
        try:
            return str(json.loads(written))
        except ValueError:
            raise ValueError("a value in double quotes must be a JSON string") from None
    return written.removeprefix("`").removesuffix("`")


class SyncedFile(BaseModel):
    """What the wiki remembers of one file. An undo leaves it, so that nothing is applied twice."""

    repo: str
    name: str
    fact_id: str
    # As it was last taken in. None: it is yet to reach the default branch, or was removed there.
    taken: str | None = None
    # What syncs have written since, oldest first. When one of these is merged, it is no news.
    written: list[str] = []
    # The default branch's tip at that time, or when it was first written.
    commit: str
    committed_at: datetime
    # Whether the fact came from the file.
    brought: bool = False


class SyncFact(BaseModel):
    """What a sync needs to know of a fact."""

    id: str
    text: str
    status: Status
    reason: str | None
    merged_into: str | None
    waits: bool
    undone: bool
    # A document's statement made it.
    ingested: bool = False
    # Evidence of versions before this one does not show the whole of its wording.
    worded_in: int
    # When it got its wording, if that was a correction.
    corrected_at: datetime | None
    created_at: datetime
    evidence: list[Reference]
    rests_on: list[str]
    scope: list[str]

    @classmethod
    def of(cls, fact: Fact) -> Self:
        return cls(
            id=fact.id,
            text=fact.text,
            status=fact.status,
            reason=fact.reason,
            merged_into=fact.replaced_by if fact.merged else None,
            waits=fact.waits,
            undone=(fact.retirement or "").startswith("undone by "),
            ingested=any(ref.kind == "document" for ref in fact.evidence[:1]),
            worded_in=fact.origin.version if fact.origin.cause == "refined" else 1,
            corrected_at=fact.origin.created_at if fact.origin.cause == "corrected" else None,
            created_at=fact.created_at,
            evidence=fact.references if fact.status == "active" else [],
            rests_on=sorted(fact.premises),
            scope=sorted(fact.scope),
        )


class SyncState(BaseModel):
    facts: list[SyncFact]
    files: list[SyncedFile]
    next: str | None = None


class Look(Input):
    """What the caller found of a quote on the default branch."""

    found: Literal["present", "vanished", "unanchored"]
    # Where it stands, or the `lines` that stand in its place.
    ref: RefText | None = None
    lines: QuoteText | None = None
    symbol: Label | None = None
    context: ContextText | None = None


class Committed(Input):
    """A file that the default branch has added, edited or removed."""

    name: Name
    commit: CommitId
    after: CommitId | None = Field(None, description="The `commit` that the wiki has for the file")
    entry: Entry | None = Field(None, description="None: it was removed")
    looks: list[Look | None] = Field([], description="One for each piece; null if it is no file's")
    removed_claim: Claim | None = None

    @model_validator(mode="after")
    def _each_was_looked_at(self) -> Self:
        if len(self.looks) != len(self.entry.evidence if self.entry else ()):
            raise ValueError("send one of looks for each piece of evidence")
        return self


class Written(Input):
    """A file that the caller is about to write."""

    name: Name
    fact_id: Id
    entry: Entry | None = Field(None, description="None: it is deleted")


class Sync(Input):
    repo: Label
    commit: CommitId = Field(description="The default branch's tip")
    committed_at: Moment
    committed: list[Committed] = Field([], max_length=limits.SYNC_BATCH)
    written: list[Written] = Field([], max_length=limits.SYNC_BATCH)


class Synced(BaseModel):
    # None: every file was refused.
    request: RequestView | None
    # By name, why a file was left out.
    refused: dict[str, str]
