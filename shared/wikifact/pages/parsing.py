"""Parses a page. It never fails: what is wrong with the page is in its metadata."""

import posixpath
import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, pairwise
from urllib.parse import unquote

from markdown_it import MarkdownIt
from markdown_it.token import Token

from wikifact.domain.fields import one_line, storable
from wikifact.domain.pages import Heading
from wikifact.domain.slugs import blob_sha
from wikifact.pages.metadata import Link, Mark, PageMetadata, read_front_matter

FACT = re.compile(r"\{\{ {0,3}fact {0,3}: {0,3}\[?([\w-]{1,64})\]? {0,3}\}\}", re.IGNORECASE)
LINK = re.compile(r"(?<!\\)\[\[([^\[\]\n]{1,600})\]\]")
_BLOCKS = MarkdownIt("commonmark", {"maxNesting": 100}).disable("inline")
_FILE_LINK = re.compile(r"\]\(<?([^()<>:#\n]{1,400}\.md)(?:#[^()\n]{0,200})?>?\)", re.IGNORECASE)
_ATTACHMENT = re.compile(r"(?i)\.(png|jpe?g|gif|svg|webp|avif|pdf|mp[34]|webm|canvas|base)$")
_ITEM = re.compile(r"\s*(?:[-*+]|\d+[.)])\s+(\S.*)")
_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)
_TITLE_CHARS = 300


@dataclass(frozen=True)
class Page:
    source: str
    meta: PageMetadata
    # The source with its front matter, code and comments blanked, and of the same length.
    live: str
    # How many lines the front matter takes up.
    front_matter_lines: int

    @property
    def slug(self) -> str:
        return self.meta.slug

    @cached_property
    def lines(self) -> list[str]:
        return self.source.split("\n")


def parse_page(slug: str, source: str) -> Page:
    source = storable(source)
    lines = source.split("\n")
    front_matter = read_front_matter(lines)
    live = [_blank(line) for line in lines[: front_matter.lines]] + lines[front_matter.lines :]
    tokens = _BLOCKS.parse("\n".join(live))
    for token in tokens:
        if token.map and token.type in ("fence", "code_block", "inline", "html_block"):
            start, end = token.map
            live[start:end] = _without_code(token, "\n".join(live[start:end])).split("\n")
    text = "\n".join(live)
    starts = [0, *accumulate(len(line) + 1 for line in lines)]
    headings = _headings(tokens, len(lines))
    top = next((h.text for h in headings if h.level == 1 and h.text), slug.rpartition("/")[2])
    fields = {"title": top[:_TITLE_CHARS], **front_matter.fields}
    fields["sources"] = list(
        dict.fromkeys([*fields.get("sources", []), *_listed_sources(headings, lines)])
    )
    meta = PageMetadata(
        slug=slug,
        sha=blob_sha(source),
        **fields,
        headings=headings,
        links=sorted(_links(slug, text, starts), key=lambda link: link.line),
        facts=[Mark(m[1].lower(), bisect_right(starts, m.start())) for m in FACT.finditer(text)],
        faults=front_matter.faults,
    )
    return Page(source, meta, text, front_matter.lines)


def link_parts(inside: str) -> tuple[str, str | None, str | None]:
    """The target, heading and label of what stands between [[ and ]]. A table escapes the bar."""
    address, _, label = inside.replace("\\|", "|").partition("|")
    target, _, heading = address.partition("#")
    return one_line(target), one_line(heading.rpartition("#")[2]) or None, label.strip() or None


def _links(slug: str, text: str, starts: list[int]) -> Iterator[Link]:
    for found in LINK.finditer(text):
        target, heading, _ = link_parts(found[1])
        if (target or heading) and not _ATTACHMENT.search(target):
            line = bisect_right(starts, found.start())
            yield Link(target=relative_to(slug, target), heading=heading, line=line)
    for found in _FILE_LINK.finditer(text):
        target = relative_to(slug, "./" + unquote(found[1]))[:-3]
        if target.isprintable() and not target.startswith("../"):
            yield Link(target=target, line=bisect_right(starts, found.start()), loose=True)


def relative_to(slug: str, target: str) -> str:
    if target.startswith(("./", "../")):
        return posixpath.normpath(posixpath.join(posixpath.dirname(slug), target))
    return target or slug


def _headings(tokens: list[Token], last_line: int) -> list[Heading]:
    headings: list[Heading] = []
    unclosed: list[Heading] = []
    for token, inline in pairwise(tokens):
        if token.type == "heading_open" and token.level == 0 and token.map:
            level, (start, end) = int(token.tag[1]), token.map
            while unclosed and unclosed[-1].level >= level:
                unclosed.pop().end = start
            text = one_line(inline.content)
            headings.append(
                Heading(level=level, text=text, line=start + 1, body=end + 1, end=last_line)
            )
            unclosed.append(headings[-1])
    return headings


def _listed_sources(headings: list[Heading], lines: list[str]) -> Iterator[str]:
    for heading in headings:
        if heading.level > 1 and heading.text.casefold() == "sources":
            items = map(_ITEM.match, lines[heading.body - 1 : heading.end])
            yield from (one_line(item[1]) for item in items if item)


def _without_code(token: Token, text: str) -> str:
    if token.type in ("fence", "code_block"):
        return _blank(text)
    runs = list(re.finditer(r"`+", text))
    # A span ends at the next run of the same length. Found from the back, this takes one pass.
    closers: dict[int, int] = {}
    latest: dict[int, int] = {}
    for position in reversed(range(len(runs))):
        length = len(runs[position][0])
        if length in latest:
            closers[position] = latest[length]
        latest[length] = position
    pieces, done = [], 0
    for position, run in enumerate(runs):
        if (
            run.start() >= done
            and position in closers
            and text[run.start() - 1 : run.start()] != "\\"
        ):
            end = runs[closers[position]].end()
            pieces += [text[done : run.start()], _blank(text[run.start() : end])]
            done = end
    return _COMMENT.sub(lambda comment: _blank(comment[0]), "".join([*pieces, text[done:]]))


def _blank(text: str) -> str:
    return "\n".join(" " * len(line) for line in text.split("\n"))
