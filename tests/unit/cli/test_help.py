"""What `--help` shows of each option's value, on a terminal of 80 columns."""

import re

import pytest
import typer
from typer.testing import CliRunner

from wikifact_cli.commands import build_app


def paths(command, path=()):
    yield path
    for name, inner in getattr(command, "commands", {}).items():
        yield from paths(inner, (*path, name))


@pytest.fixture(autouse=True)
def narrow(monkeypatch):
    monkeypatch.setattr("typer.rich_utils.MAX_WIDTH", 80)


def helped(*path):
    ended = CliRunner().invoke(build_app(*path[:1]), [*path, "--help"])
    assert ended.exit_code == 0, ended.output
    return ended.output


def test_no_flag_takes_a_value_and_no_value_is_broken_over_lines():
    for path in paths(typer.main.get_command(build_app())):
        said = helped(*path)
        assert "<bool>" not in said, path
        assert re.findall(r"(?m)^│.* <[a-z][^>\n]*$", said) == [], path


def test_long_choices_are_listed_in_the_options_help():
    words = " ".join(helped("init").replace("│", "").split())
    assert "Choices: claude, codex, cursor, vscode." in words
