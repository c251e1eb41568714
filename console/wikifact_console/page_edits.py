"""What follows an edit of pages, and how two versions of a page differ."""

from difflib import SequenceMatcher
from typing import NoReturn

import streamlit as st

from wikifact.pages.usecases import Pages
from wikifact.pages.views import EditResult
from wikifact_console import actions, pieces
from wikifact_console.markup import Content, Html, tag
from wikifact_console.visit import Visit

_PATIENCE_SECONDS = 8
_HUNKS = 20
_HUNK_CHARS = 4_000


def follow(visit: Visit, result: EditResult) -> NoReturn:
    if result.pull_request:
        with st.spinner("Waiting for the worker"):
            result = Pages(visit.app).committed(visit.wiki, result, _PATIENCE_SECONDS)
    if pull := result.pull_request:
        actions.tell(
            "warn" if pull.notice else "info",
            f"Proposed as pull request {pull.number}. The page changes once it is merged: ",
            pieces.mono(pull.url),
            pull.notice and tag("p", pieces.sentence(pull.notice)),
        )
    if result.request:
        actions.settle(visit, result.request)
    actions.tell("info", "There was nothing to change.")


def difference(before: str, after: str) -> Html:
    """The lines that changed, word by word, each run with a line either side."""
    old, new = before.splitlines(keepends=True), after.splitlines(keepends=True)
    groups = list(SequenceMatcher(None, old, new).get_grouped_opcodes(1))
    hunks = [_hunk([(old[i:j], new[k:m]) for _, i, j, k, m in group]) for group in groups[:_HUNKS]]
    left_out = len(groups) - len(hunks)
    more = pieces.meta(f"and {pieces.count(left_out, 'more change')}") if left_out else None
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
