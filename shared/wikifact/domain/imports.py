"""Lays an import out as the payloads that the worker takes, one commit each."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from wikifact.domain.fields import one_line
from wikifact.domain.inputs import ImportedFact

FACTS_A_PART = 1_000
STEP = "import"

Row = dict[str, Any]
# By wording, the imported facts that have ever had it, oldest first.
Held = dict[str, list[str]]


def import_rows(facts: Iterable[ImportedFact]) -> list[Row]:
    """A row is known by its wording, and by how many rows before it have the same."""
    seen: Counter[str] = Counter()
    found = []
    for fact in facts:
        text = one_line(fact.text)
        row = {"text": text, **fact.model_dump(include={"evidence"}, exclude_defaults=True)}
        found.append(row | {"repeat": seen[text]} if seen[text] else row)
        seen[text] += 1
    return found


def held_id(row: Row, held: Held) -> str | None:
    ids, repeat = held.get(one_line(row["text"]), []), row.get("repeat", 0)
    return ids[repeat] if repeat < len(ids) else None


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
    facts: Sequence[ImportedFact], safe_rows: Sequence[Row], ids: Sequence[str]
) -> Iterator[dict[str, Any]]:
    # From the keys as they came, which masking might disturb.
    linked = _links(facts, ids)
    for part, start in enumerate(range(0, len(facts), FACTS_A_PART)):
        own = slice(start, start + FACTS_A_PART)
        named = [{"id": id_, **row} for row, id_ in zip(safe_rows[own], ids[own], strict=True)]
        yield {"facts": named, "links": linked.get(part, [])}
