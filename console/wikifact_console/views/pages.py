"""Search and browse the pages, or lint them. With a slug in the address, one page."""

import streamlit as st

from wikifact.domain import limits
from wikifact.domain.pages import PageHit, PageListing, PageSearch, PageSummary
from wikifact.domain.validation import build
from wikifact.usecases import pages
from wikifact.usecases.search import search_pages
from wikifact_console import paging, pieces
from wikifact_console.markup import Content, Html, show, tag
from wikifact_console.session import Session
from wikifact_console.views import page, page_lint

_PAGE = 25
_NONE_YET = "No pages yet. Agents write them at `/mcp/pages`, and you with `wikifact pages write`."


def draw(session: Session) -> None:
    if slug := st.query_params.get("slug"):
        page.draw(session, slug)
        return
    linting = st.query_params.get("tab") == "lint"
    tabs = [
        tag("a" if linting else "a.chosen", "All pages", href=session.url("pages")),
        tag("a.chosen" if linting else "a", "Lint", href=session.url("pages", tab="lint")),
    ]
    show(pieces.title("Pages", "Overviews, decisions and how-tos, written over the facts."))
    show(tag("nav.tabs", tabs))
    if linting:
        page_lint.draw(session)
    else:
        _listing(session)


def _listing(session: Session) -> None:
    search, group, working = st.columns([5, 2.4, 2], vertical_alignment="bottom")
    query = search.text_input(
        "Search",
        key="words",
        bind="query-params",
        on_change=paging.to_first_page,
        max_chars=limits.QUERY_CHARS,
        placeholder="Words, a title or a question",
        icon=":material/search:",
    ).strip()
    collection = group.selectbox(
        "Collection",
        pages.guide(session.context, session.wiki).collections,
        index=None,
        key="collection",
        bind="query-params",
        on_change=paging.to_first_page,
        placeholder="All",
    )
    notes = working.toggle(
        "Working notes",
        key="notes",
        bind="query-params",
        on_change=paging.to_first_page,
        disabled=bool(query),
    )
    if query:
        asked = build(PageSearch, {"q": query, "collection": collection, "limit": 20, "log": False})
        hits = [
            _hit(session, hit) for hit in search_pages(session.context, session.wiki, asked).hits
        ]
        show(tag("div", hits) if hits else pieces.empty("No page matches."))
        return
    skip = (paging.page_number() - 1) * _PAGE
    listing = PageListing(collection=collection, notes=notes, limit=_PAGE, cursor=str(skip))
    found = pages.listing(session.context, session.wiki, listing)
    nothing = pieces.empty("No page matches." if skip or collection else pieces.prose(_NONE_YET))
    show(tag("div", [_listed(session, one) for one in found.pages]) if found.pages else nothing)
    show(paging.pager(session, "pages", found.next is not None))


def _listed(session: Session, one: PageSummary) -> Html:
    return _row(session, one, one.summary, None, [f"{one.actor}, ", pieces.when(one.updated_at)])


def _hit(session: Session, hit: PageHit) -> Html:
    return _row(session, hit, hit.snippet, hit.heading, None if hit.relevant else "less related")


def _row(
    session: Session,
    one: PageSummary | PageHit,
    text: str | None,
    section: str | None,
    aside: Content,
) -> Html:
    title = session.link(tag("b.clamp", one.title), "pages", slug=one.slug, section=section)
    place = pieces.meta(pieces.mono(one.slug), one.collection, section)
    about = tag("div", title, text and tag("p.clamp", text, dir="auto"), place)
    return tag("div.row.two", about, tag("div.aside", aside))
