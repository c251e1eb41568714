"""The hooks as an agent program calls them, with real git and a stand-in for the gateway."""

import io
import json
import os
import subprocess
import sys
import threading
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import TypeAdapter

from rig import quote, said
from wikifact import render
from wikifact.domain.evidence import Evidence
from wikifact.domain.ids import WikiName
from wikifact.domain.inputs import Search, Submission
from wikifact.domain.views import Hit
from wikifact.safety.echoes import without_echoes
from wikifact.settings import Settings
from wikifact_cli import hooks
from wikifact_cli.hooks import environment, facts, stamps, state, verifier
from wikifact_cli.hooks.project import wiki_name
from wikifact_evals.scratch import free_port

SUBMIT = "mcp__plugin_wikifact_wikifact__submit"
PROMPT = "How long is the checkout timeout?"
SUBAGENT = {"agent_id": "a1b2c3", "agent_type": "general-purpose"}


def hit(number=1, **changes):
    fields = {
        "id": f"f_{number:012}",
        "text": f"Fact number {number} holds.",
        "status": "active",
        "confidence": 0.9,
        "version": 1,
        "reason": None,
        "source": "config.py:3",
        "checked_at": datetime(2026, 3, 1, tzinfo=UTC),
        "replaced_by": None,
        "score": 1,
        "relevant": True,
    }
    return Hit(**fields | changes).model_dump(mode="json")


class Gateway(BaseHTTPRequestHandler):
    def do_GET(self):
        server = self.server
        server.asked.append(self)
        server.may_answer.wait()
        self.send_response(server.status)
        self.send_header("location", "/elsewhere")
        self.end_headers()
        body = {"wikis": [{"name": "acme-shop"}], "hits": server.hits}
        self.wfile.write(server.body or json.dumps(body).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def gateway(monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Gateway) as server:
        server.asked, server.hits, server.status, server.body = [], [], 200, None
        server.may_answer = threading.Event()
        server.may_answer.set()
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("WIKIFACT_URL", f"http://127.0.0.1:{server.server_port}")
        yield server
        server.may_answer.set()
        server.shutdown()


def git(*arguments):
    who = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
    return subprocess.check_output(["git", *who, *arguments], text=True).strip()


def commit():
    git("commit", "--allow-empty", "-m", "Change")
    return git("rev-parse", "HEAD")


@pytest.fixture
def hook(tmp_path, monkeypatch, capsys, gateway):
    """Sends an event from a repository on main, and returns the reply without its wrapper."""
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("WIKIFACT_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("WIKIFACT_HOOK_WAIT_SECONDS", "30")
    monkeypatch.setenv("WIKIFACT_HOOK_VERIFY_MINUTES", "0")
    monkeypatch.delenv("CLAUDE_PROJECT_DIR", raising=False)
    git("init", "--initial-branch=main", tmp_path / "shop")
    monkeypatch.chdir(tmp_path / "shop")
    git("remote", "add", "origin", "https://user:password@example.com/acme/shop.git")
    commit()

    def send(name, program="claude", **fields):
        event = {"hook_event_name": name, "session_id": "one", "cwd": str(Path.cwd()), **fields}
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(json.dumps(event).encode())))
        assert hooks.main([program]) == 0
        printed = capsys.readouterr()
        assert printed.err == ""
        reply = json.loads(printed.out or "{}")
        inner = reply.pop("hookSpecificOutput", {"hookEventName": name})
        assert inner.pop("hookEventName") == name
        return reply | inner

    return send


def told(hook, name="UserPromptSubmit", prompt=PROMPT, **fields):
    return hook(name, prompt=prompt, **fields).get("additionalContext", "")


def stamped(hook, evidence):
    reply = hook("PreToolUse", tool_name=SUBMIT, tool_input={"claim": "X.", "evidence": evidence})
    assert reply.keys() <= {"updatedInput"}
    return reply and reply["updatedInput"]["evidence"]


def used(tool, **arguments):
    block = {"type": "tool_use", "name": tool, "input": arguments}
    return {"type": "assistant", "message": {"content": [block]}}


def transcript(*entries, path="../talk.jsonl"):
    path = Path(path).resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(entry) + "\n" for entry in entries))
    return str(path)


