"""Gaps, from the search that logs one to the command that closes it."""

import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import httpx2
import pytest
from typer.testing import CliRunner

from rig import wait_until
from token_rig import as_owner
from wikifact import owner_token
from wikifact.domain.archives import Purge
from wikifact.domain.fields import now
from wikifact.domain.gaps import REWORDINGS_A_GAP, Closing, GapListing, NewGap
from wikifact.errors import InvalidInput
from wikifact.settings import as_variables
from wikifact.store import gap_backlog, wikis
from wikifact.store import gaps as store
from wikifact.usecases import archives, gaps
from wikifact_cli.commands import gaps as commands
from wikifact_evals.scratch import free_port

FACTS = ["Billing uses Postgres.", "The logo is blue.", "Invoices are kept for ten years."]
QUESTION = "how are TLS certificates renewed"
ANSWER = "TLS certificates are renewed by certbot every 60 days."


@pytest.fixture
def wiki(rig):
    rig.load(*FACTS)
    return rig


@pytest.fixture
def http(wiki):
    base = f"http://127.0.0.1:7777/api/v1/wikis/{wiki.wiki}/"
    with as_owner(wiki.context, base_url=base) as opened:
        yield opened


@pytest.fixture
def run(wiki, monkeypatch):
    """The commands and the real client, against the gateway in this process."""
    monkeypatch.setenv("WIKIFACT_URL", "http://127.0.0.1")
    monkeypatch.setattr("httpx2.Client", lambda **_: as_owner(wiki.context))
    return lambda *words: CliRunner().invoke(commands.app, words, catch_exceptions=False).stdout


def listed(rig, **more):
    return gaps.list_gaps(rig.context, rig.wiki, GapListing(**more)).gaps


def counts(rig):
    return [(gap.query, gap.count) for gap in listed(rig)]


def test_only_a_search_that_finds_nothing_relevant_is_logged(wiki):
    first, *rest = wiki.search("how long do we keep invoices").hits
    assert (first.text, first.relevant) == (FACTS[2], True)
    assert not any(hit.relevant for hit in [*rest, *wiki.search(QUESTION).hits])
    assert counts(wiki) == [(QUESTION, 1)]


def test_hooks_talk_the_past_and_the_listing_itself_log_nothing(wiki):
    for more in ({"log": False}, {"history": True}, {"as_of": now()}):
        wiki.search(QUESTION, **more)
    wiki.search("ok, thanks")
    assert counts(wiki) == []
    wiki.search(QUESTION)
    assert counts(wiki) == counts(wiki) == [(QUESTION, 1)]


@pytest.mark.parametrize("vectors", [True, False])
def test_rewordings_are_grouped_and_the_most_asked_comes_first(wiki, vectors):
    searcher = wiki if vectors else wiki.without_embedder()
    for query in ("gateway port", "which port does the gateway listen on?", "console port"):
        searcher.search(query)
    assert counts(searcher) == [("gateway port", 2), ("console port", 1)]
    assert listed(searcher)[0].rewordings == ["which port does the gateway listen on?"]


def test_gaps_from_another_embedding_model_are_grouped_by_their_terms(wiki):
    wiki.search("gateway port")
    [gap] = listed(wiki)
    wiki.sql("UPDATE gaps SET model = 'older', embedding = '[1,0]' WHERE id = %s", gap.id)
    wiki.search("the port of the gateway")
    assert counts(wiki) == [("gateway port", 2)]


def test_searches_at_the_same_time_make_one_gap(wiki):
    def add(query):
        return gaps.add_gap(wiki.context, wiki.wiki, NewGap(query=query)).id

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(wiki.search, [QUESTION] * 6))
        assert len(set(pool.map(add, ["gateway port", "port of the gateway"] * 3))) == 1
    assert dict(counts(wiki)).keys() - {"gateway port", "port of the gateway"} == {QUESTION}
    assert len(listed(wiki)) == 2


def test_a_search_answers_even_when_its_gap_cannot_be_written(wiki, caplog):
    with (
        wiki.database.connect() as db,
        store.one_at_a_time(db, wikis.find(db, wiki.wiki).id, by_hand=True),
    ):
        assert not any(hit.relevant for hit in wiki.search(QUESTION).hits)
    assert "A gap was not logged" in caplog.text
    assert counts(wiki) == []


def test_a_secret_in_a_query_reaches_no_gap(wiki, http):
    token = "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"
    wiki.search(f"who owns {token}")
    http.post("gaps", json={"query": f"expiry date of the deploy key {token}"})
    assert len(listed(wiki)) == 2
    assert token[4:].lower() not in str(wiki.sql("SELECT * FROM gaps")).lower()


