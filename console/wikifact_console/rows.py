"""Facts, changes and evidence, as every view lists them."""

import re

from wikifact.domain.evidence import Evidence
from wikifact.domain.facts import Fact, Reference
from wikifact.domain.ids import ID_PATTERN
from wikifact.domain.views import FactView
from wikifact.oversight.models import Change
from wikifact_console.markup import Content, Html, join, tag
from wikifact_console.pieces import badge, code, meta, meter, mono, row, when, word_diff
from wikifact_console.visit import Visit


def fact_link(visit: Visit, fact_id: str, text: Content) -> Html:
    return tag("a.text.clamp", text, href=visit.url("facts", id=fact_id), dir="auto")


def with_links(visit: Visit, text: str | None) -> Html:
    """The ids in a reason become links into this wiki. Nothing else in stored text ever does."""
    pieces = re.split(rf"\b({ID_PATTERN})\b", text or "")
    return join(
        visit.link(mono(piece), "facts" if piece[0] == "f" else "requests", id=piece)
        if position % 2
        else piece
        for position, piece in enumerate(pieces)
    )


def fact_row(visit: Visit, fact: Fact | FactView) -> Html:
    details = meta(
        mono(fact.source),
        f"version {fact.version}" if fact.version > 1 else None,
        ["checked ", when(fact.checked_at)],
        fact.reason and with_links(visit, fact.reason),
    )
    text = fact_link(visit, fact.id, fact.text)
    return row(badge(fact.status), [text, details], meter(fact.confidence))


def change_text(change: Change) -> Content:
    return word_diff(change.text_before, change.text) if change.text_before else change.text


def change_row(visit: Visit, change: Change) -> Html:
    word = change.cause if change.cause and change.status == "active" else change.status
    text = fact_link(visit, change.fact_id, change_text(change))
    reason = meta(with_links(visit, change.reason)) if change.reason else None
    origin = [change.actor and f"{change.actor}, ", when(change.since)]
    return row(badge(word), [text, reason], origin)


def quote(piece: Evidence, *remarks: Content) -> Html:
    place = " ".join(filter(None, [piece.repo, piece.branch, (piece.commit or "")[:10]]))
    seen = join("seen ", when(piece.observed_at)) if piece.observed_at else None
    origin = meta(badge(piece.kind), mono(piece.ref), place, seen, *remarks)
    return tag("div.stack", origin, code(piece.text))


def evidence(reference: Reference) -> Html:
    state = badge(reference.state) if reference.state != "current" else None
    return join(
        quote(reference, state, None if reference.anchored else "never found in that file"),
        [meta("It now reads:"), code(reference.now_reads)] if reference.now_reads else None,
    )
