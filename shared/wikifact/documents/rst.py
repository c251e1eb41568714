"""reStructuredText as blocks, by docutils.

docutils runs no directive, so it opens no file or URL. Each is disguised as a comment, whose text
is then read here. That also keeps what lies under Sphinx's directives, which docutils lacks.
"""

import csv
import re
from collections.abc import Iterator
from textwrap import dedent
from typing import Any

from docutils import frontend, nodes, utils
from docutils.parsers.rst import Parser, states

from wikifact.documents import markup
from wikifact.documents.markup import UNRESOLVED, Block, Source, skipped
from wikifact.errors import InvalidInput

# docutils takes quadratic time in the number of lines.
MOST_LINES = 20_000
_DISGUISE = ":\x01"
_MARKER = re.compile(r"(?<!\S)\.\. +(?:\|[^|\n]+\| +)?[\w:+.-]+? ?::(?!\S)")
_DIRECTIVE = re.compile(rf"(?:\|([^|]+)\| +)?([\w:+.-]+?) ?{_DISGUISE} *(.*)", re.DOTALL)
_SUBSTITUTION = re.compile(r"(?m)^( *)\.\. +\|([^|\n]+)\| +(\w+):: *(.*(?:\n\1 +[^\s:].*)*)")
_OPTION = re.compile(r"\s*:([\w-]+):(?: +(.*)|$)")
_CODE = ("code", "code-block", "sourcecode", "prompt", "parsed-literal")
_DEFINITION = re.compile(
    r"(?:\w+:)?(?:option|cmdoption|envvar|confval|setting|data|attribute|function|method|class"
    r"|exception|describe|property|decorator|object|member|type|macro)"
)
_FRAME = re.compile(
    r"(?:\w+-)?tabs?(?:-\w+)?|topic|sidebar|only|dropdown|container|compound|table|glossary|hlist"
    r"|rst-class|version\w+|deprecated|example|todo|epigraph"
)
_NO_CONTENT = ("module", "currentmodule", "highlight", "index", "meta", "role", "default-role")
_POINTERS = ("toctree", "contents", "image", "figure", "seealso")


def read(source: Source, front_lines: int) -> list[Block]:
    if len(source.lines) > MOST_LINES:
        raise InvalidInput(f"is over the limit of {MOST_LINES:,} lines of reStructuredText")
    lines, left_out = [""] * front_lines, []
    for index, line in enumerate(source.lines[front_lines:], front_lines):
        line = re.sub(r"[\x00\x01\v\f\x1c-\x1e\x85\u2028\u2029]", " ", line).expandtabs()
        margin = re.match(r"(?:\s|[-*+] |\d+\. |:\w+: )*", line)
        deep = margin and margin.end() > 3 * markup.DEEPEST and line.strip()
        if deep or len(line) > markup.PARAGRAPH_CHARS:
            left_out.append(skipped("too deep" if deep else "too long", *source.place(line, index)))
            line = ""
        lines.append(line)
    text = "\n".join(lines)
    reader = _Reader(source, {name.lower(): rest for _, name, *rest in _SUBSTITUTION.findall(text)})
    try:
        return reader.blocks(_MARKER.sub(lambda m: m[0][:-2] + _DISGUISE, text), 0) + left_out
    except RecursionError:
        raise InvalidInput(f"is nested over the limit of {markup.DEEPEST} levels") from None


def _parsed(text: str) -> nodes.document:
    settings = frontend.get_default_settings(Parser)
    settings.report_level = settings.halt_level = 5
    settings.file_insertion_enabled = settings.raw_enabled = False
    settings.line_length_limit = len(text) + 1
    inliner: Any = states.Inliner()
    parse = inliner.parse
    inliner.parse = lambda words, *rest: (
        parse(words, *rest) if len(words) <= markup.PARAGRAPH_CHARS else ([nodes.Text(words)], [])
    )
    document = utils.new_document("", settings)
    Parser(inliner=inliner).parse(text, document)
    return document


