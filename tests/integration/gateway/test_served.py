"""Counts of what reached an agent, and the statistics made of them."""

import pytest

from rig import said, wait_until
from token_rig import as_owner
from wikifact import render
from wikifact.domain.inputs import Browsing, Retraction
from wikifact.domain.overview import Delivery
from wikifact.errors import Unavailable
from wikifact.store.writer import Writer
from wikifact.usecases import facts, overview, requests

PORT, LOGO = "The gateway listens on port 7777.", "The logo of the gateway is blue."
QUERY = "Which port does the gateway listen on?"


@pytest.fixture
def http(rig):
    with as_owner(rig.context, base_url="http://127.0.0.1") as client:
        yield client


def serve(rig, *ids):
    overview.count_served(rig.context, rig.wiki, Delivery(route="cli", fact_ids=ids, characters=40))


def stored(rig, fact_id):
    return [r["served"] for r in rig.sql("SELECT * FROM served_facts WHERE fact_id = %s", fact_id)]


def test_only_what_reached_an_agent_counts_and_each_route_is_told_apart(rig, http):
    port, logo = rig.load(PORT, LOGO)
    [foreign] = rig.beside("-other").load(PORT)
    wiki = f"/api/v1/wikis/{rig.wiki}"
    hits = http.get(f"{wiki}/search", params={"q": QUERY}).json()["hits"]
    assert [(hit["id"], hit["relevant"]) for hit in hits] == [(port, True), (logo, False)]
    http.get(f"{wiki}/search", params={"q": QUERY, "quotes": True})
    facts.browse(rig.context, rig.wiki, Browsing(q=QUERY))
    call = {"name": "search", "arguments": {"wiki": rig.wiki, "query": QUERY}}
    http.post(
        "/mcp",
        json={"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call},
        headers={"accept": "application/json, text/event-stream"},
    )
    told = {"route": "file_hook", "fact_ids": [port, port, foreign], "characters": 398}
    assert http.post(f"{wiki}/served", json=told).status_code == 200

    stats = http.get(f"{wiki}/stats").json()
    by_route = {route: one["served"] for route, one in stats["routes"].items()}
    assert by_route == {"rest": 1, "mcp": 1, "file_hook": 1}
    assert stats["routes"]["file_hook"]["tokens"] == 100 < stats["tokens"]
    assert (stats["served"], stats["never_served"], stats["cost_usd"]) == (3, 1, None)
    assert [fact["served"] for fact in http.get(f"{wiki}/facts").json()["facts"]] == [3, 0]
    assert (rig.fact(port).served, rig.search(QUERY).hits[0].served) == (3, 3)
    assert not stored(rig, foreign)
    unused = facts.browse(rig.context, rig.wiki, Browsing(status="never served")).facts
    assert [fact.id for fact in unused] == [logo]
    assert "cost" not in render.stats(overview.stats(rig.context, rig.wiki))


def test_counts_are_written_at_a_stop_and_outlast_an_outage(rig, monkeypatch):
    [port] = rig.load(PORT)
    with monkeypatch.context() as patch:
        patch.setattr("wikifact.store.overview._WRITE_AFTER_SECONDS", 600)
        with as_owner(rig.context, base_url="http://127.0.0.1"):
            serve(rig, port)
            assert stored(rig, port) == []
    assert stored(rig, port) == [1]

    def refuse(*_):
        raise Unavailable("down")

    with monkeypatch.context() as patch:
        patch.setattr("wikifact.store.wikis.find", refuse)
        serve(rig, port)
        rig.context.deliveries.write()
    wait_until(lambda: stored(rig, port) == [2])


def test_counting_neither_waits_for_a_commit_of_the_workers_nor_fails_it(rig):
    [port] = rig.load(PORT)
    attempts = []

    def change():
        attempts.append(db.execute("SELECT count(*) FROM served_facts").fetchone())
        for _ in range(2):
            serve(rig, port)
            rig.context.deliveries.write()
            db.execute("UPDATE facts SET support = 0.9 WHERE id = %s", [port])

    with rig.database.connect() as db:
        Writer.take_over(db, rig.wiki).commit(change)
    assert (len(attempts), stored(rig, port)) == (1, [2])


def test_open_questions_come_the_most_served_first_across_pages(rig):
    rig.judge_all(support=None)
    ids = [rig.submit(f"Dock {name} is open.", said("Ask.")).fact_ids[0] for name in "ABCD"]
    serve(rig, ids[1], ids[2])
    serve(rig, ids[2])
    pages = [rig.listing(limit=1)]
    while pages[-1].next:
        pages.append(rig.listing(limit=1, cursor=pages[-1].next))
    assert [page.questions[0].fact_ids[0] for page in pages] == [ids[n] for n in (2, 1, 0, 3)]


def test_a_stale_fact_is_caught_once_and_not_after_an_undo(rig):
    def caught():
        return overview.stats(rig.context, rig.wiki).stale_caught

    port, logo = rig.add(PORT), rig.add(LOGO)
    assert caught() == 0
    moved = "The gateway listens on port 9000."
    correction = rig.submit(moved, said(moved), corrects=port)
    rig.finish(facts.retract(rig.context, rig.wiki, logo, Retraction(reason="It is red.")))
    assert caught() == 2
    rig.finish(requests.undo(rig.context, rig.wiki, correction.id))
    assert caught() == 1
