"""Divides a document into sections whose claims fit in one reply. No text is left out."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

# In bytes, which follow tokens more closely than characters do. A reply quotes the text and says
# it again, so it can be three times as long.
SECTION_BYTES = 9_000
OPENING_CHARS = 600
_HEADING = re.compile(r"^(#{1,6}) .{1,200}|^\w.{0,200}(?=\n([=~^-])\2{2,}$)", re.MULTILINE)
_FENCED = re.compile(r"^```.*?(?:^```|\Z)", re.MULTILINE | re.DOTALL)
_BREAKS = (r"\n(?=#{1,6} |.{1,200}\n[=~^-]{3})", r"\n\n", r"\n", r"[.。]\s?", r"\s")


@dataclass(frozen=True)
class Section:
    text: str
    # Context for every section but the first: the title and status, and the headings above it.
    opening: str = ""
    headings: str = ""


def sections(text: str) -> Iterator[Section]:
    prose = _FENCED.sub(lambda code: " " * len(code.group()), text)
    above: dict[int, str] = {}
    start = 0
    while start < len(text):
        end = start + _length(text[start : start + SECTION_BYTES + 1])
        opening = text[:OPENING_CHARS] if start else ""
        yield Section(text[start:end], opening, "\n".join(above.values()))
        for heading in _HEADING.finditer(prose, start, end):
            level = len(heading[1]) if heading[1] else "=-~^".index(heading[2]) + 1
            above = {outer: line for outer, line in above.items() if outer < level}
            above[level] = heading.group()
        start = end


def _length(rest: str) -> int:
    """Up to the best break in the later two thirds of what fits."""
    fits = rest.encode(errors="replace")[:SECTION_BYTES].decode(errors="ignore")
    if len(fits) < len(rest):
        for pattern in _BREAKS:
            if found := list(re.compile(pattern).finditer(fits, len(fits) // 3)):
                return found[-1].end()
    return len(fits)
