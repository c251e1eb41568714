"""Reads a WIKI_DIFF, and turns it into the steps of one edit."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from difflib import get_close_matches
from typing import Annotated, Any, Literal, Self, TypeVar

from pydantic import BeforeValidator, Field, ModelWrapValidatorHandler, model_validator

from wikifact.domain.fields import ANY_CASE, Label, Moment, QuoteText, one_line, storable
from wikifact.domain.inputs import OPTIONAL, Input
from wikifact.domain.kirograph import Settled
from wikifact.domain.pages import PAGE_CHARS, NewConflict, SectionEdit, Step
from wikifact.domain.slugs import Slug, key
from wikifact.domain.validation import build
from wikifact.errors import InvalidInput
from wikifact.kirograph import sources
from wikifact.kirograph.render import MANIFEST, OWN_PAGES
from wikifact.kirograph.sources import HEADING, credit, source_names
from wikifact.pages.edits import apply_changes
from wikifact.pages.parsing import parse_page
from wikifact.pages.sections import find_heading, heading_key, section_text, states, superseded

M = TypeVar("M", bound=Input)
_MISSPELT = 0.75
_FIELDS = 50
_YEAR_FIRST = re.compile(r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)")
_YEAR_OR_MONTH = re.compile(r"(\d{4})(?:[-/.](\d\d?))?")


Text = Annotated[Label | None, OPTIONAL]

# Characters in a diff.
DIFF_CHARS = 1_000_000
# Blocks in a diff.
BLOCKS = 500
# Conflicts in a diff.
CONFLICTS = 500

PROMPT = "WIKI_INGEST_PROMPT"
START, END = "WIKI_DIFF_START", "WIKI_DIFF_END"
CONFLICTS_START, CONFLICTS_END = "WIKI_DIFF_CONFLICTS", "WIKI_DIFF_CONFLICTS_END"
_MARKERS = (START, END, CONFLICTS_START, CONFLICTS_END)
_FENCE = re.compile(r"[\s>]*((?:[-*+]|\d{1,9}[.)])\s+)?(`{3,}+(?!.*`)|~{3,}+)(.*)")
_GLUED = re.compile(rf"[\s`*#]*({START}|{CONFLICTS_START})[\s`*:]*(\{{|\\[nr]|$)", re.IGNORECASE)

Lines = Iterator[tuple[int, str]]

# Times that a diff names one page. Each parses the page again.
PER_PAGE = 100


def _year_or_month(value: object) -> re.Match[str] | None:
    return _YEAR_OR_MONTH.fullmatch(value.strip()) if isinstance(value, str) else None


def _date(value: object) -> datetime | None:
    """Not left to pydantic, which reads 2025 as seconds since 1970."""
    text = str(value).strip()
    if text.lower() in ("", "unknown", "n/a"):
        return None
    try:
        if found := _year_or_month(value):
            return datetime(int(found[1]), int(found[2] or 1), 1, tzinfo=UTC)
        if found := _YEAR_FIRST.fullmatch(text):
            text = f"{found[1]}-{found[2]:0>2}-{found[3]:0>2}"
        return datetime.fromisoformat(text)
    except ValueError:
        raise ValueError("must be a date such as 2025-06-15 or 2025-06, or be left out") from None


Date = Annotated[Moment | None, BeforeValidator(_date)]


class Header(Input):
    action: Annotated[Literal["create", "upsert", "append"], ANY_CASE] = "upsert"
    page: Slug
    title: Text = None
    section: Text = None
    mode: Annotated[Literal["append", "replace"], ANY_CASE] = "append"
    source: Text = Field(None, description="A name to list under the page's Sources")

    @property
    def replaces(self) -> bool:
        """As in KiroGraph, only an upsert has a mode."""
        return self.action == "upsert" and self.mode == "replace"

    @model_validator(mode="after")
    def _replaces_a_section(self) -> Self:
        if self.replaces and not self.section:
            raise ValueError("mode replace needs a section")
        return self


class Dispute(Input):
    page: Slug
    section: Text = None
    existing: QuoteText
    incoming: QuoteText
    source: Text = None
    existingDate: Date = None
    incomingDate: Date = None
    # How many of the year and the month are all that existingDate gives.
    _vague_parts: int = 0

    @model_validator(mode="wrap")
    @classmethod
    def _notes_a_vague_date(cls, given: Any, read: ModelWrapValidatorHandler[Self]) -> Self:
        dispute = read(given)
        if isinstance(given, dict) and (found := _year_or_month(given.get("existingDate"))):
            dispute._vague_parts = 2 if found[2] else 1
        return dispute

    @property
    def dates_overlap(self) -> bool:
        """2025-06-15 may be before a claim of 2025-06, which is stored as its first day."""
        if not (self._vague_parts and self.existingDate and self.incomingDate):
            return False
        existing, incoming = self.existingDate.timetuple(), self.incomingDate.timetuple()
        return existing[: self._vague_parts] == incoming[: self._vague_parts]

    def conflict(self, page: str) -> NewConflict:
        return NewConflict(
            **self.model_dump(include={"section", "existing", "incoming", "source"}),
            page=page,
            existing_date=self.existingDate,
            incoming_date=self.incomingDate,
        )


def read_line(model: type[M], line: str) -> M:
    """Models add fields of their own, which are dropped. A misspelt field is named instead."""
    try:
        # Pairs, because a dict would hide a field that is given twice.
        pairs = json.loads(line, object_pairs_hook=tuple)
    except json.JSONDecodeError as error:
        raise InvalidInput(
            f"it is not one line of valid JSON ({error.msg}, column {error.colno})"
        ) from None
    except (ValueError, RecursionError):
        raise InvalidInput("it holds too long a number, or is nested too deeply") from None
    if not isinstance(pairs, tuple):
        raise InvalidInput("it must be a JSON object")
    if len(pairs) > _FIELDS:
        raise InvalidInput(f"it has over {_FIELDS} fields")
    known = {name.lower(): name for name in model.model_fields} | {"sourcename": "source"}
    fields: dict[str, object] = {}
    for written, value in pairs:
        plain = written.lower().replace("_", "")[:100]
        if known.get(plain) in fields:
            raise InvalidInput(f"{known[plain]} is given twice")
        # `sources` and `sourceDate` are no slips of the pen.
        misspelt = not plain.startswith("source") and get_close_matches(plain, known, 1, _MISSPELT)
        if value is not None and (plain in known or misspelt):
            fields[known.get(plain, written)] = value
    return build(model, fields)


@dataclass(frozen=True)
class Place:
    block: int
    line: int

    def __str__(self) -> str:
        return f"block {self.block}, line {self.line}"

    def fault(self, problem: str) -> InvalidInput:
        return InvalidInput(f"Nothing was applied: {self}: {problem}")


@dataclass(frozen=True)
class Block:
    place: Place
    header: Header
    text: str


@dataclass
class Diff:
    blocks: list[Block] = field(default_factory=list)
    conflicts: list[tuple[Place, Dispute]] = field(default_factory=list)


def parse_diff(text: str) -> Diff:
    """What stands between blocks, such as a remark or a code fence, is passed over."""
    diff, count = Diff(), 0
    lines = enumerate(_plain(text).split("\n"), 1)
    for number, line in lines:
        marker, place = _marker(line), Place(count + 1, number)
        if marker == START:
            diff.blocks.append(_block(place, line[: len(line) - len(line.lstrip())], lines))
        elif marker == CONFLICTS_START:
            for conflict in _conflicts(place, lines):
                diff.conflicts.append(conflict)
                if len(diff.conflicts) > CONFLICTS:
                    raise conflict[0].fault(f"a diff may hold {CONFLICTS} conflicts; send several")
        elif marker:
            opener = START if marker == END else CONFLICTS_START
            raise place.fault(f"{marker} has no line {opener} before it")
        elif glued := _GLUED.match(line):
            raise place.fault(f"{glued[1].upper()} must stand alone on its line")
        elif line.strip() == PROMPT:
            # Or a diff that a source quotes would be applied.
            raise place.fault("this is the ingest prompt; send the diff that answers it")
        count += bool(marker)
        if count > BLOCKS:
            raise place.fault(f"a diff may hold {BLOCKS} blocks; send several")
    if not count and text.strip():
        raise InvalidInput(f"Nothing was applied: the diff has no line {START}")
    return diff


def _plain(text: str) -> str:
    if len(text) > DIFF_CHARS:
        raise InvalidInput(f"diff is over the limit of {DIFF_CHARS:,} characters; send several")
    try:
        return storable(text)
    except ValueError as error:
        raise InvalidInput(f"diff {error}") from None


def _marker(line: str) -> str | None:
    return word if (word := line.strip().upper()) in _MARKERS else None


def _block(start: Place, indent: str, lines: Lines) -> Block:
    number, first = next(((n, line) for n, line in lines if line.strip()), (start.line, END))
    place = Place(start.block, number)
    if _marker(first):
        raise place.fault(f"the JSON header is missing after {START}")
    header = _read(Header, first, place, "bad header")
    body: list[str] = []
    fence, opened = "", 0
    for number, line in lines:
        # In a code fence a marker is text, so that a page can show the format.
        marker = None if fence else _marker(line)
        if marker == END:
            return Block(place, header, "\n".join(body).rstrip().lstrip("\n"))
        if marker:
            raise start.fault(f"it has no {END} before the {marker} on line {number}")
        found = _FENCE.fullmatch(line)
        if found and not fence:
            fence, opened = found[2], number
        elif found and found[2].startswith(fence) and not (found[1] or found[3].strip()):
            fence = ""
        body.append(line.removeprefix(indent))
    unclosed = f" outside the code fence that line {opened} leaves open" if fence else ""
    raise start.fault(f"it has no {END}{unclosed}")


def _conflicts(start: Place, lines: Lines) -> Iterator[tuple[Place, Dispute]]:
    for number, line in lines:
        marker, place = _marker(line), Place(start.block, number)
        if marker == CONFLICTS_END:
            return
        if marker:
            raise start.fault(f"it has no {CONFLICTS_END} before the {marker} on line {number}")
        if line.strip() and not _FENCE.fullmatch(line):
            yield place, _read(Dispute, line, place, "bad conflict")
    raise start.fault(f"it has no {CONFLICTS_END}")


def _read(model: type[M], line: str, place: Place, what: str) -> M:
    try:
        return read_line(model, line.strip())
    except InvalidInput as error:
        raise place.fault(f"{what}: {error}") from None


@dataclass
class Steps:
    changes: list[tuple[Place, Step]] = field(default_factory=list)
    resolved: list[Settled] = field(default_factory=list)
    pending: list[tuple[Place, Settled]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def steps_for(diff: Diff, stored: Mapping[str, str], auto_resolve: bool) -> Steps:
    """`stored` has the source of each page that the diff names, in whatever letter case."""
    steps, sources = Steps(), dict(stored)
    slugs = {key(slug): slug for slug in stored}
    named: Counter[str] = Counter()

    def slug_of(name: str, place: Place) -> str:
        slug = slugs.setdefault(key(name), name)
        if slug.upper() in OWN_PAGES and name not in OWN_PAGES and name not in stored:
            raise place.fault(f"{slug.upper()} is the wiki's own page; choose another slug")
        named[slug] += 1
        if named[slug] > PER_PAGE:
            raise place.fault(f"a diff may name one page {PER_PAGE} times; join the blocks")
        return slug

    def take(place: Place, step: Step) -> None:
        try:
            sources[step.slug] = apply_changes(sources, [step])[step.slug] or ""
        except InvalidInput as error:
            raise place.fault(str(error).partition(": ")[2]) from None
        steps.changes.append((place, step))

    for block in diff.blocks:
        slug = slug_of(block.header.page, block.place)
        if slug == MANIFEST:
            steps.notes.append(f"{block.place} was passed over: {MANIFEST} keeps itself current")
            continue
        if block.header.action == "create" and slug in sources:
            raise block.place.fault("the page exists, and create never overwrites; use upsert")
        if len(block.text) > PAGE_CHARS:
            raise block.place.fault(f"a page may hold {PAGE_CHARS:,} characters; split it")
        for step in _block_steps(block, slug, slug in sources):
            take(block.place, step)
    for place, dispute in diff.conflicts:
        conflict = dispute.conflict(slug_of(dispute.page, place))
        why = _obstacle(conflict, stored, sources) if auto_resolve else "auto-resolve is off"
        if not why and dispute.dates_overlap:
            why = "the dates do not show which claim is newer"
        if why:
            steps.pending.append((place, Settled(conflict=conflict, why=why)))
            continue
        take(place, Step(slug=conflict.page, supersede=conflict))
        steps.resolved.append(Settled(conflict=conflict))
        listed = parse_page(conflict.page, sources[conflict.page]).meta.sources
        if conflict.source and conflict.source not in source_names(listed):
            take(place, Step(slug=conflict.page, sections=[credit(conflict.source)]))
    return steps


def _block_steps(block: Block, slug: str, exists: bool) -> list[Step]:
    header = block.header
    credited = [sources.credit(header.source)] if header.source else []
    brings_its_head = not header.section and block.text.startswith(("# ", "---\n"))
    if header.action == "create" or (brings_its_head and not exists):
        try:
            whole = build(Step, {"slug": slug, "content": _titled(slug, header.title, block.text)})
        except InvalidInput as error:
            raise block.place.fault(str(error)) from None
        return [whole, *(Step(slug=slug, sections=[edit]) for edit in credited)]
    text, listed = _parted(slug, header.section, block.text)
    about_sources = heading_key(header.section or "") == heading_key(sources.HEADING)
    mode = header.mode if header.replaces else "append"
    edits = [SectionEdit(heading=header.section, text=text, mode=mode, once=about_sources)]
    edits += [SectionEdit(heading=sources.HEADING, text=listed, once=True)] if listed else []
    first = f"# {one_line(header.title or slug)}\n"
    return [Step(slug=slug, if_missing=first, sections=edits + credited)]


def _titled(slug: str, title: str | None, text: str) -> str:
    """The page with its title as the first heading, unless the text has brought that."""
    page = parse_page(slug, text)
    matter = "\n".join(page.lines[: page.front_matter_lines])
    body = "\n".join(page.lines[page.front_matter_lines :]).lstrip("\n")
    own = next((h.text for h in page.meta.headings[:1] if h.level == 1), None)
    has_it = own is not None and (title is None or heading_key(own) == heading_key(title))
    heading = "" if has_it else f"# {one_line(title or slug)}"
    return "\n\n".join(filter(None, [matter, heading, body])) + "\n"


def _parted(slug: str, section: str | None, text: str) -> tuple[str, str]:
    """The text without its section's heading, and the list of sources that it brings."""
    page = parse_page(slug, text)
    lines, listed = list(page.lines), ""
    first = next((h for h in page.meta.headings[:1] if h.line == 1), None)
    repeated = first if first and heading_key(first.text) == heading_key(section or "") else None
    sources = find_heading(page.meta, HEADING)
    if sources and sources.level == 2 and sources is not repeated:
        listed = section_text(page, sources)
        del lines[sources.line - 1 : sources.end]
    return "\n".join(lines[repeated.body - 1 if repeated else 0 :]), listed


def _obstacle(
    conflict: NewConflict, stored: Mapping[str, str], sources: Mapping[str, str]
) -> str | None:
    """Why code cannot settle it. Doubt leaves it to a person."""
    if not (conflict.existing_date and conflict.incoming_date):
        return "a date is missing"
    if conflict.incoming_date <= conflict.existing_date:
        return "the incoming claim is not newer"
    if conflict.page not in sources:
        return "no page has this slug"
    page = parse_page(conflict.page, sources[conflict.page])
    if conflict.section and not find_heading(page.meta, conflict.section):
        return "the page has no such section"
    try:
        settled_before = superseded(page, conflict) == page.source
    except InvalidInput:
        return "the existing claim occurs more than once"
    # A block of this diff may have taken the old claim out already.
    before = parse_page(conflict.page, stored.get(conflict.page, ""))
    found = any(states(one, conflict.section, conflict.existing) for one in (page, before))
    return None if found or settled_before else "the page does not have the existing claim's words"
