"""The requests, live. With an id in the address, one request."""

from functools import partial

import streamlit as st

from wikifact.domain.requests import RequestListing, RequestSummary
from wikifact.domain.validation import build
from wikifact.usecases import facts, requests
from wikifact_console import paging, pieces, rows
from wikifact_console.markup import Html, show, tag
from wikifact_console.session import Session
from wikifact_console.views import request

_FILTERS: dict[str, dict[str, str]] = {
    "all": {},
    "open": {"status": "open"},
    "failed": {"status": "failed"},
    **{
        pieces.outcome_word(name): {"outcome": name}
        for name in ("created", "corrected", "doubted", "rejected")
    },
    "answers": {"kind": "answers"},
    "documents": {"kind": "ingest"},
}


def draw(session: Session) -> None:
    if request_id := st.query_params.get("id"):
        request.draw(session, request_id)
        return
    show(pieces.title("Requests", "What was sent to the wiki, and how it was judged. Live."))
    chosen = st.segmented_control(
        "Show",
        list(_FILTERS),
        default="all",
        required=True,
        label_visibility="collapsed",
        key="show",
        bind="query-params",
        on_change=paging.to_first_page,
    )
    given = {**_FILTERS[chosen], "limit": facts.PAGE, "cursor": st.query_params.get("cursor")}
    session.live(partial(_listing, listing=build(RequestListing, given)))


def _listing(session: Session, listing: RequestListing) -> None:
    page = requests.list_requests(session.context, session.wiki, listing)
    listed = [_row(session, summary) for summary in page.requests]
    show(tag("div", listed) if listed else pieces.empty("No such requests."))
    show(paging.cursor_pager(session, "requests", page.next, ("← Newest", "Older →")))


def _row(session: Session, summary: RequestSummary) -> Html:
    address = session.url("requests", id=summary.id)
    subject = tag("a.text.clamp", summary.subject or summary.kind.title(), href=address, dir="auto")
    failed = tag("span.dot.bad", f"{pieces.count(summary.failed_parts, 'part')} failed")
    details = pieces.meta(
        f"{summary.kind} by {summary.actor}",
        failed if summary.failed_parts else None,
        summary.reason and rows.with_links(session, summary.reason),
        pieces.dollars(summary.cost_usd) if summary.cost_usd else None,
    )
    word = request.state(summary)
    return pieces.row(pieces.badge(word), [subject, details], pieces.when(summary.created_at))
