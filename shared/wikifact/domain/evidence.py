"""Evidence: a quote, where and when it was seen, and whether two quotes are from one place."""

import posixpath
import re
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator

from wikifact.domain.fields import (
    ContextText,
    Label,
    Moment,
    QuoteText,
    RefText,
    lower_case,
    one_line,
)
from wikifact.domain.repos import same_repo

Kind = Literal["file", "command", "url", "user", "document"]

# `wikifact sync` keeps facts here, so whatever it holds is the wiki's own output.
SYNC_FOLDER = ".wikifact"

_LINE_SUFFIX = re.compile(r"(:\d+(-\d+|:\d+)?|#L\d+(-L?\d+)?)$")

_LINE = re.compile(r"(?::|#L)(\d{1,9})(?:-L?\d+|:\d+)?$")
_ABSOLUTE = re.compile(r"[/~]|[A-Za-z]:/")
# A folder such as shop-1.4.2.dist-info takes a new name with each release.
_RELEASE = re.compile(r"(?<=\w)-\d+(?:\.\d+)+[^/]*(?=/)")


class Evidence(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    kind: Kind
    ref: RefText = Field(description="path:line, the command, the URL, or where it was said")
    text: QuoteText = Field(description="The exact quote")
    observed_at: Moment | None = Field(None, description="ISO time; default now")
    repo: Label | None = None
    branch: Label | None = None
    commit: Label | None = None
    # The caller's side fills these in when it reads the file. An agent is not shown them.
    checked: bool = Field(False, description="The quote was found in its file")
    symbol: Label | None = Field(None, description="The enclosing key or definition, dotted")
    context: ContextText | None = Field(None, description="The enclosing headers, outermost first")

    @model_validator(mode="before")
    @classmethod
    def _was_read(cls, given: object) -> object:
        if isinstance(given, dict) and given.get("kind") == "file" and given.get("text") is None:
            raise ValueError(
                "has no text, and the gateway reads no files; quote the lines in text, or send"
                " it through `wikifact submit` or `wikifact mcp`, which read them for you"
            )
        return given

    _any_case = field_validator("kind", mode="before")(lower_case)

    @field_validator("observed_at", "repo", "branch", "commit", "symbol", "context", mode="before")
    @classmethod
    def _blank_is_absent(cls, value: object) -> object:
        return None if value == "" else value

    @property
    def quote(self) -> str:
        """The words alone: two pieces with equal quotes are the same evidence."""
        return one_line(self.text).casefold()

    @property
    def source(self) -> str:
        """The place without its line: two quotes from one source are not independent."""
        return _LINE_SUFFIX.sub("", self.ref).removeprefix("./")


def in_a_file(piece: Evidence) -> bool:
    return piece.kind in ("file", "document")


def in_sync_folder(path: str) -> bool:
    return SYNC_FOLDER in path.replace("\\", "/").lower().split("/")[:-1]


def path_of(piece: Evidence) -> str:
    return _RELEASE.sub("", piece.source.replace("\\", "/"))


def first_line(piece: Evidence) -> int | None:
    found = _LINE.search(piece.ref)
    return int(found[1]) if found else None


def other_repo(one: Evidence, other: Evidence) -> bool:
    """Evidence with no repository matches any."""
    return bool(one.repo and other.repo and not same_repo(one.repo, other.repo))


def same_file(one: Evidence, other: Evidence) -> bool:
    if not (in_a_file(one) and in_a_file(other)) or other_repo(one, other):
        return False
    shorter, longer = sorted((path_of(one), path_of(other)), key=len)
    return shorter == longer or bool(_ABSOLUTE.match(longer) and longer.endswith(f"/{shorter}"))


def same_document(one: Evidence, other: Evidence) -> bool:
    both = one.kind == other.kind == "document"
    return both and one.source == other.source and not other_repo(one, other)


def other_package(one: Evidence, other: Evidence) -> bool:
    """Another repository, or a file of the same name in another folder."""
    if other_repo(one, other):
        return True
    named_alike = posixpath.basename(path_of(one)) == posixpath.basename(path_of(other))
    return in_a_file(one) and in_a_file(other) and named_alike and not same_file(one, other)


def same_symbol(one: Evidence, other: Evidence) -> bool:
    """One definition or key, or one inside the other."""
    if not (one.symbol and other.symbol):
        return False
    outer, inner = sorted((one.symbol, other.symbol), key=len)
    return inner == outer or inner.startswith(f"{outer}.")


def shares_a_line(one: Evidence, other: Evidence) -> bool:
    return same_file(one, other) and not lines_of(one.text).isdisjoint(lines_of(other.text))


def lines_of(text: str) -> set[str]:
    return {" ".join(line.split()) for line in text.split("\n") if line.strip()}
