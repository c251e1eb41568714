"""Drives the tools through a real MCP client."""

import sys
from pathlib import Path

import anyio
import mcp
from mcp import StdioServerParameters

WIKIFACT = str(Path(sys.executable).with_name("wikifact"))


def over_stdio(url, **env):
    """Outside this checkout, whose branch would be stamped on the evidence."""
    env = {"WIKIFACT_URL": url, **env}
    return StdioServerParameters(command=WIKIFACT, args=["mcp"], env=env, cwd="/")


def session(server, script, **options):
    async def run():
        async with mcp.Client(server, **options) as client:
            return await script(client)

    return anyio.run(run)


async def call(client, tool, failing=False, **arguments):
    result = await client.call_tool(tool, arguments)
    assert (result.is_error, result.structured_content) == (failing, None), result.content
    return result.content[0].text
