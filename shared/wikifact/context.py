"""What every use case is given: the resources, the caller, and the one way to file a request."""

import time
from collections.abc import Collection, Iterable, Sequence
from copy import copy
from typing import Self

from pydantic import BaseModel
from redis import Redis, RedisError

from wikifact import health, logs, queue
from wikifact.domain import commands, imports
from wikifact.domain.access import NOBODY, Caller, Role
from wikifact.domain.commands import Command, VerifyQuotes
from wikifact.domain.health import Health
from wikifact.domain.ids import wiki_name
from wikifact.domain.inputs import Import
from wikifact.domain.masks import Masked
from wikifact.domain.requests import Part
from wikifact.domain.verification import Finding
from wikifact.domain.views import RequestView
from wikifact.embedding import Embedder
from wikifact.errors import NotFound, TooBusy
from wikifact.safety.public import findings, refuse_unsafe
from wikifact.safety.secrets import mask, masked, masked_and_listed
from wikifact.settings import Settings
from wikifact.store import facts, requests, tokens, wikis
from wikifact.store.database import Connection, Database
from wikifact.store.imports import held as already_imported
from wikifact.store.overview import Deliveries
from wikifact.text.plurals import counted

WIKIS_NAMED = 30
_QUEUE_RETRY_SECONDS = 10
_POLL_SECONDS = 0.05
_WINDOW_SECONDS = 60
_NO_WIKI = 0
# A key is stored only as a hash, and the others are ids or fixed words.
_NOT_SCREENED = {"key", "fact", "request", "keep", "check"}
# These kinds of request tell their sender where a secret was masked.
_LIST_SECRETS = ("claim", "ingest", "answers")


class Context:
    """May do nothing until `signed_in` or `acting_as` says who is calling."""

    def __init__(self, database: Database, redis: Redis, settings: Settings | None = None) -> None:
        self.database = database
        self.redis = redis
        self.settings = settings or Settings()
        self.embedder = Embedder(redis)
        self.deliveries = Deliveries(database)
        self.caller = NOBODY

    def signed_in(self, token: str | None) -> Self:
        """The same context for this token's holder."""
        return self.signed_in_by(tokens.digest_of(token) if token else None)

    def signed_in_by(self, digest: bytes | None) -> Self:
        caller, _ = self.admit(digest, 1)
        return self.acting_as(caller)

    def admit(self, digest: bytes | None, calls: int) -> tuple[Caller, int]:
        """The token's holder, and how many calls it has left this minute after these."""
        caller = tokens.caller(self.database, self.settings.home, digest)
        return caller, _count_calls(self.redis, caller, calls, self.settings.calls_per_minute)

    def acting_as(self, caller: Caller) -> Self:
        bound = copy(self)
        bound.caller = caller
        return bound

    def allow(self, wiki: str, role: Role) -> str:
        """The wiki's proper name, if the caller has this role in it."""
        name = wiki_name(wiki)
        self.caller.check(name, role)
        return name

    def existing(self, db: Connection, wiki: str, role: Role = "read") -> wikis.Wiki:
        name = self.allow(wiki, role)
        if found := wikis.find(db, name):
            return found
        raise NotFound(no_wiki(name, wikis.names(db, WIKIS_NAMED, self.caller.wikis)))

    def id_to_read(self, db: Connection, wiki: str) -> int:
        """A wiki that its first write has yet to create reads as an empty one."""
        found = wikis.find(db, self.allow(wiki, "read"))
        return found.id if found else _NO_WIKI

    def check_facts(self, db: Connection, wiki: str, ids: Collection[str]) -> None:
        homes = facts.homes(db, ids) if ids else {}
        for fact_id in ids:
            self._check_home(db, "fact", fact_id, wiki, homes.get(fact_id))

    def health(self) -> Health:
        return health.check(self.database, self.redis)

    def enqueue(
        self, wiki: str, command: Command, *, key: str | None = None, background: bool | None = None
    ) -> RequestView:
        """Check access, screen, mask, and store a request. Give it the caller's own words."""
        name = self.allow(wiki, command.role)
        if isinstance(command, VerifyQuotes):
            command = _without_unsafe(self.database, name, command)
        # An edit may keep what its pages already hold, so its plan screens it, here and at commit.
        elif not isinstance(command, commands.EditPages):
            screen(self.database, name, command)
        safe, secrets = masked_and_listed(command)
        listed = secrets if command.kind in _LIST_SECRETS else []
        return self._store(name, safe, key=key, background=background, secrets=listed)

    def enqueue_import(self, wiki: str, batch: Import) -> RequestView:
        """As `enqueue`. An import's commands depend on its masked texts, so they are made here."""
        name = self.allow(wiki, commands.ImportFacts.role)
        screen(self.database, name, batch)
        rows = imports.import_rows(map(masked, batch.facts))
        with self.database.connect() as db:
            held = already_imported(db, self.id_to_read(db, name), (row.text for row in rows))
        ids = [imports.held_id(row, held) or row.id for row in rows]
        parts = imports.in_parts(batch.facts, rows, ids)
        if len(ids) <= imports.FACTS_A_PART:
            return self._store(name, next(parts), fact_ids=ids)
        return self._store(name, commands.ImportInParts(), fact_ids=ids, parts=map(Part, parts))

    def finished(self, wiki: str, request_id: str) -> bool:
        """Raises NotFound unless the request is this wiki's."""
        name = self.allow(wiki, "read")
        with self.database.connect() as db:
            home, finished = requests.home(db, request_id) or (None, False)
            self._check_home(db, "request", request_id, name, home)
        return finished

    def wait(self, wiki: str, request_id: str, seconds: float) -> RequestView:
        """The request once it has finished, or when the time is up. This holds a thread."""
        deadline = time.monotonic() + seconds
        while not self.finished(wiki, request_id) and time.monotonic() < deadline:
            time.sleep(_POLL_SECONDS)
        with self.database.connect() as db:
            return requests.view(db, request_id)

    def _store(
        self,
        name: str,
        command: Command,
        *,
        key: str | None = None,
        background: bool | None = None,
        secrets: Sequence[Masked] = (),
        fact_ids: Sequence[str] = (),
        parts: Iterable[Part] | None = None,
    ) -> RequestView:
        actor, limit = self.caller.name, self.settings.queue_limit
        self.database.require_room()
        with self.database.connect() as db:
            self.check_facts(db, name, command.facts_named)
            home = wikis.ensure(db, name) if command.creates else self.existing(db, name)
            if requests.queue_is_full(db, home.id, command.kind, key, limit):
                waiting = counted(limit, "request already waits", "requests already wait")
                problem = f"{waiting} in {name}, and this one was not stored"
                raise TooBusy(f"{problem}; retry in {_QUEUE_RETRY_SECONDS} s", _QUEUE_RETRY_SECONDS)
            request_id = (
                requests.file(db, home.id, command, key, fact_ids, actor, background, secrets)
                if parts is None
                else requests.file_in_parts(db, home.id, command, parts, fact_ids, actor)
            )
            filed = requests.view(db, request_id)
        logs.note(request_id=request_id)
        queue.notify(self.redis, home.name)
        return filed

    def _check_home(
        self, db: Connection, what: str, item: str, wiki: str, home: str | None
    ) -> None:
        if home != wiki and home != wikis.current_name(db, wiki):
            elsewhere = home is not None and self.caller.sees(home)
            why = "it belongs to another wiki" if elsewhere else "the id is unknown"
            raise NotFound(f"no {what} {mask(item)} in wiki {wiki}: {why}")


