"""Corrections that were learned from conversations, for a person to apply or dismiss."""

import streamlit as st

from wikifact.domain.drafts import Application, Draft, DraftListing
from wikifact.domain.validation import build
from wikifact.usecases import drafts
from wikifact_console import actions, pieces, rows
from wikifact_console.markup import Content, Html, show, tag
from wikifact_console.session import Session, plain_errors


def draw(session: Session, skip: int, limit: int) -> int:
    listed = drafts.listing(session.context, session.wiki, DraftListing()).drafts
    waiting = [draft for draft in reversed(listed) if draft.status == "open"][skip:]
    for draft in waiting[:limit]:
        if session.may("write"):
            with st.form(f"draft {draft.id}"):
                show(_origin(session, draft))
                _decide(session, draft)
        else:
            show(tag("div.card.stack", tag("h3", draft.text), _origin(session, draft)))
    return len(waiting)


def _origin(session: Session, draft: Draft) -> Html:
    said = pieces.meta(
        "The user said", pieces.mono(draft.learned_from), pieces.when(draft.observed_at)
    )
    refusal: Content = ["The last try was refused: ", rows.with_links(session, draft.reason)]
    # The notes file is in the user's project, where only the command line reaches.
    note = f"This reads like a note for agents: `wikifact drafts apply {draft.id}` saves it as one."
    return tag(
        "div.stack",
        said,
        pieces.code(draft.quote),
        pieces.notice("warn", refusal) if draft.reason else None,
        pieces.meta(pieces.prose(note)) if draft.target == "note" else None,
    )


def _decide(session: Session, draft: Draft) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        text = st.text_input("As a fact", draft.text, key=f"text {draft.id}")
        apply = st.form_submit_button("Apply", type="primary")
        dismiss = st.form_submit_button("Dismiss")
    with plain_errors():
        if dismiss:
            drafts.dismiss(session.context, session.wiki, draft.id)
            actions.tell("good", "The draft is dismissed.")
        if apply:
            asked = build(Application, {"text": text, "target": "wiki"})
            if filed := drafts.apply(session.context, session.wiki, draft.id, asked).request:
                actions.settle(session, filed)
