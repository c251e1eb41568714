"""Finds work that no job announces: rings lost with Redis, missing vectors, and idle cleanup."""

import time

from wikifact import doorbell, health
from wikifact.heartbeat import Heartbeat
from wikifact.store import chores, requests
from wikifact_worker.clerk import Clerk

IDLE_SECONDS = 10
_CLEANED_AT_ONCE = 10


class Sweep:
    def __init__(self, clerk: Clerk, heartbeat: Heartbeat) -> None:
        self._clerk = clerk
        self._heartbeat = heartbeat
        self._busy_at = self._refilled_at = time.monotonic()
        self._allowance = float(clerk.settings.cleanup_facts_per_hour)

    def once(self, now: float) -> None:
        clerk = self._clerk
        causes = [pause.cause for pause in list(clerk.pauses.values())]
        # An escalating judge goes on without its model, and so do open questions.
        notice = getattr(clerk.judge, "outage", None) or getattr(clerk.reader, "outage", None)
        self._heartbeat.report(ok=not causes, detail=causes[0] if causes else notice or "")
        health.pass_on_trouble(clerk.database, clerk.redis)
        clerk.database.require_room()
        model = clerk.embedder.model()
        with clerk.database.connect() as db:
            due = chores.wikis_with_work(db, model)
        waiting = doorbell.waiting(clerk.redis) if due else set()
        for wiki in due:
            if wiki not in waiting:
                # It may still be marked as rung, if its job went to a worker that then died.
                doorbell.answer(clerk.redis, wiki)
                doorbell.ring(clerk.redis, wiki)
        if due or clerk.worked_at > self._busy_at:
            self._busy_at = now
        elif clerk.settings.cleanup and model and now - self._busy_at >= IDLE_SECONDS:
            self._file_cleanup(now)

    def _file_cleanup(self, now: float) -> None:
        hourly = self._clerk.settings.cleanup_facts_per_hour
        self._allowance = min(hourly, self._allowance + (now - self._refilled_at) * hourly / 3600)
        self._refilled_at = now
        batch = min(_CLEANED_AT_ONCE, hourly)
        if self._allowance < batch:
            return
        with self._clerk.database.connect() as db:
            if (wiki := chores.wiki_to_clean(db)) is None:
                return
            name, wiki_id = wiki
            with db.transaction():
                due = chores.take_uncleaned(db, wiki_id, batch)
                requests.file(db, wiki_id, "cleanup", {"facts": due})
        self._allowance -= len(due)
        doorbell.ring(self._clerk.redis, name)
