"""The list of requests. With an id in the address, one request and how it was judged."""

from collections import Counter
from functools import partial

import streamlit as st
from pydantic import JsonValue

from wikifact.domain.requests import RequestListing, RequestSummary
from wikifact.domain.trace import ModelCall, TraceEntry
from wikifact.domain.validation import build
from wikifact.domain.views import RequestView, WordingChange
from wikifact.errors import Conflict, Forbidden
from wikifact.text.plurals import counted
from wikifact.usecases import facts, requests
from wikifact.usecases.facts import PAGE, whole_facts
from wikifact_console import actions, paging, pieces, rows
from wikifact_console.markup import Content, Html, join, show, tag
from wikifact_console.session import Session
from wikifact_console.views import questions

_FILTERS: dict[str, dict[str, str]] = {
    "all": {},
    "open": {"status": "open"},
    "failed": {"status": "failed"},
    **{name: {"outcome": name} for name in ("created", "corrected", "doubted", "rejected")},
    "answers": {"kind": "answers"},
    "documents": {"kind": "ingest"},
}

_QUESTIONS = {
    "claim_check": "Is it one lasting fact?",
    "scope_match": "Which facts are about the same thing?",
    "support": "Does the evidence show it?",
    "relation": "How does it stand to this fact?",
    "retraction": "Is it a reason to retract?",
    "draft": "How should the new version read?",
    "dependents": "Does this dependent still follow?",
    "search_repair": "Is the query about this fact?",
    "list_claims": "Which facts does the document state?",
    "open_question": "How is this open question answered?",
}
_REMARKS = ("score", "reason")
_ITEMS = 50

_FACTS_SHOWN = 10
_CHANGES_SHOWN = 20
_WATCH_SECONDS = 1


def draw(session: Session) -> None:
    if request_id := st.query_params.get("id"):
        _draw_request(session, request_id)
        return
    show(pieces.title("Requests", "What was sent to the wiki, and how it was judged. Live."))
    chosen = st.segmented_control(
        "Show",
        list(_FILTERS),
        default="all",
        required=True,
        label_visibility="collapsed",
        key="show",
        bind="query-params",
        on_change=paging.to_first_page,
    )
    given = {**_FILTERS[chosen], "limit": facts.PAGE, "cursor": st.query_params.get("cursor")}
    session.live(partial(_listing, listing=build(RequestListing, given)))


def _listing(session: Session, listing: RequestListing) -> None:
    page = requests.list_requests(session.context, session.wiki, listing)
    listed = [_row(session, summary) for summary in page.requests]
    show(tag("div", listed) if listed else pieces.empty("No such requests."))
    show(paging.cursor_pager(session, "requests", page.next, ("← Newest", "Older →")))


def _row(session: Session, summary: RequestSummary) -> Html:
    address = session.url("requests", id=summary.id)
    subject = tag("a.text.clamp", summary.subject or summary.kind.title(), href=address, dir="auto")
    failed = tag("span.dot.bad", f"{counted(summary.failed_parts, 'part')} failed")
    details = pieces.meta(
        f"{summary.kind} by {summary.actor}",
        failed if summary.failed_parts else None,
        summary.reason and rows.with_links(session, summary.reason),
        pieces.dollars(summary.cost_usd) if summary.cost_usd else None,
    )
    word = state(summary)
    return pieces.row(pieces.badge(word), [subject, details], pieces.when(summary.created_at))


def timeline(session: Session, request: RequestView) -> Html:
    events = [_event(session, entry, request.claim) for entry in request.trace]
    calls = [_call(call) for call in request.model_calls]
    return join(
        [tag("h2", "Trace"), tag("div", events)] if events else None,
        [tag("h2", "Model calls"), tag("div", calls)] if calls else None,
    )


