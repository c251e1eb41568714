"""The MCP endpoints: each one's tools, and what they call on behalf of an HTTP request."""

from collections.abc import Callable
from functools import partial
from typing import Any

from fastapi import Request

from wikifact.context import UseCases
from wikifact.usecases import questions
from wikifact.usecases.pages import Pages
from wikifact_gateway.auth import use_cases_of
from wikifact_gateway.kirograph_http import HttpCaller
from wikifact_gateway.mcp_server import Toolset
from wikifact_gateway.tools.facts import DEFAULT_TOOLS
from wikifact_gateway.tools.kirograph import KIROGRAPH_TOOLS
from wikifact_gateway.tools.pages import PAGE_TOOLS


class _Direct:
    """The use cases under the names that the client gives them."""

    def __init__(self, app: UseCases) -> None:
        self.search, self.fact, self.submit, self.ingest = (
            app.search,
            app.fact,
            app.submit,
            app.ingest,
        )
        self.request, self.finished = app.request, app.finished
        self.questions = partial(questions.list_questions, app)
        self.answer = partial(questions.answer, app)


ENDPOINTS: dict[str, tuple[Toolset[Any], Callable[[Request], Any]]] = {
    "/mcp": (DEFAULT_TOOLS, lambda request: _Direct(use_cases_of(request))),
    "/mcp/pages": (PAGE_TOOLS, lambda request: Pages(use_cases_of(request))),
    "/mcp/kirograph": (KIROGRAPH_TOOLS, HttpCaller),
}
