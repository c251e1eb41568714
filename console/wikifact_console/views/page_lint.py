"""What is wrong with the pages, or with one of them. Errors come first."""

import re

import streamlit as st

from wikifact.domain.ids import ID_PATTERN
from wikifact.domain.pages import Problem
from wikifact.usecases.pages import Pages
from wikifact_console import actions, paging, pieces, rows
from wikifact_console.markup import Html, show, tag
from wikifact_console.session import Session

_PAGE = 50


def draw(visit: Session, slug: str | None = None) -> None:
    lint = Pages(visit.app).lint(visit.wiki)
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
        offered = lint.unchecked and visit.may("write")
        check = offered and st.button("Compare with the facts", icon=":material/rule:")
    if check:
        actions.settle(visit, Pages(visit.app).check_prose(visit.wiki))
    rest = problems[(paging.page_number() - 1) * _PAGE :]
    listed = [_row(visit, problem) for problem in rest[:_PAGE]]
    show(tag("div", listed) if listed else pieces.empty("Lint finds nothing wrong."))
    show(paging.pager(visit, "pages", len(rest) > _PAGE))


def _row(visit: Session, problem: Problem) -> Html:
    name = pieces.mono(problem.page)
    # In a public wiki, lint also reports facts.
    of_a_fact = problem.kind == "unsafe" and re.fullmatch(ID_PATTERN, problem.page)
    place = pieces.meta(
        visit.link(name, "facts", id=problem.page)
        if of_a_fact
        else visit.link(name, "pages", slug=problem.page),
        f"line {problem.line}" if problem.line else None,
        visit.link("compare the claims", "attention", tab="page-conflicts", slug=problem.page)
        if problem.kind == "conflict"
        else None,
    )
    level = tag("span.badge.bad", "error") if problem.error else tag("span.badge.warn", "warning")
    message = tag("p", rows.with_links(visit, problem.message))
    return pieces.row(level, [message, place], problem.kind.replace("_", " "))
