"""Which wiki a folder belongs to."""

from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st
from pydantic import TypeAdapter

from hook_rig import SUBAGENT, git, told
from wikifact.domain.ids import WikiName
from wikifact.domain.repos import as_wiki_name
from wikifact_cli import hooks


def test_the_wiki_is_named_by_the_variable_then_by_setup_then_by_the_repository(hook, monkeypatch):
    assert 'wiki="acme-shop"' in told(hook, "SessionStart")
    git("config", "wikifact.wiki", "Saved")
    assert 'wiki="saved"' in told(hook, "SubagentStart", **SUBAGENT)
    monkeypatch.setenv("WIKIFACT_WIKI", "chosen")
    assert 'wiki="chosen"' in told(hook)


def test_the_wiki_stays_when_the_agent_changes_directory(hook, monkeypatch, tmp_path):
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(Path.cwd()))
    assert 'wiki="acme-shop"' in told(hook, "SubagentStart", cwd=str(tmp_path), **SUBAGENT)


def test_a_plain_folder_prints_its_own_name(hook, monkeypatch, tmp_path, capsys):
    (tmp_path / "Мои заметки").mkdir()
    monkeypatch.chdir(tmp_path / "Мои заметки")
    assert hooks.main(["wiki"]) == 0
    assert capsys.readouterr().out == "мои-заметки\n"


@given(st.text())
def test_any_name_becomes_a_valid_one_that_then_stays(name):
    valid = as_wiki_name(name)
    assert TypeAdapter(WikiName).validate_python(valid) == valid == as_wiki_name(valid)
