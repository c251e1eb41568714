"""Search and browse the facts. With an id in the address, one fact."""

from datetime import date

import streamlit as st

from wikifact.domain import limits
from wikifact.domain.overview import MARKS, Browsing
from wikifact.domain.validation import build
from wikifact.usecases import facts
from wikifact_console import paging, pieces, rows
from wikifact_console.markup import show, tag
from wikifact_console.session import Session
from wikifact_console.views import connect, fact


def draw(session: Session) -> None:
    if fact_id := st.query_params.get("id"):
        fact.draw(session, fact_id)
    elif facts.has_facts(session.context, session.wiki):
        _listing(session)
    else:
        connect.draw(session)


def _listing(session: Session) -> None:
    show(pieces.title("Facts", "What the wiki believes, newest first or best match first."))
    asked = _filters()
    found = facts.browse(session.context, session.wiki, asked)
    if found.notice:
        show(pieces.notice("warn", found.notice))
    if asked.as_of:
        show(pieces.notice("info", f"As the wiki stood at the end of {asked.as_of:%Y-%m-%d}, UTC."))
    near = [rows.fact_row(session, hit) for hit in found.facts if hit.id not in found.far]
    far = [rows.fact_row(session, hit) for hit in found.facts if hit.id in found.far]
    if near or asked.page == 1 or not far:
        show(tag("div", near) if near else pieces.empty("No fact matches."))
    if far:
        show(tag("h2", "Less related"), tag("div", far))
    show(paging.pager(session, "facts", found.more))


def _filters() -> Browsing:
    search, standing, origin, day = st.columns([4.4, 2.3, 2.2, 2])
    query = search.text_input(
        "Search",
        key="q",
        bind="query-params",
        on_change=paging.to_first_page,
        max_chars=limits.QUERY_CHARS,
        placeholder="Words, a name or a question",
        icon=":material/search:",
    )
    status = standing.selectbox(
        "Status",
        ["live", "active", *MARKS, "doubted", "retired", "all"],
        key="status",
        bind="query-params",
        on_change=paging.to_first_page,
    )
    source = origin.text_input(
        "Source",
        key="source",
        bind="query-params",
        on_change=paging.to_first_page,
        max_chars=limits.LABEL_CHARS,
        placeholder="Part of a path",
    )
    as_of = day.date_input(
        "As of",
        None,
        min_value=date(2000, 1, 1),
        format="YYYY-MM-DD",
        key="as_of",
        bind="query-params",
        on_change=paging.to_first_page,
    )
    given = {"q": query.strip(), "source": source.strip(), "as_of": as_of and as_of.isoformat()}
    chosen = {name: value for name, value in given.items() if value}
    return build(Browsing, {**chosen, "status": status, "page": paging.page_number()})
