"""From a document to its statements: sections first, and then what each section says."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import replace
from itertools import takewhile
from pathlib import PurePosixPath

from wikifact.documents import decisions, filters, markdown, noise, rst, sentences
from wikifact.documents.markup import END_CODE, Block, Lines, Outline, word_count
from wikifact.documents.section import Section
from wikifact.documents.sentences import LABEL_CHARS, NEGATIVE, SOURCE_CHARS, Subject
from wikifact.domain import limits
from wikifact.domain.documents import Statement

MARKDOWN = (".md", ".markdown", ".mdown", ".mkd", ".mdx", ".mdc")
RST = (".rst", ".rest", ".rst.txt")
PLAIN = (".txt", ".text")
# Fixed spaces from web pages and colour codes from terminals.
_PASTED = re.compile(r"[\xa0\u2000-\u200a\u202f]|\x1b\[[\d;]{0,30}m")
_FRONT_PAGE = re.compile(r"readme\b[^/]*$", re.IGNORECASE)
_INSTRUCTIONS = re.compile(r"(?:^|/)(?:agents|claude|gemini)\.|instructions\.md$|\.mdc$", re.I)
_NO_FACTS = re.compile(
    r"(?:^|/)(?:(?:licen[cs]e|copying|notice)(?:-(?:mit|apache|bsd|l?gpl)[^/]*|\.\w+)?"
    r"|code.of.conduct\.\w+)$"
    r"|(?:issue|pull.request|adr).template",
    re.IGNORECASE,
)


def extract(name: str, text: str, repo: str | None = None) -> list[Statement]:
    """The document's statements in order, each claim once."""
    if _NO_FACTS.search(name):
        return []
    # A byte-order mark would hide the first heading.
    text = text.removeprefix("\ufeff")
    lines = Lines(_PASTED.sub(_blank, text))
    outline = _outline(name.lower(), lines)
    record = decisions.is_record(name, outline)
    if record:
        outline = replace(outline, blocks=decisions.in_force(outline))
    title, blocks = _titled(outline, sentences.project_of(repo) if _FRONT_PAGE.match(name) else "")
    subject = Subject.of(name, title, repo)
    found: dict[str, Statement] = {}
    for headings, body in _sections(blocks, outline):
        if any(noise.skips_section(h) or (record and decisions.skips_section(h)) for h in headings):
            continue
        context = [f"{subject.project} {subject.title}".strip(), *headings]
        for said in Section(body, headings, outline.render, record).statements():
            # A record is read for its decision, and each item of instructions is a rule.
            exempt = record or (said.block.depth and _INSTRUCTIONS.search(name))
            if not exempt and not filters.keeps(said, context):
                continue
            claim = subject.claim(headings, said.lead_ins, said.sentence.text, said.fragment)
            claim = unicodedata.normalize("NFC", claim)
            start, end = said.sentence.start, said.sentence.end
            if len(claim) <= limits.CLAIM_CHARS and end - start <= limits.QUOTE_CHARS:
                found.setdefault(claim, Statement(claim, text[start:end], lines.number(start)))
    return list(found.values())


def _blank(found: re.Match[str]) -> str:
    """As long as what it replaces. Before a word, spaces for a colour code would indent it."""
    silent = len(found.group()) > 1 and found.string[found.end() : found.end() + 1].isalnum()
    return (END_CODE if silent else " ") * len(found.group())


def _outline(name: str, lines: Lines) -> Outline:
    if name.endswith(RST):
        return rst.read(lines, rst=True)
    # A name that is a title says nothing of the format, and agents write Markdown.
    if name.endswith(PLAIN) or PurePosixPath(name).name == "readme":
        return rst.read(lines, rst=False)
    return markdown.read(lines)


def _titled(outline: Outline, project: str) -> tuple[str, list[Block]]:
    """The title, and the blocks without it. It is a top-level heading that precedes all others."""
    blocks = outline.blocks
    tops = [block for block in blocks if block.kind == "heading" and block.level == 1]
    above = list(takewhile(lambda block: block.kind != "heading", blocks))
    if tops and blocks[len(above)] is tops[0]:
        title = _words(tops[0], outline)
        # After an introduction, a heading only opens a section.
        words = sum(word_count(outline.render(block.text[:SOURCE_CHARS])) for block in above)
        introduced = any(block.text.endswith(".") for block in above)
        section = (len(tops) > 1 or introduced) and sentences.is_section_name(title, project)
        section = section or (len(tops) > 1 and (words > 10 or bool(NEGATIVE.search(title))))
        if words < 30 and not section:
            return title, [block for block in blocks if block is not tops[0]]
    return outline.fields.get("title", "")[:LABEL_CHARS], blocks


def _words(heading: Block, outline: Outline) -> str:
    return sentences.label(outline.render(heading.text[:SOURCE_CHARS])[:LABEL_CHARS])


def _sections(blocks: list[Block], outline: Outline) -> Iterator[tuple[list[str], list[Block]]]:
    path: list[tuple[int, str]] = []
    body: list[Block] = []
    for block in blocks:
        if block.kind != "heading":
            body.append(block)
            continue
        yield [heading for _, heading in path if heading], body
        path = [above for above in path if above[0] < block.level]
        path.append((block.level, _words(block, outline)))
        body = []
    yield [heading for _, heading in path if heading], body
