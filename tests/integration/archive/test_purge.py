"""A purged text is in no column, digest, index or log, and the wiki goes on working."""

import hashlib
import json
import logging
import random
import unicodedata
from itertools import count

import psycopg
import pytest

import storage
from churn import fill_every_table
from integration.worker.test_invariants import CoinJudge
from rig import Rig, quote, said
from token_rig import as_owner
from wikifact import service
from wikifact.domain import limits
from wikifact.domain.access import Caller
from wikifact.domain.archives import Purge
from wikifact.domain.pages import Batch, PageListing, PageSearch
from wikifact.errors import Forbidden
from wikifact.store import bindings, wikis
from wikifact.store.checks import violations
from wikifact.store.tables import DERIVED, INSTALLATION, TABLES
from wikifact.store.writer import Fenced, Writer
from wikifact.text.terms import index_terms
from wikifact.usecases import archives, pages, search
from wikifact.usecases.wikis import delete_wiki

_names = count()
# Columns of text that hold an id, a fixed word or a digest, and never what a caller wrote.
FIXED = {
    *("id", "fact_id", "request_id", "parent_id", "premise_id", "other_id", "replaced_by"),
    *("rivals", "fact_ids", "closed_with", "status", "state", "kind", "cause", "outcome"),
    *("target", "decision", "kept", "synthesis", "model", "question", "salt", "denied"),
    *("nearest", "choice", "undone_by", "remotes", "place", "earlier", "roots", "route"),
}


@pytest.fixture
def wiki(backing, database, tmp_path):
    settings = backing.model_copy(update={"home": tmp_path})
    with service.open_redis(backing) as redis:
        rig = Rig(settings, database, redis, CoinJudge(random.Random(1)), f"purged-{next(_names)}")
        yield rig.without_embedder()
    rig.sql("DELETE FROM wikis WHERE name LIKE %s", f"{rig.wiki}%")


def purge(rig, text, context=None, **more):
    return archives.purge(context or rig.context, rig.wiki, Purge(text=text, **more))


def places(rig, *needles):
    with rig.database.connect() as db:
        return storage.places_holding(db, *needles)


def test_every_column_of_text_is_purged_or_cannot_hold_a_callers_words(database):
    with database.connect() as db:
        schema = storage.columns(db)
    covered = {table.name: {*table.texts, *table.unarchived} for table in TABLES}
    assert [
        one
        for one in schema
        if one["type"].lstrip("_") in ("text", "varchar", "json", "jsonb", "tsvector")
        and one["table"] not in DERIVED | INSTALLATION
        and one["column"] not in covered[one["table"]] | FIXED
    ] == []


def test_no_column_of_any_table_keeps_the_text_or_a_digest_of_it(wiki):
    word = "quixotrak"
    fact = fill_every_table(wiki, word)
    wiki.file(f"The {word} shelf has 1 slots.", said(word))
    declared = {f"{table.name}.{name}" for table in TABLES for name in table.texts}
    assert declared <= places(wiki, word)
    [home] = wiki.sql("SELECT id FROM wikis WHERE name = %s", wiki.wiki)
    with wiki.database.connect() as db:
        bindings.bind(db, home["id"])
        bound = bindings.find(db, home["id"])
        for page in bindings.pages(db, home["id"]):
            bound.agree(page.slug, page.sha, page.sha)
        bindings.save(db, bound)
    digests = wiki.sql(
        """SELECT encode(digest, 'hex') AS hex FROM (
               SELECT digest FROM drafts WHERE wiki_id = %s
               UNION SELECT unnest(ARRAY[digest, identity]) FROM documents WHERE wiki_id = %s
               UNION SELECT quote_digest FROM evidence WHERE text LIKE %s) digests
           UNION SELECT sha FROM page_versions WHERE wiki_id = %s""",
        *(home["id"], home["id"], f"%{word}%", home["id"]),
    )
    traces = [
        word,
        bound.place,
        *bound.agreed,
        *map(str, index_terms(home["id"], word)),
        *(row["hex"] for row in digests),
        hashlib.sha256(word.encode()).hexdigest(),
    ]
    assert {"term_counts.term", "traces.entry", "pages.sha"} <= places(wiki, *traces[1:])

    wiki.sql("ANALYZE")
    sampled = "SELECT tablename, attname FROM pg_stats s WHERE s::text LIKE %s"
    assert wiki.sql(sampled, f"%{word}%")

    dry = purge(wiki, word, dry_run=True)
    assert declared <= places(wiki, word)
    done = purge(wiki, word)

    assert places(wiki, *traces) == set()
    assert wiki.sql(sampled, f"%{word}%") == []
    assert (done.rows.keys(), done.fact_ids) == (dry.rows.keys(), dry.fact_ids)
    assert wiki.fact(fact).text == "The [secret] pool has 9 slots."
    assert done.unbound
    assert wiki.fact(fact).aliases == ["size of [secret]"]
    assert wiki.found(word, history=True) == []
    assert search.search_pages(wiki.context, wiki.wiki, PageSearch(q="owner")).hits
    record = wiki.finish(done.request)
    assert (record.kind, record.status, record.actor) == ("purge", "done", "local")
    open_or_failed = "SELECT id FROM requests WHERE wiki_id = %s AND status <> 'done'"
    assert wiki.sql(open_or_failed, home["id"]) == []
    with wiki.database.connect() as db:
        assert violations(db, home["id"]) == []
    assert purge(wiki, word).rows == {}