def test_a_full_wiki_drops_closed_gaps_and_then_the_least_asked(wiki, monkeypatch):
    monkeypatch.setattr(store, "GAPS_A_WIKI", 4)
    gaps.add_gap(wiki.context, wiki.wiki, NewGap(query="holiday calendar"))
    for query in ["gateway port"] * 3 + ["kafka topics"] * 2 + ["wifi name"]:
        wiki.search(query)
    gaps.close_gap(wiki.context, wiki.wiki, listed(wiki)[0].id, Closing(dismiss=True))
    wiki.search("nginx workers")
    wiki.search(QUESTION)
    kept = {gap.query for gap in listed(wiki, status="all")}
    assert kept == {"holiday calendar", "kafka topics", "nginx workers", QUESTION}


def test_a_gap_keeps_a_bounded_number_of_wordings(wiki):
    for marks in range(REWORDINGS_A_GAP + 3):
        wiki.search("gateway port" + "?" * marks)
    [gap] = listed(wiki)
    assert (gap.count, len(gap.rewordings)) == (REWORDINGS_A_GAP + 3, REWORDINGS_A_GAP)


def test_a_later_fact_makes_a_gap_answerable_and_closes_it(wiki, http):
    wiki.search(QUESTION)
    assert [gap["answerable"] for gap in http.get("gaps").json()["gaps"]] == [False]
    [fact_id] = wiki.load(ANSWER)
    [gap] = http.get("gaps").json()["gaps"]
    assert (gap["answerable"], gap["answer"]["id"]) == (True, fact_id)

    closed = http.post(f"gaps/{gap['id']}/close", json={"fact": fact_id}).json()
    assert (closed["status"], closed["closed_with"]) == ("answered", fact_id)
    wiki.search(QUESTION)
    assert listed(wiki) == []
    assert [gap.count for gap in listed(wiki, status="answered")] == [1]


def test_a_closed_gap_that_is_missed_again_reopens(wiki, http):
    gap = http.post("gaps", json={"query": QUESTION}).json()
    http.post(f"gaps/{gap['id']}/close", json={"fact": wiki.search("logo").hits[0].id})
    assert listed(wiki) == []
    wiki.search("TLS certificate renewal")
    assert [(g.id, g.count, g.closed_with) for g in listed(wiki)] == [(gap["id"], 2, None)]


def test_closing_names_what_is_wrong(wiki, http):
    other = wiki.beside("-other")
    [foreign] = other.load(ANSWER)
    foreign_gap = gaps.add_gap(other.context, other.wiki, NewGap(query="gateway port")).id
    [retired] = wiki.load("The mascot is an owl.")
    wiki.sql("UPDATE facts SET status = 'retired', reason = 'wrong' WHERE id = %s", retired)
    own = http.post("gaps", json={"query": QUESTION}).json()["id"]
    for gap_id, body, status, words in [
        (own, {"fact": foreign}, 404, "belongs to another wiki"),
        (own, {"fact": retired}, 409, "is retired"),
        (own, {}, 422, "either with the fact"),
        (own, {"fact": foreign, "dismiss": True}, 422, "either with the fact"),
        (foreign_gap, {"dismiss": True}, 404, "no gap"),
    ]:
        response = http.post(f"gaps/{gap_id}/close", json=body)
        assert (response.status_code, words in response.json()["detail"]) == (status, True)
    assert (counts(wiki), counts(other)) == ([(QUESTION, 1)], [("gateway port", 1)])


def test_the_list_is_paged(wiki, http):
    for query in ("gateway port", "kafka topics", QUESTION):
        wiki.search(query)
    first = http.get("gaps", params={"limit": 2}).json()
    last = http.get("gaps", params={"limit": 2, "cursor": first["next"]}).json()
    queries = [gap["query"] for gap in first["gaps"] + last["gaps"]]
    assert (queries, last["next"]) == ([QUESTION, "kafka topics", "gateway port"], None)
    assert listed(wiki.beside("-unknown")) == []


