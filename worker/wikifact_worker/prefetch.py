"""Asks a slow judge about the next claims while earlier ones are decided. Nothing is written.

Claims are still decided and committed one at a time and in order, so the wiki comes out the same.
Prefetching only saves the waiting: whatever it did not foresee is asked in the claim's own turn.
"""

import logging
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, TypeVar, cast

import numpy as np

from wikifact import logs
from wikifact.domain.claim import Claim
from wikifact.domain.commands import SubmitClaim
from wikifact.domain.requests import Request, Verdict
from wikifact.embedding import Embedder, Embedding
from wikifact.search import hybrid
from wikifact.settings import Settings
from wikifact.store import requests, wikis
from wikifact.store.changes import ChangeSet
from wikifact.store.database import Database
from wikifact.store.writer import Fenced, Writer
from wikifact_worker.context import Rejected, RequestContext
from wikifact_worker.costs import StoredCosts
from wikifact_worker.judges.answer_cache import AnswerCache
from wikifact_worker.judges.questions import (
    A,
    Candidate,
    Judge,
    JudgeUnavailable,
    MatchScope,
    Question,
    Relate,
    Reword,
)
from wikifact_worker.pipeline.claim_check import claim_check
from wikifact_worker.pipeline.decide import decide
from wikifact_worker.pipeline.scope_match import CANDIDATES

T = TypeVar("T")
# More than the pipeline looks at, since commits reorder a claim's neighbours.
_STORED, _COMING = 3 * CANDIDATES, 4 * CANDIDATES
# No writer has this number, so a dry run could not commit if it tried.
_NO_FENCE = -1
_REQUESTS_KEPT = 1_000

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Wording:
    """A text that an earlier claim may have made a fact by the time of a later one's turn."""

    text: str
    vector: Embedding | None


@dataclass(frozen=True)
class Redraft:
    text: str
    # The claim and the fact that it was made from.
    sources: tuple[str, str]


@dataclass
class _Ahead:
    """A request's answers, and what it will write: as it was claimed, then as it was drafted."""

    cache: AnswerCache = field(default_factory=AnswerCache)
    claimed: Future[list[Wording]] = field(default_factory=Future)
    drafted: Future[list[Redraft]] = field(default_factory=Future)
    done: threading.Event = field(default_factory=threading.Event)


class _Unasked(Exception):
    def __init__(self, question: Question[Any]) -> None:
        self.question = question


class _Absent:
    def ask(self, question: Question[A]) -> A:
        raise _Unasked(question)


@dataclass
class DryRun:
    """Runs the pipeline on one claim for the sake of the questions that it asks."""

    settings: Settings
    database: Database
    embedder: Embedder
    judge: Judge
    cache: AnswerCache
    wiki: str
    request: Request
    command: SubmitClaim

    def check(self) -> Claim | Verdict:
        return self._play(lambda context: claim_check(context, self.command))

    def part(self, command: SubmitClaim) -> "DryRun":
        request = replace(self.request, parent_id=self.request.id)
        return replace(self, request=request, command=command)

    def wording(self, text: str) -> Wording:
        return Wording(text, self.embedder.documents([text])[0])

    def judge_among(self, own: Wording, earlier: list[Wording]) -> list[Redraft]:
        """Ask all that its turn will ask, and return the new versions that it may write."""
        stored = self._play(
            lambda context: hybrid.neighbours(
                context.db, context.changes.wiki, own.text, own.vector, "latest", _STORED
            )
        )
        # A text that is less like the claim than all of these will not be among its neighbours.
        floor = min(near.similarity or -1 for near in stored) if len(stored) == _STORED else -1
        nearest = sorted(earlier, key=lambda other: -_similarity(own, other))[:_COMING]
        coming = [other.text for other in nearest if _similarity(own, other) >= floor]
        named = self._play(
            lambda context: hybrid.same_subject(
                context.db, context.changes.wiki, own.text, own.vector
            )
        )
        held = {near.fact.id: near.fact.text for near in [*stored, *named]}
        shown = tuple(map(Candidate, [*coming, *held.values()]))
        matches = self._ask(MatchScope(own.text, shown)).matches if shown else ()
        met = self._meet(own.text, [coming[n] for n in matches if n < len(coming)])
        return met + self._play(partial(self._written, own.text))

    def meet_redrafts(self, claim: str, earlier: list[Redraft]) -> None:
        inherit = partial(self.cache.inherit, claim)
        self._meet(claim, [draft.text for draft in earlier if inherit(draft.text, draft.sources)])

    def _meet(self, claim: str, coming: list[str]) -> list[Redraft]:
        """Ask how the claim stands to texts that are not facts yet."""
        return [
            Redraft(self._ask(Reword(claim, text)).text, (claim, text))
            for text in coming
            if text != claim and self._ask(Relate(text, claim)).relation in ("contradict", "refine")
        ]

    def _ask(self, question: Question[A]) -> A:
        return self.cache.ask(self.judge, question)[0]

    def _play(self, steps: Callable[[RequestContext], T]) -> T:
        """Start again after each new question, so that no connection waits for the model."""
        while True:
            try:
                return self._attempt(steps)
            except _Unasked as unasked:
                self._ask(unasked.question)

    def _attempt(self, steps: Callable[[RequestContext], T]) -> T:
        with self.database.connect() as db:
            if (wiki := wikis.find(db, self.wiki)) is None:
                raise Fenced
            writer, changes = Writer(db, wiki.id, _NO_FENCE), ChangeSet(db, wiki)
            context = RequestContext(
                self.request, writer, changes, _Absent(), self.embedder, self.settings
            )
            context.answer_cache = self.cache
            return steps(context)

    def _written(self, claim: str, context: RequestContext) -> list[Redraft]:
        decide(context, self.command)
        return [
            Redraft(context.changes[fact_id].text, (claim, before.text))
            for fact_id, before in context.changes.before.items()
            if context.changes[fact_id].text != before.text
        ]