def no_wiki(name: str, existing: list[str]) -> str:
    others = f"These exist: {', '.join(existing)}." if existing else "None exists yet."
    return f"There is no wiki named {name}. {others}"


def _count_calls(redis: Redis, caller: Caller, calls: int, limit: int) -> int:
    if caller.token_id is None:
        return 0
    window, elapsed = divmod(int(time.time()), _WINDOW_SECONDS)
    key = f"wikifact:calls:{caller.token_id}:{window}"
    counting = redis.pipeline()
    counting.incr(key, calls)
    counting.expire(key, 2 * _WINDOW_SECONDS)
    try:
        made, _ = counting.execute()
    except RedisError:
        # Redis may be lost at any time, and that must not lock everyone out.
        return limit
    if made > limit:
        wait = _WINDOW_SECONDS - elapsed
        most = counted(limit, "call")
        raise TooBusy(f"this token may make {most} a minute; retry in {wait} s", wait)
    return int(limit - made)


def screen(database: Database, wiki: str, given: BaseModel) -> None:
    """Raises InvalidInput. Give it the caller's own words, before any secret is masked."""
    with database.connect() as db:
        rules = wikis.rules_by_name(db, wiki)
    if rules.public:
        refuse_unsafe(given.model_dump(exclude=_NOT_SCREENED), rules)


def _without_unsafe(database: Database, wiki: str, report: VerifyQuotes) -> VerifyQuotes:
    """A quote that became something unfit to publish has vanished. To refuse would keep it."""
    with database.connect() as db:
        rules = wikis.rules_by_name(db, wiki)
    safe = [
        Finding(fact_id=found.fact_id, position=found.position, found="vanished")
        if findings(f"{found.ref}\n{found.lines}", rules)
        else found.model_copy(update={"symbol": None, "context": None, "leads": None})
        if findings(f"{found.symbol}\n{found.context}\n{found.leads}", rules)
        else found
        for found in report.findings
    ]
    unfit = [name for name in ("repo", "commit") if findings(getattr(report, name) or "", rules)]
    return report.model_copy(update={"findings": safe, **dict.fromkeys(unfit)})
