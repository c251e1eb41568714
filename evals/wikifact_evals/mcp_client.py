"""The MCP SDK's client, over HTTP and with a token."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

import httpx2
import mcp
from mcp.client.streamable_http import streamable_http_client

from wikifact.own_gateway import Gateway


@asynccontextmanager
async def over_http(
    gateway: Gateway, path: str = "/mcp", **options: Any
) -> AsyncIterator[mcp.Client]:
    async with httpx2.AsyncClient(headers=gateway.headers, timeout=300, trust_env=False) as http:
        transport = streamable_http_client(gateway.url + path, http_client=http)
        async with mcp.Client(transport, **options) as client:
            yield client
