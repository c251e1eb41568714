"""The routes' contract, their limits, and their errors."""

import json
from datetime import datetime

import pytest

from rig import quote, said
from token_rig import as_owner
from wikifact.domain import limits
from wikifact.usecases import wikis

CLAIM = "Billing uses Postgres."
BODY = {"claim": CLAIM, "evidence": [said(CLAIM)]}


@pytest.fixture
def http(rig):
    base = f"http://127.0.0.1:7777/api/v1/wikis/{rig.wiki}/"
    with as_owner(rig.context, base_url=base) as client:
        yield client


def test_a_request_is_acknowledged_and_then_judged(rig, http):
    filed = http.post("requests?wait=0.05", json=BODY).json()
    assert (filed["status"], filed["outcome"], filed["parts"]) == ("queued", None, [])
    rig.work()

    done = http.get(f"requests/{filed['id']}?wait=60").json()
    assert (done["status"], done["outcome"]) == ("done", "created")
    fact = http.get(f"facts/{done['fact_ids'][0]}").json()
    assert (fact["text"], fact["status"], fact["version"]) == (CLAIM, "active", 1)
    assert (fact["rests_on"], fact["dependents"]) == ([], [])
    for moment in (fact["checked_at"], fact["evidence"][0]["observed_at"], done["finished_at"]):
        assert datetime.fromisoformat(moment).tzinfo
    assert http.get("search", params={"q": "billing"}).json()["hits"][0]["id"] == fact["id"]


def test_an_import_keeps_its_order_and_the_list_pages_through_it(rig, http):
    texts = [f"Shelf {n} holds box {n}." for n in range(7)]
    ids = http.post("import", json={"facts": [{"text": t} for t in texts]}).json()["fact_ids"]
    rig.work()

    listed, cursor = [], ""
    while cursor is not None:
        page = http.get("facts", params={"limit": 3, "cursor": cursor}).json()
        listed += [(fact["id"], fact["text"]) for fact in page["facts"]]
        cursor = page["next"]
    assert listed == list(zip(ids, texts, strict=True))
    assert http.get("facts?status=retired").json() == {"facts": [], "next": None}


def test_a_key_returns_the_first_request_and_refuses_a_different_one(http):
    first = http.post("requests", json={**BODY, "key": "k"}).json()
    assert http.post("requests", json={**BODY, "key": "k"}).json()["id"] == first["id"]
    clash = http.post("requests", json={**BODY, "claim": "Other.", "key": "k"})
    assert clash.status_code == 409
    assert first["id"] in clash.json()["detail"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"claim": " \n"}, "claim is empty"),
        ({"claim": "a\x00b"}, "claim holds a NUL byte at character 2"),
        ({"claim": "a\ud800"}, "claim holds a lone surrogate"),
        ({"claim": "x" * 2001}, "claim is over the limit of 2,000 characters"),
        ({"query": "x" * 1001}, "query is over the limit of 1,000 characters"),
        ({"evidence": [quote("x" * 20_001)]}, "evidence.0.text is over the limit of 20,000"),
        ({"evidence": [quote("x" * 20_000)] * 3}, "evidence is over 50,000 characters in all"),
        ({"evidence": [quote("x")] * 21}, "evidence is over the limit of 20 items"),
        ({"evidence": [quote("x", kind="rumour")]}, "evidence.0.kind: Input should be 'file'"),
        ({"evidence": [quote("x", observed_at="2999-01-01")]}, "lies in the future"),
        ({"evidence": "I saw it"}, "evidence.0 must be a JSON object"),
        ({"corects": "f_1"}, "unknown argument corects (did you mean corrects?)"),
        ({"corrects": "f_1", "retracts": "f_1"}, "not both"),
    ],
)
def test_bad_input_is_refused_with_its_cause(http, change, message):
    body = json.dumps({**BODY, **change})
    response = http.post("requests", content=body, headers={"content-type": "application/json"})
    assert response.status_code == 422
    assert message in response.json()["detail"]


