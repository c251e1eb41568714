"""The list under a page's `## Sources`: each item is a name, and the day that it was read."""

import re
from collections.abc import Iterable

from wikifact.domain.text import now, one_line
from wikifact.pages.inputs import SectionEdit

HEADING = "Sources"
_DATE = r"\d{4}[-/.]\d\d?[-/.]\d\d?"
_DATED = re.compile(
    rf"^{_DATE} ?[-\u2013\u2014:] | ?\([^()]{{0,30}}{_DATE}[^()]{{0,30}}\)$"
    rf"|(?:,| [-\u2013\u2014]) {_DATE}$"
)
_MARKUP = re.compile(r"[\[\]{}<>*`~!&\\]|^[-#+]")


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
