"""A set of MCP tools, which has an endpoint of its own."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from wikifact.domain.inputs import Input

B = TypeVar("B")
M = TypeVar("M", bound=Input)


@dataclass(frozen=True)
class Tool(Generic[B, M]):
    """It is named after `run`."""

    run: Callable[[B, M], Awaitable[str]]
    arguments: type[M]
    description: str
    read_only: bool = True
    # A tool that writes, and yet may be called again for the next part of its reply.
    repeatable: bool = False
    # It can overwrite or delete what someone wrote, with no judge between. Codex asks first.
    destructive: bool = False


@dataclass(frozen=True)
class Toolset(Generic[B]):
    """`B` is what the tools call: use cases in the gateway, a client of it over stdio."""

    name: str
    instructions: str
    tools: list[Tool[B, Any]]
