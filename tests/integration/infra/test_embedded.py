"""The private PostgreSQL and Redis, for real."""

import os
import socket
import stat
import subprocess
import sys

import psutil
import psycopg
import pytest
import redis

from wikifact.errors import Conflict, InvalidInput, Unavailable
from wikifact.settings import Settings
from wikifact_infra import backing, home, non_root, pids, programs
from wikifact_infra.backing import backing_services

only_as_root = pytest.mark.skipif(os.geteuid() != 0, reason="needs root")


def private(folder, **overrides):
    return Settings(**{"home": folder, "database_url": None, "redis_url": None} | overrides)


def query(url, sql):
    with psycopg.connect(url) as connection:
        cursor = connection.execute(sql)
        return cursor.fetchone() if cursor.description else None


@pytest.fixture(scope="module")
def awkward(tmp_path_factory):
    """A home too deep for a socket address, with characters that need quoting."""
    return private(tmp_path_factory.mktemp("embedded") / "my wiki, é" / ("deep" * 25))


def test_postgres_has_vectors_utf8_and_utc(awkward):
    with backing_services(awkward) as addresses:
        query(addresses.database_url, "CREATE EXTENSION IF NOT EXISTS vector")
        assert query(
            addresses.database_url,
            "SELECT '[0,3]'::vector <-> '[4,0]', lower('КЭШ'), current_setting('TimeZone')",
        ) == (5, "кэш", "UTC")


def test_a_restart_keeps_the_database_and_empties_redis(awkward):
    with backing_services(awkward) as addresses:
        query(addresses.database_url, "CREATE TABLE kept AS SELECT 7 AS n")
        with redis.Redis.from_url(addresses.redis_url) as client:
            client.set("lost", 1)
    assert not any(pids.find(awkward.home, name) for name in ("postgres", "redis"))
    with backing_services(awkward) as addresses:
        assert query(addresses.database_url, "SELECT n FROM kept") == (7,)
        with redis.Redis.from_url(addresses.redis_url) as client:
            assert client.dbsize() == 0


def test_the_servers_listen_only_inside_the_closed_home(awkward):
    awkward.home.mkdir(parents=True, exist_ok=True)
    awkward.home.chmod(0o755)
    with backing_services(awkward):
        assert stat.S_IMODE(awkward.home.stat().st_mode) == 0o700
        sockets = [path for path in (awkward.home / "run").iterdir() if path.is_socket()]
        assert [stat.S_IMODE(path.stat().st_mode) for path in sockets] == [0o700, 0o700]
        for name in ("postgres", "redis"):
            assert not pids.find(awkward.home, name).net_connections("tcp")


def test_one_home_cannot_be_opened_twice(awkward):
    with backing_services(awkward) as addresses:
        with pytest.raises(Conflict, match="wikifact down"), backing_services(awkward):
            pass
        assert query(addresses.database_url, "SELECT 1") == (1,)


def test_a_lock_file_that_names_a_reused_pid_does_not_block_postgres(awkward):
    with backing_services(awkward):
        lock = awkward.home / "postgres" / "postmaster.pid"
        _, rest = lock.read_text().split("\n", 1)
    with subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as bystander:
        lock.write_text(f"{bystander.pid}\n{rest}")
        with backing_services(awkward) as addresses:
            assert query(addresses.database_url, "SELECT 1") == (1,)
        bystander.communicate(b"\n")
    assert bystander.returncode == 0


def test_postgres_comes_back_although_a_busy_backend_outlived_it(awkward):
    with backing_services(awkward) as addresses, psycopg.connect(addresses.database_url) as client:
        backend = psutil.Process(client.info.backend_pid)
        client.pgconn.send_query(b"DO $$ BEGIN LOOP END LOOP; END $$")
        pids.find(awkward.home, "postgres").kill()
        server = addresses.private[0]
        server.start()
        server.wait_until(lambda: answers(addresses.database_url))
        assert not pids.is_alive(backend)
        client.close()


def answers(url):
    try:
        return query(url, "SELECT true")[0]
    except psycopg.OperationalError:
        return False


def test_a_given_url_is_passed_through_and_its_server_not_started(awkward):
    with backing_services(private(awkward.home, database_url="postgresql:///mine")) as addresses:
        assert addresses.database_url == "postgresql:///mine"
        assert [process.name for process in addresses.private] == ["redis"]


def test_with_both_urls_nothing_is_installed(tmp_path):
    settings = private(tmp_path / "home", database_url="postgresql:///a", redis_url="unix:///b")
    with backing_services(settings) as addresses:
        assert (addresses.database_url, addresses.redis_url) == ("postgresql:///a", "unix:///b")
    assert not settings.home.exists()


@only_as_root
def test_root_without_user_namespaces_opens_the_same_data(awkward, monkeypatch):
    with backing_services(awkward) as addresses:
        query(addresses.database_url, "CREATE TABLE moved AS SELECT 8 AS n")
    monkeypatch.delitem(non_root.FILE_OWNERS, "namespace")
    with backing_services(awkward) as addresses:
        assert query(addresses.database_url, "SELECT n FROM moved") == (8,)
        assert pids.find(awkward.home, "postgres").uids().real == non_root.NOBODY


def test_an_interrupted_install_is_redone(awkward):
    home.prepare(awkward.home)
    folder = programs.installed_programs(awkward)
    (folder / "redis-server").unlink()
    (folder.parent / "installed").unlink()
    assert (programs.installed_programs(awkward) / "redis-server").exists()


def test_a_second_home_installs_from_the_cache_with_no_network_or_index(
    awkward, tmp_path, monkeypatch
):
    cache = awkward.cache / "conda"
    first, second = (private(tmp_path / name, cache=awkward.cache) for name in ("one", "two"))
    home.prepare(first.home)
    programs.installed_programs(first)
    (abandoned := cache / "packages" / ".postgresql-cut-off").mkdir(exist_ok=True)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        for name in ("https_proxy", "HTTPS_PROXY"):
            monkeypatch.setenv(name, f"http://127.0.0.1:{closed.getsockname()[1]}")
        home.prepare(second.home)
        assert (programs.installed_programs(second) / "postgres").exists()
    assert not abandoned.exists()
    assert not programs.progress_file(second.home).exists()


def test_a_failed_install_says_what_to_do(tmp_path):
    cache = tmp_path / "not-a-folder"
    cache.touch()
    with (
        pytest.raises(Unavailable, match=r"Could not install .* WIKIFACT_DATABASE_URL"),
        backing_services(private(tmp_path / "home", cache=cache)),
    ):
        pass


def test_reachable_servers_pass_the_checks(awkward):
    with backing_services(awkward) as addresses:
        backing.check_database(addresses.database_url)
        backing.check_redis(addresses.redis_url)
        with pytest.raises(Unavailable, match='"absent" does not exist'):
            backing.check_database(addresses.database_url.replace("/wikifact?", "/absent?"))


@pytest.mark.parametrize(
    ("check", "url", "variable"),
    [
        (backing.check_database, "postgresql://me:hunter2@/db?host={}", "DATABASE_URL"),
        (backing.check_database, "postgres+x://me:hunter2@/db?{}", "DATABASE_URL"),
        (backing.check_redis, "unix://:hunter2@{}/absent.sock", "REDIS_URL"),
        (backing.check_redis, "reddis://:hunter2@{}", "REDIS_URL"),
    ],
)
def test_a_bad_url_is_named_without_its_password(check, url, variable, tmp_path):
    with pytest.raises((Unavailable, InvalidInput), match=f"WIKIFACT_{variable}") as refusal:
        check(url.format(tmp_path))
    assert "hunter2" not in str(refusal.value)
