"""What an agent program tells a hook, and how the hook replies.

Handlers read and write Claude Code's forms, which Codex shares. Those of Cursor and VS Code are
translated here.
"""

import json
import os
import re
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from wikifact_cli.checkout.identity import Project, UnknownWiki
from wikifact_cli.hooks import environment
from wikifact_cli.hooks.state import Notes

# Empty when the hook has nothing to say.
Reply = dict[str, Any]

WRITING_TOOL = re.compile(r"mcp__[\w-]*wikifact[\w-]*__(submit|ingest|review)")

PROGRAMS = ("claude", "codex", "cursor", "vscode")
# For each of our events, the program's own. Neither names a subagent's transcript in a way that we
# can use, and Cursor takes no context for a subagent.
OWN_EVENTS = {
    "cursor": {
        "SessionStart": ["sessionStart"],
        "UserPromptSubmit": ["beforeSubmitPrompt"],
        "PreToolUse": ["preToolUse"],
        "PostToolUse": ["postToolUse"],
        "PostToolUseFailure": ["postToolUseFailure"],
        "Stop": ["stop"],
    },
    "vscode": {
        "SessionStart": ["SessionStart"],
        "SubagentStart": ["SubagentStart"],
        # The Local harness takes context from the first, and the Copilot harness from the second.
        "UserPromptSubmit": ["UserPromptSubmit", "userPromptTransformed"],
        "PreToolUse": ["PreToolUse"],
        "PostToolUse": ["PostToolUse"],
        "PostToolUseFailure": ["PostToolUseFailure"],
        "Stop": ["Stop"],
    },
}
_TOOLS = {
    own: name
    for name, owns in {
        "Read": "read_file view",
        "Write": "create_file create",
        "Edit": "StrReplace edit editFiles replace_string_in_file multi_replace_string_in_file"
        " insert_edit_into_file apply_patch str_replace_editor",
        "Bash": "Shell bash powershell run_in_terminal",
        "Agent": "task runSubagent",
        "TodoWrite": "manage_todo_list update_todo report_intent",
    }.items()
    for own in owns.split()
}
_OUR_TOOL = re.compile(r"(?:mcp_wikifact_|wikifact-)(\w+)")
# Cursor does not say whose tool it is, so ours are known by their arguments.
_NEEDED = {"MCP:submit": {"wiki", "claim"}, "MCP:ingest": {"wiki", "name"}, "MCP:review": {"wiki"}}
_PATCHED_FILE = re.compile(r"^\*\*\* (?:Update|Add) File: (.+)$", re.MULTILINE)
_FAILED = re.compile(r"exited with (?:exit )?code -?[1-9]\d*>?\s*$")


@dataclass
class Event:
    fields: dict[str, Any]
    program: str = "claude"

    @property
    def codex(self) -> bool:
        return self.program == "codex"

    def text(self, field: str) -> str:
        value = self.fields.get(field)
        return value if isinstance(value, str) else ""

    @property
    def name(self) -> str:
        return self.text("hook_event_name")

    @property
    def cwd(self) -> Path:
        return Path(self.text("cwd")).absolute()

    @property
    def started_in(self) -> Path:
        """Unlike cwd, this stays put when the agent changes directory."""
        given = (
            os.environ.get("CLAUDE_PROJECT_DIR")
            if self.program == "claude"
            else self.text("project_dir")
        )
        return Path(given) if given else self.cwd

    @cached_property
    def project(self) -> Project:
        """Raises UnknownWiki. A session asks the gateway once, and its prompts remember."""
        fresh = self.name == "SessionStart"
        project = Project.at(self.started_in, environment.wait_seconds(), fresh)
        if not project.confirmed:
            raise UnknownWiki
        return project

    @cached_property
    def notes(self) -> Notes:
        """A subagent has a conversation of its own."""
        return Notes(self.text("session_id"), self.text("agent_id"))

    @cached_property
    def transcript(self) -> Path:
        """This agent's own. A workflow's subagents have a folder for each run."""
        session = Path(self.text("transcript_path"))
        if not self.text("agent_id"):
            return session
        folder = session.parent / session.stem / "subagents"
        name = f"agent-{self.text('agent_id')}.jsonl"
        places = [folder / name, *(run / name for run in folder.glob("workflows/*"))]
        return next(filter(Path.is_file, places), places[0])

    @property
    def conversation(self) -> str | None:
        from wikifact_cli.conversation import identify

        session = self.text("session_id")
        return identify(session, self.text("agent_id")) if session else None

    def reply(self, **fields: object) -> Reply:
        return {"hookSpecificOutput": {"hookEventName": self.name, **fields}}


def read(given: dict[str, Any], program: str) -> Event:
    """An event that we do not handle, or whose reply would be dropped, has no name."""
    if program not in OWN_EVENTS:
        # Cursor also runs the hooks in Claude Code's settings, beside its own.
        return Event({} if "cursor_version" in given else given, program)
    own = _own_name(given)
    name = next((name for name, owns in OWN_EVENTS[program].items() if own in owns), "")
    session = given.get("conversation_id") or given.get("session_id") or given.get("sessionId")
    fields = given | {"hook_event_name": name, "session_id": session}
    if program == "cursor":
        fields |= _cursors_fields(given)
    elif own == "UserPromptSubmit" and "transcript_path" not in given:
        # The Copilot harness drops this reply, and its facts would count as shown.
        fields["hook_event_name"] = ""
    if "ToolUse" in name:
        fields |= _tool_fields(given, name)
    return Event(fields, program)


