"""Evidence: a quote, and where and when it was seen."""

import re
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator

from wikifact.domain.fields import ContextText, Label, Moment, QuoteText, RefText, one_line

Kind = Literal["file", "command", "url", "user", "document"]

_LINE_SUFFIX = re.compile(r"(:\d+(-\d+|:\d+)?|#L\d+(-L?\d+)?)$")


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

    @field_validator("kind", mode="before")
    @classmethod
    def _any_case(cls, value: object) -> object:
        return value.strip().lower() if isinstance(value, str) else value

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
