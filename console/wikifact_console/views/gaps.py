"""Questions that the wiki could not answer, the most asked first."""

from functools import partial

import streamlit as st

from wikifact.domain.gaps import Closing, Gap, GapListing
from wikifact.text.plurals import counted
from wikifact.usecases import gaps
from wikifact_console import actions, pieces, rows
from wikifact_console.markup import show, tag
from wikifact_console.session import Session
from wikifact_console.views import add


def draw(session: Session, skip: int, limit: int) -> int:
    page = gaps.list_gaps(session.context, session.wiki, GapListing(limit=limit, cursor=str(skip)))
    for gap in page.gaps:
        with st.container(border=True, horizontal=True, vertical_alignment="center"):
            _gap(session, gap)
    return len(page.gaps) + (page.next is not None)


def _gap(session: Session, gap: Gap) -> None:
    answer = gap.answer and session.link(gap.answer.text, "facts", id=gap.answer.id)
    show(
        tag("h3", gap.query, dir="auto"),
        pieces.meta(
            tag("b", f"asked {counted(gap.count, 'time')}"),
            ["last ", pieces.when(gap.last_asked_at)],
            *(f"“{wording}”" for wording in gap.rewordings[:3]),
        ),
        answer and tag("p.clamp", tag("span.muted", "A search now finds: "), answer),
    )
    if not session.may("write"):
        return
    if gap.answer and st.button("That answers it", key=f"close {gap.id}"):
        gaps.close_gap(session.context, session.wiki, gap.id, Closing(fact=gap.answer.id))
        actions.tell(
            "good", "The gap is closed with ", rows.with_links(session, gap.answer.id), "."
        )
    if st.button("Answer", key=f"answer {gap.id}"):
        session.dialog("Answer this question", partial(_answer, gap=gap))
    if st.button("Dismiss", key=f"dismiss {gap.id}"):
        gaps.close_gap(session.context, session.wiki, gap.id, Closing(dismiss=True))
        actions.tell("good", "The gap is dismissed.")


def _answer(session: Session, gap: Gap) -> None:
    show(tag("p.card", gap.query))
    add.claim_form(session, query=gap.query)
