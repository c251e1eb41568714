"""A bound wiki in a whole stack, under a real MCP client, with a stand-in for GitHub."""

import os
import re
import subprocess
import sys
from pathlib import Path

import anyio

from github_server import REPOSITORY, TOKEN, GitHub
from mcp_rig import connected
from rig import wait_until
from wikifact.domain.inputs import Import
from wikifact.domain.pages import PageListing
from wikifact_evals.scratch import scratch_stack

WIKIFACT = str(Path(sys.executable).with_name("wikifact"))


def test_an_agents_edit_goes_through_a_pull_request_and_comes_back(tmp_path):
    gh, asked = tmp_path / "gh", tmp_path / "asked"
    gh.write_text(f"#!/bin/sh\n: > '{asked}'\necho {TOKEN}\n")
    gh.chmod(0o755)
    env = dict.fromkeys(("WIKIFACT_GITHUB_TOKEN", "GH_TOKEN", "GITHUB_TOKEN"), "") | {
        "PATH": f"{tmp_path}{os.pathsep}{os.environ['PATH']}",
        "WIKIFACT_GITHUB_POLL_SECONDS": "1",
        "WIKIFACT_LOG_LEVEL": "DEBUG",
    }
    with GitHub() as github, scratch_stack({**env, "WIKIFACT_GITHUB_API_URL": github.url}) as stack:
        url, token = stack.settings.gateway_url(), stack.settings.gateway().token

        def command(*arguments, status=0):
            line = [WIKIFACT, "pages", *map(str, arguments)]
            given = {"WIKIFACT_URL": url, "WIKIFACT_WIKI": "w", "WIKIFACT_HOME": str(tmp_path)}
            given |= {
                "WIKIFACT_TOKEN": token,
                "PYTHONPATH": os.getenv("PYTHONPATH", ""),
            }
            done = subprocess.run(line, env=given, capture_output=True, text=True)
            assert done.returncode == status, done.stderr
            return done.stdout + done.stderr

        async def propose(content):
            async with connected(stack.settings.gateway(), "/mcp/pages") as client:
                changes = [{"slug": "pool", "content": content}]
                given = {"wiki": "w", "summary": "Describe the pool", "changes": changes}
                return (await client.call_tool("propose_edit", given)).content[0].text

        facts = Import(facts=[{"text": "The pool has 8 slots."}])
        [fact] = stack.import_facts("w", facts, wait=120).fact_ids
        assert "bound to no repository" in command("sync", status=1)
        assert not asked.exists()

        github.push({"pages/home.md": "# Home\n"})
        assert "created 1" in command("bind", REPOSITORY)
        github.merge(1)
        said = anyio.run(propose, f"# Pool\n\n{{{{fact:{fact}}}}} [[home]]\n")
        assert said.startswith("proposed")
        number = int(re.search(r"/pull/(\d+) from agent-edit/pool-", said)[1])
        github.merge(number)
        wait_until(lambda: len(stack.pages.listing("w", PageListing()).pages) == 2)

        command("export", tmp_path / "vault", "--index")
        for path, data in github.files().items():
            assert (tmp_path / "vault" / path.removeprefix("pages/")).read_bytes() == data
        assert "bound: false" in command("unbind")
        logs = [path.read_text() for path in stack.settings.home.rglob("*.log")]
        assert logs
        assert TOKEN not in "".join(logs)
    assert "Pages: 2. Errors: 0." in command("check", tmp_path / "vault")
