"""What waits for a person in the pages: conflicting claims, and drafts for a page."""

from datetime import datetime

import streamlit as st

from wikifact.domain.pages import (
    LISTED_PAGES,
    Batch,
    ConflictListing,
    Kept,
    Named,
    PageConflict,
    PageListing,
    PageSummary,
    Reading,
    Settling,
    Step,
)
from wikifact.domain.slugs import pending_slug
from wikifact.errors import NotFound
from wikifact.usecases.pages import Pages
from wikifact_console import actions, pieces
from wikifact_console.article import article
from wikifact_console.markup import Html, show, tag
from wikifact_console.session import Session, plain_errors

_EFFECTS: dict[Kept, str] = {
    "existing": "Leaves the page as it is",
    "incoming": "Replaces the page's claim, and leaves a note that it was superseded",
}


def pending_conflicts(visit: Session) -> list[PageConflict]:
    """Oldest first, but those of the page in the address before all others."""
    found = Pages(visit.app).conflicts(visit.wiki, ConflictListing()).conflicts
    first = st.query_params.get("slug")
    return sorted(found, key=lambda conflict: conflict.page != first)


def pending_drafts(visit: Session) -> list[PageSummary]:
    found: list[PageSummary] = []
    cursor: str | None = "0"
    while cursor:
        asked = PageListing(notes=True, limit=LISTED_PAGES, cursor=cursor)
        listed = Pages(visit.app).listing(visit.wiki, asked)
        found += [page for page in listed.pages if page.slug.startswith(pending_slug(""))]
        cursor = listed.next
    return found


def conflicts(found: list[PageConflict], visit: Session, skip: int, limit: int) -> int:
    for conflict in found[skip : skip + limit]:
        with st.container(border=True), plain_errors():
            _conflict(visit, conflict)
    return len(found[skip:])


def _conflict(visit: Session, conflict: PageConflict) -> None:
    place = " › ".join(filter(None, [conflict.page, conflict.section]))
    show(tag("h3", visit.link(place, "pages", slug=conflict.page, section=conflict.section)))
    old, new = conflict.existing, conflict.incoming
    left, right = st.columns(2, gap="medium")
    with left:
        show(_claim("The page says", old, new, conflict.existing_date))
    with right:
        show(_claim(f"{conflict.source or 'A source'} says", new, old, conflict.incoming_date))
    kept: Kept | None = None
    if admin := visit.may("admin"):
        for column, (side, effect) in zip(
            st.columns(2, gap="medium"), _EFFECTS.items(), strict=True
        ):
            key = f"{side} {conflict.id}"
            if column.button("Keep this", key=key, help=effect, icon=":material/check:"):
                kept = side
    with st.container(horizontal=True, vertical_alignment="center"):
        raised = pieces.when(conflict.created_at)
        show(tag("span.dot.warn.muted", f"Raised by {conflict.actor}, ", raised))
        if admin and st.button("Keep both", key=f"both {conflict.id}"):
            kept = "both"
    if kept:
        result = Pages(visit.app).settle(visit.wiki, conflict.id, Settling(keep=kept))
        actions.follow(visit, result)


def _claim(whose: str, text: str, other: str, dated: datetime | None) -> Html:
    wording = tag("p.claim", pieces.word_diff(other, text, deletions=False), dir="auto")
    day = f"dated {dated:%Y-%m-%d}" if dated else None
    return tag("div.stack", pieces.meta(whose, day), wording)


def drafts(found: list[PageSummary], visit: Session, skip: int, limit: int) -> int:
    for note in found[skip : skip + limit]:
        with st.container(border=True), plain_errors():
            _draft(visit, note.slug)
    return len(found[skip:])


def _draft(visit: Session, slug: str) -> None:
    pages = Pages(visit.app)
    note = pages.read(visit.wiki, Reading(page=slug))
    target = note.target or slug.removeprefix(pending_slug(""))
    try:
        pages.history(visit.wiki, Named(page=target))
        heading = tag("h3", "For ", visit.link(target, "pages", slug=target))
    except NotFound:
        heading = tag("h3", f"For a new page, {target}")
    show(tag("div.stack.draft", heading, article(visit, note)))
    with st.container(horizontal=True, vertical_alignment="center"):
        origin = visit.link(pieces.mono(slug), "pages", slug=slug)
        show(pieces.meta(origin, f"by {note.actor}", pieces.when(note.updated_at)))
        # With the sha in its key, a press is lost if the note has changed since it was drawn.
        key, writer = f"{slug} {note.sha}", visit.may("write")
        accept = writer and st.button("Add to the page", key=f"accept {key}", type="primary")
        dismiss = writer and st.button("Dismiss", key=f"dismiss {key}")
    if accept:
        actions.follow(visit, pages.accept(visit.wiki, Named(page=slug)))
    if dismiss:
        step = Step(slug=slug, sha=note.sha, delete=True)
        removal = Batch(summary=f"Dismiss what waited in {slug}", changes=[step])
        actions.follow(visit, pages.edit(visit.wiki, removal))
