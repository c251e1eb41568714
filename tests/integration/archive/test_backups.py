"""A backup gives the installation back, and a restore destroys nothing unasked."""

import gzip
from contextlib import ExitStack
from io import BytesIO
from itertools import count

import pytest
from psycopg.conninfo import make_conninfo
from typer import Typer
from typer.testing import CliRunner

import storage
from churn import churned, fill_every_table
from rig import Rig
from wikifact import doctor, service
from wikifact.backup import back_up, restore
from wikifact.domain import access
from wikifact.embedding import Embedding
from wikifact.errors import Conflict, InvalidInput, NotFound, Unauthorized
from wikifact.store import background, schema, tokens, vector_indexes, wikis
from wikifact.store.backup import connected, own_tables
from wikifact.store.checks import violations
from wikifact.store.database import Database
from wikifact.store.writer import Fenced, Writer
from wikifact_cli.commands import backups
from wikifact_cli.commands import tokens as token_commands

_names = count()
FENCE = "SELECT fence AS n FROM wikis"
SHAPE = """
SELECT indexdef AS part FROM pg_indexes WHERE schemaname = current_schema()
UNION SELECT concat_ws(' ', conname, pg_get_constraintdef(oid)) FROM pg_constraint
      WHERE connamespace = current_schema()::regnamespace
ORDER BY 1
"""


@pytest.fixture(scope="module")
def new_database(backing, database):
    def make():
        name = f"backup_{next(_names)}"
        db.execute(f"CREATE DATABASE {name}")
        made.callback(db.execute, f"DROP DATABASE {name} WITH (FORCE)")
        return make_conninfo(backing.database_url, dbname=name)

    with connected(backing.database_url) as db, ExitStack() as made:
        yield make


@pytest.fixture(scope="module")
def source(backing, new_database):
    """An installation's connection, its backup, and an admin's token."""
    schema.migrate(url := new_database())
    with Database(url, 4) as database, connected(url) as db:
        rig = churned(backing, database, "kept", seed=1, requests=8)
        fill_every_table(rig, "samarkand")
        rig.load("A tab\tand a backslash \\. are text, as is ☃.")
        wiki = wikis.find(db, "kept")
        background.switch_model(db, wiki.id, "tiny")
        entries = list(background.unembedded(db, wiki.id, None, 5))
        background.save_vectors(db, wiki.id, {e: Embedding("tiny", [0.1, 1 / e]) for e in entries})
        token = tokens.create(db, access.NewToken(name="ops", role="admin")).token
        back_up(db, file := BytesIO())
        yield db, file.getvalue(), token


def test_a_backup_covers_every_table(database):
    with database.connect() as db:
        assert own_tables(db).keys() == storage.everything(db).keys()


def test_an_empty_database_becomes_the_installation_and_goes_on(backing, source, new_database):
    original, backup, token = source
    with connected(url := new_database()) as db:
        restore(db, BytesIO(backup), replace=False)
        assert storage.everything(db) == storage.everything(original)
        assert db.execute(SHAPE).fetchall() == original.execute(SHAPE).fetchall()
        with Database(url, 4) as database, service.open_redis(backing) as redis:
            assert tokens.caller(database, backing.home, tokens.digest_of(token)).name == "ops"
            for name in ("kept", "new"):
                rig = Rig(backing, database, redis, None, name).without_embedder()
                rig.load("Shelf 1 is blue.")
                assert rig.texts()[-1] == rig.found("blue shelf")[0] == "Shelf 1 is blue."
        assert violations(db) == []


def test_data_is_replaced_only_when_asked_and_a_running_worker_is_shut_out(source, new_database):
    schema.migrate(url := new_database())
    with connected(url) as db, Database(url, 1) as database, database.connect() as workers:
        db.execute("CREATE TABLE not_ours AS SELECT 1 AS n")
        wikis.ensure(db, "precious")
        db.execute("UPDATE wikis SET fence = %s", [source[0].execute(FENCE).fetchone()["n"] - 1])
        writer = Writer.take_over(workers, "precious")
        with pytest.raises(Conflict, match="--replace"):
            restore(db, BytesIO(source[1]), replace=False)
        assert wikis.names(db, 9) == ["precious"]

        restore(db, BytesIO(source[1]), replace=True)
        assert wikis.names(db, 9) == ["kept"]
        assert db.execute("SELECT n FROM not_ours").fetchall() == [{"n": 1}]
        with pytest.raises(Fenced):
            writer.commit(lambda: None)


