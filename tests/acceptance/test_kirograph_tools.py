"""KiroGraph's ten tools under a real MCP client, and the commands, against a whole stack."""

import json
import os
import re
import subprocess
import sys
from functools import partial
from pathlib import Path

import anyio
import jsonschema
import mcp
import pytest

from mcp_rig import client_variables, connected
from wikifact.domain.options import OptionsChange

WIKIFACT = str(Path(sys.executable).with_name("wikifact"))
TOOLS = ["init", "ingest", "apply_diff", "lint", "search", "page", "list", "status"]
TOOLS += ["synthesize", "reindex"]
SOURCE = "# Uploads\n\nThe upload timeout is 30 seconds.\n\nUploads are stored in Postgres 16.\n"
DIFF = """\
Here is the diff.
```
WIKI_DIFF_START
{"action": "create", "page": "arch/uploads", "title": "Uploads"}
## Decisions
- 2025-05-01 — The timeout is 30 seconds
## Related
- [[Storage]]
## Sources
- ADR-1.md (2025-05-01)
WIKI_DIFF_END
```
"""
SECOND = """\
WIKI_DIFF_START
{"page": "Storage", "section": "Summary", "source": "ADR-1.md"}
Postgres holds the [[arch/uploads]].
WIKI_DIFF_END
WIKI_DIFF_CONFLICTS
{"page": "arch/uploads", "section": "Decisions", "existing": "30 seconds", "incoming": \
"60 seconds", "source": "ADR-2.md", "existingDate": "2025-05-01", "incomingDate": "2025-06-15"}
WIKI_DIFF_CONFLICTS_END
"""
FOLDER = {
    "SCHEMA.md": "# Wiki Schema\n\nOne page a service.\n\n```\n- [[other-page]]\n```\n",
    "MANIFEST.md": "# Wiki Manifest\n\n| Slug | Title |\n|--|--|\n| [Old](Old.md) | Old |\n",
    "Old.md": "# Old\n\n## Related\n- [[ext/mail]]\n\n## Sources\n- a.md (2025-01-02)\n",
    "ext/mail.md": "\ufeff# Mail\r\n\r\n# Mail\r\n## Summary\r\nBounces are retried.\r\n",
}


def drive(stack, transport, wiki, project, script):
    url = stack.settings.gateway_url()
    stdio = mcp.StdioServerParameters(
        command=WIKIFACT,
        args=["mcp", "--tools", "kirograph", "--wiki", wiki],
        env=client_variables(url),
        cwd=project,
    )

    async def call(client, tool, fails=False, **arguments):
        result = await client.call_tool(f"kirograph_wiki_{tool}", arguments)
        assert result.is_error == fails, result.content[0].text
        return result.content[0].text

    async def run():
        server = stdio if transport == "stdio" else stack.settings.gateway()
        async with connected(server, f"/mcp/kirograph?wiki={wiki}") as client:
            tools = (await client.list_tools()).tools
            assert [tool.name for tool in tools] == [f"kirograph_wiki_{name}" for name in TOOLS]
            for tool in tools:
                jsonschema.Draft202012Validator.check_schema(tool.input_schema)
                assert tool.input_schema["properties"]["projectPath"]["type"] == "string"
            await script(partial(call, client))

    anyio.run(run)


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text.encode())


@pytest.mark.parametrize("transport", ["http", "stdio"])
def test_an_agent_takes_a_wiki_from_empty_to_linted(stack, transport, tmp_path):
    wiki = f"kiro-agent-{transport}"

    async def script(call):
        assert "Wiki is empty" in await call("list")
        assert "passed" in await call("lint")
        assert "Created: SCHEMA, MANIFEST" in await call("init")
        assert "already" in await call("init")
        assert "Pages: 0" in await call("status")
        prompt = await call("ingest", source=SOURCE, sourceName="ADR-1.md")
        assert prompt.startswith("WIKI_INGEST_PROMPT\n")
        assert all(part in prompt for part in ("# Wiki Schema", "# Wiki Manifest", SOURCE))
        assert "Created: arch/uploads" in await call("apply_diff", diff=DIFF.replace("\n", "\r\n"))
        assert "[broken_link] arch/uploads" in await call("lint")
        assert "block 1, line 4: the page exists" in await call("apply_diff", True, diff=DIFF)
        stack.pages.set_options(wiki, OptionsChange(auto_resolve=True))
        reply = await call("apply_diff", diff=SECOND)
        assert "Created: Storage\n  Updated: arch/uploads\n  Conflicts auto-resolved (1)" in reply
        assert "The timeout is 60 seconds\n\n> Superseded" in await call(
            "page", slug="arch/uploads"
        )
        assert "not found" in await call("page", True, slug="nothing")
        assert "| Storage | Storage | 1 |" in await call("page", slug="MANIFEST")
        assert (await call("search", query="timeout", limit=99)).startswith(
            "[arch/uploads] Uploads"
        )
        assert re.search(r"arch/uploads +Uploads +\(2 src, \d{4}-\d\d-\d\d\)", await call("list"))
        assert "Pages: 2\n  Total sources: 2\n  Oldest page: 20" in await call("status")
        assert "agent mode" in await call("synthesize")
        assert "index is always current" in await call("reindex", transport == "http")
        assert await call("lint") == "Wiki lint passed: no issues found."
        older = SECOND[SECOND.index("WIKI_DIFF_CONFLICTS") :].replace("2025-06", "2024-06")
        assert "Conflicts pending (1):\n    [c_" in await call("apply_diff", diff=older)
        assert "[conflict] arch/uploads" in await call("lint")

    drive(stack, transport, wiki, tmp_path, script)


