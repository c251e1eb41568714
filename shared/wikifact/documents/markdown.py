"""Markdown with its dialects and the HTML inside it, and plain text, as blocks."""

import re
from collections.abc import Iterator
from itertools import pairwise
from textwrap import dedent
from typing import Any, Literal

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from markdown_it.token import Token
from mdit_py_plugins.admon import admon_plugin
from mdit_py_plugins.colon_fence import colon_fence_plugin
from mdit_py_plugins.deflist import deflist_plugin
from mdit_py_plugins.footnote import footnote_plugin
from mdit_py_plugins.myst_blocks import myst_block_plugin
from mdit_py_plugins.myst_role import myst_role_plugin

from wikifact.documents import markup
from wikifact.documents.markup import COMMENT, DELETED, UNRESOLVED, Block, Kind, Source, skipped
from wikifact.documents.sentences import NEGATIVE

Dialect = Literal["markdown", "mdx", "plain"]

_KINDS: dict[str, Kind] = {"ul": "bullets", "ol": "steps", "li": "item", "tr": "row"}
_STRUCK = ("del", "s", "strike")
_BLOCK_TAGS = (
    "h[1-6]|p|div|ul|ol|li|dl|dt|dd|table|thead|tbody|tr|td|th|details|summary|blockquote|center"
    "|section|hr|figure|picture|caption"
)
_BOUNDARY = re.compile(
    r"<!--.*?(?:-->|\Z)|<(?P<raw>script|style|pre|nav|svg)\b[^<>]*>(?P<inside>.*?)(?:</(?P=raw)>|\Z)"
    rf"|</?(?:{_BLOCK_TAGS})(?![\w-])[^<>]*>|\Z",
    re.DOTALL | re.IGNORECASE,
)
_SILENT = re.compile(r"[biu]|em|strong|span|img|small|mark|abbr|font|ins|source|video|var|wbr")
# A line that only opens or closes a component, a template's block or a shortcode.
_TAG_LINE = re.compile(
    r"</?(?:[A-Z][a-z][\w.]*|del|s|strike)(?:\s[^<>]*)?/?>|\{%[^%]*%\}|\{\{[<%][^{}]*\}\}"
)
_TAG = re.compile(r"[<{%\s-]*(?P<closing>/|end)?(?P<name>[\w.-]*)(?P<rest>.*)", re.DOTALL)
_LABEL = re.compile(r"(?:\b(?:label|title|name|header|summary|tab)=|^\s*)([\"'])(.+?)\1")
_VALUE = re.compile(r"\b(?:value|type|style)=([\"'])(.+?)\1")
_DIRECTIVE = re.compile(r"\s*\{?([\w:-]*)\}?[\s|]*\[?(.*?)\]?\s*")
_OPTIONS = re.compile(r"(?:[ \t]*:[\w-]+:.*\n)*")
_CALLOUT = re.compile(r"\[!(\w+)\][+-]?(?![(\[]) *(.*)\n?|\*\*(Note|Warning):?\*\*:?\s*")
_BOLD_TITLE = re.compile(r"\*\*(?:[^\s*:]+ ){0,3}[^\s*:]+(?<![.!\d])\*\*")
_TABLE_RULE = re.compile(r"\+(?:[-=]+\+){2,}|[-=]{2,}(?:(?: +|\+)[-=]{2,})+")
_TEMPLATE = r"\{\{[^{}]*\}\}|\{%[^%]*%\}|--8<--|\{![^!]*!\}|\{\*[^*]*\*\}"
# Other spellings of what a plugin reads: MkDocs' tabs and blocks, and MDX's comments.
_SPELLINGS = (
    (r"(?m)^([ \t>]*)===[+!]* +(?=\")", r"\1!!! tab "),
    (r"(?m)^([ \t]*)(/{3,})(?= \w+(?: \|.*)?$|$)", lambda m: m[1] + ":" * len(m[2])),
    (r"(?<!`)\{/\*((?:(?!\{/\*)[\s\S])*?)\*/\}", r"<!--\1-->"),
)


def _own_line(state: StateBlock, line: int, _end: int, silent: bool) -> bool:
    """At its own limit of nesting, the parser would drop the whole rest of the document."""
    text = state.src[state.bMarks[line] + state.tShift[line] : state.eMarks[line]].rstrip()
    deep = state.level >= 2 * markup.DEEPEST
    if not deep and (state.is_code_block(line) or not _TAG_LINE.fullmatch(text)):
        return False
    if not silent:
        token = state.push("too_deep" if deep else "tag", "", 0)
        token.content, token.map, state.line = text, [line, line + 1], line + 1
    return True