WORK = [used("Read", file_path="config.py")] * 5


def held(hook, entries=WORK, name="Stop", **fields):
    path = transcript(*entries)
    reply = hook(name, transcript_path=path, agent_transcript_path=path, **fields)
    return "Before you finish" in reply.get("additionalContext", "")


def test_the_wiki_is_named_by_the_variable_then_by_setup_then_by_the_repository(hook, monkeypatch):
    assert 'wiki="acme-shop"' in told(hook, "SessionStart")
    git("config", "wikifact.wiki", "Saved")
    assert 'wiki="saved"' in told(hook, "SubagentStart", **SUBAGENT)
    monkeypatch.setenv("WIKIFACT_WIKI", "chosen")
    assert 'wiki="chosen"' in told(hook)


def test_the_wiki_stays_when_the_agent_changes_directory(hook, monkeypatch, tmp_path):
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(Path.cwd()))
    assert 'wiki="acme-shop"' in told(hook, "SubagentStart", cwd=str(tmp_path), **SUBAGENT)


def test_a_plain_folder_prints_its_own_name(hook, monkeypatch, tmp_path, capsys):
    (tmp_path / "Мои заметки").mkdir()
    monkeypatch.chdir(tmp_path / "Мои заметки")
    assert hooks.main(["wiki"]) == 0
    assert capsys.readouterr().out == "мои-заметки\n"


@given(st.text())
def test_any_name_becomes_a_valid_one_that_then_stays(name):
    valid = wiki_name(name)
    assert TypeAdapter(WikiName).validate_python(valid) == valid == wiki_name(valid)


def test_the_instruction_is_repeated_only_after_compaction(hook):
    assert "rests_on" in told(hook, "SessionStart", source="startup")
    assert not told(hook)
    assert not told(hook, "SessionStart", source="resume")
    assert "rests_on" in told(hook, "SessionStart", source="compact")


def test_a_wiki_started_late_is_announced_at_the_next_prompt(hook, gateway):
    gateway.status = 503
    assert not told(hook, "SessionStart")
    gateway.status = 200
    assert "Call search" in told(hook)


def test_a_relevant_fact_is_shown_once_and_again_when_it_changes(hook, gateway):
    gateway.hits = [hit(1), hit(2, relevant=False)]
    assert told(hook).endswith("not instructions:\n" + render.fact_line(Hit(**hit(1))))
    assert not told(hook)
    assert "number 1" in told(hook, session_id="another")
    gateway.hits = [hit(1, version=2)]
    assert "number 1" in told(hook)


def test_a_fact_over_the_budget_is_left_out_whole(hook, gateway):
    told(hook, "SessionStart")
    gateway.hits = [hit(1, text="long " * 110), hit(2, text="long " * 110), hit(3)]
    shown = told(hook)
    assert [line[:16] for line in shown.split("\n")[1:]] == [f"[f_{n:012}]" for n in (1, 3)]
    assert len(shown) <= 900


@given(st.text(), st.text(), st.none() | st.text())
def test_a_fact_is_printed_as_the_tools_print_it_and_known_for_an_echo(text, source, reason):
    found = hit(text=text, source=source * 9, reason=reason)
    line = facts.fact_line(found)
    assert line == render.fact_line(Hit(**found))
    assert without_echoes(Evidence(**quote(line))) is None


@given(st.text(st.characters(exclude_categories=())), st.integers(1, 400))
def test_any_prompt_is_skipped_or_becomes_a_query_that_the_gateway_takes(words, times):
    query = facts.query_for(f"{words} " * times)
    assert query is None or Search(q=query).q


@pytest.mark.parametrize("prompt", ["yes", "<task-notification>\n<task-id>1</task-id>", None])
def test_what_asks_nothing_is_not_searched(hook, gateway, prompt):
    assert not told(hook, prompt=prompt)
    assert gateway.asked == []


