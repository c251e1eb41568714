"""Migrations, on databases of their own."""

import secrets
from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest
from psycopg.conninfo import make_conninfo

from wikifact.store.schema import UnusableSchema, migrate, migrations


@pytest.fixture
def empty_database(backing):
    name = f"schema_{secrets.token_hex(4)}"
    with psycopg.connect(backing.database_url, autocommit=True) as admin:
        admin.execute(f"CREATE DATABASE {name}")
        yield make_conninfo(backing.database_url, dbname=name)
        admin.execute(f"DROP DATABASE {name}")


def test_services_that_start_together_apply_each_migration_once(empty_database):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(migrate, [empty_database] * 4))
    with psycopg.connect(empty_database) as db:
        applied = [row[0] for row in db.execute("SELECT number FROM migrations ORDER BY number")]
    assert applied == list(migrations()) == list(range(1, len(applied) + 1))


def test_a_newer_schema_is_refused(empty_database):
    migrate(empty_database)
    with psycopg.connect(empty_database) as db:
        db.execute("INSERT INTO migrations VALUES (9999)")
    with pytest.raises(UnusableSchema, match=r"schema 9999, newer .* upgrade WikiFact"):
        migrate(empty_database)
