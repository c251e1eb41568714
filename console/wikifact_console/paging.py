"""Pages of a list. The page is in the address, so links and the back button keep it."""

import re

import streamlit as st

from wikifact_console.markup import Html, tag
from wikifact_console.session import Session


def page_number() -> int:
    given = st.query_params.get("page", "")
    return int(given) if re.fullmatch(r"[1-9][0-9]{0,5}", given) else 1


def to_first_page() -> None:
    """For a filter's `on_change`."""
    for name in ("page", "cursor"):
        st.query_params.pop(name, None)


def pager(session: Session, view: str, more: bool) -> Html | None:
    page = page_number()
    if page == 1 and not more:
        return None

    def step(label: str, to: int, exists: bool) -> Html:
        address = with_parameters(session, view, page=str(to))
        return tag("a", label, href=address) if exists else tag("span", label)

    previous, following = step("← Previous", page - 1, page > 1), step("Next →", page + 1, more)
    return tag("nav.pager", previous, tag("span", f"Page {page:,}"), following)


def cursor_pager(
    session: Session, view: str, following: str | None, labels: tuple[str, str]
) -> Html:
    """`labels` are for the first page and for the following one."""
    steps = [(labels[0], None, st.query_params.get("cursor")), (labels[1], following, following)]
    links = [
        tag("a", label, href=with_parameters(session, view, cursor=cursor))
        for label, cursor, exists in steps
        if exists
    ]
    return tag("nav.pager", links)


def with_parameters(session: Session, view: str, **changed: str | None) -> str:
    return session.url(view, **{**st.query_params.to_dict(), **changed})
