"""A document to ingest, and the statements found in it."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from wikifact.domain import limits
from wikifact.domain.evidence import in_sync_folder
from wikifact.domain.fields import Label, Moment, RefText, storable
from wikifact.domain.inputs import Input, check_not_future
from wikifact.domain.repos import repo_name
from wikifact.errors import InvalidInput

ASCIIDOC = (".adoc", ".asciidoc")

Reason = Literal[
    "comment", "deleted", "example", "fragment", "merged cells", "navigation", "not decided",
    "program", "side section", "talk", "too deep", "too long", "unresolved",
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
    return (
        "skipped: " + ", ".join(f"{count} {reason}" for reason, count in counts) if counts else ""
    )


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


class Document(Input):
    name: Annotated[RefText, AfterValidator(_path)] = Field(description="Its path, or its title")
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

    @model_validator(mode="after")
    def _already_seen(self) -> Self:
        check_not_future(self.observed_at)
        return self
