"""What a caller can do. Every entry point goes through here; facts are changed by the worker."""

import time
from collections.abc import Collection, Iterable, Sequence
from copy import copy
from typing import Any, Self

from pydantic import BaseModel
from redis import Redis, RedisError

from wikifact import health, logs, queue
from wikifact.domain import imports as domain_imports
from wikifact.domain import splits
from wikifact.domain.access import NOBODY, Caller, Role
from wikifact.domain.documents import Document
from wikifact.domain.health import Health
from wikifact.domain.ids import new_fact_id, parse_id, wiki_name
from wikifact.domain.imports import FACTS_A_PART, held_id, import_rows
from wikifact.domain.inputs import Import, Keep, Listing, Search, Submission
from wikifact.domain.masks import Masked
from wikifact.domain.requests import Part, RequestKind
from wikifact.domain.verification import Finding, Findings, QuoteList, QuoteListing
from wikifact.domain.views import FactDetail, FactList, RequestView, SearchResult, WikiList
from wikifact.embedding import Embedder
from wikifact.errors import NotFound, TooBusy
from wikifact.safety.public import findings, refuse_unsafe
from wikifact.safety.secrets import mask, masked, masked_and_listed
from wikifact.search import hybrid
from wikifact.settings import Settings
from wikifact.store import facts, imports, sources, tokens, vector_indexes, wikis
from wikifact.store import requests as stored_requests
from wikifact.store.database import Connection, Database
from wikifact.usecases.search import search_facts

_WIKIS_NAMED = 30
_QUEUE_RETRY_SECONDS = 10
_POLL_SECONDS = 0.05
_NO_WIKI = 0
_NEAREST = 8

_WINDOW_SECONDS = 60


