"""The tables that make up a wiki, and how archives and purges read and write their rows as JSON.

A test fails when the schema has a table or a column that is not accounted for here.
"""

import secrets
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal, cast

from psycopg import sql
from psycopg.types.json import Jsonb
from pydantic_core import to_json

from wikifact.domain import limits
from wikifact.domain.evidence import Evidence
from wikifact.domain.requests import RequestKind, Verdict
from wikifact.domain.slugs import blob_sha
from wikifact.store import rows
from wikifact.store.database import Connection, identifiers, statements
from wikifact.store.facts import quote_digest
from wikifact.text.terms import query_terms

Values = dict[str, Any]

_SQL = statements("tables")


@dataclass(frozen=True)
class Table:
    name: str
    row: type[rows.Row]
    # Its statement in sql/tables.sql that picks one wiki's rows.
    owner: Literal["wiki", "fact", "request", "alias", "name"]
    key: tuple[str, ...]
    # People's own words, in which an import maps no id.
    quoted: tuple[str, ...] = ()
    # Other columns that can hold a caller's text.
    composed: tuple[str, ...] = ()
    # Slugs and the like, which must stay valid and distinct when they are purged.
    names: tuple[str, ...] = ()
    # Columns that no archive holds: numbered by the database, or worked out by `derive`.
    unarchived: tuple[str, ...] = ()
    derive: Callable[[Values], Values] = lambda _: {}
    # Digests of the row's text that cannot be worked out again.
    digests: tuple[str, ...] = ()
    order: tuple[str, ...] = ()
    archived_as: str = ""
    # What its ids start with, if they are unique across wikis.
    id_prefix: str = ""

    @property
    def texts(self) -> tuple[str, ...]:
        return self.quoted + self.composed + self.names

    @property
    def label(self) -> str:
        return self.archived_as or self.name


# A mask can be longer than what it hides, and evidence past its limits cannot be read.
_ROOM = {"text": limits.QUOTE_CHARS, "ref": limits.REF_CHARS, "context": limits.CONTEXT_CHARS}
_ROOM |= dict.fromkeys(("repo", "branch", "commit", "symbol"), limits.LABEL_CHARS)


def _fitted(piece: Values) -> Values:
    return {name: piece[name][:chars] for name, chars in _ROOM.items() if piece.get(name)}


def _of_evidence(row: Values) -> Values:
    fitted = {name: row[name] for name in _ROOM} | _fitted(row)
    digest = quote_digest(Evidence.model_construct(kind="file", ref="", text=fitted["text"]))
    return {**fitted, "quote_digest": f"\\x{digest.hex()}"}


def _of_state(row: Values) -> Values:
    if pieces := (row["before"] or {}).get("evidence"):
        return {"before": row["before"] | {"evidence": [one | _fitted(one) for one in pieces]}}
    return {}


def _of_gap(row: Values) -> Values:
    return {"terms": query_terms(row["query"]), "model": None, "embedding": None}


def _of_page(row: Values) -> Values:
    return {"sha": None if row["source"] is None else blob_sha(row["source"])}


