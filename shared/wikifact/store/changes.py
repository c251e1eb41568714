"""A change set: facts read from one revision of a wiki, edited in memory, then saved whole."""

from collections.abc import Callable, Collection, Iterable, Iterator
from itertools import islice
from typing import Any

from psycopg.types.json import Jsonb
from pydantic_core import to_json

from wikifact.domain import undo
from wikifact.domain.facts import Fact
from wikifact.store import facts, questions
from wikifact.store.database import Connection, statements
from wikifact.store.wikis import Wiki
from wikifact.text.terms import index_terms

_SQL = statements("changes")
_ROWS_A_STATEMENT = 1_000
_COLUMNS = (
    *("id", "version", "text", "status", "reason", "source", "support", "confidence", "doubts"),
    *("rivals", "replaced_by", "merged", "checked_at", "recheck", "rematch"),
    *("conversations", "open_change", "scope"),
)
Row = dict[str, Any]


class ChangeSet:
    def __init__(self, db: Connection, wiki: Wiki) -> None:
        self.db = db
        self.wiki = wiki
        self.known: dict[str, Fact] = {}
        self.before: dict[str, Fact] = {}
        self._distinct: list[Row] = []
        self._other_writes: list[Callable[[], None]] = []

    def load(self, ids: Collection[str]) -> list[Fact]:
        if missing := [fact_id for fact_id in ids if fact_id not in self.known]:
            for fact in facts.load(self.db, self.wiki.id, missing):
                self.before[fact.id] = fact
                self.known[fact.id] = fact.copy()
        return [self.known[fact_id] for fact_id in ids]

    def __getitem__(self, fact_id: str) -> Fact:
        return self.load([fact_id])[0]

    def heir(self, fact_id: str) -> Fact:
        """The id of a merged fact stands for the one that it was merged into."""
        fact = self[fact_id]
        while fact.merged and fact.replaced_by:
            fact = self[fact.replaced_by]
        return fact

    def also(self, write: Callable[[], None]) -> None:
        """Add a write that is no change to a loaded fact."""
        self._other_writes.append(write)

    def add(self, fact: Fact) -> None:
        self.known[fact.id] = fact

    def changed(self) -> list[Fact]:
        return [fact for fact in self.known.values() if fact != self.before.get(fact.id)]

    def dependents(self, fact: Fact) -> list[Fact]:
        self.load(facts.dependents(self.db, fact.id))
        return [known for known in self.known.values() if fact.id in known.premises]

    def resting_on(self, roots: Iterable[Fact]) -> dict[str, list[Fact]]:
        """Each fact's live dependents, as the change set has them, from these to any depth."""
        # A fact whose links were just moved leads to dependents that the old links do not reach.
        if stored := {fact.id for fact in (*roots, *self.changed()) if fact.id in self.before}:
            self.load(facts.downstream(self.db, stored))
        resting_on: dict[str, list[Fact]] = {}
        for fact in self.known.values():
            for premise in fact.premises if fact.status != "retired" else ():
                resting_on.setdefault(premise, []).append(fact)
        return resting_on

    def downstream(self, roots: Collection[Fact]) -> dict[str, Fact]:
        resting_on = self.resting_on(roots)
        frontier = [root.id for root in roots]
        reached: dict[str, Fact] = {}
        while frontier:
            for fact in resting_on.pop(frontier.pop(), []):
                reached[fact.id] = fact
                frontier.append(fact.id)
        return reached

    def mark_distinct(self, one: Fact, other: Fact) -> None:
        self._distinct += [
            {"fact_id": a.id, "version": a.version, "other_id": b.id, "other_version": b.version}
            for a, b in ((one, other), (other, one))
        ]

    def save(self, request_id: str) -> None:
        """Call inside the writer's transaction."""
        changed = self.changed()
        pairs = [(self.before.get(f.id) or Fact(f.id, f.checked_at), f) for f in changed]
        relinked = [new for old, new in pairs if old.premises != new.premises]
        self._insert("facts", request_id, map(_fact_row, changed))
        self._insert("states", request_id, (_state_row(*pair) for pair in pairs))
        self._insert("versions", request_id, (row for p in pairs for row in _versions(*p)))
        self._insert("evidence", request_id, (row for p in pairs for row in _evidence(*p)))
        self._insert("entries", request_id, (row for p in pairs for row in self._entries(*p)))
        self._insert("drop_aliases", request_id, (row for p in pairs for row in _lost_aliases(*p)))
        if stored := [fact.id for fact in changed if fact.id in self.before]:
            self.db.execute(_SQL["liveness"], [stored])
            self.db.execute(_SQL["unlink"], [[fact.id for fact in relinked]])
        self._insert("dependencies", request_id, (row for f in relinked for row in _links(f)))
        self._insert("distinct_pairs", request_id, self._distinct)
        for write in self._other_writes:
            write()
        if asked := self._to_ask_about(pairs):
            questions.bring_up_to_date(self.db, self.wiki.id, asked)

    def _to_ask_about(self, pairs: list[tuple[Fact, Fact]]) -> list[str]:
        """The facts whose questions may differ now. A rival's or a dependent's may, unchanged."""
        ids = {new.id for old, new in pairs if _may_be_asked(old) or _may_be_asked(new)}
        ids.update(rival for _, new in pairs for rival in new.rivals)
        moved = {new.id for old, new in pairs if old.status != new.status}
        ids.update(f.id for f in self.known.values() if f.doubts and moved & f.premises.keys())
        return sorted(ids)

    def _insert(self, statement: str, request_id: str, rows: Iterable[Row]) -> None:
        remaining = iter(rows)
        while batch := list(islice(remaining, _ROWS_A_STATEMENT)):
            values = {"wiki": self.wiki.id, "request": request_id, "rows": Jsonb(batch, to_json)}
            self.db.execute(_SQL[statement], values)

    def _entries(self, old: Fact, new: Fact) -> Iterator[Row]:
        versions = [(version.version, version.text) for version in new.versions[old.version :]]
        aliases = [(None, alias) for alias in new.aliases if alias not in old.aliases]
        for version, text in [*versions, *aliases]:
            headings = (
                ref.context or ""
                for ref in new.evidence
                if ref.kind == "document" and ref.version == version
            )
            terms = index_terms(self.wiki.id, "\n".join([text, *headings]))
            yield {"fact_id": new.id, "version": version, "text": text, "terms": terms}


