"""Cursor's and VS Code's events as their documentation gives them. Neither program is run."""

import io
import json
from pathlib import Path

import pytest

from hook_rig import PROMPT, WORK, git, transcript
from wikifact_cli import hooks
from wikifact_cli.hooks import briefing, events


@pytest.fixture
def send(hook, monkeypatch, capsys):
    def send(event, *argv):
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(json.dumps(event).encode())))
        assert hooks.main(list(argv)) == 0
        printed = capsys.readouterr()
        assert printed.err == ""
        return json.loads(printed.out or "{}")

    return send


@pytest.fixture
def cursor(send, tmp_path, monkeypatch):
    base = {"conversation_id": "c", "cursor_version": "3.20", "workspace_roots": [str(Path.cwd())]}
    # A user's hooks do not run in the project.
    monkeypatch.chdir(tmp_path)
    return lambda name, program="cursor", **more: send(
        base | {"hook_event_name": name, "transcript_path": None} | more, program
    )


@pytest.fixture
def vscode(send):
    base = {"session_id": "v", "timestamp": "2026-02-09T10:30:00.000Z", "cwd": str(Path.cwd())}
    return lambda name, **more: send(base | {"hook_event_name": name} | more, "vscode")


INSTRUCTION = briefing.INSTRUCTION.format(wiki="acme-shop")
CLAIM = {"wiki": "acme-shop", "claim": "X.", "evidence": [{"kind": "file", "ref": "a.py:1"}]}


def test_cursor_is_briefed_once_though_it_also_runs_claude_codes_hooks(cursor):
    assert cursor("SessionStart", "claude", session_id="c") == {}
    assert cursor("sessionStart", session_id="c") == {"additional_context": INSTRUCTION}
    assert cursor("beforeSubmitPrompt", prompt=PROMPT) == {}
    later = cursor("beforeSubmitPrompt", prompt=PROMPT, conversation_id="d")
    assert later == {"continue": True, "additional_context": INSTRUCTION}
    assert cursor("sessionStart", workspace_roots=[]) == {}


def test_evidence_is_read_and_stamped_with_its_branch_in_both(vscode, cursor, tmp_path):
    assert cursor("preToolUse", tool_name="MCP:submit", tool_input=CLAIM)["permission"] == "deny"
    denied = vscode("PreToolUse", tool_name="mcp_wikifact_submit", tool_input=CLAIM)
    assert (
        denied["permissionDecision"] == denied["hookSpecificOutput"]["permissionDecision"] == "deny"
    )

    (tmp_path / "shop/a.py").write_text("port = 1\n")
    for command in (["switch", "-c", "topic"], ["add", "."], ["commit", "-m", "Add"]):
        git("-C", tmp_path / "shop", *command)
    claim = CLAIM | {"wiki": "new"}
    changed = vscode("PreToolUse", tool_name="wikifact-submit", tool_input=claim)
    assert "permissionDecision" not in json.dumps(changed)
    for sent in (
        cursor("preToolUse", tool_name="MCP:submit", tool_input=json.dumps(claim))["updated_input"],
        changed["modifiedArgs"],
        changed["hookSpecificOutput"]["updatedInput"],
    ):
        assert (sent["evidence"][0]["text"], sent["evidence"][0]["branch"]) == ("port = 1", "topic")


def test_another_servers_tool_of_the_same_name_is_not_touched(cursor):
    assert cursor("preToolUse", tool_name="MCP:submit", tool_input={"form": 1}) == {}
    assert cursor("preToolUse", tool_name="MCP:submit", tool_input=CLAIM, mcp_server_name="a") == {}


def test_only_a_completed_run_of_cursor_is_held(cursor, tmp_path):
    stopped = {"transcript_path": transcript(*WORK, path=tmp_path / "t.jsonl"), "loop_count": 0}
    assert cursor("stop", status="aborted", **stopped) == {}
    assert "What surprised you" in cursor("stop", status="completed", **stopped)["followup_message"]
    assert cursor("stop", status="completed", **stopped) == {}


