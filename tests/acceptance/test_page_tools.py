"""The editing tools under a real MCP client, and the commands, against a whole stack."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import anyio
import jsonschema
import mcp
import pytest

from mcp_rig import client_variables, connected
from wikifact.domain.inputs import Import

WIKIFACT = str(Path(sys.executable).with_name("wikifact"))
TOOLS = ["search", "list_pages", "read_page", "backlinks", "editing_guide", "propose_edit"]


def command(stack, wiki, *arguments, status=0):
    env = os.environ | {"WIKIFACT_URL": stack.settings.gateway_url()}
    line = [WIKIFACT, *map(str, arguments), "--wiki", wiki]
    done = subprocess.run(line, env=env, capture_output=True, text=True)
    assert done.returncode == status, done.stderr
    return done.stdout


@pytest.mark.parametrize("transport", ["http", "stdio"])
def test_an_agent_takes_a_wiki_from_empty_to_linted(stack, transport):
    wiki, url = f"pages-{transport}", stack.settings.gateway_url()
    stdio = mcp.StdioServerParameters(
        command=WIKIFACT, args=["mcp", "--tools", "pages"], env=client_variables(url)
    )

    server = stdio if transport == "stdio" else stack.settings.gateway()

    async def script():
        async with connected(server, "/mcp/pages") as client:

            async def call(tool, fails=False, **arguments):
                result = await client.call_tool(tool, {"wiki": wiki, **arguments})
                assert result.is_error == fails, result.content[0].text
                return result.content[0].text

            tools = (await client.list_tools()).tools
            assert [tool.name for tool in tools] == TOOLS
            for tool in tools:
                jsonschema.Draft202012Validator.check_schema(tool.input_schema)
                assert all("type" in field for field in tool.input_schema["properties"].values())
            assert await call("list_pages") == "No pages."
            assert "the next free one is 1." in await call("editing_guide")

            batch = Import(facts=[{"text": "Uploads are retried five times."}])
            [fact] = stack.import_facts(wiki, batch, 60).fact_ids
            page = f"---\ntitle: Retry policy\nnumber: 1\n---\n## Numbers\n\n{{{{fact:{fact}}}}}\n"
            changes = [
                {"slug": "index", "content": "# Start\n\n[[Retry policy]]\n"},
                {"slug": "ops/retries", "content": page},
            ]
            assert "broken link" in await call(
                "propose_edit", True, summary="S", changes=changes[:1]
            )
            assert "dry run" in await call(
                "propose_edit", summary="S", changes=changes, dry_run=True
            )
            loose = {"summary": "Start", "title": "docs: start", "changes": json.dumps(changes)}
            assert "created ops/retries" in await call("propose_edit", **loose)

            read = await call("read_page", page="retry policy")
            assert read.endswith(f"Source:\n{page}")
            assert f"[{fact}] Uploads are retried five times. (active)" in read
            edit = {
                "slug": "ops/retries",
                "sha": re.search(r"sha (\w{40})", read)[1],
                "edits": [{"find": "## Numbers", "replace": "## Rule\n\nBack off.\n\n## Numbers"}],
            }
            assert "committed" in await call("propose_edit", summary="A rule", changes=[edit])
            assert "stale" in await call("propose_edit", True, summary="A rule", changes=[edit])
            assert "Rule: Back off." in await call("search", query="back off")
            assert "[[index]]" in await call("backlinks", page="ops/retries")

    anyio.run(script)
    found = json.loads(command(stack, wiki, "pages", "lint", "--json"))
    assert found == {"pages": 2, "problems": [], "unchecked": 0}


def test_the_commands_edit_revert_and_sync_a_folder(stack, tmp_path):
    def run(*arguments, **more):
        return command(stack, "pages-cli", *arguments, **more)

    (tmp_path / "SCHEMA.md").write_text("# Schema\n\nOne topic a page. [[missing]]\n")
    assert "Created 1," in run("pages", "reindex", tmp_path)
    assert "SCHEMA:3: broken link" in run("pages", "lint", status=1)
    edit = ["--find", " [[missing]]", "--replace", "", "-m", "Drop a link"]
    assert "updated SCHEMA" in run("pages", "write", "SCHEMA", *edit)
    assert "updated 1," in run("pages", "export", tmp_path)
    assert (tmp_path / "SCHEMA.md").read_text() == "# Schema\n\nOne topic a page.\n"
    run("pages", "revert", "schema")
    assert "[[missing]]" in run("pages", "read", "schema", "--text")
    options = json.loads(run("options", "--public", "--deny", "Marsh Harrier", "--json"))
    assert (options["public"], options["denied"], options["auto_resolve"]) == (True, 1, False)
