"""The verify that a session starts in the background."""

from pathlib import Path

from hook_rig import git
from wikifact_cli.hooks import briefing


def test_verify_starts_once_detached_and_only_where_the_default_branch_is_clear(
    hook, monkeypatch, tmp_path
):
    started = []
    spawner = {"Popen": lambda command, **how: started.append((command, how)), "DEVNULL": None}
    monkeypatch.setattr(briefing, "subprocess", type("Spawner", (), spawner))
    monkeypatch.delenv("WIKIFACT_HOOK_VERIFY_MINUTES")
    monkeypatch.setenv("WIKIFACT_WIKI", "acme-shop")
    hook("SessionStart", cwd=str(tmp_path))
    git("branch", "--move", "stable")
    git("switch", "--create", "topic")
    git("reflog", "expire", "--expire=all", "--all")
    hook("SessionStart")
    assert started == []
    git("branch", "main")
    hook("SessionStart")
    hook("SessionStart", session_id="another")
    ((command, how),) = started
    assert command[-4:] == ["verify", "--wiki", "acme-shop", str(Path.cwd())]
    assert how["start_new_session"]
