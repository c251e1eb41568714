"""A page's sources: what names one, and their list under `## Sources`."""

import re
from collections.abc import Iterable

from wikifact.domain import limits
from wikifact.domain.fields import now, one_line
from wikifact.domain.pages import SectionEdit

HEADING = "Sources"
_DATE = r"\d{4}[-/.]\d\d?[-/.]\d\d?"
_DATED = re.compile(
    rf"^{_DATE} ?[-\u2013\u2014:] | ?\([^()]{{0,30}}{_DATE}[^()]{{0,30}}\)$"
    rf"|(?:,| [-\u2013\u2014]) {_DATE}$"
)
_MARKUP = re.compile(r"[\[\]{}<>*`~!&\\]|^[-#+]")

_ROOTED = re.compile(r"(?:~|\.{1,2}|[A-Za-z]:|file:)?[/\\]")
_EXTENSION = re.compile(r"[^\s.]\.[A-Za-z][A-Za-z0-9]{0,7}$")
_URL = re.compile(r"https?://\S+", re.IGNORECASE)


def source_names(items: Iterable[str]) -> list[str]:
    """A source that was read on several days counts once."""
    names = (_DATED.sub("", item).strip("` ") for item in items)
    return list(dict.fromkeys(filter(None, names)))


def credit(name: str) -> SectionEdit:
    text = one_line(name)
    if _MARKUP.search(text):
        ticks = fence_for(text, 1)
        text = f"{ticks} {text} {ticks}"
    return SectionEdit(heading=HEADING, text=f"- {text} ({now():%Y-%m-%d})", once=True)


def fence_for(text: str, least: int = 3) -> str:
    """Backticks that nothing in the text can close."""
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])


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
