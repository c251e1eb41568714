"""The real stack, driven through the command line. The tests run in order, on one home."""

import json
import os
import re
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import httpx2
import psutil
import pytest

from wikifact_infra import pids

NAMES = ("postgres", "redis", "embedder", "gateway", "worker", "console")
WIKIFACT = Path(sys.executable).with_name("wikifact")
DEADLINE_SECONDS = 300


class Stack:
    def __init__(self, home):
        self.home = home
        with socket.create_server(("127.0.0.1", 0)) as unused:
            self.port = unused.getsockname()[1]
        self.url = f"http://127.0.0.1:{self.port}"
        inherited = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith("WIKIFACT_") or name == "WIKIFACT_CACHE"
        }
        self.env = inherited | {"WIKIFACT_HOME": str(home), "WIKIFACT_CLEANUP": "false"}

    def run(self, *arguments, **env):
        command = [WIKIFACT, *arguments]
        return subprocess.run(command, env=self.env | env, capture_output=True, text=True)

    def up(self, **env):
        return self.run("up", "--detach", "--port", str(self.port), **env)

    def status(self):
        return json.loads(self.run("status", "--json").stdout)

    def pids(self):
        return {name: health["pid"] for name, health in self.status()["services"].items()}

    def open_console(self):
        address = f"{self.url}/console/"
        return httpx2.get(address, follow_redirects=True, timeout=120, trust_env=False)

    def processes(self):
        """Everything that runs for this home, whether or not a pid file names it."""
        return [
            process
            for process in psutil.process_iter(["cwd", "environ"])
            if pids.is_alive(process)
            and (
                Path(process.info["cwd"] or "/").is_relative_to(self.home)
                or (process.info["environ"] or {}).get("WIKIFACT_HOME") == str(self.home)
            )
        ]

    def judge(self, service, port):
        """Submit a fact with its evidence, and return the outcome."""
        response = httpx2.post(
            f"{self.url}/api/v1/wikis/{service}/requests?wait=60",
            json={
                "claim": f"The {service} service listens on port {port}.",
                "evidence": [
                    {
                        "kind": "document",
                        "ref": "README.md:3",
                        "text": f"The {service} service listens on port {port}.",
                    }
                ],
            },
            headers={"Authorization": f"Bearer {self.run('token', 'show').stdout.strip()}"},
            timeout=90,
            trust_env=False,
        )
        return response.raise_for_status().json()["outcome"]


def eventually(condition):
    deadline = time.monotonic() + DEADLINE_SECONDS
    while not condition():
        assert time.monotonic() < deadline, "the awaited state never came"
        time.sleep(0.2)


def assert_refused(result, *words):
    assert result.returncode != 0
    assert "Traceback" not in result.stderr
    assert all(word in result.stderr for word in words), result.stderr


@pytest.fixture(scope="module")
def stack(tmp_path_factory):
    stack = Stack(tmp_path_factory.mktemp("stack").resolve() / "my home")
    yield stack
    stack.run("down")


@pytest.fixture
def running(stack):
    result = stack.up()
    assert result.returncode == 0, result.stderr
    return stack


@pytest.fixture
def stopped(stack):
    assert stack.run("down").returncode == 0
    return stack


def test_up_returns_once_requests_can_be_judged(running):
    status = running.status()
    assert status["url"] == running.url
    assert all(status["services"][name]["ok"] for name in NAMES)
    assert running.run("status").returncode == 0
    assert running.judge("billing", 8001) == "created"


def test_the_console_waits_until_the_gateway_leads_a_visitor_to_it(running):
    address = re.split("[?#]", running.run("console").stdout)[0]
    assert httpx2.get(f"{address}_stcore/health", trust_env=False).is_success
    assert f"{address} (starts when opened)" in running.run("doctor").stdout
    assert running.pids()["console"] is None
    page = running.open_console()
    assert page.is_success
    assert page.url == address == running.status()["services"]["console"]["detail"]


def test_only_the_owner_gets_in_whatever_backup_is_restored(running, tmp_path):
    def status(token=""):
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        return httpx2.get(
            f"{running.url}/api/v1/wikis", headers=headers, trust_env=False
        ).status_code

    file = running.home / "token"
    assert (file.stat().st_mode & 0o777, status()) == (0o600, 401)
    assert running.run("backup", tmp_path / "early").returncode == 0
    later = running.run("token", "create", "later").stdout.strip()
    assert status(later) == 200
    assert running.run("restore", "--replace", tmp_path / "early").returncode == 0
    assert (status(), status(later), running.run("wikis").returncode) == (401, 401, 0)

    old = file.read_text().strip()
    assert running.run("token", "rotate").returncode == 0
    assert (status(old), running.run("wikis").returncode) == (401, 0)
    link = running.run("console", "--wiki", "shop").stdout.strip()
    assert link.startswith(
        running.status()["services"]["console"]["detail"].split()[0] + "?wiki=shop#"
    )
    logged = "".join(log.read_text() for log in (running.home / "logs").iterdir())
    assert [secret for secret in (old, link[-40:]) if secret in logged] == []


