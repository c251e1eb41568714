"""Logs are JSON with ids and without callers' text; metrics and doctor tell the truth."""

import json
import logging
import subprocess
import sys
from io import StringIO
from itertools import count

import pytest
from prometheus_client.parser import text_string_to_metric_families

from rig import Rig, said
from token_rig import as_owner
from wikifact import doctor, logs, service
from wikifact.domain.trace import ModelCall
from wikifact.store import requests
from wikifact.usecases import wikis
from wikifact_infra.logs import message_of

TOKEN = "ghp_" + "a1B2c3D4e5F6" * 3
_names = count()


@pytest.fixture
def wiki(backing, database):
    with service.open_redis(backing) as redis:
        rig = Rig(backing, database, redis, None, f"watched-{next(_names)}").without_embedder()
        rig.load("Shelf 1 is blue.")
        yield rig
    wikis.delete_wiki(rig.context, rig.wiki)


@pytest.fixture
def http(wiki):
    with as_owner(wiki.context, base_url="http://localhost") as client:
        yield client


@pytest.fixture
def logged(caplog):
    caplog.set_level(logging.INFO, "wikifact_gateway")
    handler = logging.StreamHandler(output := StringIO())
    handler.setFormatter(logs.JsonFormatter("gateway"))
    logging.getLogger("wikifact_gateway").addHandler(handler)
    yield lambda: [json.loads(line) for line in output.getvalue().splitlines()]
    logging.getLogger("wikifact_gateway").removeHandler(handler)


def test_a_call_is_logged_with_its_id_and_route_and_none_of_its_text(wiki, http, logged):
    base = f"/api/v1/wikis/{wiki.wiki}"
    filed = wiki.file("The a pool has 1 slots.", said("a"))
    replies = [
        http.get(f"{base}/search", params={"q": "marmalade"}, headers={"cookie": TOKEN}),
        http.get(f"{base}/requests/{filed.id}"),
        http.get(f"{base}/requests/marmalade"),
        http.get("/marmalade"),
        http.post("/mcp", json={"marmalade": 1}),
    ]
    http.get("/healthz")
    lines = [line for line in logged() if line["message"] == "HTTP call"]
    assert [line["call_id"] for line in lines] == [r.headers["x-request-id"] for r in replies]
    assert [line["status"] for line in lines] == [reply.status_code for reply in replies]
    assert [lines[n]["route"] for n in (0, 3, 4)] == [
        "/api/v1/wikis/{wiki}/search",
        "other",
        "/mcp",
    ]
    assert (lines[0]["wiki"], lines[0]["actor"]) == (wiki.wiki, "local")
    assert lines[1]["request_id"] == filed.id
    assert "marmalade" not in str(logged())
    assert TOKEN not in str(logged())
    assert http.headers["authorization"][-40:] not in str(logged())


def test_a_dying_service_logs_json_with_the_request_and_ends_on_a_plain_masked_line():
    program = f"""
import logging
from wikifact import logs, service

def main(settings):
    with logs.about("r_1"):
        logging.getLogger("wikifact_worker").info("two\\nlines, token = %s", "{TOKEN}")
    raise KeyError("{TOKEN}")

service.run(main)
"""
    ended = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    first, second, last = ended.stderr.splitlines()
    assert json.loads(first).items() >= {"level": "INFO", "request_id": "r_1"}.items()
    assert message_of(first) == "two\nlines, token = [secret]"
    assert "request_id" not in json.loads(second)
    assert message_of(second) == f"Stopped by an error {last}"
    assert (ended.returncode, last, message_of(last)) == (1, "KeyError: '[secret]'", last)
    assert TOKEN not in ended.stderr


def test_metrics_have_queue_age_outcomes_latencies_and_cost(wiki, http):
    filed = wiki.file("The a pool has 1 slots.", said("a"))
    wiki.sql("UPDATE requests SET created_at = now() - interval '1 hour' WHERE id = %s", filed.id)
    call = ModelCall(model="priced", question="q", input_tokens=7, output_tokens=2, cost_usd=1e-5)
    with wiki.database.connect() as db:
        requests.charge(db, filed.id, call)
    http.get(f"/api/v1/wikis/{wiki.wiki}/search", params={"q": "shelf"})
    families = list(text_string_to_metric_families(http.get("/metrics").text))

    def value(name, **labels):
        samples = (one for family in families for one in family.samples if one.name == name)
        return next(one.value for one in samples if one.labels.items() >= labels.items())

    assert 3600 <= value("wikifact_queue_age_seconds", wiki=wiki.wiki, lane="claims") < 4000
    assert value("wikifact_queue_length", wiki=wiki.wiki, lane="claims") == 1
    assert value("wikifact_queue_age_seconds", wiki=wiki.wiki, lane="background") == 0
    assert value("wikifact_requests", status="done", outcome="created") >= 1
    assert value("wikifact_request_latency_seconds", kind="import", quantile="0.95") > 0
    assert value("wikifact_model_cost_usd_total", model="priced") == 1e-5
    assert value("wikifact_model_tokens_total", model="priced", direction="input") == 7
    assert value("wikifact_cost_today_usd") >= 1e-5
    assert value("wikifact_http_seconds_count", route="/api/v1/wikis/{wiki}/search") >= 1


def test_the_checkup_names_faults_with_their_remedy_and_a_search_index_is_mended(wiki, http):
    def faults():
        found = http.get("/api/v1/checkup").json()["checks"]
        return {one["name"]: one for one in found if one["detail"].startswith(f"{wiki.wiki}:")}

    assert faults() == {}
    parked = wiki.file("The a pool has 1 slots.", said("a"))
    with wiki.database.connect() as db:
        requests.fail(db, parked.id, "parked")
    [fact] = wiki.search("shelf").hits
    wiki.sql("DELETE FROM entries WHERE fact_id = %s", fact.id)
    found = faults()
    assert (found["queue"]["level"], "retry" in found["queue"]["mend"]) == ("warning", True)
    assert fact.id in found["invariant search_index"]["detail"]
    assert "--mend" in found["invariant keyword_counts"]["mend"]

    with wiki.database.connect() as db:
        assert wiki.wiki in doctor.mend_search(db)
    assert faults().keys() == {"queue"}
    assert wiki.found("shelf") == [fact.text]
