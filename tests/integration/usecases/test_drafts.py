"""From a transcript to a fact or a note, through the commands and the routes."""

import json
from datetime import timedelta

import pytest
import typer
from typer.testing import CliRunner

from token_rig import as_owner
from wikifact.domain.fields import now
from wikifact.errors import Conflict, InvalidInput, NotFound
from wikifact_cli.commands import drafts

FACT = "No, the billing service stores invoices in Postgres."
RULE = "Please never push to main."
NOISE = "No, the other file."
SAID_AT = "2025-03-01T10:00:00Z"


@pytest.fixture
def http(rig):
    return as_owner(rig.context, base_url="http://127.0.0.1:7777")


@pytest.fixture
def run(rig, http, tmp_path, monkeypatch):
    """Runs a command in a scratch project, against a gateway in this process."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path / "claude"))
    monkeypatch.setenv("WIKIFACT_URL", "http://127.0.0.1")
    monkeypatch.setattr("httpx2.Client", lambda **_: http)
    monkeypatch.setattr(http, "close", lambda: None)
    app = typer.Typer()
    app.command("learn")(drafts.learn)
    app.add_typer(drafts.app, name="drafts")

    def run(command, *arguments, text=False):
        options = ["--wiki", rig.wiki, *([] if text else ["--json"])]
        done = CliRunner().invoke(app, [command, *options, *arguments], catch_exceptions=False)
        return done.stdout if text else json.loads(done.stdout)

    return run


@pytest.fixture
def teach(run, tmp_path):
    def teach(*messages, session="s1", at=SAID_AT):
        common = {"type": "user", "sessionId": session, "timestamp": at}
        entries = [
            {**common, "uuid": f"u{n}", "message": {"content": message}}
            for n, message in enumerate(messages)
        ]
        (path := tmp_path / f"{session}.jsonl").write_text("\n".join(map(json.dumps, entries)))
        return [draft["id"] for draft in run("learn", str(path))["drafts"]]

    return teach


def listed(run, field, *options):
    return [draft[field] for draft in run("drafts", *options)["drafts"]]


def apply(run, draft, *options):
    return run("drafts", "apply", draft, "--wait", "0", *options)


def test_drafts_are_kept_with_their_targets_and_are_not_searchable(rig, run, teach):
    teach(FACT, "Add a test.", RULE, NOISE)
    rig.work()
    assert listed(run, "target") == ["wiki", "note"]
    assert listed(run, "target", "--all") == ["wiki", "note", "noise"]
    assert "note: Never push to main." in run("drafts", text=True)
    assert rig.found("billing invoices Postgres", history=True) == []


def test_learning_again_repeats_and_revives_nothing(run, teach):
    _, rule = teach(FACT, RULE, FACT)
    run("drafts", "dismiss", rule)
    assert teach(FACT, RULE) == []
    assert teach(RULE, FACT, session="resumed", at=now().isoformat()) == []
    assert listed(run, "status", "--all") == ["open", "dismissed"]
    assert listed(run, "learned_from") == ["claude-code:resumed#u1"]


def test_an_applied_draft_becomes_a_fact_that_leads_back_to_the_message(rig, run, teach):
    [draft] = teach(FACT)
    first = apply(run, draft)
    assert first["draft"]["status"] == "judging"
    rig.work()

    again = apply(run, draft)
    assert (again["request"]["id"], again["draft"]["status"]) == (first["request"]["id"], "applied")
    fact = rig.fact(again["request"]["fact_ids"][0])
    assert (fact.text, fact.status) == (
        "The billing service stores invoices in Postgres.",
        "active",
    )
    assert fact.versions[0].learned_from == "claude-code:s1#u0"
    [said] = fact.evidence
    assert (said.kind, said.text, f"{said.observed_at:%FT%TZ}") == ("user", FACT, SAID_AT)
    assert listed(run, "id") == teach(FACT) == []
    with pytest.raises(Conflict, match="submit a correction"):
        apply(run, draft, "--text", "Billing uses MySQL.")
    with pytest.raises(Conflict, match="retract"):
        run("drafts", "dismiss", draft)


def test_a_fact_that_the_user_states_again_after_it_was_applied_is_open_again(rig, run, teach):
    [draft] = teach(FACT)
    apply(run, draft)
    rig.work()
    assert teach(FACT, session="before", at=(now() - timedelta(days=1)).isoformat()) == []
    later = now().isoformat()
    assert teach(FACT, session="after", at=later) == [draft]
    assert teach(FACT, session="after", at=later) == []


def test_a_rejected_draft_stays_open_to_be_reworded(rig, run, teach):
    [draft] = teach(FACT)
    apply(run, draft, "--text", "I guess that billing probably stores invoices somewhere.")
    rig.work()
    assert listed(run, "status") == ["open"]
    assert "not accepted: " in run("drafts", text=True)

    apply(run, draft, "--text", "The billing service stores invoices in Postgres.")
    rig.work()
    assert listed(run, "status", "--all") == ["applied"]
    assert rig.texts() == ["The billing service stores invoices in Postgres."]


def test_a_note_lands_once_in_the_project_and_never_in_the_wiki(rig, run, teach, tmp_path):
    (agents := tmp_path / "AGENTS.md").write_text("# Rules\n")
    [draft] = teach(RULE)
    assert "added to" in run("drafts", "apply", draft, text=True)
    assert "already in" in run("drafts", "apply", draft, text=True)
    line = "- Never push to main. <!-- learned_from: claude-code:s1#u0 -->"
    assert agents.read_text().count(line) == 1
    assert listed(run, "status", "--all") == ["applied"]
    rig.work()
    assert rig.texts("all") == []


def test_a_note_that_cannot_be_written_stays_open(run, teach):
    [draft] = teach(RULE)
    with pytest.raises(InvalidInput, match="cannot write"):
        apply(run, draft, "--file", "missing/AGENTS.md")
    assert listed(run, "status") == ["open"]


def test_noise_is_applied_only_with_a_target(run, teach, tmp_path):
    [draft] = teach(NOISE)
    with pytest.raises(InvalidInput, match="sorted as noise"):
        apply(run, draft)
    apply(run, draft, "--target", "note", "--text", "Edit the source, never the bundle.")
    assert "- Edit the source, never the bundle." in (tmp_path / "CLAUDE.md").read_text()


def test_the_server_masks_secrets_itself(rig, http):
    token = "ghp_" + "a1B2c3" * 6
    said = f"The bot's token is {token}."
    new = {"target": "note", "text": said, "quote": said, "learned_from": f"chat {token}"}
    url = f"/api/v1/wikis/{rig.wiki}/drafts"
    [draft] = http.post(url, json={"drafts": [new]}).json()["drafts"]
    assert http.post(f"{url}/{draft['id']}/apply", json={"text": f"Use {token}"}).is_success
    assert token not in str(rig.sql("SELECT * FROM drafts"))


def test_a_draft_is_unknown_in_another_wiki(rig, run, teach):
    [draft] = teach(FACT)
    other = rig.beside("-other")
    other.load("Shelf 1 holds box 1.")
    with pytest.raises(NotFound, match="no draft"):
        run("drafts", "dismiss", draft, "--wiki", other.wiki)
    assert listed(run, "status") == ["open"]
