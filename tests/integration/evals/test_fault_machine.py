"""Hypothesis looks for an order of claims, crashes and takeovers that breaks the checker."""

from contextlib import suppress
from functools import partial

import pytest
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from fault_rig import AuditedWiki, audited_workers
from wikifact.errors import Unavailable
from wikifact.store.writer import Fenced
from wikifact_evals.faults import claims
from wikifact_evals.faults.checker import Checker
from wikifact_evals.faults.clients import Pause
from wikifact_evals.faults.worker import watched_commits
from wikifact_worker.runner import MAX_ATTEMPTS

SETTINGS = settings(
    max_examples=20, stateful_step_count=20, suppress_health_check=list(HealthCheck)
)
CLAIMS = st.tuples(
    st.sampled_from(["derived", *claims.SHARES]),
    st.sampled_from(["timeout", "timeout", "replicas"]),
    st.sampled_from(claims.VALUES[:3]),
    st.just("kavox"),
    st.integers(0, 1),
)
PLACES = st.sampled_from(["judged", "written", "committed"])


class Died(BaseException):
    pass


class Faults(RuleBasedStateMachine):
    def __init__(self, workers, fenced=True):
        super().__init__()
        self.wiki, self.fenced = AuditedWiki(workers), fenced

    def work_until(self, place, fault):
        """One worker serves the wiki, and meets the fault when it first comes to this place."""
        pending = [fault]

        def reach(here, writer):
            if here == place and pending:
                pending.pop()(writer)

        with watched_commits(reach, lambda: self.fenced), suppress(Died, Fenced, Unavailable):
            self.wiki.one.work()
        self.wiki.read_answers()

    def can_take_a_fault(self):
        """Work is waiting, and one more fault will not park it, as it rightly would."""
        [row] = self.wiki.one.sql(
            "SELECT max(attempts) < %s AS can FROM requests r JOIN wikis w ON w.id = r.wiki_id"
            " WHERE w.name = %s AND finished_at IS NULL",
            MAX_ATTEMPTS - 1,
            self.wiki.name,
        )
        return row["can"]

    @rule(batch=st.lists(CLAIMS, min_size=1, max_size=3))
    def clients_send(self, batch):
        for claim in batch:
            self.wiki.send(*claim)

    @precondition(lambda self: self.wiki.records.sent)
    @rule(back=st.integers(1, 4))
    def a_client_retries(self, back):
        self.wiki.send_again(self.wiki.records.sent[-back:][0])

    @precondition(lambda self: self.wiki.records.sent)
    @rule()
    def a_reader_answers(self):
        self.wiki.answer_questions()

    @precondition(can_take_a_fault)
    @rule(place=PLACES)
    def the_worker_dies(self, place):
        def die(_writer):
            raise Died

        self.work_until(place, die)

    @precondition(can_take_a_fault)
    @rule(place=PLACES)
    def the_connection_is_lost(self, place):
        def cut(writer):
            self.wiki.other.sql("SELECT pg_terminate_backend(%s, 9000)", writer.db.info.backend_pid)

        self.work_until(place, cut)

    @precondition(can_take_a_fault)
    @rule(place=PLACES)
    def redis_is_wiped(self, place):
        self.work_until(place, lambda _writer: self.wiki.one.redis.flushdb())

    @precondition(can_take_a_fault)
    @rule(place=st.sampled_from(["judged", "committed"]))
    def the_worker_is_paused_and_another_takes_over(self, place):
        wiki = self.wiki

        def take_over(writer):
            [last] = wiki.other.sql("SELECT max(seq) AS seq FROM audit.events")
            wiki.records.pauses.append(Pause("one", writer.wiki_id, last["seq"]))
            wiki.other.redis.delete(f"wikifact:lock:{wiki.name}")
            wiki.other.work()

        self.work_until(place, take_over)

    @precondition(lambda self: self.wiki.records.sent)
    @rule()
    def the_queue_drains(self):
        self.wiki.finish()
        broken = self.wiki.broken()
        assert broken == {}, "; ".join(broken)

    @invariant()
    def nothing_is_half_applied(self):
        assert self.wiki.broken(Checker.at_any_time) == {}

    def teardown(self):
        try:
            self.the_queue_drains()
        finally:
            self.wiki.delete()


@pytest.fixture(scope="module")
def workers(backing, database):
    with audited_workers(backing) as made:
        yield made


def test_no_order_of_claims_and_faults_breaks_an_invariant(workers):
    run_state_machine_as_test(partial(Faults, workers), settings=SETTINGS)


def test_without_fencing_hypothesis_finds_an_order_that_does(workers):
    first_found = settings(SETTINGS, phases=[Phase.generate], report_multiple_bugs=False)
    with pytest.raises(AssertionError, match="the paused worker committed nothing"):
        run_state_machine_as_test(partial(Faults, workers, fenced=False), settings=first_found)
