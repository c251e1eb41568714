"""HTML inside Markdown, as blocks."""

import re
from collections.abc import Iterator

from wikifact.documents import inline
from wikifact.documents.blocks import Block, Marker

_BLOCK_TAGS = (
    "h[1-6]|p|div|ul|ol|li|dl|dt|dd|table|thead|tbody|tr|td|th|details|summary|blockquote|center"
    "|section|hr|figure|picture"
)
_BOUNDARY = re.compile(
    r"<!--.*?(?:-->|\Z)|<(?P<raw>script|style|pre|nav|svg)\b.*?(?:</(?P=raw)>|\Z)"
    rf"|<(?P<closing>/?)(?P<tag>{_BLOCK_TAGS})(?![\w-])[^<>]*>|\Z",
    re.DOTALL | re.IGNORECASE,
)
_SILENT = re.compile(r"[bius]|em|strong|span|img|su[bp]|small|mark|abbr|font|ins|del|source|video")


def blocks(text: str, start: int) -> Iterator[Block]:
    position = depth = row = 0
    opened = ""
    marker: Marker = ""
    headers: list[str] = []
    cells: list[str] | None = None
    for found in _BOUNDARY.finditer(text):
        run = text[position : found.start()]
        at = start + position + len(run) - len(run.lstrip())
        run, position = run.strip(), found.end()
        if cells:
            cells[-1] += f" {run}"
        elif run and re.fullmatch(r"h\d", opened):
            yield Block("heading", run, at, level=int(opened[1]))
        elif run and opened == "summary":
            # It heads what follows, like the smallest of headings.
            yield Block("heading", run, at, level=7)
        elif run:
            yield Block("text", run, at, depth, marker)
            marker = ""
        tag = (found["tag"] or "").lower()
        opened = "" if found["closing"] else tag
        if tag in ("ul", "ol"):
            depth = depth + 1 if opened else max(depth - 1, 0)
        elif opened == "li":
            marker = "bullet"
        elif tag == "details" and not opened:
            # A heading with no words ends the summary's section.
            yield Block("heading", "<!-- -->", at, level=7)
        elif opened == "tr":
            cells, row = [], found.start()
        elif opened in ("td", "th") and cells is not None:
            cells.append("")
        elif tag == "tr" and cells is not None:
            source = text[row:position]
            if "<td" in source.lower():
                named = zip(headers + [""] * len(cells), cells, strict=False)
                yield Block("row", source, start + row, cells=tuple(named))
            else:
                headers = cells
            cells = None


def tag_words(tag: str) -> str:
    """What an inline tag adds to a sentence. One that HTML lacks is a placeholder, as in <name>."""
    found = re.match(r"<(/?)([\w-]+)", tag)
    name = found[2].lower() if found else "span"
    closing = bool(found and found[1])
    if name in ("code", "kbd", "tt"):
        return inline.END_CODE if closing else inline.CODE
    if name == "a":
        return inline.END_LINK if closing else inline.LINK
    if name == "br" or re.fullmatch(_BLOCK_TAGS, name):
        return " "
    return "" if _SILENT.fullmatch(name) or closing or "=" in tag else tag
