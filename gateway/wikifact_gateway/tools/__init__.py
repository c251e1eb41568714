"""Serves a set of tools over MCP. Each module here holds the tools of one endpoint.

The SDK's low-level server is used because the high-level one ignores unknown arguments, and a
misspelt `corrects` must be named, not dropped.
"""

import logging
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from importlib.metadata import version
from typing import Any, Generic, TypeVar

import mcp_types as types
from anyio.to_thread import run_sync
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.shared.exceptions import MCPError
from pydantic import BaseModel, Field

from wikifact import render
from wikifact.domain.inputs import Input
from wikifact.domain.validation import build
from wikifact.errors import WikiFactError
from wikifact.text import markers

B = TypeVar("B")
M = TypeVar("M", bound=Input)

log = logging.getLogger(__name__)

# Limits are named in the error for going past them, and cost nothing until then.
_KEPT_KEYWORDS = {"type", "description", "enum", "required", "additionalProperties"}


@dataclass(frozen=True)
class Tool(Generic[B, M]):
    """It is named after `run`."""

    run: Callable[[B, M], Awaitable[str]]
    arguments: type[M]
    description: str
    read_only: bool = True
    # A tool that writes, and yet may be called again for the next part of its reply.
    repeatable: bool = False
    # It can overwrite or delete what someone wrote, with no judge between. Codex asks first.
    destructive: bool = False


@dataclass(frozen=True)
class Toolset(Generic[B]):
    """`B` is what the tools call: use cases in the gateway, a client of it over stdio."""

    name: str
    instructions: str
    tools: list[Tool[B, Any]]


class _Part(Input):
    part: int = Field(1, ge=1)


def create_server(
    toolset: Toolset[B],
    backend_of: Callable[[Any], B],
    prepare: Callable[[str, dict[str, Any]], dict[str, Any]] | None = None,
) -> Server[Any]:
    """`backend_of` is given each call's HTTP request, or None over stdio.

    `prepare` may add to a tool's arguments before they are validated.
    """
    tools = {tool.run.__name__: tool for tool in toolset.tools}
    listed = types.ListToolsResult(tools=[_definition(*named) for named in tools.items()])
    done = "The call was carried out whole, so do not repeat it." + (
        " get_request has every part of a verdict." if "get_request" in tools else ""
    )

    async def list_tools(*_: object) -> types.ListToolsResult:
        return listed

    async def call_tool(
        context: ServerRequestContext[Any, Any], params: types.CallToolRequestParams
    ) -> types.CallToolResult:
        if params.name not in tools:
            raise MCPError(types.INVALID_PARAMS, f"Unknown tool; use one of {', '.join(tools)}")
        try:
            tool = tools[params.name]
            given = {k: value for k, value in (params.arguments or {}).items() if value is not None}
            paged = _is_paged(tool)
            asked = build(_Part, {"part": given.pop("part", 1) if paged else 1})
            if prepare:
                given = await run_sync(prepare, params.name, given)
            arguments = build(tool.arguments, given)
            text = await tool.run(backend_of(context.request), arguments)
            if asked.part > 1 or not render.fits(text):
                text = await run_sync(render.part, text, asked.part, None if paged else done)
            return _result(text)
        except WikiFactError as error:
            return _result(
                render.part(markers.prose(str(error)), 1, "Mend these first."), failed=True
            )
        except Exception:
            log.exception("The %s tool failed", params.name)
            return _result("WikiFact failed; the gateway's log has the details", failed=True)

    server: Server[Any] = Server(
        toolset.name,
        version=version("wikifact"),
        instructions=toolset.instructions,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
        # No argument travels in a header. Unless told so, the SDK lists the tools for every call.
        get_tool_input_schema=lambda _: None,
    )
    # The SDK's only one makes a span of each call, which nothing here exports.
    server.middleware.clear()
    return server


def _is_paged(tool: Tool[Any, Any]) -> bool:
    """Each part of a long reply is got by making the call again."""
    return tool.read_only or tool.repeatable


def _result(text: str, failed: bool = False) -> types.CallToolResult:
    return types.CallToolResult(content=[types.TextContent(text=text)], is_error=failed)


def _definition(name: str, tool: Tool[Any, Any]) -> types.Tool:
    # Left out, the last two count as true, and `codex exec` cancels a call that it would ask about.
    hints = types.ToolAnnotations(
        read_only_hint=tool.read_only, destructive_hint=tool.destructive, open_world_hint=False
    )
    schema = _input_schema(tool.arguments)
    if _is_paged(tool):
        schema["properties"] |= _input_schema(_Part)["properties"]
    return types.Tool(
        name=name, description=tool.description, input_schema=schema, annotations=hints
    )


def _input_schema(arguments: type[BaseModel]) -> dict[str, Any]:
    """Pydantic's schema with one plain type for each property, as strict clients demand."""
    full = arguments.model_json_schema()

    def plain(node: dict[str, Any]) -> dict[str, Any]:
        if "$ref" in node:
            return plain(full["$defs"][node["$ref"].rpartition("/")[2]])
        merged = {**node.get("anyOf", [{}])[0], **node}
        kept = {keyword: value for keyword, value in merged.items() if keyword in _KEPT_KEYWORDS}
        if "items" in merged:
            kept["items"] = plain(merged["items"])
        if "properties" in merged:
            kept["properties"] = {name: plain(item) for name, item in merged["properties"].items()}
        return kept

    return plain(full)
