"""Wires the gateway together."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from mcp.server.transport_security import TransportSecuritySettings

from wikifact.domain.documents import Document
from wikifact.domain.inputs import Listing, Search, Submission
from wikifact.domain.validation import explain
from wikifact.errors import WikiFactError
from wikifact.usecases import UseCases
from wikifact_gateway import draft_routes, gap_routes, probes, routes
from wikifact_gateway.guards import BodyLimit, LocalCallersOnly
from wikifact_gateway.mcp_server import create_server

_ARGUMENTS = [
    name for model in (Submission, Search, Listing, Document) for name in model.model_fields
]


def create_app(use_cases: UseCases) -> FastAPI:
    mcp = create_server(use_cases)
    mcp_app = mcp.streamable_http_app(
        stateless_http=True,
        json_response=True,
        # LocalCallersOnly does this, for every route.
        transport_security=TransportSecuritySettings(enable_dns_rebinding_protection=False),
    )

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        async with mcp.session_manager.run():
            yield

    # The interactive docs are off because their pages load scripts from another site.
    app = FastAPI(
        title="WikiFact",
        version=version("wikifact"),
        lifespan=lifespan,
        docs_url=None,
        redoc_url=None,
    )
    app.state.use_cases = use_cases
    for module in (routes, gap_routes, draft_routes, probes):
        app.include_router(module.router)
    app.router.routes.extend(mcp_app.routes)
    app.add_middleware(BodyLimit)
    app.add_middleware(LocalCallersOnly)

    @app.exception_handler(WikiFactError)
    async def refuse(_: Request, error: WikiFactError) -> JSONResponse:
        return JSONResponse({"detail": str(error)}, error.status)

    @app.exception_handler(RequestValidationError)
    async def refuse_input(_: Request, error: RequestValidationError) -> JSONResponse:
        problems = [{**problem, "loc": problem["loc"][1:]} for problem in error.errors()]
        return JSONResponse({"detail": explain(problems, _ARGUMENTS)}, 422)

    return app
