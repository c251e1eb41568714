"""Serves one wiki for one turn: takes its lock, and works through what PostgreSQL says is due."""

import errno
import logging
import time
from dataclasses import dataclass, field, replace

import psycopg
from redis import Redis

from wikifact import disk, logs, queue, watchdog
from wikifact.domain.commands import Cleanup, Unreadable
from wikifact.domain.requests import Request
from wikifact.embedding import Embedder
from wikifact.errors import DiskFull, Unavailable
from wikifact.safety.secrets import mask
from wikifact.settings import Settings
from wikifact.store import background, outages, requests, wikis
from wikifact.store.changes import ChangeSet
from wikifact.store.database import Database, Hung
from wikifact.store.writer import Fenced, RevisionMoved, Writer
from wikifact_worker import vectors
from wikifact_worker.context import RequestContext
from wikifact_worker.costs import StoredCosts
from wikifact_worker.handlers.table import advance
from wikifact_worker.judges.questions import Judge, JudgeUnavailable
from wikifact_worker.lock import wiki_lock
from wikifact_worker.model_reader import ModelReader
from wikifact_worker.prefetch import Prefetcher

log = logging.getLogger(__name__)

MAX_ATTEMPTS = 4
_TURN_SECONDS = 2
_REMATCHED_AT_ONCE = 100


@dataclass(frozen=True)
class Pause:
    request_id: str
    cause: str
    until: float


@dataclass(frozen=True)
class Setback:
    request_id: str
    cause: str
    # No request can have brought it about, so the attempt is given back.
    blameless: bool


@dataclass
class RequestRunner:
    settings: Settings
    database: Database
    redis: Redis
    judge: Judge
    costs: StoredCosts
    reads_documents: bool = False
    prefetcher: Prefetcher | None = None
    reader: ModelReader | None = None
    # Wikis whose next request waits for the judge.
    pauses: dict[str, Pause] = field(default_factory=dict)
    # How long a turn may go without a word to PostgreSQL, which records each call to a model.
    patience: float = 600
    worked_at: float = 0
    # By wiki. Kept here, since a store that has just failed cannot record them.
    setbacks: dict[str, Setback] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.embedder = Embedder(self.redis)

    def serve(self, wiki: str) -> None:
        queue.acknowledge(self.redis, wiki)
        try:
            with watchdog.job(self.patience):
                more = self.take_turn(wiki)
        except Fenced:
            log.warning("%s was taken over or deleted; nothing was committed", wiki)
        except Unavailable as error:
            log.warning("Left %s for later: %s", wiki, error.__cause__ or error)
        else:
            if more:
                queue.notify(self.redis, wiki)

    def take_turn(self, wiki: str) -> bool:
        """Return whether there may be more to do."""
        with wiki_lock(self.redis, wiki, self.settings.lock_seconds) as held:
            if not held:
                return False
            with self.database.connect() as db:
                writer = Writer.take_over(db, wiki)
                deadline = time.monotonic() + _TURN_SECONDS
                while writer and self.step(writer, wiki):
                    if time.monotonic() > deadline:
                        return True
        return False

    def step(self, writer: Writer, wiki: str) -> bool:
        """Do the most urgent thing, and return whether there was one."""
        request = requests.next_open(writer.db, writer.wiki_id)
        pause = self.pauses.get(wiki)
        if request is None:
            self.pauses.pop(wiki, None)
        # A request that goes ahead of paused background work may need no model at all.
        elif pause is None or pause.request_id != request.id or time.monotonic() >= pause.until:
            with logs.about(request.id), self.costs.charging(request.id):
                self._attempt(writer, wiki, request)
            self.worked_at = time.monotonic()
            return True
        if vectors.embed_batch(writer, self.embedder):
            return True
        return request is None and self._file_rematch(writer)

    def _attempt(self, writer: Writer, wiki: str, request: Request) -> None:
        db = writer.db
        self.database.require_room()
        setback = self.setbacks.get(wiki)
        if setback and setback.request_id != request.id:
            setback = None
        if setback and setback.blameless and request.attempts:
            writer.commit(lambda: requests.postpone(db, request.id, f"waiting: {setback.cause}"))
            del self.setbacks[wiki]
            return
        if request.attempts >= MAX_ATTEMPTS:
            how = f"; the last time, {setback.cause}" if setback else " that stopped the worker"
            reason = f"parked after {request.attempts} attempts{how}"
            writer.commit(lambda: requests.fail(db, request.id, reason))
            return
        # Counted before the work, so that an attempt which kills the worker counts too.
        writer.commit(lambda: requests.begin(db, request.id))
        self.setbacks.pop(wiki, None)
        try:
            self._advance(writer, wiki, request)
        except JudgeUnavailable as outage:
            cause = mask(str(outage))
            log.warning("%s waits for the judge: %s", request.id, cause)
            self.pauses[wiki] = Pause(request.id, cause, time.monotonic() + outage.retry_seconds)
            writer.commit(lambda: requests.postpone(db, request.id, f"waiting: {cause}"))
        except Unreadable as unreadable:
            reason = mask(str(unreadable))
            writer.commit(lambda: requests.fail(db, request.id, reason))
        except Fenced:
            raise
        except Exception as error:
            if outage_met := self._outage(error):
                hung = isinstance(error, Hung) or isinstance(error.__cause__, Hung)
                blameless = hung or isinstance(outage_met, DiskFull | outages.Locked)
                self.setbacks[wiki] = Setback(request.id, str(outage_met), blameless)
                if outage_met is error:
                    raise
                raise outage_met from error
            log.exception("%s failed on attempt %d", request.id, request.attempts + 1)
            if request.attempts + 1 >= MAX_ATTEMPTS:
                reason = f"parked after {type(error).__name__}; the worker's log has the details"
                writer.commit(lambda: requests.fail(db, request.id, reason))
        else:
            self.pauses.pop(wiki, None)

    def _outage(self, error: Exception) -> Unavailable | None:
        match error:
            case Unavailable():
                return error
            case psycopg.Error() if isinstance(error, outages.OUTAGES):
                return self.database.name_of(error)
            case OSError(errno=errno.ENOSPC):
                return DiskFull(f"disk full: the worker has no space left. {disk.REMEDY}")
            case MemoryError():
                return Unavailable("the worker ran out of memory")
        return None

    def _advance(self, writer: Writer, wiki: str, request: Request) -> None:
        def fresh_changes() -> ChangeSet:
            if (current := wikis.find(writer.db, wiki)) is None:
                raise Fenced
            return ChangeSet(writer.db, current)

        context = RequestContext(
            request,
            writer,
            fresh_changes(),
            self.judge,
            self.embedder,
            self.settings,
            self.reads_documents,
        )
        if self.prefetcher:
            context.answer_cache = self.prefetcher.answers_for(writer, wiki, request)
        while True:
            try:
                return advance(context)
            except RevisionMoved:
                context = replace(context, changes=fresh_changes())

    def _file_rematch(self, writer: Writer) -> bool:
        """Facts that were judged without vectors are compared again once all have theirs."""
        db, wiki_id = writer.db, writer.wiki_id
        if not background.rematch_due(db, wiki_id) or self.embedder.model() is None:
            return False

        def file() -> None:
            due = background.take_unmatched(db, wiki_id, _REMATCHED_AT_ONCE)
            requests.file(db, wiki_id, Cleanup(facts=due))

        writer.commit(file)
        return True
