"""Who is calling, what they may do, and their tokens as an admin sees them."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal, get_args

from pydantic import BaseModel, Field

from wikifact.domain.ids import WikiName
from wikifact.domain.inputs import Input
from wikifact.errors import Forbidden

# Each includes those before it.
Role = Literal["read", "write", "admin"]
# What the worker files for itself.
WORKER = "worker"


@dataclass(frozen=True)
class Caller:
    name: str
    role: Role
    # None: every wiki, those made later too.
    wikis: frozenset[str] | None = None
    # Its calls are counted under this. The owner's are not counted.
    token_id: str | None = None
    digest: bytes = field(default=b"", repr=False)

    def sees(self, wiki: str) -> bool:
        return self.wikis is None or wiki in self.wikis

    def may(self, role: Role) -> bool:
        return get_args(Role).index(self.role) >= get_args(Role).index(role)

    def check(self, wiki: str | None, role: Role) -> None:
        """With no wiki, the call is about the whole installation."""
        if self.wikis is not None and wiki not in self.wikis:
            raise Forbidden(f"this token reaches only these wikis: {', '.join(sorted(self.wikis))}")
        if not self.may(role):
            raise Forbidden(f"this needs a token with the {role} role, and yours has {self.role}")


# Holds the token in the home, or works on the database itself.
OWNER = Caller("local", "admin")
NOBODY = Caller("nobody", "read", frozenset())


class NewToken(Input):
    name: str = Field(pattern=r"^\w[\w.@+-]{0,63}$")
    role: Role
    wikis: list[WikiName] | None = Field(None, min_length=1)


class Token(BaseModel):
    id: str
    name: str
    role: Role
    wikis: list[str] | None
    created_at: datetime
    revoked_at: datetime | None


class IssuedToken(Token):
    token: str


class TokenList(BaseModel):
    tokens: list[Token]


class ConsoleLink(BaseModel):
    url: str
