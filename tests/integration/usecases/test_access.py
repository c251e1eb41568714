"""Tokens, roles, and the limits on calls and queues."""

import os
import subprocess
import sys
from contextlib import suppress

import pytest

from rig import said, wait_until
from token_rig import as_owner, issuing
from wikifact import owner_token
from wikifact.client import Client
from wikifact.context import Context
from wikifact.errors import Conflict, Forbidden, Unavailable
from wikifact.settings import Settings
from wikifact.store import tokens
from wikifact.usecases import requests
from wikifact.usecases.wikis import delete_wiki
from wikifact_evals.scratch import free_port

CLAIM = "Billing uses Postgres."
BODY = {"claim": CLAIM, "evidence": [said(CLAIM)]}


@pytest.fixture
def issue(rig):
    with issuing(rig) as make:
        yield make


def gateway(rig, **settings):
    context = Context(rig.database, rig.redis, rig.settings.model_copy(update=settings))
    return as_owner(context, base_url=f"http://127.0.0.1/api/v1/wikis/{rig.wiki}/")


def revoke(rig, name):
    with rig.database.connect() as db:
        tokens.revoke(db, name)


STRANGER = {"authorization": ""}


def test_a_call_without_a_token_is_told_how_to_get_one(rig):
    refused = gateway(rig).get("facts", headers=STRANGER)
    assert (refused.status_code, refused.headers["www-authenticate"]) == (401, "Bearer")
    assert "wikifact token show" in refused.json()["detail"]


def test_revoking_the_last_token_stops_it_at_once_and_opens_nothing(rig, issue):
    http, ci = gateway(rig), issue("ci")
    assert http.get("facts", headers=ci).status_code == 200
    revoke(rig, "ci")
    assert "revoked" in http.get("facts", headers=ci).json()["detail"]
    assert http.get("facts", headers=STRANGER).status_code == 401
    assert http.get("facts").status_code == 200


def test_the_owner_has_no_rate_limit_and_a_rotation_holds_at_once(rig, tmp_path):
    http = gateway(rig, home=tmp_path, calls_per_minute=1)
    assert {http.get("facts").status_code for _ in range(4)} == {200}
    new = {"authorization": f"Bearer {owner_token.rotate(tmp_path)}"}
    assert [http.get("facts", headers=sent).status_code for sent in ({}, new)] == [401, 200]


@pytest.mark.parametrize("sent", ["", "Bearer", "Bearer  "])
def test_an_empty_token_file_lets_nobody_in(rig, tmp_path, sent):
    http = gateway(rig, home=tmp_path)
    (tmp_path / "token").write_text("\n")
    assert http.get("facts", headers={"authorization": sent}).status_code == 401


def test_use_cases_do_nothing_until_they_know_the_caller(rig):
    with pytest.raises(Forbidden):
        delete_wiki(Context(rig.database, rig.redis, rig.settings), rig.wiki)


def test_readiness_gives_details_only_for_a_token(rig, issue):
    def embedder(headers):
        report = gateway(rig).get("http://127.0.0.1/readyz", headers=headers).json()
        found = report["services"]["embedder"]
        return found["ok"], bool(found["detail"]), bool(found["pid"])

    assert embedder(STRANGER) == embedder({"authorization": "Bearer no"}) == (True, False, False)
    assert embedder({}) == embedder(issue("ci", "read")) == (True, True, True)


def test_only_a_tokens_hash_is_stored_and_its_name_is_unique(rig, issue):
    secret = issue("ci")["authorization"].removeprefix("Bearer ")
    [row] = rig.sql("SELECT tokens::text AS whole FROM tokens")
    assert secret.removeprefix(owner_token.PREFIX) not in row["whole"]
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

    request = requests.get_request(rig.context, rig.wiki, filed.json()["id"])
    assert [one.actor for one in (request, *request.parts)] == ["ci"] * 3
    assert closed.json()["closed_by"] == "ci"


def test_past_its_rate_a_token_is_told_when_to_retry_and_others_go_on(rig, issue):
    http, busy, calm = gateway(rig, calls_per_minute=2), issue("busy"), issue("calm")
    # Five, so that three fall within one minute even if it turns.
    answers = [http.get("facts", headers=busy) for _ in range(5)]

    refused = next(answer for answer in answers if answer.status_code == 429)
    assert 1 <= int(refused.headers["retry-after"]) <= 60
    assert http.get("facts", headers=calm).status_code == 200


def test_a_burst_shares_look_ups_and_still_meets_its_limit_exactly(rig, issue, monkeypatch):
    http, busy = gateway(rig, calls_per_minute=60), issue("busy")
    looked_up, real = [], tokens.caller
    monkeypatch.setattr(tokens, "caller", lambda *given: looked_up.append(1) or real(*given))
    monkeypatch.setattr(tokens, "REMEMBERED_SECONDS", 600)
    monkeypatch.setattr("wikifact.context._WINDOW_SECONDS", 10**9)

    statuses = [http.get("facts", headers=busy).status_code for _ in range(62)]

    monkeypatch.undo()
    assert statuses == [200] * 60 + [429] * 2
    assert len(looked_up) < 40


def test_a_token_in_use_reaches_its_wiki_by_the_new_name_at_once(rig, issue):
    http, own = gateway(rig), issue("own", wikis=[rig.wiki])
    assert http.post("requests", json=BODY, headers=own).status_code == 200
    assert http.post("rename", json={"name": f"{rig.wiki}-new"}).status_code == 200
    assert http.get(f"../{rig.wiki}-new/facts", headers=own).status_code == 200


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

    ended = [
        requests.get_request(rig.context, rig.wiki, filed["id"]).finished_at
        for filed in (claim, ingest)
    ]
    assert ended[0] < ended[1]


def test_a_client_that_began_first_finds_a_gateway_run_by_hand_until_it_dies(rig, tmp_path):
    home, port = tmp_path / "new", free_port()
    env = os.environ | {
        "WIKIFACT_DATABASE_URL": rig.settings.database_url,
        "WIKIFACT_REDIS_URL": rig.settings.redis_url,
        "WIKIFACT_HOME": str(home),
        "WIKIFACT_PORT": str(port),
    }
    with Client(Settings(home=home, port=port)) as client:

        def wikis():
            with suppress(Unavailable):
                return client.wikis()

        assert wikis() is None
        with subprocess.Popen([sys.executable, "-m", "wikifact_gateway"], env=env) as process:
            try:
                wait_until(wikis, 180)
                owner_token.rotate(home)
                assert wikis()
            finally:
                process.kill()
        with pytest.raises(Unavailable, match="of this home"):
            client.wikis()
