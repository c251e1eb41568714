"""What the hook adds to a call that sends something to the wiki."""

import json
from pathlib import Path

import pytest

from hook_rig import SUBAGENT, SUBMIT, commit, git, stamped
from rig import quote, said
from wikifact.domain.inputs import Submission
from wikifact.settings import Settings
from wikifact_cli import conversation
from wikifact_cli.checkout.branches import USUAL_DEFAULTS
from wikifact_cli.stdio_client import CheckoutClient


def test_only_evidence_from_the_checkout_is_stamped(hook, tmp_path):
    stamp = {"repo": "acme/shop", "branch": "main", "commit": git("rev-parse", "HEAD")}
    ours = [
        quote("a", ref="app.py:3"),
        quote("b", ref="/bin/ls", kind="Command"),
        quote("c", kind="document"),
    ]
    others = [
        said("d"),
        quote("e", ref="https://example.com/a", kind="url"),
        quote("f", ref="https://example.com/a", kind="document"),
        quote("g", ref=str(tmp_path / "hosts:1")),
        quote("h", ref="../hosts:1"),
        quote("i", repo="acme/other"),
    ]
    evidence = stamped(hook, ours + others)
    assert evidence == [piece | stamp for piece in ours] + others
    assert len(Submission(claim="X.", evidence=evidence).evidence) == 9


def test_a_file_in_another_worktree_gets_that_worktrees_branch(hook, tmp_path):
    git("worktree", "add", "-b", "topic", tmp_path / "beside")
    assert stamped(hook, [quote("a", ref="../beside/app.py:1")])[0]["branch"] == "topic"


def test_what_the_agent_gave_is_kept(hook):
    old, elsewhere = quote("a", repo="shop", commit="abc1234"), quote("b", branch="topic")
    assert stamped(hook, [old, elsewhere]) == [
        old | {"branch": "main"},
        elsewhere | {"repo": "acme/shop"},
    ]


@pytest.mark.parametrize("shape", [quote("a"), json.dumps(quote("a")), json.dumps([quote("a")])])
def test_loosely_sent_evidence_is_stamped(hook, shape):
    assert stamped(hook, shape) == stamped(hook, [quote("a")]) != shape


@pytest.mark.parametrize("evidence", [None, "", "[{", "a quote", 3, [None, {"kind": []}]])
def test_malformed_evidence_is_left_for_the_gateway_to_explain(hook, evidence):
    assert stamped(hook, evidence) == evidence


def test_codex_gets_the_decision_that_it_needs_to_take_a_stamp(hook):
    document = {"wiki": "w", "name": "README.md", "text": "Hello."}
    reply = hook("PreToolUse", "codex", tool_name="mcp__wikifact__ingest", tool_input=document)
    assert reply["permissionDecision"] == "allow"
    assert reply["updatedInput"].items() > (document | {"repo": "acme/shop"}).items()


def sent(hook, tool=SUBMIT, given=None, **fields):
    evidence = [{"kind": "file", "ref": "app.py:1"}]
    given = given or {"wiki": "w", "claim": "X.", "evidence": evidence, "conversation": "mine"}
    return hook("PreToolUse", tool_name=tool, tool_input=given, **fields)


def test_cited_lines_are_read_and_an_invented_quote_is_denied(hook):
    Path("app.py").write_text("PORT = 80\n")
    [piece] = sent(hook)["updatedInput"]["evidence"]
    assert (piece["text"], piece["symbol"], piece["checked"]) == ("PORT = 80", "PORT", True)
    reply = sent(hook, given={"evidence": [quote("PORT = 81", "app.py:1")]})
    assert reply["permissionDecision"] == "deny"
    assert "not in app.py" in reply["permissionDecisionReason"]


def test_each_agent_has_a_conversation_that_it_cannot_choose(hook, monkeypatch):
    Path("app.py").write_text("PORT = 80\n")
    review = {"tool": "mcp__wikifact__review", "given": {"wiki": "w"}}
    calls = [{}, review, review | SUBAGENT, {"session_id": "two"}]
    main, *others = [sent(hook, **call)["updatedInput"]["conversation"] for call in calls]
    assert others[0] == main
    assert len({"mine", *others}) == 4
    assert conversation.current() is None
    for variable in ("CODEX_THREAD_ID", "CLAUDE_CODE_SESSION_ID"):
        monkeypatch.setenv(variable, "one")
        assert all(conversation.current() in one.split(".") for one in (main, others[1]))
        monkeypatch.delenv(variable)


def test_without_hooks_the_server_and_the_shell_are_one_conversation(monkeypatch):
    monkeypatch.setenv("CLAUDE_CODE_SESSION_ID", "one")
    with CheckoutClient(Path.cwd()) as server:
        assert server.prepare("review", {"wiki": "w"})["conversation"] == conversation.current()


def test_the_server_keeps_what_the_hook_saw_in_another_checkout(hook, tmp_path):
    git("init", tmp_path / "other")
    (tmp_path / "other" / "app.py").write_text("PORT = 80\n")
    seen = sent(hook, cwd=str(tmp_path / "other"))["updatedInput"]
    with CheckoutClient(Path.cwd()) as server:
        assert server.prepare("submit", seen) == seen
        # The same words from the agent, with no hook behind them, are not taken on trust.
        assert "checked" not in server.prepare("submit", seen)["evidence"][0]


def branch(hook):
    return stamped(hook, [quote("a")])[0].get("branch")


@pytest.mark.parametrize("known_by", ["origin", "configuration"])
def test_a_default_branch_of_any_name_is_not_stamped_as_unmerged(hook, known_by):
    assert set(USUAL_DEFAULTS) == Settings().default_branches
    git("branch", "--move", "stable")
    assert branch(hook) is None
    if known_by == "origin":
        git("update-ref", "refs/remotes/origin/stable", "HEAD")
        git("symbolic-ref", "refs/remotes/origin/HEAD", "refs/remotes/origin/stable")
    else:
        git("config", "init.defaultBranch", "stable")
    assert branch(hook) is None
    git("switch", "--create", "topic")
    assert branch(hook) == "topic"


def test_a_detached_head_is_unmerged_unless_it_is_the_defaults_tip(hook):
    git("switch", "--detach")
    assert branch(hook) is None
    ahead = commit()
    assert branch(hook) == f"detached-{ahead[:12]}"
