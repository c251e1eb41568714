"""Gets one checked answer from a model, telling an outage from a fault of this one prompt."""

import time
from collections import Counter, deque
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from wikifact.domain.fields import lower_case, one_line
from wikifact_worker.judges.questions import JudgeUnavailable
from wikifact_worker.judges.remote import transport
from wikifact_worker.judges.remote.catalogue import Rung
from wikifact_worker.judges.remote.transport import Call, Fault, NoAnswer, Reply, Transport

# The API does not guarantee the case of an enum's value.
ANY_CASE = BeforeValidator(lower_case)

T = TypeVar("T")

ATTEMPTS = 2
# Questions in a row without a usable answer, after which the model itself is suspected.
BROKEN_IN_A_ROW = 5
# Timeouts or server errors on one prompt, after which the prompt itself is suspected.
STRIKES = 3
# A prompt larger than a minute's allowance is rate-limited for ever, but that is rare.
RATE_STRIKES = 10
LONGEST_PAUSE_SECONDS = 900
PROBE = "There is no data this time: it is a check of the connection. Give any valid reply."
# Output tokens. The shortest answers fit in this.
LEAST_ALLOWANCE = 256


def printable(text: str, limit: int = 300) -> str:
    """A model's or a server's words, fit for a log, a terminal and PostgreSQL."""
    line = one_line("".join(char if char.isprintable() else " " for char in text))
    return line if len(line) <= limit else f"{line[: limit - 1]}…"


# A server that enforces the bound stops a small model from looping; a longer reason is just cut.
Reason = Annotated[str, Field(json_schema_extra={"maxLength": 240}), AfterValidator(printable)]


class Structured(BaseModel):
    """Every field is required, as strict endpoints demand, and no other field is accepted."""

    model_config = ConfigDict(extra="forbid", strict=True)

    @classmethod
    def schema_named(cls, name: str) -> dict[str, Any]:
        schema = cls.model_json_schema()
        for shape in (schema, *schema.get("$defs", {}).values()):
            for field in shape["properties"].values():
                field.pop("title", None)
        return schema | {"title": name}


S = TypeVar("S", bound=Structured)


class BadReply(Exception):
    """Says what is wrong, in words for both the model and the submitter."""


def parse(reply: Reply, shape: type[S]) -> S:
    if reply.bad_stop:
        raise BadReply(f"it stopped with {printable(reply.bad_stop, 40)}")
    try:
        return shape.model_validate_json(reply.text)
    except ValidationError as error:
        first = error.errors()[0]
        place = f"{printable(str(first['loc'][0]), 40)}: " if first["loc"] else ""
        raise BadReply(place + first["msg"]) from None


