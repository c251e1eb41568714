"""Step 2: find the facts that are about the same thing as the claim."""

from collections.abc import Sequence
from dataclasses import dataclass

from wikifact.domain.evidence import Evidence
from wikifact.domain.facts import Fact
from wikifact.domain.text import same_words
from wikifact.search import hybrid
from wikifact.search.candidates import Candidate as Neighbour
from wikifact.store import chores
from wikifact_worker.judges.questions import Candidate, MatchScope
from wikifact_worker.pipeline import standing
from wikifact_worker.pipeline.case import Case
from wikifact_worker.pipeline.claim import Claim

STEP = "scope_match"
CANDIDATES = 8


@dataclass(frozen=True)
class Scope:
    matches: list[Fact]
    # Candidates that were judged to be about something else.
    others: list[Fact]
    # Some vectors were missing, so a paraphrase may have been missed.
    blind: bool = False
    # The nearest fact whose own line the claim quotes, changed.
    edited: Fact | None = None


def scope_match(case: Case, claim: Claim) -> Scope:
    if claim.retracts:
        return Scope([claim.retracts], [])
    wiki = case.changes.wiki
    [vector] = case.embedder.documents([claim.text])
    near = hybrid.neighbours(case.db, wiki, claim.text, vector, "latest", 3 * CANDIDATES)
    if claim.ingested:
        near = without_apart(case, claim.text, claim.evidence, near)
    found = sift(case, claim.text, near[:CANDIDATES])
    nearest = case.changes.load([candidate.fact.id for candidate in near[:CANDIDATES]])
    edited = next((fact for fact in nearest if standing.edited_in_place(claim, fact)), None)
    ids = [fact.id for fact in [claim.corrects, edited, *found.matches] if fact]
    # Whatever replaced or disputes a match is about the same thing too.
    for fact in case.changes.load(ids):
        ids += [*sorted(fact.rivals), *filter(None, [fact.replaced_by])]
    matches = [fact for fact in case.changes.load(dict.fromkeys(ids)) if not fact.merged]
    return Scope(
        matches=matches,
        others=[fact for fact in found.others if fact.id not in ids],
        blind=vector is None or chores.lacks_vectors(case.db, wiki.id),
        edited=edited,
    )


def without_apart(
    case: Case, text: str, evidence: Sequence[Evidence], neighbours: list[Neighbour]
) -> list[Neighbour]:
    facts = case.changes.load([near.fact.id for near in neighbours])
    return [
        near
        for near, fact in zip(neighbours, facts, strict=True)
        if same_words(fact.text, text) or not standing.apart(evidence, fact)
    ]


def sift(case: Case, text: str, neighbours: list[Neighbour]) -> Scope:
    if not neighbours:
        return Scope([], [])
    facts = case.changes.load([near.fact.id for near in neighbours])
    shown = tuple(Candidate(near.fact.text, near.similarity) for near in neighbours)
    answer = case.ask(STEP, MatchScope(text, shown))
    matched = {*answer.matches, *(n for n, f in enumerate(facts) if same_words(f.text, text))}
    others = [fact for position, fact in enumerate(facts) if position not in matched]
    return Scope(
        matches=[fact for position, fact in enumerate(facts) if position in matched],
        others=others if answer.sure else [],
    )
