"""Turns labelled cases into what each head sees, by the judge's own code."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from wikifact_evals.fit.cases import (
    cascade_relation_cases,
    cascade_support_cases,
    dependent_question,
    mquake_cases,
    neighbour_cases,
    support_question,
    tuning_cases,
)
from wikifact_evals.fit.claim_kinds import kind_cases
from wikifact_evals.fit.config_drills import config_drills
from wikifact_evals.fit.drills import Case, relation_drills, support_drills
from wikifact_evals.fit.real import real_neighbour_cases, real_relation_cases, real_support_cases
from wikifact_evals.fit.training import Example
from wikifact_evals.real.sources import Sources
from wikifact_worker.judges.local import claim_check, dependents, relation, support
from wikifact_worker.judges.local.reader import Reader
from wikifact_worker.judges.local.windows import passages, together


def all_cases(sources: Sources, updates: Path | None) -> dict[str, list[Case]]:
    """The cases of each head."""
    pairs = [*tuning_cases("relation"), *real_relation_cases()]
    drills = [*support_drills(), *config_drills()]
    public = mquake_cases(updates) if updates else ()
    return {
        "support": [*tuning_cases("support"), *real_support_cases(sources), *drills],
        "relation": [
            *pairs,
            *neighbour_cases(pairs),
            *real_neighbour_cases(),
            *relation_drills(),
            *public,
        ],
        "dependents": tuning_cases("cascade"),
        "kinds": list(kind_cases()),
    }


def all_examples(reader: Reader, cases: dict[str, list[Case]]) -> dict[str, list[Example]]:
    seen = {
        "support": list(support_examples(reader, cases["support"])),
        "relation": list(relation_examples(reader, cases["relation"])),
        "dependents": list(dependent_examples(reader, cases["dependents"])),
        "kinds": [
            Example(case["source"], case["label"], *claim_check.observe(reader, case["text"]))
            for case in cases["kinds"]
        ],
    }
    for cascade in cases["dependents"]:
        seen["support"] += support_examples(reader, cascade_support_cases(cascade))
        seen["relation"] += relation_examples(reader, cascade_relation_cases(cascade))
    return seen


def support_examples(reader: Reader, cases: Iterable[Case]) -> Iterator[Example]:
    for case in cases:
        question = support_question(case)
        ranked = passages(question.claim, question.evidence, reader.count).ranked
        if ranked:
            window, _ = together([window for _, window in ranked], question.claim, reader.count)
            seen = support.observe(reader, question.claim, window)
            yield Example(case["source"], case["label"], *seen, case.get("weight", 1))


def relation_examples(reader: Reader, cases: Iterable[Case]) -> Iterator[Example]:
    """Each pair in both orders, which also gives the only examples of `covered`."""
    for case in cases:
        existing, incoming, label = case["existing"], case["incoming"], str(case["label"])
        mirrored = relation.MIRRORED.get(label, label)
        for first, second, said in ((existing, incoming, label), (incoming, existing, mirrored)):
            seen = relation.observe(reader, first, second)
            yield Example(case["source"], said, *seen)


def dependent_examples(reader: Reader, cascades: Iterable[Case]) -> Iterator[Example]:
    for cascade in cascades:
        fallen = set(cascade["no_longer_trusted"])
        for fact in cascade["facts"]:
            question = dependent_question(cascade, fact, fallen)
            if question and all(change.now for change in question.changes):
                label = "falls" if fact["key"] in fallen else "follows"
                yield Example(cascade["source"], label, *dependents.observe(reader, question))
