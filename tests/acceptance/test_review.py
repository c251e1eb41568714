"""Questions and answers through an MCP client and the command line, on a running stack."""

import json
import os
import pty
import re
import subprocess
from itertools import count

import pytest

from mcp_rig import WIKIFACT, call, session
from rig import quote, said
from wikifact.domain.inputs import Submission
from wikifact.domain.verification import Finding, Findings

_wikis = count()
OLD, NEW = "The mailer listens on port 2525.", "The mailer listens on port 4650."


@pytest.fixture
def wiki():
    return f"review-{next(_wikis)}"


def submit(stack, wiki, claim, piece, **more):
    return stack.submit(wiki, Submission(claim=claim, evidence=[piece], **more), wait=120)


def active(stack, wiki):
    return [fact.text for fact in stack.all_facts(wiki) if fact.status == "active"]


@pytest.fixture
def changed(stack, wiki):
    """A fact whose line now reads otherwise."""
    [fact_id] = submit(stack, wiki, OLD, quote("MAILER_PORT = 2525", checked=True)).fact_ids
    now = {"ref": "config/settings.py:3", "lines": "MAILER_PORT = 4650"}
    finding = Finding(fact_id=fact_id, position=0, found="changed", **now)
    stack.verify(wiki, Findings(findings=[finding]), wait=120)
    return fact_id


def environment(stack):
    return {"WIKIFACT_HOME": str(stack.settings.home), "PYTHONPATH": os.getenv("PYTHONPATH", "")}


def review(stack, wiki, *arguments, stdin=b""):
    command = [WIKIFACT, "review", "--wiki", wiki, *arguments]
    return subprocess.run(command, input=stdin, env=environment(stack), capture_output=True)


def over_mcp(stack, script):
    session(stack.settings.gateway(), script)


def test_a_reply_carries_its_question_and_the_answer_shows_what_was_replaced(stack, wiki):
    submit(stack, wiki, OLD, quote("MAILER_PORT = 2525", checked=True))

    async def script(client):
        rival = quote("if live:\n    MAILER_PORT = 4650", "deploy.py:7", checked=True)
        reply = await call(client, "submit", wiki=wiki, claim=NEW, evidence=[rival])
        assert "answer with review" in reply, reply
        [question] = re.findall(r"^\[(q_\w+)\] relation", reply, re.MULTILINE)
        assert "\n    |     MAILER_PORT = 4650\n" in reply
        assert "active: question open with" in await call(client, "search", wiki=wiki, query="port")

        wrong = [{"question": question, "choice": "yes"}]
        assert "replaces, both" in await call(client, "review", True, wiki=wiki, answers=wrong)
        answers = json.dumps([{"question": question, "choice": "Replaces"}])
        reply = await call(client, "review", wiki=wiki, answers=answers)
        assert f'said "{OLD}", and now says "{NEW}"' in reply
        assert reply.endswith("No questions are open.")

    over_mcp(stack, script)
    assert active(stack, wiki) == [NEW]


def test_an_agent_is_not_offered_its_own_unproven_claim(stack, wiki):
    [fact_id] = submit(stack, wiki, OLD, quote("MAILER_PORT = 2525", checked=True)).fact_ids

    async def script(client):
        mine = {"wiki": wiki, "conversation": "mine"}
        reply = await call(
            client, "submit", claim=NEW, evidence=[said(NEW)], corrects=fact_id, **mine
        )
        assert "Another reader will decide" in reply
        assert "open to you. On your own claims, 2 await" in await call(client, "review", **mine)
        assert "Open questions: 2, of which 2 shown." in await call(client, "review", wiki=wiki)
        hits = await call(client, "search", wiki=wiki, query="mailer port 4650")
        assert re.search(r"4650\. \(0\.\d\d unverified", hits)

        by_reference = [{"kind": "file", "ref": "config.py:3"}]
        refusal = await call(client, "submit", True, claim=NEW, evidence=by_reference, **mine)
        assert "the gateway reads no files" in refusal

    over_mcp(stack, script)
    assert active(stack, wiki) == [OLD]


def test_the_command_takes_and_prints_json_and_exports_what_was_answered(stack, wiki, changed):
    [question] = json.loads(review(stack, wiki, "--path", "config").stdout)["questions"]
    assert (question["kind"], question["fact_ids"]) == ("changed", [changed])
    assert "-MAILER_PORT = 2525\n+MAILER_PORT = 4650" in question["diff"]
    assert b"not JSON" in review(stack, wiki, stdin=b"holds").stderr

    answers = [{"question": question["id"], "choice": "reword", "text": NEW}]
    done = json.loads(review(stack, wiki, stdin=json.dumps(answers).encode("utf-8-sig")).stdout)
    assert done["request"]["changes"] == [{"fact_id": changed, "before": OLD, "after": NEW}]
    assert (done["questions"], active(stack, wiki)) == ([], [NEW])

    case = json.loads(review(stack, wiki, "--export").stdout)
    assert (case["claim"], case["label"]) == (OLD, "false")


def review_at_a_terminal(stack, wiki, typed, *options):
    typed_at, terminal = pty.openpty()
    os.write(typed_at, typed)
    command = [WIKIFACT, "review", "--wiki", wiki, *options]
    subprocess.run(command, stdin=terminal, stdout=terminal, env=environment(stack), check=True)
    os.close(terminal)
    screen = b""
    while b"No questions are open." not in screen:
        screen += os.read(typed_at, 4096)
    os.close(typed_at)
    return screen


def test_at_a_terminal_the_claim_of_a_relation_can_be_called_wrong(stack, wiki):
    [fact] = submit(stack, wiki, OLD, quote("MAILER_PORT = 2525", checked=True)).fact_ids
    claim, _ = submit(stack, wiki, NEW, said(NEW)).fact_ids
    review_at_a_terminal(stack, wiki, b"wrong\n", "--kind", "relation")
    assert [stack.fact(wiki, one).status for one in (fact, claim)] == ["active", "retired"]


def test_at_a_terminal_the_command_asks_one_question_at_a_time(stack, wiki, changed):
    screen = review_at_a_terminal(stack, wiki, b"maybe\nf\n")
    assert b"+MAILER_PORT = 4650" in screen
    assert b"Type one of these" in screen
    assert stack.fact(wiki, changed).status == "retired"
