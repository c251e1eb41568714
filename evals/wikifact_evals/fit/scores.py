"""Puts cases to a judge, and says for each measure whether the case met it."""

from collections.abc import Iterator, Sequence

import numpy as np

from wikifact_evals.fit.cases import dependent_question, support_question
from wikifact_evals.fit.drills import Case
from wikifact_worker.judges.questions import CheckClaim, Judge, Relate

Marks = Iterator[tuple[str, bool]]


def settled(right: Sequence[float], wrong: Sequence[float], error: float) -> tuple[float, float]:
    """The lowest bar that at most this share of `wrong` passes, and how much of `right` does."""
    bar = float(np.quantile(wrong, 1 - error, method="inverted_cdf"))
    return bar, float(np.mean(np.array(right) > bar))


def mark_kind(judge: Judge, case: Case) -> Marks:
    answer = judge.ask(CheckClaim(case["text"]))
    yield f"{case['label']}: refused as no fact", answer.kind in ("belief", "transient")


def mark_support(judge: Judge, case: Case) -> Marks:
    answer = judge.ask(support_question(case))
    active = answer.sure and answer.verdict == "supported"
    yield f"{case['label']}: active", active
    yield f"{case['label']}: refused", answer.sure and not active


def mark_relation(judge: Judge, case: Case) -> Marks:
    answer = judge.ask(Relate(case["existing"], case["incoming"]))
    acted = answer.relation if answer.sure else None
    asked = answer.relation == "contradict" and not answer.sure
    if case["label"] == "contradict":
        hinted = judge.ask(Relate(case["existing"], case["incoming"], hinted=True))
        yield "contradiction: sure", acted == "contradict"
        yield "contradiction: asked", asked
        yield "contradiction: hint overruled", hinted.sure and hinted.relation != "contradict"
    elif case["label"] == "unrelated":
        yield "compatible: one is lost", acted not in (None, "unrelated")
        yield "compatible: asked", asked
    else:
        yield "agreement: one fact", acted in ("repeat", "refine", "covered")
        if case["label"] == "refine":
            yield "refinement: swallowed", acted in ("repeat", "covered")


def mark_cascade(judge: Judge, cascade: Case) -> Marks:
    change = cascade["change"]
    old = next(fact["text"] for fact in cascade["facts"] if fact["key"] == cascade["replaced"])
    shown, related = judge.ask(support_question(change)), judge.ask(Relate(old, change["claim"]))
    yield "change: active", shown.sure and shown.verdict == "supported"
    yield "change: replaces", related.sure and related.relation == "contradict"
    fallen: set[str] = set()
    # One round for each fact is enough for a fall to reach the end of any chain.
    for fact in cascade["facts"] * len(cascade["facts"]):
        if question := dependent_question(cascade, fact, fallen):
            answer = judge.ask(question)
            if not (answer.sure and answer.yes):
                fallen.add(fact["key"])
    yield from (("no longer true: falls", key in fallen) for key in cascade["no_longer_trusted"])
    yield from (("still true: stays", key not in fallen) for key in cascade["still_true"])
