"""A document to ingest, and the statements found in it."""

from dataclasses import dataclass
from typing import Annotated, Self

from pydantic import AfterValidator, Field, model_validator

from wikifact.domain import limits
from wikifact.domain.fields import Label, Moment, RefText, storable
from wikifact.domain.inputs import Input, check_not_future
from wikifact.domain.repos import repo_name


@dataclass(frozen=True)
class Statement:
    # Stands alone: it names its subject, which the quote may leave to a heading.
    claim: str
    # The document's own characters, from `line` (counted from 1) on.
    quote: str
    line: int


def _path(name: str) -> str:
    if len(name) > limits.NAME_CHARS:
        raise ValueError(f"is over the limit of {limits.NAME_CHARS:,} characters")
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
