"""The loop through real MCP clients and the command line, on a running stack."""

import json
import os
import subprocess
import sys
from datetime import UTC, datetime

import jsonschema
import pytest

from mcp_rig import WIKIFACT, call, over_stdio, session
from rig import quote, said
from wikifact.domain.inputs import Import
from wikifact_evals.scratch import free_port


@pytest.fixture
def url(stack):
    return stack.settings.gateway_url()


@pytest.mark.parametrize("way", ["http", "legacy", "stdio"])
def test_search_submit_judge_correct(stack, url, way):
    async def script(client):
        async def submit(claim, evidence):
            text = await call(client, "submit", wiki=way, claim=claim, evidence=[evidence])
            while text.split()[1] in ("queued", "judging"):
                text = await call(client, "get_request", wiki=way, id=text.split()[0])
            return text.partition("] ")[2]

        async def search(**more):
            return await call(client, "search", wiki=way, query="gateway port", **more)

        assert "no wiki named" in await search()
        old = quote("port = 7777", "gateway/config.py:3")
        created = await submit("the gateway listens on port 7777", old)
        assert created.startswith("created")
        paraphrase = "Port 7777 is where the gateway accepts connections"
        assert (await submit(paraphrase, said(paraphrase))).startswith("confirmed")
        new = quote("port = 9000", "gateway/config.py:3")
        assert (await submit("the gateway listens on port 9000", new)).startswith("corrected")
        console = quote("port = 8501", "console/config.py:2")
        assert (await submit("the console listens on port 8501", console)).startswith("created")
        belief = await submit("I think the gateway listens on port 1234", new)
        assert belief.startswith("rejected: this is a belief")

        fact_id, today = created.split()[1].rstrip(":"), f"{datetime.now(UTC):%Y-%m-%d}"
        first, *_ = (await search()).splitlines()
        assert first.startswith(f"[{fact_id}] the gateway listens on port 9000 (0.")
        assert first.endswith(f" active | gateway/config.py:3 | seen {today})")
        assert "port 7777" not in await search()
        assert "the gateway listens on port 7777" in await search(history=True)
        assert "port = 9000" in await call(client, "get_fact", wiki=way, id=fact_id)

    server = over_stdio(url) if way == "stdio" else stack.settings.gateway()
    session(server, script, **({"mode": "legacy"} if way == "legacy" else {}))


def test_the_tool_list_is_small_typed_and_marks_what_only_reads(stack):
    tools = session(stack.settings.gateway(), lambda client: client.list_tools()).tools
    listed = [tool.model_dump(mode="json", by_alias=True, exclude_none=True) for tool in tools]
    assert len(json.dumps({"tools": listed})) <= 5000
    read_only = {tool.name for tool in tools if tool.annotations.read_only_hint}
    assert read_only == {"search", "get_fact", "get_request"}

    def assert_typed(schema):
        assert isinstance(schema["type"], str)
        for inner in [*schema.get("properties", {}).values(), *filter(None, [schema.get("items")])]:
            assert_typed(inner)

    for tool in tools:
        jsonschema.Draft202012Validator.check_schema(tool.input_schema)
        assert_typed(tool.input_schema)


def test_five_one_line_hits_fit_in_1200_characters(stack):
    evidence = quote("x", "services/" + "deeply/nested/" * 9 + "settings.py:120")
    line = "The settlement worker in region {} retries a declined transfer three times a day."
    facts = [{"text": line.format(n), "evidence": evidence} for n in range(9)]
    stack.import_facts("sizes", Import(facts=facts), wait=120)
    text = session(
        stack.settings.gateway(), lambda c: call(c, "search", wiki="sizes", query="settlement")
    )
    assert len(text.splitlines()) == 5
    assert len(text) <= 1200


def test_a_loose_client_is_understood_and_a_misspelling_is_named(stack):
    async def script(client):
        claim = "Billing uses Postgres."
        loose = {"evidence": json.dumps([said(claim)]), "rests_on": "[]", "corrects": None}
        await call(client, "submit", wiki="Loose", claim=claim, **loose)
        await call(client, "search", wiki="loose", query="billing", limit="3", history="false")
        return await call(client, "submit", True, wiki="loose", claim=claim, evidnce=[])

    assert (
        session(stack.settings.gateway(), script)
        == "unknown argument evidnce (did you mean evidence?)"
    )


def test_stdio_answers_before_any_service_is_up_and_says_how_to_start_one():
    async def script(client):
        assert (await client.list_tools()).tools
        return await call(client, "search", True, wiki="w", query="anything")

    assert "wikifact up" in session(over_stdio(f"http://127.0.0.1:{free_port()}"), script)


def test_stdio_holds_only_protocol_messages_when_an_import_prints(tmp_path):
    (tmp_path / "sitecustomize.py").write_text(
        "import os, sys\n"
        "def noisy(event, details):\n"
        "    if event == 'import' and details[0] == 'pydantic_core':\n"
        "        os.write(1, b'native noise\\n')\n"
        "sys.addaudithook(noisy)\n"
    )
    hello = {"protocolVersion": "2025-11-25", "capabilities": {}}
    hello["clientInfo"] = {"name": "test", "version": "1"}
    message = {"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello}
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    env = os.environ | {"PYTHONPATH": str(tmp_path)}
    with subprocess.Popen([WIKIFACT, "mcp"], env=env, text=True, **pipes) as server:
        print(json.dumps(message), file=server.stdin, flush=True)
        first = server.stdout.readline()
        rest, errors = server.communicate()

    assert json.loads(first)["result"]["serverInfo"]["name"] == "wikifact"
    assert (rest, "native noise" in errors) == ("", True)


def test_the_command_line_submits_searches_and_shows(url, tmp_path):
    def run(*arguments):
        command = [WIKIFACT, *arguments, "--wiki", "cli"]
        env = os.environ | {"WIKIFACT_URL": url}
        return subprocess.run(command, env=env, cwd=tmp_path, capture_output=True, text=True)

    filed = run("submit", "The pool has 4 slots.", "--ref=pool.py:1", "--quote=slots = 4", "--json")
    [fact_id] = json.loads(filed.stdout)["fact_ids"]
    assert json.loads(run("search", "pool", "slots", "--json").stdout)["hits"][0]["id"] == fact_id
    assert "evidence (file pool.py:1" in run("show", fact_id).stdout
    assert json.loads(run("cleanup", "--json").stdout)["status"] == "done"
    missing = run("show", "f_000000000000")
    assert (missing.returncode, missing.stderr.count("\n")) == (1, 1)
    assert "unknown" in missing.stderr


def test_the_command_line_starts_without_a_model_library():
    heavy = "{'torch', 'onnxruntime', 'sentence_transformers', 'anthropic', 'psycopg', 'numpy'}"
    code = (
        f"import sys, wikifact_cli.commands as c; c.build_app(); print({heavy} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
