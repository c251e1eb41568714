"""What is wrong with the pages, or with one of them. Errors come first."""

import re

import streamlit as st

from wikifact.domain.ids import ID_PATTERN
from wikifact.domain.pages import Problem
from wikifact.usecases import pages
from wikifact_console import actions, paging, pieces, rows
from wikifact_console.markup import Html, show, tag
from wikifact_console.session import Session

_PAGE = 50


def draw(session: Session, slug: str | None = None) -> None:
    lint = pages.lint(session.context, session.wiki)
    problems = [problem for problem in lint.problems if slug in (None, problem.page)]
    problems.sort(key=lambda problem: not problem.error)
    errors = sum(problem.error for problem in problems)
    with st.container(horizontal=True, vertical_alignment="center"):
        unchecked = (
            f"{pieces.count(lint.unchecked, 'page')} of the wiki not yet compared with facts"
        )
        show(
            pieces.meta(
                None if slug else pieces.count(lint.pages, "page"),
                pieces.count(errors, "error"),
                pieces.count(len(problems) - errors, "warning"),
                unchecked if lint.unchecked else None,
            )
        )
        offered = lint.unchecked and session.may("write")
        check = offered and st.button("Compare with the facts", icon=":material/rule:")
    if check:
        actions.settle(session, pages.check_prose(session.context, session.wiki))
    rest = problems[(paging.page_number() - 1) * _PAGE :]
    listed = [_row(session, problem) for problem in rest[:_PAGE]]
    show(tag("div", listed) if listed else pieces.empty("Lint finds nothing wrong."))
    show(paging.pager(session, "pages", len(rest) > _PAGE))


def _row(session: Session, problem: Problem) -> Html:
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
