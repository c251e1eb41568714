"""Connects an agent program to the wiki: prints its configuration, or serves it over stdio."""

import json
import os
import shlex
import sys
from collections.abc import Callable
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from wikifact.settings import Settings
from wikifact_cli import hooks
from wikifact_cli.checkout.identity import Project
from wikifact_cli.commands.options import Json
from wikifact_cli.hooks import events, stop, tools
from wikifact_cli.settings_files import toml_table

_HOOK_TIMEOUT_SECONDS = 10
_TOKEN = "WIKIFACT_TOKEN"
_GATEWAY_VARIABLES = ["WIKIFACT_HOME", "WIKIFACT_URL", "WIKIFACT_PORT", _TOKEN]
# Which tools start a hook. VS Code's Local harness ignores matchers.
_MATCHERS = {
    "preToolUse": "^MCP:(submit|ingest|review)$",
    "postToolUse": "^(Read|Write|StrReplace|Shell)$",
    "postToolUseFailure": "^Shell$",
    "PreToolUse": "wikifact-(submit|ingest|review)",
}
_WIKIFACT = [sys.executable, "-P", "-m", "wikifact_cli"]

Config = dict[str, Any]


class Program(StrEnum):
    CLAUDE = "claude"
    CODEX = "codex"
    CURSOR = "cursor"
    VSCODE = "vscode"

    @property
    def label(self) -> str:
        return {"claude": "Claude Code", "vscode": "VS Code"}.get(self, self.capitalize())

    @property
    def folder(self) -> Path:
        """Where it keeps the user's own settings."""
        if self is Program.CLAUDE:
            return events.claude_folder()
        if self is Program.CURSOR:
            return Path.home() / ".cursor"
        name = "codex" if self is Program.CODEX else "copilot"
        return Path(os.environ.get(f"{name.upper()}_HOME") or Path.home() / f".{name}").absolute()

    @property
    def server_file(self) -> Path:
        if self is Program.CLAUDE:
            moved = os.environ.get("CLAUDE_CONFIG_DIR")
            return (self.folder if moved else Path.home()) / ".claude.json"
        names = {"codex": "config.toml", "cursor": "mcp.json", "vscode": "mcp-config.json"}
        return self.folder / names[self]

    @property
    def hooks_file(self) -> Path:
        names = {"claude": "settings.json", "vscode": "hooks/wikifact.json"}
        return self.folder / names.get(self, "hooks.json")

    def other_hook_files(self, project: Path) -> list[Path]:
        """Those whose hooks it runs as well."""
        if self is Program.VSCODE:
            found = [*project.glob(".github/hooks/*.json"), *self.folder.glob("hooks/*.json")]
            return [path for path in found if path != self.hooks_file]
        names = ("settings.json", "settings.local.json", "hooks.json", "config.toml")
        return [*(project / f".{self}" / name for name in names), self.folder / "config.toml"]


def connect(
    program: Annotated[Program, typer.Argument(help="The agent program.", case_sensitive=False)],
    as_json: Json = False,
) -> None:
    """Print the configuration that connects an agent program. Changes no file.

    The entries hold this machine's paths, so they belong in your own settings.
    With WIKIFACT_TOKEN set, they name that variable and never hold the secret; VS
    Code asks for it instead. In Compose it prints an HTTP entry.
    """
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
    matched = {
        "PreToolUse": f"{events.WRITING_TOOL.pattern}|{stop.HANDBACK_TOOL}",
        "PostToolUse": "|".join(tools.FILE_TOOLS),
        "PostToolUseFailure": tools.COMMAND_TOOL,
    }
    return {
        event: [{"matcher": f"^({matched[event]})$", **run} if event in matched else run]
        for event in hooks.HANDLERS
    }


def _variables(settings: Settings) -> dict[str, str]:
    """They lead to this very home and gateway, whatever the agent's own variables."""
    chosen = settings.model_dump(include={"home"} | {"url", "port"} & settings.model_fields_set)
    return {f"WIKIFACT_{name.upper()}": str(value) for name, value in chosen.items() if value}


def _command(settings: Settings, *words: str) -> list[str]:
    variables = [f"{name}={value}" for name, value in _variables(settings).items()]
    return ["env", *variables, *_WIKIFACT, *words]


