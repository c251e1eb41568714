"""Wires the gateway together."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from importlib.metadata import version
from typing import Any, get_type_hints

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from mcp.server.transport_security import TransportSecuritySettings
from pydantic import BaseModel

from wikifact.context import Context
from wikifact.domain.validation import explain
from wikifact.errors import WikiFactError
from wikifact.store import gap_backlog
from wikifact_gateway import guards
from wikifact_gateway.backend import Direct, HttpCaller, context_of
from wikifact_gateway.guards import BodyLimit, KnownHostsOnly
from wikifact_gateway.routes import (
    archives,
    console,
    drafts,
    facts,
    gaps,
    health,
    kirograph,
    pages,
    questions,
    requests,
    search,
    sources,
    wikis,
)
from wikifact_gateway.tools import Toolset, create_server
from wikifact_gateway.tools.facts import DEFAULT_TOOLS
from wikifact_gateway.tools.kirograph import KIROGRAPH_TOOLS
from wikifact_gateway.tools.pages import PAGE_TOOLS

_LAST_GAPS_SECONDS = 60
_ROUTES = (
    *(wikis, search, facts, sources, questions, requests, gaps, drafts),
    *(pages, kirograph, archives, console, health),
)
# Each MCP endpoint's tools, and what they call on behalf of an HTTP request.
ENDPOINTS: dict[str, tuple[Toolset[Any], Callable[[Request], Any]]] = {
    "/mcp": (DEFAULT_TOOLS, lambda request: Direct(context_of(request))),
    "/mcp/pages": (PAGE_TOOLS, lambda request: Direct(context_of(request))),
    "/mcp/kirograph": (KIROGRAPH_TOOLS, HttpCaller),
}


class Refusal(BaseModel):
    detail: str


def create_app(context: Context) -> FastAPI:
    servers = {path: create_server(*endpoint) for path, endpoint in ENDPOINTS.items()}

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        async with AsyncExitStack() as running:
            for server in servers.values():
                await running.enter_async_context(server.session_manager.run())
            yield
        # Uvicorn next ends the process by the signal that stopped it, so no later code runs.
        await asyncio.to_thread(context.deliveries.write)
        await asyncio.to_thread(gap_backlog.settle, _LAST_GAPS_SECONDS)

    # The interactive docs are off because their pages load scripts from another site.
    app = FastAPI(
        title="WikiFact",
        version=version("wikifact"),
        lifespan=lifespan,
        docs_url=None,
        redoc_url=None,
        # A span would hold a search's URL, with its query before masking.
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
        responses={"4XX": {"model": Refusal, "description": "Refused, with the cause"}},
    )
    for path, server in servers.items():
        mcp_app = server.streamable_http_app(
            streamable_http_path=path,
            stateless_http=True,
            json_response=True,
            # KnownHostsOnly does this, for every route.
            transport_security=TransportSecuritySettings(enable_dns_rebinding_protection=False),
        )
        app.router.routes.extend(mcp_app.routes)
    for module in _ROUTES:
        app.include_router(module.router)
    app.add_middleware(BodyLimit)
    app.add_middleware(guards.SignIn, context)
    app.add_middleware(KnownHostsOnly, context.settings)
    app.add_middleware(health.Observed)

    @app.exception_handler(WikiFactError)
    async def refuse(_: Request, error: WikiFactError) -> JSONResponse:
        return guards.refusal(error)

    @app.exception_handler(RequestValidationError)
    async def refuse_input(request: Request, error: RequestValidationError) -> JSONResponse:
        problems = [{**problem, "loc": problem["loc"][1:]} for problem in error.errors()]
        hints = get_type_hints(request.scope["endpoint"])
        taken = [hint for name, hint in hints.items() if name != "return"]
        return JSONResponse({"detail": explain(problems, taken)}, 422)

    return app