class UseCases:
    """May do nothing until `signed_in` or `acting_as` says who is calling."""

    def __init__(self, database: Database, redis: Redis, settings: Settings | None = None) -> None:
        self.database = database
        self.redis = redis
        self.settings = settings or Settings()
        self.embedder = Embedder(redis)
        self.caller = NOBODY

    def signed_in(self, token: str | None) -> Self:
        """The same use cases for this token's holder."""
        return self.signed_in_by(tokens.digest_of(token) if token else None)

    def signed_in_by(self, digest: bytes | None) -> Self:
        caller = tokens.caller(self.database, self.settings.home, digest)
        count_call(self.redis, caller, self.settings.calls_per_minute)
        return self.acting_as(caller)

    def acting_as(self, caller: Caller) -> Self:
        bound = copy(self)
        bound.caller = caller
        return bound

    def allow(self, wiki: str, role: Role) -> str:
        """The wiki's proper name, if the caller has this role in it."""
        name = wiki_name(wiki)
        self.caller.check(name, role)
        return name

    def existing(self, db: Connection, wiki: str, role: Role) -> wikis.Wiki:
        name = self.allow(wiki, role)
        if found := wikis.find(db, name):
            return found
        raise NotFound(_no_wiki(name, wikis.names(db, _WIKIS_NAMED, self.caller.wikis)))

    def id_to_read(self, db: Connection, wiki: str) -> int:
        """A wiki that its first write has yet to create reads as an empty one."""
        found = wikis.find(db, self.allow(wiki, "read"))
        return found.id if found else _NO_WIKI

    def check_facts(self, db: Connection, wiki: str, ids: Collection[str]) -> None:
        homes = facts.homes(db, ids) if ids else {}
        for fact_id in ids:
            self._check_home("fact", fact_id, wiki, homes.get(fact_id))

    def search(self, wiki: str, asked: Search) -> SearchResult:
        name = self.allow(wiki, "read")
        with self.database.connect() as db:
            if found := wikis.find(db, name):
                return search_facts(db, self.embedder, found, masked(asked))
            existing = wikis.names(db, _WIKIS_NAMED, self.caller.wikis)
        notice = f"{_no_wiki(name, existing)} The first submit creates a wiki."
        return SearchResult(hits=[], wikis=existing, notice=notice)

    def fact(self, wiki: str, fact_id: str) -> FactDetail:
        name, fact_id = self.allow(wiki, "read"), parse_id(fact_id)
        with self.database.connect() as db:
            self.check_facts(db, name, [fact_id])
            [fact] = facts.load(db, self.existing(db, name, "read").id, [fact_id])
            return facts.detail(db, fact)

    def facts(self, wiki: str, listing: Listing) -> FactList:
        with self.database.connect() as db:
            found = wikis.find(db, self.allow(wiki, "read"))
            return facts.page(db, found.id, listing) if found else FactList(facts=[])

    def wikis(self) -> WikiList:
        with self.database.connect() as db:
            return WikiList(wikis=wikis.overview(db, self.caller.wikis))

    def delete(self, wiki: str) -> WikiList:
        """A worker that is serving it finds the wiki's row gone, and commits nothing."""
        with self.database.connect(patient=True) as db:
            wikis.delete(db, self.existing(db, wiki, "admin"))
            vector_indexes.drop_unused(db)
        return self.wikis()

    def request(self, wiki: str, request_id: str) -> RequestView:
        request_id = parse_id(request_id)
        self.finished(wiki, request_id)
        with self.database.connect() as db:
            return stored_requests.view(db, request_id)

    def finished(self, wiki: str, request_id: str) -> bool:
        name = self.allow(wiki, "read")
        with self.database.connect() as db:
            home, finished = stored_requests.home(db, request_id) or (None, False)
        self._check_home("request", request_id, name, home)
        return finished

    def wait(self, wiki: str, request_id: str, seconds: float) -> bool:
        """Return whether it finished in time. This holds a thread, so routes use `settled`."""
        deadline = time.monotonic() + seconds
        while not (finished := self.finished(wiki, request_id)) and time.monotonic() < deadline:
            time.sleep(_POLL_SECONDS)
        return finished

    def submit(self, wiki: str, submission: Submission) -> RequestView:
        screen(self.database, self.allow(wiki, "write"), submission)
        splits.check_length(submission.claim)
        about = list(filter(None, [submission.corrects, submission.retracts, *submission.rests_on]))
        safe, secrets = masked_and_listed(submission)
        payload = safe.model_dump(exclude={"key"}, exclude_defaults=True)
        return self.file(
            wiki, "write", "claim", payload, submission.key, about, creates=True, secrets=secrets
        )

    def import_facts(self, wiki: str, batch: Import) -> RequestView:
        screen(self.database, self.allow(wiki, "admin"), batch)
        rows = import_rows(map(masked, batch.facts))
        with self.database.connect() as db:
            held = imports.held(db, self.id_to_read(db, wiki), (row["text"] for row in rows))
        ids = [held_id(row, held) or new_fact_id() for row in rows]
        payloads = domain_imports.payloads(batch.facts, rows, ids)
        if len(ids) <= FACTS_A_PART:
            return self.file(wiki, "admin", "import", next(payloads), fact_ids=ids, creates=True)
        parts = (Part("import", payload) for payload in payloads)
        return self.file(wiki, "admin", "import", {}, fact_ids=ids, creates=True, parts=parts)

    def ingest(self, wiki: str, document: Document) -> RequestView:
        screen(self.database, self.allow(wiki, "write"), document)
        safe, secrets = masked_and_listed(document)
        return self.file(wiki, "write", "ingest", safe.model_dump(), creates=True, secrets=secrets)

    def quotes(self, wiki: str, asked: QuoteListing) -> QuoteList:
        with self.database.connect() as db:
            if not (asked.path or asked.fact or asked.near):
                return sources.quotes(db, self.existing(db, wiki, "read").id, asked)
            if (found := wikis.find(db, self.allow(wiki, "read"))) is None:
                return QuoteList(quotes=[])
            ids = list(asked.fact)
            if text := asked.near and mask(asked.near):
                nearest = hybrid.neighbours(
                    db, found, text, self.embedder.query(text), "live", _NEAREST
                )
                ids += [near.fact.id for near in nearest]
            return sources.quotes_of(db, found.id, asked.path, ids)

    def verify(self, wiki: str, report: Findings) -> RequestView:
        report = without_unsafe(self.database, self.allow(wiki, "write"), report)
        payload = masked(report).model_dump(exclude_defaults=True)
        return self.file(wiki, "write", "verify", payload, background=not report.urgent)

    def keep(self, wiki: str, fact_id: str, choice: Keep) -> RequestView:
        fact_id = parse_id(fact_id)
        payload = {"fact": fact_id, "keep": choice.keep}
        return self.file(wiki, "admin", "keep", payload, about=[fact_id])

    def cleanup(self, wiki: str) -> RequestView:
        return self.file(wiki, "admin", "cleanup", {})

    def rejudge(self, wiki: str) -> RequestView:
        return self.file(wiki, "admin", "rejudge", {})

    def health(self) -> Health:
        return health.check(self.database, self.redis)

    def file(
        self,
        wiki: str,
        role: Role,
        kind: RequestKind,
        payload: dict[str, Any],
        key: str | None = None,
        about: Collection[str] = (),
        fact_ids: Sequence[str] = (),
        *,
        creates: bool = False,
        parts: Iterable[Part] | None = None,
        background: bool | None = None,
        secrets: Sequence[Masked] = (),
    ) -> RequestView:
        """Queue a request for the worker. `about` are the facts that it names."""
        name, limit = self.allow(wiki, role), self.settings.queue_limit
        self.database.require_room()
        with self.database.connect() as db:
            self.check_facts(db, name, about)
            home = wikis.ensure(db, name) if creates else self.existing(db, name, role)
            if stored_requests.queue_is_full(db, home.id, kind, key, limit):
                problem = f"{limit:,} requests already wait in {name}, and this one was not stored"
                raise TooBusy(f"{problem}; retry in {_QUEUE_RETRY_SECONDS} s", _QUEUE_RETRY_SECONDS)
            actor = self.caller.name
            request_id = (
                stored_requests.file(
                    db, home.id, kind, payload, key, fact_ids, actor, background, secrets
                )
                if parts is None
                else stored_requests.file_in_parts(db, home.id, kind, parts, fact_ids, actor)
            )
            filed = stored_requests.view(db, request_id)
        logs.note(request_id=request_id)
        queue.notify(self.redis, name)
        return filed

    def _check_home(self, what: str, item: str, wiki: str, home: str | None) -> None:
        if home != wiki:
            elsewhere = home is not None and self.caller.sees(home)
            why = "it belongs to another wiki" if elsewhere else "the id is unknown"
            raise NotFound(f"no {what} {mask(item)} in wiki {wiki}: {why}")