class Caller:
    def __init__(
        self,
        transport: Transport,
        default: Rung,
        rungs: Mapping[str, Rung],
        secret: str | None = None,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self._transport = transport
        self._default = default
        self._rungs = rungs
        self._secret = secret
        self._clock = clock
        self._outages: Counter[Rung] = Counter()
        self._broken: Counter[Rung] = Counter()
        self._paused: dict[Rung, tuple[float, str]] = {}
        self._struck: deque[int] = deque(maxlen=256)

    def rung(self, name: str) -> Rung:
        return self._rungs.get(name, self._default)

    def ask(self, name: str, system: str, user: str, shape: type[S], read: Callable[[S], T]) -> T:
        """`read` may raise BadReply. Raises NoAnswer or JudgeUnavailable."""
        call = Call(name, self.rung(name), system, user, shape.schema_named(name))
        outages = self._outages[call.rung]
        try:
            if self._broken[call.rung] >= BROKEN_IN_A_ROW:
                self._require_recovery(call, shape)
            return self._attempt(call, shape, read)
        except Fault as fault:
            # Calls that fail side by side are one outage.
            self._outages[call.rung] = min(self._outages[call.rung], outages) + 1
            raise JudgeUnavailable(
                f"{self._describe(call, fault)} {transport.remedy(fault)}",
                transport.retry_seconds(fault, self._outages[call.rung]),
            ) from None

    def _attempt(self, call: Call, shape: type[S], read: Callable[[S], T]) -> T:
        sent = call
        for _ in range(ATTEMPTS):
            reply = self._send(sent)
            self._outages[call.rung] = 0
            try:
                answer = read(parse(reply, shape))
            except BadReply as bad:
                problem = str(bad)
                note = f"Your last reply was unusable ({problem}). Reply briefly, in JSON."
                sent = replace(call, user=f"{call.user}\n\n{note}")
            else:
                self._broken[call.rung] = 0
                return answer
        self._broken[call.rung] += 1
        raise NoAnswer(f"{call.rung.model} gave no usable answer ({problem}).{_hint(reply)}")

    def _send(self, call: Call) -> Reply:
        try:
            return self._transport.send(call)
        except Fault as fault:
            if not self._suspects_prompt(call, fault):
                raise
            status = fault.status
        # An overlong prompt and a spent account both get a 400, in wording that may change. So
        # the prompt is blamed only if a short one passes and it then fails in the same way.
        self._transport.send(replace(call, system=PROBE, user=PROBE, allowance=LEAST_ALLOWANCE))
        while True:
            try:
                return self._transport.send(call)
            except Fault as fault:
                if fault.status != status:
                    raise
                if not fault.is_refusal or call.max_tokens <= LEAST_ALLOWANCE:
                    raise NoAnswer(
                        f"{self._describe(call, fault)} It answers others, so this one may be too"
                        " long for its context size."
                    ) from None
            # vLLM refuses an allowance that would not fit beside the prompt. A refusal is free.
            call = replace(call, allowance=max(call.max_tokens * 2 // 3, LEAST_ALLOWANCE))

    def _suspects_prompt(self, call: Call, fault: Fault) -> bool:
        if fault.is_refusal:
            return True
        if not (fault.maybe_billed or fault.status in (403, 408, 429, 500, 502, 504)):
            return False
        prompt = hash((call.name, call.user))
        self._struck.append(prompt)
        return self._struck.count(prompt) >= (RATE_STRIKES if fault.status == 429 else STRIKES)

    def _require_recovery(self, call: Call, shape: type[S]) -> None:
        """Hold the queue, with ever rarer probes, until the model can answer a trivial prompt."""
        resume_at, cause = self._paused.get(call.rung, (self._clock(), ""))
        if (left := resume_at - self._clock()) > 0:
            raise JudgeUnavailable(cause, max(left, 1))
        reply = self._send(replace(call, user=PROBE))
        try:
            parse(reply, shape)
        except BadReply as bad:
            doublings = min(self._broken[call.rung] - BROKEN_IN_A_ROW, 10)
            pause = min(15 * 2.0**doublings, LONGEST_PAUSE_SECONDS)
            cause = (
                f"{call.rung.model} keeps giving unusable answers ({bad}). Set another "
                "WIKIFACT_JUDGE_MODEL, or check that the server enforces JSON schemas."
                + _hint(reply)
            )
            self._broken[call.rung] += 1
            self._paused[call.rung] = (self._clock() + pause, cause)
            raise JudgeUnavailable(cause, pause) from None
        self._broken[call.rung] = 0

    def _describe(self, call: Call, fault: Fault) -> str:
        detail = fault.detail.replace(self._secret, "[key]") if self._secret else fault.detail
        what = f"answered {fault.status}" if fault.status else "did not answer"
        return f"{call.rung.model} at {self._transport.url} {what} ({printable(detail, 200)})."


def _hint(reply: Reply) -> str:
    if reply.bad_stop == "length" and not reply.text:
        return (
            " It may have spent its allowance on thinking: set WIKIFACT_JUDGE_EFFORT=none or low."
        )
    return ""
