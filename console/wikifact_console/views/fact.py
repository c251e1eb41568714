"""One fact: what it says, why it is believed, how it changed, and what hangs on it."""

from itertools import pairwise

import streamlit as st

from wikifact.domain.facts import Fact
from wikifact.oversight import confidence, reading
from wikifact.oversight.models import Change
from wikifact_console import decisions, graph, pieces, rows
from wikifact_console.markup import Html, join, show, tag
from wikifact_console.views import questions
from wikifact_console.visit import Visit

_SHOWN = 20


def draw(visit: Visit, fact_id: str) -> None:
    fact = reading.whole_fact(visit.app, visit.wiki, fact_id)
    active = fact.status == "active"
    show(
        pieces.meta([visit.link("Facts", "facts"), " / ", pieces.mono(fact.id)]),
        pieces.statement(fact.text),
        pieces.meta(
            pieces.badge(rows.standing(fact)),
            pieces.meter(fact.confidence),
            f"version {fact.version}",
            ["checked ", pieces.when(fact.checked_at)],
            rows.with_links(visit, fact.reason) if fact.reason and active else None,
        ),
    )
    if not active:
        why = rows.remark(fact) or "its evidence has not been found to show it"
        reason = join(f"{rows.standing(fact).capitalize()}: ", rows.with_links(visit, why))
        show(pieces.notice(pieces.tone_of(fact.status), reason))
    decisions.buttons(visit, fact)
    questions.about(visit, [fact.id])
    if fact.replaced_by:
        heirs = reading.whole_facts(visit.app, visit.wiki, [fact.replaced_by])
        show(tag("h2", "Replaced by"), tag("div", [rows.fact_row(visit, heir) for heir in heirs]))
    left, right = st.columns([3, 2], gap="large")
    with left:
        show(_evidence(fact), _history(visit, fact))
    with right:
        show(_confidence(fact), _aliases(fact))
    _graph(visit, fact)


def _evidence(fact: Fact) -> Html:
    current = [*fact.lost, *fact.references]
    former = [reference for reference in reversed(fact.evidence) if reference not in current]
    lack = "It follows from other facts." if fact.premises else "It has no current evidence."
    folded = [*current[_SHOWN:], *former]
    more = tag(
        "details",
        tag(
            "summary.muted", f"{'Other' if current[_SHOWN:] else 'Former'} evidence ({len(folded)})"
        ),
        tag("div.stack", map(rows.evidence, folded[: 10 * _SHOWN])),
        open=None if current else "",
    )
    shown = [*map(rows.evidence, current[:_SHOWN])] or tag("p.muted", lack)
    return join(tag("h2", "Evidence"), tag("div.stack", shown, more if folded else None))


def _confidence(fact: Fact) -> Html:
    steps = confidence.steps(fact)
    reached = [0.0, *(round(step.reached, 2) for step in steps)]
    lines = [
        tag(
            "div.row.two",
            tag("div", tag("div.clamp", step.what), pieces.meta(step.how)),
            tag("div", tag("span.figure", f"{after - before:+.2f}".replace("-", "−"))),
        )
        for step, (before, after) in zip(steps, pairwise(reached), strict=True)
    ]
    # Far down a long list of evidence, each further piece adds next to nothing.
    lines[_SHOWN:-2] = []
    total = tag("div.row.two", tag("b", "Confidence"), tag("b", pieces.meter(fact.confidence)))
    return join(tag("h2", "How sure, and why"), tag("div", lines, total))


def _aliases(fact: Fact) -> Html | None:
    listed = [tag("p.muted", alias) for alias in fact.aliases]
    return join(tag("h2", "Also found by"), listed) if listed else None


def _history(visit: Visit, fact: Fact) -> Html:
    changes = reading.history(visit.app, visit.wiki, fact.id)
    cut = len(changes) == reading.HISTORY
    return join(
        tag("h2", "History"),
        tag("div", [_event(visit, fact, change) for change in changes]),
        tag("p.muted", f"These are its latest {reading.HISTORY} changes.") if cut else None,
    )


def _event(visit: Visit, fact: Fact, change: Change) -> Html:
    word = change.cause or rows.standing(change)
    why = change.reason if change.cause else rows.remark(change)
    learned = fact.versions[change.version - 1 :][:1] if change.cause else []
    return tag(
        f"div.event.{pieces.tone_of(word)}",
        pieces.meta(
            tag("b", f"Version {change.version}, {word}" if change.cause else word.capitalize()),
            change.actor and f"by {change.actor}",
            pieces.when(change.since),
            *(f"learned from {v.learned_from}" for v in learned if v.learned_from),
            visit.link("request", "requests", id=change.request_id),
        ),
        tag("p", rows.change_text(change), dir="auto") if change.cause else None,
        tag("p.muted", rows.with_links(visit, why)) if why else None,
    )


def _graph(visit: Visit, fact: Fact) -> None:
    around = reading.graph(visit.app, visit.wiki, fact.id)
    heading = tag("h2", "What it rests on, and what rests on it")
    if not around.links:
        show(heading, tag("p.muted", "It rests on no other fact, and none rests on it."))
        return
    cut = f" Only the nearest {len(around.facts) - 1} are drawn." if around.cut else ""
    show(heading, tag("p.muted", f"An arrow leads from a premise to what follows from it.{cut}"))
    st.graphviz_chart(graph.dot(visit, around, fact.id), alt="Premises and dependents of this fact")