def test_each_harness_of_vscode_gets_a_prompts_context_where_it_takes_it(vscode, send):
    assert vscode("UserPromptSubmit", prompt=PROMPT) == {}
    event = {"sessionId": "v", "cwd": str(Path.cwd()), "prompt": PROMPT, "transformedPrompt": "<p>"}
    assert send(event, "vscode") == {"modifiedTransformedPrompt": f"<p>\n\n{INSTRUCTION}"}
    local = vscode("UserPromptSubmit", prompt=PROMPT, transcript_path="t", session_id="w")
    assert local["hookSpecificOutput"]["additionalContext"] == INSTRUCTION
    assert vscode("SessionStart", source="new")["additionalContext"] == INSTRUCTION


def test_vscode_is_held_after_work_that_its_transcript_shows(vscode):
    def calls(tool):
        data = {"toolName": tool, "arguments": {"filePath": "a.py"}}
        return transcript(*[{"type": "tool.execution_start", "data": data}] * 5)

    assert vscode("Stop", transcript_path=calls("mcp_wikifact_search")) == {}
    held = vscode("Stop", transcript_path=calls("read_file"), stop_hook_active=False)
    assert held["decision"] == held["hookSpecificOutput"]["decision"] == "block"


FAILED = "No pg_config\n<exited with exit code 1>"


@pytest.mark.parametrize(
    ("name", "tool", "more", "expected"),
    [
        ("postToolUse", "Read", {"tool_input": {"path": "a.py"}}, "Read a.py"),
        ("PostToolUse", "read_file", {"tool_input": {"filePath": "a.py"}}, "Read a.py"),
        ("PostToolUse", "editFiles", {"tool_input": {"files": ["a.py"]}}, "Edit a.py"),
        ("PostToolUse", "apply_patch", {"tool_input": "*** Update File: a.py\n"}, "Edit a.py"),
        ("postToolUse", "Shell", {"tool_output": '{"exitCode":0,"stdout":"ok"}'}, "Bash"),
        (
            "postToolUse",
            "Shell",
            {"tool_output": '{"exitCode":2,"stderr":"No"}'},
            "Exit code 2\nNo",
        ),
        ("postToolUseFailure", "Shell", {"error_message": "Timed out"}, "Timed out"),
        ("PostToolUse", "bash", {"tool_result": {"text_result_for_llm": FAILED}}, FAILED),
    ],
)
def test_reads_edits_and_failed_commands_reach_a_handler_in_claude_codes_form(
    cursor, vscode, monkeypatch, name, tool, more, expected
):
    def after_tool(event):
        path = (event.fields["tool_input"] or {}).get("file_path", "")
        return event.reply(additionalContext=f"{event.text('tool_name')} {path}".strip())

    monkeypatch.setitem(hooks.HANDLERS, "PostToolUse", after_tool)
    monkeypatch.setitem(
        hooks.HANDLERS, "PostToolUseFailure", lambda e: e.reply(additionalContext=e.text("error"))
    )
    if name.startswith("post"):
        assert cursor(name, tool_name=tool, **more) == {"additional_context": expected}
    else:
        reply = vscode(name, tool_name=tool, **more)["hookSpecificOutput"]
        assert reply == {"hookEventName": name, "additionalContext": expected}


def test_the_hooks_in_the_settings_give_way_to_the_plugins(send, tmp_path, monkeypatch):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path))
    monkeypatch.setattr("shutil.which", lambda name: name)
    event = {"hook_event_name": "SessionStart", "session_id": "a", "cwd": str(Path.cwd())}
    assert send(event, *hooks.UNLESS_PLUGIN)
    (events.claude_folder() / "settings.json").write_text('{"enabledPlugins":{"wikifact@w":true}}')
    assert not send(event, *hooks.UNLESS_PLUGIN)
    assert send(event, "claude")
