"""Hybrid search on real PostgreSQL with the real embedder."""

from functools import partial
from string import ascii_lowercase
from types import SimpleNamespace

import anyio
import pytest

from rig import quote, said, wait_until
from wikifact import render
from wikifact.domain.fields import now
from wikifact.domain.inputs import LongSearch, Search
from wikifact.search import hybrid
from wikifact.store import candidates, vector_indexes, wikis
from wikifact.usecases.search import search_facts
from wikifact.usecases.wikis import delete_wiki
from wikifact_gateway.tools import facts as tools
from wikifact_worker.fact_edits import MAX_ALIASES

LITERALS = {
    "凌晨": "缓存每天凌晨清空",
    "кэш": "Кэш очищается ночью",
    "status: done": "A finished job logs status: done to its file.",
    "C#": "The desktop client is written in C#.",
    "C++": "The renderer is written in C++.",
    "retry OR": "The policy is retry OR drop, never both.",
    "@scope/pkg": "The UI kit is published as @scope/pkg.",
    "-rf": "The clean script runs rm -rf on the build folder.",
    '"': 'Names holding a " are refused.',
    "search_index.py": "Ranking lives in src/wiki/search_index.py.",
    "100%": "Coverage must stay at 100% in the core.",
    "'; DROP TABLE facts; --": "The fuzz list holds '; DROP TABLE facts; -- as one case.",
}
DECOYS = [
    "The status page is done by the platform team.",
    "The firmware is written in C.",
    "A retry waits one second or two.",
    "Each pkg has its own scope.",
    "The RF module is optional.",
    "The search index is rebuilt by a Python script.",
]


@pytest.mark.parametrize("vectors", [True, False])
def test_literal_matches_come_first_in_any_script(rig, vectors):
    rig.load(*DECOYS, *LITERALS.values())
    searcher = rig if vectors else rig.without_embedder()
    assert {query: searcher.found(query)[0] for query in LITERALS} == LITERALS


def test_search_says_when_it_has_only_keywords(rig):
    rig.load("Billing uses Postgres.")
    result = rig.without_embedder().search("billing")
    assert (result.keyword_only, len(result.hits)) == (True, 1)
    assert "Keyword search only" in result.notice
    assert rig.search("billing").notice is None


def test_a_question_finds_a_fact_with_no_word_in_common(rig):
    rig.load("Automobiles are prohibited on the campus.", *DECOYS)
    assert rig.found("can I bring my car")[0] == "Automobiles are prohibited on the campus."


def test_a_rare_term_outweighs_common_ones(rig):
    rig.load(
        "Zookeeper is pinned.", *[f"The service config number {n} is loaded." for n in range(40)]
    )
    assert rig.without_embedder().found("service config zookeeper")[0] == "Zookeeper is pinned."


def test_a_word_that_most_facts_hold_gives_a_bounded_result(rig):
    blind = rig.without_embedder()
    blind.load(*[f"The service number {n} is healthy." for n in range(2000)])
    assert len(blind.found("service")) == 5
    assert len(blind.found("service", limit=50)) == 50
    assert blind.found("service 1234")[0] == "The service number 1234 is healthy."
    rig.sql("DELETE FROM wikis WHERE name = %s", rig.wiki)


def test_the_index_and_the_exact_scan_agree(rig, monkeypatch):
    rig.load("Automobiles are prohibited on the campus.", *DECOYS)
    exact = rig.found("can I bring my car")
    monkeypatch.setattr(vector_indexes, "EXACT_SCAN_ENTRIES", 0)
    assert rig.found("can I bring my car") == exact
    indexed = rig.beside("-indexed")
    indexed.load("Automobiles are prohibited on the campus.", *DECOYS)
    assert indexed.found("can I bring my car") == exact


