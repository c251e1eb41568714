"""Search and browse the facts. With an id in the address, one fact and its history."""

import textwrap
from datetime import date
from functools import partial
from html import escape
from itertools import pairwise

import streamlit as st

from wikifact.domain import confidence, limits
from wikifact.domain.facts import MARKS, Fact
from wikifact.domain.inputs import Browsing, Keep, Retraction, Reversion
from wikifact.domain.validation import build
from wikifact.domain.views import Change, FactView, Graph
from wikifact.text.markers import inert
from wikifact.text.plurals import counted
from wikifact.usecases import facts
from wikifact_console import actions, paging, pieces, rows
from wikifact_console.markup import Html, join, show, tag
from wikifact_console.session import Session
from wikifact_console.views import add, connect, questions

_SETUP = """bgcolor=transparent rankdir=LR nodesep=0.2 ranksep=0.45 tooltip=" "
node [shape=box style="rounded,filled" fontname=Helvetica fontsize=10 margin="0.14,0.09"]
edge [arrowsize=0.6 tooltip=" "]"""

_SHOWN = 20


def draw(session: Session) -> None:
    if fact_id := st.query_params.get("id"):
        _draw_fact(session, fact_id)
    elif facts.has_facts(session.context, session.wiki):
        _listing(session)
    else:
        connect.draw(session)


def _listing(session: Session) -> None:
    show(pieces.title("Facts", "What the wiki believes, newest first or best match first."))
    asked = _filters()
    found = facts.browse(session.context, session.wiki, asked)
    if found.notice:
        show(pieces.notice("warn", found.notice))
    if asked.as_of:
        show(pieces.notice("info", f"As the wiki stood at the end of {asked.as_of:%Y-%m-%d}, UTC."))
    near = [rows.fact_row(session, hit) for hit in found.facts if hit.id not in found.far]
    far = [rows.fact_row(session, hit) for hit in found.facts if hit.id in found.far]
    if near or asked.page == 1 or not far:
        show(tag("div", near) if near else pieces.empty("No fact matches."))
    if far:
        show(tag("h2", "Less related"), tag("div", far))
    show(paging.pager(session, "facts", found.more))


def _filters() -> Browsing:
    search, state, origin, day = st.columns([4.4, 2.3, 2.2, 2])
    query = search.text_input(
        "Search",
        key="q",
        bind="query-params",
        on_change=paging.to_first_page,
        max_chars=limits.QUERY_CHARS,
        placeholder="Words, a name or a question",
        icon=":material/search:",
    )
    status = state.selectbox(
        "Status",
        ["live", "active", *MARKS, "doubted", "retired", "never served", "all"],
        key="status",
        bind="query-params",
        on_change=paging.to_first_page,
    )
    source = origin.text_input(
        "Source",
        key="source",
        bind="query-params",
        on_change=paging.to_first_page,
        max_chars=limits.LABEL_CHARS,
        placeholder="Part of a path",
    )
    as_of = day.date_input(
        "As of",
        None,
        min_value=date(2000, 1, 1),
        format="YYYY-MM-DD",
        key="as_of",
        bind="query-params",
        on_change=paging.to_first_page,
    )
    given = {"q": query.strip(), "source": source.strip(), "as_of": as_of and as_of.isoformat()}
    chosen = {name: value for name, value in given.items() if value}
    return build(Browsing, {**chosen, "status": status, "page": paging.page_number()})


def dot(session: Session, graph: Graph, centre: str) -> str:
    names = {fact.id: f"n{position}" for position, fact in enumerate(graph.facts)}
    nodes = [f"{names[fact.id]} [{_node(session, fact, centre)}]" for fact in graph.facts]
    edges = [f"{names[premise]} -> {names[fact]}" for premise, fact in graph.links]
    return "\n".join(["digraph {", _SETUP, *nodes, *edges, "}"])


def _node(session: Session, fact: FactView, centre: str) -> str:
    lines = textwrap.wrap(inert(fact.text), 34, max_lines=4, placeholder=" …")
    lines += [] if fact.status == "active" else [f"({rows.status_of(fact)})"]
    label = r"\n".join(map(_quoted, lines))
    kind = f"{fact.status} this" if fact.id == centre else fact.status
    link = _quoted(session.url("facts", id=fact.id))
    return f'label="{label}" class="{kind}" href="{link}" tooltip="{_quoted(fact.id)}"'


def _quoted(text: str) -> str:
    """Inside a quoted label, Graphviz reads both HTML's entities and its own backslashes."""
    return escape(text, quote=False).replace("\\", "\\\\").replace('"', "&quot;")


def buttons(session: Session, fact: Fact) -> None:
    live, admin = fact.status != "retired", session.may("admin")
    with st.container(horizontal=True):
        correct = live and session.may("write") and st.button("Correct", icon=":material/edit:")
        keep = admin and fact.status == "doubted" and st.button("Keep", icon=":material/check:")
        restorable = admin and (fact.version > 1 or not live)
        restore = restorable and st.button("Restore a version", icon=":material/history:")
        retract = admin and live and st.button("Retract", icon=":material/block:")
    if correct:
        session.dialog("Correct this fact", partial(add.claim_form, corrects=fact))
    elif keep:
        session.dialog("Keep this fact", partial(_keep, fact=fact))
    elif restore:
        session.dialog("Restore a version", partial(_restore, fact=fact))
    elif retract:
        session.dialog("Retract this fact", partial(_retract, fact=fact))


