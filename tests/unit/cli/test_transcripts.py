"""Which lines of a transcript are the user's, and which of those are corrections."""

import json
import re
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from wikifact.errors import InvalidInput
from wikifact_cli.main import main
from wikifact_cli.transcripts.messages import own_words
from wikifact_cli.transcripts.scanner import Candidate, cue, scan

RULE = "no, we use pnpm"


def user(content=RULE, **more):
    return {"type": "user", "message": {"role": "user", "content": content}, **more}


def queued(prompt=RULE, **more):
    return {
        "type": "attachment",
        "attachment": {"type": "queued_command", "prompt": prompt, **more},
    }


def block(text):
    return {"type": "text", "text": text}


@pytest.fixture
def write(tmp_path):
    def write(*entries):
        lines = [e if isinstance(e, bytes) else json.dumps(e).encode() + b"\n" for e in entries]
        (path := tmp_path / "talk.jsonl").write_bytes(b"".join(lines))
        return path

    return write


def texts(path):
    return [candidate.text for candidate in scan(path)]


def test_a_candidate_says_where_and_when_it_was_said(write):
    said = user(sessionId="s1", uuid="u2", timestamp="2025-03-01T10:00:00Z")
    found = scan(write(user("Install the dependencies."), said))
    assert found == [Candidate(RULE, "s1", "u2", 2, "2025-03-01T10:00:00Z", "refusal")]


@pytest.mark.parametrize(
    "entry",
    [
        user(isMeta=True),
        user(isCompactSummary=True),
        user(isSidechain=True),
        user(origin={"kind": "task-notification"}),
        user([{"type": "tool_result", "content": RULE}, block(RULE)]),
        user(f"<command-name>/x</command-name> {RULE}"),
        user(f"<local-command-stdout>{RULE}</local-command-stdout>"),
        user(f"<task-notification>{RULE}</task-notification>"),
        user(f"Stop hook feedback:\n{RULE}"),
        user(f"This session is being continued from earlier. {RULE}"),
        user(RULE + " and so on" * 80),
        queued(origin={"kind": "task-notification"}),
        queued(commandMode="bash"),
        {**user(), "type": "assistant"},
        {"type": "summary", "summary": RULE},
        {"type": "queue-operation", "content": RULE},
        {"type": "progress", "data": user()},
    ],
)
def test_what_no_person_typed_as_a_short_message_is_skipped(write, entry):
    assert texts(write(entry, {"type": "system"}, entry)) == []


@pytest.mark.parametrize(
    "pasted",
    [
        '<pasted_content id="1">\nNever use npm.\n</pasted_content id="1">',
        "<system-reminder>Never use npm." + " x" * 900 + "</system-reminder>",
        "<ide_selection>Never use npm.",
        "<email>\nNever use npm.\n</email>",
        "```\nNever use npm.\n```",
        "```\nNever use npm.",
        "> Never use npm.",
        "2025-03-01 10:00:01 never use npm",
        "ERROR: wrong token, do not retry",
        "    // never use npm",
        "[Pasted text #1 +40 lines]",
    ],
)
def test_pasted_content_is_neither_a_cue_nor_part_of_the_text(write, pasted):
    assert texts(write(user(f"Explain this.\n{pasted}"), user(f"{RULE}\n{pasted}"))) == [RULE]


def test_a_tag_inside_a_sentence_is_the_users_own(write):
    rule = "Never use <b>bold</b> in headings."
    assert texts(write(user(rule))) == [rule]


def test_the_length_limit_is_exact(write):
    longest = (RULE + " ").ljust(800, "x")
    assert texts(write(user(longest), user(longest + "x"))) == [longest]


def test_a_prompt_typed_mid_turn_counts_once(write):
    other = "Never push to main."
    path = write(queued(origin={"kind": "human"}), user(), queued([block(other)]))
    assert texts(path) == [RULE, other]


def test_a_line_written_twice_counts_once_but_words_said_twice_count_twice(write):
    found = scan(write(user(uuid="a"), user(uuid="a"), user(uuid="b")))
    assert [candidate.uuid for candidate in found] == ["a", "b"]


