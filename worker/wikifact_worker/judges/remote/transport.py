"""One structured call to a model, and the ways in which it fails, whatever the API."""

import json
from dataclasses import dataclass
from typing import Any, Protocol

from wikifact_worker.judges.remote.catalogue import ANSWER_TOKENS_A_TOKEN, OUTPUT_TOKENS, Rung


@dataclass(frozen=True)
class Call:
    name: str
    rung: Rung
    system: str
    user: str
    schema: dict[str, Any]
    # Output tokens, in place of the usual number.
    allowance: int | None = None

    @property
    def max_tokens(self) -> int:
        answer = ANSWER_TOKENS_A_TOKEN.get(self.name, 0) * estimate_tokens(self.user)
        return self.allowance or OUTPUT_TOKENS[self.rung.effort] + answer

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
    # The server counted the tokens. Otherwise they are estimates.
    counted: bool = True


class NoAnswer(Exception):
    """The model works, but not on this prompt. Waiting would not help."""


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
    # The parameter that the server blames.
    param: str | None = None

    @property
    def is_refusal(self) -> bool:
        """The request was turned down as it stood, before any model saw it."""
        return self.status in (400, 413, 422)

    def finds_unsupported(self, param: str) -> bool:
        """A proxy may pass on the message alone."""
        blamed = self.param == param or param in self.detail
        return self.status == 400 and blamed and "support" in f"{self.code} {self.detail}".lower()


class Transport(Protocol):
    url: str

    def send(self, call: Call) -> Reply:
        """Raises Fault, or NoAnswer. It never waits to try again."""


def estimate_tokens(text: str) -> int:
    """For calls whose usage is not reported. Prose runs to more than three bytes a token."""
    return len(text.encode(errors="replace")) // 3 + 1
