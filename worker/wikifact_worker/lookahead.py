"""Asks a slow judge about the next claims while earlier ones are decided.

Claims are still decided and committed one at a time and in order, so the wiki comes out the same.
A rehearsal only saves the waiting: whatever it did not foresee is asked in the claim's own turn.
"""

import logging
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from dataclasses import dataclass, field
from functools import partial
from typing import TypeVar

from wikifact import logs
from wikifact.domain.requests import Request, Verdict
from wikifact.embedding import Embedder
from wikifact.settings import Settings
from wikifact.store.database import Database
from wikifact_worker.judges.memory import Memory
from wikifact_worker.judges.questions import A, Judge, JudgeUnavailable, Question
from wikifact_worker.ledger import StoreLedger
from wikifact_worker.pipeline.case import Rejected
from wikifact_worker.rehearsal import Forecast, Redraft, Rehearsal, Wording

log = logging.getLogger(__name__)

T = TypeVar("T")
_REMEMBERED = 1_000


@dataclass
class _Ahead:
    memory: Memory = field(default_factory=Memory)
    forecast: Forecast = field(default_factory=Forecast)
    done: threading.Event = field(default_factory=threading.Event)


class Lookahead:
    def __init__(
        self,
        settings: Settings,
        database: Database,
        embedder: Embedder,
        judge: Judge,
        ledger: StoreLedger,
        calls_at_once: int,
    ) -> None:
        # A rehearsal also waits for those before it, so it takes more of them to fill the calls.
        self.window = 2 * calls_at_once
        self._rehearsal = partial(Rehearsal, settings, database, embedder, self)
        self._judge, self._ledger = judge, ledger
        self._calls = threading.Semaphore(calls_at_once)
        self._ahead: dict[str, _Ahead] = {}
        self._resume_at = 0.0

    def prepare(self, wiki: str, line: list[Request]) -> None:
        """Start rehearsing these claims, which are next in this order."""
        if len(line) < 2 or time.monotonic() < self._resume_at:
            return
        earlier: dict[int, Forecast] = {}
        for request in line:
            if (ahead := self._find(request)) is None:
                ahead = self._ahead[request.id] = _Ahead()
                rehearsal = self._rehearsal(ahead.memory, wiki, request)
                self._spawn(request, partial(self._run, rehearsal, ahead, [*earlier.values()]))
            earlier[id(ahead)] = ahead.forecast
        for oldest in list(self._ahead)[:-_REMEMBERED]:
            del self._ahead[oldest]

    def memory(self, request: Request) -> Memory | None:
        if ahead := self._find(request):
            ahead.done.wait()
            return ahead.memory
        return None

    def ask(self, question: Question[A]) -> A:
        """After an outage or a rate limit, only the claim whose turn it is may call."""
        with self._calls:
            if time.monotonic() < self._resume_at:
                raise JudgeUnavailable("rehearsals are paused")
            try:
                return self._judge.ask(question)
            except JudgeUnavailable as outage:
                self._resume_at = time.monotonic() + outage.retry_seconds
                raise

    def _find(self, request: Request) -> _Ahead | None:
        return self._ahead.get(request.id) or self._ahead.get(request.parent_id or "")

    def _run(self, rehearsal: Rehearsal, ahead: _Ahead, earlier: list[Forecast]) -> None:
        try:
            self._rehearse(rehearsal, ahead.forecast, earlier)
        finally:
            for promised in (ahead.forecast.claimed, ahead.forecast.drafted):
                if not promised.done():
                    promised.set_result([])
            ahead.done.set()

    def _rehearse(self, rehearsal: Rehearsal, forecast: Forecast, earlier: list[Forecast]) -> None:
        def together(tasks: list[Callable[[], T]]) -> list[T]:
            running = [self._spawn(rehearsal.request, task) for task in tasks]
            wait(running)
            return [future.result() for future in running if not future.exception()]

        if isinstance(checked := rehearsal.check(), Verdict):
            plays = {part.payload["claim"]: rehearsal.part(part.payload) for part in checked.parts}
        else:
            plays = {checked.text: rehearsal}
        own = [rehearsal.wording(text) for text in plays]
        forecast.claimed.set_result(own)
        claimed = [wording for other in earlier for wording in other.claimed.result()]

        def play(position: int, wording: Wording) -> list[Redraft]:
            plays[wording.text].check()
            return plays[wording.text].judge_among(wording, claimed + own[:position])

        written = together([partial(play, *numbered) for numbered in enumerate(own)])
        forecast.drafted.set_result([draft for drafts in written for draft in drafts])
        if drafted := [draft for other in earlier for draft in other.drafted.result()]:
            together([partial(part.meet_redrafts, text, drafted) for text, part in plays.items()])

    def _spawn(self, request: Request, task: Callable[[], T]) -> Future[T]:
        """A daemon thread, since a worker that is told to stop need not wait for a guess."""
        future: Future[T] = Future()

        def run() -> None:
            with logs.about(request.id), self._ledger.charging(request.id):
                try:
                    future.set_result(task())
                except Exception as error:
                    # The claim's own turn meets the same fault, if it is one, and reports it.
                    if not isinstance(error, Rejected | JudgeUnavailable):
                        log.debug("A rehearsal ended early", exc_info=True)
                    future.set_exception(error)

        threading.Thread(target=run, daemon=True).start()
        return future