def hooks_of(program: Program, settings: Settings | None) -> Config:
    """With no settings they hold nothing of this machine, and need `wikifact` on PATH."""
    words = ["hook", *(hooks.UNLESS_PLUGIN if program is Program.CLAUDE else [program])]
    if settings:
        command = f"{shlex.join(_command(settings, *words))} || true"
    else:
        command = f"command -v wikifact >/dev/null && wikifact {shlex.join(words)} || true"
    if program not in events.OWN_EVENTS:
        return hook_table(command)
    run = {"type": "command", "command": command, "timeout": _HOOK_TIMEOUT_SECONDS}
    own_events = events.OWN_EVENTS[program]
    return {
        own: [run | ({"matcher": _MATCHERS[own]} if own in _MATCHERS else {})]
        for event in hooks.HANDLERS
        for own in own_events.get(event, ())
    }


def own_server(settings: Settings, program: Program, portable: bool) -> tuple[str, Config]:
    """The table in the program's `server_file`, and our entry. Portable is as in `hooks_of`."""
    table = "mcp_servers" if program is Program.CODEX else "mcpServers"
    if program is Program.VSCODE:
        server: Config = _server(settings, f"${{{_TOKEN}}}") | {"tools": ["*"]}
    else:
        server = _PROGRAMS[program][0](settings)[table]["wikifact"]
    if portable:
        token = {name: value for name, value in server.pop("env").items() if name == _TOKEN}
        server |= {"command": "wikifact", "args": ["mcp"]} | ({"env": token} if token else {})
        # Codex passes a server only the variables that are named.
        server |= {"env_vars": _GATEWAY_VARIABLES} if program is Program.CODEX else {}
    return table, server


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
    return {"mcpServers": {"wikifact": server}, "hooks": hooks_of(Program.CLAUDE, settings)}


def _explain_claude(config: Config, wiki: str) -> str:
    server = shlex.quote(json.dumps(config["mcpServers"]["wikifact"]))
    return f"""\
Install the plugin (tools, hooks and skills). It needs `wikifact` on PATH.

wikifact plugin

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
    return {"mcp_servers": {"wikifact": server}, "hooks": hooks_of(Program.CODEX, settings)}


def _explain_codex(config: Config, wiki: str) -> str:
    return f"""\
Add to ~/.codex/config.toml:

{toml_table(("mcp_servers", "wikifact"), config["mcp_servers"]["wikifact"])}
Merge these hooks into ~/.codex/hooks.json, then trust them with /hooks in Codex:

{_json({"hooks": config["hooks"]})}

In this folder the hooks use the wiki {wiki}."""


def _cursor(settings: Settings) -> Config:
    server = _server(settings, f"${{env:{_TOKEN}}}")
    return {"mcpServers": {"wikifact": server}, "hooks": hooks_of(Program.CURSOR, settings)}


def _explain_cursor(config: Config, wiki: str) -> str:
    return _explain_editor("~/.cursor/mcp.json", "~/.cursor/hooks.json", config, wiki)


def _vscode(settings: Settings) -> Config:
    server = _server(settings, "${input:wikifact-token}")
    asked = {
        "type": "promptString",
        "id": "wikifact-token",
        "description": _TOKEN,
        "password": True,
    }
    needs_one = settings.token or settings.in_container
    config = {"servers": {"wikifact": server}, "hooks": hooks_of(Program.VSCODE, settings)}
    return config | ({"inputs": [asked]} if needs_one else {})


def _explain_vscode(config: Config, wiki: str) -> str:
    servers = 'the mcp.json that "MCP: Open User Configuration" opens'
    return _explain_editor(servers, "~/.copilot/hooks/wikifact.json", config, wiki)


def _explain_editor(server_file: str, hooks_file: str, config: Config, wiki: str) -> str:
    return f"""\
Merge into {server_file}:

{_json({key: value for key, value in config.items() if key != "hooks"})}

Merge into {hooks_file}:

{_json({"version": 1, "hooks": config["hooks"]})}

In this folder the hooks use the wiki {wiki}."""


def _json(value: object) -> str:
    return json.dumps(value, indent=2, ensure_ascii=False)


_PROGRAMS: dict[Program, tuple[Callable[[Settings], Config], Callable[[Config, str], str]]] = {
    Program.CLAUDE: (_claude, _explain_claude),
    Program.CODEX: (_codex, _explain_codex),
    Program.CURSOR: (_cursor, _explain_cursor),
    Program.VSCODE: (_vscode, _explain_vscode),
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
    """Serve the MCP tools over stdio, as a client of the running gateway.

    It reads the files that evidence cites, so `submit` needs only a ref, and
    `ingest` only a name. For kirograph, a home folder is no project, links are
    resolved before a path is checked, and no URL is fetched.
    """
    # Before the imports: a native library can write to descriptor 1.
    wire = os.dup(1)
    os.dup2(2, 1)
    from wikifact_cli.stdio import serve

    serve(wire, tools, wiki, project)
