"""reStructuredText and plain text as blocks. Both show their structure by indentation.

docutils is not used: it keeps no offsets, and drops the text under Sphinx's directives.
"""

import csv
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

from wikifact.documents import markup
from wikifact.documents.markup import Block, Lines, Marker, Outline

_BORDER = re.compile(r"[+|][-=+|: ]{3,}")
_SPANNED = re.compile(r"\+ [^+|]*\+[-=]{2}|[-=]{2}\+ [^+|]*[+|]")
_COLUMNS = re.compile(r"={2,}(?: +={2,})+|-{2,}(?: +-{2,})+")
# Its first line, the line after its last, and its cells.
Row = tuple[int, int, list[str]]

_RULE = re.compile(r"([=\-~^\"'`#*+_.:])\1{2,}")
_HASHES = re.compile(r"(#{1,6}) +(\S.*)")
_ITEM = re.compile(r"(?:[-*+•‣◦·–]|(?P<number>\(?(?:\d{1,3}|#)[.)]|\(?[a-z]\)))\s+(?=\S)")
_FIELD = re.compile(r":(?=\w[^:`]{0,60}:(?:\s|$))")
_DIRECTIVE = re.compile(r"\.\. +([\w:-]+?) ?::(?: +|$)")
_ASIDE = re.compile(r"note|tip|hint|important|warning|caution|attention|danger|container|rst-class")
_CODE = re.compile(r"code|code-block|sourcecode|parsed-literal|prompt")
_DEFINITION = re.compile(
    r"(?:\w+:)?(?:option|cmdoption|envvar|confval|setting|data|attribute|function|method|class"
    r"|exception|describe|admonition|topic|tab|only)"
)
_CHANGES = {"deprecated": "Deprecated since", "versionchanged": "Changed in"}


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


def read(lines: Lines, rst: bool) -> Outline:
    return Outline(
        list(_Reader(lines, rst).blocks()), markup.from_rst if rst else markup.from_plain
    )


