"""From a document to its statements and its skipped passages: sections first, then their units."""

import re
import unicodedata
from bisect import insort
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import takewhile
from pathlib import PurePosixPath

from wikifact.documents import decisions, filters, front_matter, markdown, markup, rst, sentences
from wikifact.documents.markup import DELETED, UNRESOLVED, Block, Source, skipped, word_count
from wikifact.documents.section import Section, Unit, under_notices
from wikifact.documents.sentences import LABEL_CHARS, NEGATIVE, Subject
from wikifact.domain import limits
from wikifact.domain.documents import Reason, Skipped, Statement, check_format

RULE_FILES = (".cursorrules", ".windsurfrules", ".clinerules")
MARKDOWN = (".md", ".markdown", ".mdown", ".mkd", ".mdx", ".mdc", *RULE_FILES)
RST = (".rst", ".rest", ".rst.txt")
PLAIN = (".txt", ".text")
# Fixed spaces from web pages, colour codes from terminals, and what would pass for our own marks.
_PASTED = re.compile(rf"[\xa0\u2000-\u200a\u202f{markup.MARKS}]|\x1b\[[\d;]{{0,30}}m")
_PIPE_TABLE = re.compile(
    r"(?<![^\r\n])(\|[^\r\n]*+\r?\n?\|[ :]*-[-:| ]*(?:(?:\r\n?|\n)\|[^\r\n]*)+)"
)
_CALL = re.compile(r"[\w.]+\(")
_FRONT_PAGE = re.compile(r"readme\b[^/]*$", re.IGNORECASE)
_INSTRUCTIONS = re.compile(
    r"(?:^|/)(?:agents|claude|gemini)\.|instructions\.md$|\.mdc$|(?:^|/)\.\w+/?rules\b", re.I
)
_NO_FACTS = re.compile(
    r"(?i)(?:^|/)(?:(?:licen[cs]e|copying|notice)(?:-(?:mit|apache|bsd|l?gpl)[^/]*|\.\w+)?"
    r"|code.of.conduct\.\w+)$|(?:issue|pull.request|adr).template"
)


@dataclass(frozen=True)
class Reading:
    # In order, each claim once.
    statements: list[Statement]
    skipped: list[Skipped]
    # The headings above each section, by its first line.
    contexts: dict[int, str] = field(default_factory=dict)


def read(name: str, text: str, repo: str | None = None) -> Reading:
    """Raises InvalidInput for a format that is not read, or past a limit."""
    check_format(name)
    # A byte-order mark would hide the first heading.
    text = text.removeprefix("\ufeff")
    source = Source(_PASTED.sub(_blank, text))
    if _NO_FACTS.search(name):
        return Reading([], [Skipped("side section", 1, source.number(len(text.rstrip())))])
    fields, blocks = _parsed(name.lower(), source)
    if record := decisions.is_record(name, blocks):
        blocks = decisions.in_force(blocks, fields.get("status", ""))
    title, blocks = _titled(blocks, sentences.project_of(repo) if _FRONT_PAGE.match(name) else "")
    title = title or fields.get("title", "").strip("\"'")[:LABEL_CHARS]
    subject = Subject.of(name, title, repo)
    instructs = bool(_INSTRUCTIONS.search(name))
    found: dict[str, Statement] = {}
    left_out: list[Block] = []
    contexts: dict[int, str] = {}
    notices: dict[int, list[Block]] = {}
    for path, body in _sections(blocks):
        headings = list(filter(None, map(sentences.label, path)))
        context = "\n".join(filter(None, [sentences.label(title), *headings]))
        context = context.replace(UNRESOLVED, "…")[-limits.CONTEXT_CHARS :]
        contexts |= {source.number(block.start): context for block in body[:1]}
        aside = next(filter(None, (_skips(heading, record) for heading in path)), None)
        changes = any(map(filters.CHANGE_LOG.fullmatch, [subject.title, *headings]))
        changes = changes or filters.skips_section(subject.title) == "history"
        changes = changes and not (instructs or record)
        if changes and any(map(filters.names_a_release, headings)):
            aside = "history"
        # In instructions, "Changelog" heads the rules for one.
        if aside and not (instructs and aside in ("example", "side section", "history")):
            left_out += [skipped(aside, *block.span) for block in body]
            continue
        section = Section(source.text, [f"{subject.project} {subject.title}", *headings], record)
        # With no release above it, "Changes" may head the rules for making one.
        unless_rule: Reason | None = "history" if changes else None
        unless_rule = "example" if aside == "example" else unless_rule
        lesson = filters.LESSON.search(f"{name}\n{context}") and not instructs
        for unit in section.units(body):
            for depth in reversed(range(len(path))):
                unit = under_notices(notices.get(depth, []), unit)
            said, start, end = unit.sentence.text, unit.sentence.start, unit.sentence.end
            fragment = not sentences.is_closed(said) or sentences.leans(said)
            claim = subject.claim(headings, list(unit.lead_ins), said, fragment)
            # A record is read for its decision, and instructions are rules throughout.
            reason = _refuses(unit, claim, section.headings, record or instructs, unless_rule)
            # A lesson's prose is about its sample program, but for commands and rules.
            narrates = lesson and not (unit.certain or unit.warns or filters.is_rule(unit.text))
            if reason := reason or ("talk" if narrates else None):
                left_out.append(skipped(reason, start, end))
            else:
                claim, line = unicodedata.normalize("NFC", claim), source.number(start)
                found.setdefault(claim, Statement(claim, text[start:end], line, context=context))
        left_out += section.skipped
        notices[len(path)] = section.notices
    return Reading(list(found.values()), _places(left_out, source), contexts)