# In the order of an archive: whatever a row refers to in another table comes before it.
TABLES = (
    Table(
        "facts",
        rows.Fact,
        "wiki",
        id_prefix="f_",
        key=("id",),
        order=("seq",),
        quoted=("text", "source", "conversations", "scope"),
        composed=("reason", "doubts", "open_change"),
        unarchived=("seq",),
    ),
    Table(
        "versions",
        rows.Version,
        "fact",
        key=("fact_id", "version"),
        order=("created_at",),
        quoted=("text", "learned_from"),
    ),
    Table(
        "states",
        rows.State,
        "fact",
        key=("fact_id", "id"),
        order=("id",),
        quoted=("source",),
        composed=("reason", "before"),
        unarchived=("id",),
        derive=_of_state,
    ),
    Table(
        "evidence",
        rows.Evidence,
        "fact",
        key=("fact_id", "position"),
        quoted=(
            "ref",
            "text",
            "repo",
            "branch",
            "commit",
            "now_reads",
            "now_at",
            "leads",
            "fingerprint",
            "change",
            "verified_commit",
            "symbol",
            "context",
        ),
        unarchived=("quote_digest",),
        derive=_of_evidence,
    ),
    Table(
        "dependencies",
        rows.Dependency,
        "fact",
        key=("fact_id", "premise_id"),
        quoted=("premise_text",),
    ),
    # The rest of this table is made from the versions.
    Table(
        "entries",
        rows.Alias,
        "alias",
        archived_as="aliases",
        key=("id",),
        quoted=("text",),
        unarchived=("id", "version", "terms", "live"),
        derive=lambda _: {"terms": [], "live": False},
    ),
    Table(
        "distinct_pairs",
        rows.DistinctPair,
        "fact",
        key=("fact_id", "version", "other_id", "other_version"),
    ),
    Table("served_facts", rows.ServedFact, "fact", key=("fact_id",)),
    Table("served_days", rows.ServedDay, "wiki", key=("wiki_id", "day", "route")),
    Table("wiki_options", rows.Options, "wiki", key=("wiki_id",), names=("repository", "folder")),
    Table(
        "checkouts",
        rows.Checkout,
        "name",
        key=("id",),
        quoted=("repo", "names", "web"),
        unarchived=("id", "wiki", "reach"),
    ),
    Table(
        "pages",
        rows.PageRow,
        "wiki",
        key=("wiki_id", "slug"),
        quoted=("actor",),
        composed=("source",),
        names=("slug",),
        unarchived=("sha",),
        derive=_of_page,
    ),
    Table(
        "page_versions",
        rows.PageVersion,
        "wiki",
        key=("wiki_id", "slug", "version"),
        quoted=("actor",),
        composed=("source", "title", "summary"),
        names=("slug",),
        unarchived=("sha",),
        derive=_of_page,
    ),
    Table(
        "page_conflicts",
        rows.Conflict,
        "wiki",
        id_prefix="c_",
        key=("id",),
        order=("created_at",),
        quoted=("source", "actor", "settled_by"),
        composed=("section", "existing", "incoming"),
        names=("page",),
    ),
    Table("page_sources", rows.Source, "wiki", key=("wiki_id", "name"), names=("name",)),
    Table(
        "requests",
        rows.Request,
        "wiki",
        id_prefix="r_",
        key=("id",),
        order=("turn", "position"),
        composed=("payload", "masked", "reason", "actor", "before"),
        # Progress counts in the numbers of the old database, so a cleanup under way starts again.
        unarchived=("turn", "progress"),
        digests=("key_digest",),
    ),
    Table(
        "questions",
        rows.Question,
        "wiki",
        id_prefix="q_",
        key=("id",),
        order=("seq",),
        quoted=("answered_by",),
        composed=("shown",),
        unarchived=("seq",),
    ),
    Table(
        "traces",
        rows.Trace,
        "request",
        key=("request_id", "id"),
        order=("id",),
        composed=("entry",),
        unarchived=("id",),
    ),
    Table(
        "model_calls",
        rows.ModelCall,
        "request",
        key=("request_id", "id"),
        order=("id",),
        unarchived=("id", "imported"),
        derive=lambda _: {"imported": True},
    ),
    Table(
        "documents",
        rows.Document,
        "wiki",
        key=("wiki_id", "identity"),
        quoted=("name", "batch"),
        composed=("statements",),
    ),
    Table(
        "synced_files",
        rows.SyncedFile,
        "wiki",
        key=("wiki_id", "repo", "name"),
        quoted=("taken", "written", "commit"),
        names=("repo", "name"),
    ),
    Table(
        "gaps",
        rows.Gap,
        "wiki",
        id_prefix="g_",
        key=("id",),
        order=("first_asked_at",),
        quoted=("query", "rewordings", "closed_by"),
        names=("closed_with_page",),
        unarchived=("terms", "model", "embedding"),
        derive=_of_gap,
    ),
    Table(
        "drafts",
        rows.Draft,
        "wiki",
        id_prefix="d_",
        key=("id",),
        order=("created_at",),
        quoted=("text", "quote", "learned_from", "decided_by"),
        names=("page",),
        digests=("digest",),
    ),
)

# Made again from the tables above.
DERIVED = frozenset(
    {"term_counts", "vectors", "unembedded", "page_cards", "page_terms", "page_verdicts"}
)
# Only a backup holds these. A binding lends the operator's GitHub token, so no archive brings one.
INSTALLATION = frozenset({"wikis", "former_names", "tokens", "bindings", "migrations"})


def read(db: Connection, table: Table, wiki_id: int, columns: Iterable[str]) -> Iterator[str]:
    """One row at a time. The connection is busy until the last."""
    order = identifiers(dict.fromkeys([*table.order, *table.key]))
    statement = _statement("read", table, columns, order=order)
    with db.cursor().copy(statement, {"wiki": wiki_id}) as copy:
        for (row,) in copy.rows():
            yield row


