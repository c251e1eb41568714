"""Lays an import out as the commands that the worker takes, one commit each."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from wikifact.domain.commands import ImportFacts, ImportRow
from wikifact.domain.fields import one_line
from wikifact.domain.ids import new_fact_id
from wikifact.domain.inputs import ImportedFact
from wikifact.domain.scopes import Segments, scope_key

FACTS_A_PART = 1_000
STEP = "import"

# A wording and a scope.
Identity = tuple[str, frozenset[Segments]]
# The imported facts that have ever had it, oldest first.
Held = dict[Identity, list[str]]


def import_rows(facts: Iterable[ImportedFact]) -> list[ImportRow]:
    """A row is known by its wording and scope, and by how many rows before it have the same."""
    seen: Counter[Identity] = Counter()
    rows = []
    for fact in facts:
        text = one_line(fact.text)
        row = ImportRow(id=new_fact_id(), text=text, evidence=fact.evidence, scope=fact.scope)
        row.unverified, row.repeat = fact.unverified, seen[_identity(row)]
        rows.append(row)
        seen[_identity(row)] += 1
    return rows


def _identity(row: ImportRow) -> Identity:
    return one_line(row.text), scope_key(row.scope)


def held_id(row: ImportRow, held: Held) -> str | None:
    ids = held.get(_identity(row), [])
    return ids[row.repeat] if row.repeat < len(ids) else None


def _links(facts: Sequence[ImportedFact], ids: Sequence[str]) -> dict[int, list[tuple[str, str]]]:
    """Each part's facts and premises. A link is made by the part that brings its later end."""
    positions = {fact.key: position for position, fact in enumerate(facts) if fact.key}
    found: dict[int, list[tuple[str, str]]] = {}
    for position, fact in enumerate(facts):
        for premise in (positions[key] for key in fact.rests_on):
            part = max(position, premise) // FACTS_A_PART
            found.setdefault(part, []).append((ids[position], ids[premise]))
    return found


def in_parts(
    facts: Sequence[ImportedFact], safe_rows: Sequence[ImportRow], ids: Sequence[str]
) -> Iterator[ImportFacts]:
    # From the keys as they came, which masking might disturb.
    linked = _links(facts, ids)
    for part, start in enumerate(range(0, len(facts), FACTS_A_PART)):
        own = slice(start, start + FACTS_A_PART)
        named = zip(safe_rows[own], ids[own], strict=True)
        rows = [row.model_copy(update={"id": id_}) for row, id_ in named]
        yield ImportFacts(facts=rows, links=linked.get(part, []))
