"""Tokens, roles, and the limits on calls and queues."""

import subprocess
import sys
from ipaddress import ip_address

import pytest
from fastapi.testclient import TestClient

from rig import said
from token_rig import issuing
from wikifact.access import tokens
from wikifact.errors import Conflict
from wikifact.usecases import UseCases
from wikifact_evals.scratch import free_port
from wikifact_gateway.app import create_app

CLAIM = "Billing uses Postgres."
BODY = {"claim": CLAIM, "evidence": [said(CLAIM)]}


@pytest.fixture
def issue(rig):
    with issuing(rig) as make:
        yield make


def gateway(rig, **settings):
    app = UseCases(rig.database, rig.redis, rig.settings.model_copy(update=settings))
    return TestClient(create_app(app), base_url=f"http://127.0.0.1/api/v1/wikis/{rig.wiki}/")


def revoke(rig, name):
    with rig.database.connect() as db:
        tokens.revoke(db, name)


def test_the_first_token_closes_the_gateway_and_a_revoked_one_stops_at_once(rig, issue):
    http = gateway(rig)
    assert http.get("facts").status_code == 200
    ci, _ = issue("ci"), issue("other")

    refused = http.get("facts")
    assert (refused.status_code, refused.headers["www-authenticate"]) == (401, "Bearer")
    assert http.get("facts", headers=ci).status_code == 200
    revoke(rig, "ci")
    assert "revoked" in http.get("facts", headers=ci).json()["detail"]


def test_only_a_tokens_hash_is_stored_and_its_name_is_unique(rig, issue):
    secret = issue("ci")["authorization"].removeprefix("Bearer ")
    [row] = rig.sql("SELECT tokens::text AS whole FROM tokens")
    assert secret.removeprefix(tokens.PREFIX) not in row["whole"]
    for taken in ("ci", "local", "worker"):
        with pytest.raises(Conflict):
            issue(taken)


def test_a_token_quoted_as_evidence_is_masked(rig, issue):
    secret = issue("ci")["authorization"].removeprefix("Bearer ")
    filed = rig.file(CLAIM, said(f"{CLAIM} Call it with {secret}"))
    [row] = rig.sql("SELECT payload::text FROM requests WHERE id = %s", filed.id)
    assert secret[-40:] not in row["payload"]


@pytest.mark.parametrize(
    ("role", "statuses"),
    [("read", [200, 403, 403]), ("write", [200, 200, 403]), ("admin", [200, 200, 200])],
)
def test_each_role_includes_those_before_it(rig, issue, role, statuses):
    http, headers = gateway(rig), issue("ci", role)
    answers = [
        http.get("facts", headers=headers),
        http.post("requests", json=BODY, headers=headers),
        http.post("import", json={"facts": [{"text": CLAIM}]}, headers=headers),
    ]
    assert [answer.status_code for answer in answers] == statuses


def test_a_change_and_its_parts_record_who_sent_it(rig, issue):
    http, headers = gateway(rig), issue("ci")
    both = "Billing uses Postgres. Search uses Redis."
    filed = http.post("requests", json={"claim": both, "evidence": [said(both)]}, headers=headers)
    gap = http.post("gaps", json={"query": "who is on call"}, headers=headers).json()
    closed = http.post(f"gaps/{gap['id']}/close", json={"dismiss": True}, headers=headers)
    rig.work()

    request = rig.app.request(rig.wiki, filed.json()["id"])
    assert [one.actor for one in (request, *request.parts)] == ["ci"] * 3
    assert closed.json()["closed_by"] == "ci"


def test_past_its_rate_a_token_is_told_when_to_retry_and_others_go_on(rig, issue):
    http, busy, calm = gateway(rig, calls_per_minute=2), issue("busy"), issue("calm")
    # Five, so that three fall within one minute even if it turns.
    answers = [http.get("facts", headers=busy) for _ in range(5)]

    refused = next(answer for answer in answers if answer.status_code == 429)
    assert 1 <= int(refused.headers["retry-after"]) <= 60
    assert http.get("facts", headers=calm).status_code == 200


def test_a_full_queue_refuses_new_claims_but_not_a_retry_nor_another_wiki(rig):
    http = gateway(rig, queue_limit=2)
    first, _ = (http.post("requests", json=BODY | {"key": key}) for key in "ab")

    refused = http.post("requests", json=BODY)
    assert (refused.status_code, refused.headers["retry-after"]) == (429, "10")
    assert http.post("requests", json=BODY | {"key": "a"}).json()["id"] == first.json()["id"]
    assert http.post(f"../{rig.wiki}-calm/requests", json=BODY).status_code == 200
    rig.work()
    assert http.post("requests", json=BODY).status_code == 200


def test_waiting_documents_leave_room_for_claims_which_go_first(rig):
    http = gateway(rig, queue_limit=1)
    document = {"name": "README.md", "text": "# Heron\n\nHeron stores its maps in bucket 7.\n"}
    ingest = http.post("ingest", json=document).json()
    assert http.post("ingest", json=document).status_code == 429
    claim = http.post("requests", json=BODY).json()
    rig.work()

    ended = [rig.app.request(rig.wiki, filed["id"]).finished_at for filed in (claim, ingest)]
    assert ended[0] < ended[1]


def test_beyond_loopback_revoking_the_last_token_opens_nothing(rig, issue):
    http = gateway(rig, host=ip_address("0.0.0.0"))
    issue("ci")
    revoke(rig, "ci")
    assert http.get("facts").status_code == 401


def test_a_gateway_for_other_machines_does_not_start_without_tokens(rig):
    env = {
        "WIKIFACT_DATABASE_URL": rig.settings.database_url,
        "WIKIFACT_REDIS_URL": rig.settings.redis_url,
        "WIKIFACT_PORT": str(free_port()),
        "WIKIFACT_ALLOWED_HOSTS": "wiki.example",
    }
    command = [sys.executable, "-m", "wikifact_gateway"]
    ended = subprocess.run(command, env=env, capture_output=True, text=True, timeout=120)
    assert ended.returncode != 0
    assert "wikifact token create" in ended.stderr
