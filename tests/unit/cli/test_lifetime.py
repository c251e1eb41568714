"""An agent that goes, however it goes, leaves no process and no traceback behind."""

import json
import os
import signal
import socket
import subprocess
import sys
from contextlib import ExitStack, suppress

import psutil
import pytest

from mcp_rig import WIKIFACT
from rig import wait_until
from wikifact_infra.pids import is_alive

HELLO = {"protocolVersion": "2025-06-18", "capabilities": {}}
HELLO["clientInfo"] = {"name": "test", "version": "1"}
PIPES = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
CALLS = {
    "default": ("search", {"wiki": "shop", "query": "port"}),
    "pages": ("list_pages", {"wiki": "shop"}),
    "kirograph": ("kirograph_wiki_list", {}),
}


@pytest.fixture
def hung_gateway(monkeypatch, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.settimeout(120)
        monkeypatch.setenv("WIKIFACT_URL", f"http://127.0.0.1:{listener.getsockname()[1]}")
        monkeypatch.setenv("WIKIFACT_HOME", str(tmp_path / "home"))
        monkeypatch.setenv("WIKIFACT_WIKI", "shop")
        monkeypatch.chdir(tmp_path)
        yield listener


@pytest.fixture
def hung_git(monkeypatch, tmp_path):
    """Returns a wait for the process that stands in for git."""
    git, noted = tmp_path / "bin" / "git", tmp_path / "git.pid"
    git.parent.mkdir()
    git.write_text(f"#!/bin/sh\necho $$ > '{noted}'\nexec sleep 600\n")
    git.chmod(0o755)
    monkeypatch.setenv("PATH", f"{git.parent}:{os.environ['PATH']}")

    def started():
        wait_until(lambda: noted.exists() and noted.read_text(), 120)
        return psutil.Process(int(noted.read_text()))

    return started


@pytest.fixture
def start():
    with ExitStack() as running:

        def started(*command):
            process = subprocess.Popen(command, bufsize=0, start_new_session=True, **PIPES)
            running.enter_context(process)
            running.callback(kill_group, process.pid)
            return process

        yield started


def kill_group(leader):
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(leader, signal.SIGKILL)


def send(server, method, params=None, **more):
    message = {"jsonrpc": "2.0", "method": method, "params": params or {}, **more}
    server.stdin.write(json.dumps(message).encode() + b"\n")


def call(server, tool, arguments):
    send(server, "initialize", HELLO, id=1)
    assert b"serverInfo" in server.stdout.readline()
    send(server, "notifications/initialized")
    send(server, "tools/call", {"name": tool, "arguments": arguments}, id=2)


@pytest.mark.parametrize("tools", CALLS)
def test_closed_input_ends_the_server_while_the_gateway_hangs(start, hung_gateway, tools):
    server = start(WIKIFACT, "mcp", "--tools", tools)
    call(server, *CALLS[tools])
    with hung_gateway.accept()[0]:
        server.stdin.close()
        # The call by itself would take 30 s or more.
        assert (server.wait(25), server.stderr.read()) == (0, b"")


def test_the_server_follows_a_killed_agent_whose_pipe_another_process_holds(start, hung_gateway):
    # The pipe's other holder is this test.
    agent = start("sh", "-c", '"$0" mcp; exit', WIKIFACT)
    call(agent, *CALLS["default"])
    [server] = psutil.Process(agent.pid).children()
    with hung_gateway.accept()[0]:
        agent.kill()
        wait_until(lambda: not is_alive(server), 60)
    assert agent.stderr.read() == b""


def test_a_server_whose_output_is_closed_ends_quietly(start, hung_gateway):
    server = start(WIKIFACT, "mcp")
    server.stdout.close()
    send(server, "initialize", HELLO, id=1)
    assert (server.wait(120), server.stderr.read()) == (0, b"")


@pytest.mark.usefixtures("hung_gateway")
def test_an_interrupt_ends_the_server_and_its_git(start, hung_git):
    server = start(WIKIFACT, "mcp")
    call(server, "search", {"wiki": "shop", "query": "port", "path": "a.py"})
    git = hung_git()
    server.send_signal(signal.SIGINT)
    assert (server.wait(60), server.stderr.read()) == (130, b"")
    wait_until(lambda: not is_alive(git))


@pytest.mark.usefixtures("hung_gateway")
@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGINT, signal.SIGHUP])
def test_a_hook_and_its_git_end_at_a_signal(start, hung_git, ending):
    script = (
        "import signal; signal.signal(signal.SIGHUP, signal.SIG_DFL);"
        "from wikifact_cli import main; main.main()"
    )
    hook = start(sys.executable, "-c", script, "hook", "wiki")
    git = hung_git()
    hook.send_signal(ending)
    assert (hook.wait(60), hook.stderr.read()) == (128 + ending, b"")
    wait_until(lambda: not is_alive(git))


def test_a_hook_whose_event_never_ends_gives_up(start):
    script = "from wikifact_cli import main; main.HOOK_SECONDS = 0.1; main.main()"
    hook = start(sys.executable, "-c", script, "hook")
    assert (hook.wait(60), hook.stderr.read()) == (0, b"")


@pytest.mark.usefixtures("hung_gateway", "hung_git")
def test_a_command_left_in_the_background_gives_up(start):
    script = "from wikifact_cli import background as it; it.SECONDS = 0.5; it.run()"
    verify = start(sys.executable, "-c", script, "verify", "--wiki", "shop")
    assert verify.wait(60) == 1
    assert b"gave up" in verify.stderr.read()
