"""Puts each question to a judge alone. An answer is named for what the pipeline does with it."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

import numpy as np

from wikifact.settings import Settings
from wikifact_evals.accuracy import results
from wikifact_evals.accuracy.cases import Cases, Row, evidence_of
from wikifact_worker.judges import questions as q
from wikifact_worker.pipeline.scope_match import CANDIDATES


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
        question = q.Support(row["claim"], tuple(evidence_of(row)))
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
        texts, replaced = {fact["key"]: fact["text"] for fact in row["facts"]}, row["replaced"]
        change = q.PremiseChange(texts[replaced], row["change"]["claim"])
        for fact in (fact for fact in row["facts"] if replaced in fact["rests_on"]):
            others = tuple(texts[key] for key in fact["rests_on"] if key != replaced)
            expected = "stays" if fact["key"] in row["still_true"] else "falls"
            question = q.StillFollows(fact["text"], others, (change,))
            text = f"{change.now} → {fact['text']}"
            yield Probe(row, question, expected, text, partial(score, expected))


SETS = {ask.__name__: ask for ask in (claim_check, scope_match, support, relation, dependents)}


def _pair(row: Row) -> str:
    return f"{row['existing']} → {row['incoming']}"


@cache
def _embed(texts: tuple[str, ...]) -> Any:
    return _encoder().encode(list(texts), normalize_embeddings=True, show_progress_bar=False)


@cache
def _encoder() -> Any:
    from sentence_transformers import SentenceTransformer

    return SentenceTransformer(Settings().embedding_model)
