"""Any OpenAI-compatible /chat/completions endpoint, such as Ollama, llama.cpp or vLLM."""

import httpx2
from pydantic import BaseModel, Field, NonNegativeInt, ValidationError

from wikifact_worker.judges.remote import transport
from wikifact_worker.judges.remote.transport import Call, Fault, Reply, estimate_tokens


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
