"""The tables that make up a wiki. Export, import and purge all work from this list.

A test fails when the schema has a table or a column that is not accounted for here.
"""

from wikifact.archive import rows
from wikifact.domain import limits
from wikifact.domain.evidence import Evidence
from wikifact.domain.slugs import blob_sha
from wikifact.store.facts import quote_digest
from wikifact.store.tables import Table, Values
from wikifact.text.terms import query_terms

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
        quoted=("text", "source", "conversations"),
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
    Table("wiki_options", rows.Options, "wiki", key=("wiki_id",), names=("repository", "folder")),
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
INSTALLATION = frozenset({"wikis", "tokens", "bindings", "migrations"})
