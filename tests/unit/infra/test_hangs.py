"""The supervisor restarts a process that has hung, and no other."""

import os
import subprocess
import sys
import time
from contextlib import contextmanager

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rig import wait_until
from wikifact.settings import Settings
from wikifact_infra import health, home, logs, pids, restarts
from wikifact_infra.process import Process
from wikifact_infra.restarts import Restarter

LIMIT = 0.5
PULSING = "from wikifact import watchdog; watchdog.start(); print('up'); "
ASLEEP = "import time; time.sleep(600)"
LONG_JOB = "import time\nwith watchdog.job(1):\n while True: time.sleep(0.01); watchdog.progress()"


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setattr(health, "SECONDS", 0.2)
    home.prepare(tmp_path / "home")
    return tmp_path / "home"


@contextmanager
def kept(folder, name, code):
    process = Process(folder, name, [sys.executable, "-uc", code], os.environ)
    watchdog = restarts.Watchdog(folder, name, LIMIT)
    process.start()
    try:
        process.wait_until(lambda: logs.last_line(process.log) == "up")
        with watchdog.watching():
            yield Restarter(process, watchdog)
    finally:
        process.stop()


def is_replaced(keeper, old):
    keeper.tend()
    return pids.find(keeper.process.home, keeper.process.name) not in (None, old)


def test_a_stopped_service_is_named_and_restarted(folder):
    with kept(folder, "worker", PULSING + ASLEEP) as keeper:
        old = pids.find(folder, "worker")
        old.suspend()
        wait_until(lambda: health.is_frozen("worker", old))
        assert "not answering" in health.status(Settings(home=folder)).services["worker"].detail
        wait_until(lambda: is_replaced(keeper, old))
        assert not pids.is_alive(old)
    assert "It stopped answering" in keeper.process.log.read_text()


@pytest.mark.parametrize(
    ("name", "code"),
    [
        ("worker", "import ctypes; " + PULSING + "ctypes.PyDLL(None).sleep(600)"),
        (
            "gateway",
            "import socket; s = socket.create_server(('127.0.0.1', 0)); " + PULSING + ASLEEP,
        ),
        ("embedder", PULSING + "import time\nwith watchdog.job(0.1): time.sleep(600)"),
    ],
    ids=["blocked while it holds the interpreter", "listening without answering", "stuck in a job"],
)
def test_a_service_that_hangs_by_itself_is_restarted(folder, name, code):
    with kept(folder, name, code) as keeper:
        old = pids.find(folder, name)
        wait_until(lambda: is_replaced(keeper, old))
        assert keeper.deaths == 1


def test_a_long_job_and_silent_computing_are_no_hang(folder, monkeypatch):
    monkeypatch.setattr(restarts, "BUSY_ALLOWANCE", 100)
    with (
        kept(folder, "worker", PULSING + LONG_JOB) as waiting,
        kept(folder, "embedder", "print('up')\nwhile True: pass") as computing,
    ):
        until = time.monotonic() + 6 * LIMIT
        while time.monotonic() < until:
            waiting.tend()
            computing.tend()
            time.sleep(0.05)
        assert not health.answers(folder, "embedder", pids.find(folder, "embedder"))
        assert (waiting.deaths, computing.deaths) == (0, 0)


@given(st.floats(0, 1e6), st.integers(1, 100))
def test_neither_a_sleeping_laptop_nor_a_starved_process_uses_up_the_limit(gap, looks):
    silence = restarts.Silence(limit=20)
    silence.add(gap, computed=0, at_work=False)
    for _ in range(looks):
        silence.add(4, computed=0.01, at_work=True)
    assert not silence.too_long


def test_a_silent_process_may_not_compute_for_ever():
    silence = restarts.Silence(limit=20)
    silence.add(121, computed=121, at_work=True)
    assert silence.too_long


@contextmanager
def as_in_a_container(code):
    service = [sys.executable, "-uc", code]
    run = f"from wikifact_infra import watched; exit(watched.run('worker', {service!r}, {LIMIT}))"
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", run], text=True, **pipes) as container:
        try:
            assert container.stdout.readline() == "up\n"
            yield container
        finally:
            container.terminate()


@pytest.mark.parametrize(
    "hang",
    [
        "import os, signal; os.kill(os.getpid(), signal.SIGSTOP)",
        "import time\nwith watchdog.job(0.1): time.sleep(600)",
    ],
    ids=["stopped", "stuck in a job"],
)
def test_a_container_ends_when_its_service_hangs(hang):
    with as_in_a_container(PULSING + hang) as container:
        assert container.wait(60) == 137
        assert "The worker stopped answering" in container.stderr.read()


def test_a_container_lets_a_long_job_finish_and_ends_with_its_status():
    job = "import time\nwith watchdog.job(60): time.sleep(4)\nexit(78)"
    with as_in_a_container(PULSING + job) as container:
        assert container.wait(60) == 78


def test_a_container_passes_a_stop_on_to_its_service():
    orderly = "import signal; signal.signal(signal.SIGTERM, lambda *_: exit(3)); "
    with as_in_a_container(orderly + PULSING + ASLEEP) as container:
        container.terminate()
        assert container.wait(60) == 3
