"""A page's versions: who made each, why, and what it changed."""

from functools import cache, partial

import streamlit as st

from wikifact.pages.inputs import Reading, Reverting
from wikifact.pages.usecases import Pages
from wikifact.pages.views import History, PageVersion
from wikifact_console import page_edits, paging, pieces
from wikifact_console.markup import Html, show, tag
from wikifact_console.visit import Visit

_PAGE = 10


def draw(visit: Visit, history: History) -> None:
    slug, latest = history.slug, history.versions[0]
    deletions = {one.version for one in history.versions if one.sha is None}

    @cache
    def source(number: int) -> str:
        return "" if number < 1 or number in deletions else _source(visit, slug, number)

    listed = history.versions[(paging.page_number() - 1) * _PAGE :]
    for one in listed[:_PAGE]:
        before = source(one.version - 1)
        with st.container(border=True):
            with st.container(horizontal=True, vertical_alignment="center"):
                show(_origin(visit, slug, one, bool(before)))
                restorable = visit.may("write") and one.sha not in (None, latest.sha)
                key = f"restore {slug} {one.version} {latest.version}"
                pressed = restorable and st.button("Restore", key=key, icon=":material/history:")
            if before and one.sha:
                show(page_edits.difference(before, source(one.version)))
        if pressed:
            change = page_edits.difference(source(latest.version), source(one.version))
            asked = Reverting(page=slug, version=one.version)
            visit.dialog(
                f"Restore version {one.version}", partial(_restore, asked=asked, change=change)
            )
    show(paging.pager(visit, "pages", len(listed) > _PAGE))


def _source(visit: Visit, slug: str, number: int) -> str:
    return Pages(visit.app).read(visit.wiki, Reading(page=slug, version=number)).source


def _origin(visit: Visit, slug: str, one: PageVersion, existed: bool) -> Html:
    word = "deleted" if one.sha is None else "edited" if existed else "created"
    details = pieces.meta(
        f"Version {one.version}, {word} by {one.actor}",
        pieces.when(one.created_at),
        one.title,
        one.sha and visit.link("read it", "pages", slug=slug, version=one.version),
        visit.link("request", "requests", id=one.request_id),
    )
    return tag("div.version", tag("h3.clamp", one.summary, dir="auto"), details)


def _restore(visit: Visit, asked: Reverting, change: Html) -> None:
    effect = "Its text becomes a new version, and the history is kept. This is what changes:"
    show(tag("div.stack", tag("p.muted", effect), change))
    if st.button("Restore it", type="primary"):
        page_edits.follow(visit, Pages(visit.app).revert(visit.wiki, asked))