def _parser(dialect: Dialect) -> MarkdownIt:
    options = {"maxNesting": 4 * markup.DEEPEST, "html": dialect != "plain"}
    parser = MarkdownIt("commonmark", options).enable(["table", "strikethrough"]).disable("inline")
    parser.block.ruler.before("table", "own_line", _own_line, {"alt": ["paragraph", "list"]})
    if dialect != "plain":
        parser.use(admon_plugin).use(deflist_plugin).use(colon_fence_plugin).use(myst_block_plugin)
        parser.use(footnote_plugin, inline=False, move_to_end=False)
    return parser.disable("code") if dialect == "mdx" else parser


_PARSERS = {dialect: _parser(dialect) for dialect in ("markdown", "mdx", "plain")}
_INLINE = MarkdownIt("commonmark").enable("strikethrough").use(myst_role_plugin)


def read(source: Source, dialect: Dialect, front_lines: int, values: dict[str, str]) -> list[Block]:
    """`values` are the substitutions that the front matter defines."""
    # What stands for a colour code would hide the line's own markup.
    text = "\n".join(line.lstrip(markup.END_CODE) for line in source.lines[front_lines:])
    for pattern, spelling in _SPELLINGS:
        text = re.sub(pattern, spelling, text)
    if dialect == "plain":
        text = re.sub(r"(?m)^[^\S\n]*+\S.*+(?:\n[^\S\n]*+\S.*+)+", _as_pipe_table, text)
        text = re.sub(r"(?m)^( *)[•‣◦·–](?=\s)", r"\1-", text)
        text = re.sub(r"(?m)(?<=[^\n:]\n)([~*^#])\1{3,}$", "---", text)
    return _Reader(source, dialect, values).blocks(text, front_lines, 0)


def _as_pipe_table(paragraph: re.Match[str]) -> str:
    """A table that is drawn with a grid or with ruled columns, line for line."""
    lines = dedent(paragraph[0]).split("\n")
    rules = [at for at, line in enumerate(lines) if _TABLE_RULE.fullmatch(line.rstrip())]
    top = int(rules[:1] == [0])
    if top + 1 not in rules:
        return paragraph[0]
    cuts = [found.start() for found in re.finditer(r"[-=]+", lines[top + 1])]
    piped = "+" in lines[top + 1]
    rows = [[line[a:b] for a, b in pairwise([*cuts, None])] for line in lines]
    rows = [line.rstrip().strip("|").split("|") for line in lines] if piped else rows
    for at in set(range(len(lines))) - set(rules):
        # Where each row is ruled off, a second line with a first cell may or may not go on.
        wraps = len(rules) > 3 and at - 1 not in rules and rows[at][0].strip()
        cut = not piped and any(lines[at][start - 1 : start].strip() for start in cuts[1:])
        if wraps or cut or len(rows[at]) != len(cuts):
            return "\n".join(f"{line.strip()} {UNRESOLVED}" for line in lines)
    drawn = ["|" + "|".join(row * (at not in rules)) + "|" for at, row in enumerate(rows)]
    return "\n".join([""] * top + [drawn[top], "|-" * len(cuts) + "|", *drawn[top + 2 :]])


