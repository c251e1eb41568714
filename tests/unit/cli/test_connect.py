import json
import re
import shlex
import subprocess
import tomllib
from pathlib import Path

import pytest
import typer
from typer.testing import CliRunner

from wikifact import owner_token
from wikifact.connect import one_liners
from wikifact.settings import Settings
from wikifact_cli.commands import connect
from wikifact_evals.scratch import free_port

ROOT = Path(__file__).parents[3]


@pytest.fixture
def url(monkeypatch):
    url = f"http://127.0.0.1:{free_port()}"
    monkeypatch.setenv("WIKIFACT_URL", url)
    return url


def printed(*arguments):
    app = typer.Typer()
    app.command()(connect.connect)
    return CliRunner().invoke(app, arguments, catch_exceptions=False).output


@pytest.mark.parametrize(
    ("program", "table"),
    [
        ("claude", "mcpServers"),
        ("codex", "mcp_servers"),
        ("cursor", "mcpServers"),
        ("vscode", "servers"),
    ],
)
def test_each_program_gets_stdio_and_at_most_a_name_for_the_token(url, monkeypatch, program, table):
    owners = owner_token.ensure(Settings().home)
    config = json.loads(printed(program, "--json"))
    server = config[table]["wikifact"]
    assert (server["args"][-1], server["env"]["WIKIFACT_URL"]) == ("mcp", url)
    assert owners not in printed(program)
    assert f"hook {program}" in json.dumps(config["hooks"])
    assert "WIKIFACT_TOKEN" not in printed(program)
    monkeypatch.setenv("WIKIFACT_TOKEN", "made-up-secret")
    for output in (printed(program), printed(program, "--json")):
        assert "WIKIFACT_TOKEN" in output
        assert "made-up-secret" not in output

    monkeypatch.delenv("WIKIFACT_TOKEN")
    monkeypatch.setenv("WIKIFACT_IN_CONTAINER", "true")
    assert json.loads(printed(program, "--json"))[table]["wikifact"]["url"] == f"{url}/mcp"
    assert "WIKIFACT_TOKEN" in printed(program)
    assert owners not in printed(program)


def test_codex_gets_valid_toml(url):
    table = printed("codex").split("\n\n")[1]
    assert tomllib.loads(table) == {
        "mcp_servers": json.loads(printed("codex", "--json"))["mcp_servers"]
    }


def test_a_printed_hook_needs_neither_path_nor_variables(url, monkeypatch, tmp_path):
    monkeypatch.setenv("WIKIFACT_HOME", str(tmp_path / "it's a home"))
    (group,) = json.loads(printed("codex", "--json"))["hooks"]["PreToolUse"]
    event = {
        "hook_event_name": "PreToolUse",
        "tool_name": "mcp__wikifact__submit",
        "tool_input": {},
    }
    run = subprocess.run(
        ["/bin/sh", "-c", group["hooks"][0]["command"]],
        input=json.dumps(event).encode(),
        env={"HOME": str(tmp_path), "PATH": "/usr/bin:/bin"},
        capture_output=True,
    )
    assert (run.returncode, run.stdout, run.stderr) == (0, b"", b"")
    assert "settled\n" in [path.read_text() for path in tmp_path.glob("it's a home/hooks/*")]


def test_the_plugin_has_the_same_hooks():
    table = json.loads((ROOT / "plugin/hooks/hooks.json").read_text())["hooks"]
    assert table == connect.hook_table(table["Stop"][0]["hooks"][0]["command"])


def test_only_sending_and_reporting_start_a_hook_before_a_tool():
    matcher = connect.hook_table("true")["PreToolUse"][0]["matcher"]
    ours = [
        "mcp__wikifact__review",
        "mcp__wikifact__submit",
        "mcp__plugin_wikifact_wikifact__ingest",
        "SubagentHandback",
    ]
    others = ["Bash", "mcp__wikifact__search", "mcp__forms__submit", "mcp__wikifact__submit_page"]
    assert [name for name in ours + others if re.search(matcher, name)] == ours


def test_the_one_liners_end_in_the_server_or_from_a_container_name_the_token():
    stdio = connect.stdio_command(Settings(home="/it's a home"))
    for line in one_liners(Settings(), stdio).values():
        assert shlex.split(line)[-len(stdio) - 1 :] == ["--", *stdio]
    for lines in one_liners(Settings(in_container=True, url="http://[::1]:8/"), stdio).values():
        command = lines.splitlines()[-1]
        assert "http://[::1]:8/mcp" in shlex.split(command)
        assert "WIKIFACT_TOKEN" in command


def test_no_one_liner_puts_the_token_among_a_programs_arguments():
    programs = 'docker() { echo the-secret; }; claude() { echo "$@"; }; codex() { echo "$@"; }\n'
    for lines in one_liners(Settings(in_container=True), []).values():
        arguments = subprocess.check_output(["sh", "-c", programs + lines], text=True)
        assert "WIKIFACT_TOKEN" in arguments
        assert "the-secret" not in arguments
