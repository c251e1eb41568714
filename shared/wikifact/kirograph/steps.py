"""Turns a parsed diff into one edit of pages. Nothing here does I/O."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field

from wikifact.domain.fields import one_line
from wikifact.domain.kirograph import Settled
from wikifact.domain.pages import PAGE_CHARS, NewConflict, SectionEdit, Step
from wikifact.domain.slugs import key
from wikifact.domain.validation import build
from wikifact.errors import InvalidInput
from wikifact.kirograph import sources
from wikifact.kirograph.diff import Block, Diff, Place
from wikifact.kirograph.prompt import MANIFEST, OWN_PAGES
from wikifact.kirograph.sources import HEADING, credit, source_names
from wikifact.pages.edits import apply_changes
from wikifact.pages.parsing import parse_page
from wikifact.pages.sections import find_heading, heading_key, section_text, states, superseded

# Each one parses its page again.
PER_PAGE = 100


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
        listed = parse_page(conflict.page, sources[conflict.page]).card.sources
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
    matter = "\n".join(page.lines[: page.matter_lines])
    body = "\n".join(page.lines[page.matter_lines :]).lstrip("\n")
    own = next((h.text for h in page.card.headings[:1] if h.level == 1), None)
    has_it = own is not None and (title is None or heading_key(own) == heading_key(title))
    heading = "" if has_it else f"# {one_line(title or slug)}"
    return "\n\n".join(filter(None, [matter, heading, body])) + "\n"


def _parted(slug: str, section: str | None, text: str) -> tuple[str, str]:
    """The text without its section's heading, and the list of sources that it brings."""
    page = parse_page(slug, text)
    lines, listed = list(page.lines), ""
    first = next((h for h in page.card.headings[:1] if h.line == 1), None)
    repeated = first if first and heading_key(first.text) == heading_key(section or "") else None
    sources = find_heading(page.card, HEADING)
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
    if conflict.section and not find_heading(page.card, conflict.section):
        return "the page has no such section"
    try:
        settled_before = superseded(page, conflict) == page.source
    except InvalidInput:
        return "the existing claim occurs more than once"
    # A block of this diff may have taken the old claim out already.
    before = parse_page(conflict.page, stored.get(conflict.page, ""))
    found = any(states(one, conflict.section, conflict.existing) for one in (page, before))
    return None if found or settled_before else "the page does not have the existing claim's words"
