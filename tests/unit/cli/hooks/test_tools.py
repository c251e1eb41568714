"""The facts that follow a read, an edit or a failed command."""

import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import pytest

from hook_rig import PROMPT, SUBAGENT, hit, told, transcript
from wikifact_cli.hooks import tools
from wikifact_cli.hooks.events import Event

REASON = "The provider blocks the usual one, so never change it back."


@pytest.fixture(autouse=True)
def _mailer(hook):
    Path("mail.py").write_text("class MailSender:\n    port = 4650\n" + "\n" * 200 + "tries = 3\n")


def citing(number, text, line=2, **changes):
    quoted = Path("mail.py").read_text().split("\n")[line - 1]
    piece = {"kind": "file", "ref": f"mail.py:{line}", "text": quoted, "checked": True}
    piece |= dict.fromkeys(("repo", "symbol", "context"))
    return hit(number, text=text, quotes=[piece], **changes)


def read(hook, tool="Read", path="mail.py", event=(), **more):
    asked = {"file_path": str(Path(path).absolute()), **more}
    return told(hook, "PostToolUse", tool_name=tool, tool_input=asked, **dict(event))


def numbers(shown):
    return [int(line[3:15]) for line in shown.split("\n")[1:]]


def asked(gateway):
    return parse_qs(urlsplit(gateway.asked[-1].path).query)


@pytest.mark.parametrize("tool", tools.FILE_TOOLS)
@pytest.mark.parametrize(("times", "count"), [(1, 3), (4, 2)])
def test_a_file_gets_three_facts_and_600_characters_once(hook, gateway, tool, times, count):
    gateway.hits = [citing(number, REASON * times) for number in range(6)]
    shown = read(hook, tool)
    assert numbers(shown) == list(range(count))
    assert len(shown) <= 600
    assert asked(gateway)["path"] == ["mail.py"]
    assert not read(hook)
    assert read(hook, event=SUBAGENT) == shown
    told(hook, "SessionStart", source="compact")
    assert read(hook) == shown


@pytest.mark.parametrize(
    ("text", "is_given"),
    [
        ("The mailer listens on port 4650.", False),
        ("`MailSender.port` is set to 4650 in mail.py.", False),
        (REASON, True),
        ("Keep `port` equal to RELAY_PORT in deploy/relay.tf.", True),
        ("Порт 4650, потому что провайдер закрыл обычный.", True),
        ("供应商封锁了默认端口", True),
    ],
)
def test_only_what_the_lines_do_not_show_is_given(hook, gateway, text, is_given):
    gateway.hits = [citing(1, text)]
    assert bool(read(hook)) == is_given


def test_reasons_in_view_come_first_and_lines_out_of_view_last(hook, gateway):
    gateway.hits = [
        citing(1, "`tries` is 3.", 203),
        citing(2, REASON, status="doubted", reason="unverified"),
        citing(3, REASON, 203),
        citing(4, REASON),
    ]
    shown = read(hook, offset=1, limit=50)
    assert numbers(shown) == [4, 3, 2]
    assert shown.endswith("(unverified)")
    gateway.hits = gateway.hits[:1]
    assert not read(hook, event={"session_id": "whole"})
    assert numbers(read(hook, event={"session_id": "part"}, limit=50)) == [1]


def test_a_fact_too_long_to_give_is_named(hook, gateway):
    gateway.hits = [citing(1, REASON * 20)]
    assert read(hook).endswith("[f_000000000001] is too long to show here; get_fact has it.")


def test_neither_hook_repeats_the_other_even_after_the_agents_edit(hook, gateway):
    gateway.hits = [citing(1, REASON)]
    assert REASON in told(hook)
    gateway.hits.append(citing(2, REASON))
    Path("mail.py").write_text("port = 25\n")
    assert numbers(read(hook, "Edit")) == [2]


def test_the_last_prompt_is_the_query_and_outlives_compaction(hook, gateway):
    entries = []
    for prompt in ("An earlier question", PROMPT, "yes"):
        event = {"transcript_path": transcript(*entries)}
        told(hook, prompt=prompt, **event)
        entries.append({"type": "user", "message": {"content": prompt}})
    transcript(*entries)
    told(hook, "SessionStart", source="compact", **event)
    read(hook, event=event)
    assert asked(gateway)["q"] == [PROMPT]


@pytest.mark.parametrize("path", ["../outside.py", "link.py", ".", "a\nb"])
def test_a_file_that_is_not_the_projects_is_not_asked_about(hook, gateway, path):
    Path("link.py").symlink_to("../outside.py")
    assert not read(hook, path=path)
    assert not [call for call in gateway.asked if "/search" in call.path]


def test_parallel_calls_give_a_fact_once(hook, gateway):
    told(hook, "SessionStart")
    gateway.hits = [hit(scope=["**"])]
    common = {"session_id": "one", "cwd": str(Path.cwd()), "tool_name": "Read"}
    events = [Event(common | {"tool_input": {"file_path": f"{n}.py"}}) for n in range(8)]
    together = threading.Barrier(len(events))

    def call(event):
        assert "shown" not in event.notes
        together.wait()
        return tools.on_file(event)

    with ThreadPoolExecutor(len(events)) as pool:
        assert sum(map(bool, pool.map(call, events))) == 1


def test_a_failed_commands_output_is_searched_without_the_command(hook, gateway):
    gateway.hits = [hit()]
    failed = {"tool_name": "Bash", "tool_input": {"command": "npm run build"}}
    failed["error"] = "Exit code 1\n> npm run build\nout of memory"
    assert not told(hook, "PostToolUseFailure", is_interrupt=True, **failed)
    assert numbers(told(hook, "PostToolUseFailure", **failed)) == [1]
    sent = gateway.asked[-1].sent
    assert (sent["q"], sent["error"]) == ("Exit code 1\n>\nout of memory", True)
    assert not told(hook, "PostToolUseFailure", **failed)
