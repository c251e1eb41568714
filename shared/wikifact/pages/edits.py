"""Applies changes to pages' sources in memory, and builds those that move a draft into its page."""

from collections.abc import Mapping, Sequence

import yaml

from wikifact.domain.fields import one_line
from wikifact.domain.pages import PAGE_CHARS, Edit, Replacement, SectionEdit, Step
from wikifact.domain.slugs import blob_sha, is_partial, partial_sha, pending_slug
from wikifact.domain.validation import build
from wikifact.errors import Conflict, InvalidInput
from wikifact.pages.parsing import Page, parse_page
from wikifact.pages.sections import section_text, superseded, with_section

_RULE, _LEARNED = "Rule", "Learned from"


def apply_changes(sources: Mapping[str, str], changes: Sequence[Step]) -> dict[str, str | None]:
    """Each changed page's source afterwards, or None if it is deleted."""
    after: dict[str, str | None] = {}
    for position, change in enumerate(changes):
        place, stored = f"changes.{position} ({change.slug})", sources.get(change.slug)
        if change.sha and stored is None:
            raise Conflict(f"{place}: the sha is stale: no page has this slug now")
        if change.sha:
            _check_sha(change.sha, blob_sha(stored or ""), change, place)
        source = _applied(after.get(change.slug, stored), change, place)
        if source is not None and not source.strip():
            raise InvalidInput(f"{place}: the page would be empty; to remove it, send delete")
        after[change.slug] = source
    return after


def _check_sha(given: str, sha: str, change: Step, place: str) -> None:
    if not (given == partial_sha(sha) if is_partial(given) else sha.startswith(given)):
        raise Conflict(f"{place}: the sha is stale: the page has changed; read it again")
    if is_partial(given) and change.content is not None:
        raise Conflict(
            f"{place}: the page was read only in part, so content would lose the rest; send edits"
        )


def _applied(source: str | None, change: Step, place: str) -> str | None:
    whole = change.content is not None
    if source is not None and not change.sha and (whole or change.delete):
        raise Conflict(f"{place}: the page exists; to overwrite or delete it, send its sha")
    if whole:
        return change.content
    source = change.if_missing if source is None else source
    if source is None:
        raise InvalidInput(f"{place}: no page has this slug; to create it, send content")
    if change.delete:
        return None
    for position, pair in enumerate(change.edits):
        source = _bounded(_replaced(source, pair, f"{place} edits.{position}"), place)
    for section in change.sections:
        source = _bounded(with_section(parse_page(change.slug, source), section), place)
    if change.supersede:
        source = _bounded(superseded(parse_page(change.slug, source), change.supersede), place)
    return source


def _replaced(source: str, pair: Replacement, place: str) -> str:
    first = source.find(pair.find)
    if first < 0:
        raise Conflict(f"{place}: find does not occur; copy it from the page's source exactly")
    # Not str.count, which misses occurrences that overlap.
    if (second := source.find(pair.find, first + 1)) >= 0:
        one, other = (source.count("\n", 0, at) + 1 for at in (first, second))
        raise InvalidInput(
            f"{place}: find occurs more than once (lines {one} and {other}); add words around it"
        )
    return source[:first] + pair.replace + source[first + len(pair.find) :]


def _bounded(source: str, place: str) -> str:
    if len(source) > PAGE_CHARS:
        raise InvalidInput(f"{place}: the page would be over {PAGE_CHARS:,} characters; split it")
    return source


def waiting(target: str, text: str, learned_from: str) -> Step:
    """Further drafts for the same page join the first."""
    fields = {"title": f"Pending: {target}", "target": target, "learned_from": learned_from}
    sections = [
        SectionEdit(heading=_RULE, text=f"- {one_line(text)}", once=True),
        SectionEdit(heading=_LEARNED, text=f"- {one_line(learned_from)}", once=True),
    ]
    step = {"slug": pending_slug(target), "if_missing": _front_matter(fields), "sections": sections}
    return build(Step, step)


def accepting(note: Page, target: str) -> Edit:
    """Moves each section of the note into the section of that name, and deletes the note."""
    meta = note.meta
    tops = [heading for heading in meta.headings if heading.level == 2]
    title = meta.headings[0] if meta.headings and meta.headings[0].level == 1 else None
    start = title.body - 1 if title else note.front_matter_lines
    lead = "\n".join(note.lines[start : tops[0].line - 1 if tops else None]).strip()
    sections = [SectionEdit(text=lead, once=True)] if lead else []
    sections += [SectionEdit(heading=h.text, text=section_text(note, h), once=True) for h in tops]
    if not sections:
        raise InvalidInput(f"{note.slug} has no text to move")
    if not any(heading.text.casefold() == _LEARNED.casefold() for heading in tops):
        sections += [
            SectionEdit(heading=_LEARNED, text=f"- {origin}", once=True)
            for origin in meta.learned_from
        ]
    fields = {"title": target.rpartition("/")[2], "learned_from": meta.learned_from}
    changes = [
        {"slug": target, "if_missing": _front_matter(fields), "sections": sections},
        {"slug": note.slug, "sha": meta.sha, "delete": True},
    ]
    summary = f"Accept what waited in {note.slug}"
    return build(Edit, {"summary": summary, "changes": changes, "accepts": True})


def has_landed(note: Page, target: str, source: str) -> bool:
    """Whether to accept the note would add nothing to this source of its page."""
    try:
        into_page = accepting(note, target).changes[:1]
        return apply_changes({target: source}, into_page)[target] == source
    except InvalidInput:
        return False


def _front_matter(fields: object) -> str:
    return f"---\n{yaml.safe_dump(fields, allow_unicode=True, sort_keys=False)}---\n"
