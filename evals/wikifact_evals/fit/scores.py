"""Puts cases to a judge, and says for each measure whether the case met it."""

from collections.abc import Iterator

from wikifact_evals.fit.cases import dependent_question, support_question
from wikifact_evals.fit.drills import Case
from wikifact_worker.judges.questions import Judge, Relate

Marks = Iterator[tuple[str, bool]]


def mark_support(judge: Judge, case: Case) -> Marks:
    answer = judge.ask(support_question(case))
    active = answer.sure and answer.verdict == "supported"
    if case["label"] == "supported":
        yield "supported: active", active
    else:
        yield "unsupported: active", active
        yield "unsupported: rejected", answer.sure and not active


def mark_relation(judge: Judge, case: Case) -> Marks:
    answer = judge.ask(Relate(case["existing"], case["incoming"]))
    acted = answer.relation if answer.sure else None
    if case["label"] == "contradict":
        yield "contradiction: replaces", acted == "contradict"
    elif case["label"] == "unrelated":
        lost = acted in ("contradict", "refine")
        yield "compatible: old fact lost", lost
        both = answer.relation == "unrelated" or (answer.relation != "contradict" and not acted)
        yield "compatible: both active", both
    else:
        yield "repeat or refinement: one fact", acted in ("repeat", "refine", "covered")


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
