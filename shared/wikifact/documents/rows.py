"""A table's row in words, each cell after its column's header."""

import re
from collections.abc import Callable

from wikifact.documents import noise
from wikifact.documents.blocks import Block
from wikifact.documents.inline import bare
from wikifact.documents.sentences import SOURCE_CHARS, Sentence

# Headers that add nothing to their cells.
_UNNAMED = re.compile(r"|name|key|value|item|description|details|meaning|notes?|comments?", re.I)
_EMPTY = re.compile(r"[-–—]*|n/a", re.I)


def read(row: Block, render: Callable[[str], str]) -> Sentence | None:
    if len(row.text) > 3 * SOURCE_CHARS:
        return None
    parts = []
    for header, cell in row.cells:
        header, cell = bare(render(header[:200])), noise.trimmed(render(cell))
        if not (_EMPTY.fullmatch(bare(cell)) or noise.skips_section(header)):
            parts.append(cell if _UNNAMED.fullmatch(header) else f"{header}: {cell}")
    if len(parts) < 2 or noise.is_navigation(" ".join(parts[1:])):
        return None
    between = "; " if ": " in parts[0] + parts[1] else ": "
    rest = "; ".join(part.removesuffix(".") for part in parts[1:])
    return Sentence(parts[0] + between + rest, row.start, row.end)
