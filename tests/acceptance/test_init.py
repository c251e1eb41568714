"""`wikifact init` in a scratch HOME, with a running stack. No agent program is run."""

import json
import os
import shutil
import subprocess
import tomllib
from pathlib import Path
from uuid import uuid4

import pytest
from typer.testing import CliRunner

from hook_rig import commit, git
from wikifact.errors import WikiFactError
from wikifact_cli.commands import build_app

SETTINGS = {
    ".claude.json": '{"primaryApiKey": "made-up-key"}',
    ".claude/settings.json": '{\n    "hooks": {"Stop": [{"hooks": []}]}\n}\n',
    ".codex/config.toml": "# mine\r\nmodel = 'x'\r\n",
    ".cursor/mcp.json": '{\n\t// mine\n\t"mcpServers": {},\n}',
    ".vscode/argv.json": "{}",
}


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text.encode())


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def init(*arguments, status=0):
    ended = CliRunner().invoke(build_app("init"), ["init", *arguments], catch_exceptions=False)
    assert ended.exit_code == status, ended.output
    return ended.output


def checkout(folder):
    git("init", "--initial-branch=main", folder)
    os.chdir(folder)
    git("remote", "add", "origin", f"https://example.com/acme/{uuid4().hex}.git")
    commit()


@pytest.fixture
def home(stack, tmp_path, monkeypatch):
    (programs := tmp_path / "bin").mkdir()
    for name in ("git", "env"):
        (programs / name).symlink_to(shutil.which(name))
    monkeypatch.setenv("PATH", str(programs))
    monkeypatch.setenv("HOME", str(home := tmp_path / "home"))
    for name in ("CLAUDE_CONFIG_DIR", "CODEX_HOME", "COPILOT_HOME", "XDG_CONFIG_HOME"):
        monkeypatch.delenv(name, raising=False)
    write(home, SETTINGS)
    monkeypatch.chdir(tmp_path)
    checkout(tmp_path / "shop")
    yield home
    (stack.settings.home / "init.json").unlink(missing_ok=True)


def test_a_checkout_is_set_up_once_and_put_back_as_it_was(stack, home):
    rule = "# Shop\n\n- The mailer must listen on port {}.\n"
    private = {"CLAUDE.local.md": rule.format(1), "vendor/a/AGENTS.md": rule.format(2)}
    record = "# Use PostgreSQL\n\n## Decision\n\nOrders are stored in PostgreSQL 18.\n"
    write(Path.cwd(), private | {"AGENTS.md": rule.format(4650), "docs/adr/1-db.md": record})
    git("add", ".")
    commit()
    before, config = contents(home), Path(".git/config").read_text()

    with pytest.raises(WikiFactError, match=r"nothing was changed.*--yes"):
        init()
    shown = init("--dry-run")
    assert "+ mcp_servers.wikifact" in shown
    assert "made-up-key" not in shown
    assert "\n  AGENTS.md\n  docs/adr/1-db.md\n" in shown
    assert (contents(home), Path(".git/config").read_text()) == (before, config)

    init("--yes")
    wiki, after = git("config", "wikifact.wiki"), contents(home)

    assert f"git config wikifact.wiki {wiki}\n" in shown

    def active():
        return sum(one.active for one in stack.wikis().wikis if one.name == wiki)

    assert (active(), git("status", "--porcelain")) == (2, "")
    token = (stack.settings.home / "token").read_bytes().strip()
    assert not any(token in data for data in after.values() if data)
    [hook] = json.loads(after[home / ".cursor/hooks.json"])["hooks"]["sessionStart"]
    event = {"hook_event_name": "sessionStart", "workspace_roots": [str(Path.cwd())]}
    told = subprocess.check_output(
        ["/bin/sh", "-c", hook["command"]],
        input=json.dumps(event),
        text=True,
        cwd=home,
        env={"PATH": os.environ["PATH"], "HOME": str(home)}
        | {"WIKIFACT_HOOK_WAIT_SECONDS": "9", "WIKIFACT_HOOK_VERIFY_MINUTES": "0"},
    )
    assert wiki in json.loads(told)["additional_context"]

    assert "Ingest into" not in init("--dry-run")
    again = init("--yes")
    assert (again.count("needs no change"), "judged" in again) == (4, False)
    assert (contents(home), active()) == (after, 2)
    write(Path.cwd(), {"AGENTS.md": rule.format(4651)})
    assert f"Ingest into {wiki}\n  AGENTS.md\nNothing" in init("--dry-run")
    git("checkout", "AGENTS.md")
    init("--undo", "--yes")
    assert (contents(home), Path(".git/config").read_text(), active()) == (before, config, 0)
    assert "nothing to undo" in init("--undo", "--yes")
    init("--yes")
    assert active() == 2
    records = json.loads((stack.settings.home / "init.json").read_text())
    [(_, first), _] = records["checkouts"][str(Path.cwd())]["ingests"]
    init("--yes")
    stack.undo(wiki, first, 30)
    assert f"Ingest into {wiki}\n  AGENTS.md\nNothing" in init("--dry-run")