def _similarity(one: Wording, other: Wording) -> float:
    if one.vector and other.vector and one.vector.model == other.vector.model:
        return float(np.dot(one.vector.values, other.vector.values))
    return 0


class Prefetcher:
    def __init__(
        self,
        settings: Settings,
        database: Database,
        embedder: Embedder,
        judge: Judge,
        costs: StoredCosts,
        calls_at_once: int,
    ) -> None:
        # A dry run also waits for those before it, so it takes more of them to fill the calls.
        self._window = 2 * calls_at_once
        self._dry_run = partial(DryRun, settings, database, embedder, self)
        self._database, self._judge, self._costs = database, judge, costs
        self._calls = threading.Semaphore(calls_at_once)
        self._ahead: dict[str, _Ahead] = {}
        self._resume_at = 0.0

    def answers_for(self, writer: Writer, wiki: str, request: Request) -> AnswerCache | None:
        """What was prefetched for the request whose turn it is, if that is an undecided claim."""
        if request.kind != SubmitClaim.kind or request.outcome:
            return None
        self._start(wiki, requests.next_claims(writer.db, writer.wiki_id, self._window))
        if ahead := self._find(request):
            ahead.done.wait()
            return ahead.cache
        return None

    def _start(self, wiki: str, line: list[Request]) -> None:
        """These claims are next, in this order."""
        if len(line) < 2 or time.monotonic() < self._resume_at:
            return
        earlier: dict[int, _Ahead] = {}
        for request in line:
            if (ahead := self._find(request)) is None:
                ahead = self._ahead[request.id] = _Ahead()
                self._spawn(request, partial(self._run, wiki, request, ahead, [*earlier.values()]))
            earlier[id(ahead)] = ahead
        for oldest in list(self._ahead)[:-_REQUESTS_KEPT]:
            del self._ahead[oldest]

    def ask(self, question: Question[A]) -> A:
        """After an outage or a rate limit, only the claim whose turn it is may call."""
        with self._calls:
            if time.monotonic() < self._resume_at:
                raise JudgeUnavailable("prefetching is paused")
            try:
                return self._judge.ask(question)
            except JudgeUnavailable as outage:
                self._resume_at = time.monotonic() + outage.retry_seconds
                raise

    def _find(self, request: Request) -> _Ahead | None:
        return self._ahead.get(request.id) or self._ahead.get(request.parent_id or "")

    def _run(self, wiki: str, request: Request, ahead: _Ahead, earlier: list[_Ahead]) -> None:
        try:
            with self._database.connect() as db:
                command = cast(SubmitClaim, requests.command(db, request))
            self._prefetch(self._dry_run(ahead.cache, wiki, request, command), ahead, earlier)
        finally:
            for promised in (ahead.claimed, ahead.drafted):
                if not promised.done():
                    promised.set_result([])
            ahead.done.set()

    def _prefetch(self, dry_run: DryRun, ahead: _Ahead, earlier: list[_Ahead]) -> None:
        def together(tasks: list[Callable[[], T]]) -> list[T]:
            running = [self._spawn(dry_run.request, task) for task in tasks]
            wait(running)
            return [future.result() for future in running if not future.exception()]

        if isinstance(checked := dry_run.check(), Verdict):
            parts = [cast(SubmitClaim, part.command) for part in checked.parts]
            plays = {part.claim: dry_run.part(part) for part in parts}
        else:
            plays = {checked.text: dry_run}
        own = [dry_run.wording(text) for text in plays]
        ahead.claimed.set_result(own)
        claimed = [wording for other in earlier for wording in other.claimed.result()]

        def play(position: int, wording: Wording) -> list[Redraft]:
            plays[wording.text].check()
            return plays[wording.text].judge_among(wording, claimed + own[:position])

        written = together([partial(play, *numbered) for numbered in enumerate(own)])
        ahead.drafted.set_result([draft for drafts in written for draft in drafts])
        if drafted := [draft for other in earlier for draft in other.drafted.result()]:
            together([partial(part.meet_redrafts, text, drafted) for text, part in plays.items()])

    def _spawn(self, request: Request, task: Callable[[], T]) -> Future[T]:
        """A daemon thread, since a worker that is told to stop need not wait for a guess."""
        future: Future[T] = Future()

        def run() -> None:
            with logs.about(request.id), self._costs.charging(request.id):
                try:
                    future.set_result(task())
                except Exception as error:
                    # The claim's own turn meets the same fault, if it is one, and reports it.
                    if not isinstance(error, Rejected | JudgeUnavailable):
                        log.debug("A dry run ended early", exc_info=True)
                    future.set_exception(error)

        threading.Thread(target=run, daemon=True).start()
        return future
