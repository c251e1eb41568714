"""What WikiFact 0.1.0 stored opens whole, and each of its doubts has become a question.

That release made both fixtures, of one wiki, from random requests under a random judge.
"""

import json
import random
import secrets
from pathlib import Path

import pytest
from psycopg.conninfo import make_conninfo

from integration.worker.test_invariants import CoinJudge, stored
from rig import Rig
from wikifact import backup, service
from wikifact.domain.questions import Answers
from wikifact.errors import Conflict
from wikifact.store import schema
from wikifact.store.backup import connected
from wikifact.store.checks import violations
from wikifact.store.database import Database
from wikifact.usecases import archives, questions, requests

FIXTURES = Path(__file__).parents[2] / "fixtures"
ARCHIVE, BACKUP = FIXTURES / "doubts-archive-1.jsonl", FIXTURES / "doubts-backup-1.gz"
RELEASED_SCHEMA = 8


def archived(table):
    lines = map(json.loads, ARCHIVE.read_bytes().splitlines()[1:-1])
    return [line["row"] for line in lines if line["table"] == table]


def restored(url):
    with connected(url) as db, BACKUP.open("rb") as file:
        backup.restore(db, file, replace=False)


@pytest.fixture(params=["database", "backup", "archive"])
def opened(request, backing, monkeypatch):
    name = f"released_{secrets.token_hex(4)}"
    url = make_conninfo(backing.database_url, dbname=name)
    with connected(backing.database_url) as admin:
        admin.execute(f"CREATE DATABASE {name}")
        if request.param == "database":
            old = {n: text for n, text in schema.migrations().items() if n <= RELEASED_SCHEMA}
            with monkeypatch.context() as patch:
                patch.setattr(backup, "migrations", lambda: old)
                patch.setattr(backup.maintenance, "analyse", lambda _: None)
                restored(url)
        elif request.param == "backup":
            restored(url)
        schema.migrate(url)
        with Database(url, 4) as database, service.open_redis(backing) as redis:
            rig = Rig(backing, database, redis, CoinJudge(random.Random(0)), "pools")
            if request.param == "archive":
                with ARCHIVE.open("rb") as file:
                    archives.import_archive(rig.context, rig.wiki, file)
            yield rig.without_embedder()
            with database.connect() as db:
                assert violations(db) == []
        admin.execute(f"DROP DATABASE {name} WITH (FORCE)")


def test_it_is_whole_and_every_doubt_can_be_answered_away(opened):
    facts, held = archived("facts"), stored(opened)
    assert [(f.id, f.text, f.status, f.doubts, f.rivals) for f in held.values()] == [
        (f["id"], f["text"], f["status"], f["doubts"], set(f["rivals"])) for f in facts
    ]
    for table in ("versions", "evidence"):
        assert sorted(
            (f.id, one.text) for f in held.values() for one in getattr(f, table)
        ) == sorted((row["fact_id"], row["text"]) for row in archived(table))
    for row in archived("requests"):
        assert (
            requests.get_request(opened.context, opened.wiki, row["id"]).outcome == row["outcome"]
        )

    open_now = {(one.kind, frozenset(one.fact_ids)) for one in opened.questions()}
    assert {kind for kind, _ in open_now} == {"relation", "support", "changed"}
    for fact in held.values():
        assert {("relation", frozenset([fact.id, rival])) for rival in fact.rivals} <= open_now
        if "source" in fact.doubts:
            assert ("changed", frozenset([fact.id])) in open_now
        elif "unverified" in fact.doubts and "premise" not in fact.doubts:
            assert ("support", frozenset([fact.id])) in open_now

    choices = {"relation": "both", "support": "yes", "changed": "holds"}
    for _ in range(10):
        if given := [{"question": q.id, "choice": choices[q.kind]} for q in opened.questions()]:
            opened.finish(questions.answer(opened.context, opened.wiki, Answers(answers=given)))
    assert (opened.questions(), opened.texts("doubted")) == ([], [])


def test_an_old_correction_is_left_to_revert_and_a_new_answer_is_undone(opened):
    correction = next(row for row in archived("versions") if row["version"] > 1)
    with pytest.raises(Conflict, match="wikifact revert"):
        requests.undo(opened.context, opened.wiki, correction["request_id"])
    before = opened.questions()
    given = Answers(answers=[{"question": one.id, "choice": one.choices[0]} for one in before])
    answered = opened.finish(questions.answer(opened.context, opened.wiki, given))
    opened.finish(requests.undo(opened.context, opened.wiki, answered.id))
    assert sorted(one.fact_ids for one in opened.questions()) == sorted(
        one.fact_ids for one in before
    )
