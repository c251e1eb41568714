"""Scores each source of cases with heads that were fitted without it."""

from collections import defaultdict
from dataclasses import dataclass, field

from rich.table import Table

from wikifact.settings import Settings
from wikifact_evals.fit import scores
from wikifact_evals.fit.cases import support_question
from wikifact_evals.fit.drills import Case
from wikifact_evals.fit.training import Example, train_all
from wikifact_worker.judges.local import relation
from wikifact_worker.judges.local.judge import LocalJudge
from wikifact_worker.judges.local.model.nli import Nli
from wikifact_worker.judges.local.reader import Reader
from wikifact_worker.judges.questions import Relate

FOLDS = 5
_MARKS = {
    "support": scores.mark_support,
    "relation": scores.mark_relation,
    "dependents": scores.mark_cascade,
    "kinds": scores.mark_kind,
}
# What is to be settled, the label that it must not be taken for, and the shares of those allowed.
_ERRORS = (
    ("supported", "refuted", (0.02, 0.05, 0.1)),
    ("contradict", "unrelated", (0.01, 0.02, 0.05)),
)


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
                        bar, share = scores.settled(right, wrong, error)
                        allowed = f"{error:.0%} of {rival}"
                        table.add_row(cases, label, allowed, f"{bar:.2f}", f"{share:.0%}")
        return table


def score(
    settings: Settings, nli: Nli, cases: dict[str, list[Case]], seen: dict[str, list[Example]]
) -> Scored:
    scored, reader = Scored(), Reader(nli)
    sources = sorted({case["source"] for group in cases.values() for case in group})
    for fold in (set(sources[start::FOLDS]) for start in range(FOLDS)):
        heads = train_all(seen, without=fold)
        judge = LocalJudge(settings, nli, heads)
        for name, group in cases.items():
            for case in (case for case in group if case["source"] in fold):
                kind = str(case.get("set", case["source"]))
                for measure, met in _MARKS[name](judge, case):
                    scored.marks[kind, measure].append(met)
                if name == "support":
                    chance = judge.ask(support_question(case)).score
                    scored.chances[kind, case["label"]].append(chance)
                elif name == "relation":
                    pair = Relate(case["existing"], case["incoming"])
                    chance = relation.chances(reader, heads[name], pair)["contradict"]
                    scored.chances[kind, case["label"]].append(chance)
    return scored
