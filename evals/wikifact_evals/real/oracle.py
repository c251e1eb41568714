"""Claims derived from source code, and whether each is true of another state of that code.

It shares no code with the product's anchors, which it is there to judge.
"""

import ast
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Literal

import tree_sitter_rust
import tree_sitter_typescript
from tree_sitter import Language, Node, Parser

Kind = Literal["constant", "default", "location"]

_LONGEST_VALUE = 120
_GRAMMARS = {".rs": tree_sitter_rust.language, ".ts": tree_sitter_typescript.language_typescript}
_DECLARATIONS = {
    *("function_item", "struct_item", "enum_item", "trait_item"),
    *("function_declaration", "method_definition", "class_declaration"),
}
# By the type of a node: the kind of claim, and the fields with its name and its value.
_VALUES: dict[str, tuple[Kind, str, str]] = {
    "const_item": ("constant", "name", "value"),
    "static_item": ("constant", "name", "value"),
    "field_initializer": ("default", "field", "value"),
    "variable_declarator": ("constant", "name", "value"),
    "public_field_definition": ("constant", "name", "value"),
    "pair": ("constant", "key", "value"),
    "required_parameter": ("default", "pattern", "value"),
    "object_assignment_pattern": ("default", "left", "right"),
}
_STRINGS = ("string", "string_literal")
_LITERAL_TOKEN = re.compile(
    r"\d[\w.]*|[-+*(){}\[\],&]|::|true|false|null|None|Some|Duration|from_secs|from_millis"
)


@dataclass(frozen=True)
class Definition:
    kind: Kind
    # Outermost first. A default's last is its parameter or field.
    names: tuple[str, ...]
    # None unless it is a literal. A location's is its path.
    value: str | None
    path: str
    # The whole statement, entry or signature.
    start: int
    end: int

    @property
    def claim(self) -> str:
        join = ("::" if self.path.endswith(".rs") else ".").join
        symbol, owner = join(self.names), join(self.names[:-1])
        if self.kind == "location":
            return f"`{symbol}` is defined in {self.path}."
        if self.kind == "default":
            return f"In `{owner}`, `{self.names[-1]}` defaults to {self.value}."
        return f"`{symbol}` is set to {self.value}."

    @property
    def short_name(self) -> tuple[str, ...]:
        """What stays when it moves to another class."""
        return self.names[-2:] if self.kind == "default" else self.names[-1:]


class Oracle:
    """The definitions in one folder of a checkout, as they stand."""

    def __init__(self, checkout: Path, folder: str, suffix: str) -> None:
        self._named: dict[tuple[Kind, tuple[str, ...]], list[Definition]] = defaultdict(list)
        self._unparsed: set[str] = set()
        for file in sorted((checkout / folder).rglob(f"*{suffix}")):
            path = file.relative_to(checkout).as_posix()
            found = _definitions(path, file.read_text(encoding="utf-8"))
            if found is None:
                self._unparsed.add(path)
            for one in found or ():
                self._named[one.kind, one.short_name].append(one)

    def claims(self) -> list[Definition]:
        """Those with a literal value, whose words can mean only one definition."""
        return [
            one
            for alike in self._named.values()
            for one in alike
            if one.value is not None
            and len(one.value) <= _LONGEST_VALUE
            and [other for other in self._alike(one) if other.names == one.names] == [one]
        ]

    def holds(self, claim: Definition) -> bool | None:
        """None where the code does not settle it."""
        alike = self._alike(claim)
        values = {one.value for one in alike if one.names == claim.names}
        if not values:
            # It may have gone to a base class, or its class may have been renamed.
            return None if alike or claim.path in self._unparsed else False
        return None if None in values or len(values) > 1 else claim.value in values

    def _alike(self, claim: Definition) -> list[Definition]:
        alike = self._named.get((claim.kind, claim.short_name), [])
        return [one for one in alike if claim.kind != "location" or one.path == claim.path]


@lru_cache(maxsize=256)
def _definitions(path: str, text: str) -> list[Definition] | None:
    """None if the file does not parse."""
    if path.endswith(".py"):
        try:
            return list(_in_python(ast.parse(text).body, (), path, text.split("\n")))
        except SyntaxError:
            return None
    root = Parser(Language(_GRAMMARS[Path(path).suffix]())).parse(text.encode()).root_node
    return None if root.has_error else list(_in_tree(root, (), path, in_function=False))


