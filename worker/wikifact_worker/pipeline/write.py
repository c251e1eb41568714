"""Step 6: commit the change set, the trace and the request's progress in one transaction."""

import logging

from wikifact.domain.requests import Verdict
from wikifact.store import requests
from wikifact_worker.context import RequestContext

log = logging.getLogger(__name__)


def write(
    case: RequestContext,
    verdict: Verdict | None = None,
    *,
    progress: int | None = None,
    done: bool = False,
) -> None:
    def save() -> None:
        case.changes.save(case.request.id)
        requests.advance(case.db, case.request.id, case.trace, verdict, progress, done)

    case.writer.commit(save, read_at=case.changes.wiki.revision)
    if done:
        outcome = verdict.outcome if verdict else case.request.outcome
        log.info("Finished %s: %s", case.request.kind, outcome)
