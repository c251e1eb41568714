"""`wikifact plugin` beside `init`, in the real Claude Code with a scratch HOME."""

import json
import os
import sys
from pathlib import Path

import pytest
from typer.testing import CliRunner

from agent_api import CLAUDE, AgentApi, claude_environment
from wikifact.errors import Unavailable
from wikifact.settings import Settings
from wikifact_cli.commands import build_app
from wikifact_cli.commands.connect import Program
from wikifact_cli.commands.init_agents import connect_program
from wikifact_cli.commands.init_steps import Steps, open_records


@pytest.fixture
def user(tmp_path, monkeypatch):
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin" / "claude").symlink_to(CLAUDE)
    (tmp_path / "bin" / "wikifact").symlink_to(Path(sys.executable).with_name("wikifact"))
    monkeypatch.chdir(tmp_path)
    with AgentApi({}) as api:
        for name in list(os.environ):
            monkeypatch.delenv(name)
        env = claude_environment(tmp_path, api) | {"PATH": f"{tmp_path}/bin:/usr/bin:/bin"}
        for name, value in env.items():
            monkeypatch.setenv(name, value)
        yield tmp_path


def plugin(*arguments):
    ended = CliRunner().invoke(build_app("plugin"), ["plugin", *arguments], catch_exceptions=False)
    assert ended.exit_code == 0, ended.output
    return ended.output


def init(root):
    with open_records(Settings().home, False) as records:
        connect_program(Steps(Settings(), root, None, records, False, False), Program.CLAUDE)


def connections():
    """Whether Claude Code has our server, our hooks, and our plugin."""
    servers, settings = (
        json.loads(path.read_text())
        for path in (Program.CLAUDE.server_file, Program.CLAUDE.hooks_file)
    )
    return (
        "wikifact" in servers.get("mcpServers", {}),
        "wikifact_cli" in json.dumps(settings.get("hooks")),
        "wikifact@wikifact" in settings.get("enabledPlugins", {}),
    )


def test_the_plugin_and_init_never_double_each_other(user):
    for name in ("shop", "blog"):
        (user / name).mkdir()
        init(user / name)
    assert connections() == (True, True, False)
    assert "not from init" not in plugin()
    assert connections() == (False, False, True)
    init(user / "shop")
    plugin()
    assert connections() == (False, False, True)
    plugin("--remove")
    assert "has no WikiFact plugin" in plugin("--remove")
    init(user / "shop")
    assert connections() == (True, True, False)


@pytest.mark.parametrize("absent", ["claude", "wikifact"])
def test_a_command_that_is_not_on_the_path_is_named_before_any_change(user, monkeypatch, absent):
    monkeypatch.setenv("PATH", str(user / "bin"))
    (user / "bin" / absent).unlink()
    with pytest.raises(Unavailable, match=f"`{absent}`.* not on PATH"):
        plugin()
    assert [path.name for path in user.iterdir()] == ["bin"]