class _Tree:
    """Builds blocks from opening and closing tags, which Markdown's tokens have as HTML does."""

    def __init__(self) -> None:
        self.open: list[tuple[str, Block]] = [("", Block("frame"))]

    def add(self, *blocks: Block) -> None:
        self.open[-1][1].children += blocks

    def push(self, tag: str, block: Block) -> None:
        # HTML may leave these unclosed.
        if self.open[-1][0] == tag in ("li", "p", "td", "th", "dd"):
            self.close(tag)
        if len(self.open) > 4 * markup.DEEPEST:
            self.open[-1][1].reason = "too deep"
        else:
            self.open.append((tag, block))

    def close(self, tag: str) -> None:
        while any(tag == name for name, _ in self.open):
            name, block = self.open.pop()
            self._closed(name, block)
            if name == tag:
                return

    def finish(self) -> list[Block]:
        while len(self.open) > 1:
            self._closed(*self.open.pop())
        return self.open[0][1].children

    def _closed(self, tag: str, block: Block) -> None:
        parent = self.open[-1][1]
        if block.reason:
            self.add(skipped(block.reason, *block.span))
        elif re.fullmatch(r"h\d", tag):
            self.add(Block("heading", markup.words_of(block), *block.span, level=int(tag[1])))
        elif tag == "summary":
            parent.text = markup.words_of(block)
        elif tag == "dt":
            self.add(Block("definition", markup.words_of(block), *block.span))
        elif tag == "dd" and parent.children and parent.children[-1].kind == "definition":
            parent.children[-1].children += block.children
        elif tag == "table":
            self.add(self._table(block))
        elif block.kind != "frame" or tag in ("td", "th"):
            self.add(block)
        elif block.text or block.language:
            self.add(markup.framed(block.language, block.text, block.children))
        else:
            for child in block.children:
                child.note |= tag == "blockquote" and len(block.children) == 1
            self.add(*block.children)

    def _table(self, block: Block) -> Block:
        rows = [row for row in block.children if row.kind == "row"]
        if any(cell.level for row in rows for cell in row.children):
            return skipped("merged cells", *block.span)
        headed = bool(rows) and all(cell.language == "th" for cell in rows[0].children)
        headers = [markup.words_of(cell) for cell in rows.pop(0).children] if headed else []
        for row in rows:
            row.start, row.end = row.span
        return markup.table(rows, headers)


