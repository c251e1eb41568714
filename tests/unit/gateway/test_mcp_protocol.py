"""What each set of tools tells a real MCP client, with nothing behind the tools."""

import json

import mcp_types
import pytest
from mcp.shared.exceptions import MCPError

from mcp_rig import session
from wikifact_gateway.tools import create_server
from wikifact_gateway.tools.facts import DEFAULT_TOOLS
from wikifact_gateway.tools.kirograph import KIROGRAPH_TOOLS
from wikifact_gateway.tools.pages import PAGE_TOOLS


def listed(toolset):
    tools = session(create_server(toolset, lambda _: None), lambda client: client.list_tools())
    return [tool.model_dump(mode="json", by_alias=True, exclude_none=True) for tool in tools.tools]


def codex_asks(hints):
    """Its rule in the default mode. `codex exec` has nobody to ask, and cancels the call."""
    if hints.get("destructiveHint"):
        return True
    unstated = "destructiveHint" not in hints or hints.get("openWorldHint", True)
    return unstated and not hints.get("readOnlyHint")


@pytest.mark.parametrize(
    ("toolset", "overwriting"),
    [
        (DEFAULT_TOOLS, set()),
        (PAGE_TOOLS, {"propose_edit"}),
        (KIROGRAPH_TOOLS, {"kirograph_wiki_apply_diff", "kirograph_wiki_reindex"}),
    ],
)
def test_codex_asks_only_before_a_tool_that_can_overwrite_a_page(toolset, overwriting):
    hints = {tool["name"]: tool["annotations"] for tool in listed(toolset)}
    assert all({"destructiveHint", "openWorldHint"} <= set(one) for one in hints.values())
    assert {name for name in hints if codex_asks(hints[name])} == overwriting


def test_the_default_list_is_small():
    assert len(json.dumps({"tools": listed(DEFAULT_TOOLS)})) <= 5000


@pytest.mark.parametrize("options", [{}, {"mode": "legacy"}])
def test_an_unknown_tool_is_a_protocol_error_and_a_bad_argument_is_not(options):
    async def script(client):
        with pytest.raises(MCPError, match="use one of search, ") as refusal:
            await client.call_tool("serch", {})
        assert refusal.value.code == mcp_types.INVALID_PARAMS
        assert (await client.call_tool("search", {})).is_error

    session(create_server(DEFAULT_TOOLS, lambda _: None), script, **options)
