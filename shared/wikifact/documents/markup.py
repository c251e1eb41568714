"""What every format is read into: a tree of blocks, whose inline markup has become words."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

from wikifact.domain.documents import Reason
from wikifact.domain.fields import one_line

# Marks in a block's text. The last three stand where something was left out.
CODE, END_CODE, LINK, END_LINK, UNRESOLVED, DELETED, COMMENT = "\x02\x03\x04\x05\x06\x07\x08"
MARKS = "\x02-\x08"
DEEPEST = 20
# Inline parsers take quadratic time, and no claim is near this long.
PARAGRAPH_CHARS = 10_000

_CODE = re.compile(f"{CODE}[^{CODE}{END_CODE}]*{END_CODE}")
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(f"[{_UNSPACED}]{{1,2}}|[^\\W{_UNSPACED}][^\\s{_UNSPACED}]*")
# Kinds of directives and admonitions, which the formats share.
_WARNINGS = ("warning", "caution", "danger", "attention", "important", "error")
_NOTES = ("note", "tip", "hint", "info", "admonition", "callout", "alert", "abstract", "success")
_CHANGES = {
    "deprecated": "Deprecated since",
    "versionchanged": "Changed in",
    "versionadded": "Added in",
    "versionremoved": "Removed in",
}
# Those of Sphinx's roles that may hold a bare number.
_OWN_ROLES = (
    "code", "command", "const", "data", "doc", "expr", "file", "guilabel", "kbd", "math", "obj",
    "option", "ref", "samp", "term",
)  # fmt: skip
ADMONITIONS = (*_WARNINGS, *_NOTES)

Kind = Literal[
    "heading", "text", "code", "row", "skipped",
    "bullets", "steps", "item", "table", "definition", "frame", "warning", "change",
]  # fmt: skip


@dataclass
class Block:
    kind: Kind
    # Its words, or a container's label. Lines end as they do in the source.
    text: str = ""
    start: int = 0
    end: int = 0
    children: list["Block"] = field(default_factory=list)
    # A heading's rank, or the number of the first step.
    level: int = 0
    language: str = ""
    # A row's cells, each after its column's header.
    cells: tuple[tuple[str, str], ...] = ()
    reason: Reason | None = None
    # A paragraph that is the whole of a note or a quotation.
    note: bool = False

    def walk(self) -> Iterator["Block"]:
        yield self
        for child in self.children:
            yield from child.walk()

    @property
    def span(self) -> tuple[int, int]:
        placed = [block for block in self.walk() if block.end] or [self]
        return min(block.start for block in placed), max(block.end for block in placed)


class Source:
    """A text and the offsets of its lines. Only CR and LF end a line, as in editors and git."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.starts = [0, *(end.end() for end in re.finditer(r"\r\n?|\n", text))]
        self.lines = re.split(r"\r\n?|\n", text)

    def number(self, offset: int) -> int:
        return bisect_right(self.starts, offset)

    def offset(self, index: int) -> int:
        return self.starts[index] if index < len(self.starts) else len(self.text)

    def place(self, content: str, index: int) -> tuple[int, int]:
        """Where this lies, from the line with this index on. Parsers strip margins and tabs."""
        spans = []
        for row, line in enumerate(content.split("\n"), index):
            first, at = self.offset(row), self.offset(row + 1)
            # From the right, as a margin may hold the same characters: "- - a", "1. 1 GB".
            for word in reversed(line.split()):
                if (found := self.text.rfind(word, first, at)) >= 0:
                    spans.append((at := found, found + len(word)))
        return (min(spans)[0], max(spans)[1]) if spans else (self.offset(index),) * 2


def skipped(reason: Reason, start: int, end: int) -> Block:
    return Block("skipped", "", start, end, reason=reason)


def framed(kind: str, title: str, children: list[Block]) -> Block:
    """An admonition, a tab or the like. A kind that is not known may qualify, so it is kept."""
    frame = Block("frame", title, children=children)
    if kind in ("example", "todo", "quote", "epigraph"):
        return skipped("example" if kind == "example" else "talk", *frame.span)
    if kind in _CHANGES:
        return Block("change", f"{_CHANGES[kind]} {title}".removesuffix(" since "), 0, 0, children)
    if bare(title).lower().strip(":!") in ADMONITIONS:
        frame.text = ""
    if kind in _WARNINGS:
        frame.kind = "warning"
    elif kind in ("experimental", "beta", "legacy", "outdated", "bug", "failure"):
        frame.text = title or kind.capitalize()
    return frame


def table(rows: list[Block], headers: list[str]) -> Block:
    for row in rows:
        named = zip(headers + [""] * len(row.children), row.children, strict=False)
        row.cells, row.children = tuple((name, words_of(cell)) for name, cell in named), []
    return Block("table", children=rows)


def words_of(block: Block) -> str:
    found = (UNRESOLVED if part.reason == "unresolved" else part.text for part in block.walk())
    return one_line(" ".join(found))


def code(text: str) -> str:
    return f"{CODE}{text}{END_CODE}"


def link(text: str) -> str:
    return f"{LINK}{text}{END_LINK}"


def script(mark: str, text: str) -> str:
    """A superscript or a subscript, as it is typed: 2^32."""
    return mark + (text if re.fullmatch(r"-?\w+|\W", bare(text)) else f"({text})")


def bare(text: str) -> str:
    """Without its marks, but for that of what is unresolved."""
    return one_line(re.sub(f"(?!{UNRESOLVED})[{MARKS}]", "", text))


def prose(text: str) -> str:
    """The text with each piece of code as one neutral word, so that no rule reads inside code."""
    return bare(_CODE.sub("CODE", text))


def word_count(text: str) -> int:
    return len(_WORD.findall(prose(text)))


def from_role(role: str, text: str) -> str:
    """A Sphinx role, which MyST has too: a cross-reference, or the name of something in code."""
    shown = re.sub(r"(?<=\S)\s+<[^<>]*>$", "", text)
    if role in ("pep", "rfc"):
        return f"{role.upper()} {shown}"
    if role in ("sup", "superscript", "sub", "subscript"):
        return script("^" if role.startswith("sup") else "_", text)
    if role in ("del", "strike", "sub-ref"):
        return UNRESOLVED if role == "sub-ref" else DELETED
    # Projects define roles for their tracker, and a number alone says nothing.
    if shown.isdecimal() and role.rpartition(":")[2] not in _OWN_ROLES:
        return f"{role} #{shown}"
    if role in ("command", "samp", "file", "code", "kbd", "math"):
        return code(text)
    return link(shown.lstrip("/")) if role in ("ref", "doc", "term") else code(shown.lstrip("~!."))