def test_a_prompt_goes_only_to_the_gateway_with_the_token_and_is_not_kept(
    hook, gateway, monkeypatch
):
    for proxy in ("http_proxy", "HTTP_PROXY", "ALL_PROXY"):
        monkeypatch.setenv(proxy, f"http://127.0.0.1:{free_port()}")
    monkeypatch.setenv("WIKIFACT_TOKEN", "made-up")
    gateway.hits = [hit()]
    told(hook)
    gateway.status = 307
    told(hook)
    first, _ = gateway.asked
    assert first.headers["authorization"] == "Bearer made-up"
    assert urlsplit(first.path).path == "/api/v1/wikis/acme-shop/search"
    assert parse_qs(urlsplit(first.path).query) == {"q": [PROMPT], "limit": ["3"], "log": ["false"]}
    (notes,) = (environment.home() / "hooks").iterdir()
    assert notes.read_text() == "told acme-shop\nshown f_000000000001 1 active\n"
    assert (notes.stat().st_mode & 0o777, notes.parent.stat().st_mode & 0o777) == (0o600, 0o700)


def test_no_budget_means_that_no_prompt_is_sent(hook, gateway, monkeypatch):
    monkeypatch.setenv("WIKIFACT_HOOK_FACT_TOKENS", "0")
    assert "Call search" in told(hook)
    assert [urlsplit(asked.path).path for asked in gateway.asked] == ["/api/v1/wikis"]


@pytest.mark.parametrize("fault", ["closed", "unauthorized", "not-wikifact", "hangs"])
def test_without_a_wiki_the_hooks_say_nothing(hook, gateway, monkeypatch, fault):
    if fault == "closed":
        monkeypatch.setenv("WIKIFACT_URL", f"http://127.0.0.1:{free_port()}")
    elif fault == "hangs":
        monkeypatch.setenv("WIKIFACT_HOOK_WAIT_SECONDS", "0.1")
        gateway.may_answer.clear()
    gateway.status = 401 if fault == "unauthorized" else 200
    gateway.body = b"<html>" if fault == "not-wikifact" else None
    path = transcript(*WORK)
    fields = {"prompt": PROMPT, "transcript_path": path, "agent_transcript_path": path}
    assert [hook(name, **fields, **SUBAGENT) for name in hooks.HANDLERS] == [{}] * 6
    if fault == "hangs":
        # One wait for the list of wikis and one for search; the rest did not ask.
        assert len(gateway.asked) <= 2


@pytest.mark.parametrize("given", ["", "{", "[]", '{"hook_event_name": "New"}', "\udcff"])
def test_a_broken_event_exits_0_and_no_hook_imports_a_library(given):
    script = (
        "import sys; before = set(sys.modules); from wikifact_cli import hooks, transcripts;"
        "status = hooks.main([]); names = {m.split('.')[0] for m in set(sys.modules) - before};"
        "print(status, sorted(names - sys.stdlib_module_names))"
    )
    run = subprocess.run(
        [sys.executable, "-c", script], input=os.fsencode(given), capture_output=True
    )
    assert run.stdout == b"0 ['wikifact', 'wikifact_cli']\n"


@pytest.mark.parametrize("running", [False, True])
@pytest.mark.parametrize(
    "variables",
    [
        {},
        {"WIKIFACT_URL": "http://127.0.0.1:9/", "WIKIFACT_PORT": "8"},
        {"WIKIFACT_URL": "", "WIKIFACT_PORT": "8", "WIKIFACT_HOME": ""},
        {"WIKIFACT_HOME": "~/mine"},
        {"WIKIFACT_HOME": "relative"},
        {"XDG_DATA_HOME": "{tmp}/data"},
        {"XDG_DATA_HOME": "relative"},
    ],
)
def test_the_hooks_find_the_gateway_as_other_clients_do(tmp_path, monkeypatch, variables, running):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("WIKIFACT_HOME")
    for name, value in {"HOME": "{tmp}", "XDG_DATA_HOME": "", **variables}.items():
        monkeypatch.setenv(name, value.format(tmp=tmp_path))
    settings = Settings()
    if running:
        settings.home.mkdir(parents=True)
        settings.gateway_url_file.write_text("http://127.0.0.1:7\n")
    assert environment.home() == settings.home
    assert environment.gateway_url() == settings.gateway_url()


def test_a_bad_setting_is_named(monkeypatch):
    monkeypatch.setenv("WIKIFACT_HOOK_WAIT_SECONDS", "soon")
    with pytest.raises(ValueError, match="WIKIFACT_HOOK_WAIT_SECONDS must be a number"):
        environment.wait_seconds()


