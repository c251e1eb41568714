"""What follows a button: the wait for the worker, and the news of how it went."""

from difflib import SequenceMatcher
from typing import NoReturn

import streamlit as st

from wikifact.domain.pages import EditResult
from wikifact.domain.views import RequestView
from wikifact.text.plurals import counted
from wikifact_console import pieces
from wikifact_console.markup import Content, Html, tag
from wikifact_console.session import Session

_NEWS = "news"
_PATIENCE_SECONDS = 8
_HUNKS = 20
_HUNK_CHARS = 4_000


def tell(tone: pieces.Tone, *contents: Content) -> NoReturn:
    """Draw the page afresh, with this notice on top."""
    st.session_state[_NEWS] = [pieces.notice(tone, *contents)]
    st.rerun()


def take_news() -> list[Html]:
    return list(st.session_state.pop(_NEWS, []))


def settle(session: Session, filed: RequestView) -> NoReturn:
    """Stay on the page if the worker is quick, and otherwise go and watch the request."""
    request = _waited(session, filed)
    if not request.finished:
        session.go("requests", id=filed.id)
    refused = request.status == "failed" or request.outcome == "rejected"
    # The verdict on a lone answer says more than their sum does.
    reason = (request.parts[0] if len(request.parts) == 1 else request).reason or ""
    tell(
        "bad" if refused else "warn" if request.outcome == "doubted" else "good",
        f"{'Not done' if refused else 'Done'}: {reason.rstrip('.')}. ",
        session.link("See the request", "requests", id=request.id),
    )


def follow(session: Session, result: EditResult) -> NoReturn:
    if result.pull_request and result.request:
        result = result.after(_waited(session, result.request))
    if pull := result.pull_request:
        tell(
            "warn" if pull.notice else "info",
            f"Proposed as pull request {pull.number}. The page changes once it is merged: ",
            pieces.mono(pull.url),
            pull.notice and tag("p", pieces.sentence(pull.notice)),
        )
    if result.request:
        settle(session, result.request)
    tell("info", "There was nothing to change.")


def _waited(session: Session, filed: RequestView) -> RequestView:
    with st.spinner("Waiting for the worker"):
        return session.context.wait(session.wiki, filed.id, _PATIENCE_SECONDS)


def difference(before: str, after: str) -> Html:
    """The lines that changed, word by word, each run with a line either side."""
    old, new = before.splitlines(keepends=True), after.splitlines(keepends=True)
    groups = list(SequenceMatcher(None, old, new).get_grouped_opcodes(1))
    hunks = [_hunk([(old[i:j], new[k:m]) for _, i, j, k, m in group]) for group in groups[:_HUNKS]]
    left_out = len(groups) - len(hunks)
    more = pieces.meta(f"and {counted(left_out, 'more change')}") if left_out else None
    return tag("div.stack.difference", hunks or pieces.meta("The text is the same."), more)


def _hunk(runs: list[tuple[list[str], list[str]]]) -> Html:
    # A blank line is no use as context.
    for end in (0, -1):
        if runs[end] == (["\n"], ["\n"]):
            del runs[end]
    return tag("pre", [_lines(*run) for run in runs])


def _lines(old: list[str], new: list[str]) -> Content:
    """A reworded line is compared with its new self, and not with a note below that quotes it."""
    if old and new[1:] and len(old) != len(new):
        was, is_now = set(old[0].split()), set(new[0].split())
        if 2 * len(was & is_now) > len(was | is_now):
            return [_run(old[0], new[0]), _run("".join(old[1:]), "".join(new[1:]))]
    return _run("".join(old), "".join(new))


def _run(was: str, is_now: str) -> Content:
    if max(len(was), len(is_now)) <= _HUNK_CHARS:
        return pieces.word_diff(was, is_now)
    if was == is_now:
        return _cut(was)
    return [was and tag("del", _cut(was)), is_now and tag("ins", _cut(is_now))]


def _cut(text: str) -> str:
    return text if len(text) <= _HUNK_CHARS else f"{text[:_HUNK_CHARS]}…\n"