class _Reader:
    def __init__(self, lines: Lines, rst: bool) -> None:
        self.lines, self.rst = lines, rst
        # The blank lines at the end let every rule look ahead.
        self.texts = [text.strip() for text in lines.texts] + [""] * 3
        self.indents = [
            len(wide := text.expandtabs()) - len(wide.lstrip()) for text in lines.texts
        ] + [0] * 3
        self.at = 0
        self.first = next((index for index, text in enumerate(self.texts) if text), 0)
        # The indentation of the line that opened each enclosing item or definition.
        self.open: list[int] = []
        self.styles: list[str] = []

    def blocks(self) -> Iterator[Block]:
        while self.at < len(self.lines.texts):
            text = self.texts[self.at]
            if not text:
                self.at += 1
                continue
            while self.open and self.indents[self.at] <= self.open[-1]:
                self.open.pop()
            for block in self._next(text):
                if block.text:
                    yield replace(block, depth=len(self.open) + block.depth)

    def _next(self, text: str) -> Iterator[Block]:
        if table := drawn(self.lines, self.texts, self.at):
            rows, self.at = table
            yield from rows
        elif heading := self._heading(text):
            self.open.clear()
            yield heading
        elif _RULE.fullmatch(text) and text != "```":
            self.at += 1
        elif text.startswith("```"):
            first = self.at = self.at + 1
            while self.at < len(self.lines.texts) and not self.texts[self.at].startswith("```"):
                self.at += 1
            yield self._code(first, self.at, text.strip("` "))
            self.at += 1
        elif self.rst and (text == ".." or text.startswith((".. ", "__ "))):
            yield from self._directive(text)
        elif text.startswith(("$ ", ">>> ")):
            first = self.at
            self.at = self.texts.index("", first)
            yield self._code(first, self.at, "pycon" if text[0] == ">" else "")
        else:
            yield from self._paragraph(text)

    def _heading(self, text: str) -> Block | None:
        at = self.at
        below, further = self.texts[at + 1], self.texts[at + 2]
        if _RULE.fullmatch(text):
            if not below or further != text or text == "```":
                return None
            title, style, length = below, text[:2], 3
        elif _RULE.fullmatch(below) and below != "```" and len(text) < 120:
            title, style, length = text, below[0], 2
        elif self.rst or (self.indents[at] and not self._opens()):
            return None
        elif hashes := _HASHES.fullmatch(text):
            title, style, length = hashes[2], hashes[1] + " ", 1
        elif self.texts[at - 1] or len(text) > 60 or text[-1] in ".,:;!?。" or _ITEM.match(text):
            return None
        elif text.isupper() and not re.search("[:=]", text):
            title, style, length = text, "first" if self._opens() else "capitals", 1
        elif below or text.islower() or not set(self.styles) <= {"first", "capitals", "alone"}:
            return None
        elif markup.word_count(text) <= 5 and not re.search(r"[:=/@<]| \d", text):
            title, style, length = text, "first" if self._opens() else "alone", 1
        else:
            return None
        if not self.rst and not self.styles and at > self.first:
            # Only its first line can be a plain text's title.
            self.styles.append("first")
        if style not in self.styles:
            self.styles.append(style)
        self.at += length
        return Block("heading", title, self.lines.starts[at], level=self.styles.index(style) + 1)

    def _opens(self) -> bool:
        return self.at == self.first

    def _directive(self, text: str) -> Iterator[Block]:
        first, indent = self.at, self.indents[self.at]
        found = _DIRECTIVE.match(text)
        name, argument = (found[1].lower(), text[found.end() :]) if found else ("", "")
        if _ASIDE.fullmatch(name) and argument and "-" not in name and name != "container":
            yield from self._paragraph(argument)
            return
        self.at += 1
        while self.indents[self.at] > indent and _FIELD.match(self.texts[self.at]):
            if name == "confval":
                break
            self.at += 1
        if _DEFINITION.fullmatch(name) or name in _CHANGES:
            self.open.append(indent)
            term = f"{_CHANGES[name]} {argument}" if name in _CHANGES else argument
            yield Block("text", term, self.lines.starts[first], marker="term")
        elif not _ASIDE.fullmatch(name) and name not in ("table", "tabs", "glossary"):
            body = self._skip_deeper(indent)
            if _CODE.fullmatch(name):
                yield self._code(body, self.at, argument.lower())
            elif name in ("list-table", "csv-table"):
                yield from listed(self.lines, first, body, self.at)

    def _paragraph(self, text: str) -> Iterator[Block]:
        first, indent = self.at, self.indents[self.at]
        marker: Marker = ""
        if item := _ITEM.match(text) or (self.rst and _FIELD.match(text)):
            marker = "number" if item.groupdict().get("number") else "bullet"
            text = text[item.end() :]
        elif text == self.texts[first] and self._is_term(text):
            marker = "term"
        self.at += 1
        while marker != "term" and self._continues(in_item=bool(marker), indent=indent):
            self.at += 1
        if marker:
            self.open.append(indent)
        contents = [text, *self.texts[first + 1 : self.at]]
        literal = self.rst and contents[-1].endswith("::")
        if literal:
            contents[-1] = contents[-1][:-1]
        yield Block("text", *self.lines.passage(first, contents), marker=marker)
        margin = max(self.indents[self.at - 1], indent + len(self.texts[first]) - len(text))
        if literal or (not self.rst and contents[-1].endswith(":") and self._code_follows()):
            body = self._skip_deeper(margin if marker else indent)
            yield self._code(body, self.at, "")

    def _is_term(self, text: str) -> bool:
        below = self.at + 1
        deeper = bool(self.texts[below]) and self.indents[below] > self.indents[self.at]
        return deeper and markup.word_count(text) <= 6 and not text.endswith((":", ".", ","))

    def _continues(self, in_item: bool, indent: int) -> bool:
        text, before = self.texts[self.at], self.texts[self.at - 1]
        if not text or text.startswith(("```", "$ ")) or _RULE.fullmatch(text):
            return False
        if self.rst and (_DIRECTIVE.match(text) or (in_item and _FIELD.match(text))):
            return False
        if before.endswith(":") and self.indents[self.at] > indent and not in_item:
            return False
        if item := _ITEM.match(text):
            return not in_item and not before.endswith((":", ".")) and bool(item["number"])
        return True

    def _code_follows(self) -> bool:
        text = self.texts[self.at] or self.texts[self.at + 1]
        return bool(re.match(r"[a-z$./]", text)) and not _ITEM.match(text)

    def _skip_deeper(self, indent: int) -> int:
        first = self.at
        while self.at < len(self.lines.texts) and (
            not self.texts[self.at] or self.indents[self.at] > indent
        ):
            self.at += 1
        return first

    def _code(self, first: int, end: int, language: str) -> Block:
        return Block("code", *self.lines.passage(first, self.texts[first:end]), language=language)
