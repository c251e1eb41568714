"""How a judge accounts for the model calls that it makes."""

from typing import Protocol

from wikifact.domain.trace import ModelCall


class Ledger(Protocol):
    def record(self, call: ModelCall) -> None:
        """Charge the call to the request being judged, at once and whatever becomes of it."""

    def spent_today(self) -> float:
        """Dollars since midnight UTC."""
