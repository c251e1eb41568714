"""The one RQ job. RQ calls it by name, so the process's clerk reaches it through a variable."""

import logging
from contextvars import ContextVar

from redis import RedisError

from wikifact_worker.runner import RequestRunner

log = logging.getLogger(__name__)

clerk: ContextVar[RequestRunner] = ContextVar("clerk")


def serve(wiki: str) -> None:
    try:
        clerk.get().serve(wiki)
    except RedisError as error:
        log.warning("Left %s for later: %s", wiki, error)