class _Reader:
    def __init__(self, source: Source, substitutions: dict[str, list[str]]) -> None:
        self.source, self.substitutions = source, substitutions
        self.resolved: dict[str, str] = {}
        # The index of the first line that no block has taken.
        self.line = 0

    def blocks(self, text: str, first: int) -> list[Block]:
        self.line = first
        return self._children(_parsed(text), first, 0)

    def _children(self, node: Any, first: int, rank: int) -> list[Block]:
        return [block for child in node.children for block in self._block(child, first, rank)]

    def _take(self, raw: str) -> tuple[int, int]:
        """Where the next block lies. docutils has exact lines only for paragraphs."""
        raw = raw.replace(_DISGUISE, "::").strip("\n")
        opening = "".join(raw.partition("\n")[0].split())
        ahead = range(self.line, len(self.source.lines))
        at = next((n for n in ahead if opening in "".join(self.source.lines[n].split())), self.line)
        self.line = at + raw.count("\n") + 1
        return self.source.place(raw, at)

    def _block(self, node: Any, first: int, rank: int) -> Iterator[Block]:
        match node.tagname:
            case "paragraph" | "line":
                self.line = first + node.line - 1 if node.line else self.line
                yield Block("text", self._words(node), *self._take(node.rawsource))
            case "title":
                yield Block("heading", self._words(node), *self._take(node.rawsource), level=rank)
            case "literal_block" | "doctest_block":
                language = "pycon" if node.tagname == "doctest_block" else ""
                text = node.astext().replace(_DISGUISE, "::")
                yield Block("code", text, *self._take(text), language=language)
            case "bullet_list" | "enumerated_list":
                items = [Block("item", children=self._children(n, first, rank)) for n in node]
                kind: markup.Kind = "bullets" if node.tagname == "bullet_list" else "steps"
                yield Block(kind, children=items, level=node.get("start", 1))
            case "definition_list_item" | "field" | "option_list_item":
                term = ", ".join(self._words(part) for part in node.children[:-1])
                self.line = first + node.line - 1 if node.line else self.line
                where = self._take(node[0].rawsource or term.partition(" ")[0].rstrip(","))
                yield Block("definition", term, *where, self._children(node[-1], first, rank))
            case "table":
                yield self._table(node, first)
            case "comment":
                yield from self._comment(node.astext())
            case "system_message":
                if (broken := node.next_node(nodes.literal_block)) and node["level"] > 2:
                    yield skipped("unresolved", *self._take(broken.astext()))
            case "footnote" | "citation":
                yield skipped("navigation", *self._take(node.rawsource))
            case "target" | "transition" | "substitution_definition" | "attribution" | "#text":
                pass
            case _:
                yield from self._children(node, first, rank + (node.tagname == "section"))

    def _table(self, node: Any, first: int) -> Block:
        rows, headers = [], []
        for row in node.findall(nodes.row):
            cells = [[one for one in entry.findall(nodes.paragraph) if one.line] for entry in row]
            words = [" ".join(map(self._words, cell)) for cell in cells]
            if row.parent.tagname == "thead":
                headers = words
            elif found := [one for cell in cells for one in cell]:
                self.line = first + min(one.line for one in found) - 2
                top = min(found, key=lambda one: one.line)
                at = self.source.number(self._take(top.rawsource.partition("\n")[0])[0]) - 1
                self.line = at + max(p.line - top.line + p.rawsource.count("\n") for p in found) + 1
                where = self.source.place("\n".join(self.source.lines[at : self.line]), at)
                rows.append(Block("row", "", *where, [Block("text", text) for text in words]))
        table = markup.table(rows, headers)
        merged = any("morerows" in e or "morecols" in e for e in node.findall(nodes.entry))
        return skipped("merged cells", *table.span) if merged else table

    def _comment(self, text: str) -> Iterator[Block]:
        where = self._take(text)
        if not (found := _DIRECTIVE.match(text)):
            yield from [skipped("comment", *where)] if text else []
            return
        name, lines, after = found[2].lower(), found[3].split("\n"), self.line
        top = self.source.number(where[0]) - 1
        if found[1] or name.removeprefix("py:") in _NO_CONTENT:
            return
        # The argument ends at the first option or blank line, and the options at a blank line.
        blank = lines.index("", 1) if "" in lines[1:] else len(lines)
        options = {m[1]: m[2] or "" for line in lines[1:blank] if (m := _OPTION.match(line))}
        given = [line for line in lines[:blank] if not _OPTION.match(line)]
        argument, body, first = " ".join(given).strip(), "\n".join(lines[blank:]), top + blank
        # A few words with no full stop, set apart from the rest, are meant as a title.
        titled = body.strip() and re.fullmatch(r"(?:\S+ ){0,3}\S*\w", argument)
        if name in markup.ADMONITIONS and name != "admonition" and not titled:
            argument, first = "", top
            body = "\n".join("" if options and _OPTION.match(line) else line for line in lines)
        elif name.startswith(("version", "deprecated")):
            argument, _, rest = lines[0].partition(" ")
            body, first = rest + "\n" + dedent("\n".join(lines[1:])), top
        if name in _CODE or name == "code-tab":
            block = Block("code", dedent(body), *self.source.place(body, first))
            block.language, _, label = argument.lower().partition(" ")
            yield Block("frame", options.get("caption", label), children=[block])
        elif name in ("list-table", "csv-table") and body.strip():
            yield Block("frame", argument, children=[self._listed(name, options, body, first)])
        elif name == "rubric":
            yield Block("heading", self._inline(argument), *where, level=8)
        elif _DEFINITION.fullmatch(name):
            shown = [f"{key}: {options[key]}" for key in ("type", "default") if key in options]
            inside = [Block("text", self._inline("; ".join(shown)), *where)] if shown else []
            inside += self.blocks(dedent(body), first)
            yield Block("definition", markup.code(argument), where[0], where[0] + 1, inside)
        elif name in markup.ADMONITIONS or _FRAME.fullmatch(name):
            title = "" if name in ("container", "rst-class") else self._inline(argument)
            frame = markup.framed(name, title, self.blocks(dedent(body), first))
            frame.start, frame.end = where if frame.kind == "change" else (frame.start, frame.end)
            yield frame
        else:
            yield skipped("navigation" if name in _POINTERS else "unresolved", *where)
        self.line = after

    def _listed(self, name: str, options: dict[str, str], body: str, first: int) -> Block:
        def cells(line: str) -> list[Block]:
            values = next(csv.reader([line.strip()], skipinitialspace=True))
            return [Block("text", self._inline(value)) for value in values]

        if name == "list-table":
            items = [item for block in self.blocks(dedent(body), first) for item in block.children]
            found = [(i.span, [c for inner in i.children for c in inner.children]) for i in items]
        elif "delim" in options or any(line.count('"') % 2 for line in body.split("\n")):
            return skipped("unresolved", *self.source.place(body, first))
        else:
            lines = enumerate(body.split("\n"), first)
            found = [(self.source.place(line, at), cells(line)) for at, line in lines if line]
        headed = found and options.get("header-rows", "0") != "0"
        header = found.pop(0)[1] if headed else cells(options.get("header", " "))
        rows = [Block("row", "", *where, row) for where, row in found]
        return markup.table(rows, [markup.words_of(cell) for cell in header])

    def _inline(self, text: str) -> str:
        # The escape keeps "1. x" or "-v" from opening a list.
        paragraph = text and _parsed("\\ " + " ".join(text.split())).next_node(nodes.paragraph)
        return self._words(paragraph) if paragraph else ""

    def _substituted(self, name: str) -> str:
        if name not in self.resolved:
            # First, so that a definition which refers to itself ends.
            self.resolved[name] = UNRESOLVED
            kind, value = self.substitutions.get(name, ("", ""))
            words = self._inline(value) if kind == "replace" else UNRESOLVED
            words = words if len(words) < 500 else UNRESOLVED
            self.resolved[name] = "" if kind == "image" else words
        return self.resolved[name]

    def _words(self, node: Any) -> str:
        if isinstance(node, nodes.Text):
            return node.astext().replace(_DISGUISE, "::")
        inside = "".join(map(self._words, node.children))
        match node.tagname:
            case "literal" | "title_reference" | "math":
                return markup.code(inside)
            case "option_group":
                return markup.code(node.astext())
            case "reference":
                return markup.link(inside)
            case "superscript" | "subscript":
                return markup.from_role(node.tagname, inside)
            case "substitution_reference":
                return self._substituted(node["refname"].lower())
            case "footnote_reference":
                return self._footnote(node)
            case "problematic" if role := re.fullmatch(r":(\S+):`(.*)`", inside, re.DOTALL):
                return markup.from_role(role[1], " ".join(role[2].split()))
        return "" if node.tagname == "system_message" else inside

    def _footnote(self, node: Any) -> str:
        label = re.escape(node.rawsource.rstrip("_"))
        notes = re.findall(rf"(?m)^\.\. +{label}\s+(.*(?:\r?\n[ \t]+\S.*)*)", self.source.text)
        # Notes that share a label, as [#] and [*] do, are told apart only by their order.
        self.substitutions[label] = ["replace", notes[0].strip()] if len(notes) == 1 else ["", ""]
        return f"({self._substituted(label).rstrip('.')})"
