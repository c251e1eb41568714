"""What follows a button: the wait for the worker, and the news of how it went."""

import time
from typing import NoReturn

import streamlit as st

from wikifact.domain.views import RequestView
from wikifact_console import pieces
from wikifact_console.markup import Content, Html
from wikifact_console.visit import Visit

_NEWS = "news"
_PATIENCE_SECONDS = 8


def tell(tone: pieces.Tone, *contents: Content) -> NoReturn:
    """Draw the page afresh, with this notice on top."""
    st.session_state[_NEWS] = [pieces.notice(tone, *contents)]
    st.rerun()


def take_news() -> list[Html]:
    return list(st.session_state.pop(_NEWS, []))


def settle(visit: Visit, filed: RequestView) -> NoReturn:
    """Stay on the page if the worker is quick, and otherwise go and watch the request."""
    deadline = time.monotonic() + _PATIENCE_SECONDS
    with st.spinner("Waiting for the worker"):
        while not visit.app.finished(visit.wiki, filed.id):
            if time.monotonic() > deadline:
                visit.go("requests", id=filed.id)
            time.sleep(0.1)
    request = visit.app.request(visit.wiki, filed.id)
    refused = request.status == "failed" or request.outcome == "rejected"
    # The verdict on a lone answer says more than their sum does.
    reason = (request.parts[0] if len(request.parts) == 1 else request).reason or ""
    tell(
        "bad" if refused else "warn" if request.outcome == "doubted" else "good",
        f"{'Not done' if refused else 'Done'}: {reason.rstrip('.')}. ",
        visit.link("See the request", "requests", id=request.id),
    )
