"""The MCP endpoints: each one's tools, and what they call on behalf of an HTTP request."""

from collections.abc import Callable
from typing import Any

from fastapi import Request

from wikifact.pages.usecases import Pages
from wikifact_gateway.auth import use_cases_of
from wikifact_gateway.kirograph_http import HttpCaller
from wikifact_gateway.kirograph_tools import KIROGRAPH_TOOLS
from wikifact_gateway.page_tools import PAGE_TOOLS
from wikifact_gateway.tools import DEFAULT_TOOLS
from wikifact_gateway.toolset import Toolset

ENDPOINTS: dict[str, tuple[Toolset[Any], Callable[[Request], Any]]] = {
    "/mcp": (DEFAULT_TOOLS, use_cases_of),
    "/mcp/pages": (PAGE_TOOLS, lambda request: Pages(use_cases_of(request))),
    "/mcp/kirograph": (KIROGRAPH_TOOLS, HttpCaller),
}
