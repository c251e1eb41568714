"""A document to ingest, and the statements found in it."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator
from pydantic.json_schema import SkipJsonSchema

from wikifact.domain import limits
from wikifact.domain.evidence import in_sync_folder
from wikifact.domain.fields import ClaimText, Label, Moment, RefText, one_line, storable
from wikifact.domain.inputs import LIST, Conversation, Input, check_not_future
from wikifact.domain.repos import repo_name
from wikifact.errors import InvalidInput

ASCIIDOC = (".adoc", ".asciidoc")
SKIPPED, UNCITED = "skipped: ", "no claim cites lines "
_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")
_RANGE = re.compile(r"([1-9][0-9]{0,8})(?:-([1-9][0-9]{0,8}))?")

Reason = Literal[
    "comment", "deleted", "example", "fragment", "history", "merged cells", "navigation",
    "not decided", "program", "side section", "talk", "too deep", "too long", "unresolved",
]  # fmt: skip


@dataclass(frozen=True)
class Statement:
    # Stands alone: it names its subject, which the quote may leave to a heading.
    claim: str
    # The document's own characters, from `line` (counted from 1) on.
    quote: str
    line: int
    # The headings above it, one a line and outermost first.
    context: str = field(default="", kw_only=True)


@dataclass(frozen=True)
class Skipped:
    """A passage that gave no claim, or that a claim leaves out."""

    reason: Reason
    line: int
    last_line: int


def describe_skipped(skipped: Iterable[Skipped]) -> str:
    counts = Counter(passage.reason for passage in skipped).most_common()
    return SKIPPED + ", ".join(f"{count} {reason}" for reason, count in counts) if counts else ""


def without_passages(reason: str) -> str:
    """An ingest's reason, less its notes for an agent that may go on to read what was skipped."""
    return "; ".join(one for one in reason.split("; ") if not one.startswith((SKIPPED, UNCITED)))


def check_format(name: str) -> None:
    """Read as Markdown, AsciiDoc's comments and conditions would become facts."""
    if name.strip().lower().removesuffix(".txt").endswith(ASCIIDOC):
        raise InvalidInput("AsciiDoc is not read; convert the document to Markdown first")


def _path(name: str) -> str:
    if len(name) > limits.NAME_CHARS:
        raise ValueError(f"is over the limit of {limits.NAME_CHARS:,} characters")
    if in_sync_folder(name):
        raise ValueError("is in .wikifact/, the wiki's own output; `wikifact sync` reads that")
    return name.replace("\\", "/").removeprefix("./") or name


def _repo(given: str) -> str:
    return repo_name(given) or given


def lines_of(text: str) -> list[str]:
    """With their ends. Only CR and LF end a line, as in editors and git."""
    return _LINE.findall(text.removeprefix("\ufeff"))


def _line_range(given: object) -> str:
    found = _RANGE.fullmatch(str(given).replace(" ", ""))
    if not found or int(found[2] or found[1]) < int(found[1]):
        raise ValueError("is no range of lines; give one as FIRST-LAST, counted from 1")
    return found[0]


class DrawnClaim(Input):
    claim: ClaimText
    lines: Annotated[str, BeforeValidator(_line_range)] = Field(description="40-52")

    def cut_from(self, lines: list[str]) -> Statement:
        """Raises ValueError. Blank lines at either end are left out."""
        first, _, last = self.lines.partition("-")
        span = range(int(first) - 1, int(last or first))
        if span.stop > len(lines):
            raise ValueError(f"goes past the end of the document, whose last line is {len(lines)}")
        quote = "".join(lines[span.start : span.stop]).strip()
        if not quote:
            raise ValueError("is blank; cite the lines that show the claim")
        if len(quote) > limits.QUOTE_CHARS:
            raise ValueError(f"is over the limit of {limits.QUOTE_CHARS:,} characters")
        return Statement(one_line(self.claim), quote, next(n + 1 for n in span if lines[n].strip()))


class Document(Input):
    name: Annotated[RefText, AfterValidator(_path)] = Field(description="Path or title")
    text: Annotated[str, Field(max_length=limits.DOCUMENT_CHARS), AfterValidator(storable)]
    repo: Annotated[Label, AfterValidator(_repo)] | None = None
    observed_at: Moment | None = Field(None, description="When last changed")
    complete: bool = Field(True, description="The whole text: what it no longer says is doubted")
    branch: Label | None = None
    commit: Label | None = None
    checked: bool = Field(False, description="The text is its file's, on the default branch")
    batch: Label | None = Field(
        None, description="Shared by documents ingested together, which never retire each other"
    )
    claims: Annotated[list[DrawnClaim], Field(max_length=limits.DRAWN_CLAIMS), LIST] = Field(
        [], description="Yours, from skipped lines"
    )
    conversation: SkipJsonSchema[Conversation] = None

    @model_validator(mode="after")
    def _already_seen(self) -> Self:
        check_not_future(self.observed_at)
        return self

    @model_validator(mode="after")
    def _claims_cite_its_lines(self) -> Self:
        lines = lines_of(self.text) if self.claims else []
        for position, drawn in enumerate(self.claims):
            try:
                drawn.cut_from(lines)
            except ValueError as error:
                raise ValueError(f"claims.{position}.lines ({drawn.lines}) {error}") from None
        return self
