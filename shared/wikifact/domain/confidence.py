"""The confidence formula, as docs/concepts.md gives it."""

from collections import defaultdict
from collections.abc import Collection, Mapping

from wikifact.domain.evidence import Kind
from wikifact.domain.facts import Fact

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
        fact.confidence = own_confidence(fact)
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
