"""Which wikis are bound to a repository, and how far each has followed it."""

import hashlib
from collections.abc import Iterable
from dataclasses import asdict, dataclass

from psycopg.types.json import Jsonb

from wikifact.store.database import Connection, statements

_SQL = statements("bindings")


@dataclass
class Bound:
    wiki_id: int
    wiki: str
    repository: str
    folder: str
    place: str
    commit: str | None
    agreed: dict[str, list[str]]
    request_id: str | None
    offer_number: int | None
    offer_digest: str | None

    def shas(self, slug: str) -> list[str]:
        """Of the file and of the page, when they last agreed. Empty if they never did."""
        return self.agreed.get(_digest(slug), [])

    def has_seen(self, slug: str, file_sha: str) -> bool:
        return self.shas(slug)[:1] == [file_sha]

    def has_published(self, slug: str, page_sha: str | None) -> bool:
        return self.shas(slug)[1:] == [page_sha]

    def agree(self, slug: str, file_sha: str | None, page_sha: str | None) -> None:
        """An empty file has no page."""
        if file_sha:
            self.agreed[_digest(slug)] = [file_sha, page_sha or ""]
        else:
            self.agreed.pop(_digest(slug), None)

    def forget_all_but(self, slugs: Iterable[str]) -> None:
        kept = set(map(_digest, slugs))
        self.agreed = {name: shas for name, shas in self.agreed.items() if name in kept}

    def overlaps(self, repository: str, folder: str) -> bool:
        shorter, longer = sorted([f"{self.folder}/", f"{folder}/"], key=len)
        return self.repository.lower() == repository.lower() and longer.startswith(shorter)


@dataclass(frozen=True)
class Published:
    slug: str
    sha: str
    facts: list[str]


def is_bound(db: Connection, wiki_id: int) -> bool:
    return db.execute(_SQL["is_bound"], [wiki_id]).fetchone() is not None


def find(db: Connection, wiki_id: int) -> Bound | None:
    row = db.execute(_SQL["bound"], {"wiki": wiki_id}).fetchone()
    return Bound(**row) if row else None


def every(db: Connection) -> list[Bound]:
    return [Bound(**row) for row in db.execute(_SQL["bound"], {"wiki": None})]


def bind(db: Connection, wiki_id: int) -> None:
    """To the repository and folder that its options name."""
    db.execute(_SQL["bind"], [wiki_id])


def drop_if_moved(db: Connection, wiki_id: int) -> None:
    db.execute(_SQL["drop_if_moved"], [wiki_id])


def save(db: Connection, bound: Bound) -> None:
    db.execute(_SQL["save"], {**asdict(bound), "agreed": Jsonb(bound.agreed)})


def pages(db: Connection, wiki_id: int) -> list[Published]:
    """All but the working notes."""
    return [Published(**row) for row in db.execute(_SQL["pages"], [wiki_id])]


def _digest(slug: str) -> str:
    return hashlib.sha256(slug.encode()).hexdigest()[:32]
