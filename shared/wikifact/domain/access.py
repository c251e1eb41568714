"""Who is calling, and what they may do."""

from dataclasses import dataclass, field
from typing import Literal, get_args

from wikifact.errors import Forbidden

# Each includes those before it.
Role = Literal["read", "write", "admin"]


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
# What the worker files for itself.
WORKER = "worker"