def _event(session: Session, entry: TraceEntry, claim: str | None) -> Html:
    shown, answer = dict(entry.shown), dict(entry.answer)
    unsure = answer.pop("sure", True) is False
    candidates, matches = shown.get("candidates"), answer.get("matches")
    fields: dict[str, Content] = {}
    if isinstance(candidates, list) and isinstance(matches, list):
        del shown["candidates"], answer["matches"]
        fields["candidates"] = [_candidate(c, n in matches) for n, c in enumerate(candidates)]
        answer["matches"] = f"{len(matches)} of {len(candidates)}"
    # The claim is the page's title, and would be repeated under every question.
    fields |= {k: _value(session, v) for k, v in shown.items() if v and v != claim}
    for name in sorted(answer, key=_REMARKS.__contains__):
        if answer[name] not in ("", [], None):
            said = _value(session, answer[name])
            fields["answer" if name == "yes" else name] = (
                said if name in _REMARKS else tag("b", said)
            )
    step = entry.step.replace("_", " ")
    return tag(
        f"div.event.{'warn' if unsure else 'info' if entry.question else 'plain'}",
        tag("h3", _QUESTIONS.get(entry.question or "", step.capitalize())),
        pieces.meta(
            f"step: {step}" if entry.question else None,
            f"judge: {entry.judge}" if entry.judge else "no judge",
            pieces.duration(entry.seconds) if entry.question else None,
            tag("span.badge.warn", "unsure") if unsure else None,
        ),
        tag("dl", [[tag("dt", k.replace("_", " ")), tag("dd", v)] for k, v in fields.items()]),
    )


def _candidate(candidate: JsonValue, matched: bool) -> Html:
    given = candidate if isinstance(candidate, dict) else {"text": candidate}
    similarity = given.get("similarity")
    near = f"{similarity:.2f} " if isinstance(similarity, float) else ""
    match = join(" ", tag("span.badge.info", "same subject")) if matched else None
    figure = tag("span.mono.muted", near, title="Cosine similarity")
    return tag("p" if matched else "p.muted", figure, str(given.get("text")), match)


def _value(session: Session, value: JsonValue) -> Content:
    match value:
        case bool():
            return "yes" if value else "no"
        case float():
            return f"{value:.2f}"
        case list():
            more = [f"and {len(value) - _ITEMS:,} more"] if len(value) > _ITEMS else []
            return [tag("p", _value(session, item)) for item in [*value[:_ITEMS], *more]]
        case dict():
            return [tag("p", f"{key}: ", _value(session, item)) for key, item in value.items()]
        case None:
            return "none"
        case _:
            return rows.with_links(session, str(value))


def _call(call: ModelCall) -> Html:
    tokens = f"{counted(call.input_tokens, 'token')} in, {call.output_tokens:,} out"
    what = tag("div", _QUESTIONS.get(call.question, call.question), pieces.meta(call.model, tokens))
    cost = pieces.dollars(call.cost_usd) if call.cost_usd else None
    return tag("div.row.two", what, tag("div.aside", cost))


def state(request: RequestView | RequestSummary) -> str:
    if request.status != "done" or not request.outcome or request.kind == "cleanup":
        return request.status
    if request.outcome == "doubted" and (request.reason or "").startswith("kept as unverified"):
        return "unverified"
    return request.outcome


def _draw_request(session: Session, request_id: str) -> None:
    request = requests.get_request(session.context, session.wiki, request_id)
    if request.finished:
        _draw(session, request)
    else:
        session.live(partial(_watch, request_id=request.id), _WATCH_SECONDS)


def _watch(session: Session, request_id: str) -> None:
    request = requests.get_request(session.context, session.wiki, request_id)
    if request.finished:
        # Drawn once more as a page that no longer refreshes.
        st.rerun()
    _draw(session, request)


