"""What a caller can do. Every entry point goes through here; facts are changed by the worker."""

from collections.abc import Callable, Collection, Sequence
from typing import Any, TypeVar

from pydantic import BaseModel, TypeAdapter
from redis import Redis, RedisError

from wikifact import doorbell, heartbeat
from wikifact.domain.documents import Document
from wikifact.domain.ids import Id, WikiName, new_fact_id
from wikifact.domain.inputs import Import, Keep, Listing, Page, Search, Submission
from wikifact.domain.requests import RequestKind
from wikifact.domain.validation import build, parse
from wikifact.domain.verification import Findings, QuotePage
from wikifact.domain.views import (
    FactDetail,
    FactPage,
    Health,
    RequestView,
    SearchResult,
    ServiceHealth,
    WikiList,
)
from wikifact.embedding import Embedder
from wikifact.errors import NotFound, Unavailable
from wikifact.safety.secrets import mask
from wikifact.search import hybrid
from wikifact.store import facts, requests, sources, wikis
from wikifact.store.database import Connection, Database

_WIKI_NAME: TypeAdapter[str] = TypeAdapter(WikiName)
_ID: TypeAdapter[str] = TypeAdapter(Id)
_WIKIS_NAMED = 30
M = TypeVar("M", bound=BaseModel)


class UseCases:
    def __init__(self, database: Database, redis: Redis) -> None:
        self.database = database
        self._redis = redis
        self.embedder = Embedder(redis)

    def search(self, wiki: str, asked: Search) -> SearchResult:
        name = wiki_name(wiki)
        with self.database.connect() as db:
            if found := wikis.find(db, name):
                return hybrid.search(db, self.embedder, found, masked(asked))
            existing = wikis.names(db, _WIKIS_NAMED)
        return SearchResult(hits=[], wikis=existing, notice=_no_wiki(name, existing))

    def fact(self, wiki: str, fact_id: str) -> FactDetail:
        fact_id = parse(_ID, fact_id, "id")
        with self.database.connect() as db:
            check_facts(db, wiki_name(wiki), [fact_id])
            [fact] = facts.load(db, existing_wiki(db, wiki).id, [fact_id])
            return facts.detail(db, fact)

    def facts(self, wiki: str, listing: Listing) -> FactPage:
        with self.database.connect() as db:
            found = wikis.find(db, wiki_name(wiki))
            return facts.page(db, found.id, listing) if found else FactPage(facts=[])

    def wikis(self) -> WikiList:
        with self.database.connect() as db:
            return WikiList(wikis=wikis.overview(db))

    def delete(self, wiki: str) -> WikiList:
        """A worker that is serving it finds the wiki's row gone, and commits nothing."""
        with self.database.connect() as db:
            wikis.delete(db, existing_wiki(db, wiki))
        return self.wikis()

    def request(self, wiki: str, request_id: str) -> RequestView:
        request_id = parse(_ID, request_id, "id")
        self.finished(wiki, request_id)
        with self.database.connect() as db:
            return requests.view(db, request_id)

    def finished(self, wiki: str, request_id: str) -> bool:
        name = wiki_name(wiki)
        with self.database.connect() as db:
            home, finished = requests.home(db, request_id) or (None, False)
        _check_home("request", request_id, name, home)
        return finished

    def submit(self, wiki: str, submission: Submission) -> RequestView:
        named = [submission.corrects, submission.retracts, *submission.rests_on]
        payload = masked(submission).model_dump(exclude={"key"}, exclude_defaults=True)
        return self._file(wiki, "claim", payload, submission.key, about=list(filter(None, named)))

    def import_facts(self, wiki: str, batch: Import) -> RequestView:
        # Keys become positions, so that masking cannot disturb them.
        positions = {fact.key: position for position, fact in enumerate(batch.facts)}
        rows = [
            {
                **masked(fact).model_dump(include={"text", "evidence"}, exclude_defaults=True),
                "rests_on": [positions[key] for key in fact.rests_on],
            }
            for fact in batch.facts
        ]
        return self._file(wiki, "import", {"facts": rows}, fact_ids=[new_fact_id() for _ in rows])

    def ingest(self, wiki: str, document: Document) -> RequestView:
        return self._file(wiki, "ingest", masked(document).model_dump())

    def quotes(self, wiki: str, page: Page) -> QuotePage:
        with self.database.connect() as db:
            return sources.quotes(db, existing_wiki(db, wiki).id, page)

    def verify(self, wiki: str, report: Findings) -> RequestView:
        return self._file(wiki, "verify", masked(report).model_dump(exclude_defaults=True))

    def keep(self, wiki: str, fact_id: str, choice: Keep) -> RequestView:
        fact_id = parse(_ID, fact_id, "id")
        return self._file(wiki, "keep", {"fact": fact_id, "keep": choice.keep}, about=[fact_id])

    def cleanup(self, wiki: str) -> RequestView:
        return self._file(wiki, "cleanup", {})

    def rejudge(self, wiki: str) -> RequestView:
        return self._file(wiki, "rejudge", {})

    def health(self) -> Health:
        services = {
            "postgres": _answers(self._ping_database),
            "redis": _answers(self._redis.ping),
            "embedder": heartbeat.read(self._redis, "embedder"),
            "worker": heartbeat.read(self._redis, "worker"),
        }
        return Health(ok=all(service.ok for service in services.values()), services=services)

    def _ping_database(self) -> None:
        with self.database.connect() as db:
            db.execute("SELECT 1")

    def _file(
        self,
        wiki: str,
        kind: RequestKind,
        payload: dict[str, Any],
        key: str | None = None,
        about: Collection[str] = (),
        fact_ids: Sequence[str] = (),
    ) -> RequestView:
        name = wiki_name(wiki)
        with self.database.connect() as db:
            check_facts(db, name, about)
            creates = kind in ("claim", "import", "ingest")
            home = wikis.ensure(db, name) if creates else existing_wiki(db, name)
            filed = requests.view(db, requests.file(db, home.id, kind, payload, key, fact_ids))
        doorbell.ring(self._redis, name)
        return filed


