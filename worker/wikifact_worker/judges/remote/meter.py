"""Every call passes here: the daily cap is checked before it, and its cost recorded after."""

from collections.abc import Mapping

from wikifact.domain.trace import Ledger, ModelCall
from wikifact_worker.judges.questions import JudgeUnavailable, OpenQuestion
from wikifact_worker.judges.remote.catalogue import cost_usd
from wikifact_worker.judges.remote.transport import (
    LONGEST_WAIT_SECONDS,
    Call,
    Fault,
    Reply,
    Transport,
)
from wikifact_worker.judges.settings import Price

# Of the daily cap. A long queue of questions must leave money for claims.
QUESTIONS_SHARE = 0.5


class MeteredTransport:
    def __init__(
        self, transport: Transport, ledger: Ledger, prices: Mapping[str, Price], cap_usd: float
    ) -> None:
        self.url = transport.url
        self._transport = transport
        self._ledger = ledger
        self._prices = prices
        self._cap_usd = cap_usd

    def send(self, call: Call) -> Reply:
        if any(self._prices[call.rung.model]):
            self._require_money(call)
        try:
            reply = self._transport.send(call)
        except Fault as fault:
            # Without this, a model that always runs past the timeout would be paid past the cap.
            if fault.maybe_billed:
                self._record(call, call.estimated_tokens, call.max_tokens)
            raise
        self._record(call, reply.input_tokens, reply.output_tokens)
        return reply

    def _require_money(self, call: Call) -> None:
        spent, cap = self._ledger.spent_today(), self._cap_usd
        if spent >= cap:
            cause = f"The daily cap of ${cap:g} is spent. Paid calls resume"
        elif call.name == OpenQuestion.name and spent >= QUESTIONS_SHARE * cap:
            cause = (
                f"What is left of the daily cap of ${cap:g} is kept for claims. Questions resume"
            )
        else:
            return
        raise JudgeUnavailable(
            f"{cause} at midnight UTC; to go on sooner, raise WIKIFACT_DAILY_CAP_USD.",
            LONGEST_WAIT_SECONDS,
        )

    def _record(self, call: Call, input_tokens: int, output_tokens: int) -> None:
        model = call.rung.model
        self._ledger.record(
            ModelCall(
                model=model,
                question=call.name,
                input_tokens=input_tokens,
                output_tokens=output_tokens,
                cost_usd=cost_usd(model, self._prices[model], input_tokens, output_tokens),
            )
        )