def test_history_and_as_of_show_what_the_wiki_held_before(rig):
    old, new = "The gateway listens on port 7777.", "The gateway listens on port 9000."
    at_first = now()
    fact_id = rig.add(old, quote("port = 7777", "old.py:1"))
    in_between = now()
    rig.submit(new, quote("port = 9000", "new.py:1"))

    assert rig.found("gateway port 7777") == [new]
    history = {h.text: (h.id, h.version, h.status) for h in rig.search("port", history=True).hits}
    assert history == {old: (fact_id, 1, "retired"), new: (fact_id, 2, "active")}
    [then] = rig.search("gateway port", as_of=in_between).hits
    assert (then.text, then.status, then.source) == (old, "active", "old.py:1")
    assert rig.found("gateway port", as_of=at_first) == []
    assert rig.found("gateway port", as_of=f"{now():%Y-%m-%d}") == [new]


def test_a_fact_that_is_corrected_during_a_search_is_found_in_one_wording(rig):
    old, new = "The gateway listens on port 7777.", "The gateway listens on port 9000."
    rig.add(old, quote("port = 7777", "old.py:1"))
    with rig.database.connect() as db:
        finish = candidates.start(db, wikis.find(db, rig.wiki), "gateway port", "live", None, 5)
        rig.submit(new, quote("port = 9000", "new.py:1"))
        found = finish(rig.context.embedder.query("gateway port"))
    assert [one.fact.text for one in found] == [new]


def test_similarities_are_those_that_postgresql_gives(rig):
    rig.load("Billing uses Postgres.", *DECOYS)
    vector = rig.context.embedder.query("billing database")
    with rig.database.connect() as db:
        wiki = wikis.find(db, rig.wiki)
        found = candidates.fetch(db, wiki, "billing database", vector, "live", None, 99)
    rows = rig.sql(
        "SELECT text, 1 - (embedding <=> %s::vector) AS similarity,"
        " inner_product(embedding, avg(embedding) OVER ()) AS typicality"
        " FROM entries e JOIN vectors ON entry_id = id WHERE e.wiki_id = %s",
        str(vector.values),
        wiki.id,
    )
    for score in ("similarity", "typicality"):
        ours = {one.matched_text: getattr(one, score) for one in found}
        assert ours == pytest.approx({row["text"]: row[score] for row in rows}, abs=1e-5)


@pytest.mark.parametrize("query", ["RED BOX", "КРАСНЫЙ ЯЩИК"])
def test_the_keyword_side_puts_a_literal_match_first_in_any_letter_case(rig, query):
    first, second = query.capitalize().split()
    literal = f"{first} {second} stands by the door of the old store room."
    rig.load(literal, f"{second}, {first}.")
    with rig.database.connect() as db:
        [found] = candidates.fetch(db, wikis.find(db, rig.wiki), query, None, "live", None, 1)
    assert found.fact.text == literal


def test_a_doubted_fact_ranks_below_an_active_one(rig):
    rig.add("The timeout is 30 s.", quote("timeout_seconds = 30"))
    rig.submit("The timeout is 60 s.", quote("The timeout is 60 s.", "README.md:1", "document"))
    rig.load("The timeout of the console can be set.")
    assert [hit.status for hit in rig.search("timeout").hits] == ["active", "active", "doubted"]


def test_deep_search_reranks(rig):
    rig.load("Invoices are kept for ten years.", "Invoices are sent by email.", *DECOYS)
    query = "how long do we keep invoices"
    result = wait_until(lambda: (r := rig.search(query, deep=True)).notice is None and r, 300)
    assert result.hits[0].text == "Invoices are kept for ten years."
    assert result.hits[0].score != rig.search(query).hits[0].score


def test_wikis_do_not_see_each_other_and_an_unknown_one_names_them(rig):
    rig.load("Billing uses Postgres.")
    other = rig.beside("-other")
    assert other.search("billing").hits == []
    assert other.search("billing").wikis
    other.load("The logo is blue.")
    assert "Billing uses Postgres." not in other.found("billing")


