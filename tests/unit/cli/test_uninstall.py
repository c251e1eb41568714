"""`wikifact uninstall` on folders laid out as a stack leaves them, in a scratch HOME."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from typer.testing import CliRunner

from wikifact import owner_token, pinned_models
from wikifact.errors import WikiFactError
from wikifact.settings import Settings
from wikifact_cli import footprint, installation
from wikifact_cli.commands import build_app
from wikifact_cli.commands.connect import Program
from wikifact_cli.commands.init_agents import connect_program
from wikifact_cli.commands.init_steps import CheckoutRecord, Naming, Steps, open_records
from wikifact_evals.scratch import free_port
from wikifact_infra import pids

JUDGE = f"models/{pinned_models.JUDGE.conversion}"
WIKIS = {
    "postgres/postmaster.opts": "/somewhere/conda-programs/bin/postgres",
    "postgres/base/1": "rows",
    "token": owner_token.new_secret(),
    "revoked-tokens": "t_1",
    f"checkouts/{'a' * 32}.json": "{}",
}
HOME = WIKIS | {
    "conda-programs/bin/postgres": "x" * 2_500_000,
    "logs/worker.log": "",
    "logs/worker.log.1": "",
    "run/supervisor.lock": "",
    f"hooks/{'b' * 32}": "",
}
CACHE = {
    f"{JUDGE}/checksums.json": "{}",
    f"{JUDGE}.lock": "",
    f"{JUDGE}.download/abc": "half",
    "models/older-0123456789ab/model.onnx": "",
    "models/older-0123456789ab.lock": "",
    "conda/packages/.cache.lock": "",
    f"{pinned_models.JUDGE.conversion}-passes.db": "",
    "conda/install.lock": "",
    f"conda/lists/{'c' * 16}.lock": "",
    "conda/index/0123abcd.info.json": "",
}
# With the names that WikiFact uses, or in the folders that it uses.
THEIRS = {
    "notes.txt": "mine",
    "logs/app.log": "mine",
    "run/app.pid": "1",
    "hooks/pre-commit": "mine",
    "checkouts/shop/a.py": "mine",
    "models/llama/weights": "mine",
    "models/run-0123456789ab/weights": "mine",
    "conda/notices/a": "mine",
    "bench/results.npy": "mine",
    "repositories/shop/a.py": "mine",
    "wheels/a.whl": "mine",
}


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def held(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_text() for path in files}


def uninstall(*arguments):
    app = build_app("uninstall")
    ended = CliRunner().invoke(app, ["uninstall", *arguments], catch_exceptions=False)
    assert ended.exit_code == 0, ended.output
    return ended.output


@pytest.fixture(autouse=True)
def user(tmp_path, monkeypatch):
    for name in ("CLAUDE_CONFIG_DIR", "CODEX_HOME", "COPILOT_HOME", "XDG_CACHE_HOME"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("PATH", "/usr/bin:/bin")
    monkeypatch.setenv("WIKIFACT_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("WIKIFACT_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def used(user):
    write(user / "home", HOME)
    write(user / "cache", CACHE)
    return user


def test_nothing_goes_without_consent_and_each_path_is_shown_with_its_size(used):
    before = held(used)
    assert f"2.5 MB  {used}/home/conda-programs" in uninstall("--dry-run", "--yes")
    with pytest.raises(WikiFactError, match=r"nothing was deleted.*--yes"):
        uninstall("--delete-wikis")
    assert held(used) == before


@pytest.mark.parametrize(("answer", "goes"), [("", False), ("n", False), ("y", True)])
def test_on_a_terminal_only_a_yes_deletes(used, answer, goes):
    keyboard, terminal = os.openpty()
    os.write(keyboard, f"{answer}\n".encode())
    command = [sys.executable, "-m", "wikifact_cli", "uninstall"]
    done = subprocess.run(command, stdin=terminal, capture_output=True)
    os.close(keyboard), os.close(terminal)
    assert (done.returncode == 0, (used / "cache").exists()) == (goes, not goes)


def test_the_wikis_stay_until_they_are_named(used):
    assert uninstall("--yes").endswith(f"  {installation.removal()}\n")
    assert held(used) == {f"home/{name}": text for name, text in WIKIS.items()}
    assert "nothing to delete" in uninstall()
    uninstall("--yes", "--delete-wikis")
    assert list(used.iterdir()) == []


def test_the_wikis_are_shown_apart_and_the_end_is_said(used):
    shown = uninstall("--dry-run", "--delete-wikis")
    others, _, wikis = shown.partition("Delete the wikis, for good\n")
    assert "/postgres (" not in others
    assert f"{used}/home/postgres (the wikis)\n  Only a running stack can name them" in wikis
    assert "Finished" not in shown
    assert "Finished.\n" in uninstall("--yes")
    assert "Finished. The wikis are deleted.\n" in uninstall("--yes", "--delete-wikis")


def test_a_checkouts_setting_and_the_installers_cache_are_named(used, monkeypatch):
    monkeypatch.setattr(installation, "installer", lambda: "uv")
    subprocess.run(["git", "init", "--quiet", "shop"], check=True)
    subprocess.run(["git", "-C", "shop", "config", "wikifact.wiki", "shop"], check=True)
    with open_records(used / "home", False) as records:
        for name in ("shop", "gone"):
            records.checkouts[used / name] = CheckoutRecord(naming=Naming(wiki=name, earlier=None))
        Steps(Settings(), used, None, records, False, False).keep_records()
    said = uninstall("--yes", "--delete-wikis")
    assert f"git -C {used}/shop config --unset wikifact.wiki" in said
    assert f"{used}/gone" not in said
    assert "uv cache clean" in said


def test_a_home_and_a_cache_in_the_users_own_folder_lose_only_ours(user, monkeypatch):
    monkeypatch.setenv("WIKIFACT_HOME", "~")
    monkeypatch.setenv("WIKIFACT_CACHE", "~")
    write(user, HOME | CACHE | THEIRS)
    assert f"{user}/logs/app.log is not known" in uninstall("--yes", "--delete-wikis")
    assert held(user) == THEIRS


def test_a_folder_that_was_never_a_home_is_not_touched(user):
    alike = {"token": "ghp_x", "logs/worker.log": "", "init.json": "{}", "run/redis.pid": "x"}
    write(user / "home", THEIRS | alike | {"postgres/postmaster.opts": "/usr/bin/postgres"})
    write(user / "cache", {"conda/packages/a": "", "conda/index/a": ""})
    before, mode = held(user), (user / "home").stat().st_mode
    assert "nothing to delete" in uninstall("--yes", "--delete-wikis")
    assert (held(user), (user / "home").stat().st_mode) == (before, mode)


@pytest.mark.parametrize(
    "name",
    ["home/postgres", "home/conda-programs", "cache/models", "cache/conda", f"cache/{JUDGE}"],
)
def test_a_link_is_named_and_not_followed(used, name):
    (used / name).rename(elsewhere := used / "elsewhere")
    (used / name).symlink_to(elsewhere)
    before = held(elsewhere)
    assert f"{used / name} is a link" in uninstall("--yes", "--delete-wikis")
    assert held(used / name) == before


def test_a_home_that_is_a_link_is_emptied_and_the_link_stays(used):
    (used / "home").rename(used / "disk")
    (used / "home").symlink_to(used / "disk")
    uninstall("--yes", "--delete-wikis")
    assert list((used / "home").iterdir()) == []


def test_the_hubs_cache_and_an_outside_database_are_named_and_left(used, monkeypatch):
    monkeypatch.setenv("WIKIFACT_DATABASE_URL", "postgresql://me:made-up@/x?host=/nowhere")
    ours = f"models--{pinned_models.JUDGE.name.replace('/', '--')}"
    write(used / "hub", hub := {f"{ours}/blobs/a": "", "models--other--one/blobs/a": ""})
    said = uninstall("--yes", "--delete-wikis")
    assert f"rm -r {used / 'hub' / ours}" in said
    assert "WIKIFACT_DATABASE_URL are not touched" in said
    assert "made-up" not in said
    assert held(used / "hub") == hub


@pytest.mark.parametrize("its_user", [".", "another"])
def test_a_cache_stays_while_another_home_runs_with_it(used, monkeypatch, its_user):
    monkeypatch.delenv("WIKIFACT_CACHE")
    write(cache := Settings().cache, CACHE)
    env = os.environ | {"WIKIFACT_HOME": str(used / "other"), "HOME": str(used / its_user)}
    command = [sys.executable, "-c", "print(flush=True); input()", "wikifact_worker"]
    with subprocess.Popen(command, env=env, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as other:
        other.stdout.readline()
        said = uninstall("--yes")
        other.communicate(b"\n")
    shares = its_user == "."
    assert (f"the stack in {used / 'other'} is running" in said) == shares
    assert held(cache) == (CACHE if shares else {})


def connect_all(user):
    with open_records(user / "home", False) as records:
        for program in Program:
            connect_program(Steps(Settings(), user, None, records, False, False), program)


def test_agents_get_their_settings_back_and_what_init_did_not_write_is_named(used):
    own = {
        ".claude/settings.json": '{"model": "x"}',
        ".cursor/mcp.json": '{"mcpServers": {"wikifact": {"command": "wikifact"}}}',
    }
    write(used, own)
    connect_all(used)
    said = uninstall("--yes", "--delete-wikis")
    assert held(used) == own
    [by_hand] = [line for line in said.splitlines() if "not from init" in line]
    assert "~/.cursor/mcp.json has mcpServers.wikifact" in by_hand


def test_a_file_that_cannot_be_changed_is_done_by_the_next_run(used):
    connect_all(used)
    whole = (hooks := used / ".codex/hooks.json").read_text()
    hooks.write_text(whole + "{")
    with pytest.raises(WikiFactError, match="run this again"):
        uninstall("--yes", "--delete-wikis")
    hooks.write_text(whole)
    uninstall("--yes", "--delete-wikis")
    assert held(used) == {}


def test_a_plugin_without_claude_on_the_path_is_named_with_its_command(used, monkeypatch):
    monkeypatch.setenv("PATH", str(used))
    write(used, {".claude/plugins/known_marketplaces.json": json.dumps({"wikifact": {}})})
    ended = CliRunner().invoke(build_app("uninstall"), ["uninstall", "--yes"])
    assert ended.exit_code == 1
    assert "run: claude plugin marketplace remove wikifact" in ended.stderr


def test_a_file_with_two_names_counts_once(user):
    write(user, {"a/one": "x" * 1000})
    (user / "two").hardlink_to(user / "a/one")
    assert footprint.size([user / "a/one", user / "two"]) == 1000


@pytest.mark.parametrize(
    ("sign", "line"),
    [
        ("uv-receipt.toml", "uv tool uninstall wikifact"),
        ("pipx_metadata.json", "pipx uninstall w2"),
    ],
)
def test_the_last_line_is_the_installers_own(user, monkeypatch, sign, line):
    write(user / "w2", {sign: ""})
    monkeypatch.setattr(sys, "prefix", str(user / "w2"))
    assert installation.removal() == line


def test_a_command_says_when_the_stack_is_from_before_the_install(used):
    def warned():
        return (
            "before this install"
            in CliRunner().invoke(build_app("connect"), ["connect", "codex"]).stderr
        )

    write(used / "home", {"gateway-url": f"http://127.0.0.1:{free_port()}"})
    installed = Path(sys.executable).with_name("wikifact").stat().st_mtime
    os.utime(used / "home/gateway-url", (installed - 1,) * 2)
    assert not warned()
    pids.record(used / "home", "supervisor", os.getpid())
    assert warned()
    os.utime(used / "home/gateway-url", (installed + 1,) * 2)
    assert not warned()
