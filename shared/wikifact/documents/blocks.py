"""What every format is read into: a flat run of blocks that know where they stand in the source."""

import re
from bisect import bisect_right
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal

Marker = Literal["", "bullet", "number", "term"]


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
