"""What an agent has done, read from its transcript. A hook after every tool call would slow it."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

WRITING_TOOL = re.compile(r"mcp__[\w-]*wikifact[\w-]*__(submit|ingest|review)")
_SENDING_TOOL = re.compile(r"mcp__[\w-]*wikifact[\w-]*__(submit|ingest)")
_SENDING_COMMAND = re.compile(r"\bwikifact\s+(submit|ingest|drafts\s+apply)\b")
_PATH_ARGUMENTS = ("file_path", "notebook_path", "path")
_PATH_WORD = re.compile(r"[\w./@+-]+")
_COMMAND_CHARS = 2_000
# Claude Code's name for a tool call, then Codex's.
_CALL_TYPES = ("tool_use", "function_call", "custom_tool_call", "local_shell_call")
_MAY_HOLD_A_CALL = re.compile(f'"({"|".join(_CALL_TYPES)})"'.encode())
# These show the agent nothing of the project. A subagent answers for its own work.
_NOT_WORK = re.compile(
    r"mcp__[\w-]*wikifact.*|Agent|Task.*|TodoWrite|ToolSearch|Skill|SendMessage|SubagentHandback"
    r"|AskUserQuestion|(Enter|Exit)PlanMode|update_plan"
)


def subagent_transcript(session: Path, agent_id: str) -> Path:
    """`session` is the main transcript. A workflow's subagents have a folder for each run."""
    folder, name = session.parent / session.stem / "subagents", f"agent-{agent_id}.jsonl"
    places = [folder / name, *(run / name for run in folder.glob("workflows/*"))]
    return next(filter(Path.is_file, places), places[0])


def unshared_calls(transcript: Path) -> int:
    """How many tool calls were work, or 0 if the agent sent something to the wiki."""
    count = 0
    for call in _calls(transcript):
        name = _name(call)
        if _SENDING_TOOL.fullmatch(name) or _SENDING_COMMAND.search(_command(call)):
            return 0
        count += not _NOT_WORK.fullmatch(name)
    return count


def files_read(transcript: Path) -> list[str]:
    """What may be their paths, the latest first. Each word of a shell command counts."""
    paths: list[str] = []
    for call in _calls(transcript):
        given = call.get("input")
        if isinstance(given, dict) and "command" not in given:
            paths += [path for key in _PATH_ARGUMENTS if isinstance(path := given.get(key), str)]
        else:
            paths += _PATH_WORD.findall(_command(call)[:_COMMAND_CHARS])
    return list(dict.fromkeys(reversed(paths)))


def mentions_any(transcript: Path, ids: set[str]) -> bool:
    if not ids or not transcript.is_file():
        return False
    pattern = re.compile("|".join(map(re.escape, ids)).encode())
    with transcript.open("rb") as lines:
        return any(map(pattern.search, lines))


def _name(call: dict[str, Any]) -> str:
    """As Claude Code writes it. Codex keeps an MCP server's part apart, as the namespace."""
    name, namespace = str(call.get("name")), str(call.get("namespace"))
    return f"{namespace.removesuffix('__')}__{name}" if namespace.startswith("mcp__") else name


def _command(call: dict[str, Any]) -> str:
    given = call.get("input")
    if isinstance(given, dict):
        return str(given.get("command"))
    return str(call.get("arguments") or call.get("action") or given)


def _calls(transcript: Path) -> Iterator[dict[str, Any]]:
    if not transcript.is_file():
        return
    with transcript.open("rb") as lines:
        for line in filter(_MAY_HOLD_A_CALL.search, lines):
            try:
                entry = json.loads(line)
                items = [entry["payload"]] if "payload" in entry else entry["message"]["content"]
                yield from [item for item in items if item["type"] in _CALL_TYPES]
            except (ValueError, KeyError, TypeError):
                # Neither format is promised, and the last line may be half written.
                continue