@pytest.mark.parametrize(
    ("path", "message"),
    [
        ("search?q=", "q is empty"),
        ("search?q=a%00", "NUL"),
        ("search?q=a&limit=0", "limit"),
        ("search?q=a&as_of=yesterday", "as_of"),
        ("facts?cursor=x", "cursor"),
        ("facts/a%00", "not an id"),
        ("requests/r_1?wait=61", "wait"),
        ("../bad%20name/facts", "wiki must be"),
    ],
)
def test_a_bad_query_is_refused_with_its_cause(http, path, message):
    response = http.get(path)
    assert response.status_code == 422
    assert message in response.json()["detail"]


@pytest.mark.parametrize(
    ("path", "body", "detail"),
    [
        ("search?query=x", None, "unknown argument query; q is required"),
        ("search?q=x&limt=1", None, "unknown argument limt (did you mean limit?)"),
        ("facts?claims=x", None, "unknown argument claims"),
        ("pages/read?page=a&pag=a", None, "unknown argument pag (did you mean page?)"),
        ("search", {"q": "x", "eror": True}, "unknown argument eror (did you mean error?)"),
        (
            "facts/f_000000000000/revert",
            {"verson": 1},
            "unknown argument verson (did you mean version?)",
        ),
        (
            "requests",
            {**BODY, "evidence": [quote("x") | {"brnch": "b"}]},
            "unknown argument evidence.0.brnch (did you mean branch?)",
        ),
        (
            "requests",
            {**BODY, "evidence": [quote("x") | {"claim": "b"}]},
            "unknown argument evidence.0.claim",
        ),
    ],
)
def test_a_suggestion_is_an_argument_of_that_call_in_that_place(http, path, body, detail):
    response = http.post(path, json=body) if body else http.get(path)
    assert (response.status_code, response.json()["detail"]) == (422, detail)


def test_unknown_ids_and_ids_of_another_wiki_are_named(rig, http):
    other = rig.beside("-other")
    foreign = other.submit(CLAIM, said(CLAIM))
    for fact_id, why in ((foreign.fact_ids[0], "another wiki"), ("f_000000000000", "unknown")):
        for response in (
            http.get(f"facts/{fact_id}"),
            http.post("requests", json={**BODY, "corrects": fact_id}),
            http.post("requests", json={**BODY, "retracts": fact_id}),
            http.post("requests", json={**BODY, "rests_on": [fact_id]}),
        ):
            assert response.status_code == 404
            assert fact_id in response.json()["detail"]
            assert why in response.json()["detail"]
    assert http.get(f"requests/{foreign.id}").status_code == 404
    assert rig.wiki not in [wiki.name for wiki in wikis.list_wikis(rig.context).wikis]


def test_an_import_with_a_dangling_key_stores_nothing(rig, http):
    response = http.post("import", json={"facts": [{"text": CLAIM, "rests_on": ["nowhere"]}]})
    assert "facts.0 rests on 'nowhere'" in response.json()["detail"]
    assert rig.texts("all") == []


def test_a_body_over_the_limit_is_refused_with_or_without_a_length(http):
    body, headers = b" " * (limits.BODY_BYTES + 1), {"content-type": "application/json"}
    for content in (body, iter([body])):
        response = http.post("requests", content=content, headers=headers)
        assert response.status_code == 413
        assert "4 MiB" in response.json()["detail"]


def test_every_route_refuses_a_foreign_host_or_origin(http):
    paths = [*http.get("http://localhost/openapi.json").json()["paths"], "/mcp", "/openapi.json"]
    assert len(paths) > 12
    for path in paths:
        url = f"http://127.0.0.1:7777{path}"
        for host in ("wiki.example", "localhost.example:7777"):
            assert http.get(url, headers={"host": host}).status_code == 421
        for origin in ("https://wiki.example", "null"):
            assert http.post(url, headers={"origin": origin}).status_code == 403
    local = http.get("http://localhost/healthz", headers={"origin": "http://localhost:8501"})
    assert local.status_code == 200


def test_metrics_count_facts(rig, http):
    rig.load(CLAIM)
    lines = http.get("http://localhost/metrics").text.splitlines()
    assert 'wikifact_up{service="postgres"} 1.0' in lines
    [active] = [line for line in lines if line.startswith('wikifact_facts{status="active"}')]
    assert float(active.split()[1]) >= 1