def wiki_name(wiki: str) -> str:
    return parse(_WIKI_NAME, wiki, "wiki")


def existing_wiki(db: Connection, wiki: str) -> wikis.Wiki:
    if found := wikis.find(db, wiki_name(wiki)):
        return found
    raise NotFound(_no_wiki(wiki, wikis.names(db, _WIKIS_NAMED)))


def _no_wiki(name: str, existing: list[str]) -> str:
    others = f"These exist: {', '.join(existing)}." if existing else "None exists yet."
    return f"There is no wiki named {name}; the first submit creates it. {others}"


def check_facts(db: Connection, wiki: str, ids: Collection[str]) -> None:
    homes = facts.homes(db, ids) if ids else {}
    for fact_id in ids:
        _check_home("fact", fact_id, wiki, homes.get(fact_id))


def _check_home(what: str, item: str, wiki: str, home: str | None) -> None:
    if home != wiki:
        why = "it belongs to another wiki" if home else "the id is unknown"
        raise NotFound(f"no {what} {mask(item)} in wiki {wiki}: {why}")


def masked(model: M) -> M:
    def walk(value: object) -> object:
        match value:
            case str():
                return mask(value)
            case list():
                return [walk(item) for item in value]
            case dict():
                return {name: walk(item) for name, item in value.items()}
        return value

    plain = model.model_dump()
    hidden = walk(plain)
    return model if hidden == plain else build(type(model), hidden)


def _answers(ping: Callable[[], object]) -> ServiceHealth:
    try:
        ping()
    except (RedisError, Unavailable):
        return ServiceHealth(ok=False, ready=False, detail="not answering")
    return ServiceHealth(ok=True, ready=True)
