"""The wiki's open questions, each with its diff and a button for every choice."""

import re
from functools import partial
from itertools import groupby

import streamlit as st

from wikifact.domain import limits
from wikifact.domain.evidence import Evidence
from wikifact.domain.ids import ID_PATTERN
from wikifact.domain.questions import Answers, Choice, Question, QuestionKind, QuestionListing
from wikifact.domain.validation import build
from wikifact.usecases import questions
from wikifact_console import actions, paging, pieces, rows
from wikifact_console.markup import Content, Html, join, show, tag
from wikifact_console.session import Session

# The headers that domain.questions writes. A removed SQL comment also begins with "--- ".
_HEADER = re.compile(
    rf"^--- (premise {ID_PATTERN}|.*: these lines (?:are gone|were never in the file)"
    r"|.*\n\+\+\+ .*)$\n?",
    re.MULTILINE,
)
_STYLES = {"-": "span.line.bad", "+": "span.line.good"}

_PAGE = 10
_BESIDE_A_FACT = 5
_KINDS: dict[QuestionKind, str] = {
    "changed": "Still true?",
    "relation": "Which holds?",
    "support": "Does the evidence show it?",
}
# Each button's label, and what it does.
_CHOICES: dict[Choice, tuple[str, str]] = {
    "yes": ("Yes, it shows this", "The claim counts as supported"),
    "no": ("No, it shows otherwise", "The claim is retired"),
    "unclear": ("Cannot tell", "The claim stays unverified until it gets a clearer quote"),
    "replaces": ("The claim replaces the fact", "The fact's wording goes to its history"),
    "both": ("Both are true", "Both stay"),
    "same": ("They say the same", "The fact keeps its wording, and gains the claim's evidence"),
    "refines": ("The claim says this and more", "The fact takes the claim's wording"),
    "holds": ("Still true", "The fact rests on its source as it is now"),
    "false": ("No longer true", "The fact is retired"),
    "reword": ("Reword", "Give the wording that is true now"),
}


def _draw_diff(diff: str) -> Html:
    _, *found = _HEADER.split(diff)
    return tag("div.stack", map(_place, found[::2], found[1::2]))


def _place(header: str, body: str) -> Html:
    was, _, now = header.partition("\n+++ ")
    heading = now if now.startswith(was) else " → ".join(filter(None, [was, now]))
    runs = [[*run] for _, run in groupby(filter(None, body.split("\n")), key=lambda line: line[0])]
    lines = [
        tag(_STYLES.get(line[0], "span.line"), text)
        for before, run, after in zip([[], *runs], runs, [*runs[1:], []], strict=False)
        for line, text in zip(run, _marked(before, run, after), strict=True)
    ]
    return tag("div.stack", pieces.meta(pieces.mono(heading)), tag("pre.diff", lines))


def _marked(before: list[str], run: list[str], after: list[str]) -> list[Content]:
    if _pair_up(run, after):
        pairs = zip(run, after, strict=True)
        return [["-", pieces.word_diff(old[1:], new[1:], insertions=False)] for old, new in pairs]
    if _pair_up(before, run):
        pairs = zip(before, run, strict=True)
        return [["+", pieces.word_diff(old[1:], new[1:], deletions=False)] for old, new in pairs]
    return [*run]


def _pair_up(removed: list[str], added: list[str]) -> bool:
    return len(removed) == len(added) and (removed[0][0], added[0][0]) == ("-", "+")


def queue(session: Session, counts: dict[QuestionKind, int]) -> None:
    given = {name: st.query_params.get(name) for name in ("kind", "cursor")}
    listing = build(QuestionListing, {**given, "limit": _PAGE})
    page = questions.list_questions(session.context, session.wiki, listing)
    filters = [
        (None, "All", sum(counts.values())),
        *((kind, label, counts.get(kind, 0)) for kind, label in _KINDS.items()),
    ]
    links = [
        tag(
            "a.chosen" if kind == listing.kind else "a",
            f"{label} ",
            tag("b", f"{number:,}"),
            href=session.url("attention", tab="questions", kind=kind),
        )
        for kind, label, number in filters
    ]
    show(tag("nav.filters", links))
    for question in page.questions:
        _card(session, question)
    if not page.questions:
        show(pieces.empty("No such question is open." if counts else "No question is open."))
    show(paging.cursor_pager(session, "attention", page.next, ("← First", "Next →")))


def about(session: Session, fact_ids: list[str]) -> None:
    found = questions.questions_about(session.context, session.wiki, fact_ids, _BESIDE_A_FACT + 1)
    if found:
        show(tag("h2", "Open questions"))
    for question in found[:_BESIDE_A_FACT]:
        _card(session, question)
    if found[_BESIDE_A_FACT:]:
        show(tag("p.muted", "More follow once these are answered."))


def _card(session: Session, question: Question) -> None:
    with st.container(border=True, key=f"question-{question.id}"):
        show(tag("div.question", tag("p.asked", question.why), _shown(session, question)))
        if not session.may("write"):
            return
        with st.container(horizontal=True):
            pressed = [choice for choice in question.choices if _button(question, choice)]
        if "reword" in pressed:
            session.dialog("Reword this fact", partial(_reword, question=question))
        elif pressed:
            _answer(session, question, pressed[0])


def _button(question: Question, choice: Choice) -> bool:
    label, effect = _CHOICES[choice]
    return st.button(label, key=f"{question.id} {choice}", help=effect)


def _shown(session: Session, question: Question) -> Html:
    diff = _draw_diff(question.diff) if question.diff else None
    premises = [tag("p", pieces.badge("premise"), " ", text) for text in question.premises]
    older, newer = question.fact_ids[0], question.fact_ids[-1]
    if question.fact is None:
        return _side(session, newer, question.claim, question.evidence, diff, *premises)
    fact = pieces.word_diff(question.claim, question.fact, deletions=False)
    claim = pieces.word_diff(question.fact, question.claim, deletions=False)
    return tag(
        "div.sides",
        tag(
            "div",
            pieces.meta("The fact"),
            _side(session, older, fact, question.fact_evidence, diff),
        ),
        tag(
            "div",
            pieces.meta("The newer claim"),
            _side(session, newer, claim, question.evidence, *premises),
        ),
    )


def _side(
    session: Session, fact_id: str, wording: Content, evidence: list[Evidence], *more: Html | None
) -> Html:
    # Never cut short, since the answer is about every word.
    link = tag("a.text", wording, href=session.url("facts", id=fact_id), dir="auto")
    grounds = [*filter(None, more), *(rows.live_quote(session, piece) for piece in evidence)]
    return tag("div.stack", tag("h3", link), join(grounds or pieces.meta("It has no evidence.")))


def _reword(session: Session, question: Question) -> None:
    effect = "The judge checks the new wording against the source as it is now."
    show(tag("div.stack", _draw_diff(question.diff or ""), tag("p.muted", effect)))
    with st.form("reword", border=False):
        text = st.text_area("New wording", question.claim, max_chars=limits.CLAIM_CHARS)
        if st.form_submit_button("Reword it", type="primary"):
            _answer(session, question, "reword", text)


def _answer(session: Session, question: Question, choice: Choice, text: str | None = None) -> None:
    given = build(Answers, {"answers": [{"question": question.id, "choice": choice, "text": text}]})
    actions.settle(session, questions.answer(session.context, session.wiki, given))
