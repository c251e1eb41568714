"""Drives one wiki through the real use cases and worker, without the processes around them."""

import time

from redis import Redis

from wikifact.context import Context
from wikifact.domain.access import OWNER
from wikifact.domain.documents import Document
from wikifact.domain.inputs import Import, Listing, Search, Submission
from wikifact.domain.questions import Answers, QuestionListing
from wikifact.domain.verification import Findings, QuoteListing
from wikifact.usecases import questions, requests, search, sources
from wikifact.usecases.facts import get_fact, import_facts, list_facts, submit
from wikifact_worker.costs import StoredCosts
from wikifact_worker.judges import questions as q
from wikifact_worker.runner import RequestRunner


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


def standing(text, ref="config/settings.py:3", **more):
    """A quote that the caller's side found in its file."""
    return quote(text, ref, checked=True, **more)


class Stubborn:
    """Finds every fact in scope, and gives the same answers whatever it is shown."""

    def __init__(self, relation="unrelated", *, sure=True, support="supported", follows=False):
        self.relation, self.sure, self.support, self.follows = relation, sure, support, follows

    def ask(self, question):
        match question:
            case q.MatchScope(candidates=shown):
                return q.ScopeAnswer(matches=tuple(range(len(shown))), judge="stubborn")
            case q.Support() if self.support:
                score = 0.95 if self.support == "supported" else 0.05
                return q.SupportAnswer(verdict=self.support, score=score, judge="stubborn")
            case q.Relate():
                return q.RelationAnswer(relation=self.relation, sure=self.sure, judge="stubborn")
            case q.Withdraws():
                return q.YesNo(yes=True, judge="stubborn")
            case q.StillFollows():
                return q.YesNo(yes=self.follows, judge="stubborn")
        return question.unanswered("stubborn", "")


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
        self.context = Context(database, redis, settings).acting_as(OWNER)
        self.runner = RequestRunner(settings, database, redis, judge, StoredCosts(database))

    def beside(self, suffix):
        return Rig(self.settings, self.database, self.redis, self.real_judge, self.wiki + suffix)

    def without_embedder(self):
        """The same wiki, through a Redis database that no embedder listens on."""
        redis = Redis.from_url(self.settings.redis_url)
        redis.connection_pool.connection_kwargs["db"] = 1
        return Rig(self.settings, self.database, redis, self.real_judge, self.wiki)

    def break_judge(self, fault):
        self.runner.judge = Faulty(self.real_judge, fault)

    def judge_all(self, relation="unrelated", **more):
        """Swap in a `Stubborn` judge. With `support=None` it cannot tell what a quote shows."""
        self.runner.judge = Stubborn(relation, **more)

    def work(self):
        while self.runner.take_turn(self.wiki):
            pass

    def work_when_notified(self, monkeypatch):
        """Serve any wiki as soon as a request is filed, for callers that wait for the result."""

        def serve(_, wiki):
            while self.runner.take_turn(wiki):
                pass

        monkeypatch.setattr("wikifact.queue.notify", serve)

    def finish(self, request):
        self.work()
        return requests.get_request(self.context, self.wiki, request.id)

    def file(self, claim, *evidence, **more):
        return submit(
            self.context, self.wiki, Submission(claim=claim, evidence=list(evidence), **more)
        )

    def submit(self, claim, *evidence, **more):
        return self.finish(self.file(claim, *evidence, **more))

    def add(self, claim, *evidence, **more):
        """Submit a claim that must become a new fact, and return its id."""
        request = self.submit(claim, *(evidence or [said(claim)]), **more)
        assert request.outcome == "created", request.reason
        return request.fact_ids[0]

    def load(self, *facts):
        rows = [{"text": fact} if isinstance(fact, str) else fact for fact in facts]
        request = self.finish(import_facts(self.context, self.wiki, Import(facts=rows)))
        assert request.status == "done", request.reason
        return request.fact_ids

    def ingest(self, text, name="README.md", **more):
        return self.finish(
            sources.ingest(self.context, self.wiki, Document(name=name, text=text, **more))
        )

    def look(self, finds):
        """Verify, where `finds` has what became of a quote's text: a finding, or its new lines."""
        findings = []
        for held in sources.list_quotes(self.context, self.wiki, QuoteListing()).quotes:
            found = finds.get(held.text, "present")
            said = {"found": found}
            if found not in ("present", "vanished", "unanchored"):
                said = {"found": "changed", "ref": held.ref, "lines": found}
            findings.append({"fact_id": held.fact_id, "position": held.position, **said})
        return self.finish(sources.verify(self.context, self.wiki, Findings(findings=findings)))

    def listing(self, **more):
        return questions.list_questions(self.context, self.wiki, QuestionListing(**more))

    def questions(self, kind=None, **more):
        return self.listing(kind=kind, limit=200, **more).questions

    def answer_all(self, *answers, conversation=None):
        given = Answers(answers=list(answers), conversation=conversation)
        return self.finish(questions.answer(self.context, self.wiki, given))

    def answer(self, kind, choice, conversation=None, **more):
        """Answer the one open question of this kind, and return that part of the request."""
        [asked] = self.questions(kind)
        given = {"question": asked.id, "choice": choice, **more}
        [part] = self.answer_all(given, conversation=conversation).parts
        assert part.status == "done", part.reason
        return part

    def fact(self, fact_id):
        return get_fact(self.context, self.wiki, fact_id)

    def statuses(self, fact_ids):
        return [self.fact(fact_id).status for fact_id in fact_ids]

    def texts(self, status="active"):
        listing = Listing(status=status, limit=1000)
        return [fact.text for fact in list_facts(self.context, self.wiki, listing).facts]

    def search(self, query, **more):
        return search.search_facts(self.context, self.wiki, Search(q=query, **more))

    def found(self, query, **more):
        return [hit.text for hit in self.search(query, **more).hits]

    def sql(self, statement, *values):
        with self.database.connect() as db:
            cursor = db.execute(statement, values or None)
            return cursor.fetchall() if cursor.description else None
