"""A fact's confidence, step by step. Each figure comes from the formula itself."""

from dataclasses import dataclass, replace

from wikifact.domain import confidence
from wikifact.domain.facts import Fact, Reference
from wikifact.oversight.models import status_word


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
        weight = confidence.DERIVED_WEIGHT if fact.premises else confidence.UNSOURCED_WEIGHT
        how = f"support {fact.support:.2f} × {weight}"
        found.append(Step(what, how, confidence.own_confidence(bare)))

    def alone(reference: Reference) -> float:
        return confidence.own_confidence(replace(bare, premises={}, evidence=[reference]))

    for reference in sorted(fact.references, key=alone, reverse=True):
        repeats = any(
            reference.source == earlier.source or reference.quote == earlier.quote
            for earlier in bare.evidence
        )
        first = not (bare.evidence or fact.premises)
        bare.evidence.append(reference)
        how = "same source or words as above; counts once" if repeats else _weighed(reference)
        how += "" if first or repeats else f"; closes {alone(reference) / 2:.0%} of the gap"
        found.append(Step(reference.ref, how, confidence.own_confidence(bare)))
    own = confidence.own_confidence(fact)
    if fact.doubts:
        mark = status_word(fact.status, fact.reason).capitalize()
        found.append(Step(mark, f"× {confidence.DOUBT_FACTOR} until it is settled", own))
    if fact.confidence < own and fact.premises:
        found.append(Step("Weakest premise", "never surer than what it rests on", fact.confidence))
    return found


def _weighed(reference: Reference) -> str:
    weight = confidence.KIND_WEIGHT[reference.kind]
    how = f"support {reference.support:.2f} × {weight} for {reference.kind} evidence"
    if reference.anchored:
        return how
    return f"{how} × {confidence.UNANCHORED_FACTOR}, as it was never found there"
