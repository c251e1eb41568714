"""Disputed and doubted facts. Like each tab, these draw a page and return how many they found."""

from functools import partial

import streamlit as st

from wikifact.domain.facts import LOST, Fact
from wikifact.domain.inputs import Keep
from wikifact.oversight import reading
from wikifact_console import actions, decisions, pieces, rows
from wikifact_console.markup import Content, Html, show, tag
from wikifact_console.visit import Visit

_SHOWN = 3


def disputes(visit: Visit, skip: int, limit: int) -> int:
    facts = reading.doubted(visit.app, visit.wiki, disputed=True, skip=skip, limit=limit + 1)
    for fact in facts[:limit]:
        rivals = reading.whole_facts(visit.app, visit.wiki, sorted(fact.rivals)[:_SHOWN])
        with st.container(border=True):
            _dispute(visit, fact, rivals)
    return len(facts)


def _dispute(visit: Visit, fact: Fact, rivals: list[Fact]) -> None:
    sides = [*((rival, fact) for rival in rivals), *((fact, rival) for rival in rivals[:1])]
    kept = None
    for column, (side, other) in zip(st.columns(len(sides), gap="medium"), sides, strict=True):
        with column:
            show(_case(visit, side, pieces.word_diff(other.text, side.text, deletions=False)))
    if visit.may("admin"):
        for column, (side, _) in zip(st.columns(len(sides), gap="medium"), sides, strict=True):
            retires = f"Retires {pieces.count(len(side.rivals), 'rival fact')}"
            key = _key(f"keep {side.id}", fact, *rivals)
            if column.button("Keep this", key=key, help=retires, icon=":material/check:"):
                kept = side.id, Keep(keep="this")
    with st.container(horizontal=True, vertical_alignment="center"):
        why = fact.doubts.get("disputed", "").partition(": ")[2] or "they may contradict each other"
        show(tag("span.dot.warn.muted", pieces.sentence(why)))
        label = "Keep both" if len(fact.rivals) == 1 else "Keep all"
        if visit.may("admin") and st.button(label, key=_key("keep both", fact, *rivals)):
            kept = fact.id, Keep(keep="both")
    if kept:
        actions.settle(visit, visit.app.keep(visit.wiki, *kept))


def doubted(visit: Visit, skip: int, limit: int) -> int:
    facts = reading.doubted(visit.app, visit.wiki, disputed=False, skip=skip, limit=limit + 1)
    for fact in facts[:limit]:
        with st.container(border=True):
            show(_case(visit, fact, fact.text))
            with st.container(horizontal=True, vertical_alignment="center"):
                show(tag("span.dot.warn.muted", rows.with_links(visit, fact.reason)))
                keep = visit.may("admin") and st.button("Keep", key=_key("keep", fact))
                retract = visit.may("admin") and st.button("Retract", key=_key("retract", fact))
            if keep:
                actions.settle(visit, visit.app.keep(visit.wiki, fact.id, Keep(keep="this")))
            if retract:
                visit.dialog("Retract this fact", partial(decisions.retraction, fact=fact))
    return len(facts)


def _case(visit: Visit, fact: Fact, wording: Content) -> Html:
    quotes = fact.references or [ref for ref in fact.evidence if ref.state in LOST]
    newest = max(quotes, key=lambda reference: reference.observed_at, default=None)
    return tag(
        "div.stack.case",
        tag("h3", rows.fact_link(visit, fact.id, wording)),
        rows.evidence(newest) if newest else None,
        _premises(visit, fact),
        None if newest or fact.premises else pieces.meta("It has no evidence."),
    )


def _premises(visit: Visit, fact: Fact) -> list[Html]:
    """Those that moved come first, with what changed in them since the fact last followed."""
    premises = reading.whole_facts(visit.app, visit.wiki, fact.premises) if fact.premises else []
    premises.sort(key=lambda p: p.status == "active" and p.text == fact.premises[p.id])
    return [
        pieces.row(
            pieces.badge(premise.status),
            rows.fact_link(
                visit, premise.id, pieces.word_diff(fact.premises[premise.id], premise.text)
            ),
            "a premise",
        )
        for premise in premises[:_SHOWN]
    ]


def _key(action: str, *facts: Fact) -> str:
    """A press on a button is lost if its facts have changed since it was drawn."""
    return f"{action} {[(fact.id, fact.version, sorted(fact.rivals)) for fact in facts]}"