def _draw(session: Session, request: RequestView) -> None:
    sent = requests.as_sent(session.context, session.wiki, request.id)
    parent = sent.parent_id and session.link(
        pieces.mono(sent.parent_id), "requests", id=sent.parent_id
    )
    path = join(session.link("Requests", "requests"), parent and join(" / ", parent), " / ")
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
            f"cost {pieces.dollars(request.cost_usd)}" if request.cost_usd else None,
        ),
    )
    waiting = None if request.finished else "waiting for the worker; this page follows it"
    if reason := request.reason or waiting:
        verdict = rows.with_links(session, pieces.sentence(reason))
        show(pieces.notice(pieces.tone_of(state(request)), verdict))
    if request.undone_by:
        show(pieces.notice("plain", rows.with_links(session, f"Undone by {request.undone_by}.")))
    failed = any(one.status == "failed" for one in [request, *request.parts])
    undoable = request.finished and not request.undone_by and request.kind != "purge"
    with st.container(horizontal=True):
        retry = failed and session.may("admin") and st.button("Retry", icon=":material/replay:")
        undo = undoable and session.may("write") and st.button("Undo", icon=":material/undo:")
    if undo:
        session.dialog("Undo this request", partial(_undo, request=request))
    if retry:
        requests.retry(session.context, session.wiki, request.id)
        st.rerun()
    if request.changes:
        show(tag("h2", "What it changed"), _changes(session, request.changes))
    if request.finished:
        questions.about(session, request.fact_ids)
    quotes = tag("div.stack", [rows.quote(session, piece) for piece in sent.evidence])
    show(
        _parts(session, request) if request.parts else _facts(session, request),
        [tag("h2", "Evidence sent"), quotes] if sent.evidence else None,
        timeline(session, request),
    )


def _undo(session: Session, request: RequestView) -> None:
    effect = "What it changed goes back as it was. The history stays, and the undo can be undone."
    back = [
        WordingChange(fact_id=change.fact_id, before=change.after, after=change.before)
        for change in request.changes
    ]
    show(tag("div.stack", tag("p.muted", effect), _changes(session, back) if back else None))
    if st.button("Undo it", type="primary"):
        try:
            filed = requests.undo(session.context, session.wiki, request.id)
        except (Conflict, Forbidden) as refusal:
            actions.tell("bad", "Not undone: ", rows.with_links(session, f"{refusal}."))
        actions.settle(session, filed)


def _changes(session: Session, changes: list[WordingChange]) -> Html:
    more = tag("p.muted", f"These are the first {_CHANGES_SHOWN}.")
    listed = tag("div.changes", [_change(session, change) for change in changes[:_CHANGES_SHOWN]])
    return tag("div.stack", listed, more if changes[_CHANGES_SHOWN:] else None)


def _change(session: Session, change: WordingChange) -> Html:
    word = "reworded" if change.before and change.after else "added" if change.after else "retired"
    wording = pieces.word_diff(change.before or "", change.after or "")
    text = wording if word == "reworded" else change.after or change.before
    return pieces.row(pieces.badge(word), rows.fact_link(session, change.fact_id, text), None)


def _facts(session: Session, request: RequestView) -> Html | None:
    facts = whole_facts(session.context, session.wiki, request.fact_ids[:_FACTS_SHOWN])
    others = len(request.fact_ids) - _FACTS_SHOWN
    listed = join(
        tag("h2", "Its facts, as they stand now"),
        tag("div", [rows.fact_row(session, fact) for fact in facts]),
        tag("p.muted", f"And {others:,} more.") if others > 0 else None,
    )
    return listed if facts else None


def _parts(session: Session, request: RequestView) -> Html:
    tally = Counter(map(state, request.parts))
    parts = sorted(request.parts, key=lambda part: part.status != "failed")
    skip = (paging.page_number() - 1) * PAGE
    shown = parts[skip : skip + PAGE]
    subjects = requests.subjects(session.context, session.wiki, [part.id for part in shown])
    listed = [
        pieces.row(
            pieces.badge(state(part)),
            [
                tag(
                    "a.text.clamp",
                    subjects.get(part.id) or part.kind,
                    href=session.url("requests", id=part.id),
                ),
                pieces.meta(rows.with_links(session, part.reason)),
            ],
            session.link("fact", "facts", id=part.fact_ids[0]) if part.fact_ids else None,
        )
        for part in shown
    ]
    return join(
        tag("h2", "Parts"),
        tag(
            "div.stack",
            pieces.meta(*(f"{number:,} {word}" for word, number in tally.most_common())),
            tag("div", listed),
            paging.pager(session, "requests", len(parts) > skip + PAGE),
        ),
    )
