"""The two kinds of JSON line in a diff: a block's header, and a conflict."""

import json
import re
from datetime import UTC, datetime
from difflib import get_close_matches
from typing import Annotated, Any, Literal, Self, TypeVar

from pydantic import BeforeValidator, Field, ModelWrapValidatorHandler, model_validator

from wikifact.domain.inputs import OPTIONAL, Input
from wikifact.domain.text import Label, Moment, QuoteText
from wikifact.domain.validation import build
from wikifact.errors import InvalidInput
from wikifact.pages.inputs import NewConflict
from wikifact.pages.names import Slug

M = TypeVar("M", bound=Input)
_MISSPELT = 0.75
_FIELDS = 50
_YEAR_FIRST = re.compile(r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)")
_YEAR_OR_MONTH = re.compile(r"(\d{4})(?:[-/.](\d\d?))?")


def _lower(value: object) -> object:
    return value.strip().lower() if isinstance(value, str) else value


def _year_or_month(value: object) -> re.Match[str] | None:
    return _YEAR_OR_MONTH.fullmatch(value.strip()) if isinstance(value, str) else None


def _date(value: object) -> datetime | None:
    """Not left to pydantic, which reads 2025 as seconds since 1970."""
    text = str(value).strip()
    if text.lower() in ("", "unknown", "n/a"):
        return None
    try:
        if found := _year_or_month(value):
            return datetime(int(found[1]), int(found[2] or 1), 1, tzinfo=UTC)
        if found := _YEAR_FIRST.fullmatch(text):
            text = f"{found[1]}-{found[2]:0>2}-{found[3]:0>2}"
        return datetime.fromisoformat(text)
    except ValueError:
        raise ValueError("must be a date such as 2025-06-15 or 2025-06, or be left out") from None


Text = Annotated[Label | None, OPTIONAL]
Date = Annotated[Moment | None, BeforeValidator(_date)]


class Header(Input):
    action: Annotated[Literal["create", "upsert", "append"], BeforeValidator(_lower)] = "upsert"
    page: Slug
    title: Text = None
    section: Text = None
    mode: Annotated[Literal["append", "replace"], BeforeValidator(_lower)] = "append"
    source: Text = Field(None, description="A name to list under the page's Sources")

    @property
    def replaces(self) -> bool:
        """As in KiroGraph, only an upsert has a mode."""
        return self.action == "upsert" and self.mode == "replace"

    @model_validator(mode="after")
    def _replaces_a_section(self) -> Self:
        if self.replaces and not self.section:
            raise ValueError("mode replace needs a section")
        return self


class Dispute(Input):
    page: Slug
    section: Text = None
    existing: QuoteText
    incoming: QuoteText
    source: Text = None
    existingDate: Date = None
    incomingDate: Date = None
    # How many of the year and the month are all that existingDate gives.
    _vague_parts: int = 0

    @model_validator(mode="wrap")
    @classmethod
    def _notes_a_vague_date(cls, given: Any, read: ModelWrapValidatorHandler[Self]) -> Self:
        dispute = read(given)
        if isinstance(given, dict) and (found := _year_or_month(given.get("existingDate"))):
            dispute._vague_parts = 2 if found[2] else 1
        return dispute

    @property
    def dates_overlap(self) -> bool:
        """2025-06-15 may be before a claim of 2025-06, which is stored as its first day."""
        if not (self._vague_parts and self.existingDate and self.incomingDate):
            return False
        existing, incoming = self.existingDate.timetuple(), self.incomingDate.timetuple()
        return existing[: self._vague_parts] == incoming[: self._vague_parts]

    def conflict(self, page: str) -> NewConflict:
        return NewConflict(
            **self.model_dump(include={"section", "existing", "incoming", "source"}),
            page=page,
            existing_date=self.existingDate,
            incoming_date=self.incomingDate,
        )


def read_line(model: type[M], line: str) -> M:
    """Models add fields of their own, which are dropped. A misspelt field is named instead."""
    try:
        # Pairs, because a dict would hide a field that is given twice.
        pairs = json.loads(line, object_pairs_hook=tuple)
    except json.JSONDecodeError as error:
        raise InvalidInput(
            f"it is not one line of valid JSON ({error.msg}, column {error.colno})"
        ) from None
    except (ValueError, RecursionError):
        raise InvalidInput("it holds too long a number, or is nested too deeply") from None
    if not isinstance(pairs, tuple):
        raise InvalidInput("it must be a JSON object")
    if len(pairs) > _FIELDS:
        raise InvalidInput(f"it has over {_FIELDS} fields")
    known = {name.lower(): name for name in model.model_fields} | {"sourcename": "source"}
    fields: dict[str, object] = {}
    for written, value in pairs:
        plain = written.lower().replace("_", "")[:100]
        if known.get(plain) in fields:
            raise InvalidInput(f"{known[plain]} is given twice")
        # `sources` and `sourceDate` are no slips of the pen.
        misspelt = not plain.startswith("source") and get_close_matches(plain, known, 1, _MISSPELT)
        if value is not None and (plain in known or misspelt):
            fields[known.get(plain, written)] = value
    return build(model, fields)
