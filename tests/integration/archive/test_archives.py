"""A wiki goes out as JSON Lines and comes back whole, or not at all."""

import json
import re
from io import BytesIO
from itertools import count
from pathlib import Path

import pytest

import storage
from churn import churned, fill_every_table
from rig import Rig, quote, said
from wikifact.domain.access import Caller
from wikifact.domain.ids import ID_PATTERN
from wikifact.domain.inputs import Import, Retraction
from wikifact.domain.pages import PageSearch, Reading
from wikifact.errors import Conflict, Forbidden, InvalidInput
from wikifact.store import wikis
from wikifact.store.checks import violations
from wikifact.store.tables import DERIVED, INSTALLATION, TABLES
from wikifact.usecases import archives, facts, pages, requests, search
from wikifact.usecases.facts import get_fact
from wikifact.usecases.requests import get_request, undo
from wikifact.usecases.wikis import delete_wiki, list_wikis

FORMAT_1 = Path(__file__).parents[2] / "fixtures" / "archive-1.jsonl"
ANY_ID = re.compile(r"\b[cdfgqr]_[0-9a-z]{12}\b")
_names = count()


@pytest.fixture(scope="module")
def original(backing, database):
    rig = churned(backing, database, "archived", seed=3, requests=15)
    fill_every_table(rig, "zanzibar")
    yield rig
    delete_wiki(rig.context, rig.wiki)


@pytest.fixture
def empty(original):
    name = f"copy-{next(_names)}"
    rig = Rig(original.settings, original.database, original.redis, original.real_judge, name)
    yield rig
    rig.sql("DELETE FROM wikis WHERE name LIKE %s", f"{name}%")


def exported(rig):
    archives.export(rig.context, rig.wiki, file := BytesIO())
    return file.getvalue()


def load(rig, archive):
    return archives.import_archive(rig.context, rig.wiki, BytesIO(archive))


def rows(archive, without=None):
    lines = map(json.loads, archive.splitlines()[1:-1])
    return [line for line in lines if line["row"].get("id", "") != without]


def without_ids(lines):
    return sorted(ANY_ID.sub("ID", json.dumps(line, sort_keys=True)) for line in lines)


def packed(archive, change):
    """The archive after `change(table, row)` has edited its rows in place."""
    header, *_, end = archive.splitlines()
    lines = rows(archive)
    for line in lines:
        change(line["table"], line["row"])
    return b"\n".join([header, *(json.dumps(line).encode() for line in lines), end])


def assert_sound(rig):
    with rig.database.connect() as db:
        assert violations(db, wikis.find(db, rig.wiki).id) == []


def test_every_table_and_column_is_archived_or_declared_to_be_derived(database):
    with database.connect() as db:
        schema = {(one["table"], one["column"]) for one in storage.columns(db)}
    accounted = {
        (table.name, column)
        for table in TABLES
        for column in (*table.row.model_fields, *table.unarchived, "wiki_id")
    }
    assert {pair for pair in schema - accounted if pair[0] not in DERIVED | INSTALLATION} == set()
    assert {pair for pair in accounted - schema if pair[1] != "wiki_id"} == set()
    assert {table for table, _ in schema} >= DERIVED | INSTALLATION


def test_a_deleted_wiki_comes_back_row_for_row(backing, database):
    rig = churned(backing, database, "round-trip", seed=5, requests=15)
    fact = fill_every_table(rig, "timbuktu")
    archive, before = exported(rig), rig.fact(fact)
    assert json.loads(archive.splitlines()[-1])["end"].keys() == {t.label for t in TABLES}
    found = [rig.found(query, history=True) for query in ("pool slots", "size of timbuktu")]
    delete_wiki(rig.context, rig.wiki)

    done = load(rig, archive)
    assert rig.finish(done.request).status == "done"
    assert done.renamed == 0
    assert rows(exported(rig), without=done.request.id) == rows(archive)
    assert rig.fact(fact) == before
    assert [rig.found(q, history=True) for q in ("pool slots", "size of timbuktu")] == found
    assert (
        search.search_pages(rig.context, rig.wiki, PageSearch(q="owner")).hits[0].slug
        == "pools/timbuktu"
    )
    assert_sound(rig)
    delete_wiki(rig.context, rig.wiki)


def test_a_copy_beside_its_original_shares_no_id_and_works_on_its_own(original, empty):
    archive = exported(original)
    done = load(empty, archive)
    copy = exported(empty)

    old_ids, new_ids = (set(ANY_ID.findall(one.decode())) for one in (archive, copy))
    assert old_ids.isdisjoint(new_ids)
    assert len(new_ids) == len(old_ids) + 1
    assert done.renamed == sum("id" in line["row"] for line in rows(archive))
    assert without_ids(rows(copy, without=done.request.id)) == without_ids(rows(archive))
    page = pages.read(empty.context, empty.wiki, Reading(page="pools/zanzibar"))
    assert "zanzibar" in empty.fact(re.search(ID_PATTERN, page.source)[0]).text
    assert empty.submit("The z pool has 1 slots.", said("The z pool has 1 slots.")).finished
    assert_sound(empty)
    assert rows(exported(original)) == rows(archive)


def test_a_copy_undoes_what_was_done_in_its_original(empty):
    rig = empty.without_embedder()
    premise, _ = rig.load(
        {"key": "p", "text": "Shelf 1 is blue.", "evidence": [quote("blue")]},
        {"text": "Blue paint was used.", "rests_on": ["p"]},
    )
    retraction = rig.finish(facts.retract(rig.context, rig.wiki, premise, Retraction(reason="No.")))
    rig.finish(undo(rig.context, rig.wiki, retraction.id))
    copy = empty.beside("-b").without_embedder()
    load(copy, exported(rig))
    copy.work()

    *_, undone, _ = (line["row"] for line in rows(exported(copy)) if line["table"] == "requests")
    copy.finish(undo(copy.context, copy.wiki, undone["id"]))
    assert (copy.texts(), copy.texts("doubted")) == ([], ["Blue paint was used."])
    assert len(rig.texts()) == 2
    assert requests.get_request(rig.context, rig.wiki, retraction.id).undone_by
    assert_sound(copy)


