"""Wires the gateway together."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from importlib.metadata import version

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from mcp.server.transport_security import TransportSecuritySettings
from pydantic import BaseModel

from wikifact.context import UseCases
from wikifact.domain.documents import Document
from wikifact.domain.inputs import Listing, Search, Submission
from wikifact.domain.validation import explain
from wikifact.errors import WikiFactError
from wikifact.store import gap_backlog
from wikifact_gateway import auth
from wikifact_gateway.endpoints import ENDPOINTS
from wikifact_gateway.guards import BodyLimit, KnownHostsOnly
from wikifact_gateway.mcp_server import create_server
from wikifact_gateway.routes import (
    admin,
    archives,
    drafts,
    facts,
    gaps,
    health,
    kirograph,
    pages,
    questions,
    requests,
)

_ARGUMENTS = [
    name for model in (Submission, Search, Listing, Document) for name in model.model_fields
]
_LAST_GAPS_SECONDS = 60
_ROUTES = (
    facts,
    questions,
    requests,
    gaps,
    drafts,
    admin,
    pages,
    kirograph,
    archives,
    health,
)


class Refusal(BaseModel):
    detail: str


def create_app(use_cases: UseCases) -> FastAPI:
    servers = {path: create_server(*endpoint) for path, endpoint in ENDPOINTS.items()}

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        async with AsyncExitStack() as running:
            for server in servers.values():
                await running.enter_async_context(server.session_manager.run())
            yield
        # Uvicorn next ends the process by the signal that stopped it, so no later code runs.
        await asyncio.to_thread(gap_backlog.settle, _LAST_GAPS_SECONDS)

    # The interactive docs are off because their pages load scripts from another site.
    app = FastAPI(
        title="WikiFact",
        version=version("wikifact"),
        lifespan=lifespan,
        docs_url=None,
        redoc_url=None,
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
    app.add_middleware(auth.SignIn, use_cases)
    app.add_middleware(KnownHostsOnly, use_cases.settings)
    app.add_middleware(health.Observed)

    @app.exception_handler(WikiFactError)
    async def refuse(_: Request, error: WikiFactError) -> JSONResponse:
        return auth.refusal(error)

    @app.exception_handler(RequestValidationError)
    async def refuse_input(_: Request, error: RequestValidationError) -> JSONResponse:
        problems = [{**problem, "loc": problem["loc"][1:]} for problem in error.errors()]
        return JSONResponse({"detail": explain(problems, _ARGUMENTS)}, 422)

    return app
