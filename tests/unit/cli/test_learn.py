"""Sorting and rewording corrections, finding transcripts, and writing notes."""

import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from wikifact.errors import InvalidInput, NotFound
from wikifact_cli import notes
from wikifact_cli.learning import drafts_in, project_transcripts, sort, wording


@pytest.mark.parametrize(
    ("message", "target", "text"),
    [
        ("no, we use pnpm", "wiki", "We use pnpm."),
        ("That's wrong. The port is 8443, not 80.", "wiki", "The port is 8443, not 80."),
        (
            "Production has three replicas, you counted two.",
            "wiki",
            "Production has three replicas.",
        ),
        ("No, pnpm is the installer", "wiki", "pnpm is the installer."),
        ('No, the label is "Wait, you left."', "wiki", 'The label is "Wait, you left."'),
        ("Нет, у нас pnpm.", "wiki", "У нас pnpm."),
        ("I told you not to touch the lockfile.", "note", "Do not touch the lockfile."),
        ("Can you stop adding comments?", "note", "Stop adding comments."),
        ("Впредь пиши коммиты по-английски", "note", "Пиши коммиты по-английски."),
        ("No, the other file.", "noise", "No, the other file."),
        ("Don't commit yet.", "noise", "Don't commit yet."),
        ("Верни как было.", "noise", "Верни как было."),
    ],
)
def test_a_correction_is_sorted_and_stated_plainly(message, target, text):
    assert sort(message) == (target, text)


@pytest.mark.parametrize(
    "message",
    [
        "No I/O in the domain.",
        "No use of globals.",
        "Нет у нас стейджинга.",
        "Wait for CI before merging.",
        "I think the port is 80.",
        "Never squash, revert or amend.",
        "If CI is red, you stop.",
        "Your commits must be signed.",
    ],
)
def test_words_that_carry_the_meaning_are_kept(message):
    assert wording(message) == message


def test_a_question_never_becomes_a_statement():
    assert wording("Don't we use pnpm?") == ""


PIECES = ["no", "No,", "we use", "pnpm", "you forgot", "8080", "?", ".", "`a, b`", "İ", "—", "нет,"]


@given(st.lists(st.sampled_from(PIECES), max_size=12).map(" ".join) | st.text(max_size=40))
def test_a_wording_holds_only_the_users_words(message):
    def words(text):
        return set(re.findall(r"\w+", text.casefold()))

    assert words(sort(message)[1]) <= words(message)


@pytest.mark.parametrize("timestamp", [None, "soon", "2999-01-01T00:00:00Z", "0001-01-01"])
def test_a_draft_is_masked_and_survives_a_bad_time(tmp_path, timestamp):
    said = {"content": "No, the token is ghp_" + "a1B2c3" * 6}
    path = tmp_path / "s1.jsonl"
    path.write_text(json.dumps({"type": "user", "message": said, "timestamp": timestamp}))
    [draft] = drafts_in(path)
    assert draft.text == draft.quote == "No, the token is [secret]"
    assert (draft.learned_from, draft.observed_at) == ("claude-code:s1#L1", None)


def test_only_this_projects_own_conversations_are_found(tmp_path, monkeypatch):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path))
    project = tmp_path / "my_app.v2"
    with pytest.raises(NotFound, match="name the transcripts"):
        project_transcripts(project)

    name = re.sub(r"[\W_]", "-", str(project.resolve()))
    for file in (f"{name}/a.jsonl", f"{name}/a/subagents/b.jsonl", f"{name}-docs/c.jsonl"):
        (path := tmp_path / "projects" / file).parent.mkdir(parents=True, exist_ok=True)
        path.touch()
    assert [path.name for path in project_transcripts(project, project)] == ["a.jsonl"]


@pytest.mark.parametrize(
    ("files", "chosen"),
    [
        ({}, "CLAUDE.md"),
        ({"AGENTS.md": ""}, "AGENTS.md"),
        ({"AGENTS.md": "", "CLAUDE.md": "@AGENTS.md"}, "AGENTS.md"),
        ({"AGENTS.md": "", "CLAUDE.md": "Be brief."}, "CLAUDE.md"),
    ],
)
def test_a_note_goes_where_agents_will_read_it(tmp_path, files, chosen):
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    assert notes.notes_file(tmp_path).name == chosen


@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_notes_keep_the_files_line_ends_and_are_written_once(tmp_path, end):
    path = tmp_path / "AGENTS.md"
    path.write_bytes(f"\ufeff# Rules{end}Be brief.".encode())
    written = [notes.append(path, rule, "chat#1") for rule in ("Use uv.", "Use uv.", "No tabs.")]
    assert written == [True, False, True]
    assert path.read_bytes().decode().split(end) == [
        *["\ufeff# Rules", "Be brief.", "", notes.HEADING, ""],
        "- Use uv. <!-- learned_from: chat#1 -->",
        "- No tabs. <!-- learned_from: chat#1 -->",
        "",
    ]


def test_a_note_neither_opens_nor_closes_a_comment(tmp_path):
    notes.append(path := tmp_path / "CLAUDE.md", "No <!-- in\n# templates.", "a-->b")
    assert path.read_text().endswith("- No \\<!-- in # templates. <!-- learned_from: a--%3Eb -->\n")


def test_a_file_in_another_encoding_is_left_alone(tmp_path):
    (path := tmp_path / "CLAUDE.md").write_text("# Rules", encoding="utf-16")
    with pytest.raises(InvalidInput, match="not UTF-8"):
        notes.append(path, "Use uv.", "chat#1")
    assert path.read_text(encoding="utf-16") == "# Rules"


def test_a_message_that_only_hands_over_a_secret_is_noise():
    assert sort("No, the API token is [secret], always use that.")[0] == "noise"
