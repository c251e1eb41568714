"""Claims that cite a real repository, sent by the CLI, over stdio and through the hook."""

import copy
import json
import os
import re
import subprocess
import sys

import anyio
import mcp
import pytest
from mcp.client.stdio import StdioServerParameters

from checkout_rig import Place
from rig import quote, wait_until
from wikifact.domain.inputs import Submission
from wikifact_cli import submission

WIKIFACT = [sys.executable, "-m", "wikifact_cli"]
CONFIG = "HOST = 'mail'\n\nMAILER_PORT = 2525\n"
OLD, NEW = "The mailer listens on port 2525.", "The mailer listens on port 4650."
CITED = [{"kind": "file", "ref": "config.py:3"}]


class Project(Place):
    def __init__(self, stack, root, wiki):
        super().__init__(root)
        self.stack, self.wiki = stack, wiki
        self.env = os.environ | {"WIKIFACT_URL": stack.settings.gateway_url()}
        self.env |= {"WIKIFACT_WIKI": wiki, "WIKIFACT_HOOK_WAIT_SECONDS": "8"}
        self.git("init", "-b", "main")
        self.commit({"src/config.py": CONFIG})

    def run(self, *arguments, given=""):
        where = {"cwd": self.root / "src", "env": self.env}
        command = [*WIKIFACT, *arguments]
        return subprocess.run(command, input=given, capture_output=True, text=True, **where)

    def by_cli(self, claim):
        done = self.run("submit", claim, "--ref", "config.py:3")
        assert done.returncode == 0, done.stderr

    def by_stdio(self, claim, evidence=CITED):
        return self.call("submit", claim=claim, evidence=evidence)

    def call(self, tool, **given):
        program, *arguments = [*WIKIFACT, "mcp"]
        server = StdioServerParameters(
            command=program, args=arguments, env=self.env, cwd=self.root / "src"
        )

        async def calling():
            async with mcp.Client(server) as client:
                return await client.call_tool(tool, {"wiki": self.wiki, **given})

        return anyio.run(calling)

    def by_hook(self, claim):
        given = {"wiki": self.wiki, "claim": claim, "evidence": CITED}
        event = {"hook_event_name": "PreToolUse", "tool_name": "mcp__wikifact__submit"}
        event |= {"session_id": "one", "cwd": str(self.root / "src"), "tool_input": given}
        reply = json.loads(self.run("hook", "claude", given=json.dumps(event)).stdout)
        updated = reply["hookSpecificOutput"]["updatedInput"]
        self.stack.submit(updated.pop("wiki"), Submission(**updated), 120)

    def cloned(self, name, *options):
        clone = copy.copy(self)
        clone.root = self.root.with_name(name)
        self.git("clone", *options, self.root.as_uri(), clone.root)
        return clone

    def facts(self):
        return [(fact.text, fact.status) for fact in self.stack.all_facts(self.wiki)]


@pytest.fixture
def project(stack, tmp_path):
    return Project(stack, tmp_path / "shop", f"{tmp_path.parent.name}-{tmp_path.name}")


@pytest.mark.parametrize("caller", ["by_cli", "by_stdio", "by_hook"])
def test_an_edited_line_corrects_its_fact_in_place(project, caller):
    submit = getattr(project, caller)
    submit(OLD)
    wait_until(lambda: project.facts() == [(OLD, "active")], seconds=120)
    project.commit({"src/config.py": CONFIG.replace("2525", "4650")})
    submit(NEW)
    wait_until(lambda: project.facts() == [(NEW, "active")], seconds=120)
    [live] = [found for found in project.stack.quotes(project.wiki) if not found.past]
    assert (live.ref, live.symbol, live.checked) == ("src/config.py:3", "MAILER_PORT", True)


