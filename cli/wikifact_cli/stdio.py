"""The MCP tools over standard input and output, as a client of the gateway."""

import os

import anyio
from mcp.server.stdio import stdio_server

from wikifact.client import Client
from wikifact_gateway.mcp_server import create_server
from wikifact_gateway.tools import DEFAULT_TOOLS


def serve(wire: int) -> None:
    """`wire` is the descriptor that carries the protocol, and nothing else."""

    async def run() -> None:
        with (
            Client(patience=0) as client,
            os.fdopen(wire, "w", encoding="utf-8", newline="\n") as output,
        ):
            server = create_server(DEFAULT_TOOLS, lambda _: client)
            async with stdio_server(stdout=anyio.wrap_file(output)) as (reader, writer):
                await server.run(reader, writer, server.create_initialization_options())

    anyio.run(run)
