"""Turns labelled cases into what each head sees, by the judge's own code."""

from collections.abc import Iterable, Iterator

from wikifact_evals.fit.cases import dependent_question, support_question
from wikifact_evals.fit.drills import Case
from wikifact_evals.fit.training import Example
from wikifact_worker.judges.local import dependents, relation, support
from wikifact_worker.judges.local.reader import Reader
from wikifact_worker.judges.local.windows import passages, together


def support_examples(reader: Reader, cases: Iterable[Case]) -> Iterator[Example]:
    for case in cases:
        question = support_question(case)
        ranked = passages(question.claim, question.evidence, reader.count).ranked
        if ranked:
            window, _ = together([window for _, window in ranked], reader.count)
            seen = support.observe(reader, question.claim, window)
            yield Example(case["source"], case["label"], *seen)


def relation_examples(reader: Reader, cases: Iterable[Case]) -> Iterator[Example]:
    """Each pair in both orders, which also gives the only examples of `covered`."""
    for case in cases:
        existing, incoming, label = case["existing"], case["incoming"], str(case["label"])
        mirrored = relation.MIRRORED.get(label, label)
        yield Example(case["source"], label, *relation.observe(reader, existing, incoming))
        yield Example(case["source"], mirrored, *relation.observe(reader, incoming, existing))


def dependent_examples(reader: Reader, cascades: Iterable[Case]) -> Iterator[Example]:
    for cascade in cascades:
        fallen = set(cascade["no_longer_trusted"])
        for fact in cascade["facts"]:
            question = dependent_question(cascade, fact, fallen)
            if question and all(change.now for change in question.changes):
                label = "falls" if fact["key"] in fallen else "follows"
                yield Example(cascade["source"], label, *dependents.observe(reader, question))
