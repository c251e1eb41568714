import json
import re
import shlex
import subprocess
import tomllib
from pathlib import Path

import pytest
import typer
from typer.testing import CliRunner

from wikifact_cli import connect
from wikifact_evals.scratch import free_port

ROOT = Path(__file__).parents[2]


@pytest.fixture
def url(monkeypatch):
    url = f"http://127.0.0.1:{free_port()}"
    monkeypatch.setenv("WIKIFACT_URL", url)
    return url


def printed(*arguments):
    app = typer.Typer()
    app.command()(connect.command)
    return CliRunner().invoke(app, arguments, catch_exceptions=False).output


@pytest.mark.parametrize(
    ("program", "table", "has_hooks"),
    [
        ("claude", "mcpServers", True),
        ("codex", "mcp_servers", True),
        ("cursor", "mcpServers", False),
        ("vscode", "servers", False),
    ],
)
def test_each_program_gets_the_gateway_and_a_name_for_the_token(
    url, monkeypatch, program, table, has_hooks
):
    config = json.loads(printed(program, "--json"))
    assert config[table]["wikifact"]["url"] == f"{url}/mcp"
    assert ("hooks" in config) == has_hooks
    assert "WIKIFACT_TOKEN" not in printed(program)
    monkeypatch.setenv("WIKIFACT_TOKEN", "made-up-secret")
    for output in (printed(program), printed(program, "--json")):
        assert "WIKIFACT_TOKEN" in output
        assert "made-up-secret" not in output


def test_codex_gets_valid_toml(url):
    table = printed("codex").split("\n\n")[1]
    assert tomllib.loads(table) == {"mcp_servers": {"wikifact": {"url": f"{url}/mcp"}}}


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
    assert [path.read_text() for path in tmp_path.glob("it's a home/hooks/*")] == ["settled\n"]


def test_the_plugin_has_the_same_hooks_and_the_packages_version():
    table = json.loads((ROOT / "plugin/hooks/hooks.json").read_text())["hooks"]
    assert table == connect.hook_table(table["Stop"][0]["hooks"][0]["command"])
    manifest = json.loads((ROOT / "plugin/.claude-plugin/plugin.json").read_text())
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    assert manifest["version"] == project["version"]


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


def test_the_one_liners_end_in_the_endpoint():
    commands = [shlex.split(line) for line in connect.one_liners("http://[::1]:8/").split("\n")]
    assert [(words[0], words[-1]) for words in commands] == [
        ("claude", "http://[::1]:8/mcp"),
        ("codex", "http://[::1]:8/mcp"),
    ]
