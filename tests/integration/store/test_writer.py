"""The lock, the fencing number, the serializable commit, and faults around them."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext
from datetime import timedelta

import psycopg
import pytest
from psycopg.rows import dict_row

from rig import quote, said, wait_until
from wikifact import queue
from wikifact.heartbeat import Heartbeat
from wikifact.store import requests
from wikifact.store.writer import Fenced, Writer
from wikifact.usecases.requests import get_request
from wikifact_embedder.server import Server
from wikifact_worker.jobs import Sweep
from wikifact_worker.judges.questions import CheckClaim, Support
from wikifact_worker.lock import wiki_lock
from wikifact_worker.runner import MAX_ATTEMPTS

THIRTY, SIXTY = "The timeout is 30 s.", "The timeout is 60 s."


def once(kind, action):
    """A fault that runs `action` when the first such question is asked."""
    pending = [action]

    def fault(question):
        if isinstance(question, kind) and pending:
            pending.pop()()

    return fault


def test_a_worker_that_lost_the_wiki_commits_nothing(rig):
    def take_over():
        with rig.database.connect() as db:
            Writer.take_over(db, rig.wiki)

    rig.break_judge(once(Support, take_over))
    request = rig.file(THIRTY, said(THIRTY))
    with pytest.raises(Fenced):
        rig.work()
    assert rig.texts("all") == []

    assert rig.finish(request).outcome == "created"
    assert rig.texts("all") == [THIRTY]


@pytest.mark.parametrize("mid_batch", [False, True])
def test_a_worker_that_is_paused_inside_its_commit_does_not_block_the_next(
    rig, monkeypatch, mid_batch
):
    monkeypatch.setattr("wikifact.store.writer.SILENCE", timedelta(seconds=0.2))
    rig.load("The logo is blue.")
    request = rig.file(THIRTY, said(THIRTY))

    def write_then_pause():
        with db.pipeline() if mid_batch else nullcontext():
            db.execute(
                "UPDATE requests SET actor = 'stale' WHERE id = %s RETURNING id", [request.id]
            ).fetchone()
            assert rig.finish(request).outcome == "created"

    with (
        pytest.raises(psycopg.OperationalError),
        psycopg.connect(rig.settings.database_url, autocommit=True, row_factory=dict_row) as db,
    ):
        Writer.take_over(db, rig.wiki).commit(write_then_pause)
    assert rig.sql("SELECT id FROM requests WHERE actor = 'stale'") == []
    assert THIRTY in rig.texts()


def test_a_slow_commit_is_allowed_to_finish_before_the_takeover(rig, monkeypatch):
    monkeypatch.setattr("wikifact.store.writer.SILENCE", timedelta(seconds=0.5))
    rig.load(THIRTY)
    with (
        rig.database.connect() as db,
        rig.database.connect() as other,
        ThreadPoolExecutor() as pool,
    ):
        first, successor = Writer.take_over(db, rig.wiki), []

        def write_slowly():
            successor.append(pool.submit(Writer.take_over, other, rig.wiki))
            db.execute("SELECT pg_sleep(1.5)")
            assert not successor[0].done()

        first.commit(write_slowly)
        assert successor[0].result().fence == first.fence + 1


def test_a_job_that_died_with_its_worker_is_replaced_while_other_wikis_are_busy(rig):
    rig = rig.without_embedder()
    rig.redis.flushdb()
    for wiki in (rig, rig.beside("-busy")):
        wiki.file(THIRTY, said(THIRTY))
    queue.job_queue(rig.redis).pop_job_id()
    assert queue.waiting(rig.redis) == {f"{rig.wiki}-busy"}

    Sweep(rig.runner, Heartbeat(rig.redis, "worker")).once(0)
    rung = [job.args[0] for job in queue.job_queue(rig.redis).jobs]
    assert (rung.count(rig.wiki), rung.count(f"{rig.wiki}-busy")) == (1, 1)


def test_a_claim_is_judged_again_when_the_revision_moves_under_it(rig):
    other = rig.beside("-other")
    twin = other.add(THIRTY)

    def slip_in_a_twin():
        [wiki] = rig.sql("SELECT id FROM wikis WHERE name = %s", rig.wiki)
        rig.sql("UPDATE facts SET wiki_id = %s WHERE id = %s", wiki["id"], twin)
        rig.sql("UPDATE entries SET wiki_id = %s WHERE fact_id = %s", wiki["id"], twin)
        rig.sql(
            "UPDATE vectors v SET wiki_id = e.wiki_id FROM entries e"
            " WHERE e.id = v.entry_id AND e.fact_id = %s",
            twin,
        )
        rig.sql("UPDATE wikis SET revision = revision + 1 WHERE id = %s", wiki["id"])

    rig.break_judge(once(Support, slip_in_a_twin))
    request = rig.submit(THIRTY, said(THIRTY))

    assert (request.outcome, request.fact_ids) == ("confirmed", [twin])
    assert [entry.question for entry in request.trace].count("claim_check") == 1


def test_a_second_worker_stands_by_and_the_lock_is_renewed(rig):
    request = rig.file(THIRTY, said(THIRTY))
    key = f"wikifact:lock:{rig.wiki}"
    with wiki_lock(rig.redis, rig.wiki, seconds=9) as held:
        assert held
        assert rig.finish(request).status == "queued"
        first_expiry = rig.redis.pexpiretime(key)
        wait_until(lambda: rig.redis.pexpiretime(key) > first_expiry)
    assert rig.finish(request).status == "done"


def test_the_commit_is_serializable(rig):
    rig.load(THIRTY)
    levels = []
    with rig.database.connect() as db:
        Writer.take_over(db, rig.wiki).commit(
            lambda: levels.extend(db.execute("SHOW transaction_isolation"))
        )
    assert levels == [{"transaction_isolation": "serializable"}]


def test_a_write_that_fails_halfway_leaves_the_old_version_active(rig, monkeypatch):
    fact_id = rig.add(THIRTY, quote("timeout_seconds = 30"))
    before = rig.fact(fact_id)
    # The request's row is written after the facts, in the same transaction.
    monkeypatch.setattr(requests, "advance", lambda db, *_: db.execute("SELECT 1 / 0"))

    assert rig.submit(SIXTY, quote("timeout_seconds = 60")).status == "failed"
    assert rig.fact(fact_id) == before
    assert rig.found("timeout") == [THIRTY]


def test_a_request_that_cannot_be_read_fails_alone_and_says_why(rig):
    spoilt = rig.file(THIRTY, said(THIRTY))
    following = rig.file("The logo is blue.", said("The logo is blue."))
    with rig.database.connect() as db:
        db.execute("UPDATE requests SET payload = payload - 'claim' WHERE id = %s", [spoilt.id])

    assert rig.finish(following).outcome == "created"
    failed = rig.context.wait(rig.wiki, spoilt.id, 0)
    assert failed.status == "failed"
    assert failed.reason == "this claim request cannot be read as stored: claim is required"


def test_a_request_that_kills_the_worker_is_parked_and_the_queue_moves_on(rig):
    def die(question):
        if question == CheckClaim(THIRTY):
            raise SystemExit

    rig.break_judge(die)
    poison = rig.file(THIRTY, said(THIRTY))
    following = rig.file("The logo is blue.", said("The logo is blue."))
    for _ in range(MAX_ATTEMPTS):
        with pytest.raises(SystemExit):
            rig.work()

    assert rig.finish(following).outcome == "created"
    parked = get_request(rig.context, rig.wiki, poison.id)
    assert (parked.status, parked.claim) == ("failed", THIRTY)
    assert "parked" in parked.reason


def test_racing_retries_with_one_key_file_one_request(rig):
    with ThreadPoolExecutor(6) as pool:
        filed = list(pool.map(lambda _: rig.file(THIRTY, said(THIRTY), key="k"), range(12)))
    assert len({request.id for request in filed}) == 1
    assert rig.finish(filed[0]).outcome == "created"


@contextmanager
def embedder_serving(rig, model, run):
    heartbeat, stopped = Heartbeat(rig.redis, "embedder"), threading.Event()
    thread = threading.Thread(target=Server(rig.redis, model, run).serve, args=(stopped,))
    with heartbeat.beating():
        heartbeat.report(ok=True, detail=model)
        thread.start()
        try:
            yield
        finally:
            stopped.set()
            thread.join()


def vector_models(rig):
    rows = rig.sql(
        "SELECT model FROM vectors JOIN wikis w ON w.id = wiki_id WHERE w.name = %s", rig.wiki
    )
    return [row["model"] for row in rows]


def test_a_claim_that_the_embedder_fails_on_is_found_by_keyword_and_its_vector_follows(rig):
    claims = ["The logo is blue.", "Billing uses Postgres.", THIRTY]
    real, faulty = rig.runner.embedder, rig.without_embedder()

    def run(_task, texts, _query):
        vectors = zip(texts, real.documents(texts), strict=True)
        return [None if text == claims[1] else vector.values for text, vector in vectors]

    with embedder_serving(faulty, real.model(), run):
        for claim in claims:
            faulty.add(claim)
        assert faulty.found("postgres")[0] == claims[1]
    assert len(vector_models(rig)) == 2

    rig.sql("UPDATE unembedded SET retry_at = now()")
    rig.work()
    assert len(vector_models(rig)) == 3


@pytest.mark.parametrize("dimensions", [384, 128])
def test_a_new_embedding_model_re_embeds_without_judging_while_search_works(rig, dimensions):
    rig.load("Automobiles are prohibited.", "Billing uses Postgres.")
    real, swapped, asked = rig.runner.embedder, rig.without_embedder(), []
    swapped.break_judge(asked.append)

    def run(_task, texts, _query):
        return [vector.values[::-1][:dimensions] for vector in real.documents(texts)]

    with embedder_serving(swapped, f"other-{dimensions}", run):
        assert swapped.found("postgres") == ["Billing uses Postgres."]
        swapped.work()
        assert swapped.found("no cars allowed")[0] == "Automobiles are prohibited."
    assert (vector_models(rig), asked) == ([f"other-{dimensions}"] * 2, [])
