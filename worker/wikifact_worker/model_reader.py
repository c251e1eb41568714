"""Puts open questions to the configured model, and files its answers as requests.

It has a thread of its own and holds no wiki's queue, so no claim waits for a slow or absent model.

A question is put once, when it is ten seconds old and its wiki has no waiting request. Only a sure
answer is carried out, and one that was undone is not asked for again.
"""

import logging
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from datetime import timedelta

from redis import Redis, RedisError

from wikifact import logs, queue
from wikifact.domain.commands import ModelAnswer
from wikifact.domain.fields import storable
from wikifact.domain.ids import new_request_id
from wikifact.errors import InvalidInput, Unavailable
from wikifact.safety.public import refuse_unsafe
from wikifact.safety.secrets import mask
from wikifact.settings import Settings
from wikifact.store import model_answers, wikis
from wikifact.store.changes import ChangeSet
from wikifact.store.database import Database
from wikifact_worker.costs import StoredCosts
from wikifact_worker.handlers.answers import Posed, pose
from wikifact_worker.judges.answer_cache import timed
from wikifact_worker.judges.build import build_model
from wikifact_worker.judges.questions import ChoiceAnswer, Judge, JudgeUnavailable, OpenQuestion
from wikifact_worker.judges.settings import JudgeSettings
from wikifact_worker.lock import wiki_lock

log = logging.getLogger(__name__)

_POLL_SECONDS = 1
# A question that was not for a model may become one, as when a look finds its quote.
_RESCAN_SECONDS = 120
_SCANNED_AT_ONCE = 100


@dataclass
class ModelReader:
    settings: Settings
    database: Database
    redis: Redis
    costs: StoredCosts
    judge: Judge
    # The name of the model that is asked.
    model: str
    # The submitter, who has just read the code, gets the first chance at a new question.
    head_start: timedelta = timedelta(seconds=10)
    clock: Callable[[], float] = time.monotonic
    # Why the model is not being asked.
    outage: str | None = None
    _resume_at: float = 0
    _rescan_at: float = 0
    # For each wiki, the last question that this scan has dealt with.
    _scanned: dict[int, int] = field(default_factory=dict)
    # A call that times out is paid for, and is charged to the request that its retry files.
    _request_ids: dict[str, str] = field(default_factory=dict)

    @contextmanager
    def reading(self) -> Iterator[None]:
        """A daemon thread: a call that is cut short leaves its question unasked."""
        stopped = threading.Event()
        threading.Thread(target=self._run, args=(stopped,), name="reader", daemon=True).start()
        try:
            yield
        finally:
            stopped.set()

    def _run(self, stopped: threading.Event) -> None:
        while not stopped.wait(_POLL_SECONDS):
            try:
                with self.database.connect() as db:
                    idle = model_answers.idle_wikis(db)
                for wiki in idle:
                    self.ask_next(wiki)
            except (Unavailable, RedisError) as error:
                log.warning("No question was put to the model: %s", error.__cause__ or error)
            except Exception:
                log.exception("Putting a question to the model failed")

    def ask_next(self, wiki: str) -> str | None:
        """Put one question to the model, and return the id of the request that holds its answer."""
        if self.clock() < self._resume_at:
            return None
        self.outage = None
        # Another worker would pay for the same question.
        with wiki_lock(self.redis, f"{wiki} questions", self.settings.lock_seconds) as held:
            if not held or (found := self._next(wiki)) is None:
                return None
            request_id = self._request_ids.setdefault(found[0], new_request_id())
            try:
                with logs.about(request_id), self.costs.charging(request_id):
                    self._ask(wiki, request_id, *found)
            except JudgeUnavailable as outage:
                self.outage = f"Open questions wait for the model: {mask(str(outage))}"
                log.warning("%s", self.outage)
                self._resume_at = self.clock() + outage.retry_seconds
                self._scanned.clear()
                return None
        del self._request_ids[found[0]]
        queue.notify(self.redis, wiki)
        return request_id

    def _next(self, name: str) -> tuple[str, Posed] | None:
        if self.clock() >= self._rescan_at:
            self._scanned, self._rescan_at = {}, self.clock() + _RESCAN_SECONDS
        with self.database.connect() as db:
            while (wiki := wikis.find(db, name)) and (
                batch := model_answers.unasked(
                    db, wiki.id, self._scanned.get(wiki.id, 0), self.head_start, _SCANNED_AT_ONCE
                )
            ):
                changes = ChangeSet(db, wiki)
                claims = [one.fact_ids[0] for one in batch if one.kind == "support"]
                unsettled = model_answers.unsettled_support(db, wiki.id, claims, self.model)
                for one in batch:
                    # Before the work, so that a question which fails does not hold up the rest.
                    self._scanned[wiki.id] = one.seq
                    posed = pose(changes, one.id, one.kind, one.fact_ids)
                    if posed is None or _is_among(posed.question, unsettled):
                        continue
                    if not model_answers.was_shown(db, wiki.id, posed.digest):
                        return one.id, posed
        return None

    def _ask(self, wiki: str, request_id: str, question_id: str, posed: Posed) -> None:
        answer, seconds = timed(self.judge, posed.question)
        answer = self._screened(wiki, answer)
        command = ModelAnswer(
            question=question_id,
            claim=posed.question.claim,
            digest=posed.digest,
            choice=answer.choice,
            text=answer.text and mask(answer.text),
            sure=answer.sure,
            reason=mask(answer.reason),
            seconds=round(seconds, 4),
        )
        with self.database.connect() as db:
            model_answers.file(db, request_id, answer.judge, command)

    def _screened(self, wiki: str, answer: ChoiceAnswer) -> ChoiceAnswer:
        """A public wiki refuses from a model the wordings that it refuses from anyone."""
        with self.database.connect() as db:
            rules = wikis.rules_by_name(db, wiki)
        try:
            if answer.text:
                refuse_unsafe({"text": storable(answer.text)}, rules)
        except InvalidInput:
            reason = "Its wording is not fit for a public wiki."
            return replace(answer, choice=None, text=None, sure=False, reason=reason)
        return answer


def build_reader(
    settings: Settings, judge_settings: JudgeSettings, database: Database, redis: Redis
) -> ModelReader | None:
    """It has its own connection to the model, so that its faults never pause a claim's calls."""
    if judge_settings.judge == "local":
        return None
    costs = StoredCosts(database)
    judge = build_model(judge_settings, costs)
    return ModelReader(settings, database, redis, costs, judge, judge.model_for(OpenQuestion.name))


def _is_among(question: OpenQuestion, unsettled: list[tuple[str, list[str]]]) -> bool:
    refs = Counter(piece.ref for piece in question.evidence)
    return question.kind == "support" and any(
        claim == question.claim and refs <= Counter(seen) for claim, seen in unsettled
    )
