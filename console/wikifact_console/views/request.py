"""One request: its verdict, its parts, and the trace of its way through the pipeline."""

from collections import Counter
from functools import partial

import streamlit as st

from wikifact.domain.views import RequestView, WordingChange
from wikifact.errors import Conflict, Forbidden
from wikifact.oversight import decisions, reading
from wikifact.oversight.models import RequestSummary
from wikifact.usecases import requests
from wikifact_console import actions, paging, pieces, rows, trace
from wikifact_console.markup import Html, join, show, tag
from wikifact_console.views import questions
from wikifact_console.visit import Visit

_FACTS_SHOWN = 10
_CHANGES_SHOWN = 20
_WATCH_SECONDS = 1


def state(request: RequestView | RequestSummary) -> str:
    if request.status != "done" or not request.outcome or request.kind == "cleanup":
        return request.status
    if request.outcome == "doubted" and (request.reason or "").startswith("kept as unverified"):
        return "unverified"
    return pieces.outcome_word(request.outcome)


def draw(visit: Visit, request_id: str) -> None:
    request = visit.app.request(visit.wiki, request_id)
    if request.finished:
        _draw(visit, request)
    else:
        visit.live(partial(_watch, request_id=request.id), _WATCH_SECONDS)


def _watch(visit: Visit, request_id: str) -> None:
    request = visit.app.request(visit.wiki, request_id)
    if request.finished:
        # Drawn once more as a page that no longer refreshes.
        st.rerun()
    _draw(visit, request)


def _draw(visit: Visit, request: RequestView) -> None:
    sent = reading.as_sent(visit.app, visit.wiki, request.id)
    parent = sent.parent_id and visit.link(
        pieces.mono(sent.parent_id), "requests", id=sent.parent_id
    )
    path = join(visit.link("Requests", "requests"), parent and join(" / ", parent), " / ")
    ended = request.finished_at
    show(
        pieces.meta([path, pieces.mono(request.id)]),
        pieces.statement(sent.subject or request.kind.title()),
        pieces.meta(
            pieces.badge(state(request)),
            f"{request.kind} by {request.actor}",
            pieces.when(request.created_at),
            f"took {pieces.duration((ended - request.created_at).total_seconds())}"
            if ended
            else None,
            f"cost {pieces.dollars(request.cost_usd)}",
        ),
    )
    waiting = None if request.finished else "waiting for the worker; this page follows it"
    if reason := request.reason or waiting:
        verdict = rows.with_links(visit, pieces.sentence(reason))
        show(pieces.notice(pieces.tone_of(state(request)), verdict))
    if request.undone_by:
        show(pieces.notice("plain", rows.with_links(visit, f"Undone by {request.undone_by}.")))
    failed = any(one.status == "failed" for one in [request, *request.parts])
    undoable = request.finished and not request.undone_by and request.kind != "purge"
    with st.container(horizontal=True):
        retry = failed and visit.may("admin") and st.button("Retry", icon=":material/replay:")
        undo = undoable and visit.may("write") and st.button("Undo", icon=":material/undo:")
    if undo:
        visit.dialog("Undo this request", partial(_undo, request=request))
    if retry:
        decisions.retry(visit.app, visit.wiki, request.id)
        st.rerun()
    if request.changes:
        show(tag("h2", "What it changed"), _changes(visit, request.changes))
    if request.finished:
        questions.about(visit, request.fact_ids)
    quotes = tag("div.stack", map(rows.quote, sent.evidence))
    show(
        _parts(visit, request) if request.parts else _facts(visit, request),
        [tag("h2", "Evidence sent"), quotes] if sent.evidence else None,
        trace.timeline(visit, request),
    )


def _undo(visit: Visit, request: RequestView) -> None:
    effect = "What it changed goes back as it was. The history stays, and the undo can be undone."
    back = [
        WordingChange(fact_id=change.fact_id, before=change.after, after=change.before)
        for change in request.changes
    ]
    show(tag("div.stack", tag("p.muted", effect), _changes(visit, back) if back else None))
    if st.button("Undo it", type="primary"):
        try:
            filed = requests.undo(visit.app, visit.wiki, request.id)
        except (Conflict, Forbidden) as refusal:
            actions.tell("bad", "Not undone: ", rows.with_links(visit, f"{refusal}."))
        actions.settle(visit, filed)


def _changes(visit: Visit, changes: list[WordingChange]) -> Html:
    more = tag("p.muted", f"These are the first {_CHANGES_SHOWN}.")
    listed = tag("div.changes", [_change(visit, change) for change in changes[:_CHANGES_SHOWN]])
    return tag("div.stack", listed, more if changes[_CHANGES_SHOWN:] else None)


def _change(visit: Visit, change: WordingChange) -> Html:
    word = "reworded" if change.before and change.after else "added" if change.after else "retired"
    wording = pieces.word_diff(change.before or "", change.after or "")
    text = wording if word == "reworded" else change.after or change.before
    return pieces.row(pieces.badge(word), rows.fact_link(visit, change.fact_id, text), None)


def _facts(visit: Visit, request: RequestView) -> Html | None:
    facts = reading.whole_facts(visit.app, visit.wiki, request.fact_ids[:_FACTS_SHOWN])
    others = len(request.fact_ids) - _FACTS_SHOWN
    listed = join(
        tag("h2", "Its facts, as they stand now"),
        tag("div", [rows.fact_row(visit, fact) for fact in facts]),
        tag("p.muted", f"And {others:,} more.") if others > 0 else None,
    )
    return listed if facts else None


def _parts(visit: Visit, request: RequestView) -> Html:
    tally = Counter(map(state, request.parts))
    parts = sorted(request.parts, key=lambda part: part.status != "failed")
    skip = (paging.page_number() - 1) * reading.PAGE
    shown = parts[skip : skip + reading.PAGE]
    subjects = reading.subjects(visit.app, visit.wiki, [part.id for part in shown])
    listed = [
        pieces.row(
            pieces.badge(state(part)),
            [
                tag(
                    "a.text.clamp",
                    subjects.get(part.id) or part.kind,
                    href=visit.url("requests", id=part.id),
                ),
                pieces.meta(rows.with_links(visit, part.reason)),
            ],
            visit.link("fact", "facts", id=part.fact_ids[0]) if part.fact_ids else None,
        )
        for part in shown
    ]
    return join(
        tag("h2", "Parts"),
        tag(
            "div.stack",
            pieces.meta(*(f"{number:,} {word}" for word, number in tally.most_common())),
            tag("div", listed),
            paging.pager(visit, "requests", len(parts) > skip + reading.PAGE),
        ),
    )
