"""A loopback stand-in for the Anthropic Messages and OpenAI Chat Completions APIs.

    with ModelServer(default=lambda request: Say({...})) as server:
        server.script(Fail(429, headers={"retry-after": "7"}), Say('{"cut', stop="max_tokens"))
        environment = server.env("anthropic")

Scripted steps are used once each, in order; `default` answers after them. A step is a Say, Fail,
Raw or Hang, or a function from the Received request to one.
"""

import json
import re
import threading
from collections import deque
from dataclasses import dataclass, field, replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

KEY = "made-up-key-for-the-loopback-server"

_ERROR_TYPES = {
    400: "invalid_request_error",
    401: "authentication_error",
    402: "billing_error",
    403: "permission_error",
    404: "not_found_error",
    413: "request_too_large",
    429: "rate_limit_error",
    529: "overloaded_error",
}
_FINISH_REASONS = {
    "end_turn": "stop",
    "max_tokens": "length",
    "model_context_window_exceeded": "length",
    "refusal": "content_filter",
}


@dataclass
class Received:
    path: str
    headers: dict
    body: dict

    @property
    def anthropic(self):
        return self.path == "/v1/messages"

    @property
    def schema(self):
        if self.anthropic:
            return self.body["output_config"]["format"]["schema"]
        return self.body["response_format"]["json_schema"]["schema"]

    @property
    def question(self):
        return self.schema["title"]

    @property
    def system(self):
        return self.body["system"] if self.anthropic else self.body["messages"][0]["content"]

    @property
    def user(self):
        return self.body["messages"][-1]["content"]

    @property
    def tokens(self):
        return count_tokens(self.system + self.user)

    @property
    def allowance(self):
        return self.body.get("max_completion_tokens") or self.body["max_tokens"]

    @property
    def blocks(self):
        """The quoted texts by label, such as "claim" and "fact_1". A probe has none."""
        return dict(quoted_blocks(self.user))


def count_tokens(text):
    """Like a real tokenizer in what matters here: digits and signs cost more than letters do."""
    return len(re.findall(r"[^\W\d_]{1,8}|\S", text))


def quoted_blocks(prompt):
    if not (mark := re.match(r"Mark: (\w+)", prompt)):
        return []
    return re.findall(rf"<(\w+) {mark[1]}>\n(.*?)\n</\1 {mark[1]}>", prompt, re.DOTALL)


@dataclass
class Say:
    """HTTP 200. A dict is sent as JSON text, and None as no text. `stop` is in Claude's terms."""

    content: dict | str | None
    stop: str = "end_turn"
    # Default: 500, or the real count where that is too far from it to be believed.
    input_tokens: int | None = None
    output_tokens: int = 40

    def render(self, request):
        if self.input_tokens is None:
            tokens = request.tokens if request.tokens > 2_000 else 500
            return replace(self, input_tokens=tokens).render(request)
        text = json.dumps(self.content) if isinstance(self.content, dict) else self.content
        body = self._message(text) if request.anthropic else self._completion(text)
        return Raw(json.dumps({"id": "reply_1", "model": request.body["model"], **body}))

    def _message(self, text):
        thinking = {"type": "thinking", "thinking": "Let me look.", "signature": "c2ln"}
        return {
            "type": "message",
            "role": "assistant",
            "content": [thinking] + ([] if text is None else [{"type": "text", "text": text}]),
            "stop_reason": self.stop,
            "stop_sequence": None,
            "usage": {"input_tokens": self.input_tokens, "output_tokens": self.output_tokens},
        }

    def _completion(self, text):
        message = {"role": "assistant", "content": text}
        finish = _FINISH_REASONS.get(self.stop, self.stop)
        return {
            "object": "chat.completion",
            "choices": [{"index": 0, "message": message, "finish_reason": finish}],
            "usage": {"prompt_tokens": self.input_tokens, "completion_tokens": self.output_tokens},
        }


@dataclass
class Fail:
    status: int
    message: str = "The request failed."
    headers: dict = field(default_factory=dict)
    code: str | int | None = None
    param: str | None = None
    type: str | None = None

    def render(self, request):
        kind = self.type or _ERROR_TYPES.get(self.status, "api_error")
        error = {"type": kind, "message": self.message}
        if not request.anthropic:
            error |= {"code": self.code, "param": self.param}
        elif self.code:
            error["details"] = {"error_code": self.code}
        return Raw(json.dumps({"type": "error", "error": error}), self.status, self.headers)


@dataclass
class Raw:
    body: str
    status: int = 200
    headers: dict = field(default_factory=dict)

    def render(self, request):
        return self


class Hang:
    """Never answers."""


