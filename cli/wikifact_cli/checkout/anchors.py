"""The key or definition that holds some lines of a file, and the headers above them."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from functools import cache, lru_cache, partial
from importlib import import_module
from itertools import accumulate
from pathlib import PurePosixPath
from typing import TYPE_CHECKING

from wikifact.domain import limits
from wikifact_cli.checkout.languages import GRAMMARS, Grammar

if TYPE_CHECKING:
    from tree_sitter import Language, Node, Query

PARSED_CHARS = 1024**2
# The YAML grammar keeps its open blocks in a buffer of fixed size.
_DEEPEST_INDENT = 200
_TOO_DEEP = re.compile(rf"^[ \t?:-]{{{_DEEPEST_INDENT}}}", re.MULTILINE)
_HEADER_CHARS = 200
_OPENS_A_VALUE = re.compile(r"(?:[\w. ]*+[(\[{])*+\s*|[|>][+-]?\s*")
_HOLDS_A_VALUE = re.compile("[,;:=]")
_SECTION = re.compile(r"\s*\[(.+)\]\s*(?:[#;].*)?")
_INI_KEY = re.compile(r"\s*+([^\[=:][^=:]*+)[=:]?")
_ENV_KEY = re.compile(r"""\s*(?:export\s+)?([\w.-]+)\s*(?:=\s*(["']?)|$)""")
_PROPERTY_KEY = re.compile(r"\s*((?:\\.|[^\s=:\\])+)\s*[=:]?")


@dataclass(frozen=True)
class Anchor:
    symbol: str | None = None
    context: str | None = None


@dataclass
class Definition:
    name: str
    # Lines count from 0, and `last` is its own.
    first: int
    last: int
    header: str
    header_line: int
    children: list["Definition"] = field(default_factory=list)

    @property
    def lines(self) -> range:
        return range(self.first, self.last + 1)


@dataclass
class Outline:
    definitions: list[Definition] = field(default_factory=list)
    # Those that are blank, or hold only a comment.
    idle_lines: set[int] = field(default_factory=set)

    def anchor(self, lines: range) -> Anchor:
        telling = [n for n in lines if n not in self.idle_lines] or lines
        chain = list(self._holders(telling[0], telling[-1]))
        symbol = ".".join(definition.name for definition in chain)
        headers = [each.header for each in chain if each.header_line < lines.start]
        while len("\n".join(headers)) > limits.CONTEXT_CHARS:
            del headers[0]
        return Anchor(symbol[-limits.LABEL_CHARS :] or None, "\n".join(headers) or None)

    def places(self, symbol: str) -> list[range]:
        """Several, for overloads, a property's setter, or a key in each item of a list."""
        found, pending = [], [(symbol, self.definitions)]
        for rest, definitions in pending:
            for each in definitions:
                if rest == each.name:
                    found.append(each.lines)
                elif rest.startswith(f"{each.name}."):
                    pending.append((rest[len(each.name) + 1 :], each.children))
        return found

    def symbols_named(self, name: str) -> list[str]:
        """Those that end in this name, whatever encloses them."""
        every = [(each.name, each) for each in self.definitions]
        for symbol, definition in every:
            every += [(f"{symbol}.{child.name}", child) for child in definition.children]
        return list(dict.fromkeys(symbol for symbol, each in every if each.name == name))

    def _holders(self, first: int, last: int) -> Iterator[Definition]:
        level = self.definitions
        while len(met := [d for d in level if d.first <= last and first <= d.last]) == 1:
            [holder] = met
            if first < holder.first or holder.last < last:
                return
            yield holder
            if first <= holder.header_line:
                return
            level = holder.children


Parse = Callable[[str], Outline | None]


@lru_cache(maxsize=8)
def outline(path: str, text: str) -> Outline:
    """Empty for a file of an unknown type, a huge one, or one with a syntax error.

    The text's lines end in a bare line feed.
    """
    parse = _parser_for(PurePosixPath(path).name.lower())
    found = parse(text) if parse and len(text) <= PARSED_CHARS else None
    if found is None:
        return Outline()
    found.idle_lines.update(n for n, line in enumerate(text.split("\n")) if not line.strip())
    return found


def _parser_for(name: str) -> Parse | None:
    parsers: list[tuple[str, Parse]] = [(row.files, partial(_by_grammar, row)) for row in GRAMMARS]
    for patterns, parse in (*parsers, *_LINE_FORMATS):
        if any(fnmatchcase(name, pattern) for pattern in patterns.split()):
            return parse
    return None


@cache
def _compiled(grammar: Grammar) -> tuple["Language", "Query"]:
    from tree_sitter import Language, Query

    language = Language(getattr(import_module(grammar.module), grammar.function)())
    return language, Query(language, f"{grammar.query} (comment) @comment")


def _by_grammar(grammar: Grammar, text: str) -> Outline | None:
    from tree_sitter import Parser, QueryCursor

    if _TOO_DEEP.search(text):
        return None
    language, query = _compiled(grammar)
    source = _Source(text.encode(errors="replace"))
    root = Parser(language).parse(source.data).root_node
    if root.has_error:
        return None
    result = Outline()
    # Where two patterns capture one name, the earlier in the query counts.
    named: dict[int, tuple[str, Node, Node, Node | None]] = {}
    for _, captures in sorted(QueryCursor(query).matches(root), key=lambda match: -match[0]):
        nodes = {capture: found[0] for capture, found in captures.items()}
        if "comment" in nodes:
            result.idle_lines.update(source.lines_filled_by(nodes["comment"]))
            continue
        name, value = nodes.pop("name"), nodes.pop("value", None)
        [(role, node)] = nodes.items()
        named[name.start_byte] = role, node, name, value
    # Each open definition's end, its children, and whether it is or lies in a function.
    enclosing = [(len(source.data) + 1, result.definitions, False)]
    for _, (role, node, name, value) in sorted(named.items()):
        while enclosing[-1][0] <= name.start_byte:
            enclosing.pop()
        _, siblings, local = enclosing[-1]
        if role == "key" and local:
            continue
        siblings.append(definition := source.definition(node, name, value))
        enclosing.append((node.end_byte, definition.children, role == "function"))
    return result


class _Source:
    """A parser's input. Its nodes count in bytes."""

    def __init__(self, data: bytes) -> None:
        self.data = data
        self._starts = list(accumulate((len(line) + 1 for line in data.split(b"\n")), initial=0))

    def definition(self, node: "Node", name: "Node", value: "Node | None") -> Definition:
        written = self._text(name.start_byte, name.end_byte)
        # A node may take in the blank lines and comments that follow it.
        last = node
        while own := [child for child in last.children if child.type != "comment"]:
            if self.data[last.children[-1].end_byte : last.end_byte].strip():
                break
            last = own[-1]
        end = last.start_byte + len(self.data[last.start_byte : last.end_byte].rstrip())
        return Definition(
            re.sub(r"""["']|\s+(?=\.)|(?<=\.)\s+""", "", " ".join(written.split())),
            self._line(node.start_byte),
            self._line(max(end - 1, node.start_byte)),
            self._header(name, value),
            self._line(name.start_byte),
        )

    def lines_filled_by(self, node: "Node") -> range:
        first, last = self._line(node.start_byte), self._line(node.end_byte - 1)
        before = self.data[self._starts[first] : node.start_byte].strip()
        after = self.data[node.end_byte : self._starts[last + 1]].strip()
        return range(first + bool(before), last + 1 - bool(after))

    def _header(self, name: "Node", value: "Node | None") -> str:
        """The name's line, less the values that share it: they may be a sibling's."""
        line = self._line(name.start_byte)
        start = max(self._starts[line], name.start_byte - _HEADER_CHARS)
        end = min(self._starts[line + 1] - 1, name.start_byte + _HEADER_CHARS)
        before = self._text(start, name.start_byte)
        if _HOLDS_A_VALUE.search(before):
            before = before[: len(before) - len(before.lstrip())]
        if value and not _OPENS_A_VALUE.fullmatch(self._text(value.start_byte, end)):
            end = value.start_byte
        return (before + self._text(name.start_byte, end)).rstrip()

    def _line(self, offset: int) -> int:
        return bisect_right(self._starts, offset) - 1

    def _text(self, start: int, end: int) -> str:
        return self.data[start:end].decode(errors="ignore")


def _ini(text: str) -> Outline | None:
    """As configparser reads it: a line that is indented further continues the value."""
    result = Outline()
    section, key, key_indent = None, None, 0
    for number, line in enumerate(text.split("\n")):
        indent = len(line) - len(line.lstrip())
        if line.lstrip()[:1] in ("", "#", ";"):
            result.idle_lines.add(number)
            continue
        if key and indent > key_indent:
            key.last = number
        elif found := _SECTION.fullmatch(line):
            section, key = _on_line(number, found[1], line), None
            result.definitions.append(section)
        elif found := _INI_KEY.match(line):
            key, key_indent = _on_line(number, found[1], found[0]), indent
            (section.children if section else result.definitions).append(key)
        else:
            return None
        if section:
            section.last = number
    return result


def _env(text: str) -> Outline | None:
    result = Outline()
    lines = enumerate(text.split("\n"))
    for number, line in lines:
        if line.lstrip()[:1] in ("", "#"):
            result.idle_lines.add(number)
            continue
        if not (found := _ENV_KEY.match(line)):
            return None
        result.definitions.append(key := _on_line(number, found[1], found[0]))
        rest = line[found.end() :]
        while found[2] and found[2] not in rest.replace('\\"', ""):
            if (following := next(lines, None)) is None:
                return None
            key.last, rest = following
    return result


def _properties(text: str) -> Outline | None:
    result = Outline()
    continued = False
    for number, line in enumerate(text.split("\n")):
        if continued:
            result.definitions[-1].last = number
        elif line.lstrip()[:1] in ("", "#", "!"):
            result.idle_lines.add(number)
            continue
        elif found := _PROPERTY_KEY.match(line):
            result.definitions.append(_on_line(number, found[1], found[0]))
        else:
            return None
        continued = (len(line) - len(line.rstrip("\\"))) % 2 == 1
    return result


def _on_line(number: int, name: str, header: str) -> Definition:
    return Definition(name.strip(), number, number, header.rstrip()[:_HEADER_CHARS], number)


_LINE_FORMATS: tuple[tuple[str, Parse], ...] = (
    ("*.ini *.cfg *.cnf .editorconfig .flake8 .coveragerc .pylintrc", _ini),
    ("*.properties", _properties),
    (".env .env.* *.env .flaskenv", _env),
)