class _Reader:
    def __init__(self, source: Source, dialect: Dialect, values: dict[str, str]) -> None:
        self.source, self.dialect, self.values = source, dialect, values
        self.env: dict[str, Any] = {}
        self.notes: dict[str, str] = {}
        self.closed = set(re.findall(r"(?:[<%] ?/|%-? ?end)([\w.-]+)", source.text.lower()))
        self.unruled = not re.search(r"[\r\n](?:[-=]{3}|#+ )", source.text)
        # Components indent their content, in any dialect.
        components = re.search(r"(?m)^</(?:Tabs?|Steps|CodeGroup|Accordion\w*)>", source.text)
        self.parser = _PARSERS["mdx" if components else dialect]

    def blocks(self, text: str, first: int, depth: int) -> list[Block]:
        if depth > markup.DEEPEST // 4:
            return [skipped("too deep", *self.source.place(text, first))]
        tokens, tree = self.parser.parse(text + "\n", self.env), _Tree()
        for at, token in enumerate(tokens):
            if token.type == "footnote_reference_open":
                inside = (one for one in tokens[at : at + 3] if one.type == "inline")
                self.notes[token.meta["label"]] = " ".join(one.content for one in inside)
        for at, token in enumerate(tokens):
            line = first + (token.map[0] if token.map else 0)
            if token.nesting > 0:
                tree.push(token.tag or token.type[:8], self._opened(token, line))
            elif token.nesting < 0:
                tree.close(token.tag or token.type[:8])
            elif token.type == "inline" and tokens[at - 1].type != "admonition_title_open":
                opens_quote = at > 1 and tokens[at - 2].type == "blockquote_open"
                self._paragraph(tree, token.content, line, opens_quote)
            elif token.type == "html_block":
                self._html(tree, token.content, line)
            elif token.type == "tag":
                self._tag(tree, token.content, line)
            elif token.type in ("fence", "colon_fence", "code_block"):
                tree.add(*self._fence(token, line, depth, tree.open[-1][1].children))
            elif token.type in ("too_deep", "myst_line_comment"):
                where = self.source.place(token.content, line)
                tree.add(skipped("too deep" if token.type == "too_deep" else "comment", *where))
        return tree.finish()

    def _opened(self, token: Token, line: int) -> Block:
        block = Block(_KINDS.get(token.tag, "frame"))
        if token.type == "admonition_open":
            title = token.content if '"' in token.info else token.info.strip().partition(" ")[2]
            block.language, block.text = token.meta["tag"], self._words(title.strip('"'))
        elif token.type == "footnote_reference_open":
            # It is read where it is referred to.
            block.reason = "navigation"
        elif token.tag == "tr" and line < len(self.source.lines):
            block.start, block.end = self.source.place(self.source.lines[line].lstrip("> "), line)
        block.language = "th" if token.tag == "th" else block.language
        block.level = int(token.attrs.get("start", 1)) if token.tag == "ol" else 0
        return block

    def _paragraph(self, tree: _Tree, content: str, line: int, opens_quote: bool) -> None:
        if opens_quote and (callout := _CALLOUT.match(content)):
            quote, rest = tree.open[-2][1], content[callout.end() :]
            quote.language, title = (callout[1] or callout[3]).lower(), callout[2] or ""
            # GitHub's alerts have no title, so a sentence there is their text.
            if title.endswith((".", ":")) or rest[:1].islower() or markup.word_count(title) > 8:
                content = content[callout.start(2) :] if title else rest
            else:
                quote.text, content = self._words(title), rest
            line += callout[0].count("\n") if content == rest else 0
        tag, where = tree.open[-1][0], self.source.place(content, line)
        outermost = len(tree.open) == 2 and tag == "p"
        if self.dialect == "mdx" and outermost and re.match(r"(?:import|export) ", content):
            tree.add(skipped("program", *where))
        elif outermost and (rank := self._title_rank(content, tree)):
            tree.add(Block("heading", self._words(content), *where, level=rank))
        elif content:
            if re.fullmatch(r"h\d", tag):
                content = re.sub(r"\{ ?[#:.][^{}]*\}$", "", content)
            content = re.sub(r"^\[[xX]\] +", "", content)
            tree.add(Block("text", self._words(content, tag == "td"), *where))

    def _title_rank(self, content: str, tree: _Tree) -> int:
        """For a paragraph that is set as a heading. "Never" would reach past its list."""
        if NEGATIVE.search(content):
            return 0
        if self.dialect != "plain":
            return 8 if _BOLD_TITLE.fullmatch(content) else 0
        if not re.fullmatch(r"[^\n:=/@<]{0,60}\w", content) or content.islower():
            return 0
        short = markup.word_count(content) <= 5 and not re.search(r" \d", content)
        first = not tree.open[0][1].children
        return 0 if not short else 1 if first else 7 if content.isupper() else 8 * self.unruled

    def _fence(self, token: Token, line: int, depth: int, before: list[Block]) -> Iterator[Block]:
        content, line = token.content, line + (token.type != "code_block")
        directive = _DIRECTIVE.fullmatch(token.info[:300])
        name, title = (directive[1].lower(), directive[2]) if directive else ("", "")
        language = re.split(r"[\s{,:]", token.info.strip().lower())[0]
        if token.type == "colon_fence" or token.info.startswith("{"):
            options = _OPTIONS.match(content)
            header = options[0] if options else ""
            content, line = content[len(header) :], line + header.count("\n")
            if name in ("include", "literalinclude", "eval-rst", "toctree", "raw", "math"):
                yield skipped("unresolved", *self.source.place(token.info, line - 1))
                return
            if name not in ("code", "code-block", "code-cell", "sourcecode"):
                inside = self.blocks(dedent(content), line, depth + 1)
                yield markup.framed(name, self._words(title), inside)
                return
            language = title
        introduced = bool(before) and before[-1].text.endswith(":")
        indented = self.dialect == "plain" and token.type == "code_block"
        if indented and not introduced and not re.match(r"\s*[a-z$./#]", content):
            yield from self.blocks(dedent(content), line, depth + 1)
            return
        block = Block("code", content, *self.source.place(content, line), language=language)
        label = re.search(r"(?:title|tab|label)=[\"']([^\"']+)| \[([^\]]+)\]", token.info[:300])
        yield Block("frame", label[1] or label[2], children=[block]) if label else block

    def _html(self, tree: _Tree, html: str, line: int) -> None:
        position = 0
        for found in _BOUNDARY.finditer(html):
            run, position = html[position : found.start()], found.end()
            if run.strip():
                tree.add(Block("text", self._words(run.strip()), *self.source.place(run, line)))
            line += run.count("\n")
            where = self.source.place(found[0], line)
            if found["raw"] == "pre":
                tree.add(Block("code", re.sub(r"</?code[^<>]*>", "", found["inside"]), *where))
            elif found["raw"] or found[0].startswith("<!--"):
                tree.add(skipped("program" if found["raw"] else "comment", *where))
            elif found[0]:
                self._tag(tree, found[0], line)
            line += found[0].count("\n")

    def _tag(self, tree: _Tree, text: str, line: int) -> None:
        found = _TAG.match(text)
        assert found
        name, rest = found["name"].lower(), found["rest"]
        if found["closing"]:
            tree.close(name)
            return
        if not re.fullmatch(_BLOCK_TAGS, name) and name not in self.closed:
            tree.add(skipped("unresolved", *self.source.place(text, line)))
        elif name != "hr" and not text.endswith("/>"):
            label, value = _LABEL.search(rest), _VALUE.search(rest)
            block = Block(_KINDS.get(name, "frame"), level=int(name == "ol"))
            if name in ("td", "th"):
                block.language, block.level = name, len(re.findall(r"span=\W?(?!1\b)\d", rest))
            elif name in (*_STRUCK, "if", "unless", "for", "ifversion", "comment"):
                block.reason = "deleted" if name in _STRUCK else "unresolved"
            elif not re.fullmatch(_BLOCK_TAGS, name):
                named = label or (value if name.startswith("tab") else None)
                block.language = value[2] if value and not named else name
                block.text = named[2] if named else UNRESOLVED if "={" in rest else ""
                block.text = "" if name == "tabs" else block.text
            tree.push(name, block)

    def _words(self, text: str, in_cell: bool = False) -> str:
        if len(text) > markup.PARAGRAPH_CHARS:
            return text
        if self.dialect == "plain":
            return re.sub(r"(`{1,2})([^`]{1,500})\1", lambda found: markup.code(found[2]), text)
        text = re.sub(r"(?<!`)\[\^([\w-]+)\]", self._note, text)
        tokens = _INLINE.parseInline(text, self.env)[0].children or []
        # The words outside each open emphasis, deletion or superscript, and those inside the last.
        stack = [""]
        for token in tokens:
            tag = re.match(r"<(/?)([\w-]+)", token.content) if token.type == "html_inline" else None
            name = tag[2].lower() if tag else token.tag
            if name not in (*_STRUCK, "sup", "sub") and not token.type.startswith(("em", "strong")):
                stack[-1] += token.content if in_cell and name == "img" else self._word(token, name)
            elif token.nesting > 0 or (tag and not tag[1]):
                stack.append("")
            elif len(stack) > 1:
                inside = stack.pop()
                stack[-1] += _enclosed(name, token.markup, stack[-1], inside)
        words = stack[0] + (UNRESOLVED if len(stack) > 1 else "")
        # Outside code, braces hold a template's or MDX's expression.
        braces = _TEMPLATE + (r"|(?<!\\)[{}]" if self.dialect == "mdx" else "")
        words = re.sub(f"({markup.CODE}[^{markup.END_CODE}]*)|{braces}", self._resolved, words)
        return words.replace(markup.link(""), "").strip()

    def _note(self, found: re.Match[str]) -> str:
        note = self.notes.get(found[1], "").rstrip(".")
        return UNRESOLVED if len(note) > 500 else f" ({note})" if note else found[0]

    def _resolved(self, found: re.Match[str]) -> str:
        return found[1] or self.values.get(found[0].strip("{} "), UNRESOLVED)

    def _word(self, token: Token, name: str) -> str:
        if token.type == "myst_role":
            return markup.from_role(token.meta["name"], token.content)
        if token.type == "code_inline":
            return markup.code(token.content)
        if token.type in ("text", "softbreak", "hardbreak"):
            return token.content if token.type == "text" else "\n"
        closing = token.nesting < 0 or token.content.startswith("</")
        if name in ("code", "kbd", "tt"):
            return markup.END_CODE if closing else markup.CODE
        if name == "a":
            return markup.END_LINK if closing else markup.LINK
        if token.content.startswith("<!--"):
            return COMMENT
        if name == "br" or re.fullmatch(_BLOCK_TAGS, name):
            return "\n"
        if _SILENT.fullmatch(name) or closing or name in markup.ADMONITIONS:
            return ""
        # A tag that HTML lacks is a component, or else a placeholder as in <name>.
        return UNRESOLVED if re.search("=|/>", token.content) else token.content


def _enclosed(tag: str, marks: str, before: str, inside: str) -> str:
    if tag in _STRUCK:
        return DELETED
    if tag in ("sup", "sub"):
        # After a space, it is only small print.
        mark = "^" if tag == "sup" else "_"
        return markup.script(mark, inside) if before[-1:].strip() else inside
    # No writer meant emphasis in __init__.py, 2*3*4 or src/*.py and tests/*.py.
    literal = marks == "__" and re.fullmatch(r"[a-z_]+|[A-Z_]+", inside)
    if literal or re.match(r"[0-9A-Za-z/._]", before[-1:]) or re.match(r"/|\.\w.*/$", inside):
        return marks + inside + marks
    return inside
