"""A card is all that validation and listing need of a page: everything but its text."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

from pydantic import BaseModel

from wikifact.pages.names import is_note, key


class Heading(BaseModel):
    level: int
    text: str
    # Lines count from 1. The section's text runs from `body` to `end`, subsections included.
    line: int
    body: int
    end: int


class Link(BaseModel):
    target: str
    heading: str | None = None
    line: int
    # A Markdown link to a .md file. It may mean a file outside the wiki, so it is never broken.
    loose: bool = False


class Mark(NamedTuple):
    text: str
    line: int


class Metadata(BaseModel):
    slug: str
    sha: str
    title: str
    summary: str | None = None
    aliases: list[str] = []
    collection: str | None = None
    number: int | None = None
    # From the front matter, and then from the list under a heading "Sources".
    sources: list[str] = []
    learned_from: list[str] = []
    # For a pending draft, the page that it is meant for.
    target: str | None = None


class Card(Metadata):
    headings: list[Heading] = []
    links: list[Link] = []
    facts: list[Mark] = []
    # What is wrong with its front matter.
    faults: list[Mark] = []

    @property
    def note(self) -> bool:
        return is_note(self.slug)

    @property
    def names(self) -> dict[str, int]:
        """Each key that finds it, with its rank: of two pages, the lower rank gets the name."""
        given = [self.slug, self.slug.rpartition("/")[2], self.title, *self.aliases]
        ranked = [(key(name), min(rank, 3)) for rank, name in enumerate(given)]
        return dict(ranked[:1] if self.note else reversed(ranked))


class Directory:
    """Finds pages by slug, file name, title or alias, in that order."""

    def __init__(self, cards: Iterable[Card]) -> None:
        self._best: dict[str, tuple[int, list[Card]]] = {}
        for card in sorted(cards, key=lambda card: card.slug):
            for name, rank in card.names.items():
                if name not in self._best or rank < self._best[name][0]:
                    self._best[name] = (rank, [])
                if rank == self._best[name][0]:
                    self._best[name][1].append(card)

    def candidates(self, name: str) -> list[Card]:
        return self._best.get(key(name), (0, []))[1]

    def find(self, name: str) -> Card | None:
        return next(iter(self.candidates(name)), None)


ProblemKind = Literal[
    "front_matter",
    "broken_link",
    "broken_anchor",
    "ambiguous_link",
    "orphan",
    "duplicate_number",
    "duplicate_slug",
    "unknown_fact",
    "retired_fact",
    "unsafe",
    "conflict",
    "contradiction",
]
_WARNINGS = ("broken_anchor", "ambiguous_link", "orphan", "conflict", "contradiction")


class Problem(BaseModel):
    kind: ProblemKind
    page: str
    line: int | None = None
    message: str

    @property
    def error(self) -> bool:
        """An edit that adds one is refused."""
        return self.kind not in _WARNINGS

    def __str__(self) -> str:
        place = f"{self.page}:{self.line}" if self.line else self.page
        return f"{place}: {self.kind.replace('_', ' ')}: {self.message}"