def _refuses(
    unit: Unit, claim: str, headings: list[str], trusted: bool, unless_rule: Reason | None
) -> Reason | None:
    said, quoted = unit.sentence.text, unit.sentence.end - unit.sentence.start
    if UNRESOLVED in claim or not quoted:
        return "unresolved"
    if len(claim) > limits.CLAIM_CHARS or quoted > limits.QUOTE_CHARS:
        return "too long"
    # A lone value answers its heading, and a word or two their lead-in.
    placed = len(headings) > 1 and (filters.is_concrete(said) or unit.listed)
    placed = placed or bool(unit.lead_ins) or filters.is_licence_section(headings)
    terse = unit.listed or ":" in said or filters.is_concrete(said)
    short = word_count(said) < (1 if placed else 2 if terse else 3)
    if short or said.endswith((":", "：", "?", "？")) or re.fullmatch(r"Added in \S+", said):
        return "fragment"
    if filters.is_navigation(said) and not unit.certain and not unit.lead_ins:
        return "navigation"
    if unless_rule and not filters.is_rule(said):
        return unless_rule
    kept = trusted or unit.certain or unit.warns
    kept = kept or filters.keeps(said, [*headings, *unit.lead_ins], unit.listed, unit.illustrated)
    return None if kept else "talk"


def _places(blocks: list[Block], source: Source) -> list[Skipped]:
    """In order, with neighbours that share a reason as one passage."""
    found: list[Skipped] = []
    end = 0
    for block in sorted(blocks, key=lambda block: block.start):
        if block.reason and block.end > block.start:
            line, last = source.number(block.start), source.number(block.end - 1)
            between = re.search(r"[^\W\d]", source.text[end : block.start])
            if found and found[-1].reason == block.reason and not between:
                line, last = found[-1].line, max(last, found.pop().last_line)
            found.append(Skipped(block.reason, line, last))
            end = block.end
    return found


def _blank(found: re.Match[str]) -> str:
    """As long as what it replaces. Before a word, spaces for a colour code would indent it."""
    before, after = (found.string[at : at + 1] for at in (found.start() - 1, found.end()))
    silent = len(found.group()) > 1 and (after.isalnum() or before in "\r\n")
    return (markup.END_CODE if silent else " ") * len(found.group())


def _parsed(name: str, source: Source) -> tuple[dict[str, str], list[Block]]:
    fields, length = front_matter.split(source.text)
    if name.endswith(RST):
        # Authors bring Markdown's tables along, which docutils cannot read.
        parts = _PIPE_TABLE.split(source.text)
        blank = [re.sub(r"[^\r\n]", " ", part) for part in parts]
        rest, tables = parts.copy(), blank.copy()
        rest[1::2], tables[1::2] = blank[1::2], parts[1::2]
        blocks = rst.read(Source("".join(rest)), length)
        for table in markdown.read(Source("".join(tables)), "markdown", 0, {}):
            insort(blocks, table, key=lambda block: block.span)
        return fields, blocks
    # A name that is a title says nothing of the format, and agents write Markdown.
    plain = name.endswith(PLAIN) or PurePosixPath(name).name == "readme"
    defined = "\n".join(fields.get(key, "") for key in ("substitutions", "myst"))
    values = dict(re.findall(r"(?m)^\s*(\w+): +[\"']?([^\n|>{]+?)[\"']?$", defined))
    dialect: markdown.Dialect = "mdx" if name.endswith(".mdx") else "markdown"
    return fields, markdown.read(source, "plain" if plain else dialect, length, values)


def _skips(heading: str, record: bool) -> Reason | None:
    if DELETED in heading and not word_count(heading):
        return "deleted"
    label = sentences.label(heading)
    undecided = record and decisions.skips_section(label)
    return "not decided" if undecided else filters.skips_section(label)


def _titled(blocks: list[Block], project: str) -> tuple[str, list[Block]]:
    """The title, and the blocks without it. It is a top-level heading that precedes all others."""
    tops = [block for block in blocks if block.kind == "heading" and block.level == 1]
    above = list(takewhile(lambda block: block.kind != "heading", blocks))
    if tops and blocks[len(above)] is tops[0]:
        title = sentences.label(tops[0].text[:LABEL_CHARS])
        # After an introduction, a heading only opens a section.
        words = sum(word_count(block.text) for block in above)
        introduced = any(block.text.endswith(".") for block in above)
        section = (len(tops) > 1 or introduced) and sentences.is_section_name(title, project)
        section = section or (len(tops) > 1 and (words > 10 or bool(NEGATIVE.search(title))))
        # Of several alike, as "Linux" and "Windows" are, none is the title of the others.
        if words < 30 and not section and (len(tops) == 1 or project):
            return title, [block for block in blocks if block is not tops[0]]
    return "", blocks


def _sections(blocks: list[Block]) -> Iterator[tuple[list[str], list[Block]]]:
    path: list[tuple[int, str]] = []
    body: list[Block] = []
    for block in blocks:
        if block.kind != "heading":
            body.append(block)
            continue
        yield [heading for _, heading in path], body
        text = block.text
        # Signatures in a row share the text below them.
        if path and path[-1][0] == block.level and not body and _CALL.match(markup.bare(text)):
            text = "/".join(name.partition("(")[0] for name in (path[-1][1], text))
        path = [above for above in path if above[0] < block.level]
        path.append((block.level, text[:LABEL_CHARS]))
        body = []
    yield [heading for _, heading in path], body
