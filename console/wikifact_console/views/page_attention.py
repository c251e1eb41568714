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
from wikifact.usecases import pages
from wikifact_console import actions, pieces
from wikifact_console.article import article
from wikifact_console.markup import Html, show, tag
from wikifact_console.session import Session, plain_errors

_EFFECTS: dict[Kept, str] = {
    "existing": "Leaves the page as it is",
    "incoming": "Replaces the page's claim, and leaves a note that it was superseded",
}


def pending_conflicts(session: Session) -> list[PageConflict]:
    """Oldest first, but those of the page in the address before all others."""
    found = pages.conflicts(session.context, session.wiki, ConflictListing()).conflicts
    first = st.query_params.get("slug")
    return sorted(found, key=lambda conflict: conflict.page != first)


def pending_drafts(session: Session) -> list[PageSummary]:
    found: list[PageSummary] = []
    cursor: str | None = "0"
    while cursor:
        asked = PageListing(notes=True, limit=LISTED_PAGES, cursor=cursor)
        listed = pages.listing(session.context, session.wiki, asked)
        found += [page for page in listed.pages if page.slug.startswith(pending_slug(""))]
        cursor = listed.next
    return found


def conflicts(found: list[PageConflict], session: Session, skip: int, limit: int) -> int:
    for conflict in found[skip : skip + limit]:
        with st.container(border=True), plain_errors():
            _conflict(session, conflict)
    return len(found[skip:])


def _conflict(session: Session, conflict: PageConflict) -> None:
    place = " › ".join(filter(None, [conflict.page, conflict.section]))
    show(tag("h3", session.link(place, "pages", slug=conflict.page, section=conflict.section)))
    old, new = conflict.existing, conflict.incoming
    left, right = st.columns(2, gap="medium")
    with left:
        show(_claim("The page says", old, new, conflict.existing_date))
    with right:
        show(_claim(f"{conflict.source or 'A source'} says", new, old, conflict.incoming_date))
    kept: Kept | None = None
    if admin := session.may("admin"):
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
        result = pages.settle(session.context, session.wiki, conflict.id, Settling(keep=kept))
        actions.follow(session, result)


def _claim(whose: str, text: str, other: str, dated: datetime | None) -> Html:
    wording = tag("p.claim", pieces.word_diff(other, text, deletions=False), dir="auto")
    day = f"dated {dated:%Y-%m-%d}" if dated else None
    return tag("div.stack", pieces.meta(whose, day), wording)


def drafts(found: list[PageSummary], session: Session, skip: int, limit: int) -> int:
    for note in found[skip : skip + limit]:
        with st.container(border=True), plain_errors():
            _draft(session, note.slug)
    return len(found[skip:])


def _draft(session: Session, slug: str) -> None:
    note = pages.read(session.context, session.wiki, Reading(page=slug))
    target = note.target or slug.removeprefix(pending_slug(""))
    try:
        pages.history(session.context, session.wiki, Named(page=target))
        heading = tag("h3", "For ", session.link(target, "pages", slug=target))
    except NotFound:
        heading = tag("h3", f"For a new page, {target}")
    show(tag("div.stack.draft", heading, article(session, note)))
    with st.container(horizontal=True, vertical_alignment="center"):
        origin = session.link(pieces.mono(slug), "pages", slug=slug)
        show(pieces.meta(origin, f"by {note.actor}", pieces.when(note.updated_at)))
        # With the sha in its key, a press is lost if the note has changed since it was drawn.
        key, writer = f"{slug} {note.sha}", session.may("write")
        accept = writer and st.button("Add to the page", key=f"accept {key}", type="primary")
        dismiss = writer and st.button("Dismiss", key=f"dismiss {key}")
    if accept:
        actions.follow(session, pages.accept(session.context, session.wiki, Named(page=slug)))
    if dismiss:
        step = Step(slug=slug, sha=note.sha, delete=True)
        removal = Batch(summary=f"Dismiss what waited in {slug}", changes=[step])
        actions.follow(session, pages.edit(session.context, session.wiki, removal))
