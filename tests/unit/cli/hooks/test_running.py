"""What every hook needs to run: its settings, its state, and a quiet way to fail."""

import os
import subprocess
import sys

import pytest

from hook_rig import PROMPT, SUBAGENT, WORK, transcript
from wikifact import own_gateway, owner_token
from wikifact.settings import Settings
from wikifact_cli import hooks
from wikifact_cli.hooks import environment, state
from wikifact_evals.scratch import free_port


@pytest.mark.parametrize("fault", ["closed", "unauthorized", "not-wikifact", "hangs"])
def test_without_a_wiki_the_hooks_say_nothing(hook, gateway, monkeypatch, fault):
    if fault == "closed":
        monkeypatch.setenv("WIKIFACT_URL", f"http://127.0.0.1:{free_port()}")
    elif fault == "hangs":
        monkeypatch.setenv("WIKIFACT_HOOK_WAIT_SECONDS", "0.1")
        gateway.may_answer.clear()
    gateway.status = 401 if fault == "unauthorized" else 200
    gateway.body = b"<html>" if fault == "not-wikifact" else None
    path = transcript(*WORK)
    fields = {"prompt": PROMPT, "transcript_path": path, "agent_transcript_path": path}
    for tool in ("Read", "Bash"):
        fields |= {"tool_name": tool, "tool_input": {"file_path": "a.py"}, "error": PROMPT}
        assert not any(hook(name, **fields, **SUBAGENT) for name in hooks.HANDLERS)
    if fault == "hangs":
        # One wait for the list of wikis and one for search; the rest did not ask.
        assert len(gateway.asked) <= 2


@pytest.mark.parametrize("given", ["", "{", "[]", '{"hook_event_name": "New"}', "\udcff"])
def test_a_broken_event_exits_0_and_no_hook_imports_a_library(given):
    script = (
        "import sys; before = set(sys.modules); from wikifact_cli import hooks, transcripts;"
        "status = hooks.main([]); names = {m.split('.')[0] for m in set(sys.modules) - before};"
        "print(status, sorted(names - sys.stdlib_module_names))"
    )
    run = subprocess.run(
        [sys.executable, "-c", script], input=os.fsencode(given), capture_output=True
    )
    assert run.stdout == b"0 ['wikifact', 'wikifact_cli']\n"


def test_the_hook_before_a_tool_loads_no_pydantic():
    script = "import sys, wikifact_cli.main, wikifact_cli.hooks.submit; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert "wikifact.domain.masks" in loaded
    assert "pydantic" not in loaded


@pytest.mark.parametrize("running", [False, True])
@pytest.mark.parametrize(
    "variables",
    [
        {},
        {"WIKIFACT_URL": "http://127.0.0.1:9/", "WIKIFACT_PORT": "8"},
        {"WIKIFACT_URL": "", "WIKIFACT_PORT": "8", "WIKIFACT_HOME": ""},
        {"WIKIFACT_HOME": "~/mine"},
        {"WIKIFACT_HOME": "relative"},
        {"XDG_DATA_HOME": "{tmp}/data"},
        {"XDG_DATA_HOME": "relative"},
    ],
)
def test_the_hooks_find_the_gateway_as_other_clients_do(tmp_path, monkeypatch, variables, running):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("WIKIFACT_HOME")
    for name, value in {"HOME": "{tmp}", "XDG_DATA_HOME": "", **variables}.items():
        monkeypatch.setenv(name, value.format(tmp=tmp_path))
    settings = Settings()
    if running:
        settings.home.mkdir(parents=True)
        settings.gateway_url_file.write_text("http://127.0.0.1:7\n")
    assert own_gateway.home() == settings.home
    assert own_gateway.gateway_url() == settings.gateway_url()


def test_the_hooks_speak_http_1_1_and_send_the_owners_token_only_to_its_gateway(hook, gateway):
    home, url = own_gateway.home(), own_gateway.gateway_url()
    token = owner_token.ensure(home)
    hook("SubagentStart", **SUBAGENT)
    with own_gateway.announced(home, url):
        hook("SubagentStart", **SUBAGENT)
    # The port is now a stranger's.
    assert hook("UserPromptSubmit", prompt=PROMPT) == {}
    sent = [(call.request_version, call.headers["authorization"]) for call in gateway.asked]
    assert sent == [("HTTP/1.1", None), ("HTTP/1.1", f"Bearer {token}")]


def test_a_bad_setting_is_named(monkeypatch):
    monkeypatch.setenv("WIKIFACT_HOOK_WAIT_SECONDS", "soon")
    with pytest.raises(ValueError, match="WIKIFACT_HOOK_WAIT_SECONDS must be a number"):
        environment.wait_seconds()


def test_state_is_bounded_and_the_newest_stays(hook, monkeypatch):
    monkeypatch.setattr(state, "KEPT_FILES", 10)
    for number in range(35):
        assert state.Notes(f"../{number}", "").first_time("settled")
    assert len(list((own_gateway.home() / "hooks").iterdir())) <= 10
    assert "settled" in state.Notes("../34", "")
