"""One piece of work with a bound wiki's repository. Each wiki has one at a time."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from redis import RedisError

from wikifact.context import UseCases
from wikifact.errors import Conflict, TooBusy, Unavailable
from wikifact.github.api import Api
from wikifact.github.branch import Branch, read_branch
from wikifact.safety.public import Rules
from wikifact.store import bindings, wikis
from wikifact.store.bindings import Bound

# Renewed before each call. It outlasts the slowest call, and a wait for the worker.
_LOCK_SECONDS = 120
_WAIT_SECONDS = 20
_RETRY_SECONDS = 5


@dataclass
class RepoSession:
    app: UseCases
    api: Api
    bound: Bound
    rules: Rules
    branch: Branch

    def save(self) -> None:
        with self.app.database.connect() as db:
            bindings.save(db, self.bound)


@contextmanager
def open_session(app: UseCases, wiki_id: int) -> Iterator[RepoSession]:
    lock = app.redis.lock(f"wikifact:github:{wiki_id}", timeout=_LOCK_SECONDS)

    def renew() -> None:
        # A branch that is half made must be finished, or deleted, even with Redis gone.
        with suppress(RedisError):
            lock.reacquire()

    try:
        if not lock.acquire(blocking_timeout=_WAIT_SECONDS):
            busy = f"the wiki is busy with its repository; retry in {_RETRY_SECONDS} s"
            raise TooBusy(busy, _RETRY_SECONDS)
    except RedisError as error:
        raise Unavailable("Redis is not answering; see `wikifact status`") from error
    try:
        with app.database.connect() as db:
            bound, rules = bindings.find(db, wiki_id), wikis.rules(db, wiki_id)
        if bound is None:
            raise Conflict("the wiki is bound to no repository; see `wikifact pages bind`")
        with Api(bound.repository, renew) as api:
            yield RepoSession(app, api, bound, rules, read_branch(api, bound.folder))
    finally:
        with suppress(RedisError):
            lock.release()


def check_audience(branch: Branch, rules: Rules) -> None:
    if branch.public and not rules.public:
        raise Conflict(
            "the repository is public and the wiki is not, so nothing would be screened;"
            " run `wikifact options --public`, or use a private repository"
        )