def _retract(session: Session, fact: Fact) -> None:
    effect = "It stays in the history and can be restored. Whatever rests on it is checked again."
    show(tag("div.stack", tag("p.card", fact.text), tag("p.muted", effect)))
    with st.form("retract", border=False):
        reason = st.text_input("Reason", max_chars=limits.CLAIM_CHARS)
        if st.form_submit_button("Retract it", type="primary"):
            asked = build(Retraction, {"reason": reason, "if_version": fact.version})
            actions.settle(session, facts.retract(session.context, session.wiki, fact.id, asked))


def _keep(session: Session, fact: Fact) -> None:
    rivals = f" It retires {counted(len(fact.rivals), 'rival fact')}." if fact.rivals else ""
    effect = f"This makes it active on your word, without the judge.{rivals}"
    show(tag("div.stack", tag("p.card", fact.text), tag("p.muted", effect)))
    if st.button("Keep it", type="primary"):
        actions.settle(
            session, facts.keep(session.context, session.wiki, fact.id, Keep(keep="this"))
        )


def _restore(session: Session, fact: Fact) -> None:
    numbers = range(fact.version - (fact.status != "retired"), 0, -1)
    number = st.selectbox("Version", numbers, format_func="Version {}".format)
    effect = "It becomes a new version on your word. Whatever rests on the fact is checked again."
    wording = pieces.word_diff(fact.text, fact.versions[number - 1].text)
    show(tag("div.stack", tag("p.card", wording), tag("p.muted", effect)))
    with st.form("restore", border=False):
        reason = st.text_input("Reason (optional)", max_chars=limits.CLAIM_CHARS)
        if st.form_submit_button("Restore it", type="primary"):
            asked = build(Reversion, {"version": number, "reason": reason.strip() or None})
            actions.settle(session, facts.revert(session.context, session.wiki, fact.id, asked))


def _draw_fact(session: Session, fact_id: str) -> None:
    fact = facts.whole_fact(session.context, session.wiki, fact_id)
    active = fact.status == "active"
    show(
        pieces.meta([session.link("Facts", "facts"), " / ", pieces.mono(fact.id)]),
        pieces.statement(fact.text),
        pieces.meta(
            pieces.badge(rows.status_of(fact)),
            pieces.meter(fact.confidence),
            f"version {fact.version}",
            rows.date_of(fact),
            f"served {counted(fact.served, 'time')}" if fact.served else "never served",
            ["only in ", pieces.mono(", ".join(fact.scope))] if fact.scope else None,
            rows.with_links(session, fact.reason) if fact.reason and active else None,
        ),
    )
    if not active:
        why = rows.remark(fact) or "its evidence has not been found to show it"
        reason = join(f"{rows.status_of(fact).capitalize()}: ", rows.with_links(session, why))
        show(pieces.notice(pieces.tone_of(fact.status), reason))
    buttons(session, fact)
    questions.about(session, [fact.id])
    if fact.replaced_by:
        heirs = facts.whole_facts(session.context, session.wiki, [fact.replaced_by])
        show(tag("h2", "Replaced by"), tag("div", [rows.fact_row(session, heir) for heir in heirs]))
    left, right = st.columns([3, 2], gap="large")
    with left:
        show(_evidence(session, fact), _history(session, fact))
    with right:
        show(_confidence(fact), _aliases(fact))
    _graph(session, fact)


def _evidence(session: Session, fact: Fact) -> Html:
    piece = partial(rows.evidence, session)
    current = [*fact.lost, *fact.references]
    former = [reference for reference in reversed(fact.evidence) if reference not in current]
    lack = "It follows from other facts." if fact.premises else "It has no current evidence."
    folded = [*current[_SHOWN:], *former]
    more = tag(
        "details",
        tag(
            "summary.muted", f"{'Other' if current[_SHOWN:] else 'Former'} evidence ({len(folded)})"
        ),
        tag("div.stack", map(piece, folded[: 10 * _SHOWN])),
        open=None if current else "",
    )
    shown = [*map(piece, current[:_SHOWN])] or tag("p.muted", lack)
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


def _history(session: Session, fact: Fact) -> Html:
    changes = facts.history(session.context, session.wiki, fact.id)
    cut = len(changes) == facts.HISTORY
    return join(
        tag("h2", "History"),
        tag("div", [_event(session, fact, change) for change in changes]),
        tag("p.muted", f"These are its latest {facts.HISTORY} changes.") if cut else None,
    )


def _event(session: Session, fact: Fact, change: Change) -> Html:
    word = change.cause or rows.status_of(change)
    why = change.reason if change.cause else rows.remark(change)
    learned = fact.versions[change.version - 1 :][:1] if change.cause else []
    return tag(
        f"div.event.{pieces.tone_of(word)}",
        pieces.meta(
            tag("b", f"Version {change.version}, {word}" if change.cause else word.capitalize()),
            change.actor and f"by {change.actor}",
            pieces.when(change.since),
            *(f"learned from {v.learned_from}" for v in learned if v.learned_from),
            session.link("request", "requests", id=change.request_id),
        ),
        tag("p", rows.change_text(change), dir="auto") if change.cause else None,
        tag("p.muted", rows.with_links(session, why)) if why else None,
    )


def _graph(session: Session, fact: Fact) -> None:
    around = facts.graph(session.context, session.wiki, fact.id)
    heading = tag("h2", "What it rests on, and what rests on it")
    if not around.links:
        show(heading, tag("p.muted", "It rests on no other fact, and none rests on it."))
        return
    cut = f" Only the nearest {len(around.facts) - 1} are drawn." if around.cut else ""
    show(heading, tag("p.muted", f"An arrow leads from a premise to what follows from it.{cut}"))
    st.graphviz_chart(dot(session, around, fact.id), alt="Premises and dependents of this fact")