@pytest.mark.usefixtures("_embedder")
def test_vectors_of_the_text_go_and_new_ones_follow(backing, database):
    with service.open_redis(backing) as redis:
        rig = Rig(backing, database, redis, None, "purged-vectors")
        leaky, other = rig.load("Ask Wilhelmina about the billing outage.", "Shelf 1 is blue.")

        def vectors():
            found = rig.sql(
                "SELECT fact_id, embedding::text FROM vectors JOIN entries ON id = entry_id"
                " WHERE fact_id = ANY(%s)",
                [leaky, other],
            )
            return {row["fact_id"]: row["embedding"] for row in found}

        before = vectors()
        done = purge(rig, "wilhelmina")
        assert vectors() == {other: before[other]}
        rig.finish(done.request)
        assert vectors()[leaky] != before[leaky]
        delete_wiki(rig.context, rig.wiki)


def test_it_is_found_in_any_case_spacing_and_composition_but_only_in_this_wiki(wiki):
    other = wiki.beside("-b").without_embedder()
    other.load("Renée O'Hara owns it.")
    spellings = ["RENÉE O'HARA", "renée-o'hara", unicodedata.normalize("NFD", "Renée O'Hara")]
    ids = wiki.load(
        *(f"Ask {name} first." for name in spellings),
        {"text": "Renée owns it.", "evidence": [quote("# Renée\n  O'Hara\nowner = 1")]},
    )
    purge(wiki, "Renée O'Hara\n")
    assert wiki.texts() == ["Ask [secret] first."] * 3 + ["Renée owns it."]
    assert wiki.fact(ids[-1]).evidence[0].text == "# [secret]\nowner = 1"
    assert other.texts() == ["Renée O'Hara owns it."]


def test_a_text_that_is_also_one_of_our_words_or_part_of_an_id_breaks_nothing(wiki):
    long = "file" + "x" * (limits.QUOTE_CHARS - 4)
    [fact] = wiki.load({"text": "The file pool has 1 slots.", "evidence": [quote(long)]})
    waiting = wiki.file("The b pool has 2 slots.", quote("b = 2"), corrects=fact)
    for text in ("file", fact[4:10], "secret"):
        purge(wiki, text)
    assert wiki.fact(fact).text == "The [secret] pool has 1 slots."
    assert wiki.finish(waiting).status == "done"


def test_pages_whose_slugs_differ_only_in_the_text_stay_apart(wiki):
    slugs = ["people/ada-byron", "people/ada_byron"]
    changes = [{"slug": slug, "content": f"# Page {n}\n"} for n, slug in enumerate(slugs)]
    wiki.finish(
        pages.edit(
            wiki.context, wiki.wiki, Batch(summary="Add", changes=changes, lenient=True)
        ).request
    )
    purge(wiki, "Ada Byron")
    listed = [page.slug for page in pages.listing(wiki.context, wiki.wiki, PageListing()).pages]
    assert [slug[:14] for slug in set(listed)] == ["people/purged-"] * 2


def test_a_worker_that_read_the_text_earlier_commits_nothing(wiki):
    wiki.load("Ask Bartholomew first.")
    with wiki.database.connect() as db:
        writer, before = Writer.take_over(db, wiki.wiki), wikis.find(db, wiki.wiki)
        purge(wiki, "Bartholomew")
        with pytest.raises(Fenced):
            writer.commit(lambda: None)
        assert wikis.find(db, wiki.wiki).revision > before.revision


def test_the_text_is_not_sent_to_postgres_logged_or_repeated(wiki, caplog, monkeypatch):
    wiki.load("Ask Peregrine first.")
    caplog.set_level(logging.DEBUG)
    sent, execute = [], psycopg.Cursor.execute

    def spy(cursor, query, values=None, **more):
        given = values.values() if isinstance(values, dict) else values or ()
        sent.append(repr([query, *(getattr(value, "obj", value) for value in given)]))
        return execute(cursor, query, values, **more)

    monkeypatch.setattr(psycopg.Cursor, "execute", spy)
    with as_owner(wiki.context, base_url="http://localhost/api/v1/wikis/") as http:
        reply = http.post(f"{wiki.wiki}/purge", json={"text": "peregrine"})
        short = http.post(f"{wiki.wiki}/purge", json={"text": " a "})
    assert reply.json()["rows"]["versions"] == 1
    assert "Ask [secret] first." in "".join(sent)
    assert "peregrine" not in (reply.text + caplog.text + "".join(sent)).lower()
    assert (short.status_code, "too short" in short.text) == (422, True)


def test_the_logs_are_overwritten_in_place_but_only_for_an_admin_of_all_wikis(wiki, tmp_path):
    wiki.load("Shelf 1 is blue.")
    (tmp_path / "logs").mkdir()
    text, old = 'Zoë "Z"\nQuill', tmp_path / "logs" / "postgres.log.1"
    old.write_bytes(b"\xff " + text.encode())
    with (log := tmp_path / "logs" / "worker.log").open("a", buffering=1) as service_output:
        print(json.dumps({"message": text}, ensure_ascii=False), file=service_output)
        scoped = wiki.context.acting_as(Caller("a", "admin", frozenset({wiki.wiki})))
        assert purge(wiki, text, scoped).log_hits is None
        assert purge(wiki, text).log_hits == 2
        print(json.dumps({"message": "later"}), file=service_output)
    assert [json.loads(line)["message"].strip("*") for line in log.read_text().splitlines()] == [
        "",
        "later",
    ]
    assert old.read_bytes().rstrip(b"*") == b"\xff "
    with pytest.raises(Forbidden):
        purge(wiki, text, wiki.context.acting_as(Caller("w", "write")))
