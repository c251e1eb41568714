"""`wikifact hook`: answers one event of an agent program, read from standard input.

The agent waits for these modules, so they import only the standard library until a call
has evidence to look at.
"""

import atexit
import gc
import json
import sys
from collections.abc import Callable
from pathlib import Path

from wikifact.own_gateway import setting
from wikifact_cli.checkout.identity import Project, UnknownWiki
from wikifact_cli.hooks import briefing, events, stop, tools
from wikifact_cli.hooks.events import Event, Reply

_USAGE = """\
usage: wikifact hook [claude|codex|cursor|vscode] < EVENT.json   answer one hook event
       wikifact hook claude --unless-plugin < EVENT.json         unless the plugin's hook does
       wikifact hook wiki                                        print this folder's wiki"""
UNLESS_PLUGIN = ["claude", "--unless-plugin"]


def _before_tool(event: Event) -> Reply:
    if event.text("tool_name") == stop.HANDBACK_TOOL:
        return stop.on_handback(event)
    if events.WRITING_TOOL.fullmatch(event.text("tool_name")):
        # No other hook should pay for the matcher and the parsers.
        from wikifact_cli.hooks import submit

        return submit.on_call(event)
    return {}


HANDLERS: dict[str, Callable[[Event], Reply]] = {
    "SessionStart": briefing.on_session_start,
    "SubagentStart": briefing.on_subagent_start,
    "UserPromptSubmit": briefing.on_prompt,
    "PreToolUse": _before_tool,
    "PostToolUse": tools.on_file,
    "PostToolUseFailure": tools.on_failure,
    "Stop": stop.on_stop,
    "SubagentStop": stop.on_subagent_stop,
}


def _answer(argv: list[str]) -> Reply:
    given = json.loads(sys.stdin.buffer.read())
    event = events.read(given, argv[0])
    if event.name not in HANDLERS or (argv == UNLESS_PLUGIN and _plugin_answers(event)):
        return {}
    return events.written(HANDLERS[event.name](event), given, argv[0])


def _plugin_answers(event: Event) -> bool:
    if not events.plugin_is_on(event.started_in):
        return False
    from shutil import which

    return which("wikifact") is not None


def _print_wiki() -> None:
    project = Project.at(Path.cwd())
    # This home knows the checkouts that its own gateway knows, but not those of a team's.
    if not project.confirmed and (url := setting("URL")):
        raise UnknownWiki(
            f"{url} has not said which wiki is this folder's; see `wikifact wikis`, or set"
            " WIKIFACT_WIKI"
        )
    print(project.wiki)
    for line in project.new_advice():
        print(line, file=sys.stderr)


def main(argv: list[str]) -> int:
    """Always 0: another status would show the user an error, or block the agent."""
    # The garbage collections at exit would add about a tenth to the agent's wait.
    atexit.register(gc.freeze)
    try:
        if argv == ["wiki"]:
            _print_wiki()
        elif (
            argv not in ([], UNLESS_PLUGIN, *([name] for name in events.PROGRAMS))
            or sys.stdin.isatty()
        ):
            print(_USAGE, file=sys.stderr)
        elif reply := _answer(argv or ["claude"]):
            print(json.dumps(reply))
    except UnknownWiki as unknown:
        # An event is as silent as when the wiki is down.
        if argv == ["wiki"]:
            print(f"wikifact hook: {unknown}", file=sys.stderr)
    except Exception as error:
        print(f"wikifact hook: {type(error).__name__}: {error}", file=sys.stderr)
    return 0
