"""The overview's charts. They hold only dates, numbers and our own words."""

from typing import Any

import streamlit as st

from wikifact.oversight.models import Activity
from wikifact_console.pieces import outcome_word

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
