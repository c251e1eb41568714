"""Claude, through the Anthropic SDK."""

import anthropic
import httpx2
from anthropic.types import OutputConfigParam
from pydantic import BaseModel, NonNegativeInt, ValidationError

from wikifact_worker.judges.remote import transport
from wikifact_worker.judges.remote.catalogue import TAKES_NO_EFFORT
from wikifact_worker.judges.remote.transport import Call, Fault, Reply


# The SDK builds its own Message without validation, so a proxy's stray body would pass for one.
class _Block(BaseModel):
    type: str
    text: str = ""


class _Usage(BaseModel):
    input_tokens: NonNegativeInt
    output_tokens: NonNegativeInt
    cache_creation_input_tokens: NonNegativeInt | None = None
    cache_read_input_tokens: NonNegativeInt | None = None


class _Message(BaseModel):
    content: list[_Block]
    stop_reason: str
    usage: _Usage


class ClaudeTransport:
    def __init__(self, url: str, api_key: str, http: httpx2.Client) -> None:
        self.url = url
        # With an explicit key and URL the SDK reads no credential, profile or URL of its own.
        # It gets no retries because it would obey any retry-after, while the wiki is locked.
        self._client = anthropic.Anthropic(
            api_key=api_key,
            base_url=url,
            http_client=http,
            timeout=http.timeout,
            max_retries=0,
            open_telemetry=False,
        )
        # ANTHROPIC_CUSTOM_HEADERS can replace the key, and no argument turns it off.
        self._client._custom_headers = {}
        # Models that refused an effort under a name that does not tell, such as a proxy's alias.
        self._effortless: set[str] = set()

    def send(self, call: Call) -> Reply:
        model, effort = call.rung
        takes_none = model in self._effortless or TAKES_NO_EFFORT.search(model)
        if effort is None or effort == "none" or takes_none:
            return self._create(call, {})
        try:
            return self._create(call, {"effort": effort})
        except Fault as fault:
            if not fault.finds_unsupported("the effort parameter"):
                raise
        self._effortless.add(model)
        return self._create(call, {})

    def _create(self, call: Call, effort: OutputConfigParam) -> Reply:
        config: OutputConfigParam = {
            **effort,
            "format": {"type": "json_schema", "schema": anthropic.transform_schema(call.schema)},
        }
        try:
            response = self._client.messages.with_raw_response.create(
                model=call.rung.model,
                max_tokens=call.max_tokens,
                system=call.system,
                messages=[{"role": "user", "content": call.user}],
                output_config=config,
            )
            message = _Message.model_validate_json(response.http_response.content)
        except anthropic.APIStatusError as error:
            raise transport.from_response(error.response) from None
        except anthropic.APIConnectionError as error:
            raise transport.from_connection(error.__cause__ or error) from None
        except ValidationError:
            raise transport.unreadable("Messages") from None
        usage = message.usage
        # No caching is asked for; if a proxy adds it, its tokens count at the full price.
        cached = (usage.cache_creation_input_tokens or 0) + (usage.cache_read_input_tokens or 0)
        return Reply(
            text="".join(block.text for block in message.content if block.type == "text"),
            input_tokens=usage.input_tokens + cached,
            output_tokens=usage.output_tokens,
            bad_stop=None if message.stop_reason == "end_turn" else message.stop_reason,
        )
