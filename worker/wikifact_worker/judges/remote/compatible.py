"""Any OpenAI-compatible /chat/completions endpoint, such as Ollama, llama.cpp or vLLM."""

import httpx2
from pydantic import BaseModel, Field, NonNegativeInt, ValidationError

from wikifact_worker.judges.remote import faults
from wikifact_worker.judges.remote.transport import Call, Reply, estimate_tokens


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

    def send(self, call: Call) -> Reply:
        try:
            response = self._http.post(
                f"{self.url}/chat/completions", json=_body(call), headers=self._headers
            )
        except httpx2.RequestError as error:
            raise faults.from_connection(error) from None
        if not response.is_success:
            raise faults.from_response(response)
        try:
            completion = _Completion.model_validate_json(response.content)
        except ValidationError:
            raise faults.unreadable("Chat Completions") from None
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
        )


def _body(call: Call) -> dict[str, object]:
    # Reasoning models refuse a temperature, and have their own name for the token limit.
    sampling: dict[str, object] = (
        {"reasoning_effort": call.rung.effort, "max_completion_tokens": call.max_tokens}
        if call.rung.effort
        else {"temperature": 0, "max_tokens": call.max_tokens}
    )
    return {
        "model": call.rung.model,
        "messages": [
            {"role": "system", "content": call.system},
            {"role": "user", "content": call.user},
        ],
        "response_format": {
            "type": "json_schema",
            "json_schema": {"name": call.name, "strict": True, "schema": call.schema},
        },
        **sampling,
    }
