"""A request's trace: each question with what the judge was shown, and what it answered."""

from pydantic import JsonValue

from wikifact.domain.trace import ModelCall, TraceEntry
from wikifact.domain.views import RequestView
from wikifact_console import pieces, rows
from wikifact_console.markup import Content, Html, join, tag
from wikifact_console.visit import Visit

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


def timeline(visit: Visit, request: RequestView) -> Html:
    events = [_event(visit, entry, request.claim) for entry in request.trace]
    calls = [_call(call) for call in request.model_calls]
    return join(
        [tag("h2", "Trace"), tag("div", events)] if events else None,
        [tag("h2", "Model calls"), tag("div", calls)] if calls else None,
    )


def _event(visit: Visit, entry: TraceEntry, claim: str | None) -> Html:
    shown, answer = dict(entry.shown), dict(entry.answer)
    unsure = answer.pop("sure", True) is False
    candidates, matches = shown.get("candidates"), answer.get("matches")
    fields: dict[str, Content] = {}
    if isinstance(candidates, list) and isinstance(matches, list):
        del shown["candidates"], answer["matches"]
        fields["candidates"] = [_candidate(c, n in matches) for n, c in enumerate(candidates)]
        answer["matches"] = f"{len(matches)} of {len(candidates)}"
    # The claim is the page's title, and would be repeated under every question.
    fields |= {k: _value(visit, v) for k, v in shown.items() if v and v != claim}
    for name in sorted(answer, key=_REMARKS.__contains__):
        if answer[name] not in ("", [], None):
            said = _value(visit, answer[name])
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


def _value(visit: Visit, value: JsonValue) -> Content:
    match value:
        case bool():
            return "yes" if value else "no"
        case float():
            return f"{value:.2f}"
        case list():
            more = [f"and {len(value) - _ITEMS:,} more"] if len(value) > _ITEMS else []
            return [tag("p", _value(visit, item)) for item in [*value[:_ITEMS], *more]]
        case dict():
            return [tag("p", f"{key}: ", _value(visit, item)) for key, item in value.items()]
        case None:
            return "none"
        case _:
            return rows.with_links(visit, str(value))


def _call(call: ModelCall) -> Html:
    tokens = f"{call.input_tokens:,} tokens in, {call.output_tokens:,} out"
    what = tag("div", _QUESTIONS.get(call.question, call.question), pieces.meta(call.model, tokens))
    return tag("div.row.two", what, tag("div.aside", pieces.dollars(call.cost_usd)))