def test_a_second_up_changes_nothing(running):
    before = running.pids()
    assert running.up().returncode == 0
    assert_refused(running.run("up"), "already runs")
    assert running.pids() == before


@pytest.mark.parametrize("name", NAMES)
def test_a_killed_process_is_restarted_and_the_loop_works_again(running, name):
    running.open_console()
    before = running.pids()
    os.kill(before[name], signal.SIGKILL)

    def recovered():
        status = running.status()
        return status["ok"] and status["services"][name]["pid"] not in (None, before[name])

    eventually(recovered)
    assert running.judge(name, 8002) == "created"


def test_up_replaces_the_orphans_of_a_killed_supervisor_and_keeps_the_facts(running):
    assert running.judge("orders", 8003) == "created"
    running.open_console()
    orphans = [psutil.Process(pid) for pid in running.pids().values()]
    os.kill(running.status()["supervisor_pid"], signal.SIGKILL)
    eventually(lambda: running.status()["supervisor_pid"] is None)
    assert "no supervisor" in running.run("status").stdout

    assert running.up().returncode == 0
    assert not any(map(pids.is_alive, orphans))
    assert running.judge("orders", 8003) == "confirmed"


def test_down_leaves_no_process_and_a_cleanly_closed_database(running):
    assert len(running.processes()) > len(NAMES)
    assert running.run("down").returncode == 0
    assert running.processes() == []
    assert not (running.home / "gateway-url").exists()
    log = (running.home / "logs" / "postgres.log").read_text()
    assert log.rstrip().endswith("database system is shut down")
    assert running.pids() == dict.fromkeys(NAMES)
    assert running.run("status").returncode == 1


@pytest.mark.parametrize("stop_signal", [signal.SIGINT, signal.SIGHUP], ids=lambda s: s.name)
def test_a_signal_stops_a_foreground_stack_even_while_it_starts(stopped, stop_signal):
    command = [WIKIFACT, "up", "--port", str(stopped.port)]
    # A test run under nohup would otherwise pass its deafness to SIGHUP on.
    previous = signal.signal(signal.SIGHUP, signal.SIG_DFL)
    with subprocess.Popen(command, env=stopped.env) as supervisor:
        signal.signal(signal.SIGHUP, previous)
        try:
            eventually(lambda: pids.find(stopped.home, "gateway"))
        finally:
            supervisor.send_signal(stop_signal)
    assert supervisor.returncode == 0
    assert stopped.processes() == []


def test_the_stack_runs_on_without_a_console_that_cannot_start(stopped, tmp_path):
    (tmp_path / "wikifact_console.py").write_text("print('no screen'); raise SystemExit(78)")
    assert stopped.up(PYTHONPATH=str(tmp_path)).returncode == 0
    page = stopped.open_console()
    assert (page.status_code, "wikifact status" in page.text) == (503, True)
    assert "no screen" in stopped.status()["services"]["console"]["detail"]
    assert stopped.judge("search", 8004) == "created"
    assert httpx2.get(f"{stopped.url}/console/", trust_env=False).status_code == 503


def test_a_taken_port_is_named_with_the_remedy(stopped):
    with socket.create_server(("127.0.0.1", stopped.port)):
        assert_refused(stopped.up(), f"Port {stopped.port} is taken", "--port", "WIKIFACT_PORT")
    assert stopped.processes() == []


def test_a_model_that_cannot_be_loaded_stops_the_stack_and_is_named(stopped, tmp_path):
    absent = str(tmp_path / "absent-model")
    assert_refused(stopped.up(WIKIFACT_EMBEDDING_MODEL=absent), "embedder", "absent-model")
    assert stopped.processes() == []
    assert "absent-model" in stopped.run("status").stdout


def test_up_gives_up_on_a_service_that_keeps_crashing(stopped, tmp_path):
    (tmp_path / "wikifact_worker.py").write_text("raise SystemExit('the disk is on fire')")
    (tmp_path / "wikifact_embedder.py").write_text("import signal; signal.pause()")
    assert_refused(stopped.up(PYTHONPATH=str(tmp_path)), "worker died", "the disk is on fire")
    assert stopped.processes() == []
