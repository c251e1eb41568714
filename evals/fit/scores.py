"""Scores each source of cases with heads that were fitted without it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np
from rich.table import Table

from evals.fit.cases import TIME_HEADS
from evals.fit.training import Example, train_all
from wikifact.settings import Settings
from wikifact_evals.case_files import Row, dependent_question, support_question
from wikifact_worker.judges.local import relation, times
from wikifact_worker.judges.local.judge import HEADS, LocalJudge
from wikifact_worker.judges.local.nli import Nli
from wikifact_worker.judges.local.reader import Head, Reader
from wikifact_worker.judges.questions import CheckClaim, Judge, Relate

Marks = Iterator[tuple[str, bool]]

FOLDS = 5
# What is to be settled, the label that it must not be taken for, and the shares of those allowed.
_ERRORS = (
    ("supported", "refuted", (0.02, 0.05, 0.1)),
    ("contradict", "unrelated", (0.01, 0.02, 0.05)),
)


def settled(right: Sequence[float], wrong: Sequence[float], error: float) -> tuple[float, float]:
    """The lowest bar that at most this share of `wrong` passes, and how much of `right` does."""
    bar = float(np.quantile(wrong, 1 - error, method="inverted_cdf"))
    return bar, float(np.mean(np.array(right) > bar))


def mark_kind(judge: Judge, case: Row) -> Marks:
    answer = judge.ask(CheckClaim(case["text"]))
    yield f"{case['label']}: refused as no fact", answer.kind not in ("fact", "compound")


def mark_event(reader: Reader, head: Head, case: Row) -> Marks:
    chance = head.probabilities(*times.observe_event(reader, case["text"]))["event"]
    yield f"{case['label']}: surely an event", chance >= relation.SURE_EVENTS
    yield f"{case['label']}: maybe an event", chance >= relation.POSSIBLE_EVENTS


def mark_support(judge: Judge, case: Row) -> Marks:
    answer = judge.ask(support_question(case))
    active = answer.sure and answer.verdict == "supported"
    yield f"{case['label']}: active", active
    yield f"{case['label']}: refused", answer.sure and not active


def mark_relation(judge: Judge, case: Row) -> Marks:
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


def mark_cascade(judge: Judge, cascade: Row) -> Marks:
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


_MARKS = {
    "support": mark_support,
    "relation": mark_relation,
    "dependents": mark_cascade,
    "kinds": mark_kind,
    "times": mark_kind,
}


@dataclass
class Scored:
    # By set of cases and measure.
    marks: dict[tuple[str, str], list[bool]] = field(default_factory=lambda: defaultdict(list))
    # By set of cases and label: the probability of support, or of a contradiction.
    chances: dict[tuple[str, str], list[float]] = field(default_factory=lambda: defaultdict(list))

    def at_shipped_bars(self) -> Table:
        table = Table("Cases", "Measure", "Share", title="Out of fold, as the judge answers")
        for (cases, measure), met in sorted(self.marks.items()):
            table.add_row(cases, measure, f"{sum(met)}/{len(met)} {sum(met) / len(met):.1%}")
        return table

    def at_fixed_errors(self) -> Table:
        table = Table("Cases", "Label", "Errors", "Bar", "Settled", title="At fixed error rates")
        for cases in sorted({cases for cases, _ in self.chances}):
            for label, rival, errors in _ERRORS:
                right, wrong = self.chances.get((cases, label)), self.chances.get((cases, rival))
                for error in errors:
                    if right and wrong:
                        bar, share = settled(right, wrong, error)
                        allowed = f"{error:.0%} of {rival}"
                        table.add_row(cases, label, allowed, f"{bar:.2f}", f"{share:.0%}")
        return table


def score(
    settings: Settings, nli: Nli, cases: dict[str, list[Row]], seen: dict[str, list[Example]]
) -> Scored:
    scored, reader = Scored(), Reader(nli)
    sources = sorted({case["source"] for group in cases.values() for case in group})
    unchanged = {name: Head.load(name) for name in HEADS if name not in seen}
    for fold in (set(sources[start::FOLDS]) for start in range(FOLDS)):
        heads = unchanged | train_all(seen, without=fold)
        judge = LocalJudge(settings, nli, heads)
        for name, group in cases.items():
            for case in (case for case in group if case["source"] in fold):
                kind = name if name in TIME_HEADS else str(case.get("set", case["source"]))
                if name == "events":
                    marks = mark_event(reader, heads[name], case)
                else:
                    marks = _MARKS[name](judge, case)
                for measure, met in marks:
                    scored.marks[kind, measure].append(met)
                if name == "support":
                    chance = judge.ask(support_question(case)).score
                    scored.chances[kind, case["label"]].append(chance)
                elif name == "relation":
                    pair = Relate(case["existing"], case["incoming"])
                    chance = relation.chances(reader, heads[name], pair)["contradict"]
                    scored.chances[kind, case["label"]].append(chance)
    return scored