@pytest.mark.parametrize("transport", ["http", "stdio"])
def test_local_synthesis_takes_a_wiki_from_empty_to_linted(stack, transport, tmp_path):
    wiki = f"kiro-local-{transport}"
    stack.pages.set_options(wiki, OptionsChange(synthesis="local"))
    write(tmp_path, {"docs/uploads.md": SOURCE})
    by_path = {"source": "docs/uploads.md", "projectPath": str(tmp_path)}
    by_text = {"source": SOURCE, "sourceName": "docs/uploads.md"}

    async def script(call):
        await call("init")
        assert "1 in queue" in await call("ingest", **(by_text if transport == "http" else by_path))
        assert "2 in queue" in await call("ingest", source="Thanks!", sourceName="chat")
        reply = await call("synthesize")
        while "Still queued" in reply:
            reply = await call("synthesize")
        assert "Created: docs/uploads, index" in reply
        assert "Errors:\n    chat: " in reply
        page = await call("page", slug="docs/uploads")
        assert "30 seconds" in page
        assert "## Sources\n\n- docs/uploads.md (" in page
        assert "[docs/uploads]" in await call("search", query="upload timeout")
        assert "docs/uploads  uploads  (1 src" in await call("list")
        assert "Queued sources: 0" in await call("status")
        assert "queue is empty" in await call("synthesize")
        diff = 'WIKI_DIFF_START\n{"page": "index"}\nStart here.\nWIKI_DIFF_END'
        assert "Updated: index" in await call("apply_diff", diff=diff)
        assert "index is always current" in await call("reindex", transport == "http")
        assert await call("lint") == "Wiki lint passed: no issues found."

    drive(stack, transport, wiki, tmp_path, script)


def test_search_gives_five_pages_and_at_most_twenty(stack, tmp_path):
    blocks = (
        f'WIKI_DIFF_START\n{{"page": "p{n}"}}\nA wiki page.\nWIKI_DIFF_END\n' for n in range(22)
    )

    async def script(call):
        await call("init")
        await call("apply_diff", diff="".join(blocks))
        for count, more in [(5, {}), (20, {"limit": 100})]:
            found = await call("search", query="wiki page", **more)
            assert re.findall(r"^\[(.)", found, re.MULTILINE) == ["p"] * count

    drive(stack, "http", "kiro-many", tmp_path, script)


def test_over_http_a_path_is_refused_with_the_command_to_use(stack, tmp_path):
    write(tmp_path, {"a.md": SOURCE})

    async def script(call):
        refusal = await call("ingest", True, source=str(tmp_path / "a.md"))
        assert "`wikifact kirograph ingest FILE --wiki kiro-paths`" in refusal
        assert "`wikifact kirograph reindex" in await call("reindex", True)
        assert "`wikifact mcp --tools kirograph" in await call("list", True, projectPath=".")

    async def unnamed(call):
        assert "?wiki=NAME" in await call("list", True)

    drive(stack, "http", "kiro-paths", tmp_path, script)
    drive(stack, "http", "", tmp_path, unnamed)


def test_a_kirograph_folder_imports_after_init(stack, tmp_path):
    folder = tmp_path / "project" / ".kirograph" / "wiki"
    write(folder, FOLDER)
    write(tmp_path, {"outside.md": "# Outside\n"})
    (folder / "link.md").symlink_to(tmp_path / "outside.md")

    async def script(call):
        await call("init")
        reply = await call("reindex")
        assert reply.startswith("Reindexed 2 wiki page(s)")
        assert "Skipped link.md" in reply
        assert "Pages: 2\n  Total sources: 1" in await call("status")
        assert "One page a service." in await call("ingest", source="Some new text.")
        assert (await call("search", query="bounces")).startswith("[ext/mail] Mail")
        assert await call("lint") == "Wiki lint: 1 issue(s)\n[orphan] Old: no page links to it"
        assert "Reindexed 0 wiki page(s); 4 file(s) unchanged" in await call("reindex")
        diff = 'WIKI_DIFF_START\n{"page": "Old"}\nFrom a diff.\nWIKI_DIFF_END'
        await call("apply_diff", diff=diff)
        write(folder, {"Old.md": "# Old\n\nFrom the folder.\n"})
        assert "In conflict" in await call("reindex")
        assert "From a diff." in await call("page", slug="Old")

    drive(stack, "stdio", "kiro-import", tmp_path / "project", script)


def test_the_commands_do_what_http_refuses(stack, tmp_path):
    write(tmp_path / ".kirograph" / "wiki", FOLDER)
    write(tmp_path, {"a.md": SOURCE})

    def command(*arguments, given=None):
        env = os.environ | {"WIKIFACT_URL": stack.settings.gateway_url()}
        line = [WIKIFACT, "kirograph", *arguments, "--wiki", "kiro-commands"]
        done = subprocess.run(
            line, env=env, cwd=tmp_path, input=given, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    assert "Reindexed 2" in command("reindex")
    assert 'Source name: "a.md"' in command("ingest", "a.md")
    assert "Created: arch/uploads" in command("apply-diff", "-", given=DIFF)
    listed = json.loads(command("list", "--json"))["pages"]
    assert [page["slug"] for page in listed] == ["Old", "arch/uploads", "ext/mail"]
