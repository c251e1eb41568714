"""The confidence formula, as docs/internals/deciding.md gives it, and its steps for one fact."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace

from wikifact.domain.evidence import Kind
from wikifact.domain.facts import Fact, Reference, status_word

KIND_WEIGHT: dict[Kind, float] = {
    "file": 0.9,
    "command": 0.9,
    "user": 0.85,
    "url": 0.8,
    "document": 0.75,
}
DERIVED_WEIGHT = 0.9
UNSOURCED_WEIGHT = 0.6
UNANCHORED_FACTOR = 0.6
DOUBT_FACTOR = 0.5
CEILING = 0.99


def own_confidence(fact: Fact) -> float:
    """Confidence before the fact's premises cap it."""
    if fact.status == "retired":
        return 0
    strengths = _independent_strengths(fact)
    if fact.premises:
        strengths.append(fact.support * DERIVED_WEIGHT)
    best, *others = sorted(strengths, reverse=True) or [fact.support * UNSOURCED_WEIGHT]
    gap = 1 - best
    for strength in others:
        gap *= 1 - strength / 2
    return round(min(1 - gap, CEILING) * (DOUBT_FACTOR if fact.doubts else 1), 3)


def _independent_strengths(fact: Fact) -> list[float]:
    """One strength for each piece of evidence that shares neither source nor words with another."""
    weighed = [
        (ref.support * KIND_WEIGHT[ref.kind] * (1 if ref.anchored else UNANCHORED_FACTOR), ref)
        for ref in fact.references
    ]
    seen: set[str] = set()
    strengths = []
    for strength, ref in sorted(weighed, key=lambda pair: -pair[0]):
        if seen.isdisjoint((ref.source, ref.quote)):
            strengths.append(strength)
        seen.update((ref.source, ref.quote))
    return strengths


def reweigh(facts: Collection[Fact], known: Mapping[str, Fact]) -> None:
    """Set the confidence of `facts`; `known` holds them and their premises."""
    dependents: dict[str, list[Fact]] = defaultdict(list)
    for fact in facts:
        fact.confidence = 0 if _has_lost_a_premise(fact, known) else own_confidence(fact)
        for premise in fact.premises:
            dependents[premise].append(fact)
    # Lowest first, so that each fact is lowered at most once and a cycle cannot hold itself down.
    for lowest in sorted(dependents, key=lambda premise: known[premise].confidence):
        cap = known[lowest].confidence
        reached = [lowest]
        while reached:
            for dependent in dependents.pop(reached.pop(), []):
                if dependent.confidence > cap:
                    dependent.confidence = cap
                    reached.append(dependent.id)


def _has_lost_a_premise(fact: Fact, known: Mapping[str, Fact]) -> bool:
    """The wording that it followed from is as false as a retired fact, however sure the new is."""
    return "premise" in fact.doubts and any(
        known[premise].text != said for premise, said in fact.premises.items()
    )


@dataclass(frozen=True)
class Step:
    what: str
    how: str
    # The confidence once this step is counted.
    reached: float


def steps(fact: Fact) -> list[Step]:
    if fact.status == "retired":
        return [Step("Retired", "a retired fact has no confidence", 0)]
    bare = replace(fact, evidence=[], doubts={})
    found = []
    if fact.premises or not fact.references:
        what = "Follows from its premises" if fact.premises else "No evidence"
        weight = DERIVED_WEIGHT if fact.premises else UNSOURCED_WEIGHT
        how = f"support {fact.support:.2f} × {weight}"
        found.append(Step(what, how, own_confidence(bare)))

    def alone(reference: Reference) -> float:
        return own_confidence(replace(bare, premises={}, evidence=[reference]))

    for reference in sorted(fact.references, key=alone, reverse=True):
        repeats = any(
            reference.source == earlier.source or reference.quote == earlier.quote
            for earlier in bare.evidence
        )
        first = not (bare.evidence or fact.premises)
        bare.evidence.append(reference)
        how = "same source or words as above; counts once" if repeats else _weighed(reference)
        how += "" if first or repeats else f"; closes {alone(reference) / 2:.0%} of the gap"
        found.append(Step(reference.ref, how, own_confidence(bare)))
    own = own_confidence(fact)
    if fact.doubts:
        mark = status_word(fact.status, fact.reason).capitalize()
        found.append(Step(mark, f"× {DOUBT_FACTOR} until it is settled", own))
    if fact.confidence < own and fact.premises:
        how = "never surer than what it rests on" if fact.confidence else "it no longer holds"
        found.append(Step("Weakest premise", how, fact.confidence))
    return found


def _weighed(reference: Reference) -> str:
    weight = KIND_WEIGHT[reference.kind]
    how = f"support {reference.support:.2f} × {weight} for {reference.kind} evidence"
    if reference.anchored:
        return how
    return f"{how} × {UNANCHORED_FACTOR}, as it was never found there"
