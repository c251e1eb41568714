"""What waits for a person: questions, unclear claims, drafts, gaps, and the like in pages."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from wikifact.usecases import overview
from wikifact.usecases.facts import unclear
from wikifact_console import paging, pieces, rows
from wikifact_console.markup import show, tag
from wikifact_console.session import Session
from wikifact_console.views import drafts, gaps, page_attention, questions

_PAGE = 10


def draw(session: Session) -> None:
    counts = overview.counts(session.context, session.wiki)
    conflicts = page_attention.pending_conflicts(session)
    notes = page_attention.pending_drafts(session)
    # Each draws a page, and returns how many it found.
    lists: dict[str, tuple[int, Callable[[Session, int, int], int], str]] = {
        "left-unclear": (counts.unclear, _unclear, "No reader has left a claim unverified."),
        "drafts": (counts.drafts, drafts.draw, "No drafts wait. `wikifact learn` makes them."),
        "gaps": (counts.gaps, gaps.draw, "No search has gone unanswered."),
        "page-conflicts": (
            len(conflicts),
            partial(page_attention.conflicts, conflicts),
            "No page has a pending conflict.",
        ),
        "page-drafts": (
            len(notes),
            partial(page_attention.drafts, notes),
            "No draft waits for a page. `wikifact learn --page SLUG` makes them.",
        ),
    }
    tabs = {"questions": sum(counts.questions.values())}
    tabs |= {name: number for name, (number, *_) in lists.items()}
    tab = st.query_params.get("tab", "")
    if tab not in tabs:
        tab = next((name for name, number in tabs.items() if number), "questions")
    links = [
        tag(
            "a.chosen" if name == tab else "a",
            name.replace("-", " ").capitalize(),
            tag("span.badge.plain", f"{number:,}"),
            href=session.url("attention", tab=name),
        )
        for name, number in tabs.items()
    ]
    show(pieces.title("Needs attention", "What the wiki could not settle by itself."))
    show(tag("nav.tabs", links))
    if tab == "questions":
        questions.queue(session, counts.questions)
        return
    _, draw_page, nothing = lists[tab]
    found = draw_page(session, (paging.page_number() - 1) * _PAGE, _PAGE)
    if not found:
        show(pieces.empty(pieces.prose(nothing)))
    show(paging.pager(session, "attention", found > _PAGE))


def _unclear(session: Session, skip: int, limit: int) -> int:
    facts = unclear(session.context, session.wiki, skip, limit + 1)
    if facts:
        hint = "No question is open on these. A clearer quote settles one, or an admin's word."
        show(tag("p.muted", hint))
        show(tag("div", [rows.fact_row(session, fact) for fact in facts[:limit]]))
    return len(facts)
