"""The fault run's claims, judge, audit log and checker, around workers in the test's own thread."""

from contextlib import ExitStack, contextmanager
from itertools import count

from psycopg.conninfo import make_conninfo

from rig import Rig
from wikifact import service
from wikifact.domain.inputs import Submission
from wikifact.domain.questions import Answers, QuestionListing
from wikifact.store.database import Database
from wikifact.usecases import facts, questions, requests, wikis
from wikifact_evals.faults.checker import AuditLog, Checker
from wikifact_evals.faults.claims import Order, ScriptedJudge, Statement, choice
from wikifact_evals.faults.clients import Records, Sent

_wikis = count(1)


@contextmanager
def audited_workers(backing):
    """Two workers, each with connections in its own name, and with no embedder."""
    audit = AuditLog(backing.database_url)
    audit.ask("install")
    with ExitStack() as stack:
        stack.callback(audit.ask, "remove")
        redis = stack.enter_context(service.open_redis(backing))
        workers = []
        for name in ("one", "other"):
            url = make_conninfo(backing.database_url, application_name=name)
            database = stack.enter_context(Database(url, max_connections=3))
            workers.append(Rig(backing, database, redis, ScriptedJudge(), "").without_embedder())
        yield workers


class AuditedWiki:
    def __init__(self, workers):
        self.name = f"audited-{next(_wikis)}"
        self.one, self.other = self.workers = [rig.beside(self.name) for rig in workers]
        self.records, self.known = Records([self.name]), {}

    def send(self, kind, setting, value, service="kavox", wording=0):
        stated = Statement(service, setting, value)
        order = Order(len(self.records.sent), self.name, kind, stated, wording)
        self.records.sent.append(sent := Sent(self.name, order.body(self.known)))
        self.send_again(sent)
        return sent

    def send_again(self, sent):
        sent.ids.append(facts.submit(self.one.context, self.name, Submission(**sent.body)).id)

    def answer_questions(self):
        listed = questions.list_questions(self.one.context, self.name, QuestionListing(limit=10))
        given = [{"question": q.id, "choice": choice(q.model_dump())} for q in listed.questions]
        if given:
            filed = questions.answer(self.one.context, self.name, Answers(answers=given))
            self.records.answers.append(filed.id)

    def read_answers(self):
        for sent in self.records.sent:
            if (
                not sent.ending
                and (
                    view := requests.get_request(self.one.context, self.name, sent.ids[0])
                ).finished
            ):
                sent.saw_end(view.model_dump(), self.known)

    def finish(self):
        self.one.work()
        self.read_answers()

    def broken(self, checks=Checker.at_rest, db=None):
        with self.one.database.connect() as own:
            found = checks(Checker(db or own, self.records))
        return {check: problems for check, problems in found.items() if problems}

    def delete(self):
        if self.records.sent:
            wikis.delete_wiki(self.one.context, self.name)