def test_a_query_that_missed_its_fact_becomes_an_alias(rig):
    rig.load(*[f"The deploy database check number {n} needs a ticket." for n in range(8)])
    claim, query = "The shop stores its orders in PostgreSQL.", "which database holds the orders"
    rig.load(*[f"Which database holds the orders is question {n} of the quiz." for n in range(6)])
    request = rig.submit(claim, said(claim), query=query)

    assert rig.fact(request.fact_ids[0]).aliases == [query]
    assert claim in rig.found(query)
    checks = [entry.answer["found"] for entry in request.trace if "found" in entry.answer]
    assert checks == [False, True]
    assert len(rig.fact(request.fact_ids[0]).aliases) <= MAX_ALIASES


def test_a_query_about_something_else_is_not_attached(rig):
    rig.load(*[f"The logo of brand {n} is blue." for n in range(6)])
    fact_id = rig.add("The shop stores its orders in PostgreSQL.", query="what colour is the logo")
    assert rig.fact(fact_id).aliases == []


def own_indexes(rig):
    [wiki] = rig.sql("SELECT id FROM wikis WHERE name = %s", rig.wiki)
    rows = rig.sql(
        "SELECT indexname FROM pg_indexes WHERE indexname ~ %s", f"^vectors_{wiki['id']}_"
    )
    return [row["indexname"] for row in rows]


def test_a_wiki_that_grows_gets_an_index_which_search_uses_and_which_goes_with_it(rig, monkeypatch):
    monkeypatch.setattr(vector_indexes, "EXACT_SCAN_ENTRIES", len(DECOYS))
    rig.load(*DECOYS)
    assert own_indexes(rig) == []
    rig.load("Automobiles are prohibited on the campus.")
    [index] = own_indexes(rig)

    with rig.database.connect() as db, db.transaction():
        scans = "SELECT pg_stat_get_xact_numscans(%s::regclass) AS scans"
        [before] = db.execute(scans, [index])
        asked = Search(q="can I bring my car", log=False)
        hits = hybrid.search(db, rig.context.embedder, wikis.find(db, rig.wiki), asked).hits
        [after] = db.execute(scans, [index])
    assert (hits[0].text[:11], after["scans"] - before["scans"]) == ("Automobiles", 1)

    with rig.database.connect() as db:
        vector_indexes.drop_unused(db)
        assert own_indexes(rig) == [index]
        delete_wiki(rig.context, rig.wiki)
        vector_indexes.drop_unused(db)
    assert rig.sql("SELECT to_regclass(%s) AS found", index) == [{"found": None}]


def test_an_index_that_an_earlier_release_built_is_searched_as_widely_as_it_needs(rig, monkeypatch):
    monkeypatch.setattr(vector_indexes, "EXACT_SCAN_ENTRIES", 1)
    rig.load(*DECOYS)
    [index] = own_indexes(rig)

    def width():
        with rig.database.connect() as db, db.transaction():
            asked = Search(q="retry", log=False)
            assert hybrid.search(db, rig.context.embedder, wikis.find(db, rig.wiki), asked).hits
            return db.execute("SHOW hnsw.ef_search").fetchone()["hnsw.ef_search"]

    assert width() == "40"
    with rig.database.connect() as db:
        db.execute(f"ALTER INDEX {index} SET (ef_construction = 64)")
    assert width() == "136"


def test_the_settings_of_a_search_end_with_it(rig):
    rig.load(*DECOYS)
    with rig.database.connect() as db:
        before = db.execute("SHOW ALL").fetchall()
        hybrid.search(
            db, rig.context.embedder, wikis.find(db, rig.wiki), Search(q="retry", log=False)
        )
        assert db.execute("SHOW ALL").fetchall() == before


