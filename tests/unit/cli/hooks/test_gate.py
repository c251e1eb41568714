"""What happens when an agent stops: the one hold, and the count of corrections."""

from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import pytest

from hook_rig import SUBAGENT, SUBMIT, WORK, stamped, transcript, used
from wikifact import own_gateway
from wikifact_cli.conversation import identify


def held(hook, entries=WORK, name="Stop", **fields):
    path = transcript(*entries)
    reply = hook(name, transcript_path=path, agent_transcript_path=path, **fields)
    return "Before you finish" in reply.get("additionalContext", "")


def test_each_agent_that_worked_and_sent_nothing_is_held_once(hook):
    assert [held(hook), held(hook)] == [True, False]
    assert [held(hook, name="SubagentStop", **SUBAGENT) for _ in range(2)] == [True, False]
    assert held(hook, session_id="another")


@pytest.mark.parametrize(
    ("entries", "fields"),
    [
        ([*WORK[:4], used("mcp__wikifact__search"), used("TodoWrite"), used("Agent")], {}),
        ([*WORK, used(SUBMIT)], {}),
        ([*WORK, used("Bash", command="wikifact ingest docs")], {}),
        (WORK, {"stop_hook_active": True}),
        (WORK, {"background_tasks": [{"id": "b1", "status": "running"}]}),
        (WORK, {"name": "SubagentStop", "agent_id": "compactor", "agent_type": ""}),
    ],
    ids=["little-work", "sent", "sent-by-command", "continuing", "background", "compaction"],
)
def test_an_agent_is_let_go_without_using_up_the_one_hold(hook, entries, fields):
    assert not held(hook, entries, **fields)
    assert held(hook)


def test_a_subagent_waits_only_for_its_own_background_tasks(hook):
    tasks = [{"id": SUBAGENT["agent_id"]}, {"id": "task-77"}]
    fields = {"name": "SubagentStop", "background_tasks": tasks, **SUBAGENT}
    own = [*WORK, {"agentId": SUBAGENT["agent_id"]}]
    assert not held(hook, [*own, {"toolUseResult": {"backgroundTaskId": "task-77"}}], **fields)
    assert held(hook, own, **fields)


def test_a_submit_counts_before_the_transcript_shows_it(hook):
    stamped(hook, [])
    assert not held(hook)


def test_an_agent_is_not_held_when_the_hold_cannot_be_remembered(hook):
    own_gateway.home().write_text("A file is in the way.")
    assert not held(hook)


def test_odd_lines_and_a_missing_transcript_do_no_harm(hook):
    assert hook("Stop", transcript_path=None) == hook("Stop", transcript_path="gone.jsonl") == {}
    odd = ["tool_use", {"message": "tool_use"}, {"message": {"content": ["tool_use"]}}]
    assert held(hook, odd + WORK)


@pytest.mark.parametrize("folder", ["subagents", "subagents/workflows/wf_7"])
def test_a_report_by_handback_is_held_once_before_it_is_delivered(hook, folder):
    transcript(*WORK, path=f"../talk/{folder}/agent-a1b2c3.jsonl")
    fields = {"tool_name": "SubagentHandback", "transcript_path": transcript(), **SUBAGENT}
    reply = hook("PreToolUse", **fields)
    assert reply["permissionDecision"] == "deny"
    assert "call SubagentHandback again" in reply["permissionDecisionReason"]
    assert hook("PreToolUse", **fields) == {}
    assert not held(hook, name="SubagentStop", **SUBAGENT)


def test_a_hold_carries_questions_about_the_files_read_but_they_cause_none(hook, gateway, tmp_path):
    gateway.questions = [{"shown": "x" * 9_000}, {"shown": "[q_1] changed: {the} diff"}]
    for name in ("config.py", "run.sh", "unread.py", "../outside.py"):
        Path(name).touch()
    assert hook("Stop", transcript_path=transcript(WORK[0])) == {}

    more = [used("Bash", command="cat run.sh | head"), used("Read", file_path="../outside.py")]
    more += [used("Read", file_path=str(tmp_path / "shop" / "config.py"))]
    text = hook("Stop", transcript_path=transcript(*WORK, *more))["additionalContext"]
    assert "review tool:\n[q_1] changed: {the} diff\nThen give" in text
    assert parse_qs(urlsplit(gateway.asked[-1].path).query) == {
        "path": ["config.py", "run.sh"],
        "conversation": [identify("one")],
        "limit": ["3"],
    }


def test_codex_is_held_by_a_block(hook):
    step = {"type": "function_call", "name": "exec_command", "arguments": '{"cmd": "ls"}'}
    path = transcript(*[{"type": "response_item", "payload": step}] * 5)
    reply = hook("Stop", "codex", transcript_path=path)
    assert (reply.keys(), reply["decision"]) == ({"decision", "reason"}, "block")
    assert hook("Stop", "codex", transcript_path=path) == {}


@pytest.mark.parametrize("wiki", ["mcp__wikifact", "mcp__wikifact__"])
def test_codexs_calls_to_the_wiki_are_known_by_their_namespace(hook, wiki):
    def stop(*calls):
        items = [{"type": "function_call", "namespace": at, "name": name} for at, name in calls]
        path = transcript(*[{"type": "response_item", "payload": item} for item in items])
        return hook("Stop", "codex", transcript_path=path).get("decision")

    elsewhere = [("mcp__tracker", "search"), ("mcp__tracker", "submit"), (None, "shell")] * 2
    assert stop(*[(wiki, "search")] * 6) is None
    assert stop(*elsewhere, (wiki, "submit")) is None
    assert stop(*elsewhere) == "block"


def test_the_user_hears_of_corrections_when_their_number_grows(hook):
    def stop(*texts):
        typed = [{"type": "user", "message": {"role": "user", "content": text}} for text in texts]
        return hook("Stop", transcript_path=transcript(*typed)).get("systemMessage", "")

    assert not stop("Add a login page.")
    assert "found 1 correction" in stop("No, we use pnpm.")
    assert not stop("No, we use pnpm.", "Thanks.")
    assert "found 2 corrections" in stop("No, we use pnpm.", "Never push to main.")