def _may_be_asked(fact: Fact) -> bool:
    return bool(fact.doubts or fact.rivals or fact.open_change or fact.source_changes)


def _fact_row(fact: Fact) -> Row:
    return {column: getattr(fact, column) for column in _COLUMNS}


def _state_row(old: Fact, new: Fact) -> Row:
    return _fact_row(new) | {"before": undo.overwritten(old, new) if old.versions else None}


def _lost_aliases(old: Fact, new: Fact) -> Iterator[Row]:
    for alias in old.aliases:
        if alias not in new.aliases:
            yield {"fact_id": new.id, "text": alias}


def _versions(old: Fact, new: Fact) -> Iterator[Row]:
    for version in new.versions[old.version :]:
        yield {"fact_id": new.id, **version.model_dump()}


def _evidence(old: Fact, new: Fact) -> Iterator[Row]:
    for position, reference in enumerate(new.evidence):
        if old.evidence[position : position + 1] != [reference]:
            yield {
                "fact_id": new.id,
                "position": position,
                "quote_digest": "\\x" + facts.quote_digest(reference).hex(),
                **reference.model_dump(),
            }


def _links(fact: Fact) -> Iterator[Row]:
    for premise, text in fact.premises.items():
        yield {"fact_id": fact.id, "premise_id": premise, "premise_text": text}
