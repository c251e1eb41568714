"""Calls end when a server hangs, long work does not, and each cause is called by its name."""

import io
import os
import socket
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import psutil
import pytest

from rig import Rig, said, wait_until
from wikifact import backup, disk, health, service, store
from wikifact.backup import restore
from wikifact.client import Client, transport
from wikifact.embedding import Embedding
from wikifact.errors import DiskFull, Unavailable
from wikifact.settings import Settings, as_variables
from wikifact.store import vector_indexes
from wikifact.store.backup import connected
from wikifact.store.database import Database
from wikifact.usecases import requests
from wikifact_cli.doctor import examine
from wikifact_evals.faults.claims import ScriptedJudge
from wikifact_evals.scratch import free_port
from wikifact_infra import pids, stack
from wikifact_infra.backing import backing_services
from wikifact_infra.health import listens_at
from wikifact_infra.process import Process
from wikifact_worker.runner import MAX_ATTEMPTS

CLAIM = "The timeout of kavox is 30 s."


@pytest.fixture(scope="module")
def servers(tmp_path_factory):
    """Servers of this module's own, since it freezes them."""
    settings = Settings(home=tmp_path_factory.mktemp("outages"))
    with backing_services(settings) as addresses:
        yield settings.model_copy(
            update={"database_url": addresses.database_url, "redis_url": addresses.redis_url}
        )


@pytest.fixture
def rig(servers, monkeypatch):
    monkeypatch.setattr(store.database, "ASK_AFTER_SECONDS", 0.1)
    with service.open_database(servers, 4) as database, service.open_redis(servers) as redis:
        redis.flushall()
        yield Rig(servers, database, redis, ScriptedJudge(), f"outage-{time.monotonic_ns()}")


@contextmanager
def frozen(*processes):
    with ExitStack() as thaw:
        for process in processes:
            process.suspend()
            thaw.callback(process.resume)
            wait_until(lambda one=process: one.status() == psutil.STATUS_STOPPED)
        yield


@contextmanager
def facts_refused(rig, code):
    rig.sql(
        "CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql"
        f" AS 'BEGIN RAISE EXCEPTION USING ERRCODE = ''{code}''; END'"
    )
    rig.sql("CREATE TRIGGER refuse BEFORE INSERT ON facts EXECUTE FUNCTION refuse()")
    try:
        yield
    finally:
        rig.sql("DROP FUNCTION refuse CASCADE")


def submit(rig):
    return rig.file(CLAIM, said(CLAIM)).id


@pytest.mark.parametrize("whole_server", [False, True])
def test_a_call_on_a_pooled_connection_ends_when_postgres_hangs(rig, servers, whole_server):
    others = [pids.find(servers.home, "postgres")] * whole_server
    with (
        pytest.raises(Unavailable, match="not answering"),
        rig.database.connect() as db,
        frozen(psutil.Process(db.info.backend_pid), *others),
    ):
        db.execute("SELECT 1")
    assert rig.sql("SELECT 1 AS one") == [{"one": 1}]


def test_status_spares_a_gateway_that_serves_while_redis_is_frozen(servers):
    env = os.environ | as_variables(servers.model_copy(update={"port": free_port()}))
    gateway = Process(servers.home, "gateway", [sys.executable, "-m", "wikifact_gateway"], env)
    gateway.start()
    try:
        gateway.wait_until(lambda: listens_at(pids.find(servers.home, "gateway")))
        with frozen(pids.find(servers.home, "redis")):
            wait_until(lambda: stack.status(servers).services["gateway"].ok)
    finally:
        gateway.stop()


def test_a_long_statement_is_waited_for(rig):
    assert rig.sql("SELECT 1 AS one FROM pg_sleep(1.5)") == [{"one": 1}]


@pytest.mark.parametrize("name", ["postgres", "redis"])
def test_readiness_and_status_name_the_frozen_server(rig, servers, name):
    other = "redis" if name == "postgres" else "postgres"
    with frozen(pids.find(servers.home, name)):
        ready, status = rig.context.health(), stack.status(servers)
    assert ready.services[name] == health.SILENT
    assert "not answering" in status.services[name].detail
    assert status.services[other].ok
    assert (ready.services["worker"] == health.UNKNOWN) == (name == "redis")


@pytest.mark.parametrize(
    ("statement", "words"),
    [
        ("SET statement_timeout = 50; SELECT pg_sleep(9)", "statement timeout"),
        ("DO 'BEGIN RAISE out_of_memory; END'", "out of memory"),
        ("DO 'BEGIN RAISE lock_not_available; END'", "locked"),
    ],
)
def test_a_cause_is_named_to_the_caller_and_in_readiness(rig, statement, words):
    with pytest.raises(Unavailable, match=words), rig.database.connect(patient=True) as db:
        db.execute(statement)
    assert words in rig.context.health().services["postgres"].detail


def test_the_gateway_reports_what_only_the_worker_has_met(rig, servers):
    with pytest.raises(Unavailable):
        rig.sql("DO 'BEGIN RAISE out_of_memory; END'")
    health.pass_on_trouble(rig.database, rig.redis)
    with Database(servers.database_url, 1) as gateways:
        assert "out of memory" in health.check(gateways, rig.redis).services["postgres"].detail


def test_a_redis_without_memory_is_named(rig):
    rig.redis.config_set("maxmemory", 1)
    try:
        assert "out of memory" in rig.context.health().services["redis"].detail
    finally:
        rig.redis.config_set("maxmemory", 0)


