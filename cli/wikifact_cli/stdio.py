"""The MCP tools over standard input and output, as a client of the gateway."""

import io
from collections.abc import Callable
from pathlib import Path
from typing import Any

import anyio
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

from wikifact.client import Client
from wikifact.errors import InvalidInput
from wikifact_cli import lifetime
from wikifact_cli.stdio_client import CheckoutClient
from wikifact_gateway.tools import Toolset, create_server

# A set of tools, what they call, and what completes their arguments. Each is imported only when
# it is asked for.
Served = tuple[Toolset[Any], Any, Callable[[str, dict[str, Any]], dict[str, Any]] | None]


def _default(client: CheckoutClient, *_: object) -> Served:
    from wikifact_gateway.tools.facts import DEFAULT_TOOLS

    return DEFAULT_TOOLS, client, client.prepare


def _pages(client: Client, *_: object) -> Served:
    from wikifact_gateway.tools.pages import PAGE_TOOLS

    return PAGE_TOOLS, client, None


def _kirograph(client: Client, wiki: str | None, project: Path | None) -> Served:
    from wikifact_cli.kirograph import StdioCaller
    from wikifact_gateway.tools.kirograph import KIROGRAPH_TOOLS, Caller

    caller: Caller = StdioCaller(client, wiki, project)
    return KIROGRAPH_TOOLS, caller, None


TOOLSETS: dict[str, Callable[[CheckoutClient, str | None, Path | None], Served]] = {
    "default": _default,
    "pages": _pages,
    "kirograph": _kirograph,
}


def serve(
    wire: int, tools: str = "default", wiki: str | None = None, project: Path | None = None
) -> None:
    """`wire` is the descriptor that carries the protocol, and nothing else."""
    if tools not in TOOLSETS:
        raise InvalidInput(f"--tools must be one of {', '.join(TOOLSETS)}")
    if (wiki or project) and tools != "kirograph":
        raise InvalidInput("--wiki and --project need --tools kirograph; other tools name the wiki")

    async def run() -> None:
        with CheckoutClient(Path.cwd()) as client, _Wire(wire, "w") as raw:
            output = io.TextIOWrapper(io.BufferedWriter(raw), encoding="utf-8", newline="\n")
            toolset, backend, prepare = TOOLSETS[tools](client, wiki, project)
            server = create_server(toolset, lambda _: backend, prepare)
            async with stdio_server(stdout=anyio.wrap_file(output)) as (reader, writer):
                await _serve_until_input_ends(server, reader, writer)

    anyio.run(run)


async def _serve_until_input_ends(server: Server[Any], reader: Any, writer: Any) -> None:
    """The server alone would wait for its calls, which may take minutes."""
    sender, receiver = anyio.create_memory_object_stream[Any]()

    async def relay() -> None:
        async with reader, sender:
            async for message in reader:
                await sender.send(message)
            lifetime.end_after(lifetime.GRACE_SECONDS, 0)

    async with anyio.create_task_group() as tasks:
        tasks.start_soon(relay)
        await server.run(receiver, writer, server.create_initialization_options())


class _Wire(io.FileIO):
    def write(self, data: Any) -> int:
        try:
            return super().write(data)
        except OSError:
            # The agent has stopped reading.
            lifetime.end_after(lifetime.GRACE_SECONDS, 0)
            return len(data)
