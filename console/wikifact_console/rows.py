"""Facts, changes and evidence, as every view lists them."""

import re

from wikifact.domain.evidence import Evidence
from wikifact.domain.facts import Fact, Reference, status_word
from wikifact.domain.ids import ID_PATTERN
from wikifact.domain.views import Change, FactView
from wikifact.domain.wikis import file_link
from wikifact.text.markers import scope_words
from wikifact.text.plurals import counted
from wikifact_console.markup import Content, Html, join, tag
from wikifact_console.pieces import badge, code, meta, meter, mono, row, when, word_diff
from wikifact_console.session import Session

_QUOTE_STATES = {
    "standing": "The last look found it on the default branch",
    "unchecked": "Nobody has found it on the default branch yet",
    "changed": "Other lines stand in its place",
    "gone": "It is no longer in its file",
    "invented": "No version of that file holds it",
    "withdrawn": "Its document no longer states it",
    "replaced": "Newer evidence took its place",
    "retracted": "It was the evidence when the fact was retracted",
    "against": "The fact was retracted on this",
    "undone": "Its request was undone, or it waited for its branch in vain",
}


def status_of(fact: Fact | FactView | Change) -> str:
    return status_word(fact.status, fact.reason)


def remark(fact: Fact | FactView | Change) -> str:
    """What its reason adds to the word on its badge."""
    return re.sub(rf"^{status_of(fact)}($|[:;] )", "", fact.reason or "")


def date_of(fact: Fact | FactView) -> Content:
    view = FactView.of(fact) if isinstance(fact, Fact) else fact
    if view.checked:
        return ["checked ", when(view.checked_at)]
    return ["seen ", when(view.seen_at)] if view.seen_at else ["as of ", when(view.checked_at)]


def fact_link(session: Session, fact_id: str, text: Content) -> Html:
    return tag("a.text.clamp", text, href=session.url("facts", id=fact_id), dir="auto")


def with_links(session: Session, text: str | None) -> Html:
    """The ids in a reason become links into this wiki."""
    pieces = re.split(rf"\b({ID_PATTERN})\b", text or "")
    return join(
        session.link(mono(piece), "facts" if piece[0] == "f" else "requests", id=piece)
        # A question has no page of its own.
        if position % 2 and piece[0] != "q"
        else piece
        for position, piece in enumerate(pieces)
    )


def fact_row(session: Session, fact: Fact | FactView) -> Html:
    details = meta(
        mono(fact.source),
        ["only in ", mono(scope_words(fact.scope))] if fact.scope else None,
        f"version {fact.version}" if fact.version > 1 else None,
        date_of(fact),
        f"served {counted(fact.served, 'time')}" if fact.served else None,
        remark(fact) and with_links(session, remark(fact)),
    )
    text = fact_link(session, fact.id, fact.text)
    return row(badge(status_of(fact)), [text, details], meter(fact.confidence))


def change_text(change: Change) -> Content:
    return word_diff(change.text_before, change.text) if change.text_before else change.text


def change_row(session: Session, change: Change) -> Html:
    word = change.cause if change.cause and change.status == "active" else status_of(change)
    text = fact_link(session, change.fact_id, change_text(change))
    reason = meta(with_links(session, remark(change))) if remark(change) else None
    origin = [change.actor and f"{change.actor}, ", when(change.since)]
    return row(badge(word), [text, reason], origin)


def _ref(session: Session, piece: Evidence) -> Html:
    # What was never committed, or never found, is on no host.
    is_there = piece.branch != "uncommitted" and getattr(piece, "anchored", True)
    if is_there and (link := file_link(piece, session.web_addresses)):
        return tag("a", mono(piece.ref), href=link, target="_blank", rel="noopener noreferrer")
    return mono(piece.ref)


def quote(session: Session, piece: Evidence, state: Content = None) -> Html:
    place = " ".join(filter(None, [piece.repo, piece.branch, (piece.commit or "")[:10]]))
    seen = join("seen ", when(piece.observed_at)) if piece.observed_at else None
    symbol = piece.symbol and join("in ", mono(piece.symbol))
    origin = meta(badge(piece.kind), state, _ref(session, piece), symbol, place, seen)
    context = piece.context and tag("span.line.muted", piece.context, "\n⋯", title="Context")
    return tag("div.stack", origin, tag("pre", context, tag("code", piece.text)))


def live_quote(session: Session, piece: Evidence) -> Html:
    """One that a fact rests on. Only a file is sure to be somewhere that a look can reach."""
    if piece.checked:
        return quote(session, piece, _state("standing"))
    return quote(session, piece, _state("unchecked") if piece.kind == "file" else None)


def evidence(session: Session, reference: Reference) -> Html:
    if reference.state == "current":
        if reference.anchored:
            return live_quote(session, reference)
        return quote(session, reference, _state("invented"))
    fate = "changed" if reference.now_reads else "gone"
    state = fate if reference.state == "vanished" else reference.state
    return join(
        quote(session, reference, _state(state if reference.anchored else "invented")),
        [meta("It now reads:"), code(reference.now_reads)] if reference.now_reads else None,
    )


def _state(word: str) -> Html:
    return tag("span", badge(word), title=_QUOTE_STATES[word])