def test_a_feature_branch_a_shallow_ci_clone_and_a_squash_merge(project):
    def active():
        return [text for text, status in project.facts() if status == "active"]

    def run(place, *arguments, **more):
        done = place.run(*arguments, **more)
        assert done.returncode == 0, done.stderr
        return done.stdout

    project.by_cli(OLD)
    dev = project.cloned("dev")
    dev.git("switch", "-c", "feature")
    dev.commit({"src/config.py": CONFIG.replace("2525", "4650")})
    dev.by_cli(NEW)
    dev.git("push", "origin", "feature")
    prompt = {"hook_event_name": "UserPromptSubmit", "prompt": "Which port does the mailer use?"}
    event = json.dumps(prompt | {"session_id": dev.wiki, "cwd": str(dev.root)})
    for shown in (
        run(dev, "search", "mailer port"),
        dev.call("search", query="mailer port").content[0].text,
        json.loads(run(dev, "hook", "claude", given=event))["hookSpecificOutput"][
            "additionalContext"
        ],
    ):
        assert re.search(f"{OLD}.* active .*differs in your working tree", shown)
        assert re.search(f"{NEW}.* waiting for feature .*stands in your working tree", shown)

    ci = project.cloned("ci", "--depth=1", "-b", "feature")
    assert "cannot see the default branch" in run(ci, "verify", "..")
    assert active() == [OLD]
    [line] = run(project, "search", "mailer port").splitlines()
    assert re.search(rf"{OLD} \(0.\d\d active \| src/config.py:3 \| checked [\d-]+\)$", line)

    project.git("merge", "--squash", "feature")
    project.commit({})
    project.git("branch", "-D", "feature")
    run(project.cloned("ci-main", "--depth=1"), "verify", "..")
    assert active() == [NEW]
    # It has not fetched, so its main still has the old port.
    run(dev, "verify", "..")
    assert [fact for fact in project.facts() if fact[1] != "retired"] == [(NEW, "active")]


def test_an_invented_quote_is_refused_before_anything_is_sent(project):
    done = project.run("submit", NEW, "--ref", "config.py:3", "--quote", "MAILER_PORT = 4650")
    assert (done.returncode, "not in src/config.py" in done.stderr) == (1, True)
    result = project.by_stdio(NEW, [quote("MAILER_PORT = 4650", "config.py:3")])
    assert (result.is_error, "not in src/config.py" in result.content[0].text) == (True, True)
    assert project.wiki not in [wiki.name for wiki in project.stack.wikis().wikis]


def test_a_claim_from_another_folder_doubts_nothing_here(project, tmp_path):
    first = Submission(claim=OLD, evidence=[quote("MAILER_PORT = 2525", "src/config.py:3")])
    [fact] = project.stack.submit(project.wiki, first, 120).fact_ids
    other = Place(tmp_path / "other")
    other.write({"mail.py": "MAILER_RETRIES = 5\n"})
    given = {"claim": "The mailer retries 5 times.", "evidence": [{"ref": "mail.py:1"}]}
    for _ in range(2):
        assert submission.submit(project.stack, project.wiki, other.root, given, 120).fact_ids
        # Nor does a re-check that cannot run, as before a first commit, stop the claim.
        other.git("init")
    assert project.stack.fact(project.wiki, fact).status == "active"


def test_an_agent_draws_a_claim_from_a_skipped_passage_without_sending_the_text(project):
    code = "```python\ndef configure(mailer):\n    mailer.port = 2525\n```\n"
    project.commit({"NOTES.md": f"# Mailer\n\n{code}"})
    assert "no claim cites lines 4-5" in project.call("ingest", name="NOTES.md").content[0].text

    given = {"wiki": project.wiki, "name": "NOTES.md", "claims": [{"claim": OLD, "lines": "4-5"}]}
    event = {"hook_event_name": "PreToolUse", "tool_name": "mcp__wikifact__ingest"}
    event |= {"session_id": "one", "cwd": str(project.root), "tool_input": given}
    reply = json.loads(project.run("hook", "claude", given=json.dumps(event)).stdout)
    updated = reply["hookSpecificOutput"]["updatedInput"]
    assert (updated["checked"], bool(updated["conversation"])) == (True, True)
    assert not project.call("ingest", **updated).is_error
    assert [text for text, _ in wait_until(project.facts)] == [OLD]
