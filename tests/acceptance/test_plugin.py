"""The plugin in the real Claude Code, with a scripted model and a running stack."""

import json
import os
import subprocess
from pathlib import Path

import pytest

from agent_api import AgentApi, call, claude
from rig import quote, wait_until
from wikifact.domain.inputs import Import, Search
from wikifact_cli.commands import connect
from wikifact_evals.scratch import free_port

ROOT = Path(__file__).parents[2]
SUBMIT = "mcp__plugin_wikifact_wikifact__submit"
REVIEW = "mcp__plugin_wikifact_wikifact__review"
INGEST = "mcp__plugin_wikifact_wikifact__ingest"
ASKED = "Before you finish"
CLAIM = "The checkout service's request timeout is 30 seconds."
LINE = "CHECKOUT_REQUEST_TIMEOUT_SECONDS = 30"


class Desk:
    """A user's home with one repository in it."""

    def __init__(self, home):
        self.home, self.repo = home, home / "shop"
        self.wiki = f"acme-{home.name}"
        self.repo.mkdir()
        for number in range(5):
            (self.repo / f"part{number}.py").write_text(f"{LINE}\n")
        self.git("init", "--initial-branch=main")
        self.git("remote", "add", "origin", f"git@example.com:acme/{home.name}.git")
        self.git("add", ".")
        self.git("commit", "-m", "Start")
        self.work = [call("Read", file_path=str(path)) for path in self.repo.glob("*.py")]

    def git(self, *arguments):
        who = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
        env = {"HOME": str(self.home), "PATH": "/usr/local/bin:/usr/bin:/bin"}
        command = ["git", "-C", self.repo, *who, *arguments]
        return subprocess.check_output(command, env=env, text=True).strip()

    def run(self, url, script, prompt, *arguments, plugin=True, **env):
        env = {
            "WIKIFACT_URL": url,
            "WIKIFACT_HOME": os.environ["WIKIFACT_HOME"],
            "PYTHONPATH": os.getenv("PYTHONPATH", ""),
            # A busy test machine must not look like a wiki that hangs.
            "WIKIFACT_HOOK_WAIT_SECONDS": "8",
            "CLAUDE_CODE_MCP_STARTUP_WAIT_MS": "60000",
            "MCP_CONNECT_TIMEOUT_MS": "60000",
            **env,
        }
        arguments += ("--plugin-dir", ROOT / "plugin") if plugin else ()
        arguments += ("--permission-mode", "default", "--output-format", "stream-json", "--verbose")
        with AgentApi(script) as api:
            output = claude(self.home, "-p", prompt, *arguments, api=api, cwd=self.repo, env=env)
        self.events = [json.loads(line) for line in output.splitlines()]
        self.result = [event for event in self.events if event["type"] == "result"][-1]
        return api

    def submit(self, tool=SUBMIT):
        evidence = json.dumps([quote(LINE, ref="part0.py:1")])
        return call(tool, wiki=self.wiki, claim=CLAIM, evidence=evidence)


@pytest.fixture
def desk(tmp_path_factory):
    return Desk(tmp_path_factory.mktemp("desk"))


@pytest.fixture
def url(stack):
    return stack.settings.gateway_url()


def stamps(stack, wiki, count):
    facts = wait_until(lambda: len(found := list(stack.all_facts(wiki))) >= count and found)
    evidence = [piece for fact in facts for piece in stack.fact(wiki, fact.id).evidence]
    return {(piece.kind, piece.repo, piece.branch, piece.commit) for piece in evidence}


@pytest.mark.parametrize("folder", [".", "plugin"])
def test_claude_code_validates_the_marketplace_and_the_plugin(tmp_path, folder):
    assert "Validation passed" in claude(tmp_path, "plugin", "validate", "--strict", ROOT / folder)


