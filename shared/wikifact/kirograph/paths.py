"""Tells a `source` that names a file from one that is the text itself, without a look at disk."""

import re

from wikifact.domain import limits

_ROOTED = re.compile(r"(?:~|\.{1,2}|[A-Za-z]:|file:)?[/\\]")
_EXTENSION = re.compile(r"[^\s.]\.[A-Za-z][A-Za-z0-9]{0,7}$")
_URL = re.compile(r"https?://\S+", re.IGNORECASE)


def could_be_path(source: str) -> bool:
    return "\n" not in source.strip() and len(source) <= limits.NAME_CHARS


def is_url(source: str) -> bool:
    return bool(_URL.fullmatch(source.strip()))


def reads_as_path(source: str) -> bool:
    """`docs/My notes.md` does; `/health returns 200` and `See docs/api.md` do not."""
    if not could_be_path(source) or not (words := source.split()):
        return False
    first, has_extension = words[0], bool(_EXTENSION.search(words[-1]))
    has_slash = "/" in first or "\\" in first
    if len(words) == 1:
        return has_extension or bool(_ROOTED.match(first)) or (has_slash and first.isascii())
    # A sentence may begin with one path and end with another.
    return has_slash and has_extension and len(words) <= 4 and not _EXTENSION.search(first)
