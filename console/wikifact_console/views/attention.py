"""What waits for a person: disputes, doubts, drafts, gaps, and the like in pages."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from wikifact.oversight import reading
from wikifact_console import paging, pieces
from wikifact_console.markup import show, tag
from wikifact_console.views import doubts, drafts, gaps, page_attention
from wikifact_console.visit import Visit

_PAGE = 10


def draw(visit: Visit) -> None:
    counts = reading.counts(visit.app, visit.wiki)
    conflicts = page_attention.pending_conflicts(visit)
    notes = page_attention.pending_drafts(visit)
    tabs: dict[str, tuple[int, Callable[[Visit, int, int], int], str]] = {
        "disputed": (counts.disputed, doubts.disputes, "No facts dispute each other."),
        "doubted": (counts.doubted - counts.disputed, doubts.doubted, "No other fact is in doubt."),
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
    tab = st.query_params.get("tab", "")
    if tab not in tabs:
        tab = next((name for name, (number, *_) in tabs.items() if number), "disputed")
    links = [
        tag(
            "a.chosen" if name == tab else "a",
            name.replace("-", " ").capitalize(),
            tag("span.badge.plain", f"{number:,}"),
            href=visit.url("attention", tab=name),
        )
        for name, (number, *_) in tabs.items()
    ]
    show(pieces.title("Needs attention", "What the wiki could not settle by itself."))
    show(tag("nav.tabs", links))
    _, draw_page, nothing = tabs[tab]
    found = draw_page(visit, (paging.page_number() - 1) * _PAGE, _PAGE)
    if not found:
        show(pieces.empty(pieces.prose(nothing)))
    show(paging.pager(visit, "attention", found > _PAGE))