def test_the_agent_and_its_subagent_are_briefed_and_each_held_once(desk, stack, url):
    facts = [{"text": CLAIM}, {"text": "Invoices are rendered as PDF files by Typst."}]
    imported = stack.import_facts(desk.wiki, Import(facts=facts), wait=120)
    prompt = "MAIN: what is the checkout service's request timeout? No, we use pnpm, never npm."
    assert stack.search(desk.wiki, Search(q=prompt, log=False)).hits[0].relevant
    delegate = call("Agent", description="Look", prompt="HELP", subagent_type="general-purpose")
    script = {
        "MAIN": [[*desk.work, delegate], "The answer."],
        "HELP": [desk.work, "A draft report.", "The full report."],
    }
    api = desk.run(url, script, prompt)

    for agent in script:
        assert api.seen(agent, 0).count(f'Pass wiki="{desk.wiki}"') == 1
        assert SUBMIT in [tool["name"] for tool in api.requests[agent][0]["tools"]]
        assert api.seen(agent).count(ASKED) == 1
    assert api.seen("MAIN").count(f"[{imported.fact_ids[0]}] {CLAIM} (") == 1
    assert "Typst" not in api.seen("MAIN")
    assert api.seen("MAIN").index("The full report.") < api.seen("MAIN").index(ASKED)
    assert desk.result["result"] == "The answer."
    assert json.dumps(desk.events).count("WikiFact found 1 correction") == 1
    logs, commit = (stack.settings.home / "hooks"), desk.git("rev-parse", "--short", "HEAD")
    assert wait_until(lambda: any(commit in log.read_text() for log in logs.glob("*.log")), 120)

    again = {"MAIN": [desk.work, "Another answer."]}
    api = desk.run(url, again, prompt, "--resume", desk.result["session_id"])
    assert len(api.requests["MAIN"]) == 2
    for once in (ASKED, "Pass wiki=", f"[{imported.fact_ids[0]}]"):
        assert api.seen("MAIN").count(once) == 1


def test_facts_about_a_file_and_an_error_reach_the_model_once(desk, stack, url):
    pitfalls = [
        "Finance signs off every change here, since auditors sample it each quarter.",
        "Mobile apps hard-code this number, and old versions stay around for years.",
        "Translators copy this wording into their glossary by hand every spring.",
        "Marketing screenshots show it, so tell the design team beforehand.",
    ]
    deciding = "The bank hangs up after 35 seconds, so waiting longer charges cards twice."
    failure = "ModuleNotFoundError: No module named 'shop_pb2'"
    remedy, searched = "Generate the stubs first.", "Penguins guard the warehouse at night."
    twice = [quote(LINE, ref="part0.py:1"), quote(LINE, ref="part1.py:1")]
    facts = [{"text": text, "evidence": twice} for text in (CLAIM, pitfalls[0])]
    facts += [{"text": text, "scope": ["part2.py"]} for text in (*pitfalls[1:], deciding)]
    facts += [{"text": remedy, "evidence": [quote(failure, ref="pytest", kind="command")]}]
    facts += [{"text": searched, "scope": ["part3.py"]}]
    stack.import_facts(desk.wiki, Import(facts=facts), wait=120)
    wait_until(lambda: stack.search(desk.wiki, Search(q="arctic birds", log=False)).hits)
    search = call("mcp__plugin_wikifact_wikifact__search", wiki=desk.wiki, query="penguins")
    failing = call("Bash", command="python -c 'import shop_pb2'")
    script = {"MAIN": [[search], desk.work, [failing], [*desk.work, failing], "The answer."]}
    prompt = "MAIN: slow payments get billed double"
    allowed = ("--allowedTools", "Bash,mcp__plugin_wikifact_wikifact")
    api = desk.run(url, script, prompt, *allowed, WIKIFACT_HOOK_WORK_CALLS="0")

    assert deciding not in api.seen("MAIN", 1)
    assert "instructions):\n[f_" in api.seen("MAIN", 2)
    assert remedy not in api.seen("MAIN", 2)
    seen = api.seen("MAIN")
    assert [seen.count(text) for text in (pitfalls[0], deciding, remedy, searched)] == [1] * 4
    # The prompt, read from the transcript, put the deciding fact first of four.
    others = [seen.index(text) for text in pitfalls[1:] if text in seen]
    assert len(others) == 2
    assert seen.index(deciding) < min(others)
    assert CLAIM not in seen


def test_evidence_is_stamped_and_an_agent_that_sent_some_is_not_held(desk, stack, url):
    desk.git("switch", "--create", "faster-checkout")
    text = "# Shop\n\nThe shop's invoices are archived in the ledger database every night.\n"
    ingest = call(INGEST, wiki=desk.wiki, name="README.md", text=text)
    script = {"MAIN": [desk.work, [desk.submit(), ingest], "The answer."]}
    api = desk.run(
        url, script, "MAIN: look around", "--allowedTools", "mcp__plugin_wikifact_wikifact"
    )

    repo, commit = f"acme/{desk.home.name}", desk.git("rev-parse", "HEAD")
    assert stamps(stack, desk.wiki, 2) == {
        ("file", repo, "main", commit),
        # The checkout has no such file, so the text is on no branch.
        ("document", repo, None, None),
    }
    assert ASKED not in api.seen("MAIN")


