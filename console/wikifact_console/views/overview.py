"""The wiki at a glance: its health, its size, what was decided and what changed."""

from typing import Any

import streamlit as st

from wikifact.domain.overview import Activity
from wikifact.usecases import facts, overview
from wikifact_console import pieces, rows
from wikifact_console.markup import Html, show, tag
from wikifact_console.pieces import outcome_word
from wikifact_console.session import Session
from wikifact_console.views import connect

# Mid tones, which read on both a light and a dark page.
_COLOURS = {
    "created": "#35a874",
    "confirmed": "#9fb4c9",
    "refined": "#4fb6d6",
    "corrected": "#5273e8",
    "retired": "#6f7889",
    "doubted": "#e3a53b",
    "rejected": "#ea8f86",
    "failed": "#c93a3a",
}

_SPANS = {"7 days": 7, "30 days": 30, "90 days": 90}
_CHANGES = 12
_REFRESH_SECONDS = 10
_SERVICES = {"postgres": "PostgreSQL", "redis": "Redis"}


def outcomes(activity: Activity) -> None:
    series = [
        {"name": outcome_word(name), "data": activity.outcomes[name], "color": colour}
        for name, colour in _COLOURS.items()
        if name in activity.outcomes
    ]
    _bars(activity, series, {"minInterval": 1}, "Requests a day, by outcome")


def cost(activity: Activity) -> None:
    dollars = [round(amount, 4) for amount in activity.cost_usd]
    series = [{"name": "US dollars", "data": dollars, "color": _COLOURS["corrected"]}]
    _bars(activity, series, {"axisLabel": {"formatter": "${value}"}}, "Model cost a day")


def _bars(activity: Activity, series: list[dict[str, Any]], axis: dict[str, Any], alt: str) -> None:
    spec = {
        "animation": False,
        "grid": {"left": 4, "right": 12, "top": 10, "bottom": 34},
        "legend": {"bottom": 0, "left": 0, "icon": "circle", "itemWidth": 9, "itemGap": 12},
        "tooltip": {"trigger": "axis"},
        "xAxis": {"type": "category", "data": [f"{day:%b} {day.day}" for day in activity.days]},
        "yAxis": {"type": "value", "splitNumber": 3, **axis},
        "series": [{**one, "type": "bar", "stack": "day", "barMaxWidth": 24} for one in series],
    }
    st.echarts_chart(spec, height=210, renderer="svg", alt=alt)


def draw(session: Session) -> None:
    if not facts.has_facts(session.context, session.wiki):
        connect.draw(session)
        return
    session.live(_summary, _REFRESH_SECONDS)
    _activity(session)
    session.live(_changes, _REFRESH_SECONDS)


def _summary(session: Session) -> None:
    services = [
        tag(
            f"span.dot.{'good' if health.ok else 'bad'}",
            _SERVICES.get(name, name.title()),
            None if health.ok else f": {health.detail}",
        )
        for name, health in session.context.health().services.items()
    ]
    show(pieces.title(session.wiki), pieces.meta(*services))
    counts = overview.counts(session.context, session.wiki)
    waiting = "drafts" if counts.drafts else "gaps"
    asked = sum(counts.questions.values())
    tiles = [
        _tile("Active facts", counts.active, session.url("facts", status="active")),
        _tile("Questions", asked, session.url("attention", tab="questions"), "info"),
        _tile("Retired", counts.retired, session.url("facts", status="retired")),
        _tile(
            "Drafts and gaps", counts.drafts + counts.gaps, session.url("attention", tab=waiting)
        ),
        _tile("In the queue", counts.open_requests, session.url("requests", show="open")),
        _tile("Failed", counts.failed_requests, session.url("requests", show="failed"), "bad"),
    ]
    marked = [
        session.link(tag("span.dot.warn", f"{number:,} {word}"), "facts", status=word)
        for word, number in sorted(counts.marked.items(), key=lambda mark: -mark[1])
    ]
    show(tag("div.stack", tag("div.tiles", tiles), pieces.meta(*marked) if marked else None))


def _tile(label: str, number: int, address: str, tone: pieces.Tone | None = None) -> Html:
    name = tag(f"span.muted.dot.{tone}" if tone and number else "span.muted", label)
    return tag("a.card.tile", name, tag("b", f"{number:,}"), href=address)


def _activity(session: Session) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        show(tag("h2", "Activity"))
        span = st.segmented_control(
            "Period", list(_SPANS), default="30 days", required=True, label_visibility="collapsed"
        )
    activity = overview.activity(session.context, session.wiki, _SPANS[span])
    decided, spent = sum(map(sum, activity.outcomes.values())), sum(activity.cost_usd)
    left, right = st.columns([3, 2], border=True)
    with left:
        show(tag("h3", "Outcomes"), pieces.meta(f"{pieces.count(decided, 'request')} in {span}"))
        outcomes(activity)
    with right:
        free = None if spent else "no paid model was called"
        show(tag("h3", "Model cost"), pieces.meta(f"{pieces.dollars(spent)} in {span}", free))
        cost(activity)


def _changes(session: Session) -> None:
    changes = overview.latest_changes(session.context, session.wiki, _CHANGES)
    listed = tag("div", [rows.change_row(session, change) for change in changes])
    show(tag("h2", "Latest changes"), listed if changes else pieces.empty("No recent changes."))
