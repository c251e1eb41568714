"""Puts each question to a judge alone. An answer is named for what the pipeline does with it."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cache, partial
from typing import Any, Literal, cast

import numpy as np
from rich.console import Console
from rich.progress import track

from wikifact.errors import Unavailable
from wikifact.settings import Settings
from wikifact_evals.accuracy import results
from wikifact_evals.accuracy.results import Result, Run, RunCosts
from wikifact_evals.case_files import Cases, Row, dependent_question, support_question
from wikifact_worker.judges import questions as q
from wikifact_worker.judges.build import build_judge
from wikifact_worker.judges.local.nli import Nli
from wikifact_worker.judges.questions import Answer, Judge, JudgeUnavailable
from wikifact_worker.judges.settings import JudgeSettings
from wikifact_worker.pipeline.scope_match import CANDIDATES

Class = Literal["entailment", "neutral", "contradiction"]
_CLASSES: tuple[Class, ...] = ("entailment", "neutral", "contradiction")
_NAME = "nli"

_PATIENCE = 5
_LONGEST_WAIT_SECONDS = 120


class PlainNli:
    def __init__(self, settings: Settings) -> None:
        self._nli = Nli(settings.cache)

    def ask(self, question: q.Question[q.A]) -> q.A:
        answer: q.Answer
        match question:
            case q.Support():
                answer = self._support(question)
            case q.Relate():
                answer = self._relate(question)
            case q.StillFollows():
                premises = [*question.unchanged, *(c.now for c in question.changes if c.now)]
                follows = self._read(" ".join(premises), question.fact) == "entailment"
                answer = q.YesNo(yes=follows, judge=_NAME)
            case _:
                answer = question.unanswered(_NAME, "plain NLI has no answer to this question")
        return cast(q.A, answer)

    def _support(self, question: q.Support) -> q.SupportAnswer:
        quotes = "\n".join(piece.text for piece in question.evidence)
        match self._read(quotes, question.claim):
            case "entailment":
                return q.SupportAnswer(verdict="supported", score=1, judge=_NAME)
            case "contradiction":
                return q.SupportAnswer(verdict="refuted", score=0, judge=_NAME)
            case "neutral":
                return q.SupportAnswer(verdict="insufficient", score=0, judge=_NAME)

    def _relate(self, question: q.Relate) -> q.RelationAnswer:
        forward = self._read(question.existing, question.incoming)
        backward = self._read(question.incoming, question.existing)
        if "contradiction" in (forward, backward):
            return q.RelationAnswer(relation="contradict", judge=_NAME)
        if forward == "entailment":
            return q.RelationAnswer(relation="repeat", judge=_NAME)
        refines = backward == "entailment"
        return q.RelationAnswer(relation="refine" if refines else "unrelated", judge=_NAME)

    def _read(self, premise: str, hypothesis: str) -> Class:
        [shares] = self._nli.probabilities([(premise, hypothesis)])
        return _CLASSES[shares.index(max(shares))]


@dataclass(frozen=True)
class Probe:
    row: Row
    question: q.Question[Any]
    expected: str
    text: str
    # From the answer to its name, and whether that is right.
    score: Callable[[Any], tuple[str, bool]]


def claim_check(cases: Cases) -> Iterator[Probe]:
    def score(row: Row, answer: q.ClaimAnswer) -> tuple[str, bool]:
        refused_in_doubt = answer.kind in ("belief", "transient") and not answer.sure
        kind = "fact" if refused_in_doubt else answer.kind
        parts = len(row.get("parts", []))
        return kind, results.is_right_claim(parts, row["label"], kind, len(answer.parts))

    for row in cases.rows("claims"):
        yield Probe(row, q.CheckClaim(row["text"]), row["label"], row["text"], partial(score, row))


def scope_match(cases: Cases) -> Iterator[Probe]:
    """The claim's own fact must be picked from the nearest of all the source's facts."""

    def score(place: int | None, answer: q.ScopeAnswer) -> tuple[str, bool]:
        found = place in answer.matches
        return (f"matched, of {len(answer.matches)} chosen" if found else "missed"), found

    by_source = defaultdict(list)
    for row in cases.rows("relation"):
        by_source[row["source"]].append(row)
    for rows in by_source.values():
        facts = list(dict.fromkeys(row["existing"] for row in rows))
        related = [row for row in rows if row["label"] != "unrelated"]
        if not related:
            continue
        similarities = _embed(tuple(row["incoming"] for row in related)) @ _embed(tuple(facts)).T
        for row, similarity in zip(related, similarities, strict=True):
            nearest = np.argsort(-similarity)[:CANDIDATES]
            shown = tuple(q.Candidate(facts[n], float(similarity[n])) for n in nearest)
            place = next((n for n, c in enumerate(shown) if c.text == row["existing"]), None)
            question = q.MatchScope(row["incoming"], shown)
            yield Probe(row, question, "matched", _pair(row), partial(score, place))


def support(cases: Cases) -> Iterator[Probe]:
    def score(row: Row, answer: q.SupportAnswer) -> tuple[str, bool]:
        sure = "active" if answer.verdict == "supported" else "rejected"
        got = sure if answer.sure else "doubted"
        return got, results.is_right_support(row["label"], got)

    for row in cases.rows("support"):
        question = support_question(row)
        yield Probe(row, question, row["label"], row["claim"], partial(score, row))


def relation(cases: Cases) -> Iterator[Probe]:
    def score(row: Row, answer: q.RelationAnswer) -> tuple[str, bool]:
        if answer.sure:
            ends = {"contradict": "replaced", "refine": "refined", "unrelated": "both active"}
            got = ends.get(answer.relation, "confirmed")
        else:
            got = "asked" if answer.relation == "contradict" else "both active"
        return got, results.is_right_relation(row["label"], got)

    for row in cases.rows("relation"):
        question = q.Relate(row["existing"], row["incoming"])
        yield Probe(row, question, row["label"], _pair(row), partial(score, row))


def dependents(cases: Cases) -> Iterator[Probe]:
    """Only the facts that rest directly on the changed one are put to the judge."""

    def score(expected: str, answer: q.YesNo) -> tuple[str, bool]:
        got = "stays" if answer.yes and answer.sure else "falls"
        return got, got == expected

    for row in cases.rows("cascade"):
        for fact in row["facts"]:
            if question := dependent_question(row, fact, fallen=set()):
                expected = "stays" if fact["key"] in row["still_true"] else "falls"
                text = f"{row['change']['claim']} → {fact['text']}"
                yield Probe(row, question, expected, text, partial(score, expected))


SETS = {ask.__name__: ask for ask in (claim_check, scope_match, support, relation, dependents)}


def _pair(row: Row) -> str:
    return f"{row['existing']} → {row['incoming']}"


@cache
def _embed(texts: tuple[str, ...]) -> Any:
    return _encoder().run("document", list(texts), None)


@cache
def _encoder() -> Any:
    from wikifact_embedder import models

    return models.load("encoder", Settings().embedding_model, Settings())


def make_judge(name: str, costs: RunCosts, **overrides: object) -> Judge:
    if name == "nli":
        return PlainNli(Settings())
    chosen = JudgeSettings().model_copy(update={"judge": name, **overrides})
    return build_judge(Settings(), chosen, costs)


def ask_all(name: str, judge: Judge, costs: RunCosts, cases: Cases, tests: Iterable[str]) -> Run:
    run = Run(name)
    console = Console(stderr=True)
    for test in tests:
        probes = list(SETS[test](cases))
        for probe in track(probes, f"{name}: {test}", console=console, transient=True):
            started, spent = time.perf_counter(), costs.spent_today()
            got, right = probe.score(_ask(judge, probe))
            seconds, cost = time.perf_counter() - started, costs.spent_today() - spent
            source, case = probe.row["source"], probe.row["id"]
            run.results.append(
                Result(test, source, case, probe.expected, got, right, probe.text, seconds, cost)
            )
    return run


def _ask(judge: Judge, probe: Probe, patience: int = _PATIENCE) -> Answer:
    try:
        answer: Answer = judge.ask(probe.question)
    except JudgeUnavailable as outage:
        if not patience or outage.retry_seconds > _LONGEST_WAIT_SECONDS:
            raise Unavailable(f"the judge stopped answering: {outage}") from outage
        Console(stderr=True).print(f"Waiting for the judge: {outage}", markup=False)
        time.sleep(outage.retry_seconds)
        return _ask(judge, probe, patience - 1)
    return answer
