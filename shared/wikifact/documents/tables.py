"""The tables of reStructuredText and plain text, as rows."""

import csv
import re
from itertools import pairwise

from wikifact.documents.blocks import Block, Lines

_BORDER = re.compile(r"[+|][-=+|: ]{3,}")
_SPANNED = re.compile(r"\+ [^+|]*\+[-=]{2}|[-=]{2}\+ [^+|]*[+|]")
_COLUMNS = re.compile(r"={2,}(?: +={2,})+|-{2,}(?: +-{2,})+")
# Its first line, the line after its last, and its cells.
Row = tuple[int, int, list[str]]


def drawn(lines: Lines, texts: list[str], at: int) -> tuple[list[Block], int] | None:
    """The rows of a table that starts on this line, and the line after it."""
    piped = texts[at].startswith("|") and _BORDER.fullmatch(texts[at + 1])
    if piped or (texts[at].startswith("+") and _BORDER.fullmatch(texts[at])):
        end = texts.index("", at)
        return _blocks(lines, _grid(texts, at, end)), end
    if _COLUMNS.fullmatch(texts[at]):
        rows, end = _simple(lines, at, at)
        return _blocks(lines, rows), end
    if _COLUMNS.fullmatch(texts[at + 1]):
        rows, end = _simple(lines, at, at + 1)
        return _blocks(lines, rows), end
    return None


def listed(lines: Lines, directive: int, first: int, end: int) -> list[Block]:
    """The rows of a list-table or csv-table directive."""
    options = "\n".join(lines.texts[directive:first])
    rows: list[Row] = []
    if header := re.search(r":header: (.*)", options):
        rows.append((0, 0, _values(header[1])))
    elif not re.search(r":header-rows: *[1-9]", options):
        rows.append((0, 0, []))
    for index in range(first, end):
        text = lines.texts[index].strip()
        if not text:
            continue
        if "csv-table" in lines.texts[directive]:
            rows.append((index, index + 1, _values(text)))
        elif opening := re.match(r"[*-] +[*-](?: |$)", text):
            rows.append((index, index + 1, [text[opening.end() :]]))
        elif rows and rows[-1][2]:
            start, _, cells = rows[-1]
            if re.match(r"[*-](?: |$)", text):
                cells.append(text[2:])
            else:
                cells[-1] += f" {text}"
            rows[-1] = (start, index + 1, cells)
    return _blocks(lines, rows)


def _values(text: str) -> list[str]:
    return next(csv.reader([text[: csv.field_size_limit()]], skipinitialspace=True), [])


def _grid(texts: list[str], first: int, end: int) -> list[Row]:
    if any(_SPANNED.search(text) for text in texts[first:end]):
        # Where cells span rows, a line no longer shows which values belong together.
        return []
    borders = {index for index in range(first, end) if _BORDER.fullmatch(texts[index])}
    # With a border under every row, a row can take several lines.
    ruled = len(borders) > 3 or any("=" in texts[index] for index in borders)
    rows: list[Row] = []
    for index in range(first, end):
        if index not in borders:
            cells = texts[index].removeprefix("|").removesuffix("|").split("|")
            _add(rows, index, cells, continues=ruled and index - 1 not in borders)
    return rows


def _simple(lines: Lines, first: int, rule: int) -> tuple[list[Row], int]:
    starts = [column.start() for column in re.finditer(r"\S+", lines.texts[rule])][:50]
    rows: list[Row] = []
    borders, end = 0, first
    while end < len(lines.texts):
        text = lines.texts[end]
        closed = borders and (rule > first or _COLUMNS.fullmatch(lines.texts[end - 1].strip()))
        if not text.strip() and closed:
            break
        if _COLUMNS.fullmatch(text.strip()):
            borders += 1
        elif text.strip():
            cells = [text[left:right] for left, right in pairwise([*starts, len(text)])]
            _add(rows, end, cells, continues=not cells[0].strip())
        end += 1
    headless = rule == first and borders < 3
    return [(0, 0, []), *rows] if headless else rows, end


def _add(rows: list[Row], index: int, cells: list[str], continues: bool) -> None:
    if continues and rows:
        start, _, above = rows.pop()
        for column, cell in enumerate(cells[: len(above)]):
            above[column] += f" {cell.strip()}"
        rows.append((start, index + 1, above))
    else:
        rows.append((index, index + 1, cells))


def _blocks(lines: Lines, rows: list[Row]) -> list[Block]:
    headers = rows[0][2] if rows else []
    return [
        Block(
            "row",
            *lines.passage(first, lines.texts[first:end]),
            cells=tuple(
                (headers[column] if column < len(headers) else "", cell)
                for column, cell in enumerate(cells)
            ),
        )
        for first, end, cells in rows[1:]
    ]
