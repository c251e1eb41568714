"""The key or definition that holds some lines of a file, and the headers above them."""

import re
import time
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
from wikifact_cli.checkout.languages import GRAMMARS, HEADINGS, Grammar

if TYPE_CHECKING:
    from tree_sitter import Language, Node, Query

PARSED_CHARS = 1024**2
# The YAML and Markdown grammars keep their open blocks in a buffer of fixed size.
_DEEPEST_INDENT = 200
_TOO_DEEP = re.compile(rf"^[ \t?:>*+.\d-]{{{_DEEPEST_INDENT}}}", re.MULTILINE)
_HEADER_CHARS = 200
# How much may be parsed again, and how often, in search of the lines that a grammar cannot read.
_REPAIR_BYTES, _REPAIR_TRIES = 1024**2, 40
# Seconds of CPU. Only text that is nothing like its language parses slowly enough to reach it.
_REPAIR_SECONDS = 1
_SUSPECTS = 12
_CLOSES_A_BLOCK = re.compile(rb"\s*(?:[)\]}{]|end\b)")
# `class EXPORT Name {`, which the grammar takes for a function.
_EXPORT_MACRO = re.compile(
    rb"(?:(?<=\bclass )|(?<=\bstruct ))[A-Z][A-Z\d_]+(?= +\w+\s*(?:final\s*)?(?::(?!:)|\{))"
)
# Macros beside a declaration's type or after its name, and all but the first branch of an `#if`.
_C_MACROS = re.compile(
    rb"""^[ \t]*\#[ \t]*el(?:se|if)\b.*(?:\n(?![ \t]*\#[ \t]*(?:if|endif)).*)*+
    |^[ \t]*\#[ \t]*(?:if|endif).*|^(?P<directive>[ \t]*\#(?:.*\\\n)*+.*)
    |\b[A-Z][A-Z\d]*_[A-Z\d_]+(?=\s+(?!const\b)\w[\w:<>]*[\s*&]+\w)
    |(?:(?<=[a-z_)*][ ])|(?<=\*)|(?<=[ ]{4}))(?<!return[ ])[A-Z][A-Z\d]*_[A-Z\d_]+(?=\s+[a-z]\w*\()
    |(?<=[a-z_)])(?<!return)\s+[A-Z][A-Z\d]*_[A-Z\d_]+\([^()]*\)(?=\s*[;{=])""",
    re.MULTILINE | re.VERBOSE,
)
# `cfg_feature! {` round some items, whose inside the grammar leaves unread.
_ITEM_MACRO = re.compile(rb"^(?!macro_rules)[\w:]+! *\{$((?s:.*?))^\}", re.MULTILINE)
_OPENS_A_VALUE = re.compile(r"(?:[\w. ]*+[(\[{])*+\s*|[|>][+-]?\s*")
_HOLDS_A_VALUE = re.compile("[,;:=]")
_HEADING_MARKS = re.compile(r"[*`\\]|(?<!\w)_+|(?<!_)_++(?!\w)|(?<!\S)#+$")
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
    """Empty for a file of an unknown type, or a huge one.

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
    for patterns, parse in (*parsers, (HEADINGS.files, _markdown), *_LINE_FORMATS):
        if any(fnmatchcase(name, pattern) for pattern in patterns.split()):
            return parse
    return None


@cache
def _compiled(grammar: Grammar) -> tuple["Language", "Query"]:
    from tree_sitter import Language, Query

    language = Language(getattr(import_module(grammar.module), grammar.function)())
    comments = f"{grammar.comments} @comment" if grammar.comments else ""
    return language, Query(language, f"{grammar.query} {comments}")


def _parse(grammar: Grammar, data: bytes) -> "Node":
    from tree_sitter import Parser

    return Parser(_compiled(grammar)[0]).parse(data).root_node


def _captures(grammar: Grammar, root: "Node") -> Iterator[dict[str, "Node"]]:
    """Those of the query's first pattern come last."""
    from tree_sitter import QueryCursor

    matches = QueryCursor(_compiled(grammar)[1]).matches(root)
    for _, captures in sorted(matches, key=lambda match: -match[0]):
        yield {capture: found[0] for capture, found in captures.items()}


def _by_grammar(grammar: Grammar, text: str) -> Outline | None:
    if _TOO_DEEP.search(text):
        return None
    source = _Source(text.encode(errors="replace"))
    data = _without_macros(grammar, source.data)
    root = _parse(grammar, data)
    found, sound = _definitions(grammar, root, source)
    if not root.has_error:
        return found
    if grammar.module in ("tree_sitter_c", "tree_sitter_cpp"):
        data = _C_MACROS.sub(lambda macro: macro["directive"] or _blank(macro[0]), data)
        root = _parse(grammar, data)
    # A grammar's own recovery is often the better one, and sometimes swallows all that follows.
    for tree in (root, _repaired(grammar, data, root)):
        other, more = _definitions(grammar, tree, source)
        if more > sound:
            found, sound = other, more
    return found


