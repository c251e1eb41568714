"""What a request changed, whether it can still be undone, and the record of its undoing."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

from psycopg.rows import DictRow
from psycopg.types.json import Jsonb
from pydantic import AwareDatetime, BaseModel, TypeAdapter
from pydantic_core import to_json

from wikifact.domain.documents import Document
from wikifact.domain.facts import Fact
from wikifact.domain.pages import Edit, Step
from wikifact.domain.requests import RequestKind, RequestStatus
from wikifact.domain.slugs import is_note
from wikifact.domain.undo import CHANGES_A_COMMIT, Change, Overwritten
from wikifact.errors import Conflict
from wikifact.store import bindings, questions, requests, sources
from wikifact.store.database import Connection, statements
from wikifact.store.sources import Filed, Ingested

_SQL = statements("undo")
_OVERWRITTEN = TypeAdapter(Overwritten)


class Mark(BaseModel, extra="forbid"):
    id: str
    undone_by: str | None


class Excerpt(BaseModel, extra="forbid"):
    observed_at: AwareDatetime | None
    statements: list[Filed]


class DocumentChange(BaseModel, extra="forbid"):
    """The statements that changed or went. A new one is forgotten once its part is undone."""

    repo: str | None
    name: str
    was: Excerpt
    now: Excerpt


class Aside(BaseModel, extra="forbid"):
    """What a request overwrote outside facts and pages."""

    marks: list[Mark] = []
    document: DocumentChange | None = None


class Member(BaseModel):
    id: str
    # The direct part of the request that it is, or lies within.
    branch: str
    kind: RequestKind
    status: RequestStatus
    undone_by: str | None
    before: Aside | None
    changes: int
    other_changes: bool

    @property
    def changed_something(self) -> bool:
        if self.changes or self.other_changes:
            return True
        aside = self.before or Aside()
        return bool(aside.marks or (aside.document and aside.document.was.statements))


@dataclass(frozen=True)
class Family:
    """A request with its parts to any depth, in the order in which they finished."""

    members: list[Member]

    @property
    def root(self) -> Member:
        return self.members[-1]

    @property
    def in_force(self) -> list[Member]:
        """One that failed before it did anything may yet be retried, so it is never undone."""
        return [
            one
            for one in self.members
            if one.undone_by is None and (one.status == "done" or one.changed_something)
        ]

    @property
    def ids(self) -> list[str]:
        return [one.id for one in self.in_force]

    @property
    def is_large(self) -> bool:
        return sum(one.changes for one in self.in_force) > CHANGES_A_COMMIT


def family(db: Connection, request_id: str) -> Family:
    return Family([Member(**row) for row in db.execute(_SQL["family"], {"id": request_id})])


def sender(db: Connection, request_id: str) -> tuple[RequestKind, str]:
    """The kind and actor of the request, or of the one that it is a part of."""
    [row] = db.execute(_SQL["sender"], [request_id])
    return row["kind"], row["actor"]


def check_undoable(undone: Family) -> None:
    root = undone.root
    if root.kind == "purge":
        raise Conflict(f"{root.id} is a purge, which keeps no copy of what it erased")
    if any(one.status in ("queued", "judging") for one in undone.members):
        raise Conflict(f"{root.id} has not finished; undo it once it has")
    if not any(one.changed_something for one in undone.in_force):
        if by := next(filter(None, (one.undone_by for one in reversed(undone.members))), None):
            raise Conflict(f"{root.id} is already undone, by {by}; undo that to bring it back")
        if root.kind == "import" and root.status == "done":
            raise Conflict(
                f"{root.id} added no facts of its own; to drop an archive, delete its wiki"
            )
        raise Conflict(f"{root.id} changed nothing, so there is nothing to undo")


def check_nothing_rests_on(db: Connection, undone: Family) -> None:
    for row in _about(db, "unrecorded", undone):
        raise Conflict(
            f"{undone.root.id} is from before WikiFact recorded what a request overwrites;"
            f" use `wikifact revert` or `wikifact retract` on its facts, such as {row['fact_id']}"
        )
    for row in _about(db, "resting", undone):
        raise _in_the_way(db, undone, row["request_id"], f"{row['deed']} {row['fact_id']}")


def _in_the_way(db: Connection, undone: Family, later_id: str, deed: str) -> Conflict:
    root = undone.root.id
    listed = requests.listed(db, [root, later_id])
    later, opening = listed.get(later_id), f"a later change rests on {root}:"
    if later is None:
        return Conflict(f"{opening} {later_id} {deed}; undo that first")
    if later.id == listed[root].id:
        return Conflict(f"{opening} {later_id} {deed}; undo that first, or all of {later.id}")
    alone = f", or only its part {later.part}" if later.part else ""
    return Conflict(f"{opening} {later.id} {deed}; undo that first{alone}")


def page_edit(db: Connection, wiki_id: int, undone: Family) -> Edit | None:
    """The edit that puts its pages back, if it changed any."""
    steps = []
    for row in db.execute(_SQL["pages"], [undone.ids]).fetchall():
        slug, earlier = row["slug"], row["earlier"]
        if row["sha"] != row["sha_now"]:
            raise _in_the_way(db, undone, row["changed_by"], f"changed the page {slug}")
        steps.append(Step(slug=slug, sha=row["sha"], content=earlier, delete=earlier is None))
    if not all(is_note(step.slug) for step in steps) and bindings.is_bound(db, wiki_id):
        raise Conflict("this wiki's pages change by pull request; use `wikifact pages revert`")
    # Lenient, or what has changed around a page could make an edit irreversible.
    return Edit(summary=f"Undo {undone.root.id}", changes=steps, lenient=True) if steps else None


def touched(db: Connection, undone: Family) -> list[str]:
    return [row["fact_id"] for row in _about(db, "touched", undone)]


def history(db: Connection, undone: Family, fact_ids: Collection[str]) -> dict[str, list[Change]]:
    """The changes to these facts since the request's first change to any."""
    found: dict[str, list[Change]] = {}
    for row in _about(db, "history", undone, facts=list(fact_ids)):
        before = None if row["before"] is None else _OVERWRITTEN.validate_python(row["before"])
        found.setdefault(row["fact_id"], []).append(Change(before, row["own"], row["foreign"]))
    return found


