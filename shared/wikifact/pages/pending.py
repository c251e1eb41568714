"""A learned draft for a page waits in a working note, until someone moves it into the page."""

import yaml

from wikifact.domain.text import one_line
from wikifact.domain.validation import build
from wikifact.errors import InvalidInput
from wikifact.pages.applying import apply_changes
from wikifact.pages.inputs import Edit, SectionEdit, Step
from wikifact.pages.names import pending_slug
from wikifact.pages.page import Page
from wikifact.pages.sections import section_text

_RULE, _LEARNED = "Rule", "Learned from"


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
    card = note.card
    tops = [heading for heading in card.headings if heading.level == 2]
    title = card.headings[0] if card.headings and card.headings[0].level == 1 else None
    start = title.body - 1 if title else note.matter_lines
    lead = "\n".join(note.lines[start : tops[0].line - 1 if tops else None]).strip()
    sections = [SectionEdit(text=lead, once=True)] if lead else []
    sections += [SectionEdit(heading=h.text, text=section_text(note, h), once=True) for h in tops]
    if not sections:
        raise InvalidInput(f"{note.slug} has no text to move")
    if not any(heading.text.casefold() == _LEARNED.casefold() for heading in tops):
        sections += [
            SectionEdit(heading=_LEARNED, text=f"- {origin}", once=True)
            for origin in card.learned_from
        ]
    fields = {"title": target.rpartition("/")[2], "learned_from": card.learned_from}
    changes = [
        {"slug": target, "if_missing": _front_matter(fields), "sections": sections},
        {"slug": note.slug, "sha": card.sha, "delete": True},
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