def has_rows(db: Connection, table: Table, wiki_id: int) -> bool:
    return db.execute(_statement("any_row", table), {"wiki": wiki_id}).rowcount > 0


def insert(db: Connection, table: Table, wiki_id: int, rows: Sequence[Values]) -> None:
    home: Values = {"wiki_id": wiki_id} if table.owner in ("wiki", "alias") else {}
    if table.owner == "name":
        # No token's reach until `wikis.adopt_checkouts` gives it the importer's.
        home = next(db.execute(_SQL["name"], [wiki_id])) | {"reach": []}
    whole = [row | table.derive(row) | home for row in rows]
    db.execute(_statement("insert", table, whole[0]), {"rows": Jsonb(whole, to_json)})


def hold(db: Connection, table: Table, key: Values, columns: Iterable[str]) -> Values | None:
    """The row as it is now, locked until the transaction ends."""
    found = db.execute(_statement("hold_row", table, columns), {"key": Jsonb(key)}).fetchone()
    return found["held"] if found else None


def update(db: Connection, table: Table, key: Values, row: Values) -> None:
    db.execute(_statement("update_row", table, row), {"key": Jsonb(key), "row": Jsonb(row)})


def taken(db: Connection, table: Table, wiki_id: int, ids: list[str]) -> list[str]:
    """Those of the ids that another wiki has."""
    found = db.execute(_statement("taken", table), {"wiki": wiki_id, "ids": ids}, prepare=False)
    return [row["id"] for row in found]


@contextmanager
def in_writers_place(db: Connection, wiki_id: int) -> Iterator[None]:
    """A transaction that makes the worker wait, and then drop the step that it had begun."""
    with db.transaction():
        db.execute(_SQL["latest_rows"])
        db.execute(_SQL["take_writers_place"], [wiki_id])
        db.execute(_SQL["spare_attempt"], [wiki_id])
        yield


def record(
    db: Connection, wiki_id: int, request_id: str, kind: RequestKind, actor: str, verdict: Verdict
) -> None:
    """A request that is already decided. The worker finishes it by making its vectors."""
    values = {"id": request_id, "wiki": wiki_id, "kind": kind, "actor": actor}
    decided = {"outcome": verdict.outcome, "reason": verdict.reason, "fact_ids": verdict.fact_ids}
    db.execute(_SQL["record"], {**values, **decided, "background": kind == "import"})


@contextmanager
def one_snapshot(db: Connection) -> Iterator[None]:
    with db.transaction():
        db.execute(_SQL["one_snapshot"])
        yield


def created_at(db: Connection, wiki_id: int) -> datetime:
    return cast(datetime, next(db.execute(_SQL["created_at"], [wiki_id]))["created_at"])


def promised_ids(db: Connection) -> set[str]:
    return {row["id"] for row in db.execute(_SQL["promised"])}


def begin_load(db: Connection, wiki_id: int, created_at: datetime) -> None:
    """Takes the writer's place, and puts off the checks of references until `check_references`."""
    db.execute(_SQL["for_bulk"])
    db.execute(_SQL["adopt"], {"wiki": wiki_id, "created_at": created_at})
    db.execute(_SQL["take_writers_place"], [wiki_id])


def check_references(db: Connection) -> None:
    db.execute(_SQL["check_references"])


def finish_load(db: Connection, wiki_id: int) -> None:
    db.execute(_SQL["share_turns"], [wiki_id])
    db.execute(_SQL["drop_repeated_calls"], [wiki_id])


def drop_page_index(db: Connection, wiki_id: int) -> None:
    db.execute(_SQL["drop_page_index"], {"wiki": wiki_id})


def unbind(db: Connection, wiki_id: int) -> bool:
    return db.execute(_SQL["unbind"], [wiki_id]).rowcount > 0


def forget_documents(db: Connection, wiki_id: int) -> None:
    db.execute(_SQL["forget_documents"], [wiki_id])


def forget_identity(db: Connection, wiki_id: int, identity: bytes) -> None:
    values = {"wiki": wiki_id, "identity": identity, "random": secrets.token_bytes(32)}
    db.execute(_SQL["forget_identity"], values)


def _statement(
    name: str, table: Table, columns: Iterable[str] = (), **more: sql.Composable
) -> sql.Composed:
    return sql.SQL(_SQL[name]).format(
        table=sql.Identifier(table.name),
        owned=sql.SQL(_SQL[f"of_{table.owner}"]),
        columns=identifiers(columns),
        key=identifiers(table.key),
        **more,
    )