def test_two_common_terms_find_the_fact_that_holds_both(rig, monkeypatch):
    monkeypatch.setattr(candidates, "SCAN_BUDGET", 3)
    monkeypatch.setattr(candidates, "SAMPLE", 3)
    both = "Billing retries."
    blind = rig.without_embedder()
    blind.load(*[f"{word} {n}." for word in ("Billing", "Retries") for n in range(9)], both)
    blind.load("Nightly jobs print a long report of all that they did.")
    assert both in blind.found("nightly billing retries")


def test_the_text_of_a_search_says_when_no_hit_bears_on_the_query(rig):
    rig.load("The logo is blue.")
    found = rig.search("blue green deployment of the database")
    assert [hit.relevant for hit in found.hits] == [False]
    assert render.search_result(found).startswith("No facts found.")
    assert "The logo is blue." in render.search_result(rig.search("logo colour"))


@pytest.mark.parametrize(
    ("query", "fact", "vectors"),
    [
        ("who approves refunds above the usual amount", "Refunds need Dana's signature.", False),
        ("我们的发票一般需要保存多长时间", "发票在归档库里存放七年", True),
        ("через какое время удаляются старые счета", "Счета лежат в архиве семь лет.", True),
    ],
)
def test_the_tool_keeps_keyword_matches_where_vectors_cannot_judge(rig, query, fact, vectors):
    rig.load(fact, "缓存每天凌晨清空", "Кэш очищается ночью", *DECOYS)
    searcher = rig if vectors else rig.without_embedder()
    backend = SimpleNamespace(
        search=partial(search_facts, searcher.context), count_served=lambda *_: None
    )

    def reply(text):
        return anyio.run(tools.search, backend, tools.SearchArguments(wiki=rig.wiki, query=text))

    *_, heading, line = reply(query).split("\n")
    assert heading.startswith("No sure match.")
    assert fact in line
    # What the hooks go by.
    assert not any(hit.relevant or hit.close for hit in searcher.search(query).hits)
    for unrelated in ("holiday calendar", "明年放假安排", "какая завтра погода"):
        assert "No facts found." in reply(unrelated)


def test_a_long_report_finds_its_fact_wherever_the_telling_line_stands(rig):
    [fact, *_] = rig.load("Invoices over 2 MB are refused by the mail relay.", *DECOYS)
    paragraphs = [
        f"Our {name} colleagues noticed nothing unusual during their shift." * 3
        for name in ascii_lowercase
    ]
    line = "The mail relay refuses our larger invoices."
    for place in (0, 13, 26):
        report = "\n".join([*paragraphs[:place], line, *paragraphs[place:]])
        found = search_facts(rig.context, rig.wiki, LongSearch(q=report))
        assert [hit.id for hit in found.hits if hit.close] == [fact]
    found = search_facts(rig.context, rig.wiki, LongSearch(q="\n".join(paragraphs)))
    assert not any(hit.close for hit in found.hits)


def test_an_error_finds_the_facts_that_quote_it_in_their_words_or_their_evidence(rig):
    output = "bind: address 100% in_use on port 8080"
    worded, shown, _ = rig.load(
        "`pool is exhausted` means that a test leaked a connection.",
        {"text": "Stop the old container first.", "evidence": [quote(output, "make", "command")]},
        "The pool holds ten connections, and the port is 8080.",
    )

    def quoting(error):
        asked = LongSearch(q=f"Exit code 1\n{error}", error=True)
        return [hit.id for hit in search_facts(rig.context, rig.wiki, asked).hits]

    assert quoting("DatabaseError: the pool is exhausted") == [worded]
    assert quoting(f"starting up\nE  {output.replace('8080', '9090')}") == [shown]
    assert quoting("The pool has no connections on port 8080") == []


def test_an_active_fact_outranks_a_doubted_one_that_is_a_little_nearer(rig):
    doubted = {"text": "The cache expires after one hour.", "unverified": True}
    _, active = rig.load(doubted, "The page cache expires after about two hours or so.")
    assert rig.search("when does the cache expire?").hits[0].id == active
