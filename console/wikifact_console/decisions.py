"""The buttons on a fact, and their dialogs. Each files a request for the worker."""

from functools import partial

import streamlit as st

from wikifact.domain import limits
from wikifact.domain.facts import Fact
from wikifact.domain.inputs import Keep
from wikifact.domain.validation import build
from wikifact.oversight import decisions
from wikifact.oversight.models import Retraction, Reversion
from wikifact_console import actions, forms, pieces
from wikifact_console.markup import show, tag
from wikifact_console.visit import Visit


def buttons(visit: Visit, fact: Fact) -> None:
    live, admin = fact.status != "retired", visit.may("admin")
    with st.container(horizontal=True):
        correct = live and visit.may("write") and st.button("Correct", icon=":material/edit:")
        keep = admin and fact.status == "doubted" and st.button("Keep", icon=":material/check:")
        restorable = admin and (fact.version > 1 or not live)
        restore = restorable and st.button("Restore a version", icon=":material/history:")
        retract = admin and live and st.button("Retract", icon=":material/block:")
    if correct:
        visit.dialog("Correct this fact", partial(forms.claim, corrects=fact))
    elif keep:
        visit.dialog("Keep this fact", partial(_keep, fact=fact))
    elif restore:
        visit.dialog("Restore a version", partial(_restore, fact=fact))
    elif retract:
        visit.dialog("Retract this fact", partial(_retract, fact=fact))


def _retract(visit: Visit, fact: Fact) -> None:
    effect = "It stays in the history and can be restored. Whatever rests on it is checked again."
    show(tag("div.stack", tag("p.card", fact.text), tag("p.muted", effect)))
    with st.form("retract", border=False):
        reason = st.text_input("Reason", max_chars=limits.CLAIM_CHARS)
        if st.form_submit_button("Retract it", type="primary"):
            asked = build(Retraction, {"reason": reason, "if_version": fact.version})
            actions.settle(visit, decisions.retract(visit.app, visit.wiki, fact.id, asked))


def _keep(visit: Visit, fact: Fact) -> None:
    rivals = f" It retires {pieces.count(len(fact.rivals), 'rival fact')}." if fact.rivals else ""
    effect = f"This makes it active on your word, without the judge.{rivals}"
    show(tag("div.stack", tag("p.card", fact.text), tag("p.muted", effect)))
    if st.button("Keep it", type="primary"):
        actions.settle(visit, visit.app.keep(visit.wiki, fact.id, Keep(keep="this")))


def _restore(visit: Visit, fact: Fact) -> None:
    numbers = range(fact.version - (fact.status != "retired"), 0, -1)
    number = st.selectbox("Version", numbers, format_func="Version {}".format)
    effect = "It becomes a new version on your word. Whatever rests on the fact is checked again."
    wording = pieces.word_diff(fact.text, fact.versions[number - 1].text)
    show(tag("div.stack", tag("p.card", wording), tag("p.muted", effect)))
    with st.form("restore", border=False):
        reason = st.text_input("Reason (optional)", max_chars=limits.CLAIM_CHARS)
        if st.form_submit_button("Restore it", type="primary"):
            asked = build(Reversion, {"version": number, "reason": reason.strip() or None})
            actions.settle(visit, decisions.revert(visit.app, visit.wiki, fact.id, asked))
