"""The wiki at a glance: its health, its size, what was decided and what changed."""

from typing import Any

import streamlit as st

from wikifact.domain.overview import ROUTE_NAMES, Activity, Stats
from wikifact.text.plurals import counted
from wikifact.usecases import facts, overview
from wikifact_console import pieces, rows
from wikifact_console.markup import Html, show, tag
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
_ROUTE_COLOURS = ("#5273e8", "#4fb6d6", "#9fb4c9", "#35a874", "#e3a53b", "#ea8f86")

_SPANS = {"7 days": 7, "30 days": 30, "90 days": 90}
_CHANGES = 12
_REFRESH_SECONDS = 10
_SERVICES = {"postgres": "PostgreSQL", "redis": "Redis"}


def outcomes(activity: Activity) -> None:
    series = [
        {"name": name, "data": activity.outcomes[name], "color": colour}
        for name, colour in _COLOURS.items()
        if name in activity.outcomes
    ]
    _bars(activity, series, {"minInterval": 1}, "Requests a day, by outcome")


def served(activity: Activity) -> None:
    series = [
        {"name": name, "data": activity.served[route], "color": colour}
        for (route, name), colour in zip(ROUTE_NAMES.items(), _ROUTE_COLOURS, strict=True)
        if route in activity.served
    ]
    _bars(activity, series, {"minInterval": 1}, "Facts served a day, by route")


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
    stats = overview.stats(session.context, session.wiki)
    _use(session, stats)
    _activity(session, stats)
    _most_served(session, stats)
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


def _use(session: Session, stats: Stats) -> None:
    tiles = [
        _tile("Facts served", stats.served),
        _tile("Tokens delivered", stats.tokens),
        _tile("Stale facts caught", stats.stale_caught),
        _tile("Never served", stats.never_served, session.url("facts", status="never served")),
    ]
    routes = [f"{ROUTE_NAMES[route]} {one.served:,}" for route, one in stats.routes.items()]
    by_route = pieces.meta(*routes) if routes else None
    show(tag("h2", "Use so far"), tag("div.stack", tag("div.tiles", tiles), by_route))


def _most_served(session: Session, stats: Stats) -> None:
    if listed := [rows.fact_row(session, fact) for fact in stats.most_served]:
        show(tag("h2", "Most served"), tag("div", listed))


def _tile(
    label: str, number: int, address: str | None = None, tone: pieces.Tone | None = None
) -> Html:
    name = tag(f"span.muted.dot.{tone}" if tone and number else "span.muted", label)
    return tag(
        "a.card.tile" if address else "div.card.tile", name, tag("b", f"{number:,}"), href=address
    )


def _activity(session: Session, stats: Stats) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        show(tag("h2", "Activity"))
        span = st.segmented_control(
            "Period", list(_SPANS), default="30 days", required=True, label_visibility="collapsed"
        )
    activity = overview.activity(session.context, session.wiki, _SPANS[span])
    decided, spent = sum(map(sum, activity.outcomes.values())), sum(activity.cost_usd)
    left, right = st.columns(2, border=True)
    with left:
        show(tag("h3", "Outcomes"), pieces.meta(f"{counted(decided, 'request')} in {span}"))
        outcomes(activity)
    with right:
        given = sum(map(sum, activity.served.values()))
        show(tag("h3", "Served"), pieces.meta(f"{counted(given, 'fact')} in {span}"))
        served(activity)
    if stats.cost_usd:
        with st.container(border=True):
            show(tag("h3", "Model cost"), pieces.meta(f"{pieces.dollars(spent)} in {span}"))
            cost(activity)


def _changes(session: Session) -> None:
    changes = overview.latest_changes(session.context, session.wiki, _CHANGES)
    listed = tag("div", [rows.change_row(session, change) for change in changes])
    show(tag("h2", "Latest changes"), listed if changes else pieces.empty("No recent changes."))