def test_requests_that_were_waiting_are_judged_in_each_wiki_apart(empty):
    waiting = facts.import_facts(
        empty.context, empty.wiki, Import(facts=[{"text": "Shelf 1 is blue."}])
    )
    copy = empty.beside("-b").without_embedder()
    load(copy, exported(empty))
    copy.work()
    empty.work()

    assert empty.texts() == copy.texts() == ["Shelf 1 is blue."]
    assert empty.search("shelf").hits[0].id == waiting.fact_ids[0]
    assert copy.search("shelf").hits[0].id != waiting.fact_ids[0]


def test_an_export_is_of_one_moment(empty):
    empty.load("Shelf 1 is blue.")

    class Interrupted(BytesIO):
        def write(self, line):
            if b'"table":"facts"' in line:
                empty.load("Shelf 2 is red.")
            return super().write(line)

    archives.export(empty.context, empty.wiki, file := Interrupted())
    assert b"Shelf 2" not in file.getvalue()
    assert len(empty.texts()) == 2


def test_an_archive_of_format_1_still_opens(empty):
    done = load(empty, FORMAT_1.read_bytes())
    assert done.rows == json.loads(FORMAT_1.read_bytes().splitlines()[-1])["end"]
    assert "The harbour pool has 9 slots." in empty.found("size of harbour")
    for line in rows(exported(empty)):
        read = {"facts": get_fact, "requests": get_request}.get(line["table"])
        assert read is None or read(empty.context, empty.wiki, line["row"]["id"])
    assert (
        "Ask harbour."
        in pages.read(empty.context, empty.wiki, Reading(page="pools/harbour")).source
    )
    assert_sound(empty)


def test_crlf_a_byte_order_mark_and_blank_lines_change_nothing(original, empty):
    archive = exported(original)
    done = load(empty, b"\xef\xbb\xbf\r\n" + archive.replace(b"\n", b"\r\n\r\n"))
    assert without_ids(rows(exported(empty), done.request.id)) == without_ids(rows(archive))


def edit(table, **values):
    return lambda archive: packed(archive, lambda name, row: name == table and row.update(values))


FAULTS = {
    "cut off: it stops at line": lambda archive: archive[: archive.rindex(b'{"end"')],
    "cut off in the middle of line": lambda archive: archive[: archive.rindex(b'"created_at')],
    "format 3, newer than": lambda archive: archive.replace(b'"version":2', b'"version":3', 1),
    "1 row of gaps, and it holds 0": lambda a: re.sub(rb'\{"table":"gaps".*\n', b"", a),
    "after the archive's end": lambda archive: archive * 2,
    "not the header": lambda archive: archive.partition(b"\n")[2],
    "is empty": lambda _: b"\n",
    "not UTF-8": lambda archive: archive.decode().encode("utf-16"),
    "no row of a table": lambda archive: archive.replace(b'"table":"gaps"', b'"table":"tokens"'),
    r"line \d+ \(evidence\): kind": edit("evidence", kind="rumour"),
    r"line \d+ \(pages\): slug": edit("pages", slug="../x"),
    r"line \d+ \(states\): .*before": edit("states", before={"evidence": [{"state": "x"}]}),
    "unknown argument wiki_id": edit("facts", wiki_id=1),
    "not that of their last version": edit("facts", text="Other words."),
    "states from line .* is not present": edit("states", fact_id="f_000000000000"),
    "drafts from line .* cannot be stored": edit("drafts", text="a\0b"),
    "gaps from line .* out of range": edit("gaps", count=10**30),
}


@pytest.mark.parametrize("message", FAULTS)
def test_a_faulty_archive_is_named_as_such_and_leaves_nothing(original, empty, message):
    with pytest.raises(InvalidInput, match=message):
        load(empty, FAULTS[message](exported(original)))
    assert empty.wiki not in [wiki.name for wiki in list_wikis(empty.context).wikis]


def test_a_wiki_that_holds_anything_is_never_written_over(original, empty):
    empty.file("The z pool has 1 slots.", said("z"))
    before = rows(exported(empty))
    with pytest.raises(Conflict, match="already holds data"):
        load(empty, exported(original))
    assert rows(exported(empty)) == before


def test_an_archive_cannot_add_to_a_fact_of_another_wiki(original, empty):
    other = empty.beside("-other").without_embedder()
    [theirs] = other.load("Shelf 1 is blue.")
    with pytest.raises(InvalidInput, match="is not present"):
        load(empty, edit("aliases", fact_id=theirs)(exported(original)))
    assert other.fact(theirs).aliases == []


def test_a_secret_that_was_put_into_an_archive_is_masked(original, empty):
    token = "ghp_" + "a1B2c3D4e5F6" * 3
    load(empty, exported(original).replace(b"zanzibar = 10", f"token = {token}".encode()))
    assert b"token = [secret]" in exported(empty)
    assert token.encode() not in exported(empty)


def test_only_the_wikis_own_admin_exports_or_imports(original, empty):
    for caller in (Caller("w", "write"), Caller("a", "admin", frozenset({"elsewhere"}))):
        with pytest.raises(Forbidden):
            archives.export(original.context.acting_as(caller), original.wiki, BytesIO())
        with pytest.raises(Forbidden):
            archives.import_archive(empty.context.acting_as(caller), empty.wiki, BytesIO())
