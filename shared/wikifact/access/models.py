"""Tokens as their admin sees them."""

from datetime import datetime

from pydantic import BaseModel, Field

from wikifact.domain.access import Role
from wikifact.domain.ids import WikiName
from wikifact.domain.inputs import Input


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
