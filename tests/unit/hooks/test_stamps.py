"""The repository, branch and commit that are added to evidence."""

import json
from pathlib import Path

import pytest

from hook_rig import commit, git, stamped
from rig import quote, said
from wikifact.domain.inputs import Submission
from wikifact.settings import Settings
from wikifact_cli.hooks import stamps


def test_only_evidence_from_the_checkout_is_stamped(hook, tmp_path):
    stamp = {"repo": "acme/shop", "branch": "main", "commit": git("rev-parse", "HEAD")}
    ours = [
        quote("a", ref=str(Path("app.py:3").absolute())),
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
    assert stamped(hook, shape) == stamped(hook, [quote("a")]) != {}


@pytest.mark.parametrize("evidence", [None, "", "[{", "a quote", 3, [None, {"kind": []}]])
def test_malformed_evidence_is_left_for_the_gateway_to_explain(hook, evidence):
    assert stamped(hook, evidence) == {}


def test_codex_gets_the_decision_that_it_needs_to_take_a_stamp(hook):
    document = {"wiki": "w", "name": "README.md", "text": "Hello."}
    reply = hook("PreToolUse", "codex", tool_name="mcp__wikifact__ingest", tool_input=document)
    assert reply["permissionDecision"] == "allow"
    assert reply["updatedInput"].items() > (document | {"repo": "acme/shop"}).items()


def branch(hook):
    return stamped(hook, [quote("a")])[0].get("branch")


@pytest.mark.parametrize("known_by", ["origin", "configuration"])
def test_a_default_branch_of_any_name_is_not_stamped_as_unmerged(hook, known_by):
    assert set(stamps.USUAL_DEFAULTS) == Settings().default_branches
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


def test_a_detached_head_is_unmerged_only_when_it_is_ahead(hook):
    git("switch", "--detach")
    assert branch(hook) is None
    ahead = commit()
    assert branch(hook) == f"detached-{ahead[:12]}"
