"""Field types for callers' text and times, with the checks that every input shares."""

import re
from collections.abc import Callable, Collection
from datetime import UTC, datetime
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field

from wikifact.domain import limits

_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")
_STRIP = AfterValidator(str.strip)


def storable(value: str) -> str:
    """The text with plain line ends and no byte-order mark, if PostgreSQL can hold it."""
    if found := _UNSTORABLE.search(value):
        what = "a NUL byte" if found.group() == "\x00" else "a lone surrogate"
        raise ValueError(f"holds {what} at character {found.start() + 1}; send plain text")
    return value.replace("\ufeff", "").replace("\r\n", "\n").replace("\r", "\n")


def lower_case(value: object) -> object:
    """For a word of a fixed set, which a model or a loose client may spell in any case."""
    return value.strip().lower() if isinstance(value, str) else value


ANY_CASE = BeforeValidator(lower_case)


def _clean(value: object) -> object:
    if not isinstance(value, str):
        return value
    # A quote keeps the indentation of its first line, which is part of what it shows.
    text = storable(value).rstrip().lstrip("\n")
    if not text:
        raise ValueError("is empty")
    return text


def _zoned(moment: datetime) -> datetime:
    if not 1900 <= moment.year <= 9000:
        raise ValueError("is not a plausible time")
    return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)


_CLEAN = BeforeValidator(_clean)

ClaimText = Annotated[str, Field(max_length=limits.CLAIM_CHARS), _CLEAN, _STRIP]
QueryText = Annotated[str, Field(max_length=limits.QUERY_CHARS), _CLEAN, _STRIP]
PromptText = Annotated[str, Field(max_length=limits.PROMPT_CHARS), _CLEAN, _STRIP]
QuoteText = Annotated[str, Field(max_length=limits.QUOTE_CHARS), _CLEAN]
ContextText = Annotated[str, Field(max_length=limits.CONTEXT_CHARS), _CLEAN]
DiffText = Annotated[str, Field(max_length=limits.DIFF_CHARS), _CLEAN]
LeadsText = Annotated[str, Field(max_length=limits.LEADS_CHARS), _CLEAN]
RefText = Annotated[str, Field(max_length=limits.REF_CHARS), _CLEAN, _STRIP]
Label = Annotated[str, Field(max_length=limits.LABEL_CHARS), _CLEAN, _STRIP]
Moment = Annotated[datetime, AfterValidator(_zoned)]


def one_line(text: str) -> str:
    return " ".join(text.split())


def same_words(one: str, other: str) -> bool:
    return one.casefold().rstrip(".") == other.casefold().rstrip(".")


def now() -> datetime:
    return datetime.now(UTC)


def rewritten(value: Any, change: Callable[[str], str], spared: Collection[str] = ()) -> Any:
    """Keys are left alone, and so is a string that stands directly under a `spared` one."""
    match value:
        case str():
            return change(value)
        case list():
            return [rewritten(item, change, spared) for item in value]
        case dict():
            return {
                name: item
                if name in spared and isinstance(item, str)
                else rewritten(item, change, spared)
                for name, item in value.items()
            }
    return value
