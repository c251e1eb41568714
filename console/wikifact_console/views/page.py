"""A page's versions: who made each, why, and what it changed."""

import zlib
from functools import cache, partial

import streamlit as st

from wikifact.domain.pages import (
    ConflictListing,
    History,
    Named,
    PageVersion,
    PageView,
    Reading,
    Reverting,
)
from wikifact.domain.slugs import is_note
from wikifact.domain.validation import build
from wikifact.usecases import pages
from wikifact_console import actions, paging, pieces
from wikifact_console.article import article
from wikifact_console.markup import Content, Html, join, show, tag
from wikifact_console.session import Session
from wikifact_console.views import page_lint

_PAGE = 10

_TABS = ("page", "source", "history", "lint")
_SHOWN = 100


def _draw_history(session: Session, history: History) -> None:
    slug, latest = history.slug, history.versions[0]
    deletions = {one.version for one in history.versions if one.sha is None}

    @cache
    def source(number: int) -> str:
        return "" if number < 1 or number in deletions else _source(session, slug, number)

    listed = history.versions[(paging.page_number() - 1) * _PAGE :]
    for one in listed[:_PAGE]:
        before = source(one.version - 1)
        with st.container(border=True):
            with st.container(horizontal=True, vertical_alignment="center"):
                show(_origin(session, slug, one, bool(before)))
                restorable = session.may("write") and one.sha not in (None, latest.sha)
                key = f"restore {slug} {one.version} {latest.version}"
                pressed = restorable and st.button("Restore", key=key, icon=":material/history:")
            if before and one.sha:
                show(actions.difference(before, source(one.version)))
        if pressed:
            change = actions.difference(source(latest.version), source(one.version))
            asked = Reverting(page=slug, version=one.version)
            session.dialog(
                f"Restore version {one.version}", partial(_restore, asked=asked, change=change)
            )
    show(paging.pager(session, "pages", len(listed) > _PAGE))


def _source(session: Session, slug: str, number: int) -> str:
    return pages.read(session.context, session.wiki, Reading(page=slug, version=number)).source


def _origin(session: Session, slug: str, one: PageVersion, existed: bool) -> Html:
    word = "deleted" if one.sha is None else "edited" if existed else "created"
    details = pieces.meta(
        f"Version {one.version}, {word} by {one.actor}",
        pieces.when(one.created_at),
        one.title,
        one.sha and session.link("read it", "pages", slug=slug, version=one.version),
        session.link("request", "requests", id=one.request_id),
    )
    return tag("div.version", tag("h3.clamp", one.summary, dir="auto"), details)


def _restore(session: Session, asked: Reverting, change: Html) -> None:
    effect = "Its text becomes a new version, and the history is kept. This is what changes:"
    show(tag("div.stack", tag("p.muted", effect), change))
    if st.button("Restore it", type="primary"):
        actions.follow(session, pages.revert(session.context, session.wiki, asked))


def draw(session: Session, name: str) -> None:
    history = pages.history(session.context, session.wiki, build(Named, {"page": name}))
    slug, latest = history.slug, history.versions[0]
    version = st.query_params.get("version") or None
    trail = pieces.meta([session.link("Pages", "pages"), " / ", pieces.mono(slug)])
    if latest.sha is None and version is None:
        show(trail, pieces.statement(slug))
        show(pieces.notice("warn", f"This page was deleted by {latest.actor}."))
        _draw_history(session, history)
        return
    view = pages.read(
        session.context, session.wiki, build(Reading, {"page": slug, "version": version})
    )
    show(trail, pieces.statement(view.title), _standing(view))
    tab = given if (given := st.query_params.get("tab")) in _TABS else "page"
    links = [
        tag(
            "a.chosen" if one == tab else "a",
            one.title(),
            href=session.url(
                "pages", slug=slug, tab=one, version=version if one in _TABS[:2] else 0
            ),
        )
        for one in _TABS
    ]
    show(tag("div.stack", tag("nav.tabs", links), _notices(session, view, latest.version)))
    match tab:
        case "source":
            show(tag("div.whole", pieces.code(view.source)))
        case "history":
            _draw_history(session, history)
        case "lint":
            page_lint.draw(session, slug)
        case _:
            _text(session, view)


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


def _notices(session: Session, view: PageView, latest: int) -> list[Html]:
    notices = []
    if view.version != latest:
        words = f"This is version {view.version} of {latest}, with its facts as they stand now. "
        link = session.link("See the latest", "pages", slug=view.slug)
        notices.append(pieces.notice("info", words, link))
    pending = pages.conflicts(session.context, session.wiki, ConflictListing()).conflicts
    if number := sum(conflict.page == view.slug for conflict in pending):
        words = f"This page has {pieces.count(number, 'pending conflict')}. "
        link = session.link("Compare the claims", "attention", tab="page-conflicts", slug=view.slug)
        notices.append(pieces.notice("warn", words, link))
    return notices


def _text(session: Session, view: PageView) -> None:
    section = st.query_params.get("section")
    left, right = st.columns([3, 1], gap="large")
    with left:
        show(article(session, view, section))
    with right:
        show(tag("aside", _beside(session, view)))
    if section:
        # A script runs only when its text changes, and no stored text may be part of it.
        mark = zlib.crc32(f"{view.slug}#{section}".encode())
        st.html(f"<script>wikifactSeek({mark})</script>", unsafe_allow_javascript=True)


def _beside(session: Session, view: PageView) -> Html:
    backlinks: list[Content] = [session.link(b.title, "pages", slug=b.slug) for b in view.backlinks]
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
