"""HTML in which text stays text: whatever is not already `Html` is escaped on its way in.

Streamlit reads Markdown in labels, captions, alerts and tooltips, so stored text goes into none of
those. It reaches the page only through here.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from html import escape
from typing import TypeAlias

import streamlit as st


@dataclass(frozen=True)
class Html:
    source: str


Content: TypeAlias = "Html | str | Iterable[Content] | None"


def join(*contents: Content) -> Html:
    return Html("".join(map(_source, contents)))


def tag(name: str, /, *contents: Content, **attributes: str | None) -> Html:
    """`name` is written as in CSS: "div.card.warn"."""
    element, *classes = name.split(".")
    given = {"class": " ".join(classes) or None, **attributes}
    listed = "".join(f' {key}="{_source(v)}"' for key, v in given.items() if v is not None)
    return Html(f"<{element}{listed}>{_source(contents)}</{element}>")


def show(*contents: Content) -> None:
    st.html(tag("div.wf", *contents).source)


def _source(content: Content) -> str:
    match content:
        case None:
            return ""
        case Html():
            return content.source
        case str():
            # Streamlit would take the common indentation off real lines.
            return escape(content).replace("\n", "&#10;")
        case _:
            return "".join(map(_source, content))
