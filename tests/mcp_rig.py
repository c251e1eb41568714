"""Drives the tools through a real MCP client."""

import os
import sys
from pathlib import Path

import anyio
import mcp
from mcp import StdioServerParameters

from wikifact.own_gateway import Gateway
from wikifact_evals.bench.searching import over_http

WIKIFACT = str(Path(sys.executable).with_name("wikifact"))


def client_variables(url):
    """For a process that inherits none. The `stack` fixture has set the home."""
    inherited = {name: os.getenv(name, "") for name in ("WIKIFACT_HOME", "PYTHONPATH")}
    return inherited | {"WIKIFACT_URL": url}


def connected(server, path="/mcp", **options):
    if isinstance(server, Gateway):
        return over_http(server, path, **options)
    return mcp.Client(server, **options)


def over_stdio(url, **env):
    """Outside this checkout, whose branch would be stamped on the evidence."""
    env = client_variables(url) | env
    return StdioServerParameters(command=WIKIFACT, args=["mcp"], env=env, cwd="/")


def session(server, script, **options):
    async def run():
        async with connected(server, **options) as client:
            return await script(client)

    return anyio.run(run)


async def call(client, tool, failing=False, **arguments):
    result = await client.call_tool(tool, arguments)
    assert (result.is_error, result.structured_content) == (failing, None), result.content
    return result.content[0].text
