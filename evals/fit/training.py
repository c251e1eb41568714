"""Fits each linear head: regularised logistic regression over what the judge sees of a case."""

import sqlite3
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression

from evals.fit.cases import (
    cascade_relation_cases,
    cascade_support_cases,
)
from wikifact_evals.case_files import Row, dependent_question, support_question
from wikifact_worker.judges.local import claim_check, dependents, relation, support, times
from wikifact_worker.judges.local.checks import Checks
from wikifact_worker.judges.local.graph import LAYERS, WIDTH, Floats
from wikifact_worker.judges.local.nli import CONVERSION, LABELS, Nli, Reading
from wikifact_worker.judges.local.reader import Head, Reader, inputs
from wikifact_worker.judges.local.windows import passages, together

_SLOPE_FREEDOM = 1.4


class CachedNli(Nli):
    def __init__(self, cache: Path, threads: int = 0) -> None:
        super().__init__(cache, threads)
        self._passes = sqlite3.connect(cache / f"{CONVERSION}-passes.db", 60, isolation_level=None)
        self._passes.execute("PRAGMA journal_mode = WAL")
        self._passes.execute(
            "CREATE TABLE IF NOT EXISTS passes"
            " (premise, hypothesis, logits, states, PRIMARY KEY (premise, hypothesis))"
        )

    def read(self, premise: str, hypothesis: str) -> Reading:
        found = self._passes.execute(
            "SELECT logits, states FROM passes WHERE premise = ? AND hypothesis = ?",
            (premise, hypothesis),
        ).fetchone()
        if found:
            states = np.frombuffer(found[1], np.float16).reshape(LAYERS, WIDTH)
            return Reading(np.frombuffer(found[0], np.float32), states)
        reading = super().read(premise, hypothesis)
        self._passes.execute(
            "INSERT OR IGNORE INTO passes VALUES (?, ?, ?, ?)",
            (premise, hypothesis, reading.logits.tobytes(), reading.states.tobytes()),
        )
        return reading


@dataclass(frozen=True)
class Example:
    # Examples of one source are left out together.
    source: str
    label: str
    checks: Checks
    summary: Floats
    weight: float = 1


@dataclass(frozen=True)
class Freedom:
    """How far each kind of input may move the answer. Less means stronger regularisation."""

    checks: float
    states: float
    # A check from 0 to 1, along which every weight may vary.
    blend: str = ""


FREEDOM = {
    # The model's states mean one thing beside a setting, and another beside a whole function.
    "support": Freedom(checks=0.15, states=2.4, blend="quote is long"),
    "relation": Freedom(checks=0.2, states=6),
    # There are few cascades, and arithmetic decides most of them.
    "dependents": Freedom(checks=1, states=2),
    "kinds": Freedom(checks=0.2, states=15),
    "times": Freedom(checks=0.5, states=15),
    "events": Freedom(checks=0.5, states=15),
}


def train_all(seen: dict[str, list[Example]], without: Collection[str] = ()) -> dict[str, Head]:
    return {
        name: train([one for one in group if one.source not in without], FREEDOM[name])
        for name, group in seen.items()
    }


def train(examples: Sequence[Example], freedom: Freedom) -> Head:
    rows = np.array([inputs(example.checks, example.summary) for example in examples])
    checks = tuple(examples[0].checks)
    first_state = len(checks) + len(LABELS)
    mean = rows.mean(axis=0)
    scale = freedom.states / (rows.std(axis=0) + 1e-6) / np.sqrt(rows.shape[1] - first_state)
    scale[:first_state] = freedom.checks / (rows[:, :first_state].std(axis=0) + 0.25)
    scale = scale.astype(np.float32)
    design = (rows - mean) * scale
    if freedom.blend:
        along = rows[:, [checks.index(freedom.blend)]] - 0.5
        design = np.hstack([design, design * along * _SLOPE_FREEDOM])
    answers, counts = [one.label for one in examples], [one.weight for one in examples]
    model = LogisticRegression(max_iter=2_000, tol=3e-4).fit(design, answers, counts)
    weights, bias = model.coef_, model.intercept_
    if len(model.classes_) == 2:
        weights, bias = np.vstack([0 * weights, weights]), np.append(0, bias)
    if freedom.blend:
        middle, slope = np.hsplit(weights, 2)
        slope = slope * _SLOPE_FREEDOM
        weights, bias = np.vstack([middle - slope / 2, slope]), np.append(bias, 0 * bias)
    weights = weights * scale
    bias = bias - weights @ mean
    labels = tuple(model.classes_.tolist())
    return Head(labels, checks, weights.astype(np.float32), bias.astype(np.float32), freedom.blend)


def all_examples(reader: Reader, cases: dict[str, list[Row]]) -> dict[str, list[Example]]:
    examples: dict[str, Callable[[Reader, list[Row]], Iterator[Example]]] = {
        "support": support_examples,
        "relation": relation_examples,
        "dependents": dependent_examples,
        "kinds": partial(text_examples, claim_check.observe),
        "times": partial(text_examples, times.observe_time),
        "events": partial(text_examples, times.observe_event),
    }
    seen = {name: list(examples[name](reader, group)) for name, group in cases.items()}
    for cascade in cases.get("dependents", ()):
        seen["support"] += support_examples(reader, cascade_support_cases(cascade))
        seen["relation"] += relation_examples(reader, cascade_relation_cases(cascade))
    return seen


def text_examples(
    observe: Callable[[Reader, str], tuple[Checks, Floats]], reader: Reader, cases: Iterable[Row]
) -> Iterator[Example]:
    for case in cases:
        yield Example(case["source"], case["label"], *observe(reader, case["text"]))


def support_examples(reader: Reader, cases: Iterable[Row]) -> Iterator[Example]:
    for case in cases:
        question = support_question(case)
        ranked = passages(question.claim, question.evidence, reader.count).ranked
        if ranked:
            window, _ = together([window for _, window in ranked], question.claim, reader.count)
            seen = support.observe(reader, question.claim, window)
            yield Example(case["source"], case["label"], *seen, case.get("weight", 1))


def relation_examples(reader: Reader, cases: Iterable[Row]) -> Iterator[Example]:
    """Each pair in both orders, which also gives the only examples of `covered`."""
    for case in cases:
        existing, incoming, label = case["existing"], case["incoming"], str(case["label"])
        mirrored = relation.MIRRORED.get(label, label)
        for first, second, said in ((existing, incoming, label), (incoming, existing, mirrored)):
            seen = relation.observe(reader, first, second)
            yield Example(case["source"], said, *seen)


def dependent_examples(reader: Reader, cascades: Iterable[Row]) -> Iterator[Example]:
    for cascade in cascades:
        fallen = set(cascade["no_longer_trusted"])
        for fact in cascade["facts"]:
            question = dependent_question(cascade, fact, fallen)
            if question and all(change.now for change in question.changes):
                label = "falls" if fact["key"] in fallen else "follows"
                yield Example(cascade["source"], label, *dependents.observe(reader, question))
