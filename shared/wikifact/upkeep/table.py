"""How one table of a wiki is archived and purged."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

from wikifact.upkeep import rows

Values = dict[str, Any]


@dataclass(frozen=True)
class Table:
    name: str
    row: type[rows.Row]
    # Its statement in sql/upkeep.sql that picks one wiki's rows.
    owner: Literal["wiki", "fact", "request", "alias"]
    key: tuple[str, ...]
    # People's own words, in which an import maps no id.
    quoted: tuple[str, ...] = ()
    # Other columns that can hold a caller's text.
    composed: tuple[str, ...] = ()
    # Slugs and the like, which must stay valid and distinct when they are purged.
    names: tuple[str, ...] = ()
    # Columns that no archive holds: numbered by the database, or worked out by `derive`.
    unarchived: tuple[str, ...] = ()
    derive: Callable[[Values], Values] = lambda _: {}
    # Digests of the row's text that cannot be worked out again.
    digests: tuple[str, ...] = ()
    order: tuple[str, ...] = ()
    archived_as: str = ""
    # What its ids start with, if they are unique across wikis.
    id_prefix: str = ""

    @property
    def texts(self) -> tuple[str, ...]:
        return self.quoted + self.composed + self.names

    @property
    def label(self) -> str:
        return self.archived_as or self.name
