import os
import subprocess
import sys
import time
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from wikifact.errors import Unavailable
from wikifact.settings import Settings, as_variables
from wikifact_infra import home, logs, pids, process, restarts, stack
from wikifact_infra.process import Process, end_recorded

quick = settings(
    derandomize=True,
    max_examples=50,
    deadline=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)


@pytest.fixture
def folder(tmp_path):
    home.prepare(tmp_path / "home")
    return tmp_path / "home"


def python(folder, code):
    return Process(folder, "worker", [sys.executable, "-uc", code], os.environ)


def test_a_pid_file_never_kills_a_later_process_with_that_pid(folder):
    with subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as bystander:
        (folder / "run" / "worker.pid").write_text(f"{bystander.pid} 0.01\n")
        end_recorded(folder, "worker")
        bystander.communicate(b"\n")
    assert bystander.returncode == 0


@quick
@given(st.binary() | st.integers().map(lambda pid: f"{pid} x".encode()))
def test_a_damaged_pid_file_names_no_process(folder, content):
    (folder / "run" / "worker.pid").write_bytes(content)
    assert pids.find(folder, "worker") is None


def test_a_process_that_ignores_the_request_to_stop_is_killed(folder, monkeypatch):
    monkeypatch.setattr(process, "GRACE_SECONDS", 0.1)
    deaf = python(folder, "import signal as s; s.signal(15, s.SIG_IGN); print('deaf'); s.pause()")
    deaf.start()
    deaf.wait_until(lambda: logs.last_line(deaf.log) == "deaf")
    running = pids.find(folder, "worker")
    deaf.stop()
    assert not running.is_running()


def test_exit_code_78_is_final_and_shows_the_last_line(folder):
    doomed = python(folder, "print('loading'); print('Set X to Y.'); raise SystemExit(78)")
    doomed.start()
    while doomed.exit_code() is None:
        time.sleep(0.01)
    with pytest.raises(Unavailable, match=r"The worker cannot run: Set X to Y\.$"):
        restarts.Restarter(doomed).tend()


@quick
@given(st.lists(st.floats(0, 100)))
def test_restart_delays_grow_in_a_crash_loop_and_reset_after_a_steady_run(lifetimes):
    delay = 0
    for lifetime in lifetimes:
        delay, before = restarts.next_delay(delay, lifetime), delay
        if lifetime >= restarts.STEADY_SECONDS:
            assert delay == restarts.FIRST_DELAY_SECONDS
        else:
            assert before < delay <= restarts.LONGEST_DELAY_SECONDS or (
                before == delay == restarts.LONGEST_DELAY_SECONDS
            )


def test_a_full_log_is_moved_aside_under_its_writer(folder, monkeypatch):
    monkeypatch.setattr(logs, "MAX_BYTES", 10)
    log = logs.log_file(folder, "worker")
    with log.open("ab", buffering=0) as writer:
        writer.write(b"more than ten bytes\n")
        logs.trim_all(folder)
        writer.write(b"next\n")
    assert log.read_text() == "next\n"
    assert Path(f"{log}.1").read_text() == "more than ten bytes\n"


@quick
@given(
    cleanup=st.booleans(),
    lock_seconds=st.floats(1, 1e6),
    default_branches=st.frozensets(st.text("ab/-é", min_size=1), min_size=1),
    redis_url=st.none() | st.just("unix:///a b"),
)
def test_settings_reach_another_process_unchanged(
    cleanup, lock_seconds, default_branches, redis_url
):
    sent = Settings(
        cleanup=cleanup,
        lock_seconds=lock_seconds,
        default_branches=default_branches,
        redis_url=redis_url,
    )
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("WIKIFACT_REDIS_URL", "unix:///inherited")
        for name, value in as_variables(sent).items():
            patch.setenv(name, value)
        assert Settings().model_dump() == sent.model_dump()


def test_a_folder_that_all_users_share_is_refused_as_the_home(tmp_path):
    shared = tmp_path / "shared"
    shared.mkdir()
    shared.chmod(0o1777)
    with pytest.raises(Unavailable, match="Set WIKIFACT_HOME"):
        home.prepare(shared)
    assert shared.stat().st_mode & 0o7777 == 0o1777


def test_a_home_that_was_never_started_is_down_and_stays_unmade(tmp_path):
    unused = Settings(home=tmp_path / "unused")
    assert not stack.stop(unused)
    services = stack.status(unused).services
    assert set(services) == {"postgres", "redis", "embedder", "gateway", "worker", "console"}
    assert not any(health.ok or health.pid for health in services.values())
    assert not unused.home.exists()