def test_no_order_of_restores_revives_a_revoked_token(backing, new_database):
    schema.migrate(url := new_database())
    with connected(url) as db:
        back_up(db, before := BytesIO())
        leaked = tokens.create(db, access.NewToken(name="ci", role="admin")).token
        tokens.create(db, access.NewToken(name="ops", role="admin"))
        back_up(db, during := BytesIO())
        revoked = tokens.revoke(db, "ci")
        for backup, live in ((during, ["ops"]), (before, []), (during, ["ops"])):
            restore(db, BytesIO(backup.getvalue()), replace=True)
            listed = tokens.listing(db).tokens
            assert revoked in listed
            assert [token.name for token in listed if not token.revoked_at] == live
    with Database(url, 1) as database, pytest.raises(Unauthorized):
        tokens.caller(database, backing.home, tokens.digest_of(leaked))


def test_a_revocation_outlives_the_database(new_database, tmp_path, monkeypatch):
    commands, file = Typer(), str(tmp_path / "backup")
    commands.add_typer(token_commands.app, name="token")
    commands.command()(backups.backup)
    commands.command()(backups.restore)

    def run(*words):
        return CliRunner().invoke(commands, words, catch_exceptions=False).stdout

    monkeypatch.setenv("WIKIFACT_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("WIKIFACT_DATABASE_URL", new_database())
    for name in ("ci", "ops", "old"):
        run("token", "create", name)
    run("backup", file)
    for name in ("ci", "old"):
        run("token", "revoke", name)
    monkeypatch.setenv("WIKIFACT_DATABASE_URL", new_database())
    assert run("restore", file).endswith("These tokens work: ops.\n")


def repacked(old, new):
    return lambda backup: gzip.compress(gzip.decompress(backup).replace(old, new, 1))


FAULTS = [
    ("cut off", lambda backup: backup[: len(backup) // 2]),
    ("cut off", lambda backup: backup[:-4]),
    ("damaged", lambda backup: backup[:-8] + bytes(8)),
    ("damaged", repacked(b"\tactive\t", b"\tsleepy\t")),
    ("newer WikiFact", repacked(b'"migrated_to":', b'"migrated_to":99')),
    ("newer WikiFact", repacked(b'"version":1', b'"version":2')),
    ("tables are not those", repacked(b'"tokens":', b'"pg_authid":')),
    ("not one that `wikifact backup` wrote", lambda _: b'{"format": "wikifact-archive"}\n'),
    ("not one that `wikifact backup` wrote", lambda _: b""),
]


def test_a_faulty_backup_is_named_as_such_and_replaces_nothing(source):
    db, backup, _ = source
    before = storage.everything(db)
    for message, fault in FAULTS:
        with pytest.raises(InvalidInput, match=message):
            restore(db, BytesIO(fault(backup)), replace=True)
    assert storage.everything(db) == before


def test_a_backup_of_an_older_schema_is_migrated(source, new_database, monkeypatch):
    first = {1: schema.migrations()[1]}
    with connected(url := new_database()) as old, connected(new_database()) as db:
        with pytest.raises(NotFound, match="nothing to back up"):
            back_up(old, BytesIO())
        with monkeypatch.context() as patch:
            patch.setattr(schema, "migrations", lambda: first)
            schema.migrate(url)
        old.execute("INSERT INTO wikis (name) VALUES ('old')")
        old.execute("INSERT INTO requests VALUES ('r_1', 1, 'claim', '{}', NULL, NULL, false)")
        made = back_up(old, file := BytesIO())
        assert made.migrated_to == 1
        assert doctor.of_store(old, None)[-1].level == "warning"

        restore(db, BytesIO(file.getvalue()), replace=False)
        assert db.execute("SELECT id, actor FROM requests").fetchall() == [
            {"id": "r_1", "actor": "local"}
        ]
        assert db.execute(SHAPE).fetchall() == source[0].execute(SHAPE).fetchall()
        assert {check.level for check in doctor.of_store(db, None)} == {"ok"}


def test_a_large_wiki_gets_its_vector_index_back(source, new_database, monkeypatch):
    monkeypatch.setattr(vector_indexes, "EXACT_SCAN_ENTRIES", 1)
    with connected(new_database()) as db:
        restore(db, BytesIO(source[1]), replace=False)
        assert db.execute("SELECT FROM pg_indexes WHERE indexdef LIKE '%hnsw%'").rowcount == 1