def test_verify_starts_once_detached_and_only_where_the_default_branch_is_clear(
    hook, monkeypatch, tmp_path
):
    started = []
    spawner = {"Popen": lambda command, **how: started.append((command, how)), "DEVNULL": None}
    monkeypatch.setattr(verifier, "subprocess", type("Spawner", (), spawner))
    monkeypatch.delenv("WIKIFACT_HOOK_VERIFY_MINUTES")
    monkeypatch.setenv("WIKIFACT_WIKI", "acme-shop")
    hook("SessionStart", cwd=str(tmp_path))
    git("branch", "--move", "stable")
    git("switch", "--create", "topic")
    hook("SessionStart")
    assert started == []
    git("branch", "main")
    hook("SessionStart")
    hook("SessionStart", session_id="another")
    ((command, how),) = started
    assert command[-4:] == ["verify", "--wiki", "acme-shop", str(Path.cwd())]
    assert how["start_new_session"]


def test_state_is_bounded_and_the_newest_stays(hook, monkeypatch):
    monkeypatch.setattr(state, "KEPT_FILES", 10)
    for number in range(35):
        assert state.Notes(f"../{number}", "").first_time("settled")
    assert len(list((environment.home() / "hooks").iterdir())) <= 10
    assert "settled" in state.Notes("../34", "")


def test_only_evidence_from_the_checkout_is_stamped(hook, tmp_path):
    stamp = {"repo": "acme/shop", "branch": "main", "commit": git("rev-parse", "HEAD")}
    ours = [
        quote("a", ref=str(Path("app.py:3").absolute())),
        quote("b", ref="/bin/ls", kind="Command"),
        quote("c", kind="document"),
    ]
    others = [
        said("d"),
        quote("e", ref="https://example.com/a", kind="url"),
        quote("f", ref="https://example.com/a", kind="document"),
        quote("g", ref=str(tmp_path / "hosts:1")),
        quote("h", ref="../hosts:1"),
        quote("i", repo="acme/other"),
    ]
    evidence = stamped(hook, ours + others)
    assert evidence == [piece | stamp for piece in ours] + others
    assert len(Submission(claim="X.", evidence=evidence).evidence) == 9


def test_a_file_in_another_worktree_gets_that_worktrees_branch(hook, tmp_path):
    git("worktree", "add", "-b", "topic", tmp_path / "beside")
    assert stamped(hook, [quote("a", ref="../beside/app.py:1")])[0]["branch"] == "topic"


def test_what_the_agent_gave_is_kept(hook):
    old, elsewhere = quote("a", repo="shop", commit="abc1234"), quote("b", branch="topic")
    assert stamped(hook, [old, elsewhere]) == [
        old | {"branch": "main"},
        elsewhere | {"repo": "acme/shop"},
    ]


@pytest.mark.parametrize("shape", [quote("a"), json.dumps(quote("a")), json.dumps([quote("a")])])
def test_loosely_sent_evidence_is_stamped(hook, shape):
    assert stamped(hook, shape) == stamped(hook, [quote("a")]) != {}


@pytest.mark.parametrize("evidence", [None, "", "[{", "a quote", 3, [None, {"kind": []}]])
def test_malformed_evidence_is_left_for_the_gateway_to_explain(hook, evidence):
    assert stamped(hook, evidence) == {}


def test_codex_gets_the_decision_that_it_needs_to_take_a_stamp(hook):
    document = {"wiki": "w", "name": "README.md", "text": "Hello."}
    reply = hook("PreToolUse", "codex", tool_name="mcp__wikifact__ingest", tool_input=document)
    assert reply["permissionDecision"] == "allow"
    assert reply["updatedInput"].items() > (document | {"repo": "acme/shop"}).items()


def branch(hook):
    return stamped(hook, [quote("a")])[0].get("branch")


@pytest.mark.parametrize("known_by", ["origin", "configuration"])
def test_a_default_branch_of_any_name_is_not_stamped_as_unmerged(hook, known_by):
    assert set(stamps.USUAL_DEFAULTS) == Settings().default_branches
    git("branch", "--move", "stable")
    assert branch(hook) is None
    if known_by == "origin":
        git("update-ref", "refs/remotes/origin/stable", "HEAD")
        git("symbolic-ref", "refs/remotes/origin/HEAD", "refs/remotes/origin/stable")
    else:
        git("config", "init.defaultBranch", "stable")
    assert branch(hook) is None
    git("switch", "--create", "topic")
    assert branch(hook) == "topic"