def cautious(request):
    """A valid reply to any of the judge's questions, which changes no other fact."""
    if request.question == "draft":
        return Say({"text": request.blocks.get("claim", "Nothing."), "sure": True})
    if request.question == "list_claims":
        return Say({"claims": [], "sure": True})
    if request.question == "open_question":
        choice = request.schema["properties"]["choice"]["enum"][0]
        return Say({"reason": "Scripted.", "choice": choice, "text": "", "sure": False})
    fields = {
        "claim_check": {"kind": "fact", "parts": []},
        "scope_match": {"matches": []},
        "support": {"verdict": "supported"},
        "relation": {"relation": "unrelated"},
    }.get(request.question, {"answer": "no"})
    return Say({"reason": "Scripted.", **fields, "sure": True})


def ollama(context, model=cautious, *, halves=True, thinks=0):
    """Cuts a long prompt and answers 200: to half of the context, or in older releases to all.

    It knows only `max_tokens`, and spends `thinks` of them unless the effort is "none".
    """

    def reply(request):
        thought = 0 if request.body.get("reasoning_effort") == "none" else thinks
        cut = context - (context - 4) // 2 if halves else context
        read = request.tokens if request.tokens < context else cut
        if thought >= (limit := request.body.get("max_tokens", float("inf"))):
            return Say("", "max_tokens", read, limit)
        return replace(model(request), input_tokens=read, output_tokens=thought + 40)

    return reply


def vllm(context, model=cautious):
    """Refuses a request whose prompt and whole allowance would not fit."""

    def reply(request):
        if (total := request.tokens + request.allowance) > context:
            told = f"This model's maximum context length is {context} tokens; {total} are needed."
            return Fail(400, told, code=400, param="max_tokens", type="BadRequestError")
        return replace(model(request), input_tokens=request.tokens)

    return reply


def openai_reasoning(request):
    if "max_tokens" in request.body:
        told = "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead."
        return Fail(400, told, code="unsupported_parameter", param="max_tokens")
    if request.body.get("temperature", 1) != 1:
        told = "Unsupported value: 'temperature' does not support 0 with this model."
        return Fail(400, told, code="unsupported_value", param="temperature")
    return cautious(request)


def claude_4_5(request):
    if "effort" in request.body["output_config"]:
        return Fail(400, "This model does not support the effort parameter.")
    return cautious(request)


def _refusal(request):
    """What the real APIs refuse before any model sees it."""
    if request.path not in ("/v1/messages", "/v1/chat/completions"):
        return Fail(404, "Not found.")
    if not request.anthropic:
        return None
    if request.headers.get("authorization") != f"Bearer {KEY}":
        return Fail(401, "Invalid API key.")
    if gone := {"temperature", "top_p", "top_k", "thinking", "tool_choice"} & set(request.body):
        return Fail(400, f"Not supported on every model: {sorted(gone)}")
    if request.body["messages"][-1]["role"] != "user":
        return Fail(400, "This model does not support prefill.")
    if request.schema.get("additionalProperties") is not False:
        return Fail(400, "additionalProperties must be false.")
    return None


class ModelServer:
    def __init__(self, default=cautious):
        self.default = default
        self.received = []
        self._steps = deque()
        self._closing = threading.Event()
        self._http = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._http.model = self
        self.url = f"http://127.0.0.1:{self._http.server_port}"

    def script(self, *steps):
        self._steps.extend(steps)

    def env(self, provider="anthropic"):
        """Variables that point WikiFact here, at Haiku's prices with either provider."""
        return {
            "WIKIFACT_JUDGE": "model",
            "WIKIFACT_JUDGE_PROVIDER": provider,
            "WIKIFACT_JUDGE_URL": self.url if provider == "anthropic" else f"{self.url}/v1",
            "WIKIFACT_JUDGE_MODEL": "claude-haiku-5-5",
            "WIKIFACT_JUDGE_API_KEY": KEY,
        }

    def settings(self, provider="anthropic", **changes):
        """The same, as keyword arguments for JudgeSettings."""
        names = {k.removeprefix("WIKIFACT_").lower(): v for k, v in self.env(provider).items()}
        return names | changes

    def respond(self, request):
        self.received.append(request)
        step = _refusal(request) or (self._steps.popleft() if self._steps else self.default)
        step = step(request) if callable(step) else step
        if isinstance(step, Hang):
            self._closing.wait()
            return None
        return step.render(request)

    def __enter__(self):
        threading.Thread(target=self._http.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._closing.set()
        self._http.shutdown()
        self._http.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        headers = {name.lower(): value for name, value in self.headers.items()}
        if raw := self.server.model.respond(Received(self.path, headers, body)):
            content = raw.body.encode()
            self.send_response(raw.status)
            for name, value in ({"content-type": "application/json"} | raw.headers).items():
                self.send_header(name, value)
            self.send_header("content-length", str(len(content)))
            self.end_headers()
            self.wfile.write(content)

    def log_message(self, *_):
        pass


class ListedCosts:
    """Model costs, kept in a list."""

    def __init__(self):
        self.calls = []

    def record(self, call):
        self.calls.append(call)

    def spent_today(self):
        return sum(call.cost_usd for call in self.calls)
