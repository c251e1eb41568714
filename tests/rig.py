"""Drives one wiki through the real use cases and worker, without the processes around them."""

import time

from redis import Redis

from wikifact.domain.documents import Document
from wikifact.domain.inputs import Import, Listing, Search, Submission
from wikifact.usecases import UseCases
from wikifact_worker.clerk import Clerk
from wikifact_worker.ledger import StoreLedger


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.05)
    return result


def quote(text, ref="config/settings.py:3", kind="file", **more):
    return {"kind": kind, "ref": ref, "text": text, **more}


def said(text, **more):
    return quote(text, **{"ref": "chat, turn 2", "kind": "user", **more})


class Faulty:
    """The real judge, except where `fault(question)` answers or raises."""

    def __init__(self, judge, fault):
        self.judge, self.fault = judge, fault

    def ask(self, question):
        return self.fault(question) or self.judge.ask(question)


class Rig:
    def __init__(self, settings, database, redis, judge, wiki):
        self.settings, self.database, self.redis = settings, database, redis
        self.real_judge, self.wiki = judge, wiki
        self.app = UseCases(database, redis, settings)
        self.clerk = Clerk(settings, database, redis, judge, StoreLedger(database))

    def beside(self, suffix):
        return Rig(self.settings, self.database, self.redis, self.real_judge, self.wiki + suffix)

    def without_embedder(self):
        """The same wiki, through a Redis database that no embedder listens on."""
        redis = Redis.from_url(self.settings.redis_url)
        redis.connection_pool.connection_kwargs["db"] = 1
        return Rig(self.settings, self.database, redis, self.real_judge, self.wiki)

    def break_judge(self, fault):
        self.clerk.judge = Faulty(self.real_judge, fault)

    def work(self):
        while self.clerk.take_turn(self.wiki):
            pass

    def work_on_ring(self, monkeypatch):
        """Serve any wiki as soon as a request is filed, for callers that wait for the result."""

        def ring(_, wiki):
            while self.clerk.take_turn(wiki):
                pass

        monkeypatch.setattr("wikifact.doorbell.ring", ring)

    def finish(self, request):
        self.work()
        return self.app.request(self.wiki, request.id)

    def file(self, claim, *evidence, **more):
        return self.app.submit(self.wiki, Submission(claim=claim, evidence=list(evidence), **more))

    def submit(self, claim, *evidence, **more):
        return self.finish(self.file(claim, *evidence, **more))

    def add(self, claim, *evidence, **more):
        """Submit a claim that must become a new fact, and return its id."""
        request = self.submit(claim, *(evidence or [said(claim)]), **more)
        assert request.outcome == "created", request.reason
        return request.fact_ids[0]

    def load(self, *facts):
        rows = [{"text": fact} if isinstance(fact, str) else fact for fact in facts]
        request = self.finish(self.app.import_facts(self.wiki, Import(facts=rows)))
        assert request.status == "done", request.reason
        return request.fact_ids

    def ingest(self, text, name="README.md", **more):
        return self.finish(self.app.ingest(self.wiki, Document(name=name, text=text, **more)))

    def fact(self, fact_id):
        return self.app.fact(self.wiki, fact_id)

    def statuses(self, fact_ids):
        return [self.fact(fact_id).status for fact_id in fact_ids]

    def texts(self, status="active"):
        listing = Listing(status=status, limit=1000)
        return [fact.text for fact in self.app.facts(self.wiki, listing).facts]

    def search(self, query, **more):
        return self.app.search(self.wiki, Search(q=query, **more))

    def found(self, query, **more):
        return [hit.text for hit in self.search(query, **more).hits]

    def sql(self, statement, *values):
        with self.database.connect() as db:
            cursor = db.execute(statement, values or None)
            return cursor.fetchall() if cursor.description else None