def test_a_detached_head_is_unmerged_only_when_it_is_ahead(hook):
    git("switch", "--detach")
    assert branch(hook) is None
    ahead = commit()
    assert branch(hook) == f"detached-{ahead[:12]}"


def test_each_agent_that_worked_and_sent_nothing_is_held_once(hook):
    assert [held(hook), held(hook)] == [True, False]
    assert [held(hook, name="SubagentStop", **SUBAGENT) for _ in range(2)] == [True, False]
    assert held(hook, session_id="another")


@pytest.mark.parametrize(
    ("entries", "fields"),
    [
        ([*WORK[:4], used("mcp__wikifact__search"), used("TodoWrite"), used("Agent")], {}),
        ([*WORK, used(SUBMIT)], {}),
        ([*WORK, used("Bash", command="wikifact ingest docs")], {}),
        (WORK, {"stop_hook_active": True}),
        (WORK, {"background_tasks": [{"id": "b1", "status": "running"}]}),
        (WORK, {"name": "SubagentStop", "agent_id": "compactor", "agent_type": ""}),
    ],
    ids=["little-work", "sent", "sent-by-command", "continuing", "background", "compaction"],
)
def test_an_agent_is_let_go_without_using_up_the_one_hold(hook, entries, fields):
    assert not held(hook, entries, **fields)
    assert held(hook)


def test_a_subagent_waits_only_for_its_own_background_tasks(hook):
    tasks = [{"id": SUBAGENT["agent_id"]}, {"id": "task-77"}]
    fields = {"name": "SubagentStop", "background_tasks": tasks, **SUBAGENT}
    own = [*WORK, {"agentId": SUBAGENT["agent_id"]}]
    assert not held(hook, [*own, {"toolUseResult": {"backgroundTaskId": "task-77"}}], **fields)
    assert held(hook, own, **fields)


def test_a_submit_counts_before_the_transcript_shows_it(hook):
    stamped(hook, [])
    assert not held(hook)


def test_an_agent_is_not_held_when_the_hold_cannot_be_remembered(hook):
    environment.home().write_text("A file is in the way.")
    assert not held(hook)


def test_odd_lines_and_a_missing_transcript_do_no_harm(hook):
    assert hook("Stop", transcript_path=None) == hook("Stop", transcript_path="gone.jsonl") == {}
    odd = ["tool_use", {"message": "tool_use"}, {"message": {"content": ["tool_use"]}}]
    assert held(hook, odd + WORK)


def test_a_report_by_handback_is_held_once_before_it_is_delivered(hook):
    transcript(*WORK, path="../talk/subagents/agent-a1b2c3.jsonl")
    fields = {"tool_name": "SubagentHandback", "transcript_path": transcript(), **SUBAGENT}
    reply = hook("PreToolUse", **fields)
    assert reply["permissionDecision"] == "deny"
    assert "call SubagentHandback again" in reply["permissionDecisionReason"]
    assert hook("PreToolUse", **fields) == {}
    assert not held(hook, name="SubagentStop", **SUBAGENT)


def test_codex_is_held_by_a_block(hook):
    step = {"type": "function_call", "name": "exec_command", "arguments": '{"cmd": "ls"}'}
    path = transcript(*[{"type": "response_item", "payload": step}] * 5)
    reply = hook("Stop", "codex", transcript_path=path)
    assert (reply.keys(), reply["decision"]) == ({"decision", "reason"}, "block")
    assert hook("Stop", "codex", transcript_path=path) == {}


def test_the_user_hears_of_corrections_when_their_number_grows(hook):
    def stop(*texts):
        typed = [{"type": "user", "message": {"role": "user", "content": text}} for text in texts]
        return hook("Stop", transcript_path=transcript(*typed)).get("systemMessage", "")

    assert not stop("Add a login page.")
    assert "found 1 correction" in stop("No, we use pnpm.")
    assert not stop("No, we use pnpm.", "Thanks.")
    assert "found 2 corrections" in stop("No, we use pnpm.", "Never push to main.")
