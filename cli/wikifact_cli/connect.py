"""Prints the configuration that connects an agent program to the wiki."""

import json
import shlex
import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from wikifact.settings import Settings
from wikifact_cli import hooks
from wikifact_cli.hooks import briefing, gate, work
from wikifact_cli.hooks.project import Project
from wikifact_cli.options import Json

_HOOK_TIMEOUT_SECONDS = 10
_TOKEN = "WIKIFACT_TOKEN"

Config = dict[str, Any]


class Program(StrEnum):
    CLAUDE = "claude"
    CODEX = "codex"
    CURSOR = "cursor"
    VSCODE = "vscode"


def command(
    program: Annotated[Program, typer.Argument(help="The agent program.", case_sensitive=False)],
    as_json: Json = False,
) -> None:
    """Print the configuration that connects an agent program. Changes no file."""
    configure, explain = _PROGRAMS[program]
    config = configure(Settings())
    wiki = Project.at(Path.cwd()).wiki
    typer.echo(_json(config) if as_json else explain(config, wiki))


def one_liners(url: str) -> str:
    """The commands that give Claude Code and Codex the tools of the gateway at `url`."""
    endpoint = shlex.quote(f"{url.rstrip('/')}/mcp")
    return (
        f"claude mcp add --scope user --transport http wikifact {endpoint}\n"
        f"codex mcp add wikifact --url {endpoint}"
    )


def hook_table(shell_command: str) -> Config:
    """The same in Claude Code, its plugin and Codex."""
    run = {
        "hooks": [{"type": "command", "command": shell_command, "timeout": _HOOK_TIMEOUT_SECONDS}]
    }
    before_tool = {"matcher": f"^({work.WRITING_TOOL.pattern}|{gate.HANDBACK_TOOL})$", **run}
    return {event: [before_tool if event == "PreToolUse" else run] for event in hooks.HANDLERS}


def _hooks(settings: Settings, program: Program) -> Config:
    """They call this very installation and gateway, whatever the agent's PATH and variables."""
    chosen = settings.model_dump(include={"home", "url", "port"} & settings.model_fields_set)
    variables = [f"WIKIFACT_{name.upper()}={value}" for name, value in chosen.items()]
    words = [sys.executable, "-P", "-m", "wikifact_cli", "hook", program]
    return hook_table(shlex.join(["env", *variables, *words] if variables else words) + " || true")


def _server(settings: Settings, token_reference: str) -> Config:
    """The token is named, never printed."""
    headers = {"headers": {"Authorization": f"Bearer {token_reference}"}} if settings.token else {}
    return {"url": f"{settings.gateway_url()}/mcp", **headers}


def _claude(settings: Settings) -> Config:
    server = {"type": "http", **_server(settings, f"${{{_TOKEN}}}"), "alwaysLoad": True}
    return {"mcpServers": {"wikifact": server}, "hooks": _hooks(settings, Program.CLAUDE)}


def _explain_claude(config: Config, wiki: str) -> str:
    source = Path(__file__).resolve().parents[2]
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
    server = {"url": f"{settings.gateway_url()}/mcp"}
    server |= {"bearer_token_env_var": _TOKEN} if settings.token else {}
    return {"mcp_servers": {"wikifact": server}, "hooks": _hooks(settings, Program.CODEX)}


def _explain_codex(config: Config, wiki: str) -> str:
    server = config["mcp_servers"]["wikifact"]
    table = "\n".join(f"{key} = {_json(value)}" for key, value in server.items())
    return f"""\
Add to ~/.codex/config.toml:

[mcp_servers.wikifact]
{table}

Merge these hooks into ~/.codex/hooks.json, then trust them with /hooks in Codex:

{_json({"hooks": config["hooks"]})}

In this folder the hooks use the wiki {wiki}."""


def _cursor(settings: Settings) -> Config:
    return {"mcpServers": {"wikifact": _server(settings, f"${{env:{_TOKEN}}}")}}


def _explain_cursor(config: Config, wiki: str) -> str:
    return _without_hooks("~/.cursor/mcp.json, or the project's .cursor/mcp.json", config, wiki)


def _vscode(settings: Settings) -> Config:
    server = {"type": "http", **_server(settings, "${input:wikifact-token}")}
    asked = {
        "type": "promptString",
        "id": "wikifact-token",
        "description": _TOKEN,
        "password": True,
    }
    return {"servers": {"wikifact": server}} | ({"inputs": [asked]} if settings.token else {})


def _explain_vscode(config: Config, wiki: str) -> str:
    return _without_hooks("the project's .vscode/mcp.json", config, wiki)


def _without_hooks(file: str, config: Config, wiki: str) -> str:
    return f"""\
Merge into {file}:

{_json(config)}

Tools alone seldom make an agent search, so add this to the project's AGENTS.md:

{briefing.INSTRUCTION.format(wiki=wiki)}"""


def _json(value: object) -> str:
    return json.dumps(value, indent=2, ensure_ascii=False)


_PROGRAMS = {
    Program.CLAUDE: (_claude, _explain_claude),
    Program.CODEX: (_codex, _explain_codex),
    Program.CURSOR: (_cursor, _explain_cursor),
    Program.VSCODE: (_vscode, _explain_vscode),
}
