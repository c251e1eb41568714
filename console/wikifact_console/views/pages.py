"""Search, browse and lint the pages. With a slug in the address, one page and its history."""

import re
import zlib
from functools import cache, partial

import streamlit as st

from wikifact.domain import limits
from wikifact.domain.ids import ID_PATTERN
from wikifact.domain.pages import (
    ConflictListing,
    History,
    Named,
    PageHit,
    PageListing,
    PageSearch,
    PageSummary,
    PageVersion,
    PageView,
    Problem,
    Reading,
    Reverting,
)
from wikifact.domain.slugs import is_note
from wikifact.domain.validation import build
from wikifact.text.plurals import counted
from wikifact.usecases import pages
from wikifact.usecases.search import search_pages
from wikifact_console import actions, paging, pieces, rows
from wikifact_console.article import article
from wikifact_console.markup import Content, Html, join, show, tag
from wikifact_console.session import Session

_PAGE = 25
_NONE_YET = "No pages yet. Agents write them at `/mcp/pages`, and you with `wikifact pages write`."

_VERSIONS_SHOWN = 10

_TABS = ("page", "source", "history", "lint")
_SHOWN = 100

_PROBLEMS_SHOWN = 50


def draw(session: Session) -> None:
    if slug := st.query_params.get("slug"):
        _draw_page(session, slug)
        return
    linting = st.query_params.get("tab") == "lint"
    tabs = [
        tag("a" if linting else "a.chosen", "All pages", href=session.url("pages")),
        tag("a.chosen" if linting else "a", "Lint", href=session.url("pages", tab="lint")),
    ]
    show(pieces.title("Pages", "Overviews, decisions and how-tos, written over the facts."))
    show(tag("nav.tabs", tabs))
    if linting:
        _draw_lint(session)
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


def _draw_history(session: Session, history: History) -> None:
    slug, latest = history.slug, history.versions[0]
    deletions = {one.version for one in history.versions if one.sha is None}

    @cache
    def source(number: int) -> str:
        return "" if number < 1 or number in deletions else _source(session, slug, number)

    listed = history.versions[(paging.page_number() - 1) * _VERSIONS_SHOWN :]
    for one in listed[:_VERSIONS_SHOWN]:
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
    show(paging.pager(session, "pages", len(listed) > _VERSIONS_SHOWN))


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


def _draw_page(session: Session, name: str) -> None:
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
    show(trail, pieces.statement(view.title), _details(view))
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
            _draw_lint(session, slug)
        case _:
            _text(session, view)


def _details(view: PageView) -> Html:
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
        words = f"This page has {counted(number, 'pending conflict')}. "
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


def _draw_lint(session: Session, slug: str | None = None) -> None:
    lint = pages.lint(session.context, session.wiki)
    problems = [problem for problem in lint.problems if slug in (None, problem.page)]
    problems.sort(key=lambda problem: not problem.error)
    errors = sum(problem.error for problem in problems)
    with st.container(horizontal=True, vertical_alignment="center"):
        unchecked = f"{counted(lint.unchecked, 'page')} of the wiki not yet compared with facts"
        show(
            pieces.meta(
                None if slug else counted(lint.pages, "page"),
                counted(errors, "error"),
                counted(len(problems) - errors, "warning"),
                unchecked if lint.unchecked else None,
            )
        )
        offered = lint.unchecked and session.may("write")
        check = offered and st.button("Compare with the facts", icon=":material/rule:")
    if check:
        actions.settle(session, pages.check_prose(session.context, session.wiki))
    rest = problems[(paging.page_number() - 1) * _PROBLEMS_SHOWN :]
    listed = [_problem(session, problem) for problem in rest[:_PROBLEMS_SHOWN]]
    show(tag("div", listed) if listed else pieces.empty("Lint finds nothing wrong."))
    show(paging.pager(session, "pages", len(rest) > _PROBLEMS_SHOWN))


def _problem(session: Session, problem: Problem) -> Html:
    name = pieces.mono(problem.page)
    # In a public wiki, lint also reports facts.
    of_a_fact = problem.kind == "unsafe" and re.fullmatch(ID_PATTERN, problem.page)
    place = pieces.meta(
        session.link(name, "facts", id=problem.page)
        if of_a_fact
        else session.link(name, "pages", slug=problem.page),
        f"line {problem.line}" if problem.line else None,
        session.link("compare the claims", "attention", tab="page-conflicts", slug=problem.page)
        if problem.kind == "conflict"
        else None,
    )
    level = tag("span.badge.bad", "error") if problem.error else tag("span.badge.warn", "warning")
    message = tag("p", rows.with_links(session, problem.message))
    return pieces.row(level, [message, place], problem.kind.replace("_", " "))