def test_any_spacing_escaping_and_line_end_is_read(write):
    path = write(
        b"\xef\xbb\xbf" + json.dumps(user("Нет, у нас uv.")).encode() + b"\r\n",
        json.dumps(user(), separators=(" , ", " : ")).encode() + b"\r\n",
        b'{"type":"\\u0075ser","message":{"content":"Never push to main."}}\n',
        user('Never log {"type":"tool_result"} blocks.'),
    )
    assert [candidate.line for candidate in scan(path)] == [1, 2, 3, 4]


def test_broken_lines_are_passed_over(write):
    broken = [b'{"type":"user",\n', b"\xff\xfe\n", b'["user"]\n', b'"user"' + b"[" * 9000 + b"\n"]
    assert texts(write(*broken, user(), *broken, b'{"type":"user","mess')) == [RULE]


@pytest.mark.parametrize("content", [b"", b"\n", b'{"type":"user","mess'])
def test_a_transcript_that_has_only_begun_has_no_candidates(write, content):
    assert scan(write(content)) == []


@pytest.mark.parametrize("content", [b"# Title\n", b'{\n "a": 1\n}\n', b'{"a": 1}', b"\x89PNG\0"])
def test_another_kind_of_file_is_named_as_such(write, content):
    with pytest.raises(InvalidInput, match="not a Claude Code transcript"):
        scan(write(content))


@pytest.fixture
def command(monkeypatch):
    """Runs `wikifact scan`, and returns what it exits with."""

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["wikifact", "scan", *map(str, arguments)])
        # Typer replaces it.
        monkeypatch.setattr(sys, "excepthook", sys.excepthook)
        with pytest.raises(SystemExit) as ended:
            main()
        return ended.value.code

    return run


def test_a_missing_file_ends_the_command_with_a_message(command, tmp_path):
    assert re.search(r"cannot read .*No such file", command(tmp_path / "gone.jsonl"))


@pytest.mark.parametrize("arguments", [[], ["a", "b"], ["a", "--jsn"]])
def test_unusual_arguments_are_refused(command, arguments):
    assert command(*arguments) == 2


def test_the_command_prints_json_without_secrets(command, write, capsys):
    token = "ghp_" + "a1B2c3" * 6
    assert command(write(user(f"No, the token is {token} \ud83d")), "--json") == 0
    [found] = json.loads(capsys.readouterr().out)["candidates"]
    assert found["text"] == "No, the token is [secret] \ufffd"


def test_the_scanner_loads_no_library():
    code = "import sys, wikifact_cli.transcripts; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"typer", "pydantic", "detect_secrets", "httpx2"} & set(loaded)


@pytest.mark.parametrize(
    ("correction", "lookalike"),
    [
        ("Never block the event loop.", "Test that it never blocks the event loop."),
        ("Stop adding comments.", "Stop the server."),
        ("No, the other one.", "No problem."),
        ("Don't retry.", 'Add a "Don\'t retry" button.'),
        ("We use Redis.", "Do we use Redis?"),
        ("You forgot the import.", "I forgot the import."),
        ("No, that's all wrong.", "No, that's all."),
        ("Don't forget that we deploy by tag.", "Don't forget to push."),
        ("Всегда запускай тесты.", "Я всегда забываю про тесты."),
        ("Проверяй типы.", "Проверь типы."),
    ],
)
def test_a_cue_counts_by_where_it_stands(correction, lookalike):
    assert cue(correction)
    assert cue(lookalike) is None


VALUES = st.recursive(
    st.sampled_from([None, True, 1, RULE, "user", "text", "attachment", "queued_command"]),
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(st.sampled_from(["type", "text", "content", "kind", "prompt"]), inner)
    ),
    max_leaves=6,
)
FIELDS = st.sampled_from(["message", "attachment", "origin", "uuid", "sessionId", "timestamp"])


@given(st.sampled_from([user(), queued()]), st.dictionaries(FIELDS, VALUES, max_size=2))
def test_a_field_of_any_shape_yields_only_well_typed_candidates(tmp_path_factory, entry, fields):
    path = tmp_path_factory.getbasetemp() / "shapes.jsonl"
    path.write_text(json.dumps(entry | fields))
    for found in scan(path):
        assert isinstance(found.session_id, str)
        assert all(isinstance(value, str | None) for value in (found.uuid, found.timestamp))


@given(st.lists(st.sampled_from(["<a>", "</a>", "<pasted>", "```", "\n", "> ", "no", " "])))
def test_own_words_only_ever_removes(pieces):
    message = "".join(pieces)
    rest = iter(message)
    assert all(char in rest for char in own_words(message))
