"""One structured call to a model, and the ways in which it fails, whatever the API."""

import json
from dataclasses import dataclass
from typing import Any, Protocol

from wikifact_worker.judges.remote.catalogue import ANSWER_TOKENS, OUTPUT_TOKENS, Rung


@dataclass(frozen=True)
class Call:
    name: str
    rung: Rung
    system: str
    user: str
    schema: dict[str, Any]

    @property
    def max_tokens(self) -> int:
        return OUTPUT_TOKENS[self.rung.effort] + ANSWER_TOKENS.get(self.name, 0)

    @property
    def estimated_tokens(self) -> int:
        return estimate_tokens(self.system + self.user + json.dumps(self.schema))


@dataclass(frozen=True)
class Reply:
    text: str
    input_tokens: int
    output_tokens: int
    # Why the model stopped, if it did not finish its answer.
    bad_stop: str | None = None


@dataclass
class Fault(Exception):
    """A call that brought no reply."""

    detail: str
    # The HTTP status, if a response came.
    status: int | None = None
    code: str | None = None
    retry_after: str | None = None
    # The request was sent, and the model may have worked on it.
    maybe_billed: bool = False


class Transport(Protocol):
    url: str

    def send(self, call: Call) -> Reply:
        """One attempt, with no retry. Raises Fault."""


def estimate_tokens(text: str) -> int:
    """For calls whose usage is not reported. Prose runs to more than three bytes a token."""
    return len(text.encode(errors="replace")) // 3 + 1
