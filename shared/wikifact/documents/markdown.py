"""Markdown, and the HTML inside it, as blocks."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import pairwise
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from markdown_it.token import Token
from mdit_py_plugins.admon import admon_plugin
from mdit_py_plugins.deflist import deflist_plugin
from mdit_py_plugins.front_matter import front_matter_plugin
from mdit_py_plugins.myst_role import myst_role_plugin

from wikifact.documents import markup
from wikifact.documents.markup import Block, Lines, Marker, Outline
from wikifact.documents.sentences import NEGATIVE
from wikifact.domain.fields import one_line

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

DEEPEST = 50


# Inline markup is read a sentence at a time, once the sentence's place in the source is known.
_BLOCKS = (
    MarkdownIt("commonmark", {"maxNesting": 2 * DEEPEST})
    .enable("table")
    .disable("inline")
    .use(front_matter_plugin)
    .use(admon_plugin)
    .use(deflist_plugin)
)
_INLINE = MarkdownIt("commonmark").enable("strikethrough").use(myst_role_plugin)
_FIELD = re.compile(r"^(\w+)[ \t]*[:=][ \t]*(.+)$", re.MULTILINE)
_TOML = re.compile(r"\+\+\+[ \t]*[\r\n].*?[\r\n]\+\+\+", re.DOTALL)
# Lines that only frame prose: containers, alerts, link targets, templates and MDX imports.
_FRAME = re.compile(
    r"(?:^|(?<=\r))[ \t>]*+(?::::|/// ?\w*|\[![A-Za-z]+\]|\([\w-]+\)=|\{%|\{\{[<%]"
    r"|import [^\r\n]{1,200} from ['\"])[^\r\n]*",
    re.MULTILINE,
)
_PROSE_FENCE = re.compile(r"\{(?:note|tip|hint|important|warning|caution|attention|admonition)\}")
_MARKUP = re.compile(r"[`*_\[<&\\~]")
_BOLD_TITLE = re.compile(r"\*\*(?:[^\s*:]+ ){0,3}[^\s*:]+(?<![.!\d])\*\*")
_BOX = re.compile(r"^\[[xX]\] +")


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
        return markup.END_CODE if closing else markup.CODE
    if name == "a":
        return markup.END_LINK if closing else markup.LINK
    if name == "br" or re.fullmatch(_BLOCK_TAGS, name):
        return " "
    return "" if _SILENT.fullmatch(name) or closing or "=" in tag else tag


def _skip_deep_line(state: StateBlock, line: int, _end: int, _silent: bool) -> bool:
    """At its own limit of nesting, the parser would drop the whole rest of the document."""
    if state.level >= DEEPEST:
        state.line = line + 1
    return state.level >= DEEPEST


_BLOCKS.block.ruler.before("table", "too_deep", _skip_deep_line)


def read(lines: Lines) -> Outline:
    source, front_matter = lines.source, ""
    if toml := _TOML.match(source):
        front_matter = toml.group()
        source = re.sub(r"[^\r\n]", " ", front_matter) + source[toml.end() :]
    env: dict[str, Any] = {}
    tokens = _BLOCKS.parse(_FRAME.sub(_unframed, source), env)
    if tokens and tokens[0].type == "front_matter":
        front_matter = tokens[0].content
    fields = {key.lower(): value.strip("\"' \r") for key, value in _FIELD.findall(front_matter)}
    return Outline(list(_blocks(tokens, lines)), partial(_render, env=env), fields)


def _is_bold_title(text: str) -> bool:
    # As a heading, "Never" would reach past its list to the paragraphs after it.
    return bool(_BOLD_TITLE.fullmatch(text)) and not NEGATIVE.search(text)


def _unframed(found: re.Match[str]) -> str:
    # An alert's text may follow its tag on the same line.
    if alert := re.match(r"([ \t>]*)\[![A-Za-z]+\](?![(\[])(.*)", found.group()):
        return alert[1] + alert[2].lstrip()
    return found.group() if "[!" in found.group() else ""


def _without_examples(tokens: list[Token]) -> Iterator[Token]:
    example: Token | None = None
    for token in tokens:
        if example:
            example = None if token.level == example.level else example
        elif token.type == "admonition_open" and token.meta["tag"] == "example":
            example = token
        else:
            yield token


def _blocks(tokens: list[Token], lines: Lines) -> Iterator[Block]:
    depth = row = 0
    marker: Marker = ""
    headers: list[str] = []
    cells: list[str] = []
    for before, token in pairwise([Token("", "", 0), *_without_examples(tokens)]):
        first = token.map[0] if token.map else 0
        found: list[Block] = []
        match token.type:
            case "list_item_open":
                depth, marker = depth + 1, "number" if token.info else "bullet"
            case "dt_open":
                depth, marker = depth + 1, "term"
            case "dd_open":
                depth += 1
            case "list_item_close" | "dt_close" | "dd_close":
                depth, marker = depth - 1, ""
            case "tr_open":
                cells, row = [], first
            case "thead_close":
                headers = cells
            case "tr_close" if before.type == "td_close":
                text, start = lines.passage(row, [lines.texts[row].lstrip("> \t")])
                found = [Block("row", text, start, cells=tuple(zip(headers, cells, strict=False)))]
            case "inline" if before.type in ("th_open", "td_open"):
                cells.append(token.content)
            case "inline" if before.type == "heading_open":
                title = re.sub(r"\{[#:][^{}]*\}$", "", token.content)
                found = [Block("heading", title, lines.starts[first], level=int(before.tag[1]))]
            case "inline" if not depth and _is_bold_title(token.content):
                found = [Block("heading", token.content, lines.starts[first], level=8)]
            case "inline" if before.type != "admonition_title_open":
                content = _BOX.sub("", token.content)
                found = [Block("text", *lines.passage(first, content.split("\n")))]
            case "fence":
                passage = lines.passage(first + 1, token.content.split("\n"))
                language = token.info.strip().partition(" ")[0].lower()
                found = [Block("code", *passage, language=language)]
                if _PROSE_FENCE.match(language):
                    found = [Block("text", *passage)]
            case "code_block":
                found = [Block("code", *lines.passage(first, token.content.split("\n")))]
            case "html_block":
                found = list(blocks(*lines.passage(first, token.content.split("\n"))))
        for block in found:
            if block.text:
                yield replace(block, depth=depth + block.depth, marker=marker or block.marker)
                marker = ""


def _render(source: str, env: dict[str, Any]) -> str:
    source = one_line(source)
    if not _MARKUP.search(source):
        return source
    words: list[str] = []
    struck = False
    for token in _INLINE.parseInline(source, env)[0].children or ():
        if token.type in ("s_open", "s_close"):
            struck = token.type == "s_open"
        elif not struck:
            words.append(_words(token))
    text = "".join(words).replace(markup.link(""), "")
    # Emphasis that runs over several sentences leaves half of its marks on each.
    return one_line(re.sub(r"^[*_]{1,3}(?=[^\W_a-z])|(?<=[.!?:])[*_]{1,3}$|\[\^\w+\]:?", "", text))


def _words(token: Token) -> str:
    match token.type:
        case "text":
            return token.content
        case "code_inline":
            return markup.code(token.content)
        case "myst_role":
            return markup.from_role(token.meta["name"], token.content)
        case "link_open":
            return markup.LINK
        case "link_close":
            return markup.END_LINK
        case "html_inline":
            return tag_words(token.content)
    return ""