def test_a_full_disk_costs_a_request_no_attempt(rig):
    request_id = submit(rig)
    with facts_refused(rig, "disk_full"):
        for _ in range(2 * MAX_ATTEMPTS):
            with pytest.raises(DiskFull, match="disk full"):
                rig.work()
    rig.work()
    assert requests.get_request(rig.context, rig.wiki, request_id).outcome == "created"
    assert rig.context.health().services["postgres"].ok


def test_a_request_that_always_exhausts_memory_is_parked_with_that_cause(rig):
    request_id = submit(rig)
    with facts_refused(rig, "out_of_memory"):
        for _ in range(MAX_ATTEMPTS):
            with pytest.raises(Unavailable, match="out of memory"):
                rig.work()
        rig.work()
    parked = requests.get_request(rig.context, rig.wiki, request_id)
    assert parked.status == "failed"
    assert "out of memory" in parked.reason


def test_everything_names_a_disk_with_no_room_and_searches_go_on(rig, servers, monkeypatch):
    waiting = submit(rig)
    with monkeypatch.context() as patch:
        patch.setattr(disk, "RESERVE_BYTES", 2**62)
        patch.setenv("WIKIFACT_HOME", str(servers.home))
        for refused in (lambda: submit(rig), rig.work, lambda: stack.start_detached(servers)):
            with pytest.raises(DiskFull, match="disk full"):
                refused()
        assert rig.found("timeout") == []
        ready = rig.context.health().services["postgres"]
        assert not ready.ok
        assert "disk full" in ready.detail
        assert "disk full" in stack.status(servers).services["postgres"].detail
        [check] = [check for check in examine(mend=False) if check.name == "disk"]
        assert check.level == "failed"
        assert "disk full" in check.detail
    rig.work()
    assert requests.get_request(rig.context, rig.wiki, waiting).outcome == "created"


def test_locked_tables_fail_readiness(rig):
    with rig.database.connect() as db, db.transaction():
        db.execute("LOCK TABLE facts")
        ready = rig.context.health().services["postgres"]
    assert not ready.ok
    assert "locked" in ready.detail


def test_a_restore_locks_nothing_while_its_pipe_stalls(rig, servers):
    request_id, made = submit(rig), io.BytesIO()
    rig.work()
    with connected(servers.database_url) as db, ThreadPoolExecutor(1) as thread:
        backup.back_up(db, made)
        reading, writing = os.pipe()
        with os.fdopen(reading, "rb") as source:
            with os.fdopen(writing, "wb") as pipe:
                restored = thread.submit(restore, db, source, replace=True)
                pipe.write(made.getvalue()[:-20])
                pipe.flush()
                time.sleep(0.5)
                assert rig.found("kavox") == [CLAIM]
                pipe.write(made.getvalue()[-20:])
            assert restored.result().rows["facts"]
    assert requests.get_request(rig.context, rig.wiki, request_id).outcome == "created"


def test_a_vector_index_that_has_lost_its_entries_is_found(rig, monkeypatch):
    monkeypatch.setattr(vector_indexes, "EXACT_SCAN_ENTRIES", 0)
    rig.load(*(f"The timeout of service{number} is 30 s." for number in range(20)))
    [wiki] = rig.sql(
        "UPDATE wikis SET embedding_model = 'm' WHERE name = %s RETURNING id", rig.wiki
    )
    fill = (
        "INSERT INTO vectors SELECT id, wiki_id, 'm', ARRAY[sin(id), cos(id)]::vector FROM entries"
        " WHERE wiki_id = %s"
    )
    with rig.database.connect() as db:
        vector_indexes.ensure(db, wiki["id"], Embedding("m", [0, 1]))
        [index] = db.execute("SELECT indexname FROM pg_indexes WHERE indexdef LIKE '%hnsw%'")
        name = index["indexname"]
        # An index that is not ready is passed over by inserts.
        ready = "UPDATE pg_index SET indisready = %s WHERE indexrelid = %s::regclass"
        db.execute(ready, [False, name])
        db.execute(fill, [wiki["id"]])
        db.execute(ready, [True, name])
        assert vector_indexes.damaged(db) == [name]
        db.execute(f"REINDEX INDEX {name}")
        assert vector_indexes.damaged(db) == []


def test_an_export_ends_when_the_gateway_hangs(monkeypatch):
    monkeypatch.setattr(transport, "ASK_SECONDS", 0.1)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        settings = Settings(url=f"http://127.0.0.1:{silent.getsockname()[1]}")
        with pytest.raises(Unavailable, match="stopped answering"):
            Client(settings).export("shop", io.BytesIO())


def test_an_export_waits_for_a_gateway_that_is_only_slow(monkeypatch):
    monkeypatch.setattr(transport, "ASK_SECONDS", 0.2)
    asked = threading.Semaphore(0)

    class Slow(BaseHTTPRequestHandler):
        def do_GET(self):
            if self.path == "/healthz":
                asked.release()
            else:
                assert all(asked.acquire(timeout=60) for _ in range(5))
            self.send_response(200)
            self.end_headers()
            self.wfile.write(b"whole")

    with ThreadingHTTPServer(("127.0.0.1", 0), Slow) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        file = io.BytesIO()
        Client(Settings(url=f"http://127.0.0.1:{server.server_port}")).export("shop", file)
        server.shutdown()
    assert file.getvalue() == b"whole"