def _blank(data: bytes) -> bytes:
    return re.sub(rb".", b" ", data)


def _without_macros(grammar: Grammar, data: bytes) -> bytes:
    """Spaces take their place, so that all else stays where it is."""

    def unwrapped(found: re.Match[bytes]) -> bytes:
        return b" " * (found.start(1) - found.start()) + found[1] + b" "

    if grammar.module == "tree_sitter_rust":
        return _ITEM_MACRO.sub(unwrapped, data)
    if grammar.module == "tree_sitter_cpp":
        return _EXPORT_MACRO.sub(lambda found: _blank(found[0]), data)
    return data


def _repaired(grammar: Grammar, data: bytes, root: "Node") -> "Node":
    """The tree of the file with spaces in place of the lines that cannot be read."""
    lines = data.split(b"\n")
    tries = min(_REPAIR_TRIES, _REPAIR_BYTES // (len(data) + 1))
    deadline = time.thread_time() + _REPAIR_SECONDS
    while root.has_error and tries:
        error, *_ = suspects = _suspects(root, data)
        # The least first. A line alone would leave what is indented under it to another owner.
        blocks = [*_unbalanced(lines, error), *(_block_at(lines, n) for n in suspects)]
        for block in sorted(dict.fromkeys(blocks), key=len):
            if not lines[block.start].strip():
                continue
            if (tries := tries - 1) < 0 or time.thread_time() > deadline:
                return root
            rest = [_blank(line) if n in block else line for n, line in enumerate(lines)]
            tree = _parse(grammar, b"\n".join(rest))
            if not tree.has_error or _suspects(tree, data)[0] > max(error, block.stop):
                lines, root = rest, tree
                break
        else:
            break
    return root


def _suspects(root: "Node", data: bytes) -> list[int]:
    """The line of the first error, and then those that may have caused it."""
    path = [root]
    while not path[-1].is_error and (inner := [c for c in path[-1].children if c.has_error]):
        path.append(inner[0])
    error = path[-1]
    # An error holds what was readable, and loose tokens where reading failed.
    loose = [child.start_byte for child in error.children if not child.child_count]
    places = [*(loose[:1] or [error.end_byte]), error.end_byte, *loose[-3:]]
    lines = [data.count(b"\n", 0, at) for at in (*places, *(node.start_byte for node in path))]
    after = min(lines[1] + 1, data.count(b"\n"))
    return [*lines, after, *(data.count(b"\n", 0, at) for at in loose[1:_SUSPECTS])]


def _unbalanced(lines: list[bytes], near: int) -> list[range]:
    """The nearest blocks that leave a bracket open: a grammar notices that only much later."""
    opened = [sum(map(line.count, b"([{")) - sum(map(line.count, b")]}")) for line in lines]
    blocks = (_block_at(lines, n) for n, count in enumerate(opened) if count > 0)
    found = [block for block in blocks if sum(opened[block.start : block.stop])]
    return sorted(found, key=lambda block: abs(block.start - near))[:_SUSPECTS]


def _block_at(lines: list[bytes], first: int) -> range:
    """A line, those that are indented under it, and the one that closes them."""
    indent = len(lines[first]) - len(lines[first].lstrip())
    for number in range(first + 1, len(lines)):
        line = lines[number]
        own = len(line) - len(line.lstrip())
        if line.strip() and own <= indent and not (own == indent and _CLOSES_A_BLOCK.match(line)):
            return range(first, number)
    return range(first, len(lines))


def _definitions(grammar: Grammar, root: "Node", source: "_Source") -> tuple[Outline, int]:
    """And how many of them neither have an error, nor lie in a function that has one."""
    result, sound = Outline(), 0
    # Where two patterns capture one name, the earlier in the query counts.
    named: dict[int, tuple[str, Node, Node, Node | None, Node | None]] = {}
    for nodes in _captures(grammar, root):
        if "comment" in nodes:
            result.idle_lines.update(source.lines_filled_by(nodes["comment"]))
            continue
        name = _bare_name(nodes.pop("name"))
        value, owner = nodes.pop("value", None), nodes.pop("owner", None)
        [(role, node)] = nodes.items()
        if not name.has_error:
            named[name.start_byte] = role, node, name, value, owner
    # Each open definition's end, its children, whether it is a function, and one with an error.
    enclosing = [(len(source.data) + 1, result.definitions, False, False)]
    # A typedef's name comes last, after what it holds.
    for role, node, name, value, owner in sorted(
        named.values(), key=lambda each: (each[1].start_byte, -each[1].end_byte, each[2].start_byte)
    ):
        while len(enclosing) > 1 and enclosing[-1][0] <= node.start_byte:
            enclosing.pop()
        _, siblings, local, broken = enclosing[-1]
        if role == "key" and local:
            continue
        definition = source.definition(node, name, value, owner)
        # A typedef stands for its struct.
        if node.parent and node.parent.type == "type_definition":
            continue
        siblings.append(definition)
        sound += not (broken or node.has_error)
        is_function = role == "function"
        broken |= is_function and node.has_error
        enclosing.append((node.end_byte, definition.children, is_function, broken))
    return result, sound


def _bare_name(name: "Node") -> "Node":
    """Without the stars and parameters of a C declarator, or the generics of a Rust type."""
    while name.named_children:
        if name.type.endswith("_declarator"):
            name = name.child_by_field_name("declarator") or name.named_children[0]
        elif name.type in ("generic_type", "reference_type", "scoped_type_identifier"):
            inner = name.child_by_field_name("type") or name.child_by_field_name("name")
            name = inner or name.named_children[0]
        else:
            break
    return name


def _markdown(text: str) -> Outline | None:
    if _TOO_DEEP.search(text):
        return None
    source = _Source(f"{text}\n".encode(errors="replace"))
    lines = text.removesuffix("\n").split("\n")
    result = Outline()
    # The open sections, with their levels.
    enclosing: list[tuple[int, Definition]] = []
    headings = _captures(HEADINGS, _parse(HEADINGS, source.data))
    for nodes in sorted(headings, key=lambda nodes: nodes["group"].start_byte):
        marker = next(
            c.type for c in nodes["group"].children if c.type.startswith(("atx_h", "setext_h"))
        )
        level, line = int(marker.split("_")[1][1]), source.line(nodes["group"].start_byte)
        written = source.text(nodes["name"].start_byte, nodes["name"].end_byte)
        name = " ".join(_HEADING_MARKS.sub("", written.strip()).split())
        while enclosing and enclosing[-1][0] >= level:
            enclosing.pop()[1].last = line - 1
        if name:
            section = Definition(name, line, len(lines) - 1, lines[line][:_HEADER_CHARS], line)
            (enclosing[-1][1].children if enclosing else result.definitions).append(section)
            enclosing.append((level, section))
    return result


class _Source:
    """A parser's input. Its nodes count in bytes."""

    def __init__(self, data: bytes) -> None:
        self.data = data
        self._starts = list(accumulate((len(line) + 1 for line in data.split(b"\n")), initial=0))

    def definition(
        self, node: "Node", name: "Node", value: "Node | None", owner: "Node | None"
    ) -> Definition:
        parts = (self.text(part.start_byte, part.end_byte) for part in (owner, name) if part)
        written = ".".join(parts)
        if name.type in ("qualified_identifier", "nested_namespace_specifier", "scope_resolution"):
            written = re.sub(r"<.*>(?=::)", "", written).replace("::", ".")
        elif name.type == "simple_symbol":
            written = written.removeprefix(":")
        # Rust's attributes and a C++ template's parameters stand before the node.
        first = node.parent if node.parent and node.parent.type == "template_declaration" else node
        while (
            node.type.endswith(("_item", "_variant", "field_declaration"))
            and (before := first.prev_named_sibling)
            and before.type == "attribute_item"
        ):
            first = before
        # A node may take in the blank lines and comments that follow it.
        last = node
        while own := [child for child in last.children if not child.type.endswith("comment")]:
            if self.data[last.children[-1].end_byte : last.end_byte].strip():
                break
            last = own[-1]
        end = last.start_byte + len(self.data[last.start_byte : last.end_byte].rstrip())
        head = node if node.type == "type_definition" else name
        return Definition(
            re.sub(r"""["']|\s+(?=[.)\]])|(?<=[.(\[])\s+""", "", " ".join(written.split())),
            self.line(first.start_byte),
            self.line(max(end - 1, node.start_byte)),
            self._header(head, value),
            self.line(head.start_byte),
        )

    def lines_filled_by(self, node: "Node") -> range:
        first, last = self.line(node.start_byte), self.line(node.end_byte - 1)
        before = self.data[self._starts[first] : node.start_byte].strip()
        after = self.data[node.end_byte : self._starts[last + 1]].strip()
        return range(first + bool(before), last + 1 - bool(after))

    def _header(self, name: "Node", value: "Node | None") -> str:
        """The name's line, less the values that share it: they may be a sibling's."""
        line = self.line(name.start_byte)
        start = max(self._starts[line], name.start_byte - _HEADER_CHARS)
        end = min(self._starts[line + 1] - 1, name.start_byte + _HEADER_CHARS)
        before = self.text(start, name.start_byte)
        if _HOLDS_A_VALUE.search(before.replace("::", "")):
            before = before[: len(before) - len(before.lstrip())]
        if value and not _OPENS_A_VALUE.fullmatch(self.text(value.start_byte, end)):
            end = value.start_byte
        return (before + self.text(name.start_byte, end)).rstrip()

    def line(self, offset: int) -> int:
        return bisect_right(self._starts, offset) - 1

    def text(self, start: int, end: int) -> str:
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
