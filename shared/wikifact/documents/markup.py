"""What every format is read into: a flat run of blocks, whose inline markup becomes words."""

import re
from bisect import bisect_right
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal

from wikifact.domain.fields import one_line

Marker = Literal["", "bullet", "number", "term"]

CODE, END_CODE, LINK, END_LINK = "\x02", "\x03", "\x04", "\x05"
_MARKS = dict.fromkeys(map(ord, CODE + END_CODE + LINK + END_LINK))
_CODE = re.compile(f"{CODE}[^{CODE}{END_CODE}]*{END_CODE}")
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(f"[{_UNSPACED}]{{1,2}}|[^\\W{_UNSPACED}][^\\s{_UNSPACED}]*")
_RST = re.compile(
    r"``(?P<literal>.{1,500}?)``(?!`)"
    r"|(?::(?P<role>[\w:+-]{1,30}):)?`(?P<text>[^`]{1,500})`(?P<link>__?)?"
    r"|(?<![\w*])(?P<stars>\*{1,2})(?P<stressed>[^\s*][^*]{0,500})(?<!\s)(?P=stars)(?![\w*])"
    r"|(?P<dropped> ?\[(?:\d+|#[\w-]*|\*)\]_)"
    r"|\|(?P<substituted>\w[\w .-]{0,60})(?<! )\|_{0,2}"
    r"|(?<![\w/.*-])(?P<name>[^\W_]+(?:[.-][^\W_]+)*+)__?(?![\w*/<{-])"
    r"|\\(?P<escaped>[ *`_|])"
)


@dataclass(frozen=True)
class Block:
    kind: Literal["heading", "text", "code", "row"]
    # The source from `start` on, character for character, with the marks of enclosing quotations
    # blanked. Only a heading's text may differ from that, as it is never quoted.
    text: str
    start: int
    # How many list items or definitions it lies in. A term lies in its own definition.
    depth: int = 0
    # Set on the block that opens a list item or a definition.
    marker: Marker = ""
    level: int = 0
    language: str = ""
    # A row's cells, each after its column's header.
    cells: tuple[tuple[str, str], ...] = ()

    @property
    def end(self) -> int:
        return self.start + len(self.text)


@dataclass(frozen=True)
class Outline:
    blocks: list[Block]
    # Turns inline markup into words, as `inline` describes.
    render: Callable[[str], str]
    # Front matter, by lower-case key.
    fields: dict[str, str] = field(default_factory=dict)


class Lines:
    """A text's lines and their offsets. Only CR and LF end a line, as in editors and git."""

    def __init__(self, source: str) -> None:
        self.source = source
        self.starts = [0, *(end.end() for end in re.finditer(r"\r\n?|\n", source))]
        self.texts = re.split(r"\r\n?|\n", source)

    def number(self, offset: int) -> int:
        return bisect_right(self.starts, offset)

    def passage(self, first: int, contents: list[str]) -> tuple[str, int]:
        """The text and start of a block whose lines, from index `first`, hold these contents."""
        pieces: list[str] = []
        start = end = -1
        for index, content in enumerate(contents, first):
            if not (content := content.strip()):
                continue
            at = self.starts[index] + max(self.texts[index].rfind(content), 0)
            if start < 0:
                start = end = at
            gap = self.source[end:at].replace("\r\n", " \n").replace("\r", "\n")
            pieces += [re.sub(r"[^\n]", " ", gap), content]
            end = at + len(content)
        return "".join(pieces), max(start, 0)


def code(text: str) -> str:
    return f"{CODE}{text}{END_CODE}"


def link(text: str) -> str:
    return f"{LINK}{text}{END_LINK}"


def bare(text: str) -> str:
    return one_line(text.translate(_MARKS))


def prose(text: str) -> str:
    """The text with each piece of code as one neutral word, so that no rule reads inside code."""
    return bare(_CODE.sub("CODE", text))


def word_count(text: str) -> int:
    return len(_WORD.findall(prose(text)))


def from_role(role: str, text: str) -> str:
    """A Sphinx role, which MyST has too: a cross-reference, or the name of something in code."""
    shown = text.partition(" <")[0].lstrip("~!")
    if role in ("pep", "rfc"):
        return f"{role.upper()} {shown}"
    return link(shown) if role in ("ref", "doc") else code(shown)


def from_rst(source: str) -> str:
    return one_line(_RST.sub(_rst_words, one_line(source)))


def _rst_words(found: re.Match[str]) -> str:
    if found["literal"]:
        return code(found["literal"])
    if found["role"]:
        return from_role(found["role"], found["text"])
    if found["link"]:
        return link(found["text"].partition(" <")[0].strip("<>"))
    if found["text"]:
        return code(found["text"])
    if found["name"]:
        return link(found["name"])
    if found["substituted"]:
        return link(found["substituted"])
    return from_rst(found["stressed"]) if found["stressed"] else (found["escaped"] or "").strip()


def from_plain(source: str) -> str:
    return re.sub(r"(`{1,2})([^`]{1,500})\1", lambda found: code(found[2]), one_line(source))
