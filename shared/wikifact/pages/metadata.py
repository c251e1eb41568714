"""A card is all that validation and listing need of a page: everything but its text."""

from collections.abc import Iterable
from typing import NamedTuple

from pydantic import BaseModel, Field

from wikifact.domain.pages import Heading, Metadata
from wikifact.domain.slugs import is_note, key


class Link(BaseModel):
    target: str
    heading: str | None = None
    line: int
    # A Markdown link to a .md file. It may mean a file outside the wiki, so it is never broken.
    loose: bool = False


class Mark(NamedTuple):
    text: str
    line: int


class Card(Metadata):
    headings: list[Heading] = Field(default_factory=list)
    links: list[Link] = Field(default_factory=list)
    facts: list[Mark] = Field(default_factory=list)
    # What is wrong with its front matter.
    faults: list[Mark] = Field(default_factory=list)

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
