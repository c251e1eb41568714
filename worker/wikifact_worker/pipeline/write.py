"""Step 6: commit the change set, the trace and the request's progress in one transaction."""

import logging

from wikifact.domain.requests import Verdict
from wikifact.store import requests
from wikifact_worker.context import RequestContext

log = logging.getLogger(__name__)


def write(
    context: RequestContext,
    verdict: Verdict | None = None,
    *,
    progress: int | None = None,
    done: bool = False,
) -> None:
    def save() -> None:
        context.changes.save(context.request.id)
        requests.advance(context.db, context.request.id, context.trace, verdict, progress, done)

    context.writer.commit(save, read_at=context.changes.wiki.revision)
    if done:
        outcome = verdict.outcome if verdict else context.request.outcome
        log.info("Finished %s: %s", context.request.kind, outcome)
