"""Any OpenAI-compatible /chat/completions endpoint, such as Ollama, llama.cpp or vLLM."""

import re
from dataclasses import replace

import httpx2
from pydantic import BaseModel, Field, NonNegativeInt, ValidationError

from wikifact_worker.judges.remote import transport
from wikifact_worker.judges.remote.transport import (
    Call,
    Fault,
    NoAnswer,
    Reply,
    Transport,
    estimate_tokens,
)

# No tokenizer packs more into a token on average, once rules and indentation count as one each.
_MOST_CHARS_A_TOKEN = 7
_REPEATED = re.compile(r"(\W|_)\1+")
# No server starts with less, so a low count of a shorter prompt is only a loose count.
_SMALLEST_CONTEXT = 2_048
# One token in every tokenizer.
_FILLER = " the"
_LEAST_FILLERS = 32
_RECOUNT_ALLOWANCE = 16


class _Message(BaseModel):
    content: str | None = None
    refusal: str | None = None


class _Choice(BaseModel):
    message: _Message
    finish_reason: str | None = None


class _Usage(BaseModel):
    prompt_tokens: NonNegativeInt
    completion_tokens: NonNegativeInt


class _Completion(BaseModel):
    choices: list[_Choice] = Field(min_length=1)
    usage: _Usage | None = None


class CompatibleTransport:
    def __init__(self, url: str, api_key: str | None, http: httpx2.Client) -> None:
        self.url = url
        self._headers = {"Authorization": f"Bearer {api_key}"} if api_key else {}
        self._http = http
        # Each model, with a parameter that it refused.
        self._refused: set[tuple[str, str]] = set()

    def send(self, call: Call) -> Reply:
        """Ollama ignores the limit's new name, and OpenAI's reasoning models refuse its old one.

        A model's name does not tell which it is, so the refusal does, once.
        """
        while True:
            body = self._body(call)
            try:
                return self._post(call, body)
            except Fault as fault:
                sent = body.keys() & {"max_tokens", "temperature"}
                if not (refused := set(filter(fault.finds_unsupported, sent))):
                    raise
                self._refused |= {(call.rung.model, param) for param in refused}

    def _body(self, call: Call) -> dict[str, object]:
        model, effort = call.rung
        renamed = (model, "max_tokens") in self._refused
        body: dict[str, object] = {
            "model": model,
            "messages": [
                {"role": "system", "content": call.system},
                {"role": "user", "content": call.user},
            ],
            "response_format": {
                "type": "json_schema",
                "json_schema": {"name": call.name, "strict": True, "schema": call.schema},
            },
            "max_completion_tokens" if renamed else "max_tokens": call.max_tokens,
        }
        if effort:
            body["reasoning_effort"] = effort
        if effort in (None, "none") and (model, "temperature") not in self._refused:
            body["temperature"] = 0
        return body

    def _post(self, call: Call, body: dict[str, object]) -> Reply:
        try:
            response = self._http.post(
                f"{self.url}/chat/completions", json=body, headers=self._headers
            )
        except httpx2.RequestError as error:
            raise transport.from_connection(error) from None
        if not response.is_success:
            raise transport.from_response(response)
        try:
            completion = _Completion.model_validate_json(response.content)
        except ValidationError:
            raise transport.unreadable("Chat Completions") from None
        choice = completion.choices[0]
        text = choice.message.content or ""
        usage = completion.usage or _Usage(
            prompt_tokens=call.estimated_tokens, completion_tokens=estimate_tokens(text)
        )
        stop = "refusal" if choice.message.refusal else choice.finish_reason
        return Reply(
            text=text,
            input_tokens=usage.prompt_tokens,
            output_tokens=usage.completion_tokens,
            bad_stop=None if stop == "stop" else stop,
            counted=bool(completion.usage and completion.usage.prompt_tokens),
        )


class WholePromptTransport:
    """Refuses the reply of a server that read only a part of the prompt, and did not say so.

    Ollama cuts a prompt that is too long to about half of its context, and older releases to the
    whole of it. Either way it answers 200, and the only sign is its count of the prompt's tokens.
    """

    def __init__(self, transport: Transport, calls_are_free: bool) -> None:
        self.url = transport.url
        self._transport = transport
        self._calls_are_free = calls_are_free

    def send(self, call: Call) -> Reply:
        reply = self._transport.send(call)
        if not reply.counted or reply.bad_stop:
            return reply
        is_short = _least_tokens(call) > max(reply.input_tokens, _SMALLEST_CONTEXT)
        if is_short or (self._is_worth_a_recount(reply) and not self._had_room(call, reply)):
            needed = max(call.estimated_tokens, 2 * reply.input_tokens) + call.max_tokens
            raise NoAnswer(
                f"{call.rung.model} read {reply.input_tokens:,} tokens, and its context size is too"
                f" small for the whole prompt and its reply. Give the server a context size of"
                f" {needed:,} tokens or more; Ollama takes it from OLLAMA_CONTEXT_LENGTH."
            )
        return reply

    def _is_worth_a_recount(self, reply: Reply) -> bool:
        """Where calls cost money, only a count that is suspiciously like a limit is."""
        is_round = reply.input_tokens > 8 and (reply.input_tokens + 8) % 512 <= 16
        is_large = reply.input_tokens >= _SMALLEST_CONTEXT // 2 or (
            reply.input_tokens + reply.output_tokens >= _SMALLEST_CONTEXT
        )
        return is_round or (self._calls_are_free and is_large)

    def _had_room(self, call: Call, reply: Reply) -> bool:
        """Without the tokenizer, a count proves nothing. But that of a cut prompt cannot grow.

        The filler stands for the reply, which pushes the prompt out of a full context too.
        """
        added = max(reply.output_tokens, _LEAST_FILLERS)
        longer = replace(call, user=call.user + _FILLER * added, allowance=_RECOUNT_ALLOWANCE)
        try:
            recount = self._transport.send(longer)
        except Fault as fault:
            # A server that refuses what is too long has cut nothing.
            if fault.is_refusal:
                return True
            raise
        return recount.input_tokens - reply.input_tokens >= 0.75 * added


def _least_tokens(call: Call) -> int:
    return len(_REPEATED.sub(r"\1", call.system + call.user)) // _MOST_CHARS_A_TOKEN
