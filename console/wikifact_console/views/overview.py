"""The wiki at a glance: its health, its size, what was decided and what changed."""

import streamlit as st

from wikifact.oversight import reading
from wikifact_console import charts, pieces, rows
from wikifact_console.markup import Html, show, tag
from wikifact_console.views import connect
from wikifact_console.visit import Visit

_SPANS = {"7 days": 7, "30 days": 30, "90 days": 90}
_CHANGES = 12
_REFRESH_SECONDS = 10
_SERVICES = {"postgres": "PostgreSQL", "redis": "Redis"}


def draw(visit: Visit) -> None:
    if not reading.has_facts(visit.app, visit.wiki):
        connect.draw(visit)
        return
    visit.live(_standing, _REFRESH_SECONDS)
    _activity(visit)
    visit.live(_changes, _REFRESH_SECONDS)


def _standing(visit: Visit) -> None:
    services = [
        tag(
            f"span.dot.{'good' if health.ok else 'bad'}",
            _SERVICES.get(name, name.title()),
            None if health.ok else f": {health.detail}",
        )
        for name, health in visit.app.health().services.items()
    ]
    show(pieces.title(visit.wiki), pieces.meta(*services))
    counts = reading.counts(visit.app, visit.wiki)
    waiting = "drafts" if counts.drafts else "gaps"
    asked = sum(counts.questions.values())
    tiles = [
        _tile("Active facts", counts.active, visit.url("facts", status="active")),
        _tile("Questions", asked, visit.url("attention", tab="questions"), "info"),
        _tile("Retired", counts.retired, visit.url("facts", status="retired")),
        _tile("Drafts and gaps", counts.drafts + counts.gaps, visit.url("attention", tab=waiting)),
        _tile("In the queue", counts.open_requests, visit.url("requests", show="open")),
        _tile("Failed", counts.failed_requests, visit.url("requests", show="failed"), "bad"),
    ]
    marked = [
        visit.link(tag("span.dot.warn", f"{number:,} {word}"), "facts", status=word)
        for word, number in sorted(counts.marked.items(), key=lambda mark: -mark[1])
    ]
    show(tag("div.stack", tag("div.tiles", tiles), pieces.meta(*marked) if marked else None))


def _tile(label: str, number: int, address: str, tone: pieces.Tone | None = None) -> Html:
    name = tag(f"span.muted.dot.{tone}" if tone and number else "span.muted", label)
    return tag("a.card.tile", name, tag("b", f"{number:,}"), href=address)


def _activity(visit: Visit) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        show(tag("h2", "Activity"))
        span = st.segmented_control(
            "Period", list(_SPANS), default="30 days", required=True, label_visibility="collapsed"
        )
    activity = reading.activity(visit.app, visit.wiki, _SPANS[span])
    decided, spent = sum(map(sum, activity.outcomes.values())), sum(activity.cost_usd)
    left, right = st.columns([3, 2], border=True)
    with left:
        show(tag("h3", "Outcomes"), pieces.meta(f"{pieces.count(decided, 'request')} in {span}"))
        charts.outcomes(activity)
    with right:
        free = None if spent else "no paid model was called"
        show(tag("h3", "Model cost"), pieces.meta(f"{pieces.dollars(spent)} in {span}", free))
        charts.cost(activity)


def _changes(visit: Visit) -> None:
    changes = reading.latest_changes(visit.app, visit.wiki, _CHANGES)
    listed = tag("div", [rows.change_row(visit, change) for change in changes])
    show(tag("h2", "Latest changes"), listed if changes else pieces.empty("No recent changes."))