def test_undo_spares_what_the_user_changed_and_what_another_checkout_uses(home, tmp_path):
    assert "run `wikifact ingest" in init("--yes", "--wiki", "first")
    checkout(tmp_path / "other")
    init("--yes", "--agent", "codex")
    os.chdir(tmp_path / "shop")
    git("config", "wikifact.wiki", "mine")
    servers, hooks = home / ".cursor/mcp.json", home / ".cursor/hooks.json"
    servers.write_text(edited := servers.read_text().replace('"mcp"', '"mcp", "--tools", "pages"'))
    hooks.write_text(hooks.read_text().replace('"hooks": {', '"hooks": {"x": ["mine"],'))

    assert init("--undo", "--yes").count("was changed since init") == 2
    assert (servers.read_text(), git("config", "wikifact.wiki")) == (edited, "mine")
    assert json.loads(hooks.read_text()) == {"version": 1, "hooks": {"x": ["mine"]}}
    assert "wikifact" in tomllib.loads((home / ".codex/config.toml").read_text())["mcp_servers"]
    assert "wikifact" not in (home / ".claude.json").read_text()


def test_committed_dotfiles_get_no_path_and_a_broken_file_stops_no_other(home, tmp_path):
    git("init", dotfiles := tmp_path / "dotfiles")
    (home / ".codex").rename(dotfiles / "codex")
    (home / ".codex").symlink_to(dotfiles / "codex")
    write(home, {".cursor/hooks.json": "{oops"})
    said = init("--yes", status=1)
    assert "hooks.json alone: it is not valid JSON" in said
    assert "put `wikifact` on PATH" in said
    assert "wikifact" in (home / ".cursor/mcp.json").read_text()

    (tmp_path / "bin/wikifact").touch(0o700)
    init("--yes", "--agent", "codex")
    for text in map(Path.read_text, (dotfiles / "codex").iterdir()):
        assert "wikifact" in text
        assert "/" not in text.replace("/dev/null", "")


def test_hooks_are_not_doubled_beside_the_plugin_or_the_users_own(home):
    own = {"hooks": {"Stop": [{"hooks": [{"command": "wikifact hook codex"}]}]}}
    write(home, {".codex/hooks.json": json.dumps(own)})
    init("--yes")
    hooks = json.loads((home / ".codex/hooks.json").read_text())["hooks"]
    assert (hooks["Stop"], len(hooks["SessionStart"])) == (own["hooks"]["Stop"], 1)

    path, plugin = home / ".claude/settings.json", {"enabledPlugins": {"wikifact@wikifact": True}}
    path.write_text(json.dumps(json.loads(path.read_text()) | plugin))
    init("--yes")
    assert json.loads(path.read_text()) == json.loads(SETTINGS[".claude/settings.json"]) | plugin
    assert "wikifact" not in (home / ".claude.json").read_text()
