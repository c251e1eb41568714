"""Compose's seeding of the demo wiki, and its health probe, on real servers."""

import socket

import psycopg
import pytest
from psycopg.conninfo import make_conninfo

from rig import wait_until
from wikifact import service
from wikifact.context import Context
from wikifact.domain.access import OWNER
from wikifact.heartbeat import Heartbeat
from wikifact.usecases import wikis
from wikifact_cli.demo import first_start
from wikifact_infra import probe


@pytest.fixture
def context(backing):
    """A new installation, whose Redis database no worker listens on."""
    with psycopg.connect(backing.database_url, autocommit=True) as admin:
        admin.execute("CREATE DATABASE first_start")
        url = make_conninfo(backing.database_url, dbname="first_start")
        settings = backing.model_copy(update={"database_url": url})
        with service.open_database(settings, 1) as database, service.open_redis(settings) as redis:
            redis.connection_pool.connection_kwargs["db"] = 1
            yield Context(database, redis, settings).acting_as(OWNER)
        admin.execute("DROP DATABASE first_start WITH (FORCE)")


def test_the_demo_wiki_is_seeded_once_and_stays_deleted(context):
    assert [first_start.seed_once(context), first_start.seed_once(context)] == [True, False]
    assert [(wiki.name, wiki.open_requests) for wiki in wikis.list_wikis(context).wikis] == [
        ("demo", 1)
    ]
    wikis.delete_wiki(context, "demo")
    assert not first_start.seed_once(context)
    assert wikis.list_wikis(context).wikis == []


def test_the_demo_wiki_can_be_declined(context, monkeypatch):
    monkeypatch.setenv("WIKIFACT_DEMO", "false")
    first_start.main(context.settings)
    assert wikis.list_wikis(context).wikis == []


def test_a_worker_is_healthy_once_it_is_ready_even_if_its_judge_is_paused(backing):
    with service.open_redis(backing) as redis:
        given = redis.connection_pool.connection_kwargs

        def fault():
            with socket.socket(socket.AF_UNIX if "path" in given else socket.AF_INET) as line:
                line.connect(given.get("path") or (given["host"], given["port"]))
                return probe.heartbeat_fault(line, given.get("password", ""), "worker")

        heartbeat = Heartbeat(redis, "worker")
        with heartbeat.beating():
            wait_until(lambda: fault() == "starting")
            heartbeat.report(ok=False, detail="the daily cap is reached")
            assert fault() is None
        assert fault() == "not running"