def refused_part(db: Connection, undo_id: str) -> str | None:
    row = db.execute(_SQL["refused_part"], [undo_id]).fetchone()
    return row["reason"] if row else None


def note_ingest(
    db: Connection, request_id: str, document: Document, last: Ingested, now: Ingested
) -> None:
    kept = set(now.statements)
    gone = {old.claim: old for old in last.statements if old not in kept}
    since = [new for new in now.statements if new.claim in gone]
    change = DocumentChange(
        repo=document.repo,
        name=document.name,
        was=Excerpt(observed_at=last.observed_at, statements=list(gone.values())),
        now=Excerpt(observed_at=now.observed_at, statements=since),
    )
    _set_aside(db, request_id, Aside(document=change))


def record(
    db: Connection, wiki_id: int, undone: Family, undo_id: str, reworded: Collection[Fact]
) -> None:
    """Give back all but facts and pages. Call it inside the writer's transaction, after those."""
    marks: dict[str, str | None] = dict.fromkeys(undone.ids, undo_id)
    aside = Aside()
    for member in reversed(undone.in_force):
        if member.before:
            marks |= {mark.id: mark.undone_by for mark in member.before.marks}
        if member.before and member.before.document:
            aside.document = _reverse_document(db, wiki_id, member.before.document)
    aside.marks = [Mark(**row) for row in db.execute(_SQL["marks"], [wiki_id, list(marks)])]
    rows = [Mark(id=mark.id, undone_by=marks[mark.id]) for mark in aside.marks]
    db.execute(_SQL["mark"], {"wiki": wiki_id, "marks": Jsonb(rows, to_json)})
    _set_aside(db, undo_id, aside)
    asked = _reverse_answers(db, {mark.id: mark.undone_by for mark in rows})
    for fact in reworded:
        _carry_over(db, fact)
    if asked:
        questions.bring_up_to_date(db, wiki_id, asked)


def _reverse_answers(db: Connection, marks: Mapping[str, str | None]) -> list[str]:
    """Return the facts that their questions are about."""
    back = [request for request, by in marks.items() if by is None]
    gone = [request for request, by in marks.items() if by]
    answered = db.execute(_SQL["answer_again"], [back]).fetchall()
    withdrawn = db.execute(_SQL["withdraw_answers"], [gone]).fetchall()
    for step in ("close_successors", "reopen") if withdrawn else ():
        db.execute(_SQL[step], {"ids": [row["id"] for row in withdrawn]})
    return [id_ for row in answered + withdrawn for id_ in (row["fact_id"], row["other_id"]) if id_]


def _carry_over(db: Connection, fact: Fact) -> None:
    """What readers and the judge said of a wording holds for the version that brings it back."""
    origin = fact.origin.version
    same = [one.version for one in fact.versions[:-1] if origin in (one.version, one.restores)]
    for step in ("carry_questions", "carry_pairs"):
        db.execute(_SQL[step], {"fact": fact.id, "version": fact.version, "same": same})


def _reverse_document(db: Connection, wiki_id: int, change: DocumentChange) -> DocumentChange:
    """Return the change that this is. What a later ingest has set stays."""
    key = sources.document_key(wiki_id, change.repo, change.name)
    for row in db.execute(_SQL["document"], key).fetchall():
        held = Excerpt(**row)
        was, now, kept = (
            {one.claim: one for one in excerpt.statements}
            for excerpt in (change.was, change.now, held)
        )
        for claim in was | now:
            if kept.get(claim) == now.get(claim):
                kept.pop(claim, None)
                kept |= {claim: was[claim]} if claim in was else {}
        dated = change.was if held.observed_at == change.now.observed_at else held
        values = {"observed_at": dated.observed_at, "statements": Jsonb([*kept.values()], to_json)}
        db.execute(_SQL["save_document"], key | values)
    return change.model_copy(update={"was": change.now, "now": change.was})


def _set_aside(db: Connection, request_id: str, aside: Aside) -> None:
    db.execute(_SQL["set_aside"], [Jsonb(aside, to_json), request_id])


def _about(db: Connection, name: str, undone: Family, **values: object) -> list[DictRow]:
    statement = _SQL[name].format(own=_SQL["own"], in_force=_SQL["in_force"])
    return db.execute(statement, {"ids": undone.ids, **values}, prepare=False).fetchall()