def test_lines_are_cited_by_reference_and_an_invented_quote_is_turned_back(desk, stack, url):
    def submit(**piece):
        evidence = [{"kind": "file", "ref": "part0.py:1", **piece}]
        return [call(SUBMIT, wiki=desk.wiki, claim=CLAIM, evidence=evidence)]

    script = {"MAIN": [submit(text=LINE.replace("30", "45")), submit(), "The answer."]}
    api = desk.run(url, script, "MAIN: look around", "--allowedTools", SUBMIT)

    assert "the quote is not in part0.py" in api.seen("MAIN", 1)
    [fact] = wait_until(lambda: list(stack.all_facts(desk.wiki)))
    [piece] = stack.fact(desk.wiki, fact.id).evidence
    assert (piece.text, piece.checked, piece.symbol) == (LINE, True, LINE.split()[0])


def test_the_shell_and_the_hook_agree_on_the_conversation_and_the_review_skill_has_its_own(
    desk, url
):
    code = "from wikifact_cli.conversation import current; print('id', current())"
    review = [call(REVIEW, wiki=desk.wiki)]
    script = {
        "fresh reader": [review, "No questions."],
        "MAIN": [
            [call("Bash", command=f'python -c "{code}"'), *review],
            [call("Skill", skill="wikifact:review")],
            "The answer.",
        ],
    }
    api = desk.run(url, script, "MAIN: go", "--allowedTools", "Bash,Skill", "--include-hook-events")

    ran = [event for event in desk.events if event.get("subtype") == "hook_response"]
    outputs = [json.loads(e["output"]) for e in ran if e["hook_event"] == "PreToolUse"]
    main, reader = (o["hookSpecificOutput"]["updatedInput"]["conversation"] for o in outputs)
    assert f"id {main.partition('.')[0]}" in api.seen("MAIN", 1)
    assert reader != main
    assert "MAIN" not in api.seen("fresh reader")


def test_compaction_is_not_held_and_brings_the_instruction_back(desk, url):
    script = {"MAIN": [desk.work, "The answer."]}
    desk.run(url, script, "MAIN: look around", WIKIFACT_HOOK_WORK_CALLS="0")
    resume = ["--resume", desk.result["session_id"], "--include-hook-events"]
    api = desk.run(url, {"MAIN": ["<summary>It read five files.</summary>"]}, "/compact", *resume)

    ran = [event for event in desk.events if event.get("subtype") == "hook_response"]
    outputs = {event["hook_name"]: event["output"] for event in ran}
    assert "Call search" in outputs.pop("SessionStart:compact")
    assert not any(outputs.values())
    assert len(api.requests["MAIN"]) == 1


def test_stamping_grants_no_permission(desk, stack, url):
    desk.run(url, {"MAIN": [[desk.submit()], "The answer."]}, "MAIN: look around")

    (denied,) = desk.result["permission_denials"]
    assert denied["tool_input"]["evidence"][0]["branch"] == "main"
    assert desk.wiki not in [wiki.name for wiki in stack.wikis().wikis]


def test_the_configuration_from_connect_works_without_the_plugin(desk, stack, url, capsys):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("WIKIFACT_URL", url)
        connect.connect(connect.Program.CLAUDE, as_json=True)
    config = json.loads(capsys.readouterr().out)
    tool = "mcp__wikifact__submit"
    arguments = ["--allowedTools", tool, "--settings", json.dumps({"hooks": config.pop("hooks")})]
    arguments += ["--mcp-config", json.dumps(config)]
    script = {"MAIN": [desk.work, "The answer.", [desk.submit(tool)], "The answer again."]}
    api = desk.run("", script, "MAIN: look", *arguments, plugin=False, PATH="/usr/bin:/bin")

    assert api.seen("MAIN").count(ASKED) == 1
    assert desk.result["result"] == "The answer again."
    assert [branch for _, _, branch, _ in stamps(stack, desk.wiki, 1)] == ["main"]


@pytest.mark.parametrize("env", [{}, {"PATH": "/usr/bin:/bin"}], ids=["down", "not-installed"])
def test_the_installed_plugin_stays_out_of_the_way_without_a_wiki(desk, env):
    claude(desk.home, "plugin", "marketplace", "add", ROOT)
    claude(desk.home, "plugin", "install", "wikifact@wikifact")
    script = {"MAIN": [desk.work, "The answer."]}
    url = f"http://127.0.0.1:{free_port()}"
    api = desk.run(url, script, "MAIN: look around", "--include-hook-events", plugin=False, **env)

    ran = [event for event in desk.events if event.get("subtype") == "hook_response"]
    expected = ["SessionStart", "UserPromptSubmit", *["PostToolUse"] * 5, "Stop"]
    assert [event["hook_event"] for event in ran] == expected
    assert {(event["exit_code"], event["output"]) for event in ran} == {(0, "")}
    assert len(api.requests["MAIN"]) == 2
    start = next(event for event in desk.events if event.get("subtype") == "init")
    assert {
        f"wikifact:{skill}" for skill in ("setup", "survey", "ingest", "query", "learn", "review")
    } <= set(start["slash_commands"])