def test_the_commands_add_list_and_close(wiki, run):
    assert run("--wiki", wiki.wiki) == "No gaps.\n"
    gap = json.loads(run("--wiki", wiki.wiki, "--json", "add", *QUESTION.split()))
    [fact_id] = wiki.load(ANSWER)
    [shown] = json.loads(run("--wiki", wiki.wiki, "--json"))["gaps"]
    assert (shown["id"], shown["count"], shown["answerable"]) == (gap["id"], 1, True)
    assert f"\n  [{fact_id}] {ANSWER}" in run("--wiki", wiki.wiki)
    with pytest.raises(InvalidInput, match="either with the fact"):
        run("close", gap["id"], "--wiki", wiki.wiki)
    assert f"answered by {fact_id}" in run("close", gap["id"], "--fact", fact_id, "-w", wiki.wiki)


def test_a_query_cannot_steer_the_terminal_or_start_a_line(wiki, run):
    wiki.search("gateway \x1b]0;title\x07 port\n[g_000000000000] forged \u202e")
    [line] = run("--wiki", wiki.wiki).splitlines()
    assert line.isprintable()
    assert "forged" in line


def test_behind_a_backlog_a_search_does_not_wait_for_its_gap_but_the_list_does(wiki, caplog):
    with gap_backlog.kept(wiki.database), wiki.database.connect() as db:
        with store.one_at_a_time(db, wikis.find(db, wiki.wiki).id, by_hand=True):
            wiki.search(QUESTION)
            # Had the search waited for the lock, it would have given up by now.
            assert "A gap was not logged" not in caplog.text
        assert counts(wiki) == [(QUESTION, 1)]


def test_a_gap_is_written_though_the_searches_never_pause(wiki, monkeypatch):
    monkeypatch.setattr(gap_backlog, "_PAUSE_SECONDS", 3_600)
    with gap_backlog.kept(wiki.database):
        wiki.search(QUESTION)
        assert counts(wiki) == [(QUESTION, 1)]


def test_a_purge_reaches_a_gap_that_is_still_held_back(wiki, monkeypatch):
    monkeypatch.setattr(gap_backlog, "_PAUSE_SECONDS", 3_600)
    with gap_backlog.kept(wiki.database):
        wiki.search(QUESTION)
        assert archives.purge(wiki.context, wiki.wiki, Purge(text="certificates")).rows["gaps"]
    assert "certificates" not in str(counts(wiki))


def test_a_full_backlog_loses_no_gap(wiki, monkeypatch):
    monkeypatch.setattr(gap_backlog, "_MOST_WAITING", 1)
    with gap_backlog.kept(wiki.database), ThreadPoolExecutor(3) as pool:
        list(pool.map(wiki.search, [QUESTION] * 9))
    assert counts(wiki) == [(QUESTION, 9)]


GATEWAY_THAT_WRITES_GAPS_LATE = """
import sys, time
from wikifact import service
from wikifact.store import gap_backlog
from wikifact_gateway.__main__ import main

run = gap_backlog._Backlog.run
gap_backlog._Backlog.run = lambda *given: (sys.stdin.read(), time.sleep(0.2), run(*given))
service.run(main)
"""


def test_a_gateway_that_is_told_to_stop_first_writes_its_gaps(wiki, tmp_path):
    port = free_port()
    own = {"WIKIFACT_HOME": str(tmp_path), "WIKIFACT_PORT": str(port)}
    env = {**os.environ, **as_variables(wiki.settings), **own}
    command = [sys.executable, "-c", GATEWAY_THAT_WRITES_GAPS_LATE]
    signed = {"Authorization": f"Bearer {owner_token.ensure(tmp_path)}"}
    url = f"http://127.0.0.1:{port}/api/v1/wikis/{wiki.wiki}/search"
    with subprocess.Popen(command, env=env, stdin=subprocess.PIPE) as gateway:
        try:
            wait_until(lambda: any(tmp_path.glob("run/gateway-*.lock")))
            with httpx2.Client(headers=signed, timeout=60, trust_env=False) as http:
                for _ in range(8):
                    http.get(url, params={"q": QUESTION}).raise_for_status()
            assert counts(wiki) == []
        finally:
            gateway.terminate()
    assert counts(wiki) == [(QUESTION, 8)]


def test_a_gap_closed_with_a_page_forgets_it_on_reopening(wiki):
    gap = gaps.add_gap(wiki.context, wiki.wiki, NewGap(query=QUESTION))
    state = "SELECT status, closed_with_page AS page FROM gaps WHERE id = %s"
    with wiki.database.connect() as db:
        store.close(db, wikis.find(db, wiki.wiki).id, gap.id, None, "local", page="tls")
    assert wiki.sql(state, gap.id) == [{"status": "answered", "page": "tls"}]
    wiki.search(QUESTION)
    assert wiki.sql(state, gap.id) == [{"status": "open", "page": None}]
