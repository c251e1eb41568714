"""Lays an import out as the payloads that the worker takes, one commit each."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from wikifact.domain.inputs import ImportedFact

FACTS_A_PART = 1_000


def _links(facts: Sequence[ImportedFact], ids: Sequence[str]) -> dict[int, list[tuple[str, str]]]:
    """Each part's facts and premises. A link is made by the part that brings its later end."""
    positions = {fact.key: position for position, fact in enumerate(facts) if fact.key}
    found: dict[int, list[tuple[str, str]]] = {}
    for position, fact in enumerate(facts):
        for premise in (positions[key] for key in fact.rests_on):
            part = max(position, premise) // FACTS_A_PART
            found.setdefault(part, []).append((ids[position], ids[premise]))
    return found


def payloads(
    facts: Sequence[ImportedFact],
    ids: Sequence[str],
    masked: Callable[[ImportedFact], ImportedFact],
) -> Iterator[dict[str, Any]]:
    # From the keys as they came, which masking might disturb.
    linked = _links(facts, ids)
    for part, start in enumerate(range(0, len(facts), FACTS_A_PART)):
        own = slice(start, start + FACTS_A_PART)
        rows = [
            {"id": fact_id, **fact.model_dump(include={"text", "evidence"}, exclude_defaults=True)}
            for fact, fact_id in zip(map(masked, facts[own]), ids[own], strict=True)
        ]
        yield {"facts": rows, "links": linked.get(part, [])}
