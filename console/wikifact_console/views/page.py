"""One page: its text, what links to it, its history and what is wrong with it."""

import zlib

import streamlit as st

from wikifact.domain.validation import build
from wikifact.pages.inputs import ConflictListing, Named, Reading
from wikifact.pages.names import is_note
from wikifact.pages.usecases import Pages
from wikifact.pages.views import PageView
from wikifact_console import pieces
from wikifact_console.article import article
from wikifact_console.markup import Content, Html, join, show, tag
from wikifact_console.views import page_history, page_lint
from wikifact_console.visit import Visit

_TABS = ("page", "source", "history", "lint")
_SHOWN = 100


def draw(visit: Visit, name: str) -> None:
    pages = Pages(visit.app)
    history = pages.history(visit.wiki, build(Named, {"page": name}))
    slug, latest = history.slug, history.versions[0]
    version = st.query_params.get("version") or None
    trail = pieces.meta([visit.link("Pages", "pages"), " / ", pieces.mono(slug)])
    if latest.sha is None and version is None:
        show(trail, pieces.statement(slug))
        show(pieces.notice("warn", f"This page was deleted by {latest.actor}."))
        page_history.draw(visit, history)
        return
    view = pages.read(visit.wiki, build(Reading, {"page": slug, "version": version}))
    show(trail, pieces.statement(view.title), _standing(view))
    tab = given if (given := st.query_params.get("tab")) in _TABS else "page"
    links = [
        tag(
            "a.chosen" if one == tab else "a",
            one.title(),
            href=visit.url("pages", slug=slug, tab=one, version=version if one in _TABS[:2] else 0),
        )
        for one in _TABS
    ]
    show(tag("div.stack", tag("nav.tabs", links), _notices(visit, view, latest.version)))
    match tab:
        case "source":
            show(tag("div.whole", pieces.code(view.source)))
        case "history":
            page_history.draw(visit, history)
        case "lint":
            page_lint.draw(visit, slug)
        case _:
            _text(visit, view)


def _standing(view: PageView) -> Html:
    return tag(
        "div.stack",
        view.summary and tag("p.muted", view.summary, dir="auto"),
        pieces.meta(
            pieces.badge("working note") if is_note(view.slug) else None,
            view.collection,
            f"version {view.version}",
            f"by {view.actor}",
            pieces.when(view.updated_at),
        ),
    )


def _notices(visit: Visit, view: PageView, latest: int) -> list[Html]:
    notices = []
    if view.version != latest:
        words = f"This is version {view.version} of {latest}, with its facts as they stand now. "
        link = visit.link("See the latest", "pages", slug=view.slug)
        notices.append(pieces.notice("info", words, link))
    pending = Pages(visit.app).conflicts(visit.wiki, ConflictListing()).conflicts
    if number := sum(conflict.page == view.slug for conflict in pending):
        words = f"This page has {pieces.count(number, 'pending conflict')}. "
        link = visit.link("Compare the claims", "attention", tab="page-conflicts", slug=view.slug)
        notices.append(pieces.notice("warn", words, link))
    return notices


def _text(visit: Visit, view: PageView) -> None:
    section = st.query_params.get("section")
    left, right = st.columns([3, 1], gap="large")
    with left:
        show(article(visit, view, section))
    with right:
        show(tag("aside", _beside(visit, view)))
    if section:
        # A script runs only when its text changes, and no stored text may be part of it.
        mark = zlib.crc32(f"{view.slug}#{section}".encode())
        st.html(f"<script>wikifactSeek({mark})</script>", unsafe_allow_javascript=True)


def _beside(visit: Visit, view: PageView) -> Html:
    backlinks: list[Content] = [visit.link(b.title, "pages", slug=b.slug) for b in view.backlinks]
    groups: dict[str, list[Content]] = {
        "Linked from": backlinks or [tag("span.muted", "No page links here.")],
        "Also called": [*view.aliases],
        "Sources": [*map(pieces.mono, view.sources)],
        "Learned from": [*view.learned_from],
    }
    return join(
        [
            tag("h3", heading),
            [tag("p", item) for item in items[:_SHOWN]],
            tag("p.muted", f"and {len(items) - _SHOWN:,} more") if items[_SHOWN:] else None,
        ]
        for heading, items in groups.items()
        if items
    )
