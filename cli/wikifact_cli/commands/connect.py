"""Connects an agent program to the wiki: prints its configuration, or serves it over stdio."""

import json
import os
import shlex
import sys
from collections.abc import Callable
from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

from wikifact.settings import Settings
from wikifact_cli import hooks
from wikifact_cli.checkout.identity import Project
from wikifact_cli.commands.options import Json
from wikifact_cli.hooks import briefing, events, stop

_HOOK_TIMEOUT_SECONDS = 10
_TOKEN = "WIKIFACT_TOKEN"
_CURSOR_FILE = "~/.cursor/mcp.json, or the project's .cursor/mcp.json"
_WIKIFACT = [sys.executable, "-P", "-m", "wikifact_cli"]

Config = dict[str, Any]


class Program(StrEnum):
    CLAUDE = "claude"
    CODEX = "codex"
    CURSOR = "cursor"
    VSCODE = "vscode"


def connect(
    program: Annotated[Program, typer.Argument(help="The agent program.", case_sensitive=False)],
    as_json: Json = False,
) -> None:
    """Print the configuration that connects an agent program. Changes no file."""
    configure, explain = _PROGRAMS[program]
    config = configure(Settings())
    wiki = Project.at(Path.cwd()).wiki
    typer.echo(_json(config) if as_json else explain(config, wiki))


def stdio_command(settings: Settings) -> list[str]:
    return _command(settings, "mcp")


def hook_table(shell_command: str) -> Config:
    """The same in Claude Code, its plugin and Codex."""
    run = {
        "hooks": [{"type": "command", "command": shell_command, "timeout": _HOOK_TIMEOUT_SECONDS}]
    }
    before_tool = {"matcher": f"^({events.WRITING_TOOL.pattern}|{stop.HANDBACK_TOOL})$", **run}
    return {event: [before_tool if event == "PreToolUse" else run] for event in hooks.HANDLERS}


def _variables(settings: Settings) -> dict[str, str]:
    """They lead to this very home and gateway, whatever the agent's own variables."""
    chosen = settings.model_dump(include={"home"} | {"url", "port"} & settings.model_fields_set)
    return {f"WIKIFACT_{name.upper()}": str(value) for name, value in chosen.items() if value}


def _command(settings: Settings, *words: str) -> list[str]:
    variables = [f"{name}={value}" for name, value in _variables(settings).items()]
    return ["env", *variables, *_WIKIFACT, *words]


def _hooks(settings: Settings, program: Program) -> Config:
    return hook_table(shlex.join(_command(settings, "hook", program)) + " || true")


def _server(settings: Settings, token_reference: str) -> Config:
    """Over stdio, which finds the owner's token. Any other is named, and never printed."""
    if settings.in_container:
        headers = {"Authorization": f"Bearer {token_reference}"}
        return {"type": "http", "url": f"{settings.gateway_url()}/mcp", "headers": headers}
    program, *arguments = [*_WIKIFACT, "mcp"]
    env = _variables(settings) | ({_TOKEN: token_reference} if settings.token else {})
    return {"type": "stdio", "command": program, "args": arguments, "env": env}


def _claude(settings: Settings) -> Config:
    server = {**_server(settings, f"${{{_TOKEN}}}"), "alwaysLoad": True}
    return {"mcpServers": {"wikifact": server}, "hooks": _hooks(settings, Program.CLAUDE)}


def _explain_claude(config: Config, wiki: str) -> str:
    source = Path(__file__).resolve().parents[3]
    cloned = (source / ".claude-plugin" / "marketplace.json").is_file()
    server = shlex.quote(json.dumps(config["mcpServers"]["wikifact"]))
    return f"""\
Install the plugin (tools, hooks and skills). It needs `wikifact` on PATH.

claude plugin marketplace add {shlex.quote(str(source)) if cloned else "YOUR_CLONE_OF_WIKIFACT"}
claude plugin install wikifact@wikifact

Or, in place of the plugin, add the tools:

claude mcp add-json --scope user wikifact {server}

and merge these hooks into ~/.claude/settings.json:

{_json({"hooks": config["hooks"]})}

In this folder the hooks use the wiki {wiki}."""


def _codex(settings: Settings) -> Config:
    # Codex expands no variable in a value, and has keys that name them.
    entry = _server(settings, "")
    if settings.in_container:
        server = {"url": entry["url"], "bearer_token_env_var": _TOKEN}
    else:
        server = {"command": entry["command"], "args": entry["args"], "env": _variables(settings)}
        server |= {"env_vars": [_TOKEN]} if settings.token else {}
    return {"mcp_servers": {"wikifact": server}, "hooks": _hooks(settings, Program.CODEX)}


def _explain_codex(config: Config, wiki: str) -> str:
    server = config["mcp_servers"]["wikifact"]
    table = "\n".join(f"{key} = {_toml(value)}" for key, value in server.items())
    return f"""\
Add to ~/.codex/config.toml:

[mcp_servers.wikifact]
{table}

Merge these hooks into ~/.codex/hooks.json, then trust them with /hooks in Codex:

{_json({"hooks": config["hooks"]})}

In this folder the hooks use the wiki {wiki}."""


def _cursor(settings: Settings) -> Config:
    return {"mcpServers": {"wikifact": _server(settings, f"${{env:{_TOKEN}}}")}}


def _vscode(settings: Settings) -> Config:
    server = _server(settings, "${input:wikifact-token}")
    asked = {
        "type": "promptString",
        "id": "wikifact-token",
        "description": _TOKEN,
        "password": True,
    }
    needs_one = settings.token or settings.in_container
    return {"servers": {"wikifact": server}} | ({"inputs": [asked]} if needs_one else {})


def _without_hooks(file: str, config: Config, wiki: str) -> str:
    return f"""\
Merge into {file}:

{_json(config)}

Tools alone seldom make an agent search, so add this to the project's AGENTS.md:

{briefing.INSTRUCTION.format(wiki=wiki)}"""


def _toml(value: object) -> str:
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{key} = {_toml(one)}" for key, one in value.items()) + " }"
    return json.dumps(value, ensure_ascii=False)


def _json(value: object) -> str:
    return json.dumps(value, indent=2, ensure_ascii=False)


_PROGRAMS: dict[Program, tuple[Callable[[Settings], Config], Callable[[Config, str], str]]] = {
    Program.CLAUDE: (_claude, _explain_claude),
    Program.CODEX: (_codex, _explain_codex),
    Program.CURSOR: (_cursor, partial(_without_hooks, _CURSOR_FILE)),
    Program.VSCODE: (_vscode, partial(_without_hooks, "the project's .vscode/mcp.json")),
}


def mcp(
    tools: Annotated[
        str, typer.Option(help="The set of tools: default, pages or kirograph.")
    ] = "default",
    wiki: Annotated[
        str | None, typer.Option("--wiki", "-w", help="For kirograph. Default: the project's.")
    ] = None,
    project: Annotated[
        Path | None,
        typer.Option(
            exists=True,
            file_okay=False,
            help="For kirograph: the folder that paths must stay in. Default: this repository.",
        ),
    ] = None,
) -> None:
    """Serve the MCP tools over stdio, as a client of the running gateway."""
    # Before the imports: a native library can write to descriptor 1.
    wire = os.dup(1)
    os.dup2(2, 1)
    from wikifact_cli.stdio import serve

    serve(wire, tools, wiki, project)