def _own_name(given: dict[str, Any]) -> str:
    if "transformedPrompt" in given:
        return "userPromptTransformed"
    return str(given.get("hook_event_name") or given.get("hookEventName"))


def _cursors_fields(given: dict[str, Any]) -> dict[str, Any]:
    """A user's hooks run in ~/.cursor, so only the event tells the project."""
    roots, cwd = given.get("workspace_roots") or [], given.get("cwd") or ""
    if not roots:
        return {"hook_event_name": ""}
    # A run that was stopped or failed must not be sent back to work.
    goes_on = bool(given.get("loop_count")) or given.get("status", "completed") != "completed"
    return {"project_dir": roots[0], "cwd": cwd or roots[0], "stop_hook_active": goes_on}


def tool_name(own: str) -> str:
    """As Claude Code names it."""
    ours = _OUR_TOOL.fullmatch(own)
    return f"mcp__wikifact__{ours[1]}" if ours else _TOOLS.get(own, own)


def with_file_path(arguments: Any) -> dict[str, Any]:
    """A file tool's arguments, with its first file where Claude Code has it."""
    given = arguments if isinstance(arguments, dict) else {"input": arguments}
    paths = [given.get(key) for key in ("file_path", "filePath", "path")]
    for several in (given.get("files"), given.get("replacements")):
        for one in several if isinstance(several, list) else ():
            paths.append(one.get("filePath") if isinstance(one, dict) else one)
    paths += _PATCHED_FILE.findall(str(given.get("input")))
    path = next((path for path in paths if path and isinstance(path, str)), None)
    return given | {"file_path": path} if path else given


def _tool_fields(given: dict[str, Any], name: str) -> dict[str, Any]:
    own, arguments = str(given.get("tool_name")), _decoded(given.get("tool_input"))
    tool = tool_name(own)
    if own in _NEEDED and isinstance(arguments, dict) and _NEEDED[own] <= arguments.keys():
        tool = own.replace("MCP:", f"mcp__{given.get('mcp_server_name', 'wikifact')}__")
    elif tool in ("Read", "Edit", "Write"):
        arguments = with_file_path(arguments)
    result = given.get("tool_result") or given.get("tool_response")
    if isinstance(result := result or _decoded(given.get("tool_output")), dict):
        result = result.get("text_result_for_llm", result)
    fields = {"tool_name": tool, "tool_input": arguments, "tool_response": result}
    if name == "PostToolUseFailure":
        fields["error"] = given.get("error") or given.get("error_message")
    elif name == "PostToolUse" and tool == "Bash" and (error := _failure(result)):
        # To these programs a command that ran is a success, whatever its status.
        fields |= {"hook_event_name": "PostToolUseFailure", "error": error}
    return fields


def _failure(result: Any) -> str | None:
    if isinstance(result, dict) and (status := result.get("exitCode")):
        output = (str(result[key]) for key in ("output", "stdout", "stderr") if result.get(key))
        return "\n".join([f"Exit code {status}", *output])
    return result if isinstance(result, str) and _FAILED.search(result[-100:]) else None


def _decoded(value: Any) -> Any:
    with suppress(TypeError, ValueError):
        return json.loads(value)
    return value


def written(reply: Reply, given: dict[str, Any], program: str) -> Reply:
    """The reply as that program takes it. `given` is the event as it was sent."""
    if program not in OWN_EVENTS:
        return reply
    own, said = _own_name(given), reply.get("hookSpecificOutput", {})
    return _for_cursor(own, said) if program == "cursor" else _for_vscode(own, said, given)


def _for_cursor(own: str, said: Reply) -> Reply:
    if reason := said.get("permissionDecisionReason"):
        return {"permission": "deny", "agent_message": reason, "user_message": reason}
    if "updatedInput" in said:
        return {"permission": "allow", "updated_input": said["updatedInput"]}
    if not (context := said.get("additionalContext")):
        return {}
    if own == "stop":
        return {"followup_message": context}
    return {"additional_context": context} | (
        {"continue": True} if own == "beforeSubmitPrompt" else {}
    )


def _for_vscode(own: str, said: Reply, given: dict[str, Any]) -> Reply:
    """The Copilot harness reads the top level, and the Local harness the inner object."""
    if not said:
        return {}
    said = {key: value for key, value in said.items() if key != "hookEventName"}
    if own == "userPromptTransformed":
        prompt = f"{given['transformedPrompt']}\n\n{said['additionalContext']}"
        return {"modifiedTransformedPrompt": prompt}
    if own == "Stop":
        said = {"decision": "block", "reason": said["additionalContext"]}
    top = {"modifiedArgs" if key == "updatedInput" else key: value for key, value in said.items()}
    return top | {"hookSpecificOutput": {"hookEventName": own, **said}}


def claude_folder() -> Path:
    return Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude").absolute()


def plugin_is_on(project: Path) -> bool:
    """In Claude Code's settings for that project, where a later file overrides an earlier one."""
    plugins: dict[str, object] = {}
    own = (project / ".claude" / name for name in ("settings.json", "settings.local.json"))
    for file in (claude_folder() / "settings.json", *own):
        with suppress(OSError, ValueError, LookupError, TypeError):
            plugins |= json.loads(file.read_bytes())["enabledPlugins"]
    return any(on for name, on in plugins.items() if name.startswith("wikifact@"))
