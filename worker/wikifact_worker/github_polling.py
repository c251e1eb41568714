"""Keeps each bound wiki and its repository together, without being asked."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from wikifact.context import Context
from wikifact.domain.github import Syncing
from wikifact.errors import WikiFactError
from wikifact.github.api import GitHubSettings
from wikifact.store import bindings
from wikifact.usecases.github import sync

log = logging.getLogger(__name__)

# Time for a pull request that is half made.
_STOP_SECONDS = 3


@contextmanager
def polling(context: Context) -> Iterator[None]:
    seconds, stopped = GitHubSettings().github_poll_seconds, threading.Event()

    def run() -> None:
        troubles: dict[str, str] = {}
        while not stopped.wait(seconds):
            try:
                poll(context, troubles)
            except WikiFactError as error:
                log.warning("No repository was polled: %s", error)

    thread = threading.Thread(target=run, name="github", daemon=True)
    thread.start()
    try:
        yield
    finally:
        stopped.set()
        thread.join(_STOP_SECONDS)


def poll(context: Context, troubles: dict[str, str]) -> None:
    """`troubles` has each wiki's last error, so that a lasting one is logged once."""
    with context.database.connect() as db:
        names = [bound.wiki for bound in bindings.every(db)]
    for name in names:
        try:
            done = sync(context, name, Syncing(), thorough=False)
        except WikiFactError as error:
            if troubles.get(name) != str(error):
                log.warning("%s is out of step with its repository: %s", name, error)
            troubles[name] = str(error)
        except Exception:
            log.exception("%s could not be synced with its repository", name)
        else:
            troubles.pop(name, None)
            for path, why in done.skipped.items():
                log.warning("%s skipped %s: %s", name, path, why)