def _in_python(
    body: list[ast.stmt], outer: tuple[str, ...], path: str, lines: list[str]
) -> Iterator[Definition]:
    for node in body:
        if isinstance(node, ast.Assign | ast.AnnAssign):
            for target in node.targets if isinstance(node, ast.Assign) else [node.target]:
                if isinstance(target, ast.Name):
                    value, end = _python_literal(node.value), node.end_lineno or node.lineno
                    yield Definition("constant", (*outer, target.id), value, path, node.lineno, end)
        elif isinstance(node, ast.If | ast.Try):
            yield from _in_python([*node.body, *node.orelse], outer, path, lines)
        elif isinstance(node, ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef):
            names, place = (*outer, node.name), (path, node.lineno, _header_end(node, lines))
            yield Definition("location", names, path, *place)
            if isinstance(node, ast.ClassDef):
                yield from _in_python(node.body, names, path, lines)
                continue
            given = node.args
            positional = reversed([*given.posonlyargs, *given.args])
            for parameter, default in (
                *zip(positional, reversed(given.defaults), strict=False),
                *zip(given.kwonlyargs, given.kw_defaults, strict=True),
            ):
                if default:
                    value = _python_literal(default)
                    yield Definition("default", (*names, parameter.arg), value, *place)


def _header_end(
    node: ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef, lines: list[str]
) -> int:
    """`ast` does not say, so it is the last line before the body that ends in a colon."""
    first = node.body[0].lineno
    ends = (n for n in range(node.lineno, first) if re.match(r"[^#]*:\s*(#.*)?$", lines[n - 1]))
    return max(ends, default=first)


def _python_literal(node: ast.expr | None) -> str | None:
    try:
        return ast.unparse(node) if node and ast.literal_eval(node) is not ... else None
    except (ValueError, TypeError):
        return None


def _in_tree(
    parent: Node, outer: tuple[str, ...], path: str, in_function: bool
) -> Iterator[Definition]:
    for node in parent.named_children:
        names, inside = outer, in_function or node.type in ("block", "statement_block")
        if node.type == "impl_item":
            names = (*outer, _field(node, "type").partition("<")[0])
        elif node.type == "mod_item":
            names = (*outer, _field(node, "name"))
            if names[-1] in ("test", "tests"):
                continue
        elif node.type in _DECLARATIONS and not in_function:
            names = (*outer, _field(node, "name"))
            yield Definition("location", names, path, path, *_signature(node))
        elif node.type in _VALUES and _is_claimable(node, outer, in_function):
            kind, name, value = _VALUES[node.type]
            own = (*outer, _field(node, name).strip("'\""))
            if (given := node.child_by_field_name(value)) and re.fullmatch(r"[\w#$-]+", own[-1]):
                yield Definition(kind, own, _literal(given), path, *_statement(node))
                if given.type == "arrow_function":
                    yield Definition("location", own, path, path, *_signature(given))
                names = own if kind == "constant" else outer
        yield from _in_tree(node, names, path, inside)


def _is_claimable(node: Node, outer: tuple[str, ...], in_function: bool) -> bool:
    """Rust has no default arguments: its defaults are the fields that a constructor fills in."""
    if node.type == "field_initializer":
        return outer[-1:] in (("new",), ("default",))
    return node.type == "const_item" or not in_function


def _field(node: Node, name: str) -> str:
    child = node.child_by_field_name(name)
    return (child.text or b"").decode() if child else ""


def _signature(node: Node) -> tuple[int, int]:
    body = node.child_by_field_name("body")
    return node.start_point.row + 1, (body.start_point if body else node.end_point).row + 1


def _statement(node: Node) -> tuple[int, int]:
    """A parameter is quoted with its whole signature."""
    above: Node | None = node
    while above and above.type != "formal_parameters":
        above = above.parent
    if above and above.parent:
        return _signature(above.parent)
    return node.start_point.row + 1, node.end_point.row + 1


def _literal(node: Node) -> str | None:
    """Spelt alike whatever its quotes, wrapping and trailing commas."""
    text = (node.text or b"").decode()
    if node.type in _STRINGS:
        return f'"{text[1:-1]}"'
    if "comment" in node.type:
        return ""
    if node.type == "as_expression":
        return _literal(node.children[0])
    if not node.children:
        if not _LITERAL_TOKEN.fullmatch(text):
            return None
        return text.replace("_", "") if text[0].isdigit() else text.replace(",", ", ")
    parts = [_literal(child) for child in node.children]
    return None if None in parts else re.sub(r", ([\])])$", r"\1", "".join(filter(None, parts)))