def _no_wiki(name: str, existing: list[str]) -> str:
    others = f"These exist: {', '.join(existing)}." if existing else "None exists yet."
    return f"There is no wiki named {name}. {others}"


def count_call(redis: Redis, caller: Caller, limit: int) -> None:
    if caller.token_id is None:
        return
    window, elapsed = divmod(int(time.time()), _WINDOW_SECONDS)
    key = f"wikifact:calls:{caller.token_id}:{window}"
    counting = redis.pipeline()
    counting.incr(key)
    counting.expire(key, 2 * _WINDOW_SECONDS)
    try:
        calls, _ = counting.execute()
    except RedisError:
        # Redis may be lost at any time, and that must not lock everyone out.
        return
    if calls > limit:
        wait = _WINDOW_SECONDS - elapsed
        raise TooBusy(f"this token may make {limit:,} calls a minute; retry in {wait} s", wait)


def screen(database: Database, wiki: str, given: BaseModel) -> None:
    """Raises InvalidInput. Give it the caller's own words, before any secret is masked."""
    with database.connect() as db:
        rules = wikis.rules_by_name(db, wiki)
    if rules.public:
        # A key is stored only as a hash.
        refuse_unsafe(given.model_dump(exclude={"key"}), rules)


def without_unsafe(database: Database, wiki: str, report: Findings) -> Findings:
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
