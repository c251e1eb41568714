"""Keeps other sites out of the console, and the console's pages away from other sites."""

from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from wikifact.settings import Settings

# Stored text is escaped where it is drawn. This holds even if that is ever forgotten.
_POLICY = (
    "default-src 'self'; img-src 'self' data: blob:; font-src 'self' data:;"
    " style-src 'self' 'unsafe-inline'; script-src 'self' 'unsafe-inline' 'wasm-unsafe-eval' blob:;"
    " form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)


class OwnPagesOnly:
    """Refuses a foreign Host (DNS rebinding) or Origin, on the WebSocket as on any route."""

    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        self._app = app
        proxies = (_name(f"//{name}") or name for name in settings.allowed_hosts)
        self._names = {"localhost", "127.0.0.1", "::1", *proxies}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def with_policy(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers["Content-Security-Policy"] = _POLICY
                headers["Referrer-Policy"] = "same-origin"
            await send(message)

        app = self._app
        if scope["type"] != "lifespan" and (refusal := self._refusal(scope)):
            app = refusal if scope["type"] == "http" else WebSocketClose(1008)
        await app(scope, receive, with_policy)

    def _refusal(self, scope: Scope) -> PlainTextResponse | None:
        # Streamlit would show anyone how the console is being used.
        if scope["path"].rstrip("/") == "/_stcore/metrics":
            return PlainTextResponse("Not Found", 404)
        headers = Headers(scope=scope)
        host, origin = headers.get("host", ""), headers.get("origin")
        if _name(f"//{host}") not in self._names:
            problem = "The Host header must be localhost, or in WIKIFACT_ALLOWED_HOSTS."
            return PlainTextResponse(problem, 421)
        # Another port of localhost is another site. A proxy must pass its Host on.
        if origin is not None and origin.partition("://")[2].lower() != host.lower():
            return PlainTextResponse("Requests from pages of another site are refused.", 403)
        return None


def _name(url: str) -> str | None:
    try:
        return urlsplit(url).hostname
    except ValueError:
        return None
